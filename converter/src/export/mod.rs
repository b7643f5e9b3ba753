//! Turns regions into subgraphs and constants into buffers. Equal constants share one, across all subgraphs.

mod file;
mod names;

use std::collections::VecDeque;
use std::io::{self, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::model::{Model, Operator, Signature, Subgraph, Tensor};
use tflconv_schema::{BufferSource, Dim, Op, Role};

use crate::error::{Result, ensure};
use crate::ir::{self, Constant, Function, Kind, Module, OpData, RegionId, Value};

pub use file::write_atomically;
pub(crate) use names::make_names_unique;

/// Most splats become FILL. The others take room in the result that they did not take in the source.
const MAX_REPEATED_BYTES: usize = 1 << 30;

/// The data of the buffers, which is computed only as it is written.
#[derive(Clone, Default)]
pub(crate) struct Buffers {
    constants: Vec<Constant>,
    indices: FxHashMap<Constant, usize>,
}

impl Buffers {
    pub fn constant(&self, index: usize) -> &Constant {
        &self.constants[index]
    }

    /// An empty constant needs no buffer.
    pub fn index(&mut self, constant: &Constant) -> Option<usize> {
        (constant.byte_count() > 0).then(|| {
            *self
                .indices
                .entry(
                    constant
                        .reshaped(&[constant.count()])
                        .with_quant_params(None),
                )
                .or_insert_with(|| {
                    self.constants.push(constant.clone());
                    self.constants.len() - 1
                })
        })
    }
}

impl BufferSource for Buffers {
    fn sizes(&self) -> Vec<u64> {
        self.constants
            .iter()
            .map(|constant| constant.byte_count() as u64)
            .collect()
    }

    fn write(&self, index: usize, out: &mut dyn Write) -> io::Result<()> {
        self.constants[index].write(out)
    }
}

/// A region that has its subgraph index, but is still to be exported.
struct Pending<'a> {
    func: &'a Function,
    region: RegionId,
    name: String,
    /// Gives the inputs and outputs their names.
    signature: Option<&'a ir::Signature>,
}

struct Exporter<'a> {
    module: &'a Module,
    buffers: Buffers,
    pending: VecDeque<Pending<'a>>,
    subgraph_count: usize,
    /// The subgraph of each function.
    functions: FxHashMap<&'a str, usize>,
    /// The tensor of each value in the present subgraph. Empty between subgraphs, and kept for its capacity.
    tensors: SecondaryMap<Value, Option<usize>>,
}

/// The module must have passed through the whole pipeline.
pub(crate) fn export(module: &Module) -> Result<(Model, Buffers)> {
    let (buffers, pending, subgraph_count, functions, tensors) = Default::default();
    let mut exporter = Exporter {
        module,
        buffers,
        pending,
        subgraph_count,
        functions,
        tensors,
    };
    let entries: Vec<usize> = module
        .signatures
        .iter()
        .map(|entry| exporter.function(&entry.function, Some(entry)))
        .collect();
    let mut subgraphs = Vec::new();
    while let Some(next) = exporter.pending.pop_front() {
        subgraphs.push(exporter.subgraph(next));
    }
    let signatures = module
        .signatures
        .iter()
        .zip(entries)
        .map(|(signature, subgraph)| {
            let keyed = |keys: &[String], tensors: &[usize]| {
                keys.iter().cloned().zip(tensors.iter().copied()).collect()
            };
            let Subgraph {
                inputs, outputs, ..
            } = &subgraphs[subgraph];
            let inputs = keyed(&signature.inputs, inputs);
            let outputs = keyed(&signature.outputs, outputs);
            Signature {
                key: signature.key.clone(),
                subgraph,
                inputs,
                outputs,
            }
        });
    let splats = exporter
        .buffers
        .constants
        .iter()
        .filter(|constant| constant.splat().is_some());
    ensure!(
        splats
            .map(Constant::byte_count)
            .fold(0, usize::saturating_add)
            <= MAX_REPEATED_BYTES,
        "the weights that repeat a single value exceed the limit of 1 GB"
    );
    Ok((
        Model {
            signatures: signatures.collect(),
            subgraphs,
            metadata: Vec::new(),
        },
        exporter.buffers,
    ))
}

impl<'a> Exporter<'a> {
    fn enqueue(&mut self, pending: Pending<'a>) -> usize {
        self.pending.push_back(pending);
        self.subgraph_count += 1;
        self.subgraph_count - 1
    }

    fn function(&mut self, name: &'a str, signature: Option<&'a ir::Signature>) -> usize {
        if let Some(&index) = self.functions.get(name) {
            return index;
        }
        let func = &self.module.functions[name];
        let index = self.enqueue(Pending {
            func,
            region: func.body,
            name: name.into(),
            signature,
        });
        self.functions.insert(name, index);
        index
    }

    fn regions(&mut self, func: &'a Function, op: &OpData, labels: [&str; 2]) -> [i32; 2] {
        [0, 1].map(|side| {
            let region = op.regions[side];
            let by_node = || {
                format!(
                    "{}/{}",
                    op.origin.node.as_deref().unwrap_or_default(),
                    labels[side]
                )
            };
            let name = func[region]
                .sealed_as
                .as_deref()
                .map_or_else(by_node, Into::into);
            self.enqueue(Pending {
                func,
                region,
                name,
                signature: None,
            }) as i32
        })
    }

    fn operator(&mut self, func: &'a Function, op: &'a OpData) -> Op {
        match &op.kind {
            Kind::Tfl(builtin) | Kind::Quantized(builtin) => builtin.clone(),
            Kind::While => {
                let [cond_subgraph, body_subgraph] = self.regions(func, op, ["cond", "body"]);
                Op::While {
                    cond_subgraph,
                    body_subgraph,
                }
            }
            Kind::If => {
                let [then_subgraph, else_subgraph] = self.regions(func, op, ["then", "else"]);
                Op::If {
                    then_subgraph,
                    else_subgraph,
                }
            }
            Kind::Call(initialiser) => Op::CallOnce {
                subgraph: self.function(initialiser, None) as i32,
            },
            other => unreachable!("{other:?} was not lowered"),
        }
    }

    fn subgraph(
        &mut self,
        Pending {
            func,
            region,
            name,
            signature,
        }: Pending<'a>,
    ) -> Subgraph {
        let region = &func[region];
        let mut tensors = Vec::new();
        let mut indices = std::mem::take(&mut self.tensors);
        let mut values = Vec::new();
        let mut tensor_of = |buffers: &mut Buffers, value: Value| {
            *indices[value].get_or_insert_with(|| {
                values.push(value);
                tensors.push(tensor(func, value, buffers));
                tensors.len() - 1
            })
        };
        let inputs: Vec<usize> = region
            .args
            .iter()
            .map(|&value| tensor_of(&mut self.buffers, value))
            .collect();
        let operators = region.ops.iter().map(|&op| {
            let inputs = func[op]
                .operands
                .iter()
                .enumerate()
                .map(|(position, &value)| {
                    (!is_absent(func, &func[op], position))
                        .then(|| tensor_of(&mut self.buffers, value))
                })
                .collect();
            let outputs = func[op]
                .results
                .iter()
                .map(|&value| tensor_of(&mut self.buffers, value))
                .collect();
            Operator::new(self.operator(func, &func[op]), inputs, outputs)
        });
        let operators: Vec<Operator> = operators.collect();
        let outputs: Vec<usize> = region
            .yields
            .iter()
            .map(|&value| tensor_of(&mut self.buffers, value))
            .collect();
        values.into_iter().for_each(|value| indices[value] = None);
        self.tensors = indices;
        for operator in &operators {
            for position in operator.op.positions_of(Role::State, operator.inputs.len()) {
                if let Some(state) = operator.inputs[position] {
                    tensors[state].is_variable = true;
                }
            }
        }
        if let Some(signature) = signature {
            let keys = signature.inputs.iter().chain(&signature.outputs);
            for (&index, key) in inputs.iter().chain(&outputs).zip(keys) {
                tensors[index].name = key.clone();
            }
        }
        Subgraph {
            name,
            tensors,
            inputs,
            outputs,
            operators,
        }
    }
}

fn is_absent(func: &Function, op: &OpData, position: usize) -> bool {
    op.kind
        .as_operator()
        .is_some_and(|builtin| func.is_absent(builtin, &op.operands, position))
}

fn tensor(func: &Function, value: Value, buffers: &mut Buffers) -> Tensor {
    let ty = func[value].ty.tensor().expect("only tensors are left");
    let producer = func.producer(value).map(|op| &func[op]);
    // READ_VARIABLE resizes its result only if that is declared as a scalar.
    let is_open_variable = producer
        .is_some_and(|op| op.kind.as_operator() == Some(&Op::ReadVariable))
        && ty.sizes().is_none();
    let dims = ty.shape.as_deref().filter(|_| !is_open_variable);
    let open: Vec<bool> = dims
        .into_iter()
        .flatten()
        .map(|dim| dim.known().is_none())
        .collect();
    Tensor {
        name: producer
            .and_then(|op| op.origin.node.as_deref())
            .unwrap_or_default()
            .into(),
        dtype: ty.dtype,
        shape: dims
            .into_iter()
            .flatten()
            .map(|&dim| Dim::known(dim).unwrap_or(1) as usize)
            .collect(),
        open: if open.contains(&true) {
            open
        } else {
            Vec::new()
        },
        has_rank: dims.is_some(),
        buffer: func
            .constant(value)
            .and_then(|constant| buffers.index(constant)),
        quantization: func[value]
            .ty
            .quant_params()
            .map(|params| (**params).clone()),
        is_variable: false,
        encoding: Default::default(),
    }
}
