//! Gathers the range of each value of the float module, over all runs and iterations.

use std::sync::{Arc, Mutex};

use tflconv_runtime::{Interpreter, TensorView};
use tflconv_schema::Op;
use tflconv_schema::model::Model;

use super::{Executable, RUN_LIMIT, Reference, failure, no_ranges};
use crate::error::Result;
use crate::ir::{Function, Kind, Module, RegionId, Value, ValueSet};
use crate::quantize::ids::{FunctionIds, Id, Ids};
use crate::quantize::range::{Range, Ranges};

/// What lies this far below the largest logit adds nothing to a softmax, so a range may cut it off.
const NEGLIGIBLE_LOGIT: f32 = 16.0;

/// The value that a tensor of the file shows.
#[derive(Clone, Copy)]
struct Probe {
    id: Id,
    /// Whether only a plain SOFTMAX reads it.
    is_logits: bool,
}

/// For each tensor of each subgraph.
type Probes = Vec<Vec<Option<Probe>>>;

impl Reference<'_> {
    /// `module` is the one that this was made from. The plain kernels make the ranges the same on every CPU.
    pub fn calibrate(&self, module: &Module) -> Result<Ranges> {
        let probes = Arc::new(probes(module, &self.float));
        let ranges = Arc::new(Mutex::new(no_ranges(module)));
        let record = {
            let ranges = Arc::clone(&ranges);
            move |subgraph: usize, tensor: usize, view: TensorView| {
                if let Some(probe) = probes[subgraph][tensor]
                    && let Some(seen) = probe.range_of(view)
                {
                    let range = &mut ranges.lock().expect("recording does not panic")[probe.id];
                    *range = Some(range.unwrap_or_default().union(seen));
                }
            }
        };

        let loaded = &self.float.loaded;
        let mut interpreter =
            Interpreter::observed(loaded, Box::new(record.clone())).map_err(failure)?;
        interpreter.set_timeout(Some(RUN_LIMIT));
        let runs: Vec<_> = self.runs.iter().filter(|run| run.calibrates).collect();
        self.for_each_run(&runs, |run| {
            // The interpreter shows only the results of operators.
            let signature = &self.float.exported.signatures[run.signature];
            for (&(_, tensor), array) in signature.inputs.iter().zip(&run.inputs) {
                record(signature.subgraph, tensor, array.view());
            }
            run.invoke(&mut interpreter, loaded.signatures(), |_, _| None)
        })?;

        let mut ranges = ranges.lock().expect("recording does not panic");
        Ok(std::mem::take(&mut ranges))
    }
}

impl Probe {
    /// `None` for a tensor that does not hold floats.
    fn range_of(self, tensor: TensorView) -> Option<Range> {
        let values = tensor.elements::<f32>().ok()?;
        Some(match tensor.shape().last() {
            Some(&width @ 1..) if self.is_logits => {
                Range::of(values.chunks(width).flat_map(|row| {
                    let floor = Range::of(row.iter().copied()).max - NEGLIGIBLE_LOGIT;
                    row.iter().map(move |value| value.max(floor))
                }))
            }
            _ => Range::of(values.iter().copied()),
        })
    }
}

fn probes(module: &Module, executable: &Executable) -> Probes {
    let model = &executable.exported;
    let ids = Ids::of(module);
    let mut probes: Probes = model
        .subgraphs
        .iter()
        .map(|graph| vec![None; graph.tensors.len()])
        .collect();

    // The initialiser needs none: all that it has is constant.
    for (signature, exported) in module.signatures.iter().zip(&model.signatures) {
        let original = &module.functions[&signature.function];
        let walk = Walk {
            original,
            fitted: &executable.fitted.functions[&signature.function],
            ids: ids.function(&signature.function),
            not_logits: read_by_more_than_softmax(original),
            model,
        };
        walk.place_probes(original.body, exported.subgraph, &mut probes);
    }
    probes
}

/// Goes through a function and its subgraphs side by side. Export gives each op one operator, in order.
struct Walk<'a> {
    original: &'a Function,
    fitted: &'a Function,
    ids: FunctionIds,
    not_logits: ValueSet,
    model: &'a Model,
}

impl Walk<'_> {
    fn place_probes(&self, region: RegionId, subgraph: usize, probes: &mut Probes) {
        let graph = &self.model.subgraphs[subgraph];
        self.attach(
            &self.fitted[region].args,
            &graph.inputs,
            &mut probes[subgraph],
        );

        for (&op, operator) in self.fitted[region].ops.iter().zip(&graph.operators) {
            let op = &self.fitted[op];
            self.attach(&op.results, &operator.outputs, &mut probes[subgraph]);

            let inner_subgraphs = match operator.op {
                Op::While {
                    cond_subgraph,
                    body_subgraph,
                } => [cond_subgraph, body_subgraph],
                Op::If {
                    then_subgraph,
                    else_subgraph,
                } => [then_subgraph, else_subgraph],
                _ => continue,
            };
            for (&inner, inner_subgraph) in op.regions.iter().zip(inner_subgraphs) {
                self.place_probes(inner, inner_subgraph as usize, probes);
            }
        }

        // An argument that moves to another slot is seen only in the copy that the target makes of it.
        self.attach(
            &self.original[region].yields,
            &graph.outputs,
            &mut probes[subgraph],
        );
    }

    /// Lets each of `tensors` show its counterpart in `values`, unless it shows another value already.
    fn attach(&self, values: &[Value], tensors: &[usize], probes: &mut [Option<Probe>]) {
        for (&value, &tensor) in values.iter().zip(tensors) {
            if let Some(id) = self.ids.get(value) {
                let is_logits = !self.not_logits.contains(value);
                probes[tensor].get_or_insert(Probe { id, is_logits });
            }
        }
    }
}

fn read_by_more_than_softmax(func: &Function) -> ValueSet {
    let mut read = Vec::new();
    for region in func.regions_in(func.body) {
        for &op in &func[region].ops {
            if func[op].kind != Kind::Tfl(Op::Softmax { beta: 1.0 }) {
                read.extend_from_slice(&func[op].operands);
            }
        }
        read.extend_from_slice(&func[region].yields);
    }
    read.into_iter().collect()
}
