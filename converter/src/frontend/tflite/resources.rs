//! The variables and tables of a file. Their operators declare no types or values: those follow from
//! their uses, and from the subgraph that CALL_ONCE runs.

use std::collections::{BTreeMap, BTreeSet};

use tflconv_schema::{DType, Dim, Op, TensorType};

use crate::error::{Result, bail, ensure};
use crate::frontend::names::UniqueNames;
use crate::frontend::tensorflow::{FlexReader, distinct_entries, lower_partially};
use crate::ir::{
    Constant, Function, Kind, Module, Name, OpId, Resource, ResourceId, ResourceKind, Signature,
    SourceOp, StateOp, Type, Value,
};

/// What tells one resource from another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Variable { container: String, name: String },
    Table { id: i32 },
}

#[derive(Default)]
pub(super) struct Resources {
    /// Has the resources of builtins too.
    pub flex: FlexReader,
    ids: BTreeMap<Identity, ResourceId>,
    /// The types of the tensors that each variable is read into or assigned from.
    accesses: BTreeMap<ResourceId, Vec<Type>>,
    initialisers: BTreeSet<Name>,
}

impl Resources {
    pub fn add_initialiser(&mut self, function: &Name) {
        self.initialisers.insert(function.clone());
    }

    /// The op of TensorFlow that does what `builtin` does.
    pub fn legalize(&mut self, func: &Function, id: OpId, builtin: &Op) -> Result<Kind> {
        let op = &func[id];
        ensure!(
            builtin.takes(op.operands.len()),
            "{} has the wrong number of operands",
            builtin.name()
        );

        let (name, has_effect) = match builtin {
            Op::VarHandle { container, name } => {
                let identity = Identity::Variable {
                    container: container.clone(),
                    name: name.clone(),
                };
                let kind = ResourceKind::Variable {
                    ty: TensorType::unranked(DType::F32),
                    initial: None,
                };
                return Ok(self.handle(identity, name, kind));
            }
            &Op::Hashtable { id, value_type, .. } => {
                let kind = ResourceKind::Table {
                    value_type,
                    entries: None,
                };
                return Ok(self.handle(Identity::Table { id }, op.origin.name(), kind));
            }
            Op::ReadVariable => ("ReadVariableOp", false),
            Op::AssignVariable => ("AssignVariableOp", true),
            Op::HashtableFind => ("LookupTableFindV2", false),
            Op::HashtableSize => ("LookupTableSizeV2", false),
            Op::HashtableImport => ("LookupTableImportV2", true),
            other => bail!("{} is not supported", other.name()),
        };

        if let (Op::ReadVariable | Op::AssignVariable, Some(variable)) =
            (builtin, resource_of(func, op.operands[0]))
        {
            let values = op.operands[1..].iter().chain(&op.results);
            self.accesses
                .entry(variable)
                .or_default()
                .extend(values.map(|&value| func[value].ty.clone()));
        }
        Ok(Kind::tf(SourceOp {
            has_effect,
            ..SourceOp::new(name, [])
        }))
    }

    fn handle(&mut self, identity: Identity, name: &str, kind: ResourceKind) -> Kind {
        let id = self.ids.entry(identity).or_insert_with(|| {
            self.flex.resources().push(Resource {
                name: name.into(),
                kind,
            })
        });
        Kind::State(StateOp::Handle, *id)
    }

    /// Gives `module` the resources with their types and initial values, and takes its initialisers away.
    pub fn move_into(mut self, module: &mut Module) -> Result<()> {
        module.resources = std::mem::take(self.flex.resources());

        // Variables of two containers may have one name.
        let mut names = UniqueNames::default();
        for resource in module.resources.values_mut() {
            resource.name = names.claim(&resource.name);
        }

        for (&id, types) in &self.accesses {
            let Resource {
                name,
                kind: ResourceKind::Variable { ty, .. },
            } = &mut module.resources[id]
            else {
                continue;
            };
            *ty = common_type(types)
                .map_err(|error| error.within(format_args!("the variable {name:?}")))?;
        }

        for name in &self.initialisers {
            // One that is gone belongs to a subgraph that nothing runs.
            if let Some(func) = module.functions.remove(name) {
                initialise(module, func)
                    .map_err(|error| error.within(format_args!("the initialiser {name:?}")))?;
            }
        }
        Ok(())
    }
}

fn resource_of(func: &Function, handle: Value) -> Option<ResourceId> {
    match func[func.producer(handle)?].kind {
        Kind::State(StateOp::Handle, id) => Some(id),
        _ => None,
    }
}

/// What the tensors that go into and come out of a variable have in common.
fn common_type(types: &[Type]) -> Result<TensorType> {
    let mut tensors = types.iter().filter_map(Type::tensor);
    let Some(mut common) = tensors.next().cloned() else {
        bail!("it holds no tensor")
    };

    // LiteRT would copy the integers, and so change the numbers that they stand for.
    ensure!(
        types
            .iter()
            .all(|ty| ty.quant_params() == types[0].quant_params()),
        "it is used with several scales"
    );

    for ty in tensors {
        ensure!(
            ty.dtype == common.dtype,
            "it holds both {} and {}",
            common.dtype,
            ty.dtype
        );
        match (&mut common.shape, &ty.shape) {
            // A read of an open shape is declared without any.
            (_, None) => {}
            (None, Some(_)) => common.shape.clone_from(&ty.shape),
            (Some(dims), Some(others)) if dims.len() == others.len() => {
                for (dim, other) in dims.iter_mut().zip(others) {
                    if dim != other {
                        *dim = Dim::Unknown;
                    }
                }
            }
            (Some(_), Some(_)) => return Ok(TensorType::unranked(common.dtype)),
        }
    }
    Ok(common)
}

/// Does now what `func` would do before the first run.
fn initialise(module: &mut Module, mut func: Function) -> Result<()> {
    let body = func.body;
    let mut writes = Vec::new();
    let mut stored = Vec::new();
    for id in func.ops_in(body) {
        let op = &func[id];
        if let Kind::Refused(Some(error)) = &op.kind {
            bail!("{error} ({})", op.origin);
        }
        ensure!(
            op.regions.is_empty(),
            "{}: initialisation in a loop or branch is not supported",
            op.origin
        );
        if !op.kind.has_effect() {
            continue;
        }

        let resource = op
            .operands
            .first()
            .and_then(|&handle| resource_of(&func, handle));
        let (Some(tf), Some(resource)) = (op.kind.as_tf(), resource) else {
            bail!("{}: its effect is not supported", op.origin)
        };
        writes.push((tf.name.clone(), resource, op.operands.len() - 1));
        stored.extend_from_slice(&op.operands[1..]);
    }

    // What is stored may be computed, so the rest of the function is folded.
    let mut ops = std::mem::take(&mut func[body].ops);
    ops.retain(|&op| !func[op].kind.has_effect());
    func[body].ops = ops;
    func[body].yields = stored;
    let mut constants = fold(module, func)?.into_iter();

    for (op, id, count) in writes {
        let values: Vec<Constant> = constants.by_ref().take(count).collect();
        let Resource { name, kind } = &mut module.resources[id];
        match (&*op, kind, &values[..]) {
            ("AssignVariableOp", ResourceKind::Variable { ty, initial }, [value]) => {
                let found = value.tensor_type();
                ensure!(
                    ty.dtype == found.dtype && ty.may_have_shape_of(&found),
                    "{name:?} is {ty}, but is assigned {found}"
                );
                *initial = Some(value.clone());
            }
            (
                "LookupTableImportV2" | "InitializeTableV2",
                ResourceKind::Table {
                    value_type,
                    entries,
                },
                [keys, values],
            ) => {
                ensure!(
                    values.dtype() == *value_type,
                    "{name:?} holds {value_type}, not {}",
                    values.dtype()
                );
                *entries = Some(distinct_entries(keys, values)?);
            }
            _ => bail!("{name:?} is set by {op}, which is not supported"),
        }
    }
    Ok(())
}

/// The results of a function without arguments.
fn fold(module: &Module, func: Function) -> Result<Vec<Constant>> {
    ensure!(func[func.body].args.is_empty(), "it takes inputs");
    let name = Name::from("initialiser");
    let outputs = func[func.body]
        .yields
        .iter()
        .map(Value::to_string)
        .collect();
    let signature = Signature {
        key: name.to_string(),
        function: name.clone(),
        inputs: Vec::new(),
        outputs,
    };

    let lowered = lower_partially(Module {
        functions: [(name, func)].into(),
        signatures: vec![signature],
        resources: module.resources.clone(),
        ..Module::default()
    })?;
    let results = lowered[lowered.body].yields.iter();
    match results
        .map(|&result| lowered.constant(result).cloned())
        .collect()
    {
        Some(constants) => Ok(constants),
        None => bail!("what it stores is not a constant"),
    }
}
