//! Replaces calls by the ops of their functions, and drops the functions that nothing calls any more.
//!
//! ```text
//! body(%0) { %1 = call @step(%0); yield %1 }      body(%0) { %1 = tf.Tanh(%0); yield %1 }
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::error::{Result, bail, ensure};
use crate::ir::{
    Copier, Function, Kind, MAX_NESTING, Module, Name, OpData, OpId, RegionId, Values,
};

/// How deeply calls, loops and branches may nest together.
const MAX_DEPTH: usize = 4 * MAX_NESTING;
/// Inlining may give this many ops, and `GROWTH` more for each op in the file.
const ALLOWANCE: usize = 1 << 19;
const GROWTH: usize = 8;

/// What happens to a call that is the only op of a loop's or a branch's region. All others are always inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegionCalls {
    Inline,
    Keep,
    /// Inlined, but the region takes the function's name and is left whole by later passes.
    Seal,
}

pub(crate) fn inline(module: &mut Module, region_calls: RegionCalls) -> Result<()> {
    let mut pending = Vec::new();
    for signature in &module.signatures {
        pending.push(signature.function.clone());
    }

    // Copying a large function that has no calls would only cost time.
    if !module.functions.values().any(has_calls) {
        module.functions.retain(|name, _| pending.contains(name));
        return Ok(());
    }
    check_size(module, &pending)?;

    let mut functions = BTreeMap::new();
    while let Some(name) = pending.pop() {
        if functions.contains_key(&name) {
            continue;
        }

        let inliner = Inliner {
            module,
            region_calls,
            target: Function::default(),
            kept: &mut pending,
        };
        let func = inliner.function(&module.functions[&name])?;
        functions.insert(name, func);
    }
    module.functions = functions;
    Ok(())
}

fn has_calls(func: &Function) -> bool {
    func.ops_in(func.body)
        .into_iter()
        .any(|op| matches!(func[op].kind, Kind::Call(_)))
}

struct Inliner<'a> {
    module: &'a Module,
    region_calls: RegionCalls,
    target: Function,
    /// The functions that calls which stay refer to.
    kept: &'a mut Vec<Name>,
}

impl Inliner<'_> {
    fn function(mut self, source: &Function) -> Result<Function> {
        let mut copier = Copier::new(source);
        let body = self.target.body;
        copier.arguments(&mut self.target, source.body, body);
        self.target[body].yields = self.copy(&mut copier, source.body, body)?.into_vec();
        Ok(self.target)
    }

    /// Appends the ops of `from` to `to`, and returns what stands for its yields.
    fn copy(&mut self, copier: &mut Copier, from: RegionId, to: RegionId) -> Result<Values> {
        let source = copier.source;
        let is_single_op = from != source.body && source[from].ops.len() == 1;
        let policy = if is_single_op {
            self.region_calls
        } else {
            RegionCalls::Inline
        };

        for &id in &source[from].ops {
            let op = &source[id];
            let Kind::Call(callee) = &op.kind else {
                self.copy_op(copier, id, to)?;
                continue;
            };

            match policy {
                RegionCalls::Inline => self.inline_call(copier, op, callee, to)?,
                RegionCalls::Keep => {
                    self.kept.push(callee.clone());
                    self.copy_op(copier, id, to)?;
                }
                RegionCalls::Seal => {
                    self.target[to].sealed_as = Some(callee.clone());
                    self.inline_call(copier, op, callee, to)?;
                }
            }
        }
        Ok(copier.values(&mut self.target, &source[from].yields))
    }

    fn copy_op(&mut self, copier: &mut Copier, id: OpId, to: RegionId) -> Result<()> {
        let new = copier.op(&mut self.target, to, id);
        let new_regions = self.target[new].regions.clone();
        for (&from, to) in copier.source[id].regions.iter().zip(new_regions) {
            self.target[to].yields = self.copy(copier, from, to)?.into_vec();
        }
        Ok(())
    }

    fn inline_call(
        &mut self,
        copier: &mut Copier,
        call: &OpData,
        name: &Name,
        to: RegionId,
    ) -> Result<()> {
        let callee = &self.module.functions[name];
        let body = &callee[callee.body];
        ensure!(
            body.args.len() == call.operands.len() && body.yields.len() >= call.results.len(),
            "{}: its inputs and outputs do not match those of the function {name:?}",
            call.origin
        );

        let mut inner = Copier::new(callee);
        inner.define(&body.args, &copier.values(&mut self.target, &call.operands));
        let results = self.copy(&mut inner, callee.body, to)?;
        copier.define(&call.results, &results);
        Ok(())
    }
}

/// Refuses at once what would take too much stack or memory to inline.
fn check_size(module: &Module, entries: &[Name]) -> Result<()> {
    let mut limit = ALLOWANCE;
    for func in module.functions.values() {
        for op in func.ops_in(func.body) {
            limit += GROWTH * weight(&func[op]);
        }
    }

    let mut extents = FxHashMap::default();
    let mut total: usize = 0;
    for name in entries {
        total = total.saturating_add(extent(module, name, 0, &mut extents)?.ops);
        ensure!(
            total <= limit,
            "inlining the calls in {name:?} would exceed the limit of {limit} ops"
        );
    }
    Ok(())
}

/// An op with many operands or results counts as several.
fn weight(op: &OpData) -> usize {
    1 + (op.operands.len() + op.results.len()) / 8
}

/// The size of a function once everything in it is inlined.
#[derive(Clone, Copy, Default)]
struct Extent {
    ops: usize,
    depth: usize,
}

/// `known` has `None` for the functions that are being measured.
fn extent<'a>(
    module: &'a Module,
    name: &'a Name,
    depth: usize,
    known: &mut FxHashMap<&'a str, Option<Extent>>,
) -> Result<Extent> {
    let Some(func) = module.functions.get(name) else {
        bail!("the function {name:?} is called but not defined")
    };

    let total = match known.get(&**name) {
        Some(None) => bail!("recursion is not supported: the function {name:?} calls itself"),
        Some(Some(extent)) => *extent,
        // This is refused below, before measuring any deeper can exhaust the stack.
        None if depth > MAX_DEPTH => Extent::default(),
        None => {
            known.insert(name, None);
            let mut total = Extent::default();
            for op in func.ops_in(func.body) {
                let inner = match &func[op].kind {
                    Kind::Call(callee) => extent(module, callee, depth + 1, known)?,
                    _ => Extent::default(),
                };
                total.ops = total
                    .ops
                    .saturating_add(inner.ops.saturating_add(weight(&func[op])));
                total.depth = total.depth.max(inner.depth + 1);
            }
            known.insert(name, Some(total));
            total
        }
    };

    ensure!(
        depth + total.depth <= MAX_DEPTH,
        "calls, loops and branches nest more than {MAX_DEPTH} deep at {name:?}"
    );
    Ok(total)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::{check, run};

    const LOOP: &str = r#"
        signature "s" = @main("x") -> ("y")
        func @main(%x) {
          %r = tfl.while(%x)
            cond(%a) { %go = call @test(%a); yield %go }
            body(%b) { %next = call @step(%b); yield %next }
          yield %r }
        func @test(%x) { %go = tf.Less(%x, f32(9.0)); yield %go }
        func @step(%x) { %y = call @square(%x); %z = call @square(%y); yield %z }
        func @square(%x) { %y = tf.Mul(%x, %x); yield %y }"#;

    #[test]
    fn calls_are_inlined_at_every_depth() {
        check(
            |module| inline(module, RegionCalls::Inline),
            LOOP,
            expect![[r#"
            signature "s" = @main("x") -> ("y")

            func @main(%0) {
              %1 = tfl.while(%0)
                cond(%2) {
                  %3 = tf.Less(%2, f32(9.0))
                  yield %3
                }
                body(%4) {
                  %5 = tf.Mul(%4, %4)
                  %6 = tf.Mul(%5, %5)
                  yield %6
                }
              yield %1
            }
        "#]],
        );
    }

    #[test]
    fn the_calls_of_regions_can_be_kept() {
        check(
            |module| inline(module, RegionCalls::Keep),
            LOOP,
            expect![[r#"
            signature "s" = @main("x") -> ("y")

            func @main(%0) {
              %1 = tfl.while(%0)
                cond(%2) {
                  %3 = call @test(%2)
                  yield %3
                }
                body(%4) {
                  %5 = call @step(%4)
                  yield %5
                }
              yield %1
            }

            func @step(%0) {
              %1 = tf.Mul(%0, %0)
              %2 = tf.Mul(%1, %1)
              yield %2
            }

            func @test(%0) {
              %1 = tf.Less(%0, f32(9.0))
              yield %1
            }
        "#]],
        );
    }

    #[test]
    fn a_sealed_region_bears_the_name_of_its_function() {
        check(
            |module| inline(module, RegionCalls::Seal),
            LOOP,
            expect![[r#"
            signature "s" = @main("x") -> ("y")

            func @main(%0) {
              %1 = tfl.while(%0)
                cond @test(%2) {
                  %3 = tf.Less(%2, f32(9.0))
                  yield %3
                }
                body @step(%4) {
                  %5 = tf.Mul(%4, %4)
                  %6 = tf.Mul(%5, %5)
                  yield %6
                }
              yield %1
            }
        "#]],
        );
    }

    #[test]
    fn exponential_growth_is_refused_before_it_happens() {
        let twice = |n: usize| format!("func @f{n}() {{ call @f{0}() call @f{0}() yield }}", n + 1);
        let input = format!(
            "signature \"s\" = @f0() -> () func @f90() {{ yield }} {}",
            (0..90).map(twice).collect::<String>()
        );
        let error = run(|module| inline(module, RegionCalls::Inline), &input).unwrap_err();
        assert!(
            error.to_string().contains("would exceed the limit"),
            "{error}"
        );
    }
}
