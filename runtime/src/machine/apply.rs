//! Runs a step's kernel, and first makes one if its operands have new shapes.

use smallvec::SmallVec;
use tflconv_schema::linked;

use super::memory::{Loan, Memory};
use super::{Context, LEAST_WORK, Machine, Plan, Scalar, WORK_PER_POLL};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::kernels::{self, Args, Group, Kernel, Node, Operand, Resources};
use crate::program::{ABSENT, Action, Method, Step, Storage, ValueId, declared};
use crate::tensor::Layout;

/// Kernels with this many operands or fewer get them in an array.
const FEW: usize = 4;

/// Empties a vector to hold references of another lifetime. The allocation is kept.
fn recycle<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    list.into_iter()
        .map(|_| unreachable!("the list is empty"))
        .collect()
}

/// The list is filled where it lies. A copy would wait for these stores, which it reads in wider pieces.
#[inline(always)]
fn list_operands<'a>(
    list: &mut [&'a [u8]; FEW],
    memory: &'a Memory,
    operands: &[ValueId],
    file: &'a [u8],
) {
    for (bytes, &operand) in list.iter_mut().zip(operands) {
        *bytes = memory.bytes(operand, file);
    }
}

impl Machine {
    pub(super) fn apply(&mut self, context: Context, step: &Step, index: usize) -> Result {
        let plan = &self.plans[index];
        let holds = |(operand, data): &(ValueId, Buffer)| {
            self.memory.bytes(*operand, context.file) == &data[..]
        };
        if plan.kernel.is_some() && plan.consulted.iter().all(holds) {
            return self.execute(context, step, index);
        }
        if plan.is_done {
            return Ok(());
        }

        self.prepare(context, step, index)?;
        let outcome = match &self.plans[index].scalar {
            Some(scalar) => scalar.run(&mut self.memory),
            None => self.execute(context, step, index),
        };

        // Constants are computed once, and then need their kernel no more.
        let values = &context.model.program.values;
        if step
            .results
            .iter()
            .all(|&result| values[result as usize].storage == Storage::Derived)
        {
            self.forget(index);
            self.plans[index].is_done = outcome.is_ok();
        }
        outcome
    }

    fn forget(&mut self, index: usize) {
        self.memory.pool.used -= std::mem::take(&mut self.plans[index]).scratch_size;
    }

    #[cold]
    fn prepare(&mut self, context: Context, step: &Step, index: usize) -> Result {
        self.forget(index);
        // Free blocks count against the limit too.
        let (plan, results) = self.plan(context, step).or_else(|_| {
            self.memory.pool.trim();
            self.plan(context, step)
        })?;
        for (&result, layout) in step.results.iter().zip(results) {
            self.reshape(context.model, result, layout);
        }

        let sizes = step
            .operands
            .iter()
            .chain(&step.results)
            .map(|&value| self.memory[value].size);
        let work = sizes
            .fold(LEAST_WORK, usize::saturating_add)
            .min(WORK_PER_POLL);

        self.memory.pool.used += plan.scratch_size;
        self.plans[index] = Plan { work, ..plan };
        Ok(())
    }

    /// A value as a kernel sees it while it is prepared.
    fn operand<'a>(
        &'a self,
        Context { model, file, .. }: Context<'a>,
        id: ValueId,
    ) -> Option<Operand<'a>> {
        if id == ABSENT {
            return None;
        }

        let info = &model.program.values[id as usize];
        // Tensors that share a buffer share its packed form. Other constants are numbered after the
        // buffers.
        let constant = match info.storage {
            Storage::Stored(Some(buffer)) => Some(buffer),
            _ if info.is_constant() => Some(model.buffers.len() + id as usize),
            _ => None,
        };
        Some(Operand {
            dtype: info.dtype,
            shape: &self.memory[id].layout.shape,
            bytes: self.memory.bytes(id, file),
            quantization: info.declared(&model.graph).quantization,
            constant,
        })
    }

    /// Copies of the operands whose data went into a kernel, to tell later whether it still holds.
    fn copy_consulted(
        &self,
        context: Context,
        step: &Step,
        mask: u64,
    ) -> Result<Vec<(ValueId, Buffer)>> {
        let mut copies = Vec::new();
        for (&id, bit) in step.operands.iter().zip(0..u64::BITS) {
            let may_change = !context.model.program.values[id as usize].is_constant();
            if mask >> bit & 1 == 1 && may_change {
                copies.push((id, Buffer::copy_of(self.memory.bytes(id, context.file))?));
            }
        }
        Ok(copies)
    }

    /// The plan for the present operands, and the layouts of the results.
    fn plan(&self, context: Context, step: &Step) -> Result<(Plan, SmallVec<[Layout; 1]>)> {
        let model = context.model;
        let (Action::Apply { method, states, .. }, Some(origin)) = (&step.action, step.origin)
        else {
            unreachable!()
        };
        let declare = |&id: &ValueId| model.program.values[id as usize].declared(&model.graph);

        let operands: SmallVec<[_; FEW]> = step
            .operands
            .iter()
            .map(|&id| self.operand(context, id))
            .collect();
        let (results, states) = step.results.split_at(step.results.len() - states);
        let resources = Resources {
            weights: Some(&model.weights),
            available: self.memory.pool.available(),
            ..Resources::new(self.simd)
        };

        let mut node = Node::new(origin.op(&model.graph), &operands, &resources);
        node.states = states
            .iter()
            .map(|&state| self.memory[state].layout.clone())
            .collect();
        if !states.is_empty() {
            let graph = &model.graph.subgraphs[origin.subgraph];
            let intermediates = graph.operators[origin.index].intermediates.iter();
            let tensors = states
                .iter()
                .map(declare)
                .chain(intermediates.map(|&at| declared(&graph.tensors[at])));
            node.internals = tensors.map(|tensor| tensor.quantization).collect();
        }

        let kernel = match method {
            Method::Builtin(prepare) => node.prepare(
                *prepare,
                &results.iter().map(declare).collect::<SmallVec<[_; 2]>>(),
            ),
            Method::Foreign(kernel) => kernel.prepare(&mut node),
            Method::Fused(formula) => formula.prepare(&mut node),
            #[cfg(feature = "quantized")]
            Method::Convert => kernels::convert(&mut node, declare(&results[0])),
            Method::WriteRow if linked::Concatenation => kernels::write_row(&mut node),
            Method::MatMulTransposed if linked::BatchMatMul => {
                kernels::mat_mul_transposed(&mut node)
            }
            Method::Attention(attention) if linked::BatchMatMul => attention.prepare(&mut node),
            Method::Group(group) if Group::IS_LINKED => group.prepare(&mut node),
            _ => unreachable!("a method comes from a linked operator"),
        }?;

        let consulted = self.copy_consulted(context, step, node.consulted.get())?;
        let scratch_size = consulted
            .iter()
            .fold(node.claimed.get(), |size, (_, copy)| size + copy.len());

        let mut plan = Plan {
            consulted,
            scratch_size,
            ..Plan::default()
        };
        if let Kernel::Scalar(function) = kernel {
            let operands = [0, 1, 2].map(|at| step.operands.get(at).copied().unwrap_or(ABSENT));
            plan.scalar = Some(Scalar {
                function,
                operands,
                result: results[0],
            });
        } else {
            plan.kernel = Some(kernel);
        }
        Ok((plan, node.results))
    }

    #[inline(always)]
    fn execute(&mut self, context: Context, step: &Step, index: usize) -> Result {
        let Action::Apply {
            states,
            shares_parts,
            ..
        } = step.action
        else {
            unreachable!()
        };
        let Self {
            memory,
            plans,
            journal,
            loans,
            operand_list,
            result_list,
            ..
        } = self;
        let file = context.file;
        let plan = &mut plans[index];
        let operands = &step.operands[..];
        let results = &step.results[..];

        match plan.kernel.as_mut().expect("the step was prepared") {
            // The usual case needs no lists.
            Kernel::Compute(run) if results.len() == 1 && operands.len() <= FEW => {
                let mut loan = memory.lend_fresh(results[0])?;
                let mut x: [&[u8]; FEW] = [&[]; FEW];
                list_operands(&mut x, memory, operands, file);
                let outcome = run.call(Args::new(&x, context.workers), &mut [loan.bytes()]);
                memory.restore(results[0], loan);
                outcome?;
            }
            Kernel::Compute(run) => {
                let mut outcome = results.iter().enumerate().try_for_each(|(at, &result)| {
                    let is_state = at + states >= results.len();
                    let loan = if is_state {
                        memory.lend_contents(result, file)
                    } else {
                        memory.lend_fresh(result)
                    };
                    loan.map(|loan| loans.push(loan))
                });

                if outcome.is_ok() {
                    let mut x = recycle(std::mem::take(operand_list));
                    let mut y = recycle(std::mem::take(result_list));
                    x.extend(operands.iter().map(|&operand| memory.bytes(operand, file)));
                    y.extend(loans.iter_mut().map(Loan::bytes));
                    outcome = run.call(Args::new(&x, context.workers), &mut y);
                    *operand_list = recycle(x);
                    *result_list = recycle(y);
                }

                // What was lent goes back even after a failure.
                for (&result, loan) in results.iter().zip(loans.drain(..)) {
                    memory.restore(result, loan);
                }
                outcome?;
            }
            Kernel::Update(run, footprint) => {
                // An operand that dies here hands its block over, and is then changed without a
                // copy.
                let is_last =
                    step.dead.contains(&operands[0]) && !operands[1..].contains(&operands[0]);
                memory.assign(operands[0], results[0], is_last);
                let mut loan = if let (Some(footprint), Some(variable)) =
                    (footprint, memory.sharing_variable(results[0]))
                    && journal.is_worthwhile(memory[operands[1]].size, memory[variable].size)
                {
                    let contents = memory.bytes(variable, file);
                    let mut x: [&[u8]; FEW] = [&[]; FEW];
                    list_operands(&mut x, memory, operands, file);
                    let x = Args::new(&x, context.workers);
                    footprint(x, &mut |range| journal.record(variable, contents, range));
                    memory.lend(results[0])
                } else {
                    memory.lend_contents(results[0], file)?
                };
                let mut x: [&[u8]; FEW] = [&[]; FEW];
                list_operands(&mut x, memory, operands, file);
                let outcome = run.call(Args::new(&x, context.workers), &mut [loan.bytes()]);
                memory.restore(results[0], loan);
                outcome?;
            }
            Kernel::Scalar(_) => unreachable!("a scalar kernel is kept apart"),
            Kernel::Parts { operand, offsets } => {
                for (&result, &offset) in results.iter().zip(&*offsets) {
                    memory.view(operands[*operand], offset, result, shares_parts, file)?;
                }
            }
            Kernel::Window(locate) => {
                let mut x: [&[u8]; FEW] = [&[]; FEW];
                list_operands(&mut x, memory, operands, file);
                let offset = locate(Args::new(&x, context.workers))?;
                memory.view(operands[0], offset, results[0], shares_parts, file)?;
            }
        }

        let work = plan.work;
        self.release_dead(step);
        self.charge(work, context)
    }
}
