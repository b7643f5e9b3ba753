//! Carries out the writes of restore and init ops on the importer's variables and tables.

use cranelift_entity::{EntitySet, PrimaryMap};
use tflconv_schema::{DType, Dim, TensorType};

use super::assets::Assets;
use super::script::{Script, resource_of};
use super::tables;
use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::checkpoint::Checkpoint;
use crate::frontend::tensorflow::import::functions::{self, Effects};
use crate::frontend::tensorflow::import::graph::NodeId;
use crate::frontend::tensorflow::import::{Importer, signature};
use crate::ir::{Constant, Function, Module, OpData, Resource, ResourceId, ResourceKind, Value};

pub(super) struct Loader<'a, 'b> {
    importer: &'a mut Importer<'b>,
    checkpoint: Option<Checkpoint>,
    /// Only these resources are loaded, so that nothing else in the file can be a reason to fail.
    used: EntitySet<ResourceId>,
    assets: Assets,
}

impl<'a, 'b> Loader<'a, 'b> {
    pub fn new(
        importer: &'a mut Importer<'b>,
        checkpoint: Option<Checkpoint>,
        used: EntitySet<ResourceId>,
    ) -> Self {
        Self {
            importer,
            checkpoint,
            used,
            assets: Assets::default(),
        }
    }

    /// `copies` pairs some of `resources` with another variable that may be restored in its place.
    pub fn load(
        mut self,
        resources: &[ResourceId],
        copies: &[(ResourceId, ResourceId)],
    ) -> Result<()> {
        self.restore(resources)?;
        for &(original, copy) in copies {
            let all = self.resources();
            if let ResourceKind::Variable { initial: None, .. } = all[original].kind {
                all[original].kind = all[copy].kind.clone();
            }
        }

        let initialisers = self.importer.init_ops()?;
        self.run(&initialisers)
    }

    fn resources(&mut self) -> &mut PrimaryMap<ResourceId, Resource> {
        &mut self.importer.reader.decoder.resources
    }

    fn restore(&mut self, resources: &[ResourceId]) -> Result<()> {
        let Some(checkpoint) = &mut self.checkpoint else {
            return Ok(());
        };
        let restore_ops = self.importer.restore_ops()?;
        if !restore_ops.is_empty() {
            return self.run(&restore_ops);
        }

        // A saver that is not told otherwise uses the variable's name.
        for &id in resources {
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

        let feeds = self.importer.asset_feeds()?;
        let roots = vec![(
            "init",
            signature::cut(&self.importer.file.graph, feeds, &[], targets),
        )];
        let imported = functions::import(&mut self.importer.reader, roots, Effects::OnResources)?;
        let script = Script::new(imported)?;

        for &(resource, op) in &script.writes {
            let op = &script.func[op];
            match resource {
                Some(id) if self.used.contains(id) => {
                    let name = self.resources()[id].name.clone();
                    self.write(&script, id, op)
                        .map_err(|error| error.within(format_args!("the value of {name:?}")))?;
                }
                Some(_) => {}
                None => {
                    let mut handles = op
                        .operands
                        .iter()
                        .filter_map(|&x| resource_of(&script.func, x));
                    ensure!(
                        !handles.any(|id| self.used.contains(id)),
                        "{}: initialisation in a loop or branch is not supported",
                        op.origin
                    );
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, script: &Script, id: ResourceId, op: &OpData) -> Result<()> {
        let tf = op.kind.as_tf().expect("only TensorFlow ops write");
        let mut required = |value| match self.value(script, value)? {
            Some(constant) => Ok(constant),
            None => bail!("an input of {} is not a constant", op.origin),
        };

        let (keys, values) = match (&*tf.name, &op.operands[1..]) {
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
                tables::from_text_file(tf, &path, self.table_types(id)?)?
            }
            (name, _) => bail!(
                "it is set by {name} at {}, which is not supported",
                op.origin
            ),
        };
        self.fill_table(id, keys, values)
    }

    /// The types of a table's keys and values.
    fn table_types(&self, id: ResourceId) -> Result<[DType; 2]> {
        match self.importer.reader.decoder.table_types.get(&id) {
            Some(&types) => Ok(types),
            None => bail!("it is not a table"),
        }
    }

    fn fill_table(&mut self, id: ResourceId, keys: Constant, values: Constant) -> Result<()> {
        let [key_type, _] = self.table_types(id)?;
        let ResourceKind::Table {
            value_type,
            entries,
        } = &mut self.resources()[id].kind
        else {
            bail!("it is not a table")
        };

        ensure!(
            keys.dtype() == key_type,
            "the table's keys are {key_type}, not {}",
            keys.dtype()
        );
        ensure!(
            values.dtype() == *value_type,
            "the table holds {value_type}, not {}",
            values.dtype()
        );
        *entries = Some((keys, values));
        Ok(())
    }

    /// What a value is at load time, if that can be known.
    fn value(&mut self, script: &Script, value: Value) -> Result<Option<Constant>> {
        let func = &script.func;
        if let Some(checkpoint) = &mut self.checkpoint
            && let Some(op) = func.producer(value)
            && func[op]
                .kind
                .as_tf()
                .is_some_and(|tf| tf.name.starts_with("Restore"))
        {
            return restored(checkpoint, func, &func[op], value).map(Some);
        }

        let resources = &self.importer.reader.decoder.resources;
        Ok(script.evaluate(value, || Module {
            resources: resources.clone(),
            ..Module::default()
        }))
    }
}

/// One result of a restore op, whose operands are the file, and a key and a slice for each result.
fn restored(
    checkpoint: &mut Checkpoint,
    func: &Function,
    restore: &OpData,
    result: Value,
) -> Result<Constant> {
    let index = restore.results.iter().position(|&own| own == result);
    let index = index.expect("it is the producer");
    let entry_of = |position: usize| {
        // The first version of the op has no slices.
        let Some(&operand) = restore.operands.get(position) else {
            return Ok(String::new());
        };
        match func.constant(operand) {
            Some(strings) => text(strings, index),
            None => bail!("{} has computed keys", restore.origin),
        }
    };

    let key = entry_of(1)?;
    let slice = entry_of(2)?;
    match checkpoint.read(key.as_bytes(), &slice)? {
        Some(value) => Ok(value),
        None => bail!("the checkpoint has no {key:?}"),
    }
}

fn text(strings: &Constant, index: usize) -> Result<String> {
    let Some(found) = strings.strings().and_then(|all| all.get(index).copied()) else {
        bail!("a key or file name is missing")
    };
    Ok(String::from_utf8_lossy(found).into_owned())
}

/// A value that cannot be known leaves the variable without one, which is refused if it is read.
fn assign(resource: &mut Resource, value: Option<Constant>) -> Result<()> {
    let ResourceKind::Variable { ty, initial } = &mut resource.kind else {
        bail!("it is not a variable")
    };
    if let Some(value) = &value {
        ensure!(
            fits(value, ty),
            "it is {}, but the graph expects {ty}",
            value.tensor_type()
        );
    }

    *initial = value;
    Ok(())
}

fn fits(value: &Constant, ty: &TensorType) -> bool {
    let sizes = value.shape();
    let allows = |(&dim, &size): (&Dim, &usize)| dim == Dim::Unknown || dim == Dim::from(size);
    let has_shape = |dims: &[Dim]| dims.len() == sizes.len() && dims.iter().zip(sizes).all(allows);
    ty.dtype == value.dtype() && ty.shape.as_deref().is_none_or(has_shape)
}
