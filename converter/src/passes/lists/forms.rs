//! Decides the form of each list. Lists that flow into one another, a *family*, must share one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::{Dim, Shape};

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

impl Forms {
    pub fn of(func: &Function) -> Self {
        let mut forms = Self::default();
        let ops = func.ops_in(func.body);
        ops.iter().for_each(|&op| forms.unite_across(func, op));
        let lists = ops
            .iter()
            .flat_map(|&op| &func[op].results)
            .filter_map(|&value| Some((value, func[value].ty.list()?)));
        for (value, list) in lists.clone() {
            let (root, Some(element)) = (forms.root(value), &list.element) else {
                continue;
            };
            let common = forms
                .elements
                .entry(root)
                .or_insert_with(|| element.clone());
            let pairs = common
                .take()
                .zip(element.as_ref())
                .filter(|(a, b)| a.len() == b.len());
            *common = pairs.map(|(a, b)| {
                a.iter()
                    .zip(b)
                    .map(|(&a, &b)| if a == b { a } else { Dim::Unknown })
                    .collect()
            });
        }
        for (value, _) in lists {
            match forms
                .elements
                .entry(forms.root(value))
                .or_insert(Some(Default::default()))
            {
                Some(dims) if !dims.contains(&Dim::Unknown) => {}
                _ => forms.make_ragged(value),
            }
        }
        VisibleSizes::walk(func, |op, visible| forms.find_sizes(func, op, visible));
        forms
    }

    pub fn of_list(&self, list: Value) -> Form {
        self.ragged
            .get(&self.root(list))
            .copied()
            .unwrap_or(Form::Dense)
    }

    /// The shape of the elements of a new list, if it is dense.
    pub fn element_sizes(&self, new: OpId) -> Option<&[Size]> {
        self.sizes
            .get(&new)
            .filter(|(list, _)| self.of_list(*list) == Form::Dense)
            .map(|(_, sizes)| &sizes[..])
    }

    fn root(&self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            value = parent;
        }
        value
    }

    fn unite(&mut self, a: Value, b: Value) {
        // Values are made in program order, so the older root keeps the trees shallow.
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[a.max(b)] = Some(a.min(b));
        }
    }

    fn unite_across(&mut self, func: &Function, id: OpId) {
        let op = &func[id];
        for (slot, &result) in op
            .results
            .iter()
            .enumerate()
            .filter(|(_, result)| func[**result].ty.list().is_some())
        {
            let sources = match (func.as_loop(id), &op.kind) {
                (Some(parts), _) => vec![
                    parts.inits[slot],
                    parts.cond.args[slot],
                    parts.body.args[slot],
                    parts.body.yields[slot],
                ],
                (_, Kind::If) => op
                    .regions
                    .iter()
                    .map(|&region| func[region].yields[slot])
                    .collect(),
                _ => op
                    .operands
                    .first()
                    .copied()
                    .filter(|&list| func[list].ty.list().is_some())
                    .into_iter()
                    .collect(),
            };
            sources
                .into_iter()
                .for_each(|source| self.unite(source, result));
        }
    }

    fn make_ragged(&mut self, list: Value) {
        let root = self.root(list);
        self.ragged.insert(
            root,
            Form::Ragged(self.elements[&root].as_ref().map(|dims| dims.len())),
        );
    }

    /// A dense list needs the sizes of its elements where it is made.
    fn find_sizes(&mut self, func: &Function, op: OpId, visible: &VisibleSizes) {
        let (Kind::List(ListOp::New(_)), [_], &[list]) = (
            &func[op].kind,
            &func[op].operands[..],
            &func[op].results[..],
        ) else {
            return;
        };
        match self.elements[&self.root(list)]
            .as_ref()
            .and_then(|dims| visible.of(dims))
        {
            Some(sizes) => _ = self.sizes.insert(op, (list, sizes)),
            None => self.make_ragged(list),
        }
    }
}

/// Moves each new list down to its first use, where more sizes are known.
pub(super) fn sink_new_lists(func: &mut Function) {
    for region in func.regions_in(func.body) {
        let mut waiting = FxHashMap::default();
        let mut ops = Vec::new();
        for &id in &func[region].ops {
            if !waiting.is_empty() {
                let inner = func[id]
                    .regions
                    .iter()
                    .flat_map(|&inner| func.uses_in(inner));
                ops.extend(
                    func[id]
                        .operands
                        .iter()
                        .copied()
                        .chain(inner)
                        .filter_map(|used| waiting.remove(&used)),
                );
            }
            match func[id].kind {
                Kind::List(ListOp::New(_)) => _ = waiting.insert(func[id].results[0], id),
                _ => ops.push(id),
            }
        }
        ops.extend(
            func[region]
                .yields
                .iter()
                .filter_map(|yielded| waiting.remove(yielded)),
        );
        func[region].ops = ops;
    }
}
