//! Expresses variables and tables in builtins, and gives them their first values through CALL_ONCE.

use std::collections::BTreeSet;

use tflconv_schema::{DType, Op, TensorType};

use crate::build::recipes::lookup::stored_entries;
use crate::build::{Builder, rebuild};
use crate::error::{Result, ensure};
use crate::ir::{
    Function, Kind, Module, Name, Origin, Resource, ResourceId, ResourceKind, StateOp, Value,
};

pub(crate) fn lower_state(module: &mut Module) -> Result<()> {
    let used: BTreeSet<ResourceId> = module.functions.values().flat_map(resources_in).collect();
    if used.is_empty() {
        return Ok(());
    }
    let mut name = String::from("initialise");
    while module.functions.contains_key(&*name) {
        name.push('_');
    }
    let name = Name::from(name);
    for func in module.functions.values_mut() {
        *func = rebuild(func, |r, b, id| {
            let op = &r.old[id];
            let Kind::State(access, variable) = op.kind else {
                return r.copy(b, id);
            };
            let variable = &module.resources[variable];
            let value = r.values(b, &op.operands);
            match access {
                StateOp::Assign => assign(b, variable, value[0]),
                _ => read(b, variable).map(|value| r.define(&op.results, &[value])),
            }
        })?;

        // Any signature may be the first to run.
        let call = func.new_op(Kind::Call(name.clone()), &[], [], Origin::default());
        let body = func.body;
        func[body].ops.insert(0, call);
    }
    let mut b = Builder::default();
    for id in used {
        initialise(&mut b, id, &module.resources[id])?;
    }
    module.functions.insert(name, b.finish(&[]));
    Ok(())
}

fn resources_in(func: &Function) -> impl Iterator<Item = ResourceId> {
    func.ops_in(func.body)
        .into_iter()
        .filter_map(|op| match func[op].kind {
            Kind::State(_, id) => Some(id),
            Kind::Tfl(Op::Hashtable { id, .. }) => Some(ResourceId::from_u32(id as u32)),
            _ => None,
        })
}

fn declared_type(variable: &Resource) -> TensorType {
    match &variable.kind {
        ResourceKind::Variable { ty, .. } => ty.clone(),
        ResourceKind::Table { .. } => unreachable!("tables are neither read nor assigned"),
    }
}

fn handle(b: &mut Builder, variable: &Resource) -> Result<Value> {
    let dtype = declared_type(variable).dtype;
    ensure!(
        dtype != DType::String,
        "the variable {:?} is written, which is not supported for strings",
        variable.name
    );
    b.emit(
        Op::VarHandle {
            container: String::new(),
            name: variable.name.to_string(),
        },
        &[],
    )
}

fn read(b: &mut Builder, variable: &Resource) -> Result<Value> {
    let handle = handle(b, variable)?;
    let ty = variable.value_type().expect("only variables are read");
    let kind = b.builtin_kind(Op::ReadVariable, &[handle], [&ty].into_iter());
    Ok(b.append(kind, &[handle], [ty])[0])
}

/// READ_VARIABLE trusts a fixed declared shape, so a value of another size must fail, not be stored.
fn assign(b: &mut Builder, variable: &Resource, mut value: Value) -> Result<()> {
    let declared = declared_type(variable);
    let found = b.ty(value)?;
    let fits = declared.dtype == found.dtype && declared.may_have_shape_of(found);
    ensure!(
        fits,
        "the variable {:?} is {declared}, but is assigned {found}",
        variable.name
    );

    if let (Some(dims), Some(_)) = (&declared.shape, declared.sizes())
        && *found != declared
    {
        let shape = b.sizes(dims)?;
        value = b.emit_moving(Op::Reshape, &[value, shape], value)?;
    }

    let operands = [handle(b, variable)?, value];
    let kind = b.builtin_kind(Op::AssignVariable, &operands, [].into_iter());
    b.append(kind, &operands, []);
    Ok(())
}

fn initialise(b: &mut Builder, id: ResourceId, resource: &Resource) -> Result<()> {
    b.origin = Origin {
        node: Some(resource.name.clone()),
        function: None,
    };
    if let ResourceKind::Variable { initial, .. } = &resource.kind {
        let initial = initial
            .clone()
            .expect("only variables that have a value are accessed");
        let initial = b.literal(initial);
        return assign(b, resource, initial);
    }

    let [keys, values] = stored_entries(resource)?;
    let table = b.emit(
        Op::Hashtable {
            id: id.as_u32() as i32,
            key_type: keys.dtype(),
            value_type: values.dtype(),
        },
        &[],
    )?;
    let operands = [table, b.literal(keys), b.literal(values)];
    b.emit_all(Op::HashtableImport, &operands).map(drop)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::{check, run};

    #[test]
    fn a_variable_gets_handles_and_an_initialiser() {
        let input = "variable @v: f32[2] = f32[2](1.0, 2.0)
            func @f() { %a: f32[2] = state.read @v(); %b = tfl.neg(%a); state.assign @v(%b); yield }";
        check(
            lower_state,
            input,
            expect![[r#"
            variable @v: f32[2] = f32[2](1.0, 2.0)

            func @f() {
              call @initialise()
              %0: resource = tfl.var_handle() {name = "v"}
              %1: f32[2] = tfl.read_variable(%0)
              %2: f32[2] = tfl.neg(%1)
              %3: resource = tfl.var_handle() {name = "v"}
              tfl.assign_variable(%3, %2)
              yield
            }

            func @initialise() {
              %0: resource = tfl.var_handle() {name = "v"} at "v"
              tfl.assign_variable(%0, f32[2](1.0, 2.0)) at "v"
              yield
            }
        "#]],
        );
    }

    #[test]
    fn a_value_of_another_shape_is_refused() {
        let input =
            "variable @v: f32[2] = f32[2](1.0) func @f(%x: f32[3]) { state.assign @v(%x); yield }";
        let error = run(lower_state, input).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the variable \"v\" is f32[2], but is assigned f32[3]"
        );
    }
}
