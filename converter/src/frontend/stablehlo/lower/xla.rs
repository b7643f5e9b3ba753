//! TensorFlow's ops for XLA's, which jax2tf wrote before it used StableHLO. They mean the same, and have their
//! dimension numbers as a serialized message.

use prost::Message;

use super::arithmetic::{reduce_precision, total_order};
use super::convolutions::General;
use super::gather::gather;
use super::indexing::Numbers;
use super::matrices::dot;
use super::reductions::Reduction;
use super::scatter::scatter;
use super::slices::pad_by;
use super::sorting::{order, reorder, sorted_positions};
use super::windows::{reduce_window, select_and_scatter};
use super::{Family, Node, axes, one};
use crate::build::Builder;
use crate::build::recipes::einsum::einsum;
use crate::build::recipes::operands::constant_integer;
use crate::error::{Error, Result, bail};
use crate::ir::Values;

pub(crate) const LOWERINGS: Family = &[
    (&["XlaConv", "XlaConvV2"], convolution),
    (&["XlaDot", "XlaDotV2"], |node, b| {
        let [x, y] = node.inputs()?;
        let numbers: DotNumbers = dimension_numbers(node)?;
        let batching = [numbers.lhs_batch, numbers.rhs_batch];
        let contracting = [numbers.lhs_contracting, numbers.rhs_contracting];
        let dtype = node.attr_or("preferred_element_type", b.dtype(x)?)?;
        one(dot(b, [x, y], batching, contracting, dtype))
    }),
    (&["XlaEinsum"], |node, b| {
        one(einsum(b, node.attr("equation")?, &node.inputs::<2>()?))
    }),
    (&["XlaGather"], |node, b| {
        one(gather(b, node.inputs()?, &index_numbers(node)?))
    }),
    (&["XlaScatter"], |node, b| {
        one(scatter(
            b,
            node.inputs()?,
            &index_numbers(node)?,
            node.attr("update_computation")?,
        ))
    }),
    (&["XlaPad"], recipe!(pad_by(x, value, low, high, interior))),
    (
        &["XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2"],
        |node, b| {
            let reduction = Reduction::new(b, node.operands, node.attr("reducer")?)?;
            let axes = axes(node, "dimensions_to_reduce", b.rank(reduction.inputs[0])?)?;
            reduction.over(b, &reduction.inputs, &axes)
        },
    ),
    (&["XlaReduceWindow"], |node, b| {
        reduce_window(b, &node.inputs::<7>()?, node.attr("computation")?)
    }),
    (&["XlaSelectAndScatter"], |node, b| {
        let [x, sizes, strides, padding, source, init] = node.inputs()?;
        one(select_and_scatter(
            node,
            b,
            [x, source, init],
            [sizes, strides, padding],
        ))
    }),
    (&["XlaSort", "XlaKeyValueSort"], sort_by_first),
    (&["XlaVariadicSort"], |node, b| {
        let Some((&axis, inputs @ [first, ..])) = node.operands.split_last() else {
            bail!("it has no inputs")
        };
        node.ignore(&["is_stable"]);
        let axis = b.axis(*first, constant_integer(b, axis, "the dimension")?.into())?;
        let order = order(b, inputs, axis, node.attr("comparator")?, None)?;
        reorder(b, inputs, axis, order)
    }),
    (&["XlaReducePrecision"], reduce_precision),
    (&["XlaSharding", "XlaOptimizationBarrier"], |node, _| {
        node.ignore(&["sharding", "unspecified_dims"]);
        Ok(node.operands.into())
    }),
];

fn dimension_numbers<T: Message + Default>(node: &Node) -> Result<T> {
    node.ignore(&["precision_config", "indices_are_sorted"]);
    T::decode(node.attr::<&[u8]>("dimension_numbers")?)
        .map_err(|_| Error::new("its dimension numbers are damaged"))
}

#[derive(Message)]
struct DotNumbers {
    #[prost(int64, repeated, tag = "1")]
    lhs_contracting: Vec<i64>,
    #[prost(int64, repeated, tag = "2")]
    rhs_contracting: Vec<i64>,
    #[prost(int64, repeated, tag = "3")]
    lhs_batch: Vec<i64>,
    #[prost(int64, repeated, tag = "4")]
    rhs_batch: Vec<i64>,
}

/// Those of a gather and of a scatter have the same fields under other names.
#[derive(Message)]
struct IndexNumbers {
    #[prost(int64, repeated, tag = "1")]
    window: Vec<i64>,
    #[prost(int64, repeated, tag = "2")]
    collapsed: Vec<i64>,
    #[prost(int64, repeated, tag = "3")]
    indexed: Vec<i64>,
    #[prost(int64, tag = "4")]
    components: i64,
    #[prost(int64, repeated, tag = "5")]
    operand_batching: Vec<i64>,
    #[prost(int64, repeated, tag = "6")]
    indices_batching: Vec<i64>,
}

fn index_numbers(node: &Node) -> Result<Numbers> {
    let numbers: IndexNumbers = dimension_numbers(node)?;
    Ok(Numbers {
        window: numbers.window,
        collapsed: numbers.collapsed,
        indexed: numbers.indexed,
        operand_batching: numbers.operand_batching,
        indices_batching: numbers.indices_batching,
        components: numbers.components,
    })
}

#[derive(Message)]
struct ConvolutionNumbers {
    #[prost(int64, tag = "3")]
    kernel_input: i64,
    #[prost(int64, tag = "4")]
    kernel_output: i64,
    #[prost(int64, repeated, tag = "6")]
    kernel_spatial: Vec<i64>,
    #[prost(int64, tag = "7")]
    input_batch: i64,
    #[prost(int64, tag = "8")]
    input_feature: i64,
    #[prost(int64, tag = "9")]
    output_batch: i64,
    #[prost(int64, tag = "10")]
    output_feature: i64,
    #[prost(int64, repeated, tag = "11")]
    input_spatial: Vec<i64>,
    #[prost(int64, repeated, tag = "12")]
    output_spatial: Vec<i64>,
}

fn convolution(node: &Node, b: &mut Builder) -> Result<Values> {
    let [
        x,
        kernel,
        strides,
        padding,
        input_dilations,
        kernel_dilations,
        groups,
    ] = node.inputs()?;
    let numbers: ConvolutionNumbers = dimension_numbers(node)?;

    let general = General {
        input: [
            vec![numbers.input_batch],
            numbers.input_spatial,
            vec![numbers.input_feature],
        ]
        .concat(),
        kernel: [
            numbers.kernel_spatial,
            vec![numbers.kernel_input, numbers.kernel_output],
        ]
        .concat(),
        output: [
            vec![numbers.output_batch],
            numbers.output_spatial,
            vec![numbers.output_feature],
        ]
        .concat(),
        strides,
        padding,
        input_dilations,
        kernel_dilations,
        reversals: Vec::new(),
        feature_groups: constant_integer(b, groups, "feature_group_count")?,
        batch_groups: node.attr_or("batch_group_count", 1)?,
        dtype: node.attr_or("preferred_element_type", b.dtype(x)?)?,
    };
    one(general.apply(b, [x, kernel]))
}

/// Sorts the last axis upwards by the first input.
fn sort_by_first(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[mut key, ..] = node.operands else {
        bail!("it has no inputs")
    };
    let axis = b.axis(key, -1)?;

    if b.dtype(key)?.is_float() {
        key = total_order(b, key)?;
    }

    let order = sorted_positions(b, key, false, None)?;
    reorder(b, node.operands, axis, order)
}
