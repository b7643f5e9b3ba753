//! Functions, and the ops, values and regions in them.

use std::fmt;
use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use tflconv_schema::{Class, Op, Role};

use super::{Constant, FoldBudget, Kind, Name, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OpId(u32);
entity_impl!(OpId, "op");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RegionId(u32);
entity_impl!(RegionId, "region");

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// Its arguments are the function's, and it yields the function's results.
    pub body: RegionId,
    pub fold_budget: FoldBudget,
    ops: PrimaryMap<OpId, OpData>,
    values: PrimaryMap<Value, ValueData>,
    regions: PrimaryMap<RegionId, Region>,
    /// Equal constants are one value.
    constants: FxHashMap<Constant, Value>,
}

#[derive(Clone, Debug)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub def: Def,
}

#[derive(Clone, Debug)]
pub(crate) enum Def {
    Result(OpId),
    Argument(RegionId),
    Constant(Box<Constant>),
}

#[derive(Clone, Debug)]
pub(crate) struct OpData {
    pub kind: Kind,
    pub operands: Values,
    pub results: Values,
    pub regions: SmallVec<[RegionId; 2]>,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub args: Vec<Value>,
    pub ops: Vec<OpId>,
    pub yields: Vec<Value>,
    /// The function that this region stands for, if the user wants it kept whole and under its name.
    pub sealed_as: Option<Name>,
}

/// The node of the source that an op comes from, and the function or loop frame around that node.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub node: Option<Name>,
    pub function: Option<Name>,
}

impl Origin {
    pub fn of_node(node: impl Into<Name>) -> Self {
        Self {
            node: Some(node.into()),
            function: None,
        }
    }

    /// The node's name, or nothing.
    pub fn name(&self) -> &str {
        self.node.as_deref().unwrap_or_default()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.node {
            Some(node) => write!(f, "node {node:?}")?,
            None => f.write_str("an unnamed node")?,
        }
        match &self.function {
            Some(function) => write!(f, " in {function:?}"),
            None => Ok(()),
        }
    }
}

/// The regions of a loop or a branch, by name.
#[derive(Clone, Copy)]
pub(crate) enum ControlFlow {
    While { cond: RegionId, body: RegionId },
    If { then: RegionId, otherwise: RegionId },
}

/// The parts of a `tfl.while`. A *slot* is the position of one loop value in all of these lists.
#[derive(Clone, Copy)]
pub(crate) struct Loop<'a> {
    pub cond_region: RegionId,
    pub body_region: RegionId,
    pub inits: &'a [Value],
    pub cond: &'a Region,
    pub body: &'a Region,
    pub results: &'a [Value],
}

impl Loop<'_> {
    pub fn slots(&self) -> std::ops::Range<usize> {
        0..self.inits.len()
    }

    pub fn is_sealed(&self) -> bool {
        self.body.sealed_as.is_some()
    }
}

impl Default for Function {
    fn default() -> Self {
        let mut regions = PrimaryMap::new();
        let body = regions.push(Region::default());
        Self {
            body,
            fold_budget: FoldBudget::default(),
            ops: PrimaryMap::new(),
            values: PrimaryMap::new(),
            regions,
            constants: FxHashMap::default(),
        }
    }
}

impl Function {
    /// An empty function with room for all that `old` has, and with what is left of its budget.
    pub fn replacing(old: &Self) -> Self {
        Self {
            fold_budget: old.fold_budget,
            ops: PrimaryMap::with_capacity(old.ops.len()),
            values: PrimaryMap::with_capacity(old.values.len()),
            constants: FxHashMap::with_capacity_and_hasher(old.constants.len(), FxBuildHasher),
            ..Self::default()
        }
    }

    /// Whether there never was a loop or a branch, so that no walk need look for one.
    pub fn is_flat(&self) -> bool {
        self.regions.len() == 1
    }

    /// This also sees loops that were removed, and is much quicker than a walk.
    pub fn ever_had_loop(&self) -> bool {
        !self.is_flat() && self.ops.values().any(|op| matches!(op.kind, Kind::While))
    }

    pub fn add_region(&mut self) -> RegionId {
        self.regions.push(Region::default())
    }

    pub fn add_argument(&mut self, region: RegionId, ty: Type) -> Value {
        let value = self.values.push(ValueData {
            ty,
            def: Def::Argument(region),
        });
        self[region].args.push(value);
        value
    }

    pub fn add_result(&mut self, op: OpId, ty: Type) -> Value {
        let value = self.values.push(ValueData {
            ty,
            def: Def::Result(op),
        });
        self[op].results.push(value);
        value
    }

    pub fn add_constant(&mut self, constant: Constant) -> Value {
        *self
            .constants
            .entry(constant)
            .or_insert_with_key(|constant| {
                let def = Def::Constant(Box::new(constant.clone()));
                self.values.push(ValueData {
                    ty: constant.ty(),
                    def,
                })
            })
    }

    /// Makes an op that is in no region yet.
    pub fn new_op(
        &mut self,
        kind: Kind,
        operands: &[Value],
        result_types: impl IntoIterator<Item = Type>,
        origin: Origin,
    ) -> OpId {
        let op = self.ops.push(OpData {
            kind,
            operands: operands.into(),
            results: Values::new(),
            regions: SmallVec::new(),
            origin,
        });
        for ty in result_types {
            self.add_result(op, ty);
        }
        op
    }

    /// Makes an op at the end of `region`.
    pub fn append(
        &mut self,
        region: RegionId,
        kind: Kind,
        operands: &[Value],
        result_types: impl IntoIterator<Item = Type>,
        origin: Origin,
    ) -> OpId {
        let op = self.new_op(kind, operands, result_types, origin);
        self[region].ops.push(op);
        op
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        if let Def::Constant(constant) = &self[value].def {
            Some(constant)
        } else {
            None
        }
    }

    /// All constants that were ever added, in no order.
    pub fn constants(&self) -> impl Iterator<Item = &Constant> {
        self.constants.keys()
    }

    /// All values that were ever added, which is a measure of the function's memory.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The most ops that any one region has.
    pub fn longest_region(&self) -> usize {
        self.regions
            .values()
            .map(|region| region.ops.len())
            .max()
            .unwrap_or(0)
    }

    /// The op that has `value` among its results.
    pub fn producer(&self, value: Value) -> Option<OpId> {
        if let Def::Result(op) = self[value].def {
            Some(op)
        } else {
            None
        }
    }

    /// The builtin that has `value` among its results, with its operands.
    pub fn builtin(&self, value: Value) -> Option<(&Op, &[Value])> {
        let op = &self[self.producer(value)?];
        Some((op.kind.as_tfl()?, &op.operands))
    }

    /// The kind of an op that applies `op` to `operands`, and whose results have the given types.
    pub fn builtin_kind<'a>(
        &self,
        op: Op,
        operands: &[Value],
        mut results: impl Iterator<Item = &'a Type>,
    ) -> Kind {
        let is_conversion = matches!(op, Op::Quantize { .. } | Op::Dequantize);
        let reads_quantized = !op.is(Class::Measures)
            && operands
                .iter()
                .any(|&x| self[x].ty.quant_params().is_some());
        if is_conversion || reads_quantized || results.any(|ty| ty.quant_params().is_some()) {
            Kind::Quantized(op)
        } else {
            Kind::Tfl(op)
        }
    }

    /// Whether the operand at `position` is an optional one that is absent, for which the IR has an empty constant.
    pub fn is_absent(&self, op: &Op, operands: &[Value], position: usize) -> bool {
        let is_parameter = matches!(op.role(position), Some(Role::Weights | Role::Bias));
        let is_empty = self
            .constant(operands[position])
            .is_some_and(|data| data.count() == 0);
        is_parameter && is_empty && op.is_optional(position)
    }

    pub fn control_flow(&self, op: OpId) -> Option<ControlFlow> {
        match (&self[op].kind, &self[op].regions[..]) {
            (Kind::While, &[cond, body]) => Some(ControlFlow::While { cond, body }),
            (Kind::If, &[then, otherwise]) => Some(ControlFlow::If { then, otherwise }),
            _ => None,
        }
    }

    /// The condition and the body of an op that must be a loop.
    pub fn loop_regions(&self, op: OpId) -> (RegionId, RegionId) {
        let parts = self.as_loop(op).expect("the op is a loop");
        (parts.cond_region, parts.body_region)
    }

    pub fn as_loop(&self, op: OpId) -> Option<Loop<'_>> {
        let ControlFlow::While { cond, body } = self.control_flow(op)? else {
            return None;
        };
        Some(Loop {
            cond_region: cond,
            body_region: body,
            inits: &self[op].operands,
            cond: &self[cond],
            body: &self[body],
            results: &self[op].results,
        })
    }

    /// `root` and the regions within it, outer before inner.
    pub fn regions_in(&self, root: RegionId) -> Vec<RegionId> {
        let mut found = vec![root];
        if self.is_flat() {
            return found;
        }

        let mut next = 0;
        while let Some(&region) = found.get(next) {
            found.extend(self[region].ops.iter().flat_map(|&op| &self[op].regions));
            next += 1;
        }
        found
    }

    /// The ops within `root` at any depth, in the order of the text: each before those of its regions.
    pub fn ops_in(&self, root: RegionId) -> Vec<OpId> {
        if self.is_flat() {
            return self[root].ops.clone();
        }

        // A stack, and not recursion: ops are pushed in reverse, so that they come off in order.
        let mut found = Vec::new();
        let mut pending: Vec<OpId> = self[root].ops.iter().rev().copied().collect();
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(
                self[op]
                    .regions
                    .iter()
                    .rev()
                    .flat_map(|&region| self[region].ops.iter().rev()),
            );
        }
        found
    }

    /// Every read of a value within `root`, as an operand or a yield.
    pub fn uses_in(&self, root: RegionId) -> impl Iterator<Item = Value> {
        self.regions_in(root).into_iter().flat_map(|region| {
            let operands = self[region].ops.iter().flat_map(|&op| &self[op].operands);
            operands.chain(&self[region].yields).copied()
        })
    }
}

macro_rules! index_arenas {
    ($($arena:ident: $id:ty => $data:ty),*) => {$(
        impl Index<$id> for Function {
            type Output = $data;

            fn index(&self, id: $id) -> &$data {
                &self.$arena[id]
            }
        }

        impl IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $data {
                &mut self.$arena[id]
            }
        }
    )*};
}
index_arenas!(ops: OpId => OpData, values: Value => ValueData, regions: RegionId => Region);
