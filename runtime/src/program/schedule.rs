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

use tflconv_schema::Op;
use tflconv_schema::model::Model;

use super::{
    Action, Block, Entry, Kind, Loop, Move, Node, Origin, Program, Role, Step, ValueId, ValueIds,
    ValueInfo,
};

pub(super) fn schedule(program: &mut Program, model: &Model, blocks: Vec<Block>) {
    let count = program.values.len();
    let mut scheduler = Scheduler {
        program,
        model,
        is_owned: vec![false; count],
        may_be_updated: vec![false; count],
    };
    blocks.into_iter().for_each(|block| scheduler.entry(block));

    program.readers = vec![ValueIds::new(); program.values.len()];
    for (index, step) in (0..).zip(&program.steps) {
        if let Action::Apply { states, .. } = step.action {
            let read = step
                .operands
                .iter()
                .chain(&step.results[step.results.len() - states..]);
            read.for_each(|&value| program.readers[value as usize].push(index));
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
        let values = &mut self.program.values;
        let outputs = block.yields.iter().map(|&yielded| {
            values.push(ValueInfo {
                role: Role::Boundary,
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

    /// Emits the nodes of a block, and returns its yields.
    fn block(&mut self, block: Block, origin: Option<Origin>) -> Uses {
        for &value in block
            .nodes
            .iter()
            .flat_map(|node| &node.results)
            .chain(&block.arguments)
        {
            self.is_owned[value as usize] =
                self.program.values[value as usize].role == Role::Temporary;
        }
        let yields = self.uses(&block.yields);
        let mut lifetimes = Vec::with_capacity(block.nodes.len());
        for node in block.nodes.iter().rev() {
            let unread: ValueIds = dying(&self.uses(&node.results)).collect();
            lifetimes.push((self.uses(&node.operands), unread));
            let updated = match node.kind {
                Kind::Apply { .. } => &node.operands[..usize::from(node.updates(self.model))],
                Kind::While { .. } => &node.operands[..node.results.len()],
                _ => &node.operands,
            };
            let results = if updated.is_empty() {
                &[][..]
            } else {
                &node.results
            };
            updated
                .iter()
                .chain(results)
                .for_each(|&value| self.may_be_updated[value as usize] = true);
        }
        let unread = dying(&self.uses(&block.arguments)).collect();
        self.release(unread, origin);
        for (node, (operands, unread)) in block.nodes.into_iter().zip(lifetimes.into_iter().rev()) {
            self.node(node, &operands, unread);
        }
        yields
    }

    fn node(&mut self, node: Node, uses: &[(ValueId, bool)], mut dead: ValueIds) {
        let origin = (!matches!(node.kind, Kind::Observe)).then_some(node.origin);
        let action = match node.kind {
            Kind::Apply { method, states } => {
                let op = node.origin.op(self.model);
                let viewed = node
                    .operands
                    .get(usize::from(matches!(op, Op::Split { .. })));
                let shares_parts =
                    viewed.is_none_or(|&operand| !self.may_be_updated[operand as usize]);
                if op.is_reshape() && !shares_parts {
                    self.may_be_updated[node.results[0] as usize] = true;
                }
                Action::Apply {
                    method,
                    states,
                    shares_parts,
                }
            }
            Kind::Access => Action::Access,
            Kind::Observe => Action::Observe(node.origin),
            Kind::Copy => {
                self.moves(uses, &node.results, origin);
                return self.release(dead, origin);
            }
            Kind::While { condition, body } => {
                let (first_values, invariants) = uses.split_at(node.results.len());
                self.moves(first_values, &node.results, origin);
                self.repeat(condition, body, node.origin);
                dead.extend(dying(invariants));
                return self.release(dead, origin);
            }
            Kind::If(branches) => {
                self.choose(branches, uses, &node.results, origin);
                return self.release(dead, origin);
            }
        };
        dead.extend(dying(uses));
        self.program.steps.push(Step {
            action,
            operands: node.operands,
            results: node.results,
            dead,
            origin,
        });
    }

    fn repeat(&mut self, condition: Block, body: Block, origin: Origin) {
        let (top, carried) = (self.here(), body.arguments.clone());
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

    fn choose(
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
            branch
                .arguments
                .iter()
                .for_each(|&argument| self.may_be_updated[argument as usize] = true);
            self.moves(&uses[1..], &branch.arguments, origin);
            let yields = self.block(branch, origin);
            let end = self.moves(&yields, results, origin);
            self.aim(std::mem::replace(&mut skip, end), self.here());
        }
    }

    fn control(&mut self, action: Action, origin: Option<Origin>) -> usize {
        let (operands, results, dead) = Default::default();
        self.program.steps.push(Step {
            action,
            operands,
            results,
            dead,
            origin,
        });
        self.here() - 1
    }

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

    fn aim(&mut self, step: usize, target: usize) {
        if let Action::Jump { next: to, .. } | Action::Branch { otherwise: to, .. } =
            &mut self.program.steps[step].action
        {
            *to = target;
        }
    }
}
