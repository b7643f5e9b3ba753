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
use super::graph::{Op, Port};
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
pub(super) struct Entry {
    pub key: String,
    pub inputs: Vec<End>,
    pub outputs: Vec<End>,
}

pub(super) fn ports(ends: &[End]) -> Vec<Port> {
    ends.iter().map(|end| end.port).collect()
}

impl Importer<'_> {
    pub(super) fn entries(&mut self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for signature in self.chosen_signatures()? {
            let context = format!("signature {:?}", signature.key);
            entries.push(self.signature_entry(signature).map_err(|error| error.within(context))?);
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
        entry.inputs.iter().map(|input| self.input_type(input)).collect()
    }

    /// `serving_default` comes first, and the others by key or as the user listed them.
    fn chosen_signatures(&self) -> Result<Vec<&SignatureEntry>> {
        let all = self.source.meta.signature_def.iter().rev();
        let mut all: Vec<_> = all.filter(|signature| !signature.key.starts_with("__saved_model_")).collect();
        all.sort_by_key(|signature| &signature.key);
        all.dedup_by_key(|signature| &signature.key);
        let wanted = &self.options.signatures;
        for key in wanted.iter().filter(|key| !all.iter().any(|signature| signature.key == **key)) {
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
            (signature.key != DEFAULT_KEY, wanted.iter().position(|key| *key == signature.key))
        });
        if self.has_custom_ends() {
            all.truncate(1);
        }
        Ok(all)
    }

    /// The order of a map means nothing, so the ends come in the order of their nodes.
    fn signature_entry(&self, signature: &SignatureEntry) -> Result<Entry> {
        let end = |TensorEntry { key, value }: &TensorEntry| {
            let name = value.as_ref().map_or("", |info| &info.name);
            ensure!(
                !name.is_empty(),
                "{key:?} is a sparse or composite tensor; name its parts with --inputs and --outputs"
            );
            Ok(End { name: key.clone(), port: self.tensor(name)?, info: value.clone() })
        };
        let ends = |entries: &[TensorEntry]| {
            let ends = entries.iter().map(end).filter(|end| end.is_ok() || !self.has_custom_ends());
            let mut ends = ends.collect::<Result<Vec<End>>>()?;
            ends.sort_by(|a, b| (a.port, &a.name).cmp(&(b.port, &b.name)));
            Ok::<_, Error>(ends)
        };
        let definition = signature.value.clone().unwrap_or_default();
        Ok(Entry {
            key: signature.key.clone(),
            inputs: ends(&definition.inputs)?,
            outputs: ends(&definition.outputs)?,
        })
    }

    /// The ends that the options name. Where they name none, those of `signature` or else of the graph.
    fn custom_entry(&mut self, signature: Option<Entry>) -> Result<Entry> {
        let Entry { key, inputs: known_inputs, outputs: known_outputs } =
            signature.unwrap_or(Entry { key: DEFAULT_KEY.into(), inputs: Vec::new(), outputs: Vec::new() });
        let mut inputs = self.named_ends("--inputs", &self.options.inputs, &known_inputs)?;
        let mut outputs = self.named_ends("--outputs", &self.options.outputs, &known_outputs)?;
        if outputs.is_empty() {
            outputs = known_outputs;
        } else {
            inside_loop::open_frames(&mut self.file.graph, &ports(&outputs));
        }
        if outputs.is_empty() {
            outputs = sinks::find(&self.file.graph).into_iter().map(|port| self.unnamed_end(port)).collect();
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
        Ok(Entry { key, inputs, outputs })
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
            let info = known.iter().find(|end| end.port == port).and_then(|end| end.info.clone());
            Ok(End { name: name.clone(), port, info })
        };
        names.iter().map(end).collect()
    }

    fn tensor(&self, name: &str) -> Result<Port> {
        self.file.port(name).ok_or_else(|| {
            let nodes = self.file.graph.nodes.values().filter(|node| !matches!(node.op, Op::Missing));
            let wanted = name.split(':').next().unwrap_or(name);
            Error::new(format!(
                "there is no node {name:?}{}",
                suggestion(wanted, nodes.map(|node| &*node.name))
            ))
        })
    }

    fn unnamed_end(&self, port: Port) -> End {
        let node = &self.file.graph[port.node].name;
        let name = if port.index == 0 { node.to_string() } else { format!("{node}:{}", port.index) };
        End { name, port, info: None }
    }

    /// The placeholders, and those of `fed`, that `results` need, in the order of the file.
    fn placeholders(&self, results: &[Port], fed: &[Port]) -> Vec<Port> {
        let graph = &self.file.graph;
        let needed = cut::needed(graph, results, &[], |port| fed.contains(&port));
        let reads = needed.iter().flat_map(|id| &graph[id].inputs).chain(results);
        let is_input = |port: &&Port| fed.contains(port) || matches!(graph[port.node].op, Op::Placeholder);
        let mut found: Vec<Port> = reads.filter(is_input).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
