//! Predicts the shapes of a subgraph's outputs from those of its inputs, without running it.
//!
//! It applies the shape rules in order, and follows the contents of small integer tensors, since
//! models compute their shapes with those.

use std::ops::Range;
use std::rc::Rc;

use tflconv_runtime::plain::{Operand, evaluate};
use tflconv_schema::model::{Model, Operator, Tensor};
use tflconv_schema::shape::Operands;
use tflconv_schema::{DType, Dim, Dims, Op, TensorType};

/// The contents of tensors with more bytes are not followed, as they are not shapes.
const MAX_FOLLOWED: usize = 256;
/// How often operators may be visited, on average. Nested loops multiply the visits.
const VISITS: usize = 64;

/// What is known of a tensor.
#[derive(Clone)]
struct Fact {
    ty: TensorType,
    contents: Option<Rc<[u8]>>,
}

impl From<TensorType> for Fact {
    fn from(ty: TensorType) -> Self {
        Self { ty, contents: None }
    }
}

/// The runtime has loaded the model, so its calls are well-formed, and their depth is bounded.
pub struct Predictor<'a> {
    model: &'a Model,
    buffers: &'a [Range<usize>],
    file: &'a [u8],
    visits_left: usize,
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model, buffers: &'a [Range<usize>], file: &'a [u8]) -> Self {
        let sizes = model
            .subgraphs
            .iter()
            .map(|graph| graph.tensors.len() + graph.operators.len());
        Self {
            model,
            buffers,
            file,
            visits_left: sizes.sum::<usize>().saturating_mul(VISITS),
        }
    }

    /// The types of a subgraph's outputs, or none if they are too costly to find.
    pub fn outputs(mut self, subgraph: usize, inputs: Vec<TensorType>) -> Vec<TensorType> {
        let inputs: Vec<Fact> = inputs.into_iter().map(Fact::from).collect();
        self.call(subgraph, &inputs).unwrap_or_default()
    }

    fn call(&mut self, subgraph: usize, arguments: &[Fact]) -> Option<Vec<TensorType>> {
        let graph = &self.model.subgraphs[subgraph];
        self.visits_left = self
            .visits_left
            .checked_sub(graph.tensors.len() + graph.operators.len())?;

        let mut facts: Vec<Fact> = graph
            .tensors
            .iter()
            .map(|tensor| self.declared(tensor))
            .collect();
        for (&input, argument) in graph.inputs.iter().zip(arguments) {
            facts[input] = argument.clone();
        }

        // Where nothing can be told of a result, its declared type stands.
        for operator in &graph.operators {
            let results = self.results(operator, &facts).unwrap_or_default();
            for (&output, result) in operator.outputs.iter().zip(results) {
                refine(&mut facts[output].ty, result.ty);
                facts[output].contents = result.contents;
            }
        }

        Some(
            graph
                .outputs
                .iter()
                .map(|&output| facts[output].ty.clone())
                .collect(),
        )
    }

    fn declared(&self, tensor: &Tensor) -> Fact {
        let Some(buffer) = tensor.buffer else {
            return tensor.declared_type().into();
        };

        let mut fact = Fact::from(TensorType::fixed(tensor.dtype, &tensor.shape));
        let bytes = &self.file[self.buffers[buffer].clone()];
        if bytes.len() <= MAX_FOLLOWED {
            fact.contents = Some(bytes.into());
        }
        fact
    }

    fn results(&mut self, operator: &Operator, facts: &[Fact]) -> Option<Vec<Fact>> {
        let inputs = Inputs(
            operator
                .inputs
                .iter()
                .map(|input| input.map(|input| &facts[input]))
                .collect(),
        );
        let present = || -> Vec<Fact> { inputs.0.iter().flatten().copied().cloned().collect() };

        let types = match operator.op {
            Op::While { body_subgraph, .. } => self.iterate(body_subgraph as usize, present())?,
            Op::If {
                then_subgraph,
                else_subgraph,
            } => {
                let arguments = &present()[1..];
                let then = self.call(then_subgraph as usize, arguments)?;
                let otherwise = self.call(else_subgraph as usize, arguments)?;
                then.iter()
                    .zip(&otherwise)
                    .map(|(a, b)| join(a, b))
                    .collect()
            }
            ref op => op.infer(&inputs).ok()?.into_vec(),
        };

        let mut results: Vec<Fact> = types.into_iter().map(Fact::from).collect();
        if let [result] = &mut results[..] {
            result.contents = compute(&operator.op, &inputs, &result.ty);
        }
        Some(results)
    }

    /// The types that hold in every iteration of a loop.
    fn iterate(&mut self, body: usize, mut values: Vec<Fact>) -> Option<Vec<TensorType>> {
        // Only what the body passes through keeps its first contents.
        let graph = &self.model.subgraphs[body];
        for (value, (input, output)) in values
            .iter_mut()
            .zip(graph.inputs.iter().zip(&graph.outputs))
        {
            if input != output {
                value.contents = None;
            }
        }

        // Each round but the last forgets a size or a rank, so this ends.
        loop {
            let mut is_stable = true;
            for (next, value) in self.call(body, &values)?.iter().zip(&mut values) {
                let joined = join(&value.ty, next);
                is_stable &= joined == value.ty;
                value.ty = joined;
            }
            if is_stable {
                return Some(values.into_iter().map(|value| value.ty).collect());
            }
        }
    }
}

/// Takes the sizes that were inferred, and keeps the declared ones for the rest.
fn refine(declared: &mut TensorType, inferred: TensorType) {
    let Some(mut dims) = inferred.shape else {
        return;
    };

    if let Some(fallback) = &declared.shape
        && fallback.len() == dims.len()
    {
        for (dim, &size) in dims.iter_mut().zip(fallback) {
            if dim.known().is_none() {
                *dim = size;
            }
        }
    }
    declared.shape = Some(dims);
}

/// What two types have in common.
fn join(a: &TensorType, b: &TensorType) -> TensorType {
    let common = |(&a, &b): (&Dim, &Dim)| if a == b { a } else { Dim::Unknown };
    match (&a.shape, &b.shape) {
        (Some(first), Some(second)) if first.len() == second.len() => {
            TensorType::new(a.dtype, first.iter().zip(second).map(common))
        }
        _ => TensorType::unranked(a.dtype),
    }
}

/// The operands of one operator, as its shape rule sees them.
struct Inputs<'a>(Vec<Option<&'a Fact>>);

impl Operands for Inputs<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        self.0[index].map(|fact| fact.ty.clone())
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        let fact = self.0[index]?;
        let bytes = fact.contents.as_deref()?;
        let short = |&word| Dim::Known(i32::from_le_bytes(word).into());
        let long = |&word| Dim::Known(i64::from_le_bytes(word));
        let numbers: Dims = match fact.ty.dtype {
            DType::I32 => bytes.as_chunks().0.iter().map(short).collect(),
            DType::I64 => bytes.as_chunks().0.iter().map(long).collect(),
            _ => return None,
        };

        // A buffer may be longer than its tensor.
        if fact.ty.element_count() != numbers.len().into() {
            return None;
        }
        Some(numbers)
    }
}

/// The contents of a small integer result, if those of the operands are known.
fn compute(op: &Op, inputs: &Inputs, result: &TensorType) -> Option<Rc<[u8]>> {
    let count = result.element_count().known()?;
    if !result.dtype.is_index() || count > (MAX_FOLLOWED / size_of::<i64>()) as i64 {
        return None;
    }

    let facts: Vec<&Fact> = inputs.0.iter().copied().collect::<Option<_>>()?;
    let shapes: Vec<Vec<usize>> = facts
        .iter()
        .map(|fact| fact.ty.sizes())
        .collect::<Option<_>>()?;

    // This is where contents come from: SHAPE needs none of its operand.
    if let Op::Shape { .. } = op {
        let width = result.dtype.size()?;
        let bytes = |&size: &usize| (size as u64).to_le_bytes().into_iter().take(width);
        return Some(shapes[0].iter().flat_map(bytes).collect());
    }

    let mut operands = Vec::new();
    for (fact, shape) in facts.iter().zip(&shapes) {
        operands.push(Some(Operand {
            dtype: fact.ty.dtype,
            shape,
            bytes: fact.contents.as_deref()?,
        }));
    }
    let results = evaluate(op, &operands).ok()?;
    Some(results.first()?.bytes().into())
}
