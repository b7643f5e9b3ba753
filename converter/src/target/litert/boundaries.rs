//! The copies that LiteRT needs where values leave a subgraph. It shares memory between a subgraph and its
//! operator in ways that break on swapped, repeated or precomputed results. Runs after `close`.

use rustc_hash::FxHashSet;
use tflconv_schema::{DType, Dim, Op, TensorType};

use super::copies::shield_copies;
use super::dynamic::defer_planning;
use super::reshapes::TO_SCALAR;
use super::sharing::protect_shared_buffers;
use super::storage::avoid_constants;
use crate::build::constant_shape;
use crate::ir::{Constant, Def, Function, Kind, Module, OpId, Origin, RegionId, Type, Value};

pub(crate) fn fit_boundaries(module: &mut Module) {
    for func in module.functions.values_mut() {
        for op in func.ops_in(func.body) {
            match func[op].kind {
                Kind::While => fit_loop(func, op),
                Kind::If => func[op]
                    .regions
                    .clone()
                    .into_iter()
                    .for_each(|branch| fit_branch(func, branch)),
                _ => continue,
            }
            defer_planning(func, op);
        }
        fit_outputs(func);
        for region in func.regions_in(func.body) {
            avoid_constants(func, region);
            protect_shared_buffers(func, region);
            // Last, as any new reader can move the edge of a partition.
            shield_copies(func, region);
        }
    }
}

/// Replaces each value that `region` yields by what `fix` makes of its position and itself.
fn map_yields(
    func: &mut Function,
    region: RegionId,
    mut fix: impl FnMut(&mut Function, usize, Value) -> Value,
) {
    for position in 0..func[region].yields.len() {
        func[region].yields[position] = fix(func, position, func[region].yields[position]);
    }
}

fn fit_loop(func: &mut Function, op: OpId) {
    let body = func[op].regions[1];
    // The arguments are overwritten one by one, so none may be the source of another.
    map_yields(func, body, |func, slot, value| {
        let is_moved =
            matches!(func[value].def, Def::Argument(_)) && value != func[body].args[slot];
        if is_moved {
            copy(func, body, value)
        } else {
            value
        }
    });
}

/// A branch writes its results straight into those of the operator. That fails for one tensor in two places,
/// and for a tensor that LiteRT computes while it prepares the subgraph.
fn fit_branch(func: &mut Function, branch: RegionId) {
    let mut precomputed = FxHashSet::default();
    for op in func[branch].ops.iter().map(|&op| &func[op]) {
        let is_known =
            |&value: &Value| func.constant(value).is_some() || precomputed.contains(&value);
        if matches!(op.kind, Kind::Tfl(Op::Shape { .. } | Op::Rank))
            || op.operands.iter().all(is_known)
        {
            precomputed.extend(op.results.iter().copied());
        }
    }
    let mut seen = FxHashSet::default();
    map_yields(func, branch, |func, _, value| {
        match func[value].ty.tensor().map(|ty| ty.dtype) {
            Some(to) if precomputed.contains(&value) && to != DType::String => append(
                func,
                branch,
                Op::Cast { to },
                &[value],
                func[value].ty.clone(),
            ),
            _ if func.producer(value).is_some() && !seen.insert(value) => copy(func, branch, value),
            _ => value,
        }
    });
}

/// Each output gets a tensor of its own, to bear its name. One that LiteRT allocates at run time and that may
/// be empty is copied too, or its Python binding refuses to hand it out.
fn fit_outputs(func: &mut Function) {
    let body = func.body;
    let mut named: FxHashSet<Value> = func[body].args.iter().copied().collect();
    map_yields(func, body, |func, _, value| {
        if named.insert(value) && !may_be_dynamic(func, value) {
            value
        } else {
            copy(func, body, value)
        }
    });
}

fn may_be_dynamic(func: &Function, value: Value) -> bool {
    let (Some(op), Some(ty)) = (func.producer(value), func[value].ty.tensor()) else {
        return false;
    };
    let is_run_time_size = |&operand: &Value| {
        func.constant(operand).is_none()
            && func[operand]
                .ty
                .tensor()
                .is_some_and(|ty| ty.dtype.is_index())
    };
    let is_sized_at_run_time = match func[op].kind.as_tfl() {
        None | Some(Op::Slice | Op::Where | Op::Unique { .. } | Op::Range | Op::ReadVariable) => {
            true
        }
        Some(Op::Gather { .. } | Op::Concatenation { .. }) => false,
        Some(builtin) => {
            !builtin.is_elementwise() && func[op].operands.iter().any(is_run_time_size)
        }
    };
    is_sized_at_run_time && ty.element_count().known().is_none_or(|count| count == 0)
}

fn append(func: &mut Function, region: RegionId, op: Op, operands: &[Value], ty: Type) -> Value {
    let origin = func
        .producer(operands[0])
        .map_or_else(Origin::default, |source| func[source].origin.clone());
    let op = func.append(region, Kind::Tfl(op), operands, [ty], origin);
    func[op].results[0]
}

/// A RESHAPE to the same shape, which is a copy that every type has.
fn copy(func: &mut Function, region: RegionId, value: Value) -> Value {
    let ty = func[value]
        .ty
        .tensor()
        .expect("only tensors are left")
        .clone();
    let shape = match ty.shape.as_deref().and_then(constant_shape) {
        Some(sizes) if sizes.is_empty() => {
            return append(func, region, TO_SCALAR, &[value], ty.into());
        }
        Some(sizes) => {
            func.add_constant(Constant::from_integers(DType::I32, &[sizes.len()], sizes))
        }
        None => {
            let shape_type =
                TensorType::new(DType::I32, [ty.rank().map_or(Dim::Unknown, Dim::from)]);
            append(
                func,
                region,
                Op::Shape {
                    index_type: DType::I32,
                },
                &[value],
                shape_type.into(),
            )
        }
    };
    append(func, region, Op::Reshape, &[value, shape], ty.into())
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::passes::testing::check_once;

    fn check(input: &str, expected: Expect) {
        check_once(fit_boundaries, input, expected);
    }

    #[test]
    fn swapped_loop_values_are_copied() {
        let input = "func @f(%x: f32[2], %go: bool) {
            %p: f32[2], %q: f32[2], %r: bool = tfl.while(%x, %x, %go)
              cond(%a: f32[2], %b: f32[2], %c: bool) { yield %c }
              body(%a: f32[2], %b: f32[2], %c: bool) { yield %b, %a, %c }
            yield %p }";
        check(
            input,
            expect![[r#"
            func @f(%0: f32[2], %1: bool) {
              %2: f32[2], %3: f32[2], %4: bool = tfl.while(%0, %0, %1)
                cond(%5: f32[2], %6: f32[2], %7: bool) {
                  yield %7
                }
                body(%8: f32[2], %9: f32[2], %10: bool) {
                  %11: f32[2] = tfl.reshape(%9, i32[1](2))
                  %12: f32[2] = tfl.reshape(%8, i32[1](2))
                  yield %11, %12, %10
                }
              yield %2
            }
        "#]],
        );
    }

    #[test]
    fn a_growing_value_forces_the_dynamic_path() {
        let input = "func @f(%x: f32[0]) {
            %p: f32[?0] = tfl.while(%x)
              cond(%a: f32[?1]) { yield bool(true) }
              body(%a: f32[?2]) { %b: f32[?3] = tfl.concatenation(%a, f32[1](1.0)); yield %b }
            yield %p }";
        check(
            input,
            expect![[r#"
                func @f(%0: f32[0]) {
                  %1: f32[?0], %2: i32[1] = tfl.while(%0, i32[1](1))
                    cond(%3: f32[?1], %4: i32[1]) {
                      yield bool(true)
                    }
                    body(%5: f32[?2], %6: i32[1]) {
                      %7: i32[1] = tfl.reshape(%6, %6)
                      %8: f32[0] = tfl.strided_slice(%5, i32[1](0), i32[1](0), i32[1](2))
                      %9: f32[?3] = tfl.concatenation(%5, f32[1](1.0), %8, %8, %8, %8)
                      yield %9, %6
                    }
                  %10: f32[?0] = tfl.reshape(%1, i32[1](-1))
                  yield %10
                }
            "#]],
        );
    }

    #[test]
    fn a_branch_returns_neither_a_shape_nor_one_tensor_twice() {
        let input = "func @f(%x: i32[1], %c: bool) {
            %p: i32[1], %q: i32[1] = tfl.if(%c, %x)
              then(%a: i32[1]) { %s: i32[1] = tfl.shape(%a) {index_type = i32}; yield %s, %a }
              else(%a: i32[1]) { %n: i32[1] = tfl.neg(%a); yield %n, %n }
            yield %p, %q }";
        check(
            input,
            expect![[r#"
            func @f(%0: i32[1], %1: bool) {
              %2: i32[1], %3: i32[1] = tfl.if(%1, %0)
                then(%4: i32[1]) {
                  %5: i32[1] = tfl.shape(%4) {index_type = i32}
                  %6: i32[1] = tfl.cast(%5) {to = i32}
                  yield %6, %4
                }
                else(%7: i32[1]) {
                  %8: i32[1] = tfl.neg(%7)
                  %9: i32[1] = tfl.reshape(%8, i32[1](1))
                  yield %8, %9
                }
              yield %2, %3
            }
        "#]],
        );
    }

    #[test]
    fn large_zeros_are_filled_at_run_time() {
        check(
            "func @f(%x: f32[1]) { %y: f32[1001] = tfl.concatenation(%x, f32[1000](0.0)); yield %y }",
            expect![[r#"
            func @f(%0: f32[1]) {
              %1: f32[1000] = tfl.fill(i32[1](1000), f32(0.0))
              %2: f32[1001] = tfl.concatenation(%0, %1)
              yield %2
            }
        "#]],
        );
    }
}
