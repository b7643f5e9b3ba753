//! How TensorFlow's converter writes a row of a list, which would copy all of it.
//!
//! ```text
//! CONCATENATION(SLICE(list, 0, [i, -1...]), row, SLICE(list, [i + 1, 0...], -1))  =>  write_row(list, row, i)
//! ```

use smallvec::smallvec;
use tflconv_schema::Op;

use super::{Graph, Replacement};
use crate::program::{Method, ValueId};

pub(super) fn list_write(graph: &Graph, result: ValueId) -> Replacement {
    let (Op::Concatenation { axis: 0, .. }, &[before, row, after]) = graph.producer(result)? else {
        return None;
    };
    let [list, zeros, sizes] = graph.operands(before, &Op::Slice)?;
    let [same_list, begin, rest] = graph.operands(after, &Op::Slice)?;

    let index = leading(graph, sizes, -1)?;
    let [same_index, one] = graph.operands(leading(graph, begin, 0)?, &Op::ADD)?;
    let declared = graph.declared(row)?;
    let is_one_row = declared.shape.first() == Some(&1) && declared.open.first() != Some(&true);

    let is_write = [list, index] == [same_list, same_index]
        && is_all(graph, zeros, 0)
        && is_all(graph, rest, -1)
        && is_all(graph, one, 1)
        && is_one_row;
    if !is_write {
        return None;
    }
    Some((Method::WriteRow, smallvec![list, row, index]))
}

fn is_all(graph: &Graph, value: ValueId, wanted: i32) -> bool {
    graph
        .integers(value)
        .is_some_and(|mut all| all.all(|element| element == wanted))
}

/// The scalar `i`, if `vector` is `[i, rest, rest, ...]`.
fn leading(graph: &Graph, vector: ValueId, rest: i32) -> Option<ValueId> {
    let head = match graph.producer(vector)? {
        (Op::Concatenation { .. }, &[head, tail]) if is_all(graph, tail, rest) => head,
        _ => vector,
    };
    match graph.producer(head)? {
        (op, operands) if op.is_reshape() => Some(operands[0]),
        _ => None,
    }
}
