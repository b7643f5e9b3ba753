//! Finds where `--inputs` and `--outputs` might cut refused ops off a model.
//!
//! An op belongs to the *start* if no weights have been applied before it, as with a tokenizer or a parser, and to
//! the *end* if none are applied after it. The start is cut off with all that leads to it, and the end with all that
//! follows from it.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::{Function, Kind, Module, OpId, Origin, ResourceKind, Signature, StateOp, Value};

type Ops = FxHashSet<OpId>;

/// The names for each flag, unless that end stays as it is.
#[derive(PartialEq)]
pub(crate) struct Cut {
    pub inputs: Option<Vec<String>>,
    pub outputs: Option<Vec<String>>,
}

/// Cuts that may rid the first signature of `source` of the ops that `lowered` refuses. The likeliest is first.
pub(crate) fn possible_cuts(source: &Module, lowered: &Module) -> Vec<Cut> {
    let Some(signature) = source.signatures.first() else {
        return Vec::new();
    };
    let flow = Flow::of(source, signature);
    let refused = flow.holding(&refused_origins(lowered));
    let after_weights = flow.with_descendants(&flow.layers);
    let before_weights = flow.with_ancestors(&flow.layers);

    // In a model without weights, an op may be either.
    let mut cuts = Vec::new();
    for prefers_start in [true, false] {
        let is_at_start = |op: &OpId| {
            !after_weights.contains(op) && (prefers_start || before_weights.contains(op))
        };
        let (early, late): (Vec<OpId>, Vec<OpId>) = refused.iter().partition(|op| is_at_start(op));
        if refused.is_empty() || late.iter().any(|&op| before_weights.contains(&op)) {
            break;
        }
        let start = flow.with_ancestors(&early);
        let end = flow.with_descendants(&late);

        // A parser's features are good inputs. A tokenizer's pieces are not, but they soon come together.
        let mut starts = [flow.narrowed(&start, &after_weights, &end), start];
        let is_parser = |&op: &OpId| {
            flow.func[op]
                .kind
                .as_tf()
                .is_some_and(|op| op.name.starts_with("Parse"))
        };
        if early.iter().all(is_parser) {
            starts.reverse();
        }

        for start in &starts {
            for names_functions in [false, true] {
                if let Some(cut) = flow.cut(start, &end, names_functions)
                    && !cuts.contains(&cut)
                {
                    cuts.push(cut);
                }
            }
        }
    }
    cuts
}

fn refused_origins(module: &Module) -> BTreeSet<&Origin> {
    let mut origins = BTreeSet::new();
    for func in module.functions.values() {
        for op in func.ops_in(func.body) {
            if let Kind::Refused(Some(_)) = func[op].kind {
                origins.insert(&func[op].origin);
            }
        }
    }
    origins
}

/// How data flows from a signature's inputs to its outputs. A loop or a branch counts as one op.
struct Flow<'a> {
    func: &'a Function,
    signature: &'a Signature,
    /// The ops on the way, in order.
    ops: Vec<OpId>,
    /// What each of them reads of the values that depend on the inputs.
    reads: SecondaryMap<OpId, Vec<Value>>,
    /// Those that apply weights.
    layers: Vec<OpId>,
}

impl<'a> Flow<'a> {
    fn of(module: &'a Module, signature: &'a Signature) -> Self {
        let func = &module.functions[&signature.function];
        let body = &func[func.body];
        let mut flow = Self {
            func,
            signature,
            ops: Vec::new(),
            reads: SecondaryMap::new(),
            layers: Vec::new(),
        };

        let mut varying: FxHashSet<Value> = body.args.iter().copied().collect();
        let mut weights = FxHashSet::default();
        for &id in &body.ops {
            let op = &func[id];
            let inner = op.regions.iter().flat_map(|&region| func.uses_in(region));
            let used: Vec<Value> = op.operands.iter().copied().chain(inner).collect();

            let is_weight = |&x: &Value| {
                weights.contains(&x)
                    || func
                        .constant(x)
                        .is_some_and(|x| x.dtype().is_float() && x.count() > 1)
            };
            let has_weights = match op.kind {
                Kind::State(StateOp::Handle, id) => {
                    matches!(module.resources[id].kind, ResourceKind::Variable { .. })
                }
                _ => used.iter().any(is_weight),
            };

            flow.reads[id] = used.into_iter().filter(|&x| varying.contains(&x)).collect();
            if !flow.reads[id].is_empty() {
                varying.extend(op.results.iter().copied());
                flow.ops.push(id);
                if has_weights {
                    flow.layers.push(id);
                }
            } else if has_weights {
                weights.extend(op.results.iter().copied());
            }
        }

        let last: Vec<OpId> = body
            .yields
            .iter()
            .filter_map(|&y| func.producer(y))
            .collect();
        let needed = flow.with_ancestors(&last);
        flow.ops.retain(|&op| needed.contains(&op));
        flow.layers.retain(|&op| needed.contains(&op));
        flow
    }

    /// The ops that have one of the `origins`, themselves or in their regions.
    fn holding(&self, origins: &BTreeSet<&Origin>) -> Vec<OpId> {
        let holds = |&op: &OpId| {
            let inner = self.func[op]
                .regions
                .iter()
                .flat_map(|&region| self.func.ops_in(region));
            inner
                .chain([op])
                .any(|op| origins.contains(&self.func[op].origin))
        };
        self.ops.iter().copied().filter(holds).collect()
    }

    fn comes_from(&self, value: Value, ops: &Ops) -> bool {
        self.func
            .producer(value)
            .is_some_and(|op| ops.contains(&op))
    }

    fn with_ancestors(&self, ops: &[OpId]) -> Ops {
        let mut found: Ops = ops.iter().copied().collect();
        for &op in self.ops.iter().rev() {
            if found.contains(&op) {
                found.extend(self.reads[op].iter().filter_map(|&x| self.func.producer(x)));
            }
        }
        found
    }

    fn with_descendants(&self, ops: &[OpId]) -> Ops {
        let mut found: Ops = ops.iter().copied().collect();
        for &op in &self.ops {
            if self.reads[op].iter().any(|&x| self.comes_from(x, &found)) {
                found.insert(op);
            }
        }
        found
    }

    /// `start`, and the ops that follow from it alone up to where the fewest tensors lead on.
    fn narrowed(&self, start: &Ops, after_weights: &Ops, end: &Ops) -> Ops {
        let mut uses = SecondaryMap::<Value, usize>::new();
        for &op in self.ops.iter().filter(|&&op| !start.contains(&op)) {
            for &x in &self.reads[op] {
                uses[x] += 1;
            }
        }

        let mut grown = start.clone();
        let mut added = Vec::new();
        let (mut more_tensors, mut fewest, mut best_length) = (0, 0, 0);
        for &op in &self.ops {
            let results = &self.func[op].results;
            let is_output = results
                .iter()
                .any(|result| self.func[self.func.body].yields.contains(result));
            let must_stay = is_output || after_weights.contains(&op) || end.contains(&op);
            if must_stay
                || start.contains(&op)
                || !self.reads[op].iter().all(|&x| self.comes_from(x, &grown))
            {
                continue;
            }

            grown.insert(op);
            added.push(op);
            more_tensors += results.iter().filter(|&&result| uses[result] > 0).count() as isize;
            for &x in &self.reads[op] {
                uses[x] -= 1;
                more_tensors -= isize::from(uses[x] == 0);
            }
            if more_tensors < fewest {
                (fewest, best_length) = (more_tensors, added.len());
            }
        }
        start.iter().chain(&added[..best_length]).copied().collect()
    }

    /// The tensors around the ops between `start` and `end`, unless an output would have no op before it.
    fn cut(&self, start: &Ops, end: &Ops, names_functions: bool) -> Option<Cut> {
        let body = &self.func[self.func.body];
        let is_given = |x: Value| body.args.contains(&x) || self.comes_from(x, start);

        let mut outputs: Vec<Value> = body
            .yields
            .iter()
            .copied()
            .filter(|&y| !self.comes_from(y, end))
            .collect();
        let mut inputs = BTreeSet::new();
        for &op in self.ops.iter().filter(|&&op| !start.contains(&op)) {
            for &x in &self.reads[op] {
                if !end.contains(&op) && is_given(x) {
                    inputs.insert(x);
                } else if end.contains(&op)
                    && !is_given(x)
                    && !self.comes_from(x, end)
                    && !outputs.contains(&x)
                {
                    outputs.push(x);
                }
            }
        }
        if inputs.is_empty()
            || outputs.is_empty()
            || outputs.iter().any(|&y| self.comes_from(y, start))
        {
            return None;
        }

        let mut cut = Cut {
            inputs: None,
            outputs: None,
        };
        if !start.is_empty() {
            let name = |x| self.name(x, &body.args, &self.signature.inputs, names_functions);
            cut.inputs = Some(inputs.into_iter().map(name).collect::<Option<_>>()?);
        }
        if !end.is_empty() {
            let name = |y| self.name(y, &body.yields, &self.signature.outputs, names_functions);
            cut.outputs = Some(outputs.into_iter().map(name).collect::<Option<_>>()?);
        }
        Some(cut)
    }

    /// The key of a value that is among `keyed`, or else the name of its tensor.
    fn name(
        &self,
        value: Value,
        keyed: &[Value],
        keys: &[String],
        names_function: bool,
    ) -> Option<String> {
        if let Some(position) = keyed.iter().position(|&other| other == value) {
            return Some(keys[position].clone());
        }

        let op = &self.func[self.func.producer(value)?];
        let node = match &op.origin.function {
            Some(function) if names_function => format!("{function}/{}", op.origin.name()),
            _ => op.origin.name().into(),
        };
        match op.results.iter().position(|&result| result == value)? {
            0 => Some(node),
            index => Some(format!("{node}:{index}")),
        }
    }
}
