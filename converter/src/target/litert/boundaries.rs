//! The copies that LiteRT needs where values leave a subgraph. It shares memory between a subgraph and its
//! operator in ways that break on swapped, repeated or precomputed results. Runs after `close`.

use rustc_hash::FxHashSet;
use tflconv_schema::{Class, DType, Op};

use super::copies::shield_copies;
use super::dynamic::defer_planning;
use super::reshapes::TO_SCALAR;
use super::sharing::protect_shared_buffers;
use super::storage::avoid_constants;
use super::{append, append_shape};
use crate::build::constant_shape;
use crate::ir::{Constant, Def, Function, Kind, Module, OpId, Origin, RegionId, Value};
use crate::target::TargetInfo;

pub(in crate::target) fn fit_boundaries(module: &mut Module, target: &TargetInfo) {
    for func in module.functions.values_mut() {
        for op in func.ops_in(func.body) {
            match func[op].kind {
                Kind::While => fit_loop(func, op),
                Kind::If => {
                    for branch in func[op].regions.clone() {
                        fit_branch(func, branch);
                    }
                }
                _ => continue,
            }
            defer_planning(func, op);
        }
        fit_outputs(func);

        for region in func.regions_in(func.body) {
            avoid_constants(func, region, target);
            protect_shared_buffers(func, region);
            // Last, as any new reader can move the edge of a partition.
            shield_copies(func, region);
        }
    }
}

/// The arguments of a body are overwritten one by one, so none may be the source of another.
fn fit_loop(func: &mut Function, op: OpId) {
    let (_, body) = func.loop_regions(op);
    for (slot, value) in func[body].yields.clone().into_iter().enumerate() {
        let is_argument = matches!(func[value].def, Def::Argument(_));
        if is_argument && value != func[body].args[slot] {
            func[body].yields[slot] = copy(func, body, value);
        }
    }
}

/// A branch writes its results straight into those of the operator. That fails for one tensor in two places,
/// and for a tensor that LiteRT computes while it prepares the subgraph.
fn fit_branch(func: &mut Function, branch: RegionId) {
    let precomputed = precomputed_values(func, branch);

    let mut seen = FxHashSet::default();
    for (position, value) in func[branch].yields.clone().into_iter().enumerate() {
        let ty = func[value].ty.clone();
        let to = ty.tensor().expect("only tensors are left").dtype;
        if precomputed.contains(&value) && to != DType::String {
            // LiteRT would precompute a RESHAPE too, but never a CAST.
            let origin = origin_of(func, value);
            func[branch].yields[position] =
                append(func, branch, Op::Cast { to }, &[value], ty, origin);
        } else if func.producer(value).is_some() && !seen.insert(value) {
            func[branch].yields[position] = copy(func, branch, value);
        }
    }
}

/// The results in `region` that follow from shapes and constants alone.
fn precomputed_values(func: &Function, region: RegionId) -> FxHashSet<Value> {
    let mut precomputed = FxHashSet::default();
    for &op in &func[region].ops {
        let op = &func[op];
        let measures = op
            .kind
            .as_operator()
            .is_some_and(|builtin| builtin.is(Class::Measures));
        let is_known =
            |&value: &Value| func.constant(value).is_some() || precomputed.contains(&value);
        if measures || op.operands.iter().all(is_known) {
            precomputed.extend(op.results.iter().copied());
        }
    }
    precomputed
}

/// Each output gets a tensor of its own, to bear its name. One that LiteRT allocates at run time and that may
/// be empty is copied too, or its Python binding refuses to hand it out.
fn fit_outputs(func: &mut Function) {
    let body = func.body;
    let mut named: FxHashSet<Value> = func[body].args.iter().copied().collect();
    for (position, value) in func[body].yields.clone().into_iter().enumerate() {
        if !named.insert(value) || may_be_dynamic_and_empty(func, value) {
            func[body].yields[position] = copy(func, body, value);
        }
    }
}

fn may_be_dynamic_and_empty(func: &Function, value: Value) -> bool {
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

    let is_sized_at_run_time = match func[op].kind.as_operator() {
        Some(Op::Slice | Op::Where | Op::Unique { .. } | Op::Range | Op::ReadVariable) => true,
        Some(Op::Gather { .. } | Op::Concatenation { .. }) => false,
        Some(builtin) => {
            !builtin.is_elementwise() && func[op].operands.iter().any(is_run_time_size)
        }
        None => true,
    };
    is_sized_at_run_time && ty.element_count().known().is_none_or(|count| count == 0)
}

fn origin_of(func: &Function, value: Value) -> Origin {
    match func.producer(value) {
        Some(op) => func[op].origin.clone(),
        None => Origin::default(),
    }
}

/// A RESHAPE to the same shape, which is a copy that every type has.
fn copy(func: &mut Function, region: RegionId, value: Value) -> Value {
    let ty = func[value].ty.clone();
    let origin = origin_of(func, value);
    let dims = ty.tensor().and_then(|tensor| tensor.shape.as_deref());

    let shape = match dims.and_then(constant_shape) {
        Some(sizes) if sizes.is_empty() => {
            return append(func, region, TO_SCALAR, &[value], ty, origin);
        }
        Some(sizes) => {
            func.add_constant(Constant::from_integers(DType::I32, &[sizes.len()], sizes))
        }
        None => append_shape(func, region, value, origin.clone()),
    };
    append(func, region, Op::Reshape, &[value, shape], ty, origin)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::passes::testing::check_once;

    fn check(input: &str, expected: Expect) {
        check_once(
            |module| fit_boundaries(module, &super::super::LITERT),
            input,
            expected,
        );
    }

    #[test]
    fn copies_and_fills_keep_quantized_types() {
        let input = "func @f(%x: i8[1]<0.5:3>) {
        %y: i8[1001]<0.5:3> = tfl.concatenation(%x, i8[1000]<0.5:3>(3)); yield %y, %y }";
        check(
            input,
            expect![[r#"
            func @f(%0: i8[1]<0.5:3>) {
              %1: i8[1000]<0.5:3> = tfl.fill(i32[1](1000), i8<0.5:3>(3))
              %2: i8[1001]<0.5:3> = tfl.concatenation(%0, %1)
              %3: i8[1001]<0.5:3> = tfl.reshape(%2, i32[1](1001))
              yield %2, %3
            }
        "#]],
        );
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
