//! The mutable half of a model: the values, and the kernels for their present shapes.

mod apply;
mod host;
mod journal;
mod memory;
mod pool;
mod resources;

use std::time::Duration;

use journal::Journal;
use memory::{Loan, Memory};

use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::kernels::Kernel;
use crate::kernels::elementwise::Function;
use crate::model::Loaded;
use crate::platform::Instant;
use crate::program::{Action, Entry, Move, Step, Storage, ValueId};
use crate::simd::Simd;
use crate::strings::Strings;
use crate::tensor::{Layout, TensorView};
use crate::workers::Workers;

/// The work, in bytes moved, between two looks at the deadline.
const WORK_PER_POLL: usize = 1 << 20;
/// What a step counts for, however small its tensors.
const LEAST_WORK: usize = 256;

/// What is known of a step for the present shapes of its operands.
#[derive(Default)]
struct Plan {
    /// Stands in for the kernel if the operands are single elements.
    scalar: Option<Scalar>,
    /// None until the step first runs, and again once an operand changes shape.
    kernel: Option<Kernel>,
    /// The operands whose data went into the kernel, and that data.
    consulted: Vec<(ValueId, Buffer)>,
    /// Whether the results are constants, and have been computed.
    is_done: bool,
    work: usize,
    scratch_size: usize,
}

/// A step on words, which needs no memory, and so releases none either.
struct Scalar {
    function: Box<dyn Function>,
    operands: [ValueId; 3],
    result: ValueId,
}

impl Scalar {
    #[inline(always)]
    fn run(&self, memory: &mut Memory) -> Result {
        let [a, b, c] = self.operands;
        let a = memory[a].word;
        let b = memory[b].word;
        let c = memory[c].word;
        self.function
            .apply_once(a, b, c, &mut memory[self.result].word)
    }
}

/// How often a step ran, and for how long.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timing {
    pub runs: u64,
    pub time: Duration,
}

/// Is given the index of a subgraph, the index of a tensor in it, and the tensor.
pub type Observer = Box<dyn FnMut(usize, usize, TensorView) + Send>;

pub(crate) struct Machine {
    memory: Memory,
    journal: Journal,
    plans: Vec<Plan>,
    /// For each variable, table and input, whether it has been given a value.
    is_assigned: Vec<bool>,
    strings: Strings,
    /// The number of strings at which the unused ones are next dropped.
    string_limit: usize,
    simd: Option<Simd>,
    work: usize,
    /// One for each step, if a profile is wanted.
    pub timings: Option<Vec<Timing>>,
    pub observer: Option<Observer>,
    /// Empty between steps; kept for their capacity.
    loans: Vec<Loan>,
    operand_list: Vec<&'static [u8]>,
    result_list: Vec<&'static mut [u8]>,
}

/// What a run only reads.
#[derive(Clone, Copy)]
struct Context<'a> {
    model: &'a Loaded,
    file: &'a [u8],
    workers: &'a Workers,
}

impl Machine {
    pub fn run(&mut self, model: &Loaded, entry: &Entry, workers: &Workers) -> Result {
        let context = Context {
            model,
            file: model.file(),
            workers,
        };

        // The last run's outputs give their memory to this one.
        for &output in &entry.outputs {
            self.memory.release(output);
        }

        let mut at = entry.steps.start;
        let outcome = workers.poll().and_then(|()| match self.timings {
            None => self.steps::<false>(context, &mut at, entry.steps.end),
            Some(_) => self.steps::<true>(context, &mut at, entry.steps.end),
        });
        let mut outcome = outcome.map_err(|error| self.abandon(model, at, error));

        while let Some(variable) = self.journal.pending() {
            if let Err(error) = self.journal.undo(variable, &mut self.memory, context.file) {
                // Without memory for its old value, it is better left with none than with a wrong one.
                self.journal.forget(variable);
                self.is_assigned[variable as usize] = false;
                outcome = outcome.and(Err(error));
            }
        }
        outcome
    }

    /// Cleans up after the step `at` failed, and says where that was.
    #[cold]
    fn abandon(&mut self, model: &Loaded, at: usize, error: crate::Error) -> crate::Error {
        // The steps that would have released these will not run.
        for (id, info) in (0..).zip(&model.program.values) {
            if info.storage == Storage::Temporary {
                self.memory.release(id);
            }
        }

        match model.program.steps[at].origin {
            Some(origin) => origin.explain(error, &model.graph),
            None => error,
        }
    }

    /// Runs until `end`. After a failure, `at` is the step that failed.
    fn steps<const TIMED: bool>(&mut self, context: Context, at: &mut usize, end: usize) -> Result {
        let steps = &context.model.program.steps[..end];
        let mut index = *at;
        let mut clock = if TIMED { Some(Instant::now()) } else { None };

        while let Some(step) = steps.get(index) {
            let next = self
                .step(context, step, index)
                .inspect_err(|_| *at = index)?;

            if TIMED && let (Some(timings), Some(before)) = (&mut self.timings, &mut clock) {
                let now = Instant::now();
                timings[index].runs += 1;
                timings[index].time += now - std::mem::replace(before, now);
            }
            index = next;
        }
        Ok(())
    }

    /// Returns the index of the next step.
    #[inline(always)]
    fn step(&mut self, context: Context, step: &Step, index: usize) -> Result<usize> {
        if let Some(scalar) = &self.plans[index].scalar {
            return scalar.run(&mut self.memory).map(|()| index + 1);
        }

        match &step.action {
            Action::Apply { .. } => self.apply(context, step, index)?,
            Action::Access if resources::ARE_LINKED => self.access(context, step)?,
            Action::Access => unreachable!("an access comes from a linked operator"),
            Action::Observe(tensor) => self.observe(context.model, step, *tensor),
            Action::Jump { moves, next } => {
                for &Move { from, to, is_last } in moves {
                    self.assign(context.model, from, to, is_last);
                }
                self.release_dead(step);

                // Steps on words charge nothing, so the jump back pays for the whole iteration.
                if *next <= index {
                    self.charge(LEAST_WORK * (1 + index - next), context)?;
                }
                return Ok(*next);
            }
            &Action::Branch {
                condition,
                otherwise,
            } => {
                let condition = &self.memory[condition];
                ensure!(
                    condition.size == 1,
                    Operator,
                    "its condition is {}, not one element",
                    condition.layout
                );
                if condition.word as u8 == 0 {
                    return Ok(otherwise);
                }
            }
        }
        Ok(index + 1)
    }

    /// Counts work, and looks at the deadline once enough has been done.
    #[inline(always)]
    fn charge(&mut self, work: usize, context: Context) -> Result {
        self.work += work;
        if self.work < WORK_PER_POLL {
            return Ok(());
        }
        self.work = 0;
        context.workers.poll()
    }

    #[inline(always)]
    fn release_dead(&mut self, step: &Step) {
        for &value in &step.dead {
            self.memory.release(value);
        }
    }

    /// Gives `to` the shape and contents of `from`.
    #[inline(always)]
    fn assign(&mut self, model: &Loaded, from: ValueId, to: ValueId, is_last: bool) {
        if self.memory[from].stamp != self.memory[to].stamp {
            self.reshape_like(model, to, from);
        }
        self.memory.assign(from, to, is_last);
    }

    #[inline(never)]
    fn reshape_like(&mut self, model: &Loaded, id: ValueId, like: ValueId) {
        if self.memory[id].layout != self.memory[like].layout {
            self.reshape(model, id, self.memory[like].layout.clone());
        }
        self.memory[id].stamp = self.memory[like].stamp;
    }

    /// Sets the layout of a value whose contents are about to be replaced.
    #[cold]
    fn reshape(&mut self, model: &Loaded, id: ValueId, layout: Layout) {
        if self.memory[id].layout != layout {
            self.memory.set_layout(id, layout);

            // Their kernels hold strides for the old shape.
            for &reader in &model.program.readers[id as usize] {
                let plan = &mut self.plans[reader as usize];
                plan.scalar = None;
                plan.kernel = None;
            }
        }
    }
}
