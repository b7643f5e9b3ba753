//! Checks that a well-formed file also makes sense, and picks each operator's kernel.

use std::fmt::{self, Display};
use std::ops::Range;

use smallvec::SmallVec;
use tflconv_schema::model::{Encoding, Model, Operator, QuantParams, Subgraph, Tensor};
use tflconv_schema::{Class, DType, Op};

use super::foreign::{self, Meaning};
use super::{Origin, declared};
use crate::error::{Error, ErrorKind, Result, ensure, error, lacking};
use crate::kernels::{self, Choice};
use crate::tensor::Layout;

/// How an operator runs.
pub(super) enum Route {
    Kernel(Choice),
    /// Control flow and resources, which the machine runs itself.
    Machine,
    Foreign(Meaning),
}

/// For each operator of each subgraph.
pub(super) type Routes = Vec<Vec<Route>>;

/// Stops at the first damage, but goes on past what is only not supported, to list all of that.
pub(super) fn check(model: &Model, buffers: &[Range<usize>], file: &[u8]) -> Result<Routes> {
    let mut obstacles = Obstacles::default();
    let mut routes = Routes::new();
    for (subgraph, graph) in model.subgraphs.iter().enumerate() {
        for tensor in &graph.tensors {
            if let Err(error) =
                check_data(tensor, buffers).and_then(|()| check_quantization(tensor))
            {
                obstacles.add("", &format_args!("tensor {:?}", tensor.name), error)?;
            }
        }

        let mut own = Vec::with_capacity(graph.operators.len());
        for (index, operator) in graph.operators.iter().enumerate() {
            let origin = Origin { subgraph, index };
            let route = match &operator.foreign {
                Some(_) => foreign::meaning(model, origin, file).map(Route::Foreign),
                None => check_operator(model, graph, operator),
            };
            match route {
                Ok(route) => own.push(route),
                Err(error) => obstacles.add(&operator.name(), &origin.describe(model), error)?,
            }
        }
        routes.push(own);
    }

    obstacles.into_result()?;
    Ok(routes)
}

/// What keeps a sound file from running. A reason that many operators of one name share is one entry.
#[derive(Default)]
struct Obstacles(Vec<Obstacle>);

struct Obstacle {
    name: String,
    reason: String,
    first_place: String,
    count: usize,
}

impl Obstacles {
    /// Far more than any real file has, so that a hostile one cannot make the search slow.
    const LIMIT: usize = 256;

    /// Fails if the error is not one of support.
    #[cold]
    fn add(&mut self, name: &str, place: &dyn Display, error: Error) -> Result {
        // At load, whatever a shape rule or a size refuses is the file's fault.
        if error.kind() != ErrorKind::Unsupported {
            return Err(error.within(place).with_kind(ErrorKind::InvalidModel));
        }

        let reason = error.to_string();
        let is_same = |known: &&mut Obstacle| known.name == name && known.reason == reason;
        if let Some(known) = self.0.iter_mut().find(is_same) {
            known.count += 1;
        } else if self.0.len() < Self::LIMIT {
            self.0.push(Obstacle {
                name: name.into(),
                reason,
                first_place: place.to_string(),
                count: 1,
            });
        }
        Ok(())
    }

    fn into_result(self) -> Result {
        match &self.0[..] {
            [] => Ok(()),
            [only] => Err(error!(Unsupported, "{only}")),
            all => {
                let lines = fmt::from_fn(|f| all.iter().try_for_each(|one| write!(f, "\n  {one}")));
                Err(error!(
                    Unsupported,
                    "there are {} obstacles:{lines}",
                    all.len()
                ))
            }
        }
    }
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.first_place)?;
        if self.count > 1 {
            write!(f, " and {} more", self.count - 1)?;
        }
        write!(f, ": {}", self.reason)
    }
}

/// Only constants and states are bound by their declared shape.
fn check_data(tensor: &Tensor, buffers: &[Range<usize>]) -> Result {
    match tensor.encoding {
        Encoding::Dense => {}
        Encoding::Sparse(_) if !cfg!(feature = "sparse") => return Err(lacking("sparse")),
        Encoding::Sparse(_) => {
            return Err(error!(
                Unsupported,
                "sparse {} is not supported", tensor.dtype
            ));
        }
        Encoding::Unknown(what) => return Err(error!(Unsupported, "{what} is not supported")),
    }

    let dtype = tensor.dtype;
    let has_data = tensor.buffer.is_some();
    if !has_data && !tensor.is_variable {
        return Ok(());
    }

    let layout = Layout::new(dtype, &tensor.shape)?;
    ensure!(
        !(has_data && tensor.is_variable),
        InvalidModel,
        "it is both a constant and a variable"
    );
    ensure!(
        dtype.size().is_some() || dtype == DType::String || dtype == DType::I4 && has_data,
        Unsupported,
        "{dtype} data is not supported"
    );

    // Strings are checked when they are unpacked.
    if let Some(buffer) = tensor.buffer
        && dtype != DType::String
    {
        let size = buffers[buffer].len();
        ensure!(
            size >= layout.byte_count(),
            InvalidModel,
            "{size} bytes are too few for {layout}"
        );
    }
    Ok(())
}

fn check_quantization(tensor: &Tensor) -> Result {
    let Some(QuantParams {
        scales,
        zero_points,
        axis,
        block,
    }) = declared(tensor).quantization
    else {
        return Ok(());
    };

    let is_usable = |scale: &f32| scale.is_finite() && *scale >= 0.0;
    ensure!(
        scales.iter().all(is_usable),
        InvalidModel,
        "a scale is negative or not finite"
    );

    ensure!(
        [0, 1, scales.len()].contains(&zero_points.len()),
        InvalidModel,
        "its zero points are not one for each scale"
    );
    let stored = match tensor.dtype {
        DType::I8 => -128..=127,
        DType::U8 => 0..=255,
        _ => -32768..=32767,
    };
    ensure!(
        zero_points.iter().all(|zero| stored.contains(zero)),
        InvalidModel,
        "a zero point is out of range"
    );

    // Some converters give a bias the axis of its weights.
    let size = tensor
        .shape
        .get(if tensor.shape.len() == 1 { 0 } else { *axis });
    ensure!(
        scales.len() == 1 || size == Some(&scales.len()) || block.is_some(),
        InvalidModel,
        "its scales do not fit axis {axis}"
    );
    Ok(())
}

type DTypes = SmallVec<[DType; 8]>;

fn dtypes(graph: &Subgraph, tensors: &[usize]) -> DTypes {
    tensors
        .iter()
        .map(|&tensor| graph.tensors[tensor].dtype)
        .collect()
}

fn check_operator(model: &Model, graph: &Subgraph, operator: &Operator) -> Result<Route> {
    let op = &operator.op;
    ensure!(
        op.takes(operator.inputs.len()),
        InvalidModel,
        "{} operands are the wrong number",
        operator.inputs.len()
    );
    if !op.is(Class::ControlFlow) && !op.is(Class::Resource) {
        return select_kernel(graph, operator).map(Route::Kernel);
    }

    let present: DTypes = operator
        .inputs
        .iter()
        .flatten()
        .map(|&tensor| graph.tensors[tensor].dtype)
        .collect();
    let results = dtypes(graph, &operator.outputs);
    let fits = if op.is(Class::ControlFlow) {
        fits_control_flow(model, op, &present, &results)?
    } else {
        fits_resource(op, &present, &results)
    };

    ensure!(
        fits && present.len() == operator.inputs.len(),
        InvalidModel,
        "its operands or results have the wrong types"
    );
    Ok(Route::Machine)
}

/// Whether the subgraph `callee` takes and gives these types.
pub(super) fn fits_call(
    model: &Model,
    callee: i32,
    arguments: &[DType],
    results: &[DType],
) -> Result<bool> {
    let Some(callee) = model.subgraphs.get(callee as usize) else {
        return Err(error!(
            InvalidModel,
            "it calls a subgraph that does not exist"
        ));
    };
    Ok(dtypes(callee, &callee.inputs)[..] == *arguments
        && dtypes(callee, &callee.outputs)[..] == *results)
}

fn fits_control_flow(
    model: &Model,
    op: &Op,
    operands: &[DType],
    results: &[DType],
) -> Result<bool> {
    let calls = |callee, arguments: &[DType], results: &[DType]| {
        fits_call(model, callee, arguments, results)
    };

    Ok(match (op, operands) {
        (
            &Op::While {
                cond_subgraph,
                body_subgraph,
            },
            carried,
        ) => {
            calls(cond_subgraph, carried, &[DType::Bool])?
                && calls(body_subgraph, carried, carried)?
                && carried == results
        }
        (
            &Op::If {
                then_subgraph,
                else_subgraph,
            },
            [DType::Bool, arguments @ ..],
        ) => calls(then_subgraph, arguments, results)? && calls(else_subgraph, arguments, results)?,
        (&Op::CallOnce { subgraph }, []) => results.is_empty() && calls(subgraph, &[], &[])?,
        _ => false,
    })
}

fn fits_resource(op: &Op, operands: &[DType], results: &[DType]) -> bool {
    use DType::{I64, Resource};

    // A table holds words, and strings are words inside the interpreter.
    let is_word = |dtype: &DType| matches!(dtype, I64 | DType::String);
    match (op, operands, results) {
        (Op::VarHandle { .. } | Op::Hashtable { .. }, [], [Resource]) => true,
        (Op::ReadVariable, [Resource], [value]) | (Op::AssignVariable, [Resource, value], []) => {
            *value != Resource
        }
        (Op::HashtableSize, [Resource], [I64]) => true,
        (Op::HashtableImport, [Resource, keys, values], []) => is_word(keys) && is_word(values),
        (Op::HashtableFind, [Resource, keys, default], [values]) => {
            is_word(keys) && is_word(values) && default == values
        }
        _ => false,
    }
}

fn select_kernel(graph: &Subgraph, operator: &Operator) -> Result<Choice> {
    let declare = |&tensor: &usize| declared(&graph.tensors[tensor]);
    let mut operands: SmallVec<[_; 4]> = operator
        .inputs
        .iter()
        .map(|tensor| tensor.as_ref().map(declare))
        .collect();
    let results: SmallVec<[_; 2]> = operator.outputs.iter().map(declare).collect();

    if super::expand::legacy_shape(graph, operator).is_some() {
        operands.truncate(1);
        operands.push(Some(kernels::Declared::plain(DType::I32)));
    }
    kernels::choose(&operator.op, &operands, &results)
}
