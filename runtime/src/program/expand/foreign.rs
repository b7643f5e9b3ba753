//! Turns the operators without a row into statements.

use smallvec::smallvec;

use super::{Expander, Scope};
use crate::error::Result;
use crate::program::foreign::Meaning;
use crate::program::{Block, Kind, Method, Origin, Statement, Storage, ValueId, ValueIds};

impl Expander<'_> {
    /// Replaces those of `results` that other values stand for.
    pub(super) fn expand_foreign(
        &mut self,
        scope: &mut Scope,
        meaning: &Meaning,
        statement: Statement,
        results: &mut ValueIds,
    ) -> Result {
        match *meaning {
            #[cfg(feature = "stablehlo")]
            Meaning::Kernel(ref kernel) => {
                scope
                    .statements
                    .push(self.application(statement, Method::Foreign(kernel.clone()))?);
            }
            #[cfg(feature = "custom")]
            Meaning::InFloats(ref kernel) => {
                let statement = self.application(statement, Method::Foreign(kernel.clone()))?;
                self.push_in_floats(scope, statement);
            }
            #[cfg(feature = "sparse")]
            Meaning::Identity => *results = statement.operands,
            #[cfg(feature = "stablehlo")]
            Meaning::Call(subgraph) => {
                let block = self.call(subgraph, &statement.operands)?;
                scope.statements.extend(block.statements);

                for (result, yielded) in results.iter_mut().zip(block.yields) {
                    // The next call would overwrite a state.
                    if self.values[yielded as usize].storage == Storage::State {
                        scope.statements.push(Statement {
                            kind: Kind::Copy,
                            operands: smallvec![yielded],
                            results: smallvec![*result],
                            origin: statement.origin,
                        });
                    } else {
                        *result = yielded;
                    }
                }
            }
            #[cfg(feature = "stablehlo")]
            Meaning::Case(ref branches) => {
                let block =
                    self.choose(branches, 0, &statement.operands, results, statement.origin)?;
                scope.statements.extend(block.statements);
                *results = block.yields;
            }
        }
        Ok(())
    }

    /// Runs one of `branches`, which are numbered from `first`, by halving them. `inputs` are the
    /// index and the arguments, and the block yields values like `results`.
    #[cfg(feature = "stablehlo")]
    fn choose(
        &mut self,
        branches: &[i32],
        first: usize,
        inputs: &[ValueId],
        results: &[ValueId],
        origin: Origin,
    ) -> Result<Block> {
        if let [only] = *branches {
            return self.call(only, &inputs[1..]);
        }

        let (lower, upper) = branches.split_at(branches.len() / 2);
        let middle = first + lower.len();
        let is_lower = self.value(tflconv_schema::DType::Bool, Storage::Temporary, None);
        let method = Method::Foreign(std::sync::Arc::new(crate::kernels::stablehlo::IsBelow(
            middle,
        )));
        let test = Statement {
            kind: Kind::Apply { method, states: 0 },
            operands: smallvec![inputs[0]],
            results: smallvec![is_lower],
            origin,
        };

        let yields: ValueIds = results.iter().map(|&result| self.like(result)).collect();
        let branch = Statement {
            kind: Kind::Access,
            operands: [is_lower].iter().chain(inputs).copied().collect(),
            results: yields.clone(),
            origin,
        };
        let sides = [(lower, first), (upper, middle)];
        let branch = self.branch(branch, &mut |this, side, inputs| {
            let (branches, first) = sides[side];
            this.choose(branches, first, inputs, results, origin)
        })?;

        Ok(Block {
            arguments: ValueIds::new(),
            statements: vec![test, branch],
            yields,
        })
    }
}
