//! One operator at a time on the plain kernels, as for folding constants.
//!
//! This needs the feature `tooling`. It takes the operators of `tflconv-schema`, and so changes
//! with that crate, which is not stable.

use tflconv_schema::{DType, Op, Role, TensorType};

use crate::buffer::{Buffer, is_aligned};
use crate::error::{Result, ensure};
use crate::kernels::{self, Args, Declared, Kernel, Node, Resources};
use crate::model::TensorInfo;
use crate::strings::Strings;
use crate::tensor::{Layout, Tensor, TensorView, element_size};
use crate::workers::Workers;

/// A tensor whose bytes may be misaligned. Strings are packed as in a file.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    /// The element type.
    pub dtype: DType,
    /// The size of each axis.
    pub shape: &'a [usize],
    /// The elements, little-endian and in row-major order.
    pub bytes: &'a [u8],
}

impl<'a> From<TensorView<'a>> for Operand<'a> {
    fn from(
        TensorView {
            dtype,
            shape,
            bytes,
        }: TensorView<'a>,
    ) -> Self {
        Self {
            dtype,
            shape,
            bytes,
        }
    }
}

/// Runs one stateless operator on the plain kernels, which give the same bits on every CPU.
pub fn evaluate(op: &Op, operands: &[Option<Operand>]) -> Result<Vec<Tensor>> {
    evaluate_on(&Resources::new(None), &Workers::default(), op, operands)
        .map_err(|error| error.within(&op.name()))
}

/// `array` in the type of `input`. NumPy's default types, `float64` and `int64`, are converted if
/// the values fit.
pub fn coerce(array: TensorView, input: &TensorInfo) -> Result<Tensor> {
    let from = array.dtype();
    let to = input.dtype;
    if from == to {
        return Tensor::from_bytes(to, array.shape(), array.bytes());
    }

    let found = TensorType::fixed(from, array.shape());
    let mismatch = format!(
        "input {:?} is {found}, but the model expects {input}",
        input.name
    );
    ensure!(
        matches!(from, DType::F64 | DType::I64) && (to.is_float() || to.is_integer()),
        InvalidInput,
        "{mismatch}"
    );

    let converted = cast(array, to)?;

    // Floats may round, but not overflow. Integers must stay as they are.
    let may_round = from.is_float() && to.is_float();
    let before = cast(array, DType::F64)?;
    let after = cast(converted.view(), DType::F64)?;
    let before = before.view().elements::<f64>()?;
    for (before, after) in before.iter().zip(after.view().elements::<f64>()?) {
        let fits = if may_round {
            before.is_finite() == after.is_finite()
        } else {
            before == after
        };
        ensure!(fits, InvalidInput, "{mismatch}, and the values do not fit");
    }
    Ok(converted)
}

fn cast(x: TensorView, to: DType) -> Result<Tensor> {
    Ok(evaluate(&Op::Cast { to }, &[Some(x.into())])?.remove(0))
}

pub(crate) fn evaluate_on(
    resources: &Resources,
    workers: &Workers,
    op: &Op,
    operands: &[Option<Operand>],
) -> Result<Vec<Tensor>> {
    let has_state = op.is_random() || op.position_of(Role::State).is_some();
    ensure!(!has_state, Unsupported, "it has state");

    let declare = |operand: &Option<Operand>| operand.map(|operand| Declared::plain(operand.dtype));
    let prepare = kernels::select(op, &operands.iter().map(declare).collect::<Vec<_>>())?;

    let mut strings = Strings::default();
    let mut copies = Vec::with_capacity(operands.len());
    for &operand in operands {
        copies.push(match operand {
            Some(operand) => usable_copy(operand, &mut strings)?,
            None => None,
        });
    }
    let usable = operands.iter().zip(&copies).map(|(&operand, copy)| {
        let Operand {
            dtype,
            shape,
            bytes,
        } = operand?;
        Some(kernels::Operand::plain(
            dtype,
            shape,
            copy.as_deref().unwrap_or(bytes),
        ))
    });
    let operands: Vec<_> = usable.collect();

    let mut node = Node::new(op, &operands, resources);
    let kernel = node.prepare(prepare, &[])?;
    let fits = node
        .results
        .iter()
        .all(|result| result.byte_count() <= resources.available);
    ensure!(fits, OutOfMemory, "a result exceeds the memory limit");

    let bytes: Vec<_> = operands
        .iter()
        .map(|operand| operand.map(|x| x.bytes).unwrap_or_default())
        .collect();
    let results = run(kernel, Args::new(&bytes, workers), &node.results)?;

    let finish = |(layout, bytes): (Layout, Buffer)| match layout.dtype {
        DType::String => strings.resolve(&layout.shape, &bytes, usize::MAX),
        _ => Ok(Tensor { layout, bytes }),
    };
    node.results.into_iter().zip(results).map(finish).collect()
}

/// The operand in the form that kernels read, unless it has that form already.
fn usable_copy(operand: Operand, strings: &mut Strings) -> Result<Option<Buffer>> {
    let Operand {
        dtype,
        shape,
        bytes,
    } = operand;
    let view = TensorView::from_bytes(dtype, shape, bytes)?;
    match dtype {
        DType::String => strings.intern(view).map(Some),
        _ if is_aligned(bytes, element_size(dtype)) => Ok(None),
        _ => Buffer::copy_of(bytes).map(Some),
    }
}

fn run(mut kernel: Kernel, x: Args, layouts: &[Layout]) -> Result<Vec<Buffer>> {
    let results = layouts
        .iter()
        .map(|layout| Buffer::zeroed(layout.byte_count()));
    let mut results = results.collect::<Result<Vec<_>>>()?;
    let mut y: Vec<&mut [u8]> = results.iter_mut().map(|result| &mut **result).collect();

    kernel.run_into(x, &mut y)?;
    Ok(results)
}
