//! Replaces groups of operators with single steps that no builtin stands for.
//!
//! A pattern looks back from the statement that gives the group's result, and offers a method and
//! its operands. It changes no other statement: those that nothing reads any more are dropped later.

mod attention;
mod layer_norm;
mod layers;
mod list_write;

use std::collections::HashMap;
use std::ops::Range;

use tflconv_schema::model::{Model, Tensor};
use tflconv_schema::{DType, Op, linked};

use super::groups::group;
use super::{Block, Kind, Method, Statement, Storage, ValueId, ValueIds, ValueInfo};
use crate::kernels::{Group, Shortcut};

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
        if Group::IS_LINKED && found.is_none() {
            found = layers::layers(&graph, result);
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
    producers: HashMap<ValueId, &'a Statement>,
    uses: HashMap<ValueId, usize>,
}

impl<'a> Graph<'a> {
    fn of(block: &'a Block, source: Source<'a>) -> Self {
        let mut producers = HashMap::new();
        for statement in &block.statements {
            // A state is overwritten, so a read of it cannot move to a later step.
            let is_state =
                |&value: &ValueId| source.values[value as usize].storage == Storage::State;
            if let (Some(_), &[result]) = (statement.builtin(source.model), &statement.results[..])
                && !statement.operands.iter().any(is_state)
            {
                producers.insert(result, statement);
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
        let statement = self.producers.get(&value)?;
        Some((statement.origin.op(self.source.model), &statement.operands))
    }

    /// The group of all that lies between `operands` and `result`.
    fn group(
        &self,
        shortcut: (&'static str, Shortcut),
        result: ValueId,
        mut operands: ValueIds,
    ) -> Replacement {
        let mut statements = Vec::new();
        self.collect(result, &operands, &mut statements);
        let method = group(
            shortcut,
            &statements,
            &mut operands,
            &[result],
            self.source.model,
        );
        Some((method, operands))
    }

    /// Adds the statement of `value` after those that it needs.
    fn collect(&self, value: ValueId, operands: &[ValueId], statements: &mut Vec<&'a Statement>) {
        let is_known = statements
            .iter()
            .any(|statement| statement.results[0] == value);
        if is_known || operands.contains(&value) || self.info(value).is_constant() {
            return;
        }
        if let Some(&statement) = self.producers.get(&value) {
            for &operand in &statement.operands {
                self.collect(operand, operands, statements);
            }
            statements.push(statement);
        }
    }

    fn declared_count(&self, value: ValueId) -> Option<usize> {
        let shape = &self.declared(value)?.shape;
        shape
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size))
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
