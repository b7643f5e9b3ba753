//! Copies each subgraph into the place that calls it, and turns tensors into values.

mod control_flow;
mod foreign;

use std::collections::HashMap;

use smallvec::smallvec;
use tflconv_schema::model::{Model, Operator, Signature, Subgraph};
use tflconv_schema::{DType, MAX_NESTING, Op, Role};

use super::check::{Route, Routes};
use super::{
    ABSENT, Block, Kind, Method, Origin, Statement, Storage, ValueId, ValueIds, ValueInfo,
};
use crate::error::{Result, ensure, error};
use crate::kernels::Choice;

/// Subgraphs that are called from several places may grow a model by this factor,
const MAX_GROWTH: usize = 16;
/// or else to this size.
const LEAST_BUDGET: usize = 1 << 20;

/// The values, and a block for each signature.
pub(super) fn expand(
    model: &Model,
    routes: &Routes,
    is_observed: bool,
) -> Result<(Vec<ValueInfo>, Vec<Block>)> {
    let size: usize = model.subgraphs.iter().map(weight).sum();
    let budget = size
        .saturating_mul(MAX_GROWTH)
        .clamp(LEAST_BUDGET, ValueId::MAX as usize / 8);

    let mut expander = Expander {
        model,
        routes,
        values: Vec::new(),
        shared: HashMap::new(),
        callers: Vec::new(),
        budget,
        is_observed,
    };
    // The first value is `ABSENT`.
    expander.value(DType::U8, Storage::Stored(None), None);

    let blocks = model
        .signatures
        .iter()
        .map(|signature| expander.signature(signature));
    let blocks = blocks.collect::<Result<_>>()?;
    Ok((expander.values, blocks))
}

/// What a copy of a subgraph takes from the budget.
fn weight(graph: &Subgraph) -> usize {
    let operators = graph
        .operators
        .iter()
        .map(|operator| 1 + operator.inputs.len());
    1 + graph.tensors.len() + graph.inputs.len() + graph.outputs.len() + operators.sum::<usize>()
}

/// The shape of a RESHAPE that has it as an option, because its operand is absent or is no vector.
pub(crate) fn legacy_shape<'a>(graph: &Subgraph, operator: &'a Operator) -> Option<&'a [i32]> {
    let operand = operator
        .inputs
        .get(1)
        .copied()
        .flatten()
        .map(|tensor| &graph.tensors[tensor]);
    if operator.op != Op::Reshape
        || operand.is_some_and(|shape| shape.shape.len() == 1 || shape.buffer.is_none())
    {
        return None;
    }
    // The oldest files write a scalar's shape as `[0]`.
    operator
        .legacy_shape
        .as_deref()
        .map(|shape| if shape == [0] { &[] } else { shape })
}

/// What all copies of all subgraphs have in common.
#[derive(PartialEq, Eq, Hash)]
enum Shared<'a> {
    Tensor(Origin),
    Variable(&'a str, &'a str),
    Table(i32),
    /// Whether a subgraph that runs once has run.
    HasRun(i32),
}

struct Expander<'a> {
    model: &'a Model,
    routes: &'a Routes,
    values: Vec<ValueInfo>,
    shared: HashMap<Shared<'a>, ValueId>,
    callers: Vec<usize>,
    budget: usize,
    is_observed: bool,
}

/// One copy of a subgraph, while it is made.
struct Scope {
    subgraph: usize,
    /// The value of each tensor that has been written.
    bound: Vec<ValueId>,
    statements: Vec<Statement>,
}

impl<'a> Expander<'a> {
    fn value(&mut self, dtype: DType, storage: Storage, origin: Option<Origin>) -> ValueId {
        self.values.push(ValueInfo {
            dtype,
            storage,
            origin,
        });
        self.values.len() as ValueId - 1
    }

    fn tensor(&mut self, subgraph: usize, index: usize, storage: Storage) -> ValueId {
        self.value(
            self.model.subgraphs[subgraph].tensors[index].dtype,
            storage,
            Some(Origin { subgraph, index }),
        )
    }

    fn like(&mut self, value: ValueId) -> ValueId {
        let ValueInfo { dtype, origin, .. } = self.values[value as usize];
        self.value(dtype, Storage::Temporary, origin)
    }

    fn share(&mut self, key: Shared<'a>, make: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        if let Some(&value) = self.shared.get(&key) {
            return value;
        }

        let value = make(self);
        self.shared.insert(key, value);
        value
    }

    fn signature(&mut self, signature: &Signature) -> Result<Block> {
        let indices = |named: &[(String, usize)]| named.iter().map(|&(_, index)| index).collect();
        let inputs: Vec<usize> = indices(&signature.inputs);
        let outputs: Vec<usize> = indices(&signature.outputs);
        for &index in inputs.iter().chain(&outputs) {
            let dtype = self.model.subgraphs[signature.subgraph].tensors[index].dtype;
            ensure!(
                dtype.size().is_some() || dtype == DType::String,
                Unsupported,
                "an input or output holds {dtype}"
            );
        }

        let arguments: ValueIds = inputs
            .iter()
            .map(|&index| self.tensor(signature.subgraph, index, Storage::Boundary))
            .collect();
        let block = self.instance(signature.subgraph, &inputs, &arguments, &outputs)?;
        Ok(Block { arguments, ..block })
    }

    fn call(&mut self, subgraph: i32, arguments: &[ValueId]) -> Result<Block> {
        let graph = &self.model.subgraphs[subgraph as usize];
        self.instance(subgraph as usize, &graph.inputs, arguments, &graph.outputs)
    }

    /// A copy of a subgraph whose `inputs` are the values `arguments`.
    fn instance(
        &mut self,
        subgraph: usize,
        inputs: &[usize],
        arguments: &[ValueId],
        outputs: &[usize],
    ) -> Result<Block> {
        let graph = &self.model.subgraphs[subgraph];
        ensure!(
            !self.callers.contains(&subgraph),
            InvalidModel,
            "subgraph {subgraph} calls itself"
        );
        ensure!(
            self.callers.len() <= MAX_NESTING,
            Unsupported,
            "subgraphs are nested more than {MAX_NESTING} deep"
        );

        let budget = self.budget.checked_sub(weight(graph));
        self.budget = budget.ok_or_else(|| {
            error!(
                Unsupported,
                "shared subgraphs grow the model beyond the limit"
            )
        })?;

        let mut scope = Scope {
            subgraph,
            bound: vec![ABSENT; graph.tensors.len()],
            statements: Vec::new(),
        };
        for (&input, &argument) in inputs.iter().zip(arguments) {
            scope.bound[input] = argument;
        }
        self.observe(&mut scope, inputs)?;

        self.callers.push(subgraph);
        for (index, operator) in graph.operators.iter().enumerate() {
            self.operator(&mut scope, Origin { subgraph, index })?;
            self.observe(&mut scope, &operator.outputs)?;
        }
        self.callers.pop();

        let yields = outputs
            .iter()
            .map(|&output| self.read(&scope, output))
            .collect::<Result<_>>()?;
        Ok(Block {
            arguments: ValueIds::new(),
            statements: scope.statements,
            yields,
        })
    }

    fn observe(&mut self, scope: &mut Scope, tensors: &[usize]) -> Result {
        if !self.is_observed {
            return Ok(());
        }

        for &index in tensors {
            let value = self.read(scope, index)?;
            let origin = Origin {
                subgraph: scope.subgraph,
                index,
            };
            if self.values[value as usize].dtype.size().is_some() {
                scope.statements.push(Statement {
                    kind: Kind::Observe,
                    operands: smallvec![value],
                    results: ValueIds::new(),
                    origin,
                });
            }
        }
        Ok(())
    }

    fn read(&mut self, scope: &Scope, index: usize) -> Result<ValueId> {
        let subgraph = scope.subgraph;
        let tensor = &self.model.subgraphs[scope.subgraph].tensors[index];

        // A tensor that nothing wrote is a state or a constant, which all copies of the subgraph
        // share.
        let storage = match scope.bound[index] {
            ABSENT if tensor.is_variable => Storage::State,
            ABSENT if tensor.buffer.is_some() || tensor.shape.contains(&0) => {
                Storage::Stored(tensor.buffer)
            }
            ABSENT => {
                return Err(error!(
                    InvalidModel,
                    "subgraph {subgraph} reads tensor {index}, which nothing wrote"
                ));
            }
            value => return Ok(value),
        };
        Ok(
            self.share(Shared::Tensor(Origin { subgraph, index }), |this| {
                this.tensor(subgraph, index, storage)
            }),
        )
    }

    /// A caller may declare another quantization for what it passes, but the reader's own counts.
    fn operand(&mut self, scope: &mut Scope, index: usize, origin: Origin) -> Result<ValueId> {
        let value = self.read(scope, index)?;
        let tensor = &self.model.subgraphs[scope.subgraph].tensors[index];
        if self.values[value as usize]
            .declared(self.model)
            .quantization
            == super::declared(tensor).quantization
        {
            return Ok(value);
        }

        let copy = self.tensor(scope.subgraph, index, Storage::Temporary);
        scope.statements.push(Statement {
            kind: Kind::Copy,
            operands: smallvec![value],
            results: smallvec![copy],
            origin,
        });
        Ok(copy)
    }

    fn operator(&mut self, scope: &mut Scope, origin: Origin) -> Result {
        let graph = &self.model.subgraphs[origin.subgraph];
        let operator = &graph.operators[origin.index];

        let mut operands = ValueIds::new();
        for &input in &operator.inputs {
            operands.push(match input {
                Some(index) => self.operand(scope, index, origin)?,
                None => ABSENT,
            });
        }

        let fresh = |&output: &usize| self.tensor(origin.subgraph, output, Storage::Temporary);
        let mut results: ValueIds = operator.outputs.iter().map(fresh).collect();
        let statement = Statement {
            kind: Kind::Access,
            operands,
            results: results.clone(),
            origin,
        };

        match (&operator.op, &self.routes[origin.subgraph][origin.index]) {
            (_, Route::Foreign(meaning)) => {
                self.expand_foreign(scope, meaning, statement, &mut results)?
            }
            (_, &Route::Kernel(Choice::Kernel(prepare))) => scope
                .statements
                .push(self.application(statement, Method::Builtin(prepare))?),
            #[cfg(feature = "quantized")]
            (_, Route::Kernel(Choice::Conversion)) => scope
                .statements
                .push(self.application(statement, Method::Convert)?),
            #[cfg(feature = "quantized")]
            (_, &Route::Kernel(Choice::InFloats(prepare))) => {
                let statement = self.application(statement, Method::Builtin(prepare))?;
                self.push_in_floats(scope, statement);
            }
            (Op::While { .. }, _) => scope
                .statements
                .push(self.expand_while(statement, &mut results)?),
            (Op::If { .. }, _) => scope.statements.push(self.expand_if(statement)?),
            (&Op::CallOnce { subgraph }, _) => {
                scope.statements.push(self.call_once(subgraph, origin)?)
            }
            (Op::VarHandle { container, name }, _) => {
                let variable = self.share(Shared::Variable(container, name), |this| {
                    this.value(DType::F32, Storage::Variable, None)
                });
                self.values[results[0] as usize].storage = Storage::Word(variable);
            }
            (&Op::Hashtable { id, .. }, _) => {
                let table = self.share(Shared::Table(id), |this| {
                    // The values of a table are found right after its keys.
                    let keys = this.value(DType::I64, Storage::Table, None);
                    this.value(DType::I64, Storage::Variable, None);
                    keys
                });
                self.values[results[0] as usize].storage = Storage::Word(table);
            }
            // The check at load leaves only those that read or write a resource.
            (_, Route::Machine) => scope.statements.push(statement),
        }

        self.bind_results(scope, origin, results)
    }

    /// Adds `statement` between conversions from and to its quantized values.
    #[cfg(any(feature = "quantized", feature = "custom"))]
    fn push_in_floats(&mut self, scope: &mut Scope, mut statement: Statement) {
        #[cfg(feature = "quantized")]
        let [before, after] = super::floats::surround(&mut statement, self.model, &mut self.values);
        #[cfg(not(feature = "quantized"))]
        let [before, after] = [[], []];
        scope
            .statements
            .extend(before.into_iter().chain([statement]).chain(after));
    }

    /// Lets later operators find the results of the one at `origin`.
    fn bind_results(&mut self, scope: &mut Scope, origin: Origin, results: ValueIds) -> Result {
        let graph = &self.model.subgraphs[origin.subgraph];
        let operator = &graph.operators[origin.index];
        for (&output, result) in operator.outputs.iter().zip(results) {
            let is_free = scope.bound[output] == ABSENT && graph.tensors[output].buffer.is_none();
            ensure!(
                is_free,
                InvalidModel,
                "{}: its result is written elsewhere too",
                origin.describe(self.model)
            );

            // A variable tensor keeps one value for good, so the result is copied into it.
            if graph.tensors[output].is_variable {
                let results = smallvec![self.read(scope, output)?];
                scope.statements.push(Statement {
                    kind: Kind::Copy,
                    operands: smallvec![result],
                    results,
                    origin,
                });
            } else {
                scope.bound[output] = result;
            }
        }
        Ok(())
    }

    fn application(&mut self, mut statement: Statement, method: Method) -> Result<Statement> {
        let graph = &self.model.subgraphs[statement.origin.subgraph];
        let operator = &graph.operators[statement.origin.index];
        let results = statement.results.len();
        // The kernel writes its state, so that moves from the operands to the results.
        for operand in operator
            .op
            .positions_of(Role::State, statement.operands.len())
        {
            let state = std::mem::replace(&mut statement.operands[operand], ABSENT);
            let is_own = self.values[state as usize].storage == Storage::State
                && !statement.operands.contains(&state);
            ensure!(
                is_own,
                InvalidModel,
                "{}: its state is no variable of its own",
                statement.origin.describe(self.model)
            );
            statement.results.push(state);
        }

        // Its position in its stream is a state too.
        if operator.op.is_random() {
            statement
                .results
                .push(self.value(DType::U64, Storage::State, None));
        }

        if legacy_shape(graph, operator).is_some() {
            statement.operands.truncate(1);
            statement.operands.push(self.value(
                DType::I32,
                Storage::LegacyShape(statement.origin),
                None,
            ));
        }

        let states = statement.results.len() - results;
        // A filled tensor is usually about to be written, and filling it is faster than copying it.
        let is_constant = |&operand: &ValueId| self.values[operand as usize].is_constant();
        if states == 0 && operator.op != Op::Fill && statement.operands.iter().all(is_constant) {
            for &result in &statement.results {
                self.values[result as usize].storage = Storage::Derived;
            }
        }
        Ok(Statement {
            kind: Kind::Apply { method, states },
            ..statement
        })
    }
}
