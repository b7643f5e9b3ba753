//! Replaces calls by the ops of their functions, and drops the functions that nothing calls any more.
//!
//! ```text
//! body(%0) { %1 = call @step(%0); yield %1 }      body(%0) { %1 = tf.Tanh(%0); yield %1 }
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::error::{Result, bail, ensure};
use crate::ir::{
    Attr, Copier, Function, Kind, MAX_NESTING, Module, Name, OpData, RegionId, Values,
};

/// How deeply calls, loops and branches may nest together.
const MAX_DEPTH: usize = 4 * MAX_NESTING;
/// Inlining may give this many ops, and `GROWTH` more for each op in the file.
const ALLOWANCE: usize = 1 << 19;
const GROWTH: usize = 8;

/// What happens to the call that `legalize` put in each region. All other calls are always inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegionCalls {
    Inline,
    Keep,
    /// Inlined, but the region takes the function's name and is left whole by later passes.
    Seal,
}

pub(crate) fn inline(module: &mut Module, region_calls: RegionCalls) -> Result<()> {
    let mut pending: Vec<Name> = module
        .signatures
        .iter()
        .map(|signature| signature.function.clone())
        .collect();
    let has_calls = |func: &Function| {
        func.ops_in(func.body)
            .into_iter()
            .any(|op| callee(&func[op].kind).is_some())
    };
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
        let source = &module.functions[&name];
        let mut inliner = Inliner {
            module,
            region_calls,
            target: Function::default(),
            kept: &mut pending,
        };
        let mut copier = Copier::new(source);
        let body = inliner.target.body;
        copier.arguments(&mut inliner.target, source.body, body);
        inliner.target[body].yields = inliner.copy(&mut copier, source.body, body)?.into_vec();
        functions.insert(name, inliner.target);
    }
    module.functions = functions;
    Ok(())
}

fn callee(kind: &Kind) -> Option<&Name> {
    match kind {
        Kind::Call(name) => Some(name),
        Kind::Tf(op) if &*op.name == "PartitionedCall" => match op.attr("f") {
            Some(Attr::Function(name)) => Some(name),
            _ => None,
        },
        _ => None,
    }
}

struct Inliner<'a> {
    module: &'a Module,
    region_calls: RegionCalls,
    target: Function,
    /// The functions that calls which stay refer to.
    kept: &'a mut Vec<Name>,
}

impl Inliner<'_> {
    /// Appends the ops of `from` to `to`, and returns what stands for its yields.
    fn copy(&mut self, copier: &mut Copier, from: RegionId, to: RegionId) -> Result<Values> {
        let source = copier.source;
        for &id in &source[from].ops {
            let op = &source[id];
            let policy = if matches!(op.kind, Kind::Call(_)) {
                self.region_calls
            } else {
                RegionCalls::Inline
            };
            let Some(name) = callee(&op.kind).filter(|_| policy != RegionCalls::Keep) else {
                self.kept.extend(callee(&op.kind).cloned());
                let new = copier.op(&mut self.target, to, id);
                for (&from, to) in op.regions.iter().zip(self.target[new].regions.clone()) {
                    self.target[to].yields = self.copy(copier, from, to)?.into_vec();
                }
                continue;
            };
            let func = &self.module.functions[name];
            let body = &func[func.body];
            let fits =
                body.args.len() == op.operands.len() && body.yields.len() >= op.results.len();
            ensure!(
                fits,
                "{}: its inputs and outputs do not match those of the function {name:?}",
                op.origin
            );
            if policy == RegionCalls::Seal {
                self.target[to].sealed_as = Some(name.clone());
            }
            let mut inner = Copier::new(func);
            inner.define(&body.args, &copier.values(&mut self.target, &op.operands));
            let results = self.copy(&mut inner, func.body, to)?;
            copier.define(&op.results, &results);
        }
        Ok(copier.values(&mut self.target, &source[from].yields))
    }
}

/// Refuses at once what would take too much stack or memory to inline.
fn check_size(module: &Module, entries: &[Name]) -> Result<()> {
    let own: usize = module
        .functions
        .values()
        .flat_map(|func| {
            func.ops_in(func.body)
                .into_iter()
                .map(|op| weight(&func[op]))
        })
        .sum();
    let limit = ALLOWANCE + GROWTH * own;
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
        None if depth > MAX_DEPTH => Extent::default(),
        None => {
            known.insert(name, None);
            let mut total = Extent::default();
            for op in func.ops_in(func.body) {
                let inner = callee(&func[op].kind)
                    .map(|name| extent(module, name, depth + 1, known))
                    .transpose()?;
                let inner = inner.unwrap_or_default();
                total = Extent {
                    ops: total
                        .ops
                        .saturating_add(inner.ops)
                        .saturating_add(weight(&func[op])),
                    depth: total.depth.max(inner.depth + 1),
                };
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
        func @step(%x) { %y = tf.PartitionedCall(%x) {f = @square}; %z = tf.PartitionedCall(%y) {f = @square}; yield %z }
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
