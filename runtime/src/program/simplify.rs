//! Replaces patterns that copy large tensors with steps that do not, and drops what nothing reads.
//!
//! ```text
//! CONCATENATION(SLICE(list, 0, [i, -1...]), row, SLICE(list, [i + 1, 0...], -1))  =>  write_row(list, row, i)
//! BATCH_MATMUL(a, TRANSPOSE(b, order))  =>  mat_mul_transposed(a, b, order)
//! ```
//!
//! The first is how TensorFlow's converter writes a list, and the second how attention reads its
//! cache.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use smallvec::smallvec;
use tflconv_schema::model::Model;
use tflconv_schema::{DType, Op, linked};

use super::{Block, Kind, Method, Statement, Storage, ValueId, ValueIds, ValueInfo};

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
        let sources = block.statements.iter().filter_map(|statement| {
            Some((
                *statement.results.first()?,
                (statement.builtin(self.model)?, &statement.operands[..]),
            ))
        });
        // A state is overwritten, so a read of it cannot move to a later step.
        let is_state = |&value: &ValueId| self.values[value as usize].storage == Storage::State;
        let sources: Sources = sources
            .filter(|(_, (_, operands))| !operands.iter().any(is_state))
            .collect();

        let replace = |statement| {
            self.list_write(statement, &sources)
                .or_else(|| self.transposed_factor(statement, &sources))
        };
        let replacements: Vec<_> = block.statements.iter().map(replace).collect();
        for (statement, replacement) in block.statements.iter_mut().zip(replacements) {
            if let Some((method, operands)) = replacement {
                statement.kind = Kind::Apply { method, states: 0 };
                statement.operands = operands;
            }
        }
    }

    fn drop_unread(&self, block: &mut Block) {
        let mut read: HashSet<ValueId> = block.yields.iter().copied().collect();

        // Backward, so that one sweep drops whole chains.
        block.statements.reverse();
        block.statements.retain(|statement| {
            // A derived constant may be captured by a branch, which does not list it.
            let is_read = |result: &ValueId| {
                read.contains(result) || self.values[*result as usize].is_constant()
            };
            let is_needed =
                statement.builtin(self.model).is_none() || statement.results.iter().any(is_read);
            if is_needed {
                read.extend(&statement.operands);
            }
            is_needed
        });
        block.statements.reverse();
    }

    /// Whether `value` is a stored constant, all of whose elements are the 32-bit `element`.
    fn is_all(&self, value: ValueId, element: i32) -> bool {
        let info = &self.values[value as usize];
        let (Storage::Stored(buffer), DType::I32) = (info.storage, info.dtype) else {
            return false;
        };
        let words = match buffer {
            Some(buffer) => self.file[self.buffers[buffer].clone()].as_chunks().0,
            None => &[],
        };

        // Longer ones are no sizes, and would only be slow to compare.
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
        match *sources.get(&head)? {
            (op, operands) if op.is_reshape() => Some(operands[0]),
            _ => None,
        }
    }

    fn list_write(&self, statement: &Statement, sources: &Sources) -> Option<(Method, ValueIds)> {
        let (Op::Concatenation { axis: 0, .. }, &[before, row, after]) =
            (statement.builtin(self.model)?, &statement.operands[..])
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
        let follows = match *sources.get(&next)? {
            (op, &[i, one]) => *op == Op::ADD && i == index && self.is_all(one, 1),
            _ => false,
        };
        let declared = self.values[row as usize].tensor(self.model)?;
        let is_one_row = declared.shape.first() == Some(&1) && declared.open.first() != Some(&true);

        let is_write = list == same_list
            && self.is_all(zeros, 0)
            && self.is_all(rest, -1)
            && follows
            && is_one_row;
        if !is_write {
            return None;
        }
        Some((Method::WriteRow, smallvec![list, row, index]))
    }

    fn transposed_factor(
        &self,
        statement: &Statement,
        sources: &Sources,
    ) -> Option<(Method, ValueIds)> {
        let (Op::BatchMatMul { .. }, &[a, b]) =
            (statement.builtin(self.model)?, &statement.operands[..])
        else {
            return None;
        };
        let (Op::Transpose, &[source, order]) = *sources.get(&b)? else {
            return None;
        };
        // A constant is transposed and packed once anyway.
        let info = &self.values[b as usize];
        if info.dtype != DType::F32 || info.is_constant() {
            return None;
        }
        Some((Method::MatMulTransposed, smallvec![a, source, order]))
    }
}
