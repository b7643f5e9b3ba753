//! Reads a subgraph into a region, and its tensors into values.

use rustc_hash::FxHashSet;
use tflconv_schema::model::{Operator, Subgraph, Tensor};
use tflconv_schema::{DType, Op};

use super::{Importer, weight};
use crate::error::{Error, Result, bail, ensure};
use crate::frontend::tflite::tensors;
use crate::ir::{Constant, Function, MAX_NESTING, Name, RegionId, Type, Value};

/// One use of a subgraph.
pub(super) struct Scope<'a> {
    pub index: usize,
    pub graph: &'a Subgraph,
    pub region: RegionId,
    pub depth: usize,
    /// The subgraph's name, unless it is a function's own.
    pub name: Option<Name>,
    /// The value that each tensor holds.
    pub values: Vec<Option<Value>>,
    /// The tensors that anything reads.
    pub read: FxHashSet<usize>,
}

impl<'a> Importer<'a> {
    /// Gives `region` the inputs and the operators of a subgraph, and lets it yield the tensors `results`.
    pub(super) fn fill(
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
            index: index as usize,
            graph,
            region,
            depth,
            name: if depth > 0 {
                Some(graph.name.as_str().into())
            } else {
                None
            },
            values: vec![None; graph.tensors.len()],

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

    pub(super) fn obstruct(&mut self, tensor: &Tensor, error: Error) {
        self.file
            .obstacles
            .push(error.within(format_args!("tensor {:?}", tensor.name)));
    }

    pub(super) fn ty(&mut self, tensor: &Tensor) -> Type {
        tensors::ty(tensor).unwrap_or_else(|error| {
            self.obstruct(tensor, error);
            tensor.declared_type().into()
        })
    }

    /// What a read of a tensor gives. One that nothing has written is a constant.
    pub(super) fn value(&mut self, func: &mut Function, scope: &mut Scope, index: usize) -> Value {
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

    /// The regions of a WHILE or an IF, and none for any other operator.
    pub(super) fn regions(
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
