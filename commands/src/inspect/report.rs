//! The facts about a model. The fields are the keys of `--json`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use tflconv_converter::survey::outline::{Node, Outline, Region, nodes_in};

use super::loops::{Counter, Trips};

/// Smaller constants are shapes, axes and the like.
const MIN_WEIGHT_BYTES: u64 = 33;

#[derive(Serialize)]
pub struct Report {
    pub format: Format,
    pub notes: Vec<String>,
    pub signatures: Vec<Signature>,
    pub operators: Vec<Count>,
    /// What cannot be converted, or for a `.tflite` file what `tflrun` cannot run.
    pub unsupported: Vec<Unsupported>,
    pub weights: Vec<Weight>,
    pub loops: Vec<Loop>,
    /// The file itself, or the one that the source converts to.
    pub tflite: Option<File>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    TensorFlow,
    Tflite,
}

#[derive(Serialize)]
pub struct Signature {
    pub key: String,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
}

#[derive(PartialEq, Serialize)]
pub struct Tensor {
    pub name: String,
    pub r#type: Option<String>,
}

#[derive(Serialize)]
pub struct Count {
    pub op: String,
    pub count: usize,
}

#[derive(Serialize)]
pub struct Unsupported {
    pub op: Option<String>,
    pub nodes: Vec<String>,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Weight {
    /// Its own name, or else that of the first node that reads it.
    pub name: String,
    pub r#type: String,
    pub bytes: u64,
    pub used_by: String,
}

#[derive(Serialize)]
pub struct Loop {
    pub name: String,
    /// How many loops are around it.
    pub depth: usize,
    pub trips: Trips,
    /// Each is named after the node that gives its next value.
    pub carries: Vec<Tensor>,
    pub operators: usize,
}

#[derive(Serialize)]
pub struct File {
    pub bytes: u64,
    pub operators: usize,
    pub dynamic: Vec<Dynamic>,
}

#[derive(Serialize)]
pub struct Dynamic {
    pub op: String,
    pub name: String,
    pub reason: String,
}

impl Unsupported {
    /// A refusal that is not tied to one op.
    pub fn whole(error: impl ToString) -> Self {
        Self {
            op: None,
            nodes: Vec::new(),
            reason: error.to_string(),
        }
    }
}

impl Report {
    /// `typed` is the same graph in builtins, and has the types and the exit tests.
    pub fn new(format: Format, graph: &Outline, typed: &Outline) -> Self {
        let ends = |ends: &[(String, usize)]| {
            ends.iter()
                .map(|(key, value)| tensor(typed, key, *value))
                .collect()
        };
        let signatures = typed.signatures.iter().map(|signature| Signature {
            key: signature.key.clone(),
            inputs: ends(&signature.inputs),
            outputs: ends(&signature.outputs),
        });
        let (nodes, mut loops) = (graph.nodes(), Vec::new());
        find_loops(typed, &Counter::new(typed), &typed.bodies, 0, &mut loops);
        Self {
            format,
            notes: Vec::new(),
            signatures: signatures.collect(),
            operators: counts(&nodes),
            unsupported: unsupported(&nodes),
            weights: weights(graph, &nodes),
            loops,
            tflite: None,
        }
    }

    pub fn add_file(&mut self, bytes: usize, outline: &Outline) {
        let nodes = outline.nodes();
        let dynamic = nodes.iter().filter_map(|node| {
            Some(Dynamic {
                reason: node.dynamic.clone()?,
                op: node.op.clone(),
                name: node.name.clone(),
            })
        });
        self.tflite = Some(File {
            bytes: bytes as u64,
            operators: nodes.len(),
            dynamic: dynamic.collect(),
        });
    }
}

fn tensor(outline: &Outline, name: &str, value: usize) -> Tensor {
    Tensor {
        name: name.into(),
        r#type: Some(outline.values[value].ty.clone()).filter(|ty| !ty.is_empty()),
    }
}

fn counts(nodes: &[&Node]) -> Vec<Count> {
    let mut counts = BTreeMap::<&str, usize>::new();
    nodes
        .iter()
        .for_each(|node| *counts.entry(&node.op).or_default() += 1);
    let mut counts: Vec<Count> = counts
        .into_iter()
        .map(|(op, count)| Count {
            op: op.into(),
            count,
        })
        .collect();
    counts.sort_by_key(|entry| Reverse(entry.count));
    counts
}

fn unsupported(nodes: &[&Node]) -> Vec<Unsupported> {
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for (node, reason) in nodes
        .iter()
        .filter_map(|node| Some((node, node.refusal.as_ref()?)))
    {
        groups
            .entry((&node.op, reason))
            .or_default()
            .push(node.name.clone());
    }
    let entries = groups.into_iter();
    entries
        .map(|((op, reason), nodes)| Unsupported {
            op: Some(op.clone()),
            nodes,
            reason: reason.clone(),
        })
        .collect()
}

fn weights(outline: &Outline, nodes: &[&Node]) -> Vec<Weight> {
    let mut seen = HashSet::new();
    let uses = nodes.iter().flat_map(|node| {
        node.operands
            .iter()
            .map(move |&value| (node, &outline.values[value]))
    });
    let weights = uses.filter_map(|(node, value)| {
        let stored = value
            .stored
            .as_ref()
            .filter(|stored| stored.bytes >= MIN_WEIGHT_BYTES)?;
        seen.insert(stored.storage).then(|| Weight {
            name: if value.name.is_empty() {
                &node.name
            } else {
                &value.name
            }
            .clone(),
            r#type: value.ty.clone(),
            bytes: stored.bytes,
            used_by: node.op.clone(),
        })
    });
    let mut weights: Vec<Weight> = weights.collect();
    weights.sort_by_key(|weight| Reverse(weight.bytes));
    weights
}

fn find_loops(
    outline: &Outline,
    counter: &Counter,
    regions: &[Region],
    depth: usize,
    found: &mut Vec<Loop>,
) {
    for node in regions.iter().flat_map(|region| &region.nodes) {
        if node.is_loop {
            let slots = node.regions[1].args.iter().zip(&node.regions[1].yields);
            let carries = slots
                .map(|(&arg, &next)| tensor(outline, &outline.values[next].name, arg))
                .collect();
            let trips = counter.trips(node);
            let operators = nodes_in(&node.regions).len();
            found.push(Loop {
                name: node.name.clone(),
                depth,
                trips,
                carries,
                operators,
            });
        }
        find_loops(
            outline,
            counter,
            &node.regions,
            depth + usize::from(node.is_loop),
            found,
        );
    }
}
