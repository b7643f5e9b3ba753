//! Turns lists of lists, which the gradients of nested loops keep, into plain lists.
//!
//! The elements of all inner lists lie end to end in one *store*, which only grows. The outer list holds a *span*
//! for each inner one: its start in the store, and its length. If the inner lists hold lists too, the store is such
//! a pair in turn. So a list of depth `d` has `d + 1` *parts*: `d` lists of spans, and one of tensors.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use crate::error::{Result, bail, ensure};
use crate::ir::{
    Attr, Constant, ControlFlow, Function, Kind, MAX_NESTING, OpData, OpId, Origin, RegionId,
    Replacements, SourceOp, Type, Value, Values,
};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Nesting {
    /// Zero for a list of tensors.
    depth: usize,
    dtype: DType,
}

pub(super) fn flatten(func: &mut Function) -> Result<()> {
    let ops = func.ops_in(func.body);
    if !ops
        .iter()
        .any(|&op| element_type(&func[op]) == Some(DType::Variant))
    {
        return Ok(());
    }

    let body = func.body;
    let mut flattener = Flattener {
        nestings: nestings(func, &ops)?,
        func,
        stores: FxHashMap::default(),
        replacements: Replacements::default(),
        region: body,
        origin: Origin::default(),
    };
    flattener.region(body)?;
    flattener.func.replace_uses(body, &flattener.replacements);
    Ok(())
}

fn element_type(op: &OpData) -> Option<DType> {
    match op.kind.as_tf()?.attr("element_dtype")? {
        Attr::Type(dtype) => Some(*dtype),
        _ => None,
    }
}

/// The lists among the operands and results of an op, and the element that it writes or reads.
fn lists_and_element(op: &OpData) -> (Vec<Value>, Option<Value>) {
    let (operand, result) = (
        |at: usize| op.operands.get(at).copied(),
        |at: usize| op.results.get(at).copied(),
    );
    let (lists, element) = match op.kind.as_tf().map_or("", |op| &op.name) {
        "EmptyTensorList" | "TensorListReserve" | "TensorListFromTensor" => {
            ([result(0), None], None)
        }
        "TensorListStack" | "TensorListGather" => ([operand(0), None], None),
        "TensorListResize" => ([operand(0), result(0)], None),
        "TensorListPushBack" => ([operand(0), result(0)], operand(1)),
        "TensorListSetItem" => ([operand(0), result(0)], operand(2)),
        "TensorListPopBack" => ([operand(0), result(0)], result(1)),
        "TensorListGetItem" => ([operand(0), None], result(0)),
        _ => ([None, None], None),
    };
    (lists.into_iter().flatten().collect(), element)
}

/// An op on a list of lists says only that its elements are variants. So the types spread from the innermost lists.
fn nestings(func: &Function, ops: &[OpId]) -> Result<FxHashMap<Value, Nesting>> {
    // For each value, others whose depth exceeds its own by so much.
    let mut links = FxHashMap::<Value, Vec<(Value, isize)>>::default();
    let mut link = |inner: Value, outer: Value, levels: isize| {
        links.entry(inner).or_default().push((outer, levels));
        links.entry(outer).or_default().push((inner, -levels));
    };

    let mut pending = VecDeque::new();
    for &id in ops {
        let op = &func[id];
        for (slot, &result) in op.results.iter().enumerate() {
            for other in func.merged_into(id, slot) {
                link(other, result, 0);
            }
        }

        let (lists, element) = lists_and_element(op);
        if let [old, new] = lists[..] {
            link(old, new, 0);
        }
        match (lists.first(), element_type(op), element) {
            (Some(&list), Some(DType::Variant), Some(element)) => link(element, list, 1),
            (Some(&list), Some(dtype), _) if dtype != DType::Variant => {
                pending.push_back((list, Nesting { depth: 0, dtype }))
            }
            _ => {}
        }
    }

    let mut nestings = FxHashMap::default();
    while let Some((value, nesting)) = pending.pop_front() {
        if let Some(known) = nestings.insert(value, nesting) {
            ensure!(
                known == nesting,
                "the lists in a list of lists differ in their types"
            );
            continue;
        }
        for &(other, levels) in links.get(&value).into_iter().flatten() {
            let Some(depth @ ..MAX_NESTING) = nesting.depth.checked_add_signed(levels) else {
                bail!("the lists in a list of lists differ in their depths, or are too deep")
            };
            pending.push_back((other, Nesting { depth, ..nesting }));
        }
    }
    Ok(nestings)
}

struct Flattener<'a> {
    func: &'a mut Function,
    nestings: FxHashMap<Value, Nesting>,
    /// The parts of each list of lists after the first, for which the value itself stands.
    stores: FxHashMap<Value, Values>,
    replacements: Replacements,
    /// Where ops are emitted, and for which node.
    region: RegionId,
    origin: Origin,
}

impl Flattener<'_> {
    fn region(&mut self, region: RegionId) -> Result<()> {
        for id in std::mem::take(&mut self.func[region].ops) {
            let op = self.func[id].clone();
            (self.region, self.origin) = (region, op.origin.clone());

            if op.regions.is_empty() {
                self.op(id, &op).map_err(|error| error.within(&op.origin))?;
            } else {
                self.control_flow(id, &op)?;
                self.func[region].ops.push(id);
            }
        }

        let is_body = region == self.func.body;
        let yields_lists = self.func[region].yields.iter().any(|&y| self.depth(y) > 0);
        ensure!(
            !(is_body && yields_lists),
            "a list of lists cannot be an output"
        );
        Ok(())
    }

    fn depth(&self, value: Value) -> usize {
        self.nestings.get(&value).map_or(0, |nesting| nesting.depth)
    }

    fn store(&self, list: Value) -> Result<Values> {
        match self.stores.get(&list) {
            Some(store) => Ok(store.clone()),
            None if self.depth(list) == 0 => Ok(Values::new()),
            None => bail!("a list of lists comes from an op that is not supported for those"),
        }
    }

    /// Lets a loop or a branch carry the stores of its lists too.
    fn control_flow(&mut self, id: OpId, op: &OpData) -> Result<()> {
        let nested: Vec<usize> = (0..op.results.len())
            .filter(|&slot| self.depth(op.results[slot]) > 0)
            .collect();
        let flow = self.func.control_flow(id).expect("the op has regions");

        for &slot in &nested {
            let first = self.func[id].results.len();
            let mut holders = vec![op.results[slot]];
            let mut added = Vec::new();
            if let ControlFlow::While { cond, body } = flow {
                for part in self.store(op.operands[slot])? {
                    self.func.add_slot(id, part, Type::Unknown);
                }
                holders.extend([cond, body].map(|region| self.func[region].args[slot]));
                added.extend(
                    [cond, body].map(|region| Values::from(&self.func[region].args[first..])),
                );
            } else {
                for _ in 0..self.depth(op.results[slot]) {
                    self.func.add_result(id, Type::Unknown);
                }
            }
            added.insert(0, self.func[id].results[first..].into());
            self.stores.extend(holders.into_iter().zip(added));
        }

        for &region in &op.regions {
            self.region(region)?;
            if matches!(flow, ControlFlow::While { cond, .. } if cond == region) {
                continue;
            }

            self.func[region].yields.truncate(op.results.len());
            for &slot in &nested {
                let store = self.store(self.func[region].yields[slot])?;
                self.func[region].yields.extend(store);
            }
        }
        Ok(())
    }

    fn op(&mut self, id: OpId, op: &OpData) -> Result<()> {
        let (lists, element) = lists_and_element(op);
        let nested = lists
            .iter()
            .chain(&op.operands)
            .find(|&&x| self.depth(x) > 0);
        let (Some(&list), Some(tf)) = (nested, op.kind.as_tf()) else {
            self.func[self.region].ops.push(id);
            return Ok(());
        };
        let Nesting { depth, dtype } = self.nestings[&list];
        let span_shape = self.integers(&[1], &[2]);

        // The op itself goes on to work on the spans.
        let mut operands = op.operands.clone();
        let store = match (&*tf.name, &mut operands[..], element) {
            ("EmptyTensorList" | "TensorListReserve", [shape, _], _) => {
                *shape = span_shape;
                (1..=depth)
                    .map(|level| self.empty_list(if level == depth { dtype } else { DType::I32 }))
                    .collect()
            }
            ("TensorListPushBack" | "TensorListSetItem", [_, .., last], Some(inner)) => {
                let store = self.store(list)?;
                let span = [self.length(store[0]), self.length(inner)];
                *last = self.tf("Pack", &span, None);
                self.append(&store, inner, dtype)?
            }
            ("TensorListPopBack" | "TensorListGetItem", [_, .., shape], _) => {
                *shape = span_shape;
                self.store(list)?
            }
            ("TensorListResize" | "TensorListLength", ..) => self.store(list)?,
            (name, ..) => bail!("{name} is not supported for lists of lists"),
        };

        let mut on_spans = tf.clone();
        for (_, attr) in on_spans
            .attrs
            .iter_mut()
            .filter(|(name, _)| &**name == "element_dtype")
        {
            *attr = Attr::Type(DType::I32);
        }
        let types = op.results.iter().map(|_| Type::Unknown);
        let new = self.func.append(
            self.region,
            Kind::tf(on_spans),
            &operands,
            types,
            self.origin.clone(),
        );

        for (&old, mut new) in op.results.iter().zip(self.func[new].results.clone()) {
            if Some(old) == element {
                new = self.take(store[0], new, if depth == 1 { dtype } else { DType::I32 });
                self.stores.insert(old, store[1..].into());
            } else {
                self.stores.insert(old, store.clone());
            }
            self.replacements.insert(old, new);
        }
        Ok(())
    }

    /// `store`, with each part of the list `inner` after its own. The spans among them move along.
    fn append(&mut self, store: &[Value], inner: Value, dtype: DType) -> Result<Values> {
        let parts = [&[inner], &self.store(inner)?[..]].concat();
        let zero = self.integers(&[], &[0]);

        let mut longer = Values::new();
        for (level, (&target, part)) in store.iter().zip(parts).enumerate() {
            let range = [zero, self.length(part)];
            longer.push(match store.get(level + 1) {
                Some(&below) => {
                    let shift = [self.length(below), zero];
                    let shift = self.tf("Pack", &shift, None);
                    self.copy(part, range, target, DType::I32, Some(shift))
                }
                None => self.copy(part, range, target, dtype, None),
            });
        }
        Ok(longer)
    }

    /// A list of the elements of `store` in a `span`.
    fn take(&mut self, store: Value, span: Value, dtype: DType) -> Value {
        let [start, length] = [0, 1].map(|index| {
            let index = self.integers(&[], &[index]);
            self.tf("Gather", &[span, index], None)
        });
        let empty = self.empty_list(dtype);
        self.copy(store, [start, length], empty, dtype, None)
    }

    /// A loop that pushes `count` elements of `source` from `start` on, each plus any `shift`, onto `target`.
    fn copy(
        &mut self,
        source: Value,
        [start, count]: [Value; 2],
        target: Value,
        dtype: DType,
        shift: Option<Value>,
    ) -> Value {
        let [any_shape, zero, one] = [-1, 0, 1].map(|number| self.integers(&[], &[number]));
        let outer = self.region;
        let id = self
            .func
            .append(outer, Kind::While, &[], [], self.origin.clone());
        let [cond, body] = [self.func.add_region(), self.func.add_region()];
        self.func[id].regions = [cond, body].into();
        for init in [zero, target] {
            self.func.add_slot(id, init, Type::Unknown);
        }

        self.region = cond;
        self.func[cond].yields = vec![self.tf("Less", &[self.func[cond].args[0], count], None)];

        self.region = body;
        let (step, list) = (self.func[body].args[0], self.func[body].args[1]);
        let at = self.tf("AddV2", &[start, step], None);
        let mut element = self.tf("TensorListGetItem", &[source, at, any_shape], Some(dtype));
        if let Some(shift) = shift {
            element = self.tf("AddV2", &[element, shift], None);
        }
        self.func[body].yields = vec![
            self.tf("AddV2", &[step, one], None),
            self.tf("TensorListPushBack", &[list, element], Some(dtype)),
        ];

        self.region = outer;
        self.func[id].results[1]
    }

    fn empty_list(&mut self, dtype: DType) -> Value {
        let any = self.integers(&[], &[-1]);
        self.tf("EmptyTensorList", &[any, any], Some(dtype))
    }

    fn length(&mut self, list: Value) -> Value {
        self.tf("TensorListLength", &[list], None)
    }

    fn integers(&mut self, shape: &[usize], values: &[i64]) -> Value {
        self.func.add_constant(Constant::from_integers(
            DType::I32,
            shape,
            values.iter().copied(),
        ))
    }

    fn tf(&mut self, name: &str, operands: &[Value], element: Option<DType>) -> Value {
        let op = SourceOp::new(
            name,
            element.map(|dtype| ("element_dtype", Attr::Type(dtype))),
        );
        let id = self.func.append(
            self.region,
            Kind::tf(op),
            operands,
            [Type::Unknown],
            self.origin.clone(),
        );
        self.func[id].results[0]
    }
}
