//! `--narrow-float64`: computes in `f32` what the source computes in `f64`. Inputs and outputs keep their types.

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::{DType, Op};

use crate::build::rebuild;
use crate::error::Result;
use crate::ir::{
    Constant, Function, Kind, ListOp, Module, OpId, Replacements, ResourceKind, Type, Value,
};

pub(super) fn narrow(module: &mut Module) -> Result<()> {
    for resource in module.resources.values_mut() {
        // A table holds no floats by now: its lookups are spelled out, or find only positions.
        if let ResourceKind::Variable { ty, initial } = &mut resource.kind {
            ty.dtype = narrowed(ty.dtype);
            *initial = initial.as_ref().map(narrow_constant).transpose()?;
        }
    }

    for func in module.functions.values_mut() {
        *func = narrow_function(func)?;
    }
    Ok(())
}

fn narrowed(dtype: DType) -> DType {
    match dtype {
        DType::F64 => DType::F32,
        DType::C128 => DType::C64,
        other => other,
    }
}

fn narrow_constant(constant: &Constant) -> Result<Constant> {
    let to = narrowed(constant.dtype());
    if to == constant.dtype() {
        return Ok(constant.clone());
    }

    let cast = |x: Constant| {
        Constant::evaluate(&Op::Cast { to }, &[x]).map(|mut results| results.remove(0))
    };
    match constant.splat() {
        Some(element) => cast(element)?.repeated(constant.shape()),
        None => cast(constant.clone()),
    }
}

fn narrow_function(func: &mut Function) -> Result<Function> {
    let results = func[func.body].yields.iter();
    let result_types: Vec<_> = results.map(|&y| dtype(func, y)).collect();
    let kept = exact_casts(func);
    let bitcast_types = bitcast_types(func);

    for id in func
        .ops_in(func.body)
        .into_iter()
        .filter(|id| !kept.contains(id))
    {
        match &mut func[id].kind {
            Kind::Tfl(Op::Cast { to }) | Kind::List(ListOp::New(to)) => *to = narrowed(*to),
            // These declare their types.
            Kind::State(..) => {
                for result in func[id].results.clone() {
                    if let Some(ty) = func[result].ty.tensor_mut() {
                        ty.dtype = narrowed(ty.dtype);
                    }
                }
            }
            _ => {}
        }
    }

    narrow_constants(func)?;
    convert_ends(func, &result_types);

    rebuild(func, |r, b, id| {
        let op = &r.old[id];
        let (Kind::Tfl(bitcast), Some(&wide)) = (&op.kind, bitcast_types.get(&id)) else {
            return r.copy(b, id);
        };

        // The bits are those of a double.
        let new = r.value(b, op.operands[0]);
        let new = b.cast(new, wide)?;
        let result = b.emit(bitcast.clone(), &[new])?;
        let result = b.cast(result, narrowed(b.dtype(result)?))?;
        r.define(&op.results, &[result]);
        Ok(())
    })
}

/// The type whose bits each BITCAST reads.
fn bitcast_types(func: &Function) -> FxHashMap<OpId, DType> {
    let mut types = FxHashMap::default();
    for op in func.ops_in(func.body) {
        if let Kind::Tfl(Op::Bitcast { .. }) = func[op].kind
            && let Some(dtype) = dtype(func, func[op].operands[0])
        {
            types.insert(op, dtype);
        }
    }
    types
}

fn dtype(func: &Function, value: Value) -> Option<DType> {
    Some(func[value].ty.tensor()?.dtype)
}

/// The casts to doubles that no arithmetic follows. Lowerings round integers and take them apart with those.
fn exact_casts(func: &Function) -> FxHashSet<OpId> {
    let ops = func.ops_in(func.body);
    let mut other_uses = func.use_counts();
    for &op in &ops {
        if matches!(
            func[op].kind,
            Kind::Tfl(Op::Cast { .. } | Op::Bitcast { .. })
        ) {
            other_uses[func[op].operands[0]] -= 1;
        }
    }

    let is_exact = |op: &OpId| {
        func[*op].kind == Kind::Tfl(Op::Cast { to: DType::F64 })
            && other_uses[func[*op].results[0]] == 0
    };
    ops.into_iter().filter(is_exact).collect()
}

fn narrow_constants(func: &mut Function) -> Result<()> {
    let mut replacements = Replacements::default();
    let used: Vec<Value> = func.uses_in(func.body).collect();
    for value in used {
        if let Some(constant) = func.constant(value)
            && constant.dtype() != narrowed(constant.dtype())
            && replacements.resolve(value) == value
        {
            let narrow = narrow_constant(constant)?;
            replacements.insert(value, func.add_constant(narrow));
        }
    }
    func.replace_uses(func.body, &replacements);
    Ok(())
}

/// Narrows each argument before all else, and gives each result the type in `result_types` at the very end.
fn convert_ends(func: &mut Function, result_types: &[Option<DType>]) {
    let body = func.body;
    let cast = |func: &mut Function, x: Value, to: DType| {
        let op = func.new_op(
            Kind::Tfl(Op::Cast { to }),
            &[x],
            [Type::Unknown],
            Default::default(),
        );
        (op, func[op].results[0])
    };

    let mut replacements = Replacements::default();
    let mut first = Vec::new();
    for argument in func[body].args.clone() {
        if let Some(wide @ (DType::F64 | DType::C128)) = dtype(func, argument) {
            let (op, narrow) = cast(func, argument, narrowed(wide));
            replacements.insert(argument, narrow);
            first.push(op);
        }
    }
    func.replace_uses(body, &replacements);
    func[body].ops.splice(0..0, first);

    for (index, &ty) in result_types.iter().enumerate() {
        if let Some(wide @ (DType::F64 | DType::C128)) = ty {
            let (op, result) = cast(func, func[body].yields[index], wide);
            func[body].ops.push(op);
            func[body].yields[index] = result;
        }
    }
}
