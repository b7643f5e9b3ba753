//! Turns regions into subgraphs and constants into buffers.

mod buffers;
mod c_source;
mod file;
mod names;
mod subgraph;

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::model::{Model, Signature, Subgraph};
use tflconv_schema::{DType, Op};

use crate::error::{Result, ensure};
use crate::ir::{self, Constant, Function, Kind, Module, OpData, RegionId, Value};
use crate::{Options, target};

pub(crate) use buffers::Buffers;
pub(crate) use c_source::CSource;
pub use file::write_atomically;
pub(crate) use names::is_anonymous;
pub(crate) use subgraph::tensor;

const MIN_RUNTIME_VERSION: &str = "min_runtime_version";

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
    let mut exporter = Exporter {
        module,
        buffers: Buffers::default(),
        pending: VecDeque::new(),
        subgraph_count: 0,
        functions: FxHashMap::default(),
        tensors: SecondaryMap::new(),
    };

    // The signatures come first, as the first of them must be subgraph 0.
    let entries = module
        .signatures
        .iter()
        .map(|entry| exporter.function(&entry.function, Some(entry)));
    let entries: Vec<usize> = entries.collect();

    let mut model = Model::default();
    while let Some(next) = exporter.pending.pop_front() {
        model.subgraphs.push(exporter.subgraph(next));
    }
    for (signature, subgraph) in module.signatures.iter().zip(entries) {
        model
            .signatures
            .push(keyed(signature, subgraph, &model.subgraphs[subgraph]));
    }

    exporter.buffers.check_size()?;
    Ok((model, exporter.buffers))
}

pub(crate) fn check_options(options: &Options) -> Result<()> {
    for (position, (name, _)) in options.metadata.iter().enumerate() {
        ensure!(!name.is_empty(), "an entry of the metadata needs a name");
        ensure!(
            ![MIN_RUNTIME_VERSION, target::arena::PLAN].contains(&&**name)
                && !name.starts_with("tflconv"),
            "the metadata {name:?} is the converter's own to write"
        );
        ensure!(
            options.metadata[..position]
                .iter()
                .all(|(other, _)| other != name),
            "the metadata {name:?} is given twice"
        );
    }
    Ok(())
}

pub(crate) fn attach_metadata(module: &mut Module, options: &Options) {
    let metadata = &mut module.attachments.metadata;
    for (name, data) in &options.metadata {
        metadata.retain(|(other, _)| other != name);
        metadata.push((name.clone(), data.clone().into()));
    }
}

/// Adds what a file has for other tools than an interpreter.
pub(crate) fn finish(model: &mut Model, buffers: &mut Buffers, module: &Module) -> Result<()> {
    names::make_names_unique(model);
    // Tools expect 16 bytes, so that they can overwrite it in place.
    let (release, _) = target::needed_release(model);
    let mut version = format!("{release}.0").into_bytes();
    version.resize(16, 0);

    let mut metadata = module.attachments.metadata.clone();
    metadata.retain(|(name, _)| name != MIN_RUNTIME_VERSION);
    metadata.push((MIN_RUNTIME_VERSION.into(), version.into()));
    for (name, data) in metadata {
        let data = Constant::from_bytes(DType::U8, &[data.len()], data)?;
        model.metadata.push((name, buffers.index(&data)));
    }
    Ok(())
}

fn keyed(signature: &ir::Signature, subgraph: usize, graph: &Subgraph) -> Signature {
    let pair = |keys: &[String], tensors: &[usize]| {
        keys.iter().cloned().zip(tensors.iter().copied()).collect()
    };
    Signature {
        key: signature.key.clone(),
        subgraph,
        inputs: pair(&signature.inputs, &graph.inputs),
        outputs: pair(&signature.outputs, &graph.outputs),
    }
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

    /// The subgraphs of the two regions of `op`.
    fn regions(&mut self, func: &'a Function, op: &OpData) -> [i32; 2] {
        [0, 1].map(|side| {
            let region = op.regions[side];
            let name = match &func[region].sealed_as {
                Some(name) => name.to_string(),
                None => format!("{}/{}", op.origin.name(), op.kind.region_labels()[side]),
            };
            self.enqueue(Pending {
                func,
                region,
                name,
                signature: None,
            }) as i32
        })
    }

    fn builtin(&mut self, func: &'a Function, op: &'a OpData) -> Op {
        match &op.kind {
            Kind::Tfl(builtin) | Kind::Quantized(builtin) => builtin.clone(),
            Kind::Opaque(opaque) => opaque.op.clone(),
            Kind::While => {
                let [cond_subgraph, body_subgraph] = self.regions(func, op);
                Op::While {
                    cond_subgraph,
                    body_subgraph,
                }
            }
            Kind::If => {
                let [then_subgraph, else_subgraph] = self.regions(func, op);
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
}
