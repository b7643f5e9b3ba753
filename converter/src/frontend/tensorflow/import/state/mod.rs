//! Gives variables and tables their values, as loading the model in TensorFlow would: by the restore op, and
//! then by the init op. Names are no guide to the keys of a checkpoint, so the ops are followed.

mod assets;
mod script;
pub(super) mod tables;

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use tflconv_schema::Dim;

use self::assets::Assets;
use self::script::Script;
use super::checkpoint::{self, Checkpoint};
use super::functions::Effects;
use super::graph::{NodeId, Op};
use super::proto::{AssetFileDef, decode};
use super::signature::{self, Feeds};
use super::{Importer, functions};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Constant, Kind, Module, OpId, Resource, ResourceId, ResourceKind, Value};

impl Importer<'_> {
    /// Moves the resources that the module uses into it, with their values.
    pub(super) fn add_resources(&mut self, module: &mut Module) -> Result<()> {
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
        if originals.is_empty() {
            return Ok(());
        }
        let mut used = EntitySet::new();
        used.extend(originals.iter().copied());
        let copies = self.saved_copies(&used);
        used.extend(copies.iter().map(|(_, copy)| *copy));
        let mut loader = Loader {
            checkpoint: self.open_checkpoint()?,
            used,
            assets: Assets::default(),
            importer: self,
        };
        loader.restore(&originals)?;
        for (original, copy) in copies {
            if let ResourceKind::Variable { initial: None, .. } = loader.resources()[original].kind
            {
                loader.resources()[original].kind = loader.resources()[copy].kind.clone();
            }
        }
        let initialisers = loader.importer.init_ops()?;
        loader.run(&initialisers)?;
        module.resources = originals
            .into_iter()
            .map(|id| self.reader.decoder.resources[id].clone())
            .collect();
        Ok(())
    }

    /// Given a Keras 3 layer, `tf.saved_model.save` restores a copy of each variable, while the signatures use
    /// the original. The copy's initialiser links the two.
    fn saved_copies(&self, used: &EntitySet<ResourceId>) -> Vec<(ResourceId, ResourceId)> {
        let graph = &self.file.graph;
        let accessed = |id: NodeId, access: &str| match graph[graph[id].inputs.first()?.node].op {
            Op::Handle(variable) if &*graph[id].op.as_tf()?.name == access => Some(variable),
            _ => None,
        };
        let link = |id: NodeId| {
            Some((
                accessed(graph[id].inputs.get(1)?.node, "ReadVariableOp")?,
                accessed(id, "AssignVariableOp")?,
            ))
        };
        let is_tf2 = self.source.meta.object_graph_def.is_some();
        graph
            .ids()
            .filter_map(link)
            .filter(|(original, _)| is_tf2 && used.contains(*original))
            .collect()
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
        let starts_with = |id: NodeId, prefix| {
            graph[id]
                .op
                .as_tf()
                .is_some_and(|op| op.name.starts_with(prefix))
        };
        let assigns_restored = |&id: &NodeId| {
            let value = graph[id].inputs.get(1).map(|port| port.node);
            let behind = |&id: &NodeId| {
                graph[id]
                    .inputs
                    .first()
                    .filter(|_| matches!(graph[id].op, Op::Forward))
                    .map(|port| port.node)
            };
            starts_with(id, "Assign")
                && std::iter::successors(value, behind)
                    .take(4)
                    .any(|id| starts_with(id, "Restore"))
        };
        Ok(graph.ids().filter(assigns_restored).collect())
    }

    /// The init op of a SavedModel. For a graph without one, whatever fills a table.
    fn init_ops(&self) -> Result<Vec<NodeId>> {
        let (meta, graph) = (&self.source.meta, &self.file.graph);
        let signature = meta
            .signature_def
            .iter()
            .find(|signature| signature.key == "__saved_model_init_op");
        let in_signature = || {
            Some(
                &signature?
                    .value
                    .as_ref()?
                    .outputs
                    .first()?
                    .value
                    .as_ref()?
                    .name,
            )
        };
        let in_collection = |key| meta.collection(key)?.node_list.as_ref()?.value.first();
        let name = in_signature()
            .or_else(|| in_collection("saved_model_main_op"))
            .or_else(|| in_collection("legacy_init_op"));
        if let Some(name) = name {
            return Ok(vec![self.named_op("init", name)?]);
        }

        let is_constant = |id: NodeId| {
            let mut sources = graph[id]
                .sources()
                .filter_map(|source| graph[source].op.as_tf());
            !sources.any(|op| op.name.starts_with("Restore"))
        };
        let fills =
            |name: &str| name.starts_with("InitializeTable") || name == "LookupTableImportV2";
        let is_initialiser = |&id: &NodeId| {
            graph[id].op.as_tf().is_some_and(|op| fills(&op.name)) && is_constant(id)
        };
        Ok(graph.ids().filter(is_initialiser).collect())
    }

    /// The path of each asset, for the tensor that expects it.
    fn asset_feeds(&self) -> Result<Feeds> {
        let mut assets = self.source.meta.asset_file_def.clone();
        let packed = self
            .source
            .meta
            .collection("saved_model_assets")
            .and_then(|assets| assets.any_list.as_ref());
        for any in packed.iter().flat_map(|list| &list.value) {
            assets.push(decode::<AssetFileDef>(&any.value)?);
        }
        let mut feeds = Feeds::new();
        for asset in assets {
            let path = Op::constant(Constant::from_strings(
                &[],
                &[format!("assets/{}", asset.filename)],
            )?);
            feeds.extend(
                asset
                    .tensor_info
                    .and_then(|info| self.file.port(&info.name))
                    .map(|port| (port, path)),
            );
        }
        Ok(feeds)
    }
}

struct Loader<'a, 'b> {
    importer: &'a mut Importer<'b>,
    checkpoint: Option<Checkpoint>,
    used: EntitySet<ResourceId>,
    assets: Assets,
}

impl Loader<'_, '_> {
    fn resources(&mut self) -> &mut PrimaryMap<ResourceId, Resource> {
        &mut self.importer.reader.decoder.resources
    }

    fn restore(&mut self, used: &[ResourceId]) -> Result<()> {
        let Some(checkpoint) = &mut self.checkpoint else {
            return Ok(());
        };
        let restore_ops = self.importer.restore_ops()?;
        if !restore_ops.is_empty() {
            return self.run(&restore_ops);
        }
        // A saver that is not told otherwise uses the variable's name.
        for &id in used {
            let resource = &mut self.importer.reader.decoder.resources[id];
            if let Some(value) = checkpoint.read(resource.name.as_bytes(), "")? {
                assign(resource, Some(value))
                    .map_err(|error| error.within(format_args!("variable {:?}", resource.name)))?;
            }
        }
        Ok(())
    }

    fn run(&mut self, targets: &[NodeId]) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        let graph = signature::cut(
            &self.importer.file.graph,
            self.importer.asset_feeds()?,
            &[],
            targets,
        );
        let imported = functions::import(
            &mut self.importer.reader,
            vec![("init", graph)],
            Effects::OnResources,
        )?;
        let script = Script::new(imported)?;
        for &(resource, op) in &script.writes {
            let Some(id) = resource else {
                let may_write = script.func[op]
                    .operands
                    .iter()
                    .filter_map(|&value| script::resource_of(&script.func, value));
                let is_harmless = may_write.into_iter().all(|id| !self.used.contains(id));
                ensure!(
                    is_harmless,
                    "{}: initialisation in a loop or branch is not supported",
                    script.func[op].origin
                );
                continue;
            };
            if self.used.contains(id) {
                let name = self.resources()[id].name.clone();
                self.write(&script, id, op)
                    .map_err(|error| error.within(format_args!("the value of {name:?}")))?;
            }
        }
        Ok(())
    }

    fn write(&mut self, script: &Script, id: ResourceId, op: OpId) -> Result<()> {
        let data = &script.func[op];
        let tf = data.kind.as_tf().expect("only TensorFlow ops write");
        let mut required = |value| {
            let unknown = || Error::new(format!("an input of {} is not a constant", data.origin));
            self.value(script, value)?.ok_or_else(unknown)
        };
        let filled = match (&*tf.name, &data.operands[1..]) {
            ("AssignVariableOp", &[value]) => {
                let value = self.value(script, value)?;
                return assign(&mut self.resources()[id], value);
            }
            ("InitializeTableV2" | "LookupTableImportV2", &[keys, values]) => {
                tables::distinct(&required(keys)?, &required(values)?)?
            }
            ("InitializeTableFromTextFileV2", &[name]) => {
                let name = text(&required(name)?, 0)?;
                let path = self.assets.find(&self.importer.source, name)?;
                self.importer.source.files.push(path.clone());
                let Some(&types) = self.importer.reader.decoder.table_types.get(&id) else {
                    bail!("it is not a table")
                };
                tables::from_text_file(tf, &path, types)?
            }
            (name, _) => bail!(
                "it is set by {name} at {}, which is not supported",
                data.origin
            ),
        };

        if let Some([key_type, _]) = self.importer.reader.decoder.table_types.get(&id) {
            ensure!(
                filled.0.dtype() == *key_type,
                "the table's keys are {key_type}, not {}",
                filled.0.dtype()
            );
        }
        let ResourceKind::Table {
            value_type,
            entries,
        } = &mut self.resources()[id].kind
        else {
            bail!("it is not a table")
        };
        ensure!(
            filled.1.dtype() == *value_type,
            "the table holds {value_type}, not {}",
            filled.1.dtype()
        );
        *entries = Some(filled);
        Ok(())
    }

    /// What a value is at load time, if that can be known.
    fn value(&mut self, script: &Script, value: Value) -> Result<Option<Constant>> {
        let func = &script.func;
        let restore = func.producer(value).map(|op| &func[op]);
        let restore = restore.filter(|op| {
            op.kind
                .as_tf()
                .is_some_and(|op| op.name.starts_with("Restore"))
        });
        let Some((restore, checkpoint)) = restore.zip(self.checkpoint.as_mut()) else {
            let resources = &self.importer.reader.decoder.resources;
            return Ok(script.evaluate(value, || Module {
                resources: resources.clone(),
                ..Module::default()
            }));
        };
        let index = restore
            .results
            .iter()
            .position(|&result| result == value)
            .expect("it is the producer");
        let operand = |position: usize| match restore
            .operands
            .get(position)
            .map(|&operand| func.constant(operand))
        {
            Some(Some(strings)) => text(strings, index),
            Some(None) => bail!("{} has computed keys", restore.origin),
            None => Ok(String::new()),
        };
        let key = operand(1)?;
        let value = checkpoint.read(key.as_bytes(), &operand(2)?)?;
        ensure!(value.is_some(), "the checkpoint has no {key:?}");
        Ok(value)
    }
}

fn text(strings: &Constant, index: usize) -> Result<String> {
    let Some(found) = strings.strings().and_then(|all| all.get(index).copied()) else {
        bail!("a key or file name is missing")
    };
    Ok(String::from_utf8_lossy(found).into_owned())
}

fn assign(resource: &mut Resource, value: Option<Constant>) -> Result<()> {
    let ResourceKind::Variable { ty, initial } = &mut resource.kind else {
        bail!("it is not a variable")
    };
    if let Some(value) = &value {
        let fits = |dims: &[Dim]| {
            let sizes = value.shape().iter().map(|&size| Dim::from(size));
            dims.len() == sizes.len()
                && dims
                    .iter()
                    .zip(sizes)
                    .all(|(&dim, size)| dim == size || dim == Dim::Unknown)
        };
        ensure!(
            ty.dtype == value.dtype() && ty.shape.as_deref().is_none_or(fits),
            "it is {}, but the graph expects {ty}",
            value.tensor_type()
        );
    }
    *initial = value;
    Ok(())
}
