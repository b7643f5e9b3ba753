//! Turns WHILE, IF and CALL_ONCE into statements that hold copies of their subgraphs.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Expander, Shared};
use crate::error::Result;
use crate::program::{Block, Kind, Origin, Statement, Storage, ValueId, ValueIds};

type Fill<'a, T> = dyn FnMut(&mut T, usize, &[ValueId]) -> Result<Block> + 'a;

impl Expander<'_> {
    /// Replaces each of `results` that the body passes through with its operand.
    pub(super) fn expand_while(
        &mut self,
        statement: Statement,
        results: &mut ValueIds,
    ) -> Result<Statement> {
        let &Op::While {
            cond_subgraph,
            body_subgraph,
        } = statement.origin.op(self.model)
        else {
            unreachable!()
        };

        let graph = &self.model.subgraphs[body_subgraph as usize];
        let (invariant, carried): (Vec<_>, Vec<_>) =
            (0..results.len()).partition(|&slot| graph.inputs[slot] == graph.outputs[slot]);
        for &slot in invariant.iter() {
            results[slot] = statement.operands[slot];
        }

        let condition = self.call(cond_subgraph, results)?;
        let mut body = self.call(body_subgraph, results)?;
        body.arguments = carried.iter().map(|&slot| results[slot]).collect();
        body.yields = carried.iter().map(|&slot| body.yields[slot]).collect();
        // Carried values are replaced one by one, so none may be the source of another.
        for yielded in body
            .yields
            .iter_mut()
            .filter(|yielded| body.arguments.binary_search(yielded).is_ok())
        {
            let copy = self.like(*yielded);
            let operands = smallvec![std::mem::replace(yielded, copy)];
            body.statements.push(Statement {
                kind: Kind::Copy,
                operands,
                results: smallvec![copy],
                origin: statement.origin,
            });
        }

        let operands = carried
            .iter()
            .chain(&invariant)
            .map(|&slot| statement.operands[slot])
            .collect();
        Ok(Statement {
            operands,
            results: body.arguments.clone(),
            kind: Kind::While { condition, body },
            ..statement
        })
    }

    pub(super) fn expand_if(&mut self, statement: Statement) -> Result<Statement> {
        let &Op::If {
            then_subgraph,
            else_subgraph,
        } = statement.origin.op(self.model)
        else {
            unreachable!()
        };
        self.branch(statement, &mut |this, side, inputs| {
            this.call([then_subgraph, else_subgraph][side], inputs)
        })
    }

    /// Makes a branch of `statement`, whose operands are a condition and arguments. `fill` gives the
    /// block of side 0 or 1, on its own values for the arguments.
    pub(super) fn branch(
        &mut self,
        mut statement: Statement,
        fill: &mut Fill<Self>,
    ) -> Result<Statement> {
        // Constants are not passed but captured, so that kernels still know them for constants.
        let mut block = |side| {
            let mut inputs = ValueIds::from_slice(&statement.operands[1..]);
            let mut arguments = ValueIds::new();
            for input in &mut inputs {
                if !self.values[*input as usize].is_constant() {
                    *input = self.like(*input);
                    arguments.push(*input);
                }
            }
            fill(self, side, &inputs).map(|block| Block { arguments, ..block })
        };
        statement.kind = Kind::If([block(0)?, block(1)?]);

        let passed = statement.operands[1..]
            .iter()
            .filter(|&&operand| !self.values[operand as usize].is_constant());
        Ok(Statement {
            operands: statement.operands[..1]
                .iter()
                .chain(passed)
                .copied()
                .collect(),
            ..statement
        })
    }

    /// `has_run = if has_run { true } else { call; true }`
    pub(super) fn call_once(&mut self, subgraph: i32, origin: Origin) -> Result<Statement> {
        let has_run = self.share(Shared::HasRun(subgraph), |this| {
            this.value(DType::Bool, Storage::State, None)
        });

        let yields: ValueIds = smallvec![self.value(DType::Bool, Storage::Word(1), None)];
        let branches = [Block::default(), self.call(subgraph, &[])?].map(|block| Block {
            yields: yields.clone(),
            ..block
        });
        Ok(Statement {
            kind: Kind::If(branches),
            operands: smallvec![has_run],
            results: smallvec![has_run],
            origin,
        })
    }
}
