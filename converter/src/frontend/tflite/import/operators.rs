//! Reads an operator: as a builtin where the IR can hold all of it, and else as an opaque op.

use std::sync::Arc;

use tflconv_schema::model::{Operator, Subgraph, Tensor};
use tflconv_schema::{DType, Op, Role};

use super::Importer;
use super::regions::Scope;
use crate::error::{Error, Result, ensure};
use crate::frontend::tflite::tensors;
use crate::ir::{Constant, Function, Kind, OpaqueOp, Origin, Type, Value, Values, may_move};

impl<'a> Importer<'a> {
    pub(super) fn operator(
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
            _ if is_opaque(func, scope, operator) || reinterprets(tensors, operator, &types) => {
                if let Err(error) = check_opaque(tensors, operator) {
                    self.file.obstacles.push(error.within(&origin));
                }
                self.opaque(func, scope, operator)
            }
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
        // Absent operands at the end are left out, and the others become empty constants.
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

            // A subgraph that is read twice would get two states for its one.
            let is_first_use = self.states.insert((scope.index, index));
            let is_private =
                is_first_use && scope.values[index].is_none() && tensor.buffer.is_none();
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

/// Whether an operator copies integers to a tensor of another scale, as some in old files do. The passes
/// take it that a copy keeps the numbers.
fn reinterprets(tensors: &[Tensor], operator: &Operator, results: &[Type]) -> bool {
    let op = &operator.op;
    for position in op.positions_of(Role::Data, operator.inputs.len()) {
        if let Some(input) = operator.inputs[position]
            && let Ok(from) = tensors::ty(&tensors[input])
            && !results.iter().all(|to| may_move(op, &from, to))
        {
            return true;
        }
    }
    false
}

/// No later stage looks into an opaque op, so this is all that keeps a damaged one from the new file.
fn check_opaque(tensors: &[Tensor], operator: &Operator) -> Result<()> {
    let op = &operator.op;
    for (position, input) in operator.inputs.iter().enumerate() {
        let Some(index) = *input else {
            ensure!(
                *op == Op::Foreign || op.is_optional(position),
                "{} lacks operand {position}",
                op.name()
            );
            continue;
        };

        let tensor = &tensors[index];
        tensors::ty(tensor)?;
        let is_state = op.role(position) == Some(Role::State);
        ensure!(
            !is_state || tensor.buffer.is_none(),
            "the state of {} is a constant",
            op.name()
        );
    }
    Ok(())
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
