//! Gives TensorFlow's functional control flow regions, each of which calls a function and yields.
//!
//! ```text
//! %r = tf.While(%x) {body = @b, cond = @c}      %r = tfl.while(%x)
//!                                                 cond(%0) { %1 = call @c(%0); yield %1 }
//!                                                 body(%2) { %3 = call @b(%2); yield %3 }
//! ```
//!
//! `tf.If` becomes `tfl.if` likewise, and `tf.Case` a balanced tree of them.

use tflconv_schema::{DType, Op};

use crate::error::{Result, bail, ensure};
use crate::ir::{
    Attr, Constant, Function, Kind, Module, Name, OpId, Origin, RegionId, SourceOp, Type, Value,
};

pub(crate) fn legalize(module: &mut Module) -> Result<()> {
    for func in module.functions.values_mut() {
        for region in func.regions_in(func.body) {
            for op in std::mem::take(&mut func[region].ops) {
                legalize_op(func, region, op).map_err(|error| error.within(&func[op].origin))?;
                func[region].ops.push(op);
            }
        }
    }
    Ok(())
}

fn legalize_op(func: &mut Function, region: RegionId, op: OpId) -> Result<()> {
    let Kind::Tf(tf) = func[op].kind.clone() else {
        return Ok(());
    };
    match tf.name.strip_prefix("Stateless").unwrap_or(&tf.name) {
        "While" => {
            let slots = func[op].operands.len();
            ensure!(
                func[op].results.len() == slots,
                "a loop needs as many outputs as inputs"
            );
            for (name, result_count) in [("cond", 1), ("body", slots)] {
                let inner = func.add_region();
                let arguments: Vec<Value> = (0..slots)
                    .map(|_| func.add_argument(inner, Type::Unknown))
                    .collect();
                let call = Call {
                    arguments: &arguments,
                    result_count,
                    origin: func[op].origin.clone(),
                };
                call.fill(func, inner, function(&tf, name)?);
                func[op].regions.push(inner);
            }
            func[op].kind = Kind::While;
        }
        kind @ ("If" | "Case") => {
            let operands = func[op].operands.clone();
            let Some((&selector, arguments)) = operands.split_first() else {
                bail!("a branch needs a condition")
            };
            let call = Call {
                arguments,
                result_count: func[op].results.len(),
                origin: func[op].origin.clone(),
            };
            if kind == "If" {
                let branches = [function(&tf, "then_branch")?, function(&tf, "else_branch")?];
                call.make_branch(func, op, selector, |func, inner, side| {
                    call.fill(func, inner, branches[side])
                });
            } else {
                let branches = functions(&tf, "branches")?;
                // An index out of range picks the last branch; one that is too high gets there by itself.
                let zero = int(func, 0);
                let last = int(func, branches.len() - 1);
                let is_negative = call.emit(func, region, Op::Less, &[selector, zero]);
                let index = call.emit(func, region, Op::SelectV2, &[is_negative, last, selector]);
                call.make_case(func, region, op, index, 0, &branches);
            }
        }
        _ => {}
    }
    Ok(())
}

fn function<'a>(op: &'a SourceOp, attr: &str) -> Result<&'a Name> {
    let Some(Attr::Function(name)) = op.attr(attr) else {
        bail!("the attribute {attr} names no function")
    };
    Ok(name)
}

fn functions<'a>(op: &'a SourceOp, attr: &str) -> Result<Vec<&'a Name>> {
    let items = if let Some(Attr::List(items)) = op.attr(attr) {
        &items[..]
    } else {
        &[]
    };
    let names: Vec<_> = items
        .iter()
        .filter_map(|item| {
            if let Attr::Function(name) = item {
                Some(name)
            } else {
                None
            }
        })
        .collect();
    ensure!(
        !names.is_empty() && names.len() == items.len(),
        "the attribute {attr} names no functions"
    );
    Ok(names)
}

fn int(func: &mut Function, value: usize) -> Value {
    func.add_constant(Constant::from_integers(DType::I32, &[], [value as i64]))
}

/// What all regions of one op pass to their functions and get back.
struct Call<'a> {
    arguments: &'a [Value],
    result_count: usize,
    origin: Origin,
}

impl Call<'_> {
    fn emit(&self, func: &mut Function, region: RegionId, op: Op, operands: &[Value]) -> Value {
        let op = func.append(
            region,
            Kind::Tfl(op),
            operands,
            [Type::Unknown],
            self.origin.clone(),
        );
        func[op].results[0]
    }

    /// Makes an op whose results `region` yields.
    fn yielded(&self, func: &mut Function, region: RegionId, kind: Kind) -> OpId {
        let op = func.new_op(
            kind,
            self.arguments,
            vec![Type::Unknown; self.result_count],
            self.origin.clone(),
        );
        func[region].yields = func[op].results.to_vec();
        op
    }

    fn fill(&self, func: &mut Function, region: RegionId, callee: &Name) {
        let call = self.yielded(func, region, Kind::Call(callee.clone()));
        func[region].ops.push(call);
    }

    fn make_branch(
        &self,
        func: &mut Function,
        op: OpId,
        condition: Value,
        fill: impl Fn(&mut Function, RegionId, usize),
    ) {
        (func[op].kind, func[op].operands) = (Kind::If, [condition].into_iter().collect());
        for side in 0..2 {
            let inner = func.add_region();
            fill(func, inner, side);
            func[op].regions.push(inner);
        }
    }

    /// Makes `op`, which will be the next in `region`, choose among `branches`, numbered from `first`.
    fn make_case(
        &self,
        func: &mut Function,
        region: RegionId,
        op: OpId,
        index: Value,
        first: usize,
        branches: &[&Name],
    ) {
        let middle = branches.len() / 2;
        let halves = [
            (first, &branches[..middle.max(1)]),
            (first + middle, &branches[middle..]),
        ];
        let bound = int(func, first + middle);
        let is_low = self.emit(func, region, Op::Less, &[index, bound]);
        self.make_branch(func, op, is_low, |func, inner, side| match halves[side] {
            (_, [only]) => self.fill(func, inner, only),
            (first, half) => {
                let nested = self.yielded(func, inner, Kind::If);
                self.make_case(func, inner, nested, index, first, half);
                func[inner].ops.push(nested);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::check;

    const CALLEES: &str = "func @a(%x) { yield %x } func @b(%x) { yield %x }";

    #[test]
    fn a_loop_gets_regions_that_call_its_functions() {
        let input =
            "func @main(%x) { %r = tf.StatelessWhile(%x) {body = @b, cond = @a}; yield %r }";
        check(
            legalize,
            &format!("{CALLEES} {input}"),
            expect![[r#"
            func @a(%0) {
              yield %0
            }

            func @b(%0) {
              yield %0
            }

            func @main(%0) {
              %1 = tfl.while(%0)
                cond(%2) {
                  %3 = call @a(%2)
                  yield %3
                }
                body(%4) {
                  %5 = call @b(%4)
                  yield %5
                }
              yield %1
            }
        "#]],
        );
    }

    #[test]
    fn a_case_becomes_a_tree_of_branches() {
        let input =
            "func @main(%i, %x) { %r = tf.Case(%i, %x) {branches = [@a, @b, @a]}; yield %r }";
        check(
            legalize,
            &format!("{CALLEES} {input}"),
            expect![[r#"
            func @a(%0) {
              yield %0
            }

            func @b(%0) {
              yield %0
            }

            func @main(%0, %1) {
              %2 = tfl.less(%0, i32(0))
              %3 = tfl.select_v2(%2, i32(2), %0)
              %4 = tfl.less(%3, i32(1))
              %5 = tfl.if(%4)
                then() {
                  %6 = call @a(%1)
                  yield %6
                }
                else() {
                  %7 = tfl.less(%3, i32(2))
                  %8 = tfl.if(%7)
                    then() {
                      %9 = call @b(%1)
                      yield %9
                    }
                    else() {
                      %10 = call @a(%1)
                      yield %10
                    }
                  yield %8
                }
              yield %5
            }
        "#]],
        );
    }
}
