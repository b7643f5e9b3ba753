//! The StableHLO operators that TensorFlow's converter leaves in the files of JAX models, where it
//! knows no builtin for them.

mod arithmetic;
mod bits;
mod slices;
mod windows;

use std::sync::Arc;

use tflconv_schema::DType;
use tflconv_schema::foreign::LaterOptions;
use tflconv_schema::model::{Model, Tensor};
use tflconv_schema::shape::MAX_RANK;

use self::arithmetic::Combiner;
use super::ForeignKernel;
use crate::error::{Result, ensure, error};
use crate::program::declared;
use crate::tensor::Shape;

pub(crate) use arithmetic::IsBelow;

/// Checks an operator's declared types and its options, and gives its kernel.
pub(crate) fn choose(
    model: &Model,
    name: &str,
    options: Option<LaterOptions>,
    operands: &[&Tensor],
    results: &[&Tensor],
) -> Result<Arc<dyn ForeignKernel>> {
    Ok(match (name, options, operands, results) {
        ("STABLEHLO_PAD", Some(LaterOptions::Pad(options)), &[x, filler], &[y]) => {
            check_moved(&[x, filler], y)?;
            Arc::new(windows::Pad::new(&options)?)
        }
        (
            "STABLEHLO_REDUCE_WINDOW",
            Some(LaterOptions::ReduceWindow(options)),
            &[x, initial],
            &[y],
        ) => {
            check_moved(&[x, initial], y)?;
            let combiner = Combiner::of_body(model, options.body, y)?;
            let combiner =
                combiner.ok_or_else(|| error!(Unsupported, "its body combines nothing"))?;
            Arc::new(windows::Reduction::new(&options, combiner)?)
        }
        ("STABLEHLO_GATHER", Some(LaterOptions::Gather(options)), &[x, indices], &[y]) => {
            check_moved(&[x], y)?;
            check_indices(indices)?;
            Arc::new(slices::Gather::new(&options)?)
        }
        (
            "STABLEHLO_SCATTER",
            Some(LaterOptions::Scatter(options)),
            &[x, indices, updates],
            &[y],
        ) => {
            check_moved(&[x, updates], y)?;
            check_indices(indices)?;
            Arc::new(slices::Scatter::new(
                &options,
                Combiner::of_body(model, options.body, y)?,
            )?)
        }
        (
            "STABLEHLO_RNG_BIT_GENERATOR",
            Some(LaterOptions::RandomBits(options)),
            &[state],
            &[next, bits],
        ) => {
            check_moved(&[state], next)?;
            Arc::new(bits::RandomBits::new(options.algorithm, state, bits)?)
        }
        (name, _, &[a, b], &[y]) if arithmetic::is_elementwise(name) => {
            check_moved(&[a, b], y)?;
            Arc::new(Combiner::new(name, y)?)
        }
        _ => {
            return Err(error!(
                Unsupported,
                "there is no kernel for it in this form"
            ));
        }
    })
}

/// Checks that elements can go from `sources` to `result` as they are.
fn check_moved(sources: &[&Tensor], result: &Tensor) -> Result {
    let dtype = result.dtype;
    let quantization = declared(result).quantization;
    ensure!(
        dtype.size().is_some(),
        Unsupported,
        "{dtype} is not supported"
    );

    let is_alike =
        |source: &&Tensor| source.dtype == dtype && declared(source).quantization == quantization;
    let has_one_scale = quantization.is_none_or(|params| params.scales.len() == 1);
    ensure!(
        sources.iter().all(is_alike) && has_one_scale,
        Unsupported,
        "its operands and its result differ in type or scale"
    );
    Ok(())
}

fn check_indices(indices: &Tensor) -> Result {
    let dtype = indices.dtype;
    ensure!(
        dtype.is_integer() && dtype != DType::U64,
        Unsupported,
        "its indices hold {dtype}"
    );
    Ok(())
}

/// An option with a number for each of some axes, none of them below `least`.
fn numbers(list: &[i64], least: i32) -> Result<Vec<i64>> {
    let range = i64::from(least)..=i32::MAX.into();
    let fits = list.len() <= 2 * MAX_RANK && list.iter().all(|number| range.contains(number));
    ensure!(fits, InvalidModel, "an option is out of range");
    Ok(list.to_vec())
}

fn sizes(list: &[i64], least: i32) -> Result<Shape> {
    Ok(numbers(list, least)?
        .into_iter()
        .map(|size| size as usize)
        .collect())
}

/// Where the point lies that is the `index`th of `shape` in row-major order.
fn offset(mut index: usize, shape: &[usize], strides: &[isize]) -> usize {
    let mut offset = 0;
    for (&size, &stride) in shape.iter().zip(strides).rev() {
        offset += index % size * stride as usize;
        index /= size;
    }
    offset
}
