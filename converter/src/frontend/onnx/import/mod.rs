//! Reads a model into one function of ONNX ops.
//!
//! A node or an initializer that cannot be read becomes a refused op. So all of them are reported at
//! once, and only if an output needs them.

mod control;
mod growth;
mod nodes;
mod proto;
mod tensors;

use std::path::Path;
use std::sync::Arc;

use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::error::{Error, Result, bail, ensure};
use crate::frontend::cut::TensorNames;
use crate::frontend::tensorflow::map;
use crate::ir::{
    Function, Kind, MAX_NESTING, Module, Name, Origin, RegionId, Signature, Type, Value,
};
use growth::Growth;
use proto::{AttributeProto, FunctionProto, GraphProto, ModelProto, OperatorSetIdProto};
use tensors::{Tensors, declared_type};

pub(super) use control::{STACKED, STEPS, TRIP_COUNT};
pub(super) use tensors::dtype;

const SIGNATURE: &str = "serving_default";

/// The module, and the tensors that `--inputs` and `--outputs` can name.
pub(super) fn import(path: &Path, options: &Options) -> Result<(Module, TensorNames)> {
    let file = map(path)?;
    let growth = Growth::new(file.len());
    let model = ModelProto::decode(file).map_err(|error| {
        // prost's error has no kinds to match on.
        Error::new(if error.to_string().contains("recursion limit") {
            "its loops and branches nest beyond the limit of 100 messages, which is about 30 graphs"
        } else {
            "the file is damaged or cut short"
        })
    })?;
    let Some(graph) = &model.graph else {
        bail!("the model has no graph; the file may be cut short")
    };
    ensure!(
        !model.opset_import.is_empty(),
        "the model names no opset; the file may be cut short"
    );
    ensure!(
        !graph.output.is_empty() || !options.outputs.is_empty(),
        "the model has no outputs"
    );

    let mut importer = Importer {
        func: Function::default(),
        functions: model
            .functions
            .iter()
            .map(|function| {
                (
                    (function.domain(), function.name(), function.overload()),
                    function,
                )
            })
            .collect(),
        tensors: Tensors::new(path),
        seals_regions: !options.inline,
        calls: Vec::new(),
        growth,
    };
    let mut scope = Scope::new(importer.func.body, &model.opset_import);

    importer.initializers(graph, &mut scope);
    let inputs = importer.inputs(graph, &mut scope)?;
    let body = scope.region;
    importer.func[body].yields = importer.nodes_and_outputs(graph, &mut scope)?;

    // These types serve only if a tensor is fed, as lowering infers its own.
    for info in &graph.value_info {
        if let (Some(value), Ok(ty)) = (scope.find(info.name()), declared_type(info))
            && importer
                .func
                .producer(value)
                .is_some_and(|op| matches!(importer.func[op].kind, Kind::Onnx(_)))
        {
            importer.func[value].ty = ty.into();
        }
    }

    let outputs: Vec<String> = graph
        .output
        .iter()
        .map(|output| output.name().into())
        .collect();
    let mut listed = FxHashSet::default();
    for name in &outputs {
        ensure!(listed.insert(name), "the output {name:?} is listed twice");
    }

    let mut module = Module::default();
    module.signatures.push(Signature {
        key: SIGNATURE.into(),
        function: SIGNATURE.into(),
        inputs,
        outputs,
    });
    module.functions.insert(SIGNATURE.into(), importer.func);
    module.sources.push(path.into());
    module.sources.extend(importer.tensors.into_files());
    for entry in &model.metadata_props {
        // The prefix keeps them apart from the entries that runtimes act on.
        module.attachments.metadata.push((
            format!("onnx.{}", entry.key()),
            entry.value.clone().unwrap_or_default(),
        ));
    }

    let names = scope
        .values
        .iter()
        .map(|(&name, &value)| (name.into(), value));
    Ok((module, names.collect()))
}

struct Importer<'m> {
    func: Function,
    /// The model's own functions, by domain, name and overload.
    functions: FxHashMap<(&'m str, &'m str, &'m str), &'m FunctionProto>,
    tensors: Tensors<'m>,
    /// Whether bodies and branches keep their names and values.
    seals_regions: bool,
    /// The functions that are being inlined, the outermost first.
    calls: Vec<&'m FunctionProto>,
    growth: Growth,
}

/// What the nodes of one graph or function body can see.
struct Scope<'m, 'outer> {
    region: RegionId,
    values: FxHashMap<&'m str, Value>,
    /// The inputs of a function that its caller left out.
    absent: FxHashSet<&'m str>,
    outer: Option<&'outer Scope<'m, 'outer>>,
    opsets: &'m [OperatorSetIdProto],
    /// Within a function, what its caller passed.
    attributes: FxHashMap<&'m str, &'m AttributeProto>,
    /// The call, loop or branch that the nodes belong to.
    owner: Option<Name>,
    depth: usize,
}

impl<'m> Scope<'m, '_> {
    fn new(region: RegionId, opsets: &'m [OperatorSetIdProto]) -> Self {
        Self {
            region,
            values: FxHashMap::default(),
            absent: FxHashSet::default(),
            outer: None,
            opsets,
            attributes: FxHashMap::default(),
            owner: None,
            depth: 0,
        }
    }

    /// The scope of a graph within the node from `origin`.
    fn inner(&self, region: RegionId, origin: &Origin) -> Result<Scope<'m, '_>> {
        ensure!(
            self.depth < MAX_NESTING,
            "loops, branches and calls nest more than {MAX_NESTING} deep"
        );

        let owner = match &origin.function {
            Some(outer) => format!("{outer}/{}", origin.name()),
            None => origin.name().into(),
        };
        Ok(Scope {
            outer: Some(self),
            absent: self.absent.clone(),
            attributes: self.attributes.clone(),
            owner: Some(owner.into()),
            depth: self.depth + 1,
            ..Scope::new(region, self.opsets)
        })
    }

    fn find(&self, name: &str) -> Option<Value> {
        self.values
            .get(name)
            .copied()
            .or_else(|| self.outer?.find(name))
    }

    /// `None` for an optional input that is left out.
    fn input(&self, name: &str) -> Result<Option<Value>> {
        match self.find(name) {
            Some(value) => Ok(Some(value)),
            None if name.is_empty() || self.absent.contains(name) => Ok(None),
            None => bail!("nothing before it defines the tensor {name:?}"),
        }
    }

    fn origin(&self, name: &str) -> Origin {
        Origin {
            node: Some(name.into()),
            function: self.owner.clone(),
        }
    }
}

impl<'m> Importer<'m> {
    fn initializers(&mut self, graph: &'m GraphProto, scope: &mut Scope<'m, '_>) {
        let mut constants = Vec::new();
        for tensor in &graph.initializer {
            constants.push((tensor.name(), self.tensors.dense(tensor, &mut self.growth)));
        }
        for tensor in &graph.sparse_initializer {
            if let Some(values) = &tensor.values {
                constants.push((values.name(), self.tensors.sparse(tensor, &mut self.growth)));
            }
        }

        for (name, constant) in constants {
            let value = match constant {
                Ok(constant) => self.func.add_constant(constant),
                Err(error) => self.refuse(
                    scope.region,
                    error.within("an initializer"),
                    &[],
                    1,
                    scope.origin(name),
                )[0],
            };
            scope.values.insert(name, value);
        }
    }

    /// Makes arguments of the model's inputs, and returns their names. One that has an initializer is a weight.
    fn inputs(&mut self, graph: &'m GraphProto, scope: &mut Scope<'m, '_>) -> Result<Vec<String>> {
        let mut names: Vec<String> = Vec::new();
        let mut listed = FxHashSet::default();
        for input in &graph.input {
            let name = input.name();
            ensure!(listed.insert(name), "the input {name:?} is listed twice");
            if scope.values.contains_key(name) {
                continue;
            }

            let value = match declared_type(input) {
                Ok(ty) => {
                    names.push(name.into());
                    self.func.add_argument(scope.region, ty.into())
                }
                Err(error) => self.refuse(
                    scope.region,
                    error.within("an input"),
                    &[],
                    1,
                    scope.origin(name),
                )[0],
            };
            scope.values.insert(name, value);
        }
        Ok(names)
    }

    fn nodes_and_outputs(
        &mut self,
        graph: &'m GraphProto,
        scope: &mut Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        self.nodes(&graph.node, scope)?;

        let mut outputs = Vec::new();
        for output in &graph.output {
            let Some(value) = scope.find(output.name()) else {
                bail!("nothing defines the output {:?}", output.name())
            };
            outputs.push(value);
        }
        Ok(outputs)
    }

    /// Appends an op whose types are left to lowering.
    fn append(
        &mut self,
        region: RegionId,
        kind: Kind,
        operands: &[Value],
        result_count: usize,
        origin: Origin,
    ) -> Vec<Value> {
        let op = self.func.append(
            region,
            kind,
            operands,
            vec![Type::Unknown; result_count],
            origin,
        );
        self.func[op].results.to_vec()
    }

    fn refuse(
        &mut self,
        region: RegionId,
        error: Error,
        operands: &[Value],
        result_count: usize,
        origin: Origin,
    ) -> Vec<Value> {
        self.append(
            region,
            Kind::Refused(Some(Arc::new(error))),
            operands,
            result_count,
            origin,
        )
    }
}
