//! Checks an operator's declared types against its row and its kernel, at load.

use tflconv_schema::model::QuantParams;
use tflconv_schema::shape::Operands;
use tflconv_schema::{Class, DType, Dims, Op, Role, TensorType};

use super::Prepare;
use super::table::{self, Row, Types};
use crate::error::{Result, ensure};

/// What a file says of a tensor before anything runs.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub dtype: DType,
    pub quantization: Option<&'a QuantParams>,
}

impl Declared<'_> {
    pub fn plain(dtype: DType) -> Self {
        Self {
            dtype,
            quantization: None,
        }
    }
}

/// How an operator of a file runs.
#[derive(Clone, Copy)]
pub(crate) enum Choice {
    Kernel(Prepare),
    /// On a float kernel, with conversions for its quantized operands and results.
    #[cfg(feature = "quantized")]
    InFloats(Prepare),
    /// It is such a conversion.
    #[cfg(feature = "quantized")]
    Conversion,
}

/// Checks an operator's declared types and picks its kernel, or says why there is none.
pub(crate) fn choose(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Result<Choice> {
    if heeds_quantization(op, operands, results) {
        #[cfg(feature = "quantized")]
        return super::quantized::choose(op, operands, results);
        #[cfg(not(feature = "quantized"))]
        table::lacking("quantized")?;
    }

    let prepare = select(op, operands)?;
    check_results(op, operands, results)?;
    Ok(Choice::Kernel(prepare))
}

/// Whether a tensor is quantized, and the operator cannot simply work on the stored integers.
fn heeds_quantization(op: &Op, operands: &[Option<Declared>], results: &[Declared]) -> bool {
    let tensors = operands.iter().flatten().chain(results);
    let mut quantizations = tensors.filter_map(|tensor| tensor.quantization);
    let Some(first) = quantizations.next() else {
        return false;
    };

    let is_shared = first.scales.len() == 1 && quantizations.all(|other| other == first);
    // EMBEDDING_LOOKUP may dequantize what it picks.
    let keeps_type = results.iter().all(|result| result.dtype != DType::F32);
    let only_moves = is_shared && keeps_type && table::moving(op, operands.len()).is_some();
    !only_moves && !op.is(Class::Measures)
}

/// The kernel for an operator that takes its operands for what they hold.
pub(crate) fn select(op: &Op, operands: &[Option<Declared>]) -> Result<Prepare> {
    check_presence(op, operands)?;
    let Row(prepare, types) = table::row(op, operands.len())?;
    check_types(op, operands, &types)?;
    Ok(prepare)
}

/// Checks that the operator has each operand that its row demands.
pub(super) fn check_presence(op: &Op, operands: &[Option<Declared>]) -> Result {
    ensure!(
        op.takes(operands.len()),
        InvalidModel,
        "{} operands are the wrong number",
        operands.len()
    );
    for (index, operand) in operands.iter().enumerate() {
        ensure!(
            operand.is_some() || op.is_optional(index),
            InvalidModel,
            "operand {index} is missing"
        );
    }
    Ok(())
}

fn check_types(op: &Op, operands: &[Option<Declared>], types: &Types) -> Result {
    let mut element_type = None;
    for (index, operand) in operands.iter().enumerate() {
        let (Some(Declared { dtype, .. }), Some(role)) = (*operand, op.role(index)) else {
            continue;
        };

        let (fits, wanted) = match role {
            Role::Index => (dtype.is_integer(), "integers"),
            Role::Condition => (dtype == DType::Bool, "bool"),
            Role::Handle | Role::Key => (false, "no resource or key"),
            Role::Data | Role::Weights | Role::Bias | Role::State => {
                if *element_type.get_or_insert(dtype) == dtype {
                    ((types.contains)(dtype), types.name)
                } else {
                    (false, "the type of the other operands")
                }
            }
        };
        ensure!(
            fits,
            Unsupported,
            "operand {index} holds {dtype}, but the kernel takes {wanted}"
        );
    }
    Ok(())
}

/// Checks that the results are declared with the number and the types that the kernel writes.
pub(super) fn check_results(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Result {
    let inferred = op
        .infer(&Unranked(operands))
        .map_err(crate::Error::of_shapes)?;
    ensure!(
        inferred.len() == results.len(),
        InvalidModel,
        "it has {} results, not {}",
        inferred.len(),
        results.len()
    );

    for (index, (wanted, found)) in inferred.iter().zip(results).enumerate() {
        let wanted = wanted.dtype;
        let found = found.dtype;
        // These have no option for the type of their indices, so the declaration decides.
        let is_free_index = matches!((op, index), (Op::Multinomial { .. }, 0) | (Op::TopKV2, 1));
        let fits = wanted == found || is_free_index && (found.is_index() || found == DType::I16);
        ensure!(
            fits,
            Unsupported,
            "result {index} is declared {found}, but would hold {wanted}"
        );
    }
    Ok(())
}

/// Operands of which only the element types are known. Declared shapes do not bind a run.
struct Unranked<'a>(&'a [Option<Declared<'a>>]);

impl Operands for Unranked<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        self.0[index].map(|operand| TensorType::unranked(operand.dtype))
    }

    fn integers(&self, _: usize) -> Option<Dims> {
        None
    }
}
