//! Reads each variable just before it is needed, and assigns it as soon as its value is known.
//!
//! ```text
//! a = read(A); b = read(B); x = f(a); y = g(b, x); assign(A, x); assign(B, y)
//!     =>   a = read(A); x = f(a); assign(A, x); b = read(B); y = g(b, x); assign(B, y)
//! ```
//!
//! A streamed model would otherwise hold all of its state twice more. A FILL waits in the same way.

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::model::{Operator, Subgraph};
use tflconv_schema::{Class, DType, Op};

pub(super) fn shorten_lifetimes(graph: &mut Subgraph) {
    // Accesses can move only where each variable has one handle. The converter's loops and branches have none.
    let passes_handles = |operator: &Operator| {
        let mut tensors = operator
            .inputs
            .iter()
            .flatten()
            .map(|&input| &graph.tensors[input]);
        !operator.op.is(Class::Resource) && tensors.any(|tensor| tensor.dtype == DType::Resource)
    };
    let mut handles = FxHashSet::default();
    let repeats_handle = |operator: &Operator| {
        matches!(operator.op, Op::VarHandle { .. }) && !handles.insert(operator.op.clone())
    };
    if graph.operators.iter().any(passes_handles) || graph.operators.iter().any(repeats_handle) {
        return;
    }

    let mut writers = vec![None; graph.tensors.len()];
    for (position, operator) in graph.operators.iter().enumerate() {
        for &output in &operator.outputs {
            writers[output] = Some(position);
        }
    }

    // For each operator, those that must come before it: the writers of its operands, the last
    // access of its variable, and the last operator that may run anything.
    let mut needs = Vec::new();
    let mut last_accesses = FxHashMap::default();
    let mut barrier = None;
    for (position, operator) in graph.operators.iter().enumerate() {
        let mut earlier: Vec<usize> = operator
            .inputs
            .iter()
            .flatten()
            .filter_map(|&input| writers[input])
            .collect();
        match operator.op {
            Op::ReadVariable | Op::AssignVariable => {
                earlier.extend(last_accesses.insert(operator.inputs[0], position));
                earlier.extend(barrier);
            }
            Op::CallOnce { .. } | Op::Foreign => {
                earlier.extend(last_accesses.values());
                barrier = Some(position);
            }
            _ => {}
        }
        needs.push(earlier);
    }

    let order = schedule(&graph.operators, &needs);
    graph.operators = order
        .into_iter()
        .map(|position| graph.operators[position].clone())
        .collect();
}

/// Keeps the order, but for what waits until it is needed, and for assignments, which never wait.
fn schedule(operators: &[Operator], needs: &[Vec<usize>]) -> Vec<usize> {
    let waits = |position: usize| {
        matches!(
            operators[position].op,
            Op::ReadVariable | Op::VarHandle { .. } | Op::Fill
        )
    };

    // Each assignment follows the last that it needs of the operators which keep their places.
    let mut anchors = Vec::<usize>::new();
    let mut followers = vec![Vec::new(); operators.len()];
    for (position, operator) in operators.iter().enumerate() {
        let latest = needs[position]
            .iter()
            .map(|&earlier| anchors[earlier])
            .max()
            .unwrap_or(0);
        let is_assignment = operator.op == Op::AssignVariable;
        anchors.push(if is_assignment || waits(position) {
            latest
        } else {
            position
        });
        if !waits(position) {
            followers[anchors[position]].push(position);
        }
    }

    let mut order = Vec::new();
    let mut is_done = vec![false; operators.len()];
    for wanted in followers.concat().into_iter().chain(0..operators.len()) {
        let mut pending = vec![wanted];
        while let Some(&position) = pending.last() {
            match needs[position].iter().find(|&&earlier| !is_done[earlier]) {
                Some(&earlier) => pending.push(earlier),
                None => {
                    pending.pop();
                    if !std::mem::replace(&mut is_done[position], true) {
                        order.push(position);
                    }
                }
            }
        }
    }
    order
}
