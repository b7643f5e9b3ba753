//! Lays blocks out as steps with jumps, and marks where each value dies.
//!
//! ```text
//!       move first values into carried      branch to else
//! top:  condition                           move arguments; then; move results, jump to end
//!       branch to end                 else: move arguments; else; move results
//!       body                           end:
//!       move yields into carried, jump to top
//! end:
//! ```

use tflconv_schema::Role;
use tflconv_schema::model::Model;

use super::{
    Action, Block, Entry, Kind, Loop, Move, Origin, Program, Statement, Step, Storage, ValueId,
    ValueIds, ValueInfo,
};

pub(super) fn schedule(program: &mut Program, model: &Model, blocks: Vec<Block>) {
    let count = program.values.len();
    let mut scheduler = Scheduler {
        program,
        model,
        is_owned: vec![false; count],
        may_be_updated: vec![false; count],
    };
    for block in blocks {
        scheduler.entry(block);
    }

    // A kernel depends on the shapes of its states as well as those of its operands.
    program.readers = vec![ValueIds::new(); program.values.len()];
    for (index, step) in (0..).zip(&program.steps) {
        if let Action::Apply { states, .. } = step.action {
            let read = step
                .operands
                .iter()
                .chain(&step.results[step.results.len() - states..]);
            for &value in read {
                program.readers[value as usize].push(index);
            }
        }
    }
}

struct Scheduler<'a> {
    program: &'a mut Program,
    model: &'a Model,
    /// The values of the present block whose last use is yet to be found.
    is_owned: Vec<bool>,
    may_be_updated: Vec<bool>,
}

/// A value as an operand, and whether that is its last use.
type Uses = smallvec::SmallVec<[(ValueId, bool); 4]>;

fn dying(uses: &[(ValueId, bool)]) -> impl Iterator<Item = ValueId> {
    uses.iter()
        .filter(|(_, is_last)| *is_last)
        .map(|(value, _)| *value)
}

impl Scheduler<'_> {
    fn here(&self) -> usize {
        self.program.steps.len()
    }

    fn entry(&mut self, block: Block) {
        let start = self.here();
        let inputs = block.arguments.clone();

        // An output is a value of its own, which outlives the run.
        let values = &mut self.program.values;
        let outputs = block.yields.iter().map(|&yielded| {
            values.push(ValueInfo {
                storage: Storage::Boundary,
                ..values[yielded as usize]
            });
            values.len() as ValueId - 1
        });
        let outputs: ValueIds = outputs.collect();

        let yields = self.block(block, None);
        self.moves(&yields, &outputs, None);
        self.program.entries.push(Entry {
            steps: start..self.here(),
            inputs,
            outputs,
        });
    }

    /// Walks backward, so that the first use that it meets of a value is the last one.
    fn uses(&mut self, values: &[ValueId]) -> Uses {
        let mut uses: Uses = values.iter().map(|&value| (value, false)).collect();
        for (value, is_last) in uses.iter_mut().rev() {
            *is_last = std::mem::take(&mut self.is_owned[*value as usize]);
        }
        uses
    }

    /// Emits the statements of a block, and returns its yields.
    fn block(&mut self, block: Block, origin: Option<Origin>) -> Uses {
        for &value in block
            .statements
            .iter()
            .flat_map(|statement| &statement.results)
            .chain(&block.arguments)
        {
            self.is_owned[value as usize] =
                self.program.values[value as usize].storage == Storage::Temporary;
        }

        // Backward, to find where each value dies and which may be updated in place.
        let yields = self.uses(&block.yields);
        let mut lifetimes = Vec::with_capacity(block.statements.len());
        for statement in block.statements.iter().rev() {
            let unread: ValueIds = dying(&self.uses(&statement.results)).collect();
            lifetimes.push((self.uses(&statement.operands), unread));

            let updated = match statement.kind {
                Kind::Apply { .. } => {
                    &statement.operands[..usize::from(statement.updates(self.model))]
                }
                Kind::While { .. } => &statement.operands[..statement.results.len()],
                _ => &statement.operands,
            };
            let results = if updated.is_empty() {
                &[][..]
            } else {
                &statement.results
            };
            for &value in updated.iter().chain(results) {
                self.may_be_updated[value as usize] = true;
            }
        }

        // Then forward, to emit the steps.
        let unread = dying(&self.uses(&block.arguments)).collect();
        self.release(unread, origin);
        for (statement, (operands, unread)) in block
            .statements
            .into_iter()
            .zip(lifetimes.into_iter().rev())
        {
            self.statement(statement, &operands, unread);
        }
        yields
    }

    fn statement(&mut self, statement: Statement, uses: &[(ValueId, bool)], mut dead: ValueIds) {
        let origin = match statement.kind {
            Kind::Observe => None,
            _ => Some(statement.origin),
        };
        let action = match statement.kind {
            Kind::Apply { method, states } => {
                let op = statement.origin.op(self.model);
                // A view of a part would hold the whole block, and force a later update to copy it.
                let data = op.position_of(Role::Data).unwrap_or(0);
                let viewed = statement.operands.get(data);
                let shares_parts =
                    viewed.is_none_or(|&operand| !self.may_be_updated[operand as usize]);
                if op.is_reshape() && !shares_parts {
                    self.may_be_updated[statement.results[0] as usize] = true;
                }
                Action::Apply {
                    method,
                    states,
                    shares_parts,
                }
            }
            Kind::Access => Action::Access,
            Kind::Observe => Action::Observe(statement.origin),
            Kind::Copy => {
                self.moves(uses, &statement.results, origin);
                return self.release(dead, origin);
            }
            Kind::While { condition, body } => {
                let (first_values, invariants) = uses.split_at(statement.results.len());
                self.moves(first_values, &statement.results, origin);
                self.emit_while(condition, body, statement.origin);
                dead.extend(dying(invariants));
                return self.release(dead, origin);
            }
            Kind::If(branches) => {
                self.emit_if(branches, uses, &statement.results, origin);
                return self.release(dead, origin);
            }
        };

        dead.extend(dying(uses));
        self.program.steps.push(Step {
            action,
            operands: statement.operands,
            results: statement.results,
            dead,
            origin,
        });
    }

    fn emit_while(&mut self, condition: Block, body: Block, origin: Origin) {
        let top = self.here();
        let carried = body.arguments.clone();
        let condition = self.block(condition, Some(origin))[0].0;
        let exit = self.control(
            Action::Branch {
                condition,
                otherwise: 0,
            },
            Some(origin),
        );

        let yields = self.block(body, Some(origin));
        let back = self.moves(&yields, &carried, Some(origin));
        self.aim(back, top);
        self.aim(exit, self.here());

        self.program.loops.push(Loop {
            origin,
            steps: top..self.here(),
        });
    }

    fn emit_if(
        &mut self,
        branches: [Block; 2],
        uses: &[(ValueId, bool)],
        results: &[ValueId],
        origin: Option<Origin>,
    ) {
        // The branch passes over the first arm, and the end of that arm over the second.
        let mut skip = self.control(
            Action::Branch {
                condition: uses[0].0,
                otherwise: 0,
            },
            origin,
        );

        for branch in branches {
            for &argument in &branch.arguments {
                self.may_be_updated[argument as usize] = true;
            }
            self.moves(&uses[1..], &branch.arguments, origin);
            let yields = self.block(branch, origin);
            let end = self.moves(&yields, results, origin);
            self.aim(std::mem::replace(&mut skip, end), self.here());
        }
    }

    /// Emits a step without operands or results, and returns its index.
    fn control(&mut self, action: Action, origin: Option<Origin>) -> usize {
        self.program.steps.push(Step {
            action,
            operands: ValueIds::new(),
            results: ValueIds::new(),
            dead: ValueIds::new(),
            origin,
        });
        self.here() - 1
    }

    /// Emits a jump to the next step that does these moves, and returns its index.
    fn moves(&mut self, from: &[(ValueId, bool)], to: &[ValueId], origin: Option<Origin>) -> usize {
        let moves = from
            .iter()
            .zip(to)
            .map(|(&(from, is_last), &to)| Move { from, to, is_last })
            .collect();
        self.control(
            Action::Jump {
                moves,
                next: self.here() + 1,
            },
            origin,
        )
    }

    fn release(&mut self, dead: ValueIds, origin: Option<Origin>) {
        if !dead.is_empty() {
            let step = self.moves(&[], &[], origin);
            self.program.steps[step].dead = dead;
        }
    }

    /// Sets where a jump or a branch leads, which is not known when it is emitted.
    fn aim(&mut self, step: usize, target: usize) {
        if let Action::Jump { next: to, .. } | Action::Branch { otherwise: to, .. } =
            &mut self.program.steps[step].action
        {
            *to = target;
        }
    }
}
