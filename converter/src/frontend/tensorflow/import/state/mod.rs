//! Gives variables and tables their values, as loading the model in TensorFlow would: by the restore op, and
//! then by the init op. Names are no guide to the keys of a checkpoint, so the ops are followed.

mod assets;
mod loader;
mod script;
pub(super) mod tables;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use self::loader::Loader;
use super::Importer;
use super::checkpoint::{self, Checkpoint};
use super::graph::{Graph, Node, NodeId, Op};
use super::proto::{AssetFileDef, MetaGraphDef, decode};
use super::signature::Feeds;
use crate::error::{Result, bail};
use crate::ir::{Constant, Kind, Module, ResourceId};

impl Importer<'_> {
    /// Moves the resources that the module uses into it, with their values.
    pub(super) fn add_resources(&mut self, module: &mut Module) -> Result<()> {
        let originals = renumber_resources(module);
        if originals.is_empty() {
            return Ok(());
        }

        let mut used = EntitySet::new();
        used.extend(originals.iter().copied());
        let copies = self.saved_copies(&used);
        used.extend(copies.iter().map(|(_, copy)| *copy));

        let checkpoint = self.open_checkpoint()?;
        Loader::new(self, checkpoint, used).load(&originals, &copies)?;

        let resources = &self.reader.decoder.resources;
        module.resources = originals.iter().map(|&id| resources[id].clone()).collect();
        Ok(())
    }

    /// A static table is filled once, so an op among the `needed` that fills one may as well run at load time.
    pub(super) fn fill_tables_early(&mut self, needed: &EntitySet<NodeId>) {
        let graph = &mut self.file.graph;
        for id in needed.iter() {
            if initialises_table(graph, id)
                && let Some(handle) = graph[id].inputs.first()
                && let Op::Handle(table) = graph[handle.node].op
                && self.reader.decoder.static_tables.contains(table)
            {
                let stand_in = Node::new(&graph[id].name, Op::Inert, []);
                let filling = std::mem::replace(&mut graph[id], stand_in);
                self.early_fillings.push(graph.nodes.push(filling));
            }
        }
    }

    /// Given a Keras 3 layer, `tf.saved_model.save` restores a copy of each variable, while the signatures use
    /// the original. The copy's initialiser links the two.
    fn saved_copies(&self, used: &EntitySet<ResourceId>) -> Vec<(ResourceId, ResourceId)> {
        if self.source.meta.object_graph_def.is_none() {
            return Vec::new();
        }

        let graph = &self.file.graph;
        let mut copies = Vec::new();
        for (id, node) in &graph.nodes {
            if let Some(copy) = accessed_variable(graph, id, "AssignVariableOp")
                && let Some(value) = node.inputs.get(1)
                && let Some(original) = accessed_variable(graph, value.node, "ReadVariableOp")
                && used.contains(original)
            {
                copies.push((original, copy));
            }
        }
        copies
    }

    fn open_checkpoint(&mut self) -> Result<Option<Checkpoint>> {
        let Some(prefix) = &self.source.checkpoint else {
            return Ok(None);
        };
        if checkpoint::exists(prefix) {
            return Checkpoint::open(prefix).map(Some);
        }

        // Each variable that is needed is then refused by name.
        if self.source.meta.saver_def.is_some() {
            self.notes.push(format!(
                "the checkpoint {}.index is missing",
                prefix.display()
            ));
        }
        Ok(None)
    }

    /// The node that the file names for some role.
    fn named_op(&self, role: &str, name: &str) -> Result<NodeId> {
        let Some(port) = self.file.port(name) else {
            bail!("the {role} op {name:?} is not in the graph")
        };
        Ok(port.node)
    }

    /// The saver's restore op. A graph without one may still have the assignments of a saver.
    fn restore_ops(&self) -> Result<Vec<NodeId>> {
        if let Some(saver) = &self.source.meta.saver_def
            && !saver.restore_op_name.is_empty()
        {
            return Ok(vec![self.named_op("restore", &saver.restore_op_name)?]);
        }

        let graph = &self.file.graph;
        Ok(graph
            .ids()
            .filter(|&id| assigns_restored(graph, id))
            .collect())
    }

    /// The init op of a SavedModel. For a graph without one, whatever fills a table.
    fn init_ops(&self) -> Result<Vec<NodeId>> {
        if let Some(name) = init_op_name(&self.source.meta) {
            return Ok([&[self.named_op("init", name)?], &self.early_fillings[..]].concat());
        }

        let graph = &self.file.graph;
        Ok(graph
            .ids()
            .filter(|&id| initialises_table(graph, id))
            .collect())
    }

    /// The path of each asset, for the tensor that expects it.
    fn asset_feeds(&self) -> Result<Feeds> {
        // TF1 lists its assets in a collection, and TF2 in a field.
        let meta = &self.source.meta;
        let mut assets = meta.asset_file_def.clone();
        if let Some(collection) = meta.collection("saved_model_assets")
            && let Some(list) = &collection.any_list
        {
            for any in &list.value {
                assets.push(decode::<AssetFileDef>(&any.value)?);
            }
        }

        let mut feeds = Feeds::new();
        for asset in assets {
            if let Some(info) = asset.tensor_info
                && let Some(port) = self.file.port(&info.name)
            {
                let path = Constant::from_strings(&[], &[format!("assets/{}", asset.filename)])?;
                feeds.push((port, Op::constant(path)));
            }
        }
        Ok(feeds)
    }
}

/// Numbers the resources that a module uses from zero. Returns the decoder's id of each.
fn renumber_resources(module: &mut Module) -> Vec<ResourceId> {
    let mut new_ids = SecondaryMap::<ResourceId, Option<ResourceId>>::new();
    let mut originals = Vec::new();
    for func in module.functions.values_mut() {
        for op in func[func.body].ops.clone() {
            if let Kind::State(_, id) = &mut func[op].kind {
                *id = *new_ids[*id].get_or_insert_with(|| {
                    originals.push(*id);
                    ResourceId::new(originals.len() - 1)
                });
            }
        }
    }
    originals
}

/// The variable whose handle the node takes, if its op is `access`.
fn accessed_variable(graph: &Graph, id: NodeId, access: &str) -> Option<ResourceId> {
    match graph[graph[id].inputs.first()?.node].op {
        Op::Handle(variable) if graph[id].op.tf_name() == access => Some(variable),
        _ => None,
    }
}

fn is_restore(op: &Op) -> bool {
    op.tf_name().starts_with("Restore")
}

fn assigns_restored(graph: &Graph, id: NodeId) -> bool {
    // A saver puts an Identity before each assignment. The bound also ends a cycle of them.
    const MAX_IDENTITIES: usize = 3;
    let Some(value) = graph[id].inputs.get(1) else {
        return false;
    };

    let mut source = &graph[value.node];
    for _ in 0..MAX_IDENTITIES {
        if let (Op::Forward, Some(input)) = (&source.op, source.inputs.first()) {
            source = &graph[input.node];
        }
    }
    graph[id].op.tf_name().starts_with("Assign") && is_restore(&source.op)
}

/// Whether the node fills a table, and not as part of a saver.
fn initialises_table(graph: &Graph, id: NodeId) -> bool {
    let name = graph[id].op.tf_name();
    let fills = name.starts_with("InitializeTable") || name == "LookupTableImportV2";
    fills
        && !graph[id]
            .sources()
            .any(|source| is_restore(&graph[source].op))
}

/// Each release has had another place for it.
fn init_op_name(meta: &MetaGraphDef) -> Option<&String> {
    let mut signatures = meta.signature_def.iter();
    if let Some(entry) = signatures.find(|entry| entry.key == "__saved_model_init_op")
        && let Some(signature) = &entry.value
        && let Some(output) = signature.outputs.first()
        && let Some(info) = &output.value
    {
        return Some(&info.name);
    }

    let in_collection = |key| meta.collection(key)?.node_list.as_ref()?.value.first();
    in_collection("saved_model_main_op").or(in_collection("legacy_init_op"))
}
