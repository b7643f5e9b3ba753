//! Chooses the inputs and outputs of each signature.

mod calls;
mod cut;
mod inside_loop;
mod order;
mod sinks;
mod types;

pub(super) use cut::{Feeds, arguments, cut};
pub(super) use order::restore_authors_order;
use rustc_hash::FxHashSet;
use tflconv_schema::TensorType;

use super::Importer;
use super::effects::callees;
use super::graph::{Graph, NodeId, Op, Port};
use super::names::{abridged, suggestion};
use super::proto::{SignatureEntry, TensorEntry, TensorInfo};
use crate::error::{Result, bail, ensure};
use crate::ir::ResourceKind;

const DEFAULT_KEY: &str = "serving_default";

/// An input or output.
#[derive(Clone)]
pub(super) struct SignatureTensor {
    pub name: String,
    pub port: Port,
    /// What the file's signature says about it.
    info: Option<TensorInfo>,
}

/// A signature, as tensors of the top-level graph.
#[derive(Default)]
pub(super) struct GraphSignature {
    pub key: String,
    pub inputs: Vec<SignatureTensor>,
    pub outputs: Vec<SignatureTensor>,
    /// Nodes that must run although no output needs them.
    pub targets: Vec<NodeId>,
}

pub(super) fn ports(tensors: &[SignatureTensor]) -> Vec<Port> {
    tensors.iter().map(|tensor| tensor.port).collect()
}

impl Importer<'_> {
    /// The signatures to convert: those of the file, or the one that `--inputs` and `--outputs` make.
    pub(super) fn signatures(&mut self) -> Result<Vec<GraphSignature>> {
        let mut signatures = Vec::new();
        for entry in self.chosen_signatures()? {
            let context = format!("signature {:?}", entry.key);
            signatures.push(
                self.read_signature(entry)
                    .map_err(|error| error.within(context))?,
            );
        }

        if signatures.is_empty() || self.is_cut() {
            ensure!(
                self.options.signatures.len() <= 1,
                "--inputs and --outputs go with at most one --signature"
            );
            let base = signatures.into_iter().next();
            signatures = vec![self.signature_from_options(base)?];
        }

        let inputs = || signatures.iter().flat_map(|signature| &signature.inputs);
        for (name, _) in &self.options.input_shapes {
            ensure!(
                inputs().any(|input| self.names_input(name, input)),
                "--input-shape names {name:?}, but the inputs are {}",
                abridged(inputs().map(|input| &input.name))
            );
        }
        Ok(signatures)
    }

    /// The part of the file's graph between a signature's inputs and its outputs.
    pub(super) fn graph_of(&mut self, signature: &GraphSignature) -> Graph {
        let (fed, results) = (ports(&signature.inputs), ports(&signature.outputs));
        if !self.reader.decoder.static_tables.is_empty() {
            let needed = cut::needed(&self.file.graph, &results, &signature.targets, |port| {
                fed.contains(&port)
            });
            self.fill_tables_early(&needed);
        }
        if self.options.inputs.is_empty() {
            return cut(
                &self.file.graph,
                arguments(&fed),
                &results,
                &signature.targets,
            );
        }

        // The restore and init ops still need the graph as it is.
        let resources = &self.reader.decoder.resources;
        let is_variable = |op: &Op| match op {
            Op::Handle(id) | Op::Reference(id) => {
                matches!(resources[*id].kind, ResourceKind::Variable { .. })
            }
            _ => false,
        };
        let mut graph = self.file.graph.clone();
        cut::silence_cut_off(&mut graph, &fed, &results, is_variable);
        cut(&graph, arguments(&fed), &results, &signature.targets)
    }

    /// Whether the user named inputs or outputs.
    pub(super) fn is_cut(&self) -> bool {
        !self.options.inputs.is_empty() || !self.options.outputs.is_empty()
    }

    pub(super) fn input_types(&mut self, signature: &GraphSignature) -> Result<Vec<TensorType>> {
        let inputs = signature.inputs.iter();
        inputs.map(|input| self.input_type(input)).collect()
    }

    /// `serving_default` comes first, and the others by key or as the user listed them.
    fn chosen_signatures(&self) -> Result<Vec<&SignatureEntry>> {
        // As in any map, the last entry counts. The init op is stored as a signature too.
        let mut all: Vec<_> = self.source.meta.signature_def.iter().rev().collect();
        all.retain(|entry| !entry.key.starts_with("__saved_model_"));
        all.sort_by_key(|entry| &entry.key);
        all.dedup_by_key(|entry| &entry.key);

        let wanted = &self.options.signatures;
        for key in wanted {
            if all.is_empty() {
                ensure!(
                    key == DEFAULT_KEY,
                    "there is no signature {key:?}: the model has none"
                );
            } else if !all.iter().any(|entry| entry.key == *key) {
                let keys = abridged(all.iter().map(|entry| &entry.key));
                bail!("there is no signature {key:?}; the model has {keys}");
            }
        }

        all.retain(|entry| wanted.is_empty() || wanted.contains(&entry.key));
        all.sort_by_key(|entry| {
            let listed_at = wanted.iter().position(|key| *key == entry.key);
            (entry.key != DEFAULT_KEY, listed_at)
        });

        if self.is_cut() {
            let has_no_default = wanted.is_empty() && all.len() > 1 && all[0].key != DEFAULT_KEY;
            ensure!(
                !has_no_default || self.cuts_at_nodes(),
                "the model has the signatures {}; say with --signature which one is meant",
                abridged(all.iter().map(|entry| &entry.key))
            );
            all.truncate(1);
        }
        Ok(all)
    }

    /// Whether the options name the outputs, and name only nodes, so that any signature would give the same.
    fn cuts_at_nodes(&self) -> bool {
        let mut names = self.options.inputs.iter().chain(&self.options.outputs);
        !self.options.outputs.is_empty() && names.all(|name| self.file.port(name).is_some())
    }

    fn read_signature(&self, entry: &SignatureEntry) -> Result<GraphSignature> {
        let definition = entry.value.clone().unwrap_or_default();
        let has_own_outputs = self.options.outputs.is_empty();
        let inputs = self.read_tensors(&definition.inputs, !self.is_cut())?;
        let outputs = self.read_tensors(&definition.outputs, has_own_outputs)?;

        if !self.is_cut()
            && let Some([first, second]) =
                inputs.windows(2).find(|pair| pair[0].port == pair[1].port)
        {
            bail!(
                "the inputs {:?} and {:?} are one tensor; choose one with --inputs",
                first.name,
                second.name
            );
        }

        let mut targets = Vec::new();
        if outputs.is_empty() && has_own_outputs {
            targets.extend(self.call_of(&entry.key, &inputs)?);
        }
        Ok(GraphSignature {
            key: entry.key.clone(),
            inputs,
            outputs,
            targets,
        })
    }

    /// The order of a map means nothing, so the tensors come in the order of their nodes. Unless `needs_all`, they
    /// only lend their names and types to those of a cut, and those that are no plain tensor are left out.
    fn read_tensors(
        &self,
        entries: &[TensorEntry],
        needs_all: bool,
    ) -> Result<Vec<SignatureTensor>> {
        let mut tensors = Vec::new();
        for entry in entries {
            match self.read_tensor(entry) {
                Ok(tensor) => tensors.push(tensor),
                Err(error) if needs_all => return Err(error),
                Err(_) => {}
            }
        }

        tensors.sort_by(|a, b| (a.port, &a.name).cmp(&(b.port, &b.name)));
        Ok(tensors)
    }

    fn read_tensor(&self, TensorEntry { key, value }: &TensorEntry) -> Result<SignatureTensor> {
        match value {
            Some(info) if !info.name.is_empty() => Ok(SignatureTensor {
                name: key.clone(),
                port: self.find_port(&info.name)?,
                info: Some(info.clone()),
            }),
            _ => bail!(
                "{key:?} is a sparse or composite tensor; name its parts with --inputs and --outputs"
            ),
        }
    }

    /// The node that runs a signature without outputs, to which no edge leads. In TF1 such a signature runs nothing.
    fn call_of(&self, key: &str, inputs: &[SignatureTensor]) -> Result<Option<NodeId>> {
        let Some(objects) = &self.source.meta.object_graph_def else {
            return Ok(None);
        };
        let Some(function) = objects.signature_function(key) else {
            bail!("it has no outputs, and the file does not say which function it runs")
        };

        // Signatures may share a function, but each has its own placeholders.
        for (id, node) in &self.file.graph.nodes {
            let Some(op) = node.op.as_tf() else { continue };
            let takes_inputs = inputs.iter().all(|input| node.inputs.contains(&input.port));
            if takes_inputs && callees(op).any(|callee| **callee == *function) {
                return Ok(Some(id));
            }
        }
        bail!("it has no outputs, and no node calls its function {function:?}")
    }

    /// The tensors that the options name. Where they name none, those of `base` or else of the graph.
    fn signature_from_options(&mut self, base: Option<GraphSignature>) -> Result<GraphSignature> {
        let base = base.unwrap_or(GraphSignature {
            key: DEFAULT_KEY.into(),
            ..GraphSignature::default()
        });
        // Inlining would add sinks.
        let is_bare = base.outputs.is_empty() && base.targets.is_empty();
        let is_inside = !self.names_only_top_level(&base);
        let mut sinks = Vec::new();
        if is_bare && (is_inside || self.options.outputs.is_empty()) {
            sinks = sinks::find(&self.file.graph);
        }
        if is_inside {
            let results = [ports(&base.outputs), sinks.clone()].concat();
            self.inline_calls(
                results
                    .iter()
                    .map(|port| port.node)
                    .chain(base.targets.iter().copied()),
            )?;
        }

        let mut inputs = self.named_tensors("--inputs", &self.options.inputs, &base.inputs)?;
        let mut outputs = self.named_tensors("--outputs", &self.options.outputs, &base.outputs)?;

        if outputs.is_empty() {
            outputs = base.outputs;
        } else {
            inside_loop::open_frames(&mut self.file.graph, &ports(&outputs));
        }
        if outputs.is_empty() && base.targets.is_empty() {
            outputs = self.evident_outputs(&sinks)?;
        }

        if inputs.is_empty() {
            for port in self.placeholders(&ports(&outputs), &ports(&base.inputs)) {
                match base.inputs.iter().find(|input| input.port == port) {
                    Some(known) => inputs.push(known.clone()),
                    None => inputs.push(self.named_after_node(port)),
                }
            }
        }

        // A key and the name of a node may mean one tensor.
        let mut seen = FxHashSet::default();
        if let Some(twice) = inputs.iter().find(|input| !seen.insert(input.port)) {
            bail!("--inputs names {:?} twice", twice.name);
        }
        Ok(GraphSignature {
            key: base.key,
            inputs,
            outputs,
            targets: base.targets,
        })
    }

    /// Whether each name in the options is a key of `base`, or a tensor of the top-level graph.
    fn names_only_top_level(&self, base: &GraphSignature) -> bool {
        let is_known = |name: &String, tensors: &[SignatureTensor]| {
            tensors.iter().any(|tensor| tensor.name == *name) || self.file.port(name).is_some()
        };
        self.options
            .inputs
            .iter()
            .all(|name| is_known(name, &base.inputs))
            && self
                .options
                .outputs
                .iter()
                .all(|name| is_known(name, &base.outputs))
    }

    fn evident_outputs(&mut self, sinks: &[Port]) -> Result<Vec<SignatureTensor>> {
        let outputs: Vec<_> = sinks
            .iter()
            .map(|&port| self.named_after_node(port))
            .collect();
        ensure!(
            !outputs.is_empty(),
            "the graph has no signature and no evident output; name some with --outputs"
        );

        let names = abridged(outputs.iter().map(|output| &output.name));
        self.notes
            .push(format!("outputs: {names}; choose others with --outputs"));
        Ok(outputs)
    }

    /// A name is a key of the signature, or else a tensor of the graph.
    fn named_tensors(
        &self,
        flag: &str,
        names: &[String],
        known: &[SignatureTensor],
    ) -> Result<Vec<SignatureTensor>> {
        let mut seen = FxHashSet::default();
        let mut tensors = Vec::new();
        for name in names {
            ensure!(seen.insert(name), "{flag} names {name:?} twice");
            if let Some(tensor) = known.iter().find(|tensor| tensor.name == *name) {
                tensors.push(tensor.clone());
                continue;
            }

            let port = self.find_port(name).map_err(|error| error.within(flag))?;
            let same = known.iter().find(|tensor| tensor.port == port);
            tensors.push(SignatureTensor {
                name: name.clone(),
                port,
                info: same.and_then(|tensor| tensor.info.clone()),
            });
        }
        Ok(tensors)
    }

    fn find_port(&self, name: &str) -> Result<Port> {
        if let Some(port) = self.file.port(name) {
            return Ok(port);
        }

        let candidates = self.file.inner_nodes(name);
        ensure!(
            candidates.is_empty(),
            "{name:?} may be {}; give more of its path",
            abridged(candidates.iter().map(|node| &node.path))
        );

        let nodes = self.file.graph.nodes.values();
        let defined = nodes.filter(|node| !matches!(node.op, Op::Missing));
        let wanted = name.split(':').next().unwrap_or(name);
        let advice = suggestion(wanted, defined.map(|node| &*node.name));
        bail!("there is no node {name:?}{advice}")
    }

    fn named_after_node(&self, port: Port) -> SignatureTensor {
        let node = &self.file.graph[port.node].name;
        let name = match port.index {
            0 => node.to_string(),
            index => format!("{node}:{index}"),
        };
        SignatureTensor {
            name,
            port,
            info: None,
        }
    }

    /// The placeholders, and those of `fed`, that `results` need, in the order of the file.
    fn placeholders(&self, results: &[Port], fed: &[Port]) -> Vec<Port> {
        let graph = &self.file.graph;
        let needed = cut::needed(graph, results, &[], |port| fed.contains(&port));

        let mut found = results.to_vec();
        found.extend(needed.iter().flat_map(|id| &graph[id].inputs));
        found.retain(|port| fed.contains(port) || matches!(graph[port.node].op, Op::Placeholder));
        found.sort_unstable();
        found.dedup();
        found
    }
}
