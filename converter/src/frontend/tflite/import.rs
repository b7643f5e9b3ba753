//! Reads a file into the IR as it is: every operator stays, and has the types that the file declares.
//!
//! A subgraph that a WHILE or an IF runs becomes a region, once for each operator that runs it. Any
//! other becomes a function.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::model::{Model, Operator, Subgraph, Tensor};
use tflconv_schema::{DType, Op, Role};

use super::{signatures, tensors};
use crate::error::{Error, Result, bail, ensure};
use crate::export::archive;
use crate::frontend::cut::TensorNames;
use crate::frontend::names::UniqueNames;
use crate::ir::{
    Constant, Function, Kind, MAX_NESTING, Module, Name, OpaqueOp, Origin, RegionId, Signature,
    Type, Value, Values,
};

/// Regions may hold this many tensors and operators, and `GROWTH` more for each in the file.
const ALLOWANCE: usize = 1 << 16;
const GROWTH: usize = 16;

#[derive(Default)]
pub(crate) struct File {
    pub module: Module,
    pub size: usize,
    /// Old files leave `has_rank` unset on every tensor.
    pub declares_ranks: bool,
    /// By function.
    pub tensor_names: BTreeMap<Name, TensorNames>,
    pub constant_names: FxHashMap<Constant, String>,
    /// The functions for subgraphs that no signature runs.
    pub unreached: Vec<Name>,
    /// Why the module, though it describes the file, does not compute the same.
    pub obstacles: Vec<Error>,
}

pub(crate) fn import(bytes: &Bytes) -> Result<File> {
    let (model, buffers) =
        tflconv_schema::read_any(bytes).map_err(|error| Error::new(error.to_string()))?;
    let mut importer = Importer {
        model: &model,
        buffers: &buffers,
        bytes,
        file: File {
            size: bytes.len(),
            ..File::default()
        },
        function_names: UniqueNames::default(),
        functions: FxHashMap::default(),
        pending: Vec::new(),
        reached: vec![false; model.subgraphs.len()],
        room: ALLOWANCE + GROWTH * model.subgraphs.iter().map(weight).sum::<usize>(),
    };

    importer.signatures()?;
    importer.unreached_subgraphs()?;

    let mut file = importer.file;
    file.declares_ranks = model
        .subgraphs
        .iter()
        .flat_map(|graph| &graph.tensors)
        .any(|tensor| tensor.has_rank);
    for (name, buffer) in &model.metadata {
        let data = buffer.map(|buffer| bytes.slice(buffers[buffer].clone()));
        file.module
            .attachments
            .metadata
            .push((name.clone(), data.unwrap_or_default()));
    }
    file.module.attachments.archive = archive::find(bytes)?;
    Ok(file)
}

fn weight(graph: &Subgraph) -> usize {
    1 + graph.tensors.len() + graph.operators.len()
}

struct Importer<'a> {
    model: &'a Model,
    buffers: &'a [Range<usize>],
    bytes: &'a Bytes,
    file: File,
    function_names: UniqueNames,
    /// The function of each subgraph that an operator calls, and those that are still to be read.
    functions: FxHashMap<usize, Name>,
    pending: Vec<usize>,
    reached: Vec<bool>,
    room: usize,
}

/// One use of a subgraph.
struct Scope<'a> {
    graph: &'a Subgraph,
    region: RegionId,
    depth: usize,
    /// The subgraph's name, unless it is a function's own.
    name: Option<Name>,
    /// The value that each tensor holds.
    values: Vec<Option<Value>>,
    /// The tensors in which some operator keeps its state.
    states: FxHashSet<usize>,
    /// The tensors that anything reads.
    read: FxHashSet<usize>,
}

impl<'a> Importer<'a> {
    fn signatures(&mut self) -> Result<()> {
        let mut functions = FxHashMap::default();
        for signature in signatures::complete(self.model)? {
            let names = signatures::tensor_names(self.model, &signature);
            self.file
                .module
                .attachments
                .tensor_names
                .insert(signature.key.clone(), names);

            let (inputs, _): (Vec<_>, Vec<_>) = signature.inputs.into_iter().unzip();
            let (outputs, results): (Vec<_>, Vec<_>) = signature.outputs.into_iter().unzip();
            let key = (signature.subgraph, results);
            if !functions.contains_key(&key) {
                let name = self.name_of(signature.subgraph);
                self.function(&name, signature.subgraph, &key.1)?;
                functions.insert(key.clone(), name);
            }

            let function = functions[&key].clone();
            self.file.module.signatures.push(Signature {
                key: signature.key,
                function,
                inputs,
                outputs,
            });
        }
        self.called_functions()
    }

    fn unreached_subgraphs(&mut self) -> Result<()> {
        for index in 0..self.reached.len() {
            if !self.reached[index] {
                let name = self.callee(index as i32)?;
                self.file.unreached.push(name);
                self.called_functions()?;
            }
        }
        Ok(())
    }

    fn name_of(&mut self, subgraph: usize) -> Name {
        match &*self.model.subgraphs[subgraph].name {
            "" => self.function_names.claim("main"),
            name => self.function_names.claim(name),
        }
    }

    fn subgraph(&self, index: i32) -> Result<&'a Subgraph> {
        match self.model.subgraphs.get(index as usize) {
            Some(graph) => Ok(graph),
            None => bail!("an operator runs subgraph {index}, which the file lacks"),
        }
    }

    /// The name of the function for a subgraph, which is read later.
    fn callee(&mut self, index: i32) -> Result<Name> {
        self.subgraph(index)?;
        let index = index as usize;
        if !self.functions.contains_key(&index) {
            let name = self.name_of(index);
            self.functions.insert(index, name);
            self.pending.push(index);
        }
        Ok(self.functions[&index].clone())
    }

    fn called_functions(&mut self) -> Result<()> {
        while let Some(index) = self.pending.pop() {
            let name = self.functions[&index].clone();
            self.function(&name, index, &self.model.subgraphs[index].outputs)?;
        }
        Ok(())
    }

    fn function(&mut self, name: &Name, subgraph: usize, results: &[usize]) -> Result<()> {
        let mut func = Function::default();
        let body = func.body;
        let scope = self.fill(&mut func, body, subgraph as i32, results, 0)?;

        let mut names = TensorNames::new();
        for (tensor, value) in scope.graph.tensors.iter().zip(scope.values) {
            if let Some(value) = value {
                names.insert(tensor.name.clone(), value);
            }
        }
        self.file.tensor_names.insert(name.clone(), names);
        self.file.module.functions.insert(name.clone(), func);
        Ok(())
    }

    /// Gives `region` the inputs and the operators of a subgraph, and lets it yield the tensors `results`.
    fn fill(
        &mut self,
        func: &mut Function,
        region: RegionId,
        index: i32,
        results: &[usize],
        depth: usize,
    ) -> Result<Scope<'a>> {
        let graph = self.subgraph(index)?;
        ensure!(
            depth <= MAX_NESTING,
            "loops and branches nest more than {MAX_NESTING} deep"
        );
        ensure!(
            weight(graph) <= self.room,
            "its subgraphs run each other too often"
        );
        self.room -= weight(graph);
        self.reached[index as usize] = true;

        let operands = graph
            .operators
            .iter()
            .flat_map(|operator| operator.inputs.iter().flatten());
        let mut scope = Scope {
            graph,
            region,
            depth,
            name: if depth > 0 {
                Some(graph.name.as_str().into())
            } else {
                None
            },
            values: vec![None; graph.tensors.len()],
            states: FxHashSet::default(),
            read: operands.chain(results).copied().collect(),
        };

        for &input in &graph.inputs {
            let ty = self.ty(&graph.tensors[input]);
            scope.values[input] = Some(func.add_argument(region, ty));
        }
        for operator in &graph.operators {
            self.operator(func, &mut scope, operator)?;
        }
        func[region].yields = results
            .iter()
            .map(|&result| self.value(func, &mut scope, result))
            .collect();
        Ok(scope)
    }

    fn obstruct(&mut self, tensor: &Tensor, error: Error) {
        self.file
            .obstacles
            .push(error.within(format_args!("tensor {:?}", tensor.name)));
    }

    fn ty(&mut self, tensor: &Tensor) -> Type {
        tensors::ty(tensor).unwrap_or_else(|error| {
            self.obstruct(tensor, error);
            tensor.declared_type().into()
        })
    }

    /// What a read of a tensor gives. One that nothing has written is a constant.
    fn value(&mut self, func: &mut Function, scope: &mut Scope, index: usize) -> Value {
        if let Some(value) = scope.values[index] {
            return value;
        }

        let tensor = &scope.graph.tensors[index];
        let data = tensor
            .buffer
            .map(|buffer| self.bytes.slice(self.buffers[buffer].clone()));
        let constant = match &data {
            _ if tensor.is_variable => {
                Err(Error::new("the state of an operator is read by another"))
            }
            None if !tensor.shape.contains(&0) => Err(Error::new("it is read, but has no value")),
            _ => tensors::constant(tensor, data.clone().unwrap_or_default()),
        };

        // The stored bytes still tell its size to whoever inspects the file.
        let constant = constant.unwrap_or_else(|error| {
            self.obstruct(tensor, error);
            let data = data.unwrap_or_default();
            let length = data.len().min(i32::MAX as usize);
            Constant::from_bytes(DType::U8, &[length], data.slice(..length))
                .expect("any bytes make a vector")
        });

        self.file
            .constant_names
            .entry(constant.clone())
            .or_insert_with(|| tensor.name.clone());
        *scope.values[index].insert(func.add_constant(constant))
    }

    fn operator(
        &mut self,
        func: &mut Function,
        scope: &mut Scope<'a>,
        operator: &Operator,
    ) -> Result<()> {
        let tensors = &scope.graph.tensors;
        let types: Vec<Type> = operator
            .outputs
            .iter()
            .map(|&output| self.ty(&tensors[output]))
            .collect();

        // Converters name a tensor after the node that gives it, and a loop's body after the loop.
        let name = match (&operator.op, operator.outputs.first()) {
            (&Op::While { body_subgraph, .. }, _) => loop_name(&self.subgraph(body_subgraph)?.name),
            (_, Some(&output)) => &tensors[output].name,
            (op, None) => op.name(),
        };
        let origin = Origin {
            node: Some(name.into()),
            function: scope.name.clone(),
        };

        let (kind, operands) = match operator.op {
            Op::While { .. } => (Kind::While, self.operands(func, scope, operator)),
            Op::If { .. } => (Kind::If, self.operands(func, scope, operator)),
            Op::CallOnce { subgraph } => (Kind::Call(self.callee(subgraph)?), Values::new()),
            _ if is_opaque(func, scope, operator) => self.opaque(func, scope, operator),
            _ => {
                let operands = self.operands(func, scope, operator);
                (
                    func.builtin_kind(operator.op.clone(), &operands, types.iter()),
                    operands,
                )
            }
        };
        let regions = self
            .regions(func, operator, operands.len(), scope.depth)
            .map_err(|error| match scope.depth {
                0 => error.within(&origin),
                _ => error,
            })?;

        let op = func.append(scope.region, kind, &operands, types, origin);
        func[op].regions.extend(regions);
        for (&output, &result) in operator.outputs.iter().zip(&func[op].results) {
            scope.values[output] = Some(result);
        }
        Ok(())
    }

    fn operands(&mut self, func: &mut Function, scope: &mut Scope, operator: &Operator) -> Values {
        let mut inputs = &operator.inputs[..];
        while let [rest @ .., None] = inputs
            && operator.op.takes(rest.len())
        {
            inputs = rest;
        }

        let mut operands = Values::new();
        for input in inputs {
            operands.push(match *input {
                Some(tensor) => self.value(func, scope, tensor),
                None => func.add_constant(Constant::from_floats(DType::F32, &[0], [])),
            });
        }

        if operator.op == Op::Reshape
            && let Some(sizes) = legacy_shape(scope.graph, operator)
        {
            operands.truncate(1);
            operands.push(func.add_constant(Constant::from_integers(
                DType::I32,
                &[sizes.len()],
                sizes,
            )));
        }
        operands
    }

    fn opaque(
        &mut self,
        func: &mut Function,
        scope: &mut Scope,
        operator: &Operator,
    ) -> (Kind, Values) {
        let tensors = &scope.graph.tensors;
        let mut operands = Values::new();
        let mut private_operands = Vec::new();
        for (position, &input) in operator.inputs.iter().enumerate() {
            let Some(index) = input else {
                private_operands.push((position, None));
                continue;
            };

            let tensor = &tensors[index];
            if !tensor.is_variable {
                operands.push(self.value(func, scope, index));
                continue;
            }

            let is_private = scope.values[index].is_none()
                && tensor.buffer.is_none()
                && scope.states.insert(index);
            if !is_private {
                self.obstruct(
                    tensor,
                    Error::new("the state of an operator is also used otherwise"),
                );
            }
            private_operands.push((position, Some(tensor.clone())));
        }

        let intermediates = operator.intermediates.iter().map(|&index| Tensor {
            buffer: None,
            ..tensors[index].clone()
        });
        let op = OpaqueOp {
            op: operator.op.clone(),
            foreign: operator.foreign.as_deref().cloned(),
            private_operands,
            intermediates: intermediates.collect(),
            has_effect: !operator
                .outputs
                .iter()
                .any(|output| scope.read.contains(output)),
        };
        (Kind::Opaque(Arc::new(op)), operands)
    }

    /// The regions of a WHILE or an IF, and none for any other operator.
    fn regions(
        &mut self,
        func: &mut Function,
        operator: &Operator,
        operand_count: usize,
        depth: usize,
    ) -> Result<Vec<RegionId>> {
        let result_count = operator.outputs.len();
        let (callees, argument_count) = match operator.op {
            Op::While {
                cond_subgraph,
                body_subgraph,
            } => {
                ensure!(
                    operand_count == result_count,
                    "a loop needs as many results as operands"
                );
                (
                    [(cond_subgraph, 1), (body_subgraph, result_count)],
                    operand_count,
                )
            }
            Op::If {
                then_subgraph,
                else_subgraph,
            } => {
                ensure!(operand_count > 0, "a branch needs a condition");
                (
                    [(then_subgraph, result_count), (else_subgraph, result_count)],
                    operand_count - 1,
                )
            }
            Op::CallOnce { .. } if result_count > 0 => bail!("an initialiser has no results"),
            _ => return Ok(Vec::new()),
        };

        let mut regions = Vec::new();
        for (index, yield_count) in callees {
            let graph = self.subgraph(index)?;
            ensure!(
                graph.inputs.len() == argument_count && graph.outputs.len() == yield_count,
                "the subgraph {:?} does not fit the operator that runs it",
                graph.name
            );

            let region = func.add_region();
            self.fill(func, region, index, &graph.outputs, depth + 1)?;
            regions.push(region);
        }
        Ok(regions)
    }
}

/// Whether an operator has more to it than a builtin of the IR can hold.
fn is_opaque(func: &Function, scope: &Scope, operator: &Operator) -> bool {
    let op = &operator.op;
    if *op == Op::Foreign || !operator.intermediates.is_empty() {
        return true;
    }

    let last_present = operator.inputs.iter().rposition(Option::is_some);
    operator
        .inputs
        .iter()
        .enumerate()
        .any(|(position, input)| match (*input, op.role(position)) {
            (None, Some(Role::Weights | Role::Bias)) => !op.is_optional(position),
            (None, _) => Some(position) < last_present,
            (Some(index), Some(Role::State)) => !starts_afresh(func, op, scope.values[index]),
            (Some(index), _) => scope.graph.tensors[index].is_variable,
        })
}

/// Our own files fill the state of an LSTM before each run, and the IR has that as a constant.
fn starts_afresh(func: &Function, op: &Op, state: Option<Value>) -> bool {
    let Some((Op::Fill, operands)) = state.and_then(|state| func.builtin(state)) else {
        return false;
    };
    matches!(op, Op::UnidirectionalSequenceLstm { .. })
        && operands.iter().all(|&x| func.constant(x).is_some())
}

/// The shape in the options of a RESHAPE, which counts unless an operand is a vector of sizes.
fn legacy_shape(graph: &Subgraph, operator: &Operator) -> Option<Vec<i64>> {
    if let [_, Some(shape)] = operator.inputs[..] {
        let shape = &graph.tensors[shape];
        let may_be_vector =
            shape.shape.len() == 1 || (shape.shape.is_empty() && shape.buffer.is_none());
        if shape.dtype == DType::I32 && may_be_vector {
            return None;
        }
    }

    Some(match operator.legacy_shape.as_deref()? {
        // The oldest files had no way to write an empty list.
        [0] => Vec::new(),
        sizes => sizes.iter().map(|&size| size.into()).collect(),
    })
}

fn loop_name(body: &str) -> &str {
    body.strip_suffix("/body")
        .or(body.strip_suffix("_body"))
        .unwrap_or(body)
}
