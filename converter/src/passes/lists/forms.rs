//! Decides the form of each list. Lists that flow into one another, a *family*, must share one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::{Dim, Dims, Shape};

use crate::ir::{Function, Kind, ListOp, OpId, Size, Value, VisibleSizes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// All elements have one shape, which is known where the list is made.
    Dense,
    /// Any other list, with the rank of its elements if they have one.
    Ragged(Option<usize>),
}

#[derive(Default)]
pub(super) struct Forms {
    /// A forest in which each family is a tree.
    parents: SecondaryMap<Value, Option<Value>>,
    /// By the root of each family: what all its elements have in common.
    elements: FxHashMap<Value, Shape>,
    /// By root, for the families that are not dense.
    ragged: FxHashMap<Value, Form>,
    /// For each `list.new` of a family that may be dense.
    sizes: FxHashMap<OpId, (Value, Vec<Size>)>,
}

/// What two shapes have in common.
fn common_shape(a: &Shape, b: &Shape) -> Shape {
    let (Some(a), Some(b)) = (a, b) else {
        return None;
    };
    if a.len() != b.len() {
        return None;
    }

    let common_dim = |(&a, &b): (&Dim, &Dim)| if a == b { a } else { Dim::Unknown };
    Some(a.iter().zip(b).map(common_dim).collect())
}

/// The lists that flow into the result at `slot` of an op.
fn sources(func: &Function, id: OpId, slot: usize) -> Vec<Value> {
    let op = &func[id];
    if !op.regions.is_empty() {
        return func.merged_into(id, slot);
    }
    let operands = op.operands.iter().copied();
    operands
        .filter(|&operand| func[operand].ty.list().is_some())
        .collect()
}

impl Forms {
    pub fn of(func: &Function) -> Self {
        let mut forms = Self::default();
        let mut lists = Vec::new();
        for op in func.ops_in(func.body) {
            for (slot, &result) in func[op].results.iter().enumerate() {
                let Some(list) = func[result].ty.list() else {
                    continue;
                };
                lists.push((result, list));
                for source in sources(func, op, slot) {
                    forms.unite(source, result);
                }
            }
        }

        for &(value, list) in &lists {
            if let Some(element) = &list.element {
                let root = forms.root(value);
                let common = forms
                    .elements
                    .entry(root)
                    .or_insert_with(|| element.clone());
                *common = common_shape(common, element);
            }
        }

        for (value, _) in lists {
            // A family that never gets an element may as well hold scalars.
            let root = forms.root(value);
            match forms.elements.entry(root).or_insert(Some(Dims::new())) {
                Some(dims) if !dims.contains(&Dim::Unknown) => {}
                _ => forms.make_ragged(value),
            }
        }

        VisibleSizes::walk(func, |op, visible| forms.find_sizes(func, op, visible));
        forms
    }

    pub fn of_list(&self, list: Value) -> Form {
        *self.ragged.get(&self.root(list)).unwrap_or(&Form::Dense)
    }

    pub fn has_ragged(&self) -> bool {
        !self.ragged.is_empty()
    }

    /// The shape of the elements of a new list, if it is dense.
    pub fn element_sizes(&self, new: OpId) -> Option<&[Size]> {
        let (list, sizes) = self.sizes.get(&new)?;
        match self.of_list(*list) {
            Form::Dense => Some(sizes),
            Form::Ragged(_) => None,
        }
    }

    fn root(&self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            value = parent;
        }
        value
    }

    fn unite(&mut self, a: Value, b: Value) {
        // Values are made in program order, so the older root keeps the trees shallow.
        let a = self.root(a);
        let b = self.root(b);
        if a != b {
            self.parents[a.max(b)] = Some(a.min(b));
        }
    }

    fn make_ragged(&mut self, list: Value) {
        let root = self.root(list);
        let rank = self.elements[&root].as_ref().map(|dims| dims.len());
        self.ragged.insert(root, Form::Ragged(rank));
    }

    /// A dense list needs the sizes of its elements where it is made.
    fn find_sizes(&mut self, func: &Function, id: OpId, visible: &VisibleSizes) {
        let op = &func[id];
        let declares_sizes = op.operands.len() > 1;
        if !matches!(op.kind, Kind::List(ListOp::New(_))) || declares_sizes {
            return;
        }

        let list = op.results[0];
        let element = self.elements[&self.root(list)].as_ref();
        if let Some(sizes) = element.and_then(|dims| visible.of(dims)) {
            self.sizes.insert(id, (list, sizes));
        } else {
            self.make_ragged(list);
        }
    }
}

/// Moves each new list down to its first use, where more sizes are known.
pub(super) fn sink_new_lists(func: &mut Function) {
    for region in func.regions_in(func.body) {
        // The op of each new list that has had no use yet.
        let mut waiting = FxHashMap::default();
        let mut ops = Vec::new();
        for &id in &func[region].ops {
            let op = &func[id];
            // Walking all inner regions is worth it only while something waits.
            if !waiting.is_empty() {
                let inner_uses = op.regions.iter().flat_map(|&inner| func.uses_in(inner));
                for used in op.operands.iter().copied().chain(inner_uses) {
                    ops.extend(waiting.remove(&used));
                }
            }

            if let Kind::List(ListOp::New(_)) = op.kind {
                waiting.insert(op.results[0], id);
            } else {
                ops.push(id);
            }
        }

        for yielded in &func[region].yields {
            ops.extend(waiting.remove(yielded));
        }
        func[region].ops = ops;
    }
}
