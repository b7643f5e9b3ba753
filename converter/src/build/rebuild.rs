//! Passes that build a new function from an old one, op by op.
//!
//! Whatever such a pass leaves alone goes through the builder again, so its types and folding
//! follow from what the pass changed. Ops that end up unused stay until `prune`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use tflconv_schema::{Dim, Op, Shape};

use super::control::LoopMemo;
use super::{Builder, Part, Side};
use crate::error::{Result, bail};
use crate::ir::{
    ControlFlow, Function, Kind, ListOp, OpData, OpId, RegionId, Size, Type, Value, Values,
};

/// Emits what stands for one old op and defines its results, or calls [`Rebuilder::copy`].
type Rewrite<'a> = &'a dyn Fn(&mut Rebuilder, &mut Builder, OpId) -> Result<()>;

/// Turns the condition of a loop or a branch into a `bool` scalar.
type AsCondition = fn(&mut Builder, Value) -> Result<Value>;

/// Builds a function that has the arguments of `old` and whatever `rewrite` makes of its ops.
pub(crate) fn rebuild(
    old: &Function,
    rewrite: impl Fn(&mut Rebuilder, &mut Builder, OpId) -> Result<()>,
) -> Result<Function> {
    let mut b = Builder::replacing(old);
    let mut rebuilder = Rebuilder::new(old, &rewrite);

    let types = old[old.body]
        .args
        .iter()
        .map(|&arg| old[arg].ty.without_symbols());
    let arguments: Values = types.map(|ty| b.argument(ty)).collect();
    let results = rebuilder.replay(&mut b, old.body, &arguments)?;
    Ok(b.finish(&results))
}

pub(crate) struct Rebuilder<'a> {
    pub old: &'a Function,
    rewrite: Rewrite<'a>,
    /// What stands for each old value: one new value, unless the pass splits it into several.
    new: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    memos: FxHashMap<(OpId, usize), LoopMemo>,
}

impl<'a> Rebuilder<'a> {
    pub fn new(old: &'a Function, rewrite: Rewrite<'a>) -> Self {
        Self {
            old,
            rewrite,
            new: SecondaryMap::new(),
            memos: FxHashMap::default(),
        }
    }

    pub fn define(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.new[old] = smallvec![new];
        }
    }

    /// Lets several new values stand for one old one. Loops and branches carry them all.
    pub fn define_parts(&mut self, old: Value, parts: &[Value]) {
        self.new[old] = parts.into();
    }

    pub fn value(&self, b: &mut Builder, old: Value) -> Value {
        self.values(b, &[old])[0]
    }

    /// All that stands for the old values, in order.
    pub fn values(&self, b: &mut Builder, old: &[Value]) -> Values {
        let mut new = Values::new();
        for &value in old {
            match self.old.constant(value) {
                Some(constant) => new.push(b.literal(constant.clone())),
                None => new.extend_from_slice(&self.new[value]),
            }
        }
        new
    }

    /// As [`Rebuilder::replay`], where several values may stand for each argument.
    pub fn replay_on_parts(
        &mut self,
        b: &mut Builder,
        region: RegionId,
        arguments: &[Values],
    ) -> Result<Values> {
        let region = &self.old[region];
        for (&old, parts) in region.args.iter().zip(arguments) {
            self.define_parts(old, parts);
        }
        self.replay_ops(b, &region.ops)?;
        Ok(self.values(b, &region.yields))
    }

    /// Sizes that the old function has, as a vector.
    pub fn sizes(&self, b: &mut Builder, sizes: &[Size]) -> Result<Value> {
        let mut scalars = Values::new();
        for &size in sizes {
            scalars.push(match size {
                Size::Known(size) => b.int(size),
                Size::Like(tensor, axis) => {
                    let tensor = self.value(b, tensor);
                    b.size_on(tensor, axis as i64)?
                }
            });
        }
        b.vector(&scalars)
    }

    /// Rewrites the ops of an old region in place, on the given arguments, and returns what it yields.
    pub fn replay(
        &mut self,
        b: &mut Builder,
        region: RegionId,
        arguments: &[Value],
    ) -> Result<Values> {
        let region = &self.old[region];
        self.define(&region.args, arguments);
        self.replay_ops(b, &region.ops)?;
        Ok(self.values(b, &region.yields))
    }

    pub fn replay_ops(&mut self, b: &mut Builder, ops: &[OpId]) -> Result<()> {
        let origin = b.origin.clone();
        for &op in ops {
            b.origin = self.old[op].origin.clone();
            (self.rewrite)(self, b, op)?;
        }
        b.origin = origin;
        Ok(())
    }

    /// Emits an old op unchanged, on the new operands. The ops of its regions are rewritten.
    pub fn copy(&mut self, b: &mut Builder, id: OpId) -> Result<()> {
        let op = &self.old[id];
        if !op.regions.is_empty() {
            return self.copy_control_flow(b, id, |_, condition| Ok(condition));
        }

        let operands = self.values(b, &op.operands);
        let results = self
            .emit_like(b, op, &operands)
            .map_err(|error| error.within(&op.origin))?;
        self.define(&op.results, &results);
        Ok(())
    }

    /// Emits what an old op without regions does, on `operands`.
    pub fn emit_like(&self, b: &mut Builder, op: &OpData, operands: &[Value]) -> Result<Values> {
        let declared = || {
            op.results
                .iter()
                .map(|&result| self.old[result].ty.without_symbols())
        };
        match &op.kind {
            Kind::Tfl(builtin) if *builtin != Op::ReadVariable => {
                b.emit_all(builtin.clone(), operands)
            }
            Kind::Quantized(builtin) if *builtin != Op::ReadVariable => {
                b.emit_quantized(builtin.clone(), operands, &declared().collect::<Vec<_>>())
            }
            Kind::List(list_op) => {
                let element = element_read(*list_op, &self.old[op.results[0]].ty);
                b.list_expecting(*list_op, operands, &element)
            }
            Kind::Check(message) => Ok(smallvec![b.check(
                operands[0],
                operands[1],
                message.clone()
            )?]),
            // The others have no shape rule.
            kind => Ok(b.append(kind.clone(), operands, declared())),
        }
    }

    /// Copies a loop or a branch, whose condition goes through `as_condition`.
    pub fn copy_control_flow(
        &mut self,
        b: &mut Builder,
        id: OpId,
        as_condition: AsCondition,
    ) -> Result<()> {
        match self.old.control_flow(id).expect("the op has regions") {
            ControlFlow::While { cond, body } => self.copy_loop(b, id, [cond, body], as_condition),
            ControlFlow::If { then, otherwise } => {
                self.copy_branch(b, id, [then, otherwise], as_condition)
            }
        }
    }

    fn copy_branch(
        &mut self,
        b: &mut Builder,
        id: OpId,
        [then, otherwise]: [RegionId; 2],
        as_condition: AsCondition,
    ) -> Result<()> {
        let old = self.old;
        let condition = self.value(b, old[id].operands[0]);
        let condition = as_condition(b, condition)?;
        let is_inlined = b.constant(condition).is_some();

        let mut last_built = then;
        let results = b.branch(condition, |b, side| {
            last_built = if side == Side::Then { then } else { otherwise };
            if !is_inlined {
                b.seal(old[last_built].sealed_as.clone());
            }
            self.replay(b, last_built, &[])
        })?;

        self.regroup(&old[id].results, &old[last_built].yields, &results);
        Ok(())
    }

    fn copy_loop(
        &mut self,
        b: &mut Builder,
        id: OpId,
        [cond, body]: [RegionId; 2],
        as_condition: AsCondition,
    ) -> Result<()> {
        let old = self.old;
        let op = &old[id];
        let inits = self.values(b, &op.operands);

        let results = self.build_loop(b, id, &inits, |this, b, part, arguments| {
            let region = &old[if part == Part::Cond { cond } else { body }];
            this.regroup(&region.args, &op.operands, arguments);
            b.seal(region.sealed_as.clone());
            this.replay_ops(b, &region.ops)?;

            let yields = this.values(b, &region.yields);
            match (part, &yields[..]) {
                (Part::Body, _) => Ok(yields),
                (Part::Cond, &[verdict]) => Ok(smallvec![as_condition(b, verdict)?]),
                (Part::Cond, _) => bail!("a loop's condition must be one value"),
            }
        })?;

        self.regroup(&op.results, &op.operands, &results);
        Ok(())
    }

    /// Builds a loop that stands for the old loop `id`. `fill` may be called several times for each part.
    pub fn build_loop(
        &mut self,
        b: &mut Builder,
        id: OpId,
        inits: &[Value],
        fill: impl FnMut(&mut Self, &mut Builder, Part, &[Value]) -> Result<Values>,
    ) -> Result<Values> {
        self.build_nested_loop(b, (id, 0), inits, fill)
    }

    /// As [`Rebuilder::build_loop`], for one of several numbered loops that stand for an old one together.
    pub fn build_nested_loop(
        &mut self,
        b: &mut Builder,
        id: (OpId, usize),
        inits: &[Value],
        mut fill: impl FnMut(&mut Self, &mut Builder, Part, &[Value]) -> Result<Values>,
    ) -> Result<Values> {
        let mut memo = self.memos.remove(&id).unwrap_or_default();
        let results = b.loop_with_memo(inits, &mut memo, &mut |b, part, arguments| {
            fill(self, b, part, arguments)
        });
        self.memos.insert(id, memo);
        results
    }

    /// Defines each of `old` by as many of `new` as stand for its counterpart in `like`.
    fn regroup(&mut self, old: &[Value], like: &[Value], mut new: &[Value]) {
        for (&old, &like) in old.iter().zip(like) {
            // A constant has no entry, and stands for itself.
            let (parts, rest) = new.split_at(self.new[like].len().max(1));
            self.define_parts(old, parts);
            new = rest;
        }
    }
}

/// The shape of the elements that a list op read, going by the type of its result.
fn element_read(op: ListOp, result: &Type) -> Shape {
    let dims = result.tensor()?.shape.as_ref()?;
    match op {
        ListOp::Stack | ListOp::Gather => Some(dims.get(1..)?.into()),
        ListOp::ElementShape => Some(smallvec![Dim::Unknown; dims.first()?.known()? as usize]),
        _ => Some(dims.clone()),
    }
}
