//! Replaces groups of operators with single steps that no builtin stands for.
//!
//! A pattern looks back from the statement that gives the group's result, and offers a method and
//! its operands. It changes no other statement: those that nothing reads any more are dropped later.

mod attention;
mod layer_norm;
mod list_write;

use std::collections::HashMap;
use std::ops::Range;

use tflconv_schema::model::{Model, Tensor};
use tflconv_schema::{DType, Op, linked};

use super::{Block, Kind, Method, Storage, ValueId, ValueIds, ValueInfo};

/// What the patterns know beyond a block.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub model: &'a Model,
    pub buffers: &'a [Range<usize>],
    pub file: &'a [u8],
    pub values: &'a [ValueInfo],
}

type Replacement = Option<(Method, ValueIds)>;

pub(super) fn replace(block: &mut Block, source: Source) {
    if !(linked::Concatenation || linked::BatchMatMul || linked::Mean) {
        return;
    }

    let graph = Graph::of(block, source);
    let replacement = |result: ValueId| {
        let mut found = None;
        if linked::Concatenation {
            found = list_write::list_write(&graph, result);
        }
        if linked::BatchMatMul && found.is_none() {
            found = attention::attention(&graph, result)
                .or_else(|| attention::transposed_factor(&graph, result));
        }
        if linked::Mean && found.is_none() {
            found = layer_norm::layer_norm(&graph, result);
        }
        found
    };

    let results = block
        .statements
        .iter()
        .map(|statement| statement.results.first());
    let replacements: Vec<_> = results.map(|result| replacement(*result?)).collect();
    for (statement, replacement) in block.statements.iter_mut().zip(replacements) {
        if let Some((method, operands)) = replacement {
            statement.kind = Kind::Apply { method, states: 0 };
            statement.operands = operands;
        }
    }
}

/// The values of a block, and what computes them.
struct Graph<'a> {
    source: Source<'a>,
    producers: HashMap<ValueId, (&'a Op, &'a [ValueId])>,
    uses: HashMap<ValueId, usize>,
}

impl<'a> Graph<'a> {
    fn of(block: &'a Block, source: Source<'a>) -> Self {
        let mut producers = HashMap::new();
        for statement in &block.statements {
            // A state is overwritten, so a read of it cannot move to a later step.
            let is_state =
                |&value: &ValueId| source.values[value as usize].storage == Storage::State;
            if let (Some(op), &[result]) = (statement.builtin(source.model), &statement.results[..])
                && !statement.operands.iter().any(is_state)
            {
                producers.insert(result, (op, &statement.operands[..]));
            }
        }
        Self {
            source,
            producers,
            uses: block.uses(),
        }
    }

    fn info(&self, value: ValueId) -> &'a ValueInfo {
        &self.source.values[value as usize]
    }

    fn declared(&self, value: ValueId) -> Option<&'a Tensor> {
        self.info(value).tensor(self.source.model)
    }

    /// The builtin that computes `value`, with its operands.
    fn producer(&self, value: ValueId) -> Option<(&'a Op, &'a [ValueId])> {
        self.producers.get(&value).copied()
    }

    /// The same, if nothing else reads `value`, so that a pattern which takes it in saves its work.
    fn sole(&self, value: ValueId) -> Option<(&'a Op, &'a [ValueId])> {
        if self.uses.get(&value) != Some(&1) || self.info(value).is_constant() {
            return None;
        }
        self.producer(value)
    }

    /// The operands of `value`, if `op` computes it.
    fn operands<const N: usize>(&self, value: ValueId, op: &Op) -> Option<[ValueId; N]> {
        match self.producer(value)? {
            (found, operands) if found == op => operands.try_into().ok(),
            _ => None,
        }
    }

    /// The operands of a commutative `op` that computes `value`, in both orders.
    fn either_way(&self, value: ValueId, op: &Op) -> Option<[[ValueId; 2]; 2]> {
        let [left, right] = self.operands(value, op)?;
        Some([[left, right], [right, left]])
    }

    /// The elements of a stored `i32` constant that is short enough to be sizes or axes.
    fn integers(&self, value: ValueId) -> Option<impl Iterator<Item = i32>> {
        let Source { file, buffers, .. } = self.source;
        let info = self.info(value);
        let words = match (info.storage, info.dtype) {
            (Storage::Stored(Some(buffer)), DType::I32) => {
                file[buffers[buffer].clone()].as_chunks().0
            }
            (Storage::Stored(None), DType::I32) => &[],
            _ => return None,
        };
        if words.len() > 32 {
            return None;
        }
        Some(words.iter().map(|&word| i32::from_le_bytes(word)))
    }
}
