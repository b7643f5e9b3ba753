//! The ranges that calibration does not give: of constants, from FAKE_QUANT, and of what moves hand on.

use tflconv_schema::Op;

use super::graph::{Graph, Step, is_real};
use crate::error::{Result, ensure};
use crate::ir::{Function, Module, OpData, Value};
use crate::quantize::ids::Ids;
use crate::quantize::range::{Range, Ranges};
use crate::target::int8_rounding_range;
use crate::{EndType, Options, Quantization};

pub(super) fn complete(graph: &Graph, observed: &Ranges) -> Ranges {
    let mut readers = vec![0; graph.count()];
    let operands = graph.steps.iter().flat_map(|step| &step.operands);
    for &id in operands.chain(&graph.outputs) {
        readers[id] += 1;
    }

    let mut ranges = observed.clone();
    for (id, range) in ranges.iter_mut().enumerate() {
        if readers[id] > 0
            && let Some(data) = graph.constant(id)
        {
            *range = Some(Range::of_constant(data));
        }
    }

    for step in &graph.steps {
        if let Some([min, max]) = step.builtin().and_then(int8_rounding_range) {
            let range = Some(Range::between(min, max));
            ranges[step.results[0]] = range;
            // If nothing else reads the operand, its own op can do the rounding.
            if readers[step.operands[0]] == 1 {
                ranges[step.operands[0]] = range;
            }
        } else if step.is_move() {
            hand_on(step, &mut ranges);
        }
    }

    // Reshapes and transposes may stand between an op and the FAKE_QUANT that gives its result a range.
    for step in graph.steps.iter().rev() {
        if step
            .builtin()
            .is_some_and(|op| op.is_reshape() || *op == Op::Transpose)
            && let (&[operand], &[result]) = (&step.operands[..], &step.results[..])
            && ranges[operand].is_none()
            && readers[operand] == 1
        {
            ranges[operand] = ranges[result];
        }
    }
    ranges
}

/// Gives the results of a move the range of its operands, where that is all that is known of them.
fn hand_on(step: &Step, ranges: &mut Ranges) {
    let mut operands = step.operands.iter().map(|&id| ranges[id]);
    let union = operands.try_fold(Range::default(), |union, range| Some(union.union(range?)));

    // The result of a loop shows only the last of the values that it carries.
    let is_link = step.op.is_none();
    for &id in &step.results {
        if is_link || ranges[id].is_none() {
            ranges[id] = union;
        }
    }
}

/// There must be some source of ranges, and one for each integer input and output.
pub(in crate::quantize) fn check_ranges(
    module: &Module,
    observed: &Ranges,
    options: &Options,
) -> Result<()> {
    let has_rounding = module
        .functions
        .values()
        .any(|func| roundings(func).next().is_some());
    ensure!(
        !options.calibration.is_empty() || options.quantization != Quantization::Int16,
        "--quantize int16 needs typical inputs, given with --calibration"
    );
    ensure!(
        !options.calibration.is_empty() || has_rounding,
        "--quantize int8 needs typical inputs, given with --calibration, or a model with FakeQuant nodes"
    );

    let ids = Ids::of(module);
    for signature in &module.signatures {
        let func = &module.functions[&signature.function];
        let ids = ids.function(&signature.function);
        let has_range = |value: Value| match observed[ids.of(value)] {
            Some(range) => range.fits_integers(),
            None => roundings(func).any(|op| op.operands[0] == value || op.results[0] == value),
        };

        let mut integer_tensors = Vec::new();
        if options.input_type != EndType::Float32 {
            integer_tensors.extend(signature.inputs.iter().zip(&func[func.body].args));
        }
        if options.output_type != EndType::Float32 {
            integer_tensors.extend(signature.outputs.iter().zip(&func[func.body].yields));
        }
        for (key, &value) in integer_tensors {
            ensure!(
                !is_real(&func[value].ty) || has_range(value),
                "{key:?} of {:?} cannot be an integer, as no sample or FakeQuant node gives it a range that integers hold",
                signature.key
            );
        }
    }
    Ok(())
}

/// The FAKE_QUANT ops that give a range.
fn roundings(func: &Function) -> impl Iterator<Item = &OpData> {
    let ops = func.ops_in(func.body).into_iter().map(|op| &func[op]);
    ops.filter(|op| op.kind.as_tfl().and_then(int8_rounding_range).is_some())
}
