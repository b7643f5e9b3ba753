//! Lets signatures that compute the same thing use one function, and so one subgraph.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Module, OpId, RegionId, Value};

pub(crate) fn dedup_signatures(module: &mut Module) {
    for index in 1..module.signatures.len() {
        let (earlier, rest) = module.signatures.split_at_mut(index);
        let own = &module.functions[&rest[0].function];
        let mut others = earlier.iter().map(|signature| &signature.function);
        if let Some(twin) = others.find(|&other| are_alike(&module.functions[other], own)) {
            rest[0].function = twin.clone();
        }
    }

    let signatures = &module.signatures;
    module.functions.retain(|name, _| {
        signatures
            .iter()
            .any(|signature| signature.function == *name)
    });
}

fn are_alike(left: &Function, right: &Function) -> bool {
    Comparison {
        left,
        right,
        twins: FxHashMap::default(),
    }
    .regions(left.body, right.body)
}

struct Comparison<'a> {
    left: &'a Function,
    right: &'a Function,
    /// The right value that is defined where each left one is.
    twins: FxHashMap<Value, Value>,
}

impl Comparison<'_> {
    fn definitions(&mut self, left: &[Value], right: &[Value]) -> bool {
        self.twins
            .extend(left.iter().zip(right).map(|(&a, &b)| (a, b)));
        left.len() == right.len()
            && left
                .iter()
                .zip(right)
                .all(|(&a, &b)| self.left[a].ty == self.right[b].ty)
    }

    fn uses(&self, left: &[Value], right: &[Value]) -> bool {
        let is_same = |(&a, &b): (&Value, &Value)| match self.left.constant(a) {
            Some(constant) => self.right.constant(b) == Some(constant),
            None => self.twins.get(&a) == Some(&b),
        };
        left.len() == right.len() && left.iter().zip(right).all(is_same)
    }

    fn regions(&mut self, left: RegionId, right: RegionId) -> bool {
        let (left, right) = (&self.left[left], &self.right[right]);
        self.definitions(&left.args, &right.args)
            && left.ops.len() == right.ops.len()
            && left
                .ops
                .iter()
                .zip(&right.ops)
                .all(|(&a, &b)| self.ops(a, b))
            && self.uses(&left.yields, &right.yields)
    }

    fn ops(&mut self, left: OpId, right: OpId) -> bool {
        let (left, right) = (&self.left[left], &self.right[right]);

        // Each signature has a stream of random numbers, or an operator's state, of its own.
        left.kind == right.kind
            && !left.kind.has_private_state()
            && self.uses(&left.operands, &right.operands)
            && left
                .regions
                .iter()
                .zip(&right.regions)
                .all(|(&a, &b)| self.regions(a, b))
            && self.definitions(&left.results, &right.results)
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::check;

    #[test]
    fn only_equal_functions_are_shared() {
        let input = r#"
            signature "a" = @a("x") -> ("y")  signature "b" = @b("x") -> ("y")  signature "c" = @c("in") -> ("out")
            func @a(%x: f32) { %y = tf.Mul(%x, f32(2.0)) at "one"; yield %y }
            func @b(%x: f32) { %y = tf.Mul(%x, f32(3.0)); yield %y }
            func @c(%x: f32) { %y = tf.Mul(%x, f32(2.0)) at "other"; yield %y }"#;
        check(
            dedup_signatures,
            input,
            expect![[r#"
            signature "a" = @a("x") -> ("y")
            signature "b" = @b("x") -> ("y")
            signature "c" = @a("in") -> ("out")

            func @a(%0: f32) {
              %1 = tf.Mul(%0, f32(2.0)) at "one"
              yield %1
            }

            func @b(%0: f32) {
              %1 = tf.Mul(%0, f32(3.0))
              yield %1
            }
        "#]],
        );
    }
}
