//! How often a loop runs, as far as its exit tests tell. This reads builtins, not TensorFlow ops.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use tflconv_converter::survey::outline::{Node, Outline};

/// How deep a formula may be before it stops being of help.
const MAX_DEPTH: usize = 2;

#[derive(Serialize)]
pub struct Trips {
    /// The number of iterations, if it is a constant.
    pub count: Option<i64>,
    /// The same as a formula, such as `frames.shape[1]`.
    pub formula: Option<String>,
    /// Whether another test may end the loop sooner.
    pub may_stop_early: bool,
    /// All this in words.
    pub text: String,
}

/// The iterations that one test allows.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    Count(i64),
    Formula(String),
    /// The counter goes to this value, which is known when the loop starts.
    Computed(usize),
}

pub struct Counter<'a> {
    outline: &'a Outline,
    producers: HashMap<usize, &'a Node>,
    inputs: HashMap<usize, &'a str>,
}

impl<'a> Counter<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let results = outline
            .nodes()
            .into_iter()
            .flat_map(|node| node.results.iter().map(move |&value| (value, node)));
        let inputs = outline
            .signatures
            .iter()
            .rev()
            .flat_map(|signature| &signature.inputs);
        Self {
            outline,
            producers: results.collect(),
            inputs: inputs.map(|(key, value)| (*value, &**key)).collect(),
        }
    }

    pub fn trips(&self, node: &Node) -> Trips {
        let bounds: Vec<Option<Bound>> = self
            .tests(node)
            .into_iter()
            .map(|test| self.bound(node, test))
            .collect();
        // TensorFlow often has two counters with one limit, and a limit that only guards against overflow.
        let is_idle = |bound: &&Bound| **bound == Bound::Count(i32::MAX.into()) && bounds.len() > 1;
        let known: Vec<&Bound> = bounds
            .iter()
            .flatten()
            .filter(|bound| !is_idle(bound))
            .collect();
        let least = known.iter().copied().min();
        let is_settled = |bound: &&Bound| Some(*bound) == least || matches!(bound, Bound::Count(_));
        let may_stop_early = bounds.contains(&None) || !known.iter().all(is_settled);
        let (count, formula) = match least {
            Some(&Bound::Count(count)) => (Some(count), Some(count.to_string())),
            Some(Bound::Formula(formula)) => (None, Some(formula.clone())),
            _ => (None, None),
        };
        let text = match (&formula, may_stop_early) {
            (Some(formula), false) => format!("runs {formula} times"),
            (Some(formula), true) => format!("runs at most {formula} times"),
            (None, false) if least.is_some() => {
                "runs a number of times that is computed before it".into()
            }
            (None, _) => "runs until its condition fails".into(),
        };
        Trips {
            count,
            formula,
            may_stop_early,
            text,
        }
    }

    /// The op and the operands that give `value`.
    fn source(&self, value: usize) -> Option<(&'a str, &'a [usize])> {
        self.producers
            .get(&value)
            .map(|node| (&*node.op, &node.operands[..]))
    }

    /// Looks through copies, and through the casts between integers with which indices are widened.
    fn original(&self, mut value: usize) -> usize {
        while let Some(("RESHAPE" | "SQUEEZE" | "CAST", &[operand, ..])) = self.source(value)
            && operand < value
            && self.outline.values[operand].ty.starts_with(['i', 'b'])
        {
            value = operand;
        }
        value
    }

    fn number(&self, value: usize) -> Option<i64> {
        if let &[number] = self.integers(self.original(value)) {
            Some(number)
        } else {
            None
        }
    }

    fn integers(&self, value: usize) -> &[i64] {
        self.outline.values[value]
            .stored
            .as_ref()
            .map_or(&[], |stored| &stored.integers)
    }

    /// The values that must all be true for the loop to go on.
    fn tests(&self, node: &Node) -> Vec<usize> {
        let mut pending = node.regions[0].yields.clone();
        let mut tests = Vec::new();
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop().map(|value| self.original(value)) {
            match self.source(value) {
                _ if !seen.insert(value) => {}
                Some(("LOGICAL_AND", operands)) => pending.extend(operands),
                _ => tests.push(value),
            }
        }
        tests
    }

    /// What each iteration adds to a slot.
    fn step(&self, node: &Node, slot: usize) -> Option<i64> {
        let (&before, &after) = (
            node.regions[1].args.get(slot)?,
            node.regions[1].yields.get(slot)?,
        );
        match self.source(self.original(after))? {
            ("ADD", &[a, b]) if a == before => self.number(b),
            ("ADD", &[a, b]) if b == before => self.number(a),
            ("SUB", &[a, b]) if a == before => self.number(b)?.checked_neg(),
            _ => None,
        }
    }

    fn bound(&self, node: &Node, test: usize) -> Option<Bound> {
        let (op, &[left, right]) = self.source(test)? else {
            return None;
        };
        let (low, high) = match op {
            "LESS" | "LESS_EQUAL" => (left, right),
            "GREATER" | "GREATER_EQUAL" => (right, left),
            _ => return None,
        };
        let args = &node.regions[0].args;
        let slot_of = |value: usize| args.iter().position(|&arg| arg == value);
        // The loop covers the distance from one value up to the other.
        let (from, to, limit, step) = match (slot_of(low), slot_of(high)) {
            (Some(slot), None) => (
                *node.operands.get(slot)?,
                high,
                high,
                self.step(node, slot)?,
            ),
            (None, Some(slot)) => (
                low,
                *node.operands.get(slot)?,
                low,
                self.step(node, slot)?.checked_neg()?,
            ),
            _ => return None,
        };
        let extra = i64::from(op.ends_with("EQUAL"));
        let formula = |value| self.formula(value, MAX_DEPTH);
        Some(match (self.number(from), self.number(to), formula(to)) {
            _ if step <= 0 => return None,
            (Some(from), Some(to), _) => {
                let distance = to.checked_sub(from)?.checked_add(extra)?.max(0);
                Bound::Count(distance.unsigned_abs().div_ceil(step.unsigned_abs()) as i64)
            }
            (Some(from), _, Some(to)) if step == 1 => {
                Bound::Formula(match extra.checked_sub(from)? {
                    0 => to,
                    offset => format!(
                        "{to} {} {}",
                        if offset < 0 { '-' } else { '+' },
                        offset.unsigned_abs()
                    ),
                })
            }
            _ if limit < args[0] || formula(limit).is_some() => Bound::Computed(limit),
            _ => return None,
        })
    }

    /// An integer in terms of the inputs.
    fn formula(&self, value: usize, depth: usize) -> Option<String> {
        let value = self.original(value);
        if let Some(leaf) = self.number(value).map(|number| number.to_string()) {
            return Some(leaf);
        }
        let Some((op, operands)) = self.source(value) else {
            return self.inputs.get(&value).map(|&name| name.into());
        };
        let term = |position: usize| self.formula(*operands.get(position)?, depth.checked_sub(1)?);
        Some(match (op, operands) {
            ("STRIDED_SLICE" | "SLICE" | "GATHER", &[shape, axis, ..]) => {
                let ("SHAPE", &[tensor]) = self.source(shape)? else {
                    return None;
                };
                self.size(tensor, self.number(axis)?)?
            }
            ("MINIMUM" | "MAXIMUM", _) => {
                format!("{}({}, {})", op[..3].to_lowercase(), term(0)?, term(1)?)
            }
            ("ADD", _) => format!("({} + {})", term(0)?, term(1)?),
            ("SUB", _) => format!("({} - {})", term(0)?, term(1)?),
            ("MUL", _) => format!("({} * {})", term(0)?, term(1)?),
            ("FLOOR_DIV", _) => format!("({} / {})", term(0)?, term(1)?),
            _ => return None,
        })
    }

    fn size(&self, mut tensor: usize, mut axis: i64) -> Option<String> {
        // Recurrent layers put time first.
        if let Some(("TRANSPOSE", &[operand, order])) = self.source(tensor) {
            (tensor, axis) = (
                operand,
                *self.integers(order).get(usize::try_from(axis).ok()?)?,
            );
        }
        self.inputs
            .get(&tensor)
            .map(|name| format!("{name}.shape[{axis}]"))
    }
}
