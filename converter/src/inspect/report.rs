//! The facts about a model. The fields are the keys of `--json`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::graph::{Graph, View};
use super::trips::{Trips, trips};
use crate::StreamInfo;
use crate::analysis::loops::Analysis;
use crate::frontend::Format;
use crate::ir::{RegionId, Value};

/// Smaller constants are shapes, axes and the like.
const MIN_WEIGHT_BYTES: usize = 33;

#[derive(Serialize)]
pub(super) struct Report {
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
    pub stream: Option<StreamInfo>,
}

#[derive(Serialize)]
pub(super) struct Signature {
    pub key: String,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
}

#[derive(PartialEq, Serialize)]
pub(super) struct Tensor {
    pub name: String,
    pub r#type: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Count {
    pub op: String,
    pub count: usize,
}

#[derive(Serialize)]
pub(super) struct Unsupported {
    pub op: Option<String>,
    pub nodes: Vec<String>,
    pub reason: String,
}

#[derive(Serialize)]
pub(super) struct Weight {
    /// Its own name, or else that of the first node that reads it.
    pub name: String,
    pub r#type: String,
    pub bytes: u64,
    pub used_by: String,
}

#[derive(Serialize)]
pub(super) struct Loop {
    pub name: String,
    /// How many loops are around it.
    pub depth: usize,
    pub trips: Trips,
    /// Each is named after the node that gives its next value.
    pub carries: Vec<Tensor>,
    pub operators: usize,
}

#[derive(Serialize)]
pub(super) struct File {
    pub bytes: u64,
    pub operators: usize,
    pub dynamic: Vec<Dynamic>,
    /// The bytes that TFLite Micro needs, if the file was planned for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arena_size: Option<u64>,
}

#[derive(Serialize)]
pub(super) struct Dynamic {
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
    pub fn new(format: Format, graph: &Graph, typed: &Graph) -> Self {
        let mut loops = Vec::new();
        for view in typed.views() {
            find_loops(view, view.func.body, 0, &mut loops);
        }

        Self {
            format,
            notes: Vec::new(),
            signatures: signatures(typed),
            operators: counts(graph),
            unsupported: unsupported(graph),
            weights: weights(graph),
            loops,
            tflite: None,
            stream: StreamInfo::of_module(graph.module()),
        }
    }

    pub fn add_file(&mut self, bytes: usize, file: &Graph) {
        let ops = file.ops();
        let mut dynamic = Vec::new();
        for &(view, op) in &ops {
            if let Some(reason) = view.dynamic(op) {
                dynamic.push(Dynamic {
                    op: view.op_name(op),
                    name: view.func[op].origin.name().into(),
                    reason: reason.into(),
                });
            }
        }
        self.tflite = Some(File {
            bytes: bytes as u64,
            operators: ops.len(),
            arena_size: None,
            dynamic,
        });
    }

    pub fn to_json(&self) -> String {
        let mut text = String::new();
        for c in serde_json::to_string_pretty(self)
            .expect("a report is plain data")
            .chars()
        {
            // JSON's own escapes leave out DEL and the codes after it, on which terminals act too.
            match c {
                '\x7f'..='\u{9f}' => text += &format!("\\u{:04x}", u32::from(c)),
                _ => text.push(c),
            }
        }
        text + "\n"
    }
}

fn tensor(view: View, name: &str, value: Value) -> Tensor {
    Tensor {
        name: name.into(),
        r#type: view.type_text(value),
    }
}

fn signatures(graph: &Graph) -> Vec<Signature> {
    let mut signatures = Vec::new();
    for signature in &graph.module().signatures {
        let view = graph.view(&signature.function);
        let body = &view.func[view.func.body];
        let tensors = |keys: &[String], values: &[Value]| {
            keys.iter()
                .zip(values)
                .map(|(key, &value)| tensor(view, key, value))
                .collect()
        };
        signatures.push(Signature {
            key: signature.key.clone(),
            inputs: tensors(&signature.inputs, &body.args),
            outputs: tensors(&signature.outputs, &body.yields),
        });
    }
    signatures
}

fn counts(graph: &Graph) -> Vec<Count> {
    let mut by_name = BTreeMap::<String, usize>::new();
    for (view, op) in graph.ops() {
        *by_name.entry(view.op_name(op)).or_default() += 1;
    }

    let mut counts: Vec<Count> = by_name
        .into_iter()
        .map(|(op, count)| Count { op, count })
        .collect();
    counts.sort_by_key(|entry| Reverse(entry.count));
    counts
}

fn unsupported(graph: &Graph) -> Vec<Unsupported> {
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for (view, op) in graph.ops() {
        if let Some(reason) = view.refusal(op) {
            let nodes = groups.entry((view.op_name(op), reason)).or_default();
            nodes.push(view.func[op].origin.name().into());
        }
    }

    let entries = groups.into_iter();
    entries
        .map(|((op, reason), nodes)| Unsupported {
            op: Some(op),
            nodes,
            reason,
        })
        .collect()
}

fn weights(graph: &Graph) -> Vec<Weight> {
    let mut seen = FxHashSet::default();
    let mut weights = Vec::new();
    for (view, op) in graph.ops() {
        for stored in view.func[op]
            .operands
            .iter()
            .filter_map(|&x| view.stored(x))
        {
            let bytes = stored.contents.byte_count();
            if bytes < MIN_WEIGHT_BYTES || !seen.insert(stored.contents) {
                continue;
            }

            let name = if stored.name.is_empty() {
                view.func[op].origin.name()
            } else {
                stored.name
            };
            weights.push(Weight {
                name: name.into(),
                r#type: stored.contents.tensor_type().to_string(),
                bytes: bytes as u64,
                used_by: view.op_name(op),
            });
        }
    }

    weights.sort_by_key(|weight| Reverse(weight.bytes));
    weights
}

fn find_loops(view: View, region: RegionId, depth: usize, found: &mut Vec<Loop>) {
    let func = view.func;
    for &op in &func[region].ops {
        let analysis = Analysis::of_any(func, op);
        if let Some(analysis) = &analysis {
            let slots = analysis.body.args.iter().zip(&analysis.body.yields);
            found.push(Loop {
                name: func[op].origin.name().into(),
                depth,
                trips: trips(view, analysis),
                carries: slots
                    .map(|(&arg, &next)| tensor(view, view.value_name(next), arg))
                    .collect(),
                operators: func[op]
                    .regions
                    .iter()
                    .map(|&inner| view.ops_in(inner).len())
                    .sum(),
            });
        }

        for &inner in &func[op].regions {
            find_loops(view, inner, depth + usize::from(analysis.is_some()), found);
        }
    }
}
