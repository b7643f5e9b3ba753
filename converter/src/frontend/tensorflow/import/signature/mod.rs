//! Chooses the inputs and outputs of each signature.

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
use super::graph::{NodeId, Op, Port};
use super::names::{abridged, suggestion};
use super::proto::{SignatureEntry, TensorEntry, TensorInfo};
use crate::error::{Error, Result, bail, ensure};

const DEFAULT_KEY: &str = "serving_default";

/// An input or output.
#[derive(Clone)]
pub(super) struct End {
    pub name: String,
    pub port: Port,
    /// What a signature says about it.
    info: Option<TensorInfo>,
}

/// A way into the model.
#[derive(Default)]
pub(super) struct Entry {
    pub key: String,
    pub inputs: Vec<End>,
    pub outputs: Vec<End>,
    /// Nodes that must run although no output needs them.
    pub targets: Vec<NodeId>,
}

pub(super) fn ports(ends: &[End]) -> Vec<Port> {
    ends.iter().map(|end| end.port).collect()
}

impl Importer<'_> {
    pub(super) fn entries(&mut self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for signature in self.chosen_signatures()? {
            let context = format!("signature {:?}", signature.key);
            entries.push(
                self.signature_entry(signature)
                    .map_err(|error| error.within(context))?,
            );
        }
        if entries.is_empty() || self.has_custom_ends() {
            ensure!(
                self.options.signatures.len() <= 1,
                "--inputs and --outputs go with at most one --signature"
            );
            entries = vec![self.custom_entry(entries.into_iter().next())?];
        }
        let inputs = || entries.iter().flat_map(|entry| &entry.inputs);
        for (name, _) in &self.options.input_shapes {
            ensure!(
                inputs().any(|input| self.names_input(name, input)),
                "--input-shape names {name:?}, but the inputs are {}",
                abridged(inputs().map(|input| &input.name))
            );
        }
        Ok(entries)
    }

    pub(super) fn has_custom_ends(&self) -> bool {
        !self.options.inputs.is_empty() || !self.options.outputs.is_empty()
    }

    pub(super) fn input_types(&mut self, entry: &Entry) -> Result<Vec<TensorType>> {
        entry
            .inputs
            .iter()
            .map(|input| self.input_type(input))
            .collect()
    }

    /// `serving_default` comes first, and the others by key or as the user listed them.
    fn chosen_signatures(&self) -> Result<Vec<&SignatureEntry>> {
        let all = self.source.meta.signature_def.iter().rev();
        let mut all: Vec<_> = all
            .filter(|signature| !signature.key.starts_with("__saved_model_"))
            .collect();
        all.sort_by_key(|signature| &signature.key);
        all.dedup_by_key(|signature| &signature.key);
        let wanted = &self.options.signatures;
        for key in wanted
            .iter()
            .filter(|key| !all.iter().any(|signature| signature.key == **key))
        {
            ensure!(
                !all.is_empty() || key == DEFAULT_KEY,
                "there is no signature {key:?}: the model has none"
            );
            ensure!(
                all.is_empty(),
                "there is no signature {key:?}; the model has {}",
                abridged(all.iter().map(|s| &s.key))
            );
        }
        all.retain(|signature| wanted.is_empty() || wanted.contains(&signature.key));
        all.sort_by_key(|signature| {
            (
                signature.key != DEFAULT_KEY,
                wanted.iter().position(|key| *key == signature.key),
            )
        });
        if self.has_custom_ends() {
            let has_no_default = wanted.is_empty() && all.len() > 1 && all[0].key != DEFAULT_KEY;
            ensure!(
                !has_no_default || self.ends_are_tensors(),
                "the model has the signatures {}; say with --signature which one is meant",
                abridged(all.iter().map(|signature| &signature.key))
            );
            all.truncate(1);
        }
        Ok(all)
    }

    /// Whether the options name the outputs, and all ends by their nodes, so that any signature would give the same.
    fn ends_are_tensors(&self) -> bool {
        let mut names = self.options.inputs.iter().chain(&self.options.outputs);
        !self.options.outputs.is_empty() && names.all(|name| self.file.port(name).is_some())
    }

    fn signature_entry(&self, signature: &SignatureEntry) -> Result<Entry> {
        let definition = signature.value.clone().unwrap_or_default();
        let has_own_outputs = self.options.outputs.is_empty();
        let inputs = self.signature_ends(&definition.inputs, !self.has_custom_ends())?;
        let outputs = self.signature_ends(&definition.outputs, has_own_outputs)?;

        if !self.has_custom_ends()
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
            targets.extend(self.call_of(&signature.key, &inputs)?);
        }
        Ok(Entry {
            key: signature.key.clone(),
            inputs,
            outputs,
            targets,
        })
    }

    /// The order of a map means nothing, so the ends come in the order of their nodes. Unless `needs_all`, they
    /// only lend their names and types to other ends, and those that are no plain tensor are left out.
    fn signature_ends(&self, entries: &[TensorEntry], needs_all: bool) -> Result<Vec<End>> {
        let mut ends = Vec::new();
        for entry in entries {
            match self.signature_end(entry) {
                Ok(end) => ends.push(end),
                Err(error) if needs_all => return Err(error),
                Err(_) => {}
            }
        }
        ends.sort_by(|a, b| (a.port, &a.name).cmp(&(b.port, &b.name)));
        Ok(ends)
    }

    fn signature_end(&self, TensorEntry { key, value }: &TensorEntry) -> Result<End> {
        let Some(info) = value.as_ref().filter(|info| !info.name.is_empty()) else {
            bail!(
                "{key:?} is a sparse or composite tensor; name its parts with --inputs and --outputs"
            )
        };
        Ok(End {
            name: key.clone(),
            port: self.tensor(&info.name)?,
            info: Some(info.clone()),
        })
    }

    /// The node that runs a signature without outputs, to which no edge leads. In TF1 such a signature runs nothing.
    fn call_of(&self, key: &str, inputs: &[End]) -> Result<Option<NodeId>> {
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

    /// The ends that the options name. Where they name none, those of `signature` or else of the graph.
    fn custom_entry(&mut self, signature: Option<Entry>) -> Result<Entry> {
        let Entry {
            key,
            inputs: known_inputs,
            outputs: known_outputs,
            targets,
        } = signature.unwrap_or(Entry {
            key: DEFAULT_KEY.into(),
            ..Entry::default()
        });
        let mut inputs = self.named_ends("--inputs", &self.options.inputs, &known_inputs)?;
        let mut outputs = self.named_ends("--outputs", &self.options.outputs, &known_outputs)?;
        if outputs.is_empty() {
            outputs = known_outputs;
        } else {
            inside_loop::open_frames(&mut self.file.graph, &ports(&outputs));
        }
        if outputs.is_empty() && targets.is_empty() {
            outputs = sinks::find(&self.file.graph)
                .into_iter()
                .map(|port| self.unnamed_end(port))
                .collect();
            ensure!(
                !outputs.is_empty(),
                "the graph has no signature and no evident output; name some with --outputs"
            );
            self.notes.push(format!(
                "outputs: {}; choose others with --outputs",
                abridged(outputs.iter().map(|end| &end.name))
            ));
        }
        if inputs.is_empty() {
            let needed = self.placeholders(&ports(&outputs), &ports(&known_inputs));
            let known = |port: Port| known_inputs.iter().find(|end| end.port == port).cloned();
            inputs = needed
                .into_iter()
                .map(|port| known(port).unwrap_or_else(|| self.unnamed_end(port)))
                .collect();
        }
        let mut seen = FxHashSet::default();
        if let Some(twice) = inputs.iter().find(|end| !seen.insert(end.port)) {
            bail!("--inputs names {:?} twice", twice.name);
        }
        Ok(Entry {
            key,
            inputs,
            outputs,
            targets,
        })
    }

    /// A name is a key of the signature, or else a tensor of the graph.
    fn named_ends(&self, flag: &str, names: &[String], known: &[End]) -> Result<Vec<End>> {
        let mut seen = FxHashSet::default();
        let end = |name: &String| {
            ensure!(seen.insert(name.clone()), "{flag} names {name:?} twice");
            if let Some(end) = known.iter().find(|end| end.name == *name) {
                return Ok(end.clone());
            }
            let port = self.tensor(name).map_err(|error| error.within(flag))?;
            let info = known
                .iter()
                .find(|end| end.port == port)
                .and_then(|end| end.info.clone());
            Ok(End {
                name: name.clone(),
                port,
                info,
            })
        };
        names.iter().map(end).collect()
    }

    fn tensor(&self, name: &str) -> Result<Port> {
        self.file.port(name).ok_or_else(|| {
            let nodes = self
                .file
                .graph
                .nodes
                .values()
                .filter(|node| !matches!(node.op, Op::Missing));
            let wanted = name.split(':').next().unwrap_or(name);
            Error::new(format!(
                "there is no node {name:?}{}",
                suggestion(wanted, nodes.map(|node| &*node.name))
            ))
        })
    }

    fn unnamed_end(&self, port: Port) -> End {
        let node = &self.file.graph[port.node].name;
        let name = if port.index == 0 {
            node.to_string()
        } else {
            format!("{node}:{}", port.index)
        };
        End {
            name,
            port,
            info: None,
        }
    }

    /// The placeholders, and those of `fed`, that `results` need, in the order of the file.
    fn placeholders(&self, results: &[Port], fed: &[Port]) -> Vec<Port> {
        let graph = &self.file.graph;
        let needed = cut::needed(graph, results, &[], |port| fed.contains(&port));
        let reads = needed
            .iter()
            .flat_map(|id| &graph[id].inputs)
            .chain(results);
        let is_input =
            |port: &&Port| fed.contains(port) || matches!(graph[port.node].op, Op::Placeholder);
        let mut found: Vec<Port> = reads.filter(is_input).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
