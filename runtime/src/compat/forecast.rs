//! What can be told of a file's tensors before it runs: their shapes, given those of the inputs, and which of
//! them LiteRT must allocate during the run. It follows the `Prepare` step of LiteRT's kernels.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use tflconv_schema::model::{Model, Operator, Subgraph, Tensor};
use tflconv_schema::shape::Operands;
use tflconv_schema::{DType, Dim, Dims, Op, TensorType};

use crate::plain::{Operand, evaluate};

/// The contents of larger tensors are not followed, as they are not shapes.
const MAX_FOLLOWED: usize = 256;
const MAX_DEPTH: usize = 100;
/// How often operators may be visited, on average. Nested loops and shared subgraphs multiply the visits.
const VISITS: usize = 64;

/// Why LiteRT cannot size the results of an operator before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The operand at this position is one that the kernel needs for the size, and is computed during the run.
    Operand(usize),
    /// The number of results follows from the data, as for WHERE.
    Data,
    /// The results are strings.
    Strings,
    /// It reads a variable that is declared as a scalar.
    Variable,
    /// The kernel waits for the run whenever its operand is declared with open sizes.
    OpenSizes,
    /// A loop's body or a branch has a dynamic tensor.
    Subgraph,
    /// A loop value changes its shape, or the branches give different shapes.
    ShapesDiffer,
}

#[derive(Clone)]
struct Fact {
    ty: TensorType,
    contents: Option<Rc<[u8]>>,
    /// Whether LiteRT has the contents before the run.
    is_early: bool,
}

impl From<TensorType> for Fact {
    fn from(ty: TensorType) -> Self {
        Self {
            ty,
            contents: None,
            is_early: false,
        }
    }
}

/// The forecast for one file.
pub struct Forecast<'a> {
    model: &'a Model,
    buffers: &'a [Range<usize>],
    file: &'a [u8],
    visits_left: usize,
    depth: usize,
    /// The operators with dynamic results in what was entered so far, by subgraph and position.
    pub dynamic: BTreeMap<(usize, usize), Cause>,
}

impl<'a> Forecast<'a> {
    /// Takes a file and what [`tflconv_schema::read`] made of it.
    pub fn new(model: &'a Model, buffers: &'a [Range<usize>], file: &'a [u8]) -> Self {
        let size: usize = model
            .subgraphs
            .iter()
            .map(|graph| graph.tensors.len() + graph.operators.len())
            .sum();
        Self {
            model,
            buffers,
            file,
            visits_left: size.saturating_mul(VISITS),
            depth: 0,
            dynamic: BTreeMap::new(),
        }
    }

    /// The types of a subgraph's outputs, for inputs of the given types.
    pub fn enter(&mut self, subgraph: usize, inputs: Vec<TensorType>) -> Vec<TensorType> {
        let inputs: Vec<Fact> = inputs.into_iter().map(Fact::from).collect();
        self.call(subgraph, &inputs).unwrap_or_default()
    }

    /// `None` if the call is malformed or too costly to follow.
    fn call(&mut self, index: usize, arguments: &[Fact]) -> Option<Vec<TensorType>> {
        let graph = self
            .model
            .subgraphs
            .get(index)
            .filter(|_| self.depth < MAX_DEPTH)?;
        self.visits_left = self
            .visits_left
            .checked_sub(graph.tensors.len() + graph.operators.len())?;
        let mut facts: Vec<Fact> = graph
            .tensors
            .iter()
            .map(|tensor| self.declared(tensor))
            .collect();
        for (&input, argument) in graph.inputs.iter().zip(arguments) {
            facts[input] = Fact {
                is_early: false,
                ..argument.clone()
            };
        }
        self.depth += 1;
        for (position, operator) in graph.operators.iter().enumerate() {
            let cause = match operator.op {
                Op::While { .. } | Op::If { .. } => self.control_flow(operator, &mut facts),
                _ => apply(graph, operator, &mut facts),
            };
            if let Some(cause) = cause {
                self.dynamic.entry((index, position)).or_insert(cause);
            }
        }
        self.depth -= 1;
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
            return declared_type(tensor).into();
        };
        let bytes = &self.file[self.buffers[buffer].clone()];
        let contents = (bytes.len() <= MAX_FOLLOWED).then(|| bytes.into());
        Fact {
            ty: TensorType::fixed(tensor.dtype, &tensor.shape),
            contents,
            is_early: true,
        }
    }

    fn control_flow(&mut self, operator: &Operator, facts: &mut [Fact]) -> Option<Cause> {
        let operands: Vec<Fact> = operator
            .inputs
            .iter()
            .flatten()
            .map(|&input| facts[input].clone())
            .collect();
        let (results, shapes_differ, callees) = match operator.op {
            Op::While {
                cond_subgraph,
                body_subgraph,
            } => {
                self.call(cond_subgraph as usize, &operands);
                let (results, shapes_differ) = self.iterate(body_subgraph as usize, operands)?;
                (results, shapes_differ, [body_subgraph; 2])
            }
            Op::If {
                then_subgraph,
                else_subgraph,
            } => {
                let first = self.call(then_subgraph as usize, operands.get(1..)?)?;
                let second = self.call(else_subgraph as usize, &operands[1..])?;
                let pairs = || first.iter().zip(&second);
                let joined = pairs().map(|(a, b)| join(a, b)).collect();
                (
                    joined,
                    pairs().any(|(a, b)| differ(a, b)),
                    [then_subgraph, else_subgraph],
                )
            }
            _ => return None,
        };
        operator
            .outputs
            .iter()
            .zip(results)
            .for_each(|(&output, ty)| refine(&mut facts[output].ty, ty));
        let has_dynamic = |&callee: &i32| {
            self.dynamic
                .range((callee as usize, 0)..=(callee as usize, usize::MAX))
                .next()
                .is_some()
        };
        callees
            .iter()
            .any(has_dynamic)
            .then_some(Cause::Subgraph)
            .or(shapes_differ.then_some(Cause::ShapesDiffer))
    }

    /// The types that hold in every iteration, and whether any shape is sure to change.
    fn iterate(&mut self, body: usize, mut values: Vec<Fact>) -> Option<(Vec<TensorType>, bool)> {
        let Subgraph {
            inputs, outputs, ..
        } = self.model.subgraphs.get(body)?;
        let changing = values
            .iter_mut()
            .zip(inputs.iter().zip(outputs))
            .filter(|(_, (a, b))| a != b);
        changing.for_each(|(value, _)| value.contents = None);
        let mut shapes_differ = false;
        loop {
            let mut is_stable = true;
            for (next, value) in self.call(body, &values)?.iter().zip(&mut values) {
                shapes_differ |= differ(&value.ty, next);
                let joined = join(&value.ty, next);
                is_stable &= joined == value.ty;
                value.ty = joined;
            }
            if is_stable {
                return Some((
                    values.into_iter().map(|value| value.ty).collect(),
                    shapes_differ,
                ));
            }
        }
    }
}

/// The type that a file declares for a tensor.
pub fn declared_type(tensor: &Tensor) -> TensorType {
    let dim = |(axis, &size): (usize, &usize)| match tensor.open.get(axis) {
        Some(true) => Dim::Unknown,
        _ => size.into(),
    };
    let has_rank = tensor.has_rank || tensor.buffer.is_some() || !tensor.shape.is_empty();
    TensorType {
        dtype: tensor.dtype,
        shape: has_rank.then(|| tensor.shape.iter().enumerate().map(dim).collect()),
    }
}

/// Takes the sizes that were inferred, and keeps the declared ones for the rest.
fn refine(declared: &mut TensorType, inferred: TensorType) {
    let Some(mut dims) = inferred.shape else {
        return;
    };
    if let Some(fallback) = declared
        .shape
        .as_ref()
        .filter(|fallback| fallback.len() == dims.len())
    {
        dims.iter_mut()
            .zip(fallback)
            .filter(|(dim, _)| dim.known().is_none())
            .for_each(|(dim, size)| *dim = *size);
    }
    declared.shape = Some(dims);
}

fn join(a: &TensorType, b: &TensorType) -> TensorType {
    let pair = a
        .shape
        .as_ref()
        .zip(b.shape.as_ref())
        .filter(|(a, b)| a.len() == b.len());
    let common = |(&a, &b): (&Dim, &Dim)| if a == b { a } else { Dim::Unknown };
    TensorType {
        dtype: a.dtype,
        shape: pair.map(|(a, b)| a.iter().zip(b).map(common).collect()),
    }
}

fn differ(a: &TensorType, b: &TensorType) -> bool {
    a.sizes().zip(b.sizes()).is_some_and(|(a, b)| a != b)
}

/// The operands of one operator, as its shape rule sees them.
struct Inputs<'a> {
    facts: Vec<Option<&'a Fact>>,
    /// The first that the rule asked for and that LiteRT does not have before the run.
    late: Cell<Option<usize>>,
}

impl Operands for Inputs<'_> {
    fn count(&self) -> usize {
        self.facts.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        self.facts[index].map(|fact| fact.ty.clone())
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        let fact = self.facts[index]?;
        self.late
            .set(self.late.get().or((!fact.is_early).then_some(index)));
        let bytes = fact.contents.as_deref()?;
        let numbers: Vec<i64> = match fact.ty.dtype {
            DType::I32 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| i32::from_le_bytes(word).into())
                .collect(),
            DType::I64 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| i64::from_le_bytes(word))
                .collect(),
            _ => return None,
        };
        (fact.ty.element_count() == numbers.len().into())
            .then(|| numbers.into_iter().map(Dim::Known).collect())
    }
}

/// Fills in the facts about the results of an operator other than control flow.
fn apply(graph: &Subgraph, operator: &Operator, facts: &mut [Fact]) -> Option<Cause> {
    let (op, &first) = (&operator.op, operator.outputs.first()?);
    let operands = operator
        .inputs
        .iter()
        .map(|input| input.map(|input| &facts[input]))
        .collect();
    let inputs = Inputs {
        facts: operands,
        late: Cell::new(None),
    };
    let types = op.infer(&inputs).unwrap_or_default();
    let contents = types
        .first()
        .filter(|_| types.len() == 1)
        .and_then(|ty| compute(op, &inputs, ty));
    let are_early = inputs.facts.iter().flatten().all(|fact| fact.is_early);
    let is_early = matches!(op, Op::Shape { .. } | Op::Rank) || (are_early && is_folded(op));
    let cause = if is_early {
        None
    } else {
        cause(graph, operator, &inputs)
    };
    operator
        .outputs
        .iter()
        .zip(types)
        .for_each(|(&output, ty)| refine(&mut facts[output].ty, ty));
    (facts[first].contents, facts[first].is_early) = (contents, is_early);
    cause
}

/// Most kernels size their results ahead if they have the operands that the shape rule asked for.
fn cause(graph: &Subgraph, operator: &Operator, inputs: &Inputs) -> Option<Cause> {
    let result = &graph.tensors[operator.outputs[0]];
    let first = operator
        .inputs
        .first()
        .copied()
        .flatten()
        .map(|input| &graph.tensors[input]);
    let is_late = |&position: &usize| {
        inputs
            .facts
            .get(position)
            .copied()
            .flatten()
            .is_some_and(|fact| !fact.is_early)
    };
    let open_sizes = first
        .is_some_and(|first| !first.open.is_empty())
        .then_some(Cause::OpenSizes);
    match operator.op {
        _ if result.dtype == DType::String => Some(Cause::Strings),
        Op::BroadcastArgs => None,
        Op::ReadVariable => result.shape.is_empty().then_some(Cause::Variable),
        Op::Where | Op::Unique { .. } | Op::SegmentSum => {
            (0..2).any(|at| is_late(&at)).then_some(Cause::Data)
        }
        Op::UnsortedSegmentMax
        | Op::UnsortedSegmentMin
        | Op::UnsortedSegmentProd
        | Op::UnsortedSegmentSum => [2, 1].into_iter().find(is_late).map(Cause::Operand),
        Op::Slice if result.open.is_empty() && !result.shape.is_empty() => None,
        Op::Slice | Op::TopKV2 => (1..3).find(is_late).map(Cause::Operand).or(open_sizes),
        // It takes no folded shape, only a stored one.
        Op::TransposeConv { .. } => first?.buffer.is_none().then_some(Cause::Operand(0)),
        _ => inputs.late.get().map(Cause::Operand),
    }
}

/// Whether LiteRT computes the operator before the run, if it has the operands.
fn is_folded(op: &Op) -> bool {
    const FOLDED: &str =
        "BROADCAST_ARGS CONCATENATION GATHER MUL RANGE REDUCE_PROD RESHAPE STRIDED_SLICE TILE";
    FOLDED.split(' ').any(|name| name == op.name())
}

/// The contents of a small integer result, if those of the operands are known.
fn compute(op: &Op, inputs: &Inputs, result: &TensorType) -> Option<Rc<[u8]>> {
    let count = result.element_count().known()?;
    if !result.dtype.is_index() || count > (MAX_FOLLOWED / size_of::<i64>()) as i64 {
        return None;
    }
    let facts: Vec<&Fact> = inputs.facts.iter().copied().collect::<Option<_>>()?;
    let shapes: Vec<Vec<usize>> = facts
        .iter()
        .map(|fact| fact.ty.sizes())
        .collect::<Option<_>>()?;
    if let Op::Shape { .. } = op {
        let width = result.dtype.size()?;
        return Some(
            shapes[0]
                .iter()
                .flat_map(|&size| (size as u64).to_le_bytes().into_iter().take(width))
                .collect(),
        );
    }
    let operands = facts.iter().zip(&shapes).map(|(fact, shape)| {
        Some(Some(Operand {
            dtype: fact.ty.dtype,
            shape,
            bytes: fact.contents.as_deref()?,
        }))
    });
    let results = evaluate(op, &operands.collect::<Option<Vec<_>>>()?).ok()?;
    Some(results.first()?.bytes().into())
}
