//! Replaces patterns that copy large tensors with steps that do not, and drops what nothing reads.
//!
//! ```text
//! CONCATENATION(SLICE(list, 0, [i, -1...]), row, SLICE(list, [i + 1, 0...], -1))  =>  write_row(list, row, i)
//! BATCH_MATMUL(a, TRANSPOSE(b, order))  =>  mat_mul_transposed(a, b, order)
//! ```
//!
//! The first is how TensorFlow's converter writes a list, and the second how attention reads its cache.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use smallvec::smallvec;
use tflconv_schema::model::Model;
use tflconv_schema::{DType, Op, linked};

use super::{Block, Kind, Method, Node, Role, ValueId, ValueIds, ValueInfo};

pub(super) struct Simplifier<'a> {
    pub model: &'a Model,
    pub buffers: &'a [Range<usize>],
    pub file: &'a [u8],
    pub values: &'a [ValueInfo],
}

/// The builtin and the operands that make each value of a block.
type Sources<'a> = HashMap<ValueId, (&'a Op, &'a [ValueId])>;

impl Simplifier<'_> {
    pub fn run(&self, block: &mut Block) {
        if linked::Concatenation || linked::BatchMatMul {
            self.replace_patterns(block);
        }
        self.drop_unread(block);
    }

    fn replace_patterns(&self, block: &mut Block) {
        let sources = block.nodes.iter().filter_map(|node| {
            Some((
                *node.results.first()?,
                (node.builtin(self.model)?, &node.operands[..]),
            ))
        });
        // A state is overwritten, so a read of it cannot move to a later step.
        let is_state = |&value: &ValueId| self.values[value as usize].role == Role::State;
        let sources: Sources = sources
            .filter(|(_, (_, operands))| !operands.iter().any(is_state))
            .collect();
        let replace = |node| {
            self.list_write(node, &sources)
                .or_else(|| self.transposed_factor(node, &sources))
        };
        let replacements: Vec<_> = block.nodes.iter().map(replace).collect();
        for (node, replacement) in block.nodes.iter_mut().zip(replacements) {
            if let Some((method, operands)) = replacement {
                (node.kind, node.operands) = (Kind::Apply { method, states: 0 }, operands);
            }
        }
    }

    fn drop_unread(&self, block: &mut Block) {
        let mut read: HashSet<ValueId> = block.yields.iter().copied().collect();
        block.nodes.reverse();
        block.nodes.retain(|node| {
            // A derived constant may be captured by a branch, which does not list it.
            let is_read = |result: &ValueId| {
                read.contains(result) || self.values[*result as usize].is_constant()
            };
            let is_needed = node.builtin(self.model).is_none() || node.results.iter().any(is_read);
            if is_needed {
                read.extend(&node.operands);
            }
            is_needed
        });
        block.nodes.reverse();
    }

    /// Whether `value` is a stored constant, all of whose elements are the 32-bit `element`.
    fn is_all(&self, value: ValueId, element: i32) -> bool {
        let info = &self.values[value as usize];
        let (Role::Stored(buffer), DType::I32) = (info.role, info.dtype) else {
            return false;
        };
        let words = buffer.map_or(&[][..], |buffer| {
            self.file[self.buffers[buffer].clone()].as_chunks().0
        });
        words.len() <= 32
            && words
                .iter()
                .all(|&word| i32::from_le_bytes(word) == element)
    }

    /// The scalar `i`, if `vector` is `[i, rest, rest, ...]`.
    fn leading(&self, vector: ValueId, rest: i32, sources: &Sources) -> Option<ValueId> {
        let head = match *sources.get(&vector)? {
            (Op::Concatenation { .. }, &[head, tail]) if self.is_all(tail, rest) => head,
            _ => vector,
        };
        sources
            .get(&head)
            .filter(|(op, _)| op.is_reshape())
            .map(|(_, operands)| operands[0])
    }

    fn list_write(&self, node: &Node, sources: &Sources) -> Option<(Method, ValueIds)> {
        let (Op::Concatenation { axis: 0, .. }, &[before, row, after]) =
            (node.builtin(self.model)?, &node.operands[..])
        else {
            return None;
        };
        let ((Op::Slice, &[list, zeros, sizes]), (Op::Slice, &[same_list, begin, rest])) =
            (*sources.get(&before)?, *sources.get(&after)?)
        else {
            return None;
        };
        let index = self.leading(sizes, -1, sources)?;
        let next = self.leading(begin, 0, sources)?;
        let follows = matches!(*sources.get(&next)?, (op, &[i, one]) if *op == Op::ADD && i == index && self.is_all(one, 1));
        let declared = self.values[row as usize].tensor(self.model)?;
        let is_one_row = declared.shape.first() == Some(&1) && declared.open.first() != Some(&true);
        let is_write = list == same_list
            && self.is_all(zeros, 0)
            && self.is_all(rest, -1)
            && follows
            && is_one_row;
        is_write.then(|| (Method::WriteRow, smallvec![list, row, index]))
    }

    fn transposed_factor(&self, node: &Node, sources: &Sources) -> Option<(Method, ValueIds)> {
        let (Op::BatchMatMul { .. }, &[a, b]) = (node.builtin(self.model)?, &node.operands[..])
        else {
            return None;
        };
        let (Op::Transpose, &[source, order]) = *sources.get(&b)? else {
            return None;
        };
        // A constant is transposed and packed once anyway.
        let info = &self.values[b as usize];
        (info.dtype == DType::F32 && !info.is_constant())
            .then(|| (Method::MatMulTransposed, smallvec![a, source, order]))
    }
}
