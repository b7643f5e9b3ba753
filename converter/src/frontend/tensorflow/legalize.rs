//! Gives TensorFlow's functional control flow regions, each of which calls a function and yields.
//!
//! ```text
//! %r = tf.While(%x) {body = @b, cond = @c}      %r = tfl.while(%x)
//!                                                 cond(%0) { %1 = call @c(%0); yield %1 }
//!                                                 body(%2) { %3 = call @b(%2); yield %3 }
//! ```
//!
//! `tf.If` becomes `tfl.if` likewise, `tf.Case` a balanced tree of them, and `tf.PartitionedCall` a `call`.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use crate::error::{Result, bail, ensure};
use crate::ir::{
    Attr, Constant, Function, Kind, Module, Name, OpId, Origin, RegionId, SourceOp, Type, Value,
    Values,
};

pub(crate) fn legalize(module: &mut Module) -> Result<()> {
    for func in module.functions.values_mut() {
        for region in func.regions_in(func.body) {
            // A `Case` needs new ops before it, so the region is filled anew.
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

    match &*tf.name {
        "PartitionedCall" => func[op].kind = Kind::Call(function(&tf, "f")?.clone()),
        "While" | "StatelessWhile" => legalize_while(func, op, &tf)?,
        "If" | "StatelessIf" => {
            let (condition, call) = Call::of_branch(func, op)?;
            let branches = [function(&tf, "then_branch")?, function(&tf, "else_branch")?];
            make_if(func, op, condition, |func, inner, side| {
                call.fill(func, inner, branches[side])
            });
        }
        "Case" | "StatelessCase" => legalize_case(func, region, op, &tf)?,
        _ => {}
    }
    Ok(())
}

fn legalize_while(func: &mut Function, op: OpId, tf: &SourceOp) -> Result<()> {
    let slots = func[op].operands.len();
    ensure!(
        func[op].results.len() == slots,
        "a loop needs as many outputs as inputs"
    );

    for (attr, result_count) in [("cond", 1), ("body", slots)] {
        let inner = func.add_region();
        let arguments = (0..slots).map(|_| func.add_argument(inner, Type::Unknown));
        let call = Call {
            arguments: arguments.collect(),
            result_count,
            origin: func[op].origin.clone(),
        };
        call.fill(func, inner, function(tf, attr)?);
        func[op].regions.push(inner);
    }
    func[op].kind = Kind::While;
    Ok(())
}

fn legalize_case(func: &mut Function, region: RegionId, op: OpId, tf: &SourceOp) -> Result<()> {
    let (selector, call) = Call::of_branch(func, op)?;
    let branches = functions(tf, "branches")?;

    // An index out of range picks the last branch; one that is too high gets there by itself.
    let zero = int(func, 0);
    let last = int(func, branches.len() - 1);
    let is_negative = call.emit(func, region, Op::Less, &[selector, zero]);
    let index = call.emit(func, region, Op::SelectV2, &[is_negative, last, selector]);

    call.make_case(func, region, op, index, 0, &branches);
    Ok(())
}

/// Turns `op` into a `tfl.if`. `fill` is given each new region, and 0 for `then` or 1 for `else`.
fn make_if(
    func: &mut Function,
    op: OpId,
    condition: Value,
    fill: impl Fn(&mut Function, RegionId, usize),
) {
    func[op].kind = Kind::If;
    func[op].operands = smallvec![condition];

    for side in 0..2 {
        let inner = func.add_region();
        fill(func, inner, side);
        func[op].regions.push(inner);
    }
}

fn function<'a>(op: &'a SourceOp, attr: &str) -> Result<&'a Name> {
    let Some(Attr::Function(name)) = op.attr(attr) else {
        bail!("the attribute {attr} names no function")
    };
    Ok(name)
}

fn functions<'a>(op: &'a SourceOp, attr: &str) -> Result<Vec<&'a Name>> {
    let mut names = Vec::new();
    if let Some(Attr::List(items)) = op.attr(attr) {
        for item in items {
            let Attr::Function(name) = item else {
                bail!("the attribute {attr} names no functions")
            };
            names.push(name);
        }
    }

    ensure!(!names.is_empty(), "the attribute {attr} names no functions");
    Ok(names)
}

fn int(func: &mut Function, value: usize) -> Value {
    func.add_constant(Constant::from_integers(DType::I32, &[], [value as i64]))
}

/// What all regions of one op pass to their functions and get back.
struct Call {
    arguments: Values,
    result_count: usize,
    origin: Origin,
}

impl Call {
    /// The first operand of an `If` or `Case`, and the call that its branches make with the others.
    fn of_branch(func: &Function, op: OpId) -> Result<(Value, Self)> {
        let Some((&selector, arguments)) = func[op].operands.split_first() else {
            bail!("a branch needs a condition")
        };
        let call = Self {
            arguments: arguments.into(),
            result_count: func[op].results.len(),
            origin: func[op].origin.clone(),
        };
        Ok((selector, call))
    }

    fn emit(&self, func: &mut Function, region: RegionId, op: Op, operands: &[Value]) -> Value {
        let origin = self.origin.clone();
        let op = func.append(region, Kind::Tfl(op), operands, [Type::Unknown], origin);
        func[op].results[0]
    }

    /// Makes an op whose results `region` yields.
    fn yielded(&self, func: &mut Function, region: RegionId, kind: Kind) -> OpId {
        let types = vec![Type::Unknown; self.result_count];
        let op = func.new_op(kind, &self.arguments, types, self.origin.clone());
        func[region].yields = func[op].results.to_vec();
        op
    }

    fn fill(&self, func: &mut Function, region: RegionId, callee: &Name) {
        let call = self.yielded(func, region, Kind::Call(callee.clone()));
        func[region].ops.push(call);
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
        // A single branch stands on both sides.
        let middle = branches.len() / 2;
        let halves = [
            (first, &branches[..middle.max(1)]),
            (first + middle, &branches[middle..]),
        ];
        let bound = int(func, first + middle);
        let is_low = self.emit(func, region, Op::Less, &[index, bound]);

        make_if(func, op, is_low, |func, inner, side| match halves[side] {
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
