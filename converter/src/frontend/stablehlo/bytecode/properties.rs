//! What the dialect `vhlo` defines and a file leaves out: the versions of each op, and the names of its properties.

use super::{Bytecode, Operation};
use crate::error::{Result, bail, ensure};

/// The ops that have a second version. In each, that only added properties or dropped an unused one.
const REVISED: [&str; 18] = [
    "cbrt",
    "composite",
    "cosine",
    "dot_general",
    "dynamic_conv",
    "dynamic_gather",
    "exponential",
    "exponential_minus_one",
    "gather",
    "log",
    "log_plus_one",
    "logistic",
    "rsqrt",
    "scatter",
    "sine",
    "sqrt",
    "tan",
    "tanh",
];

impl Bytecode<'_> {
    /// The name that StableHLO has for an op, if the meaning of its version is known.
    pub fn unversioned<'n>(&self, op: &Operation<'n>) -> Result<&'n str> {
        let (dialect, name) = (op.name.dialect, op.name.name);
        let ("vhlo", Some((plain, version))) = (dialect, name.rsplit_once("_v")) else {
            bail!("{dialect}.{name} is not supported")
        };
        ensure!(
            version == "1" || (version == "2" && REVISED.contains(&plain)),
            "version {version} of {plain}, from {:.40}, is not supported",
            self.producer
        );
        Ok(plain)
    }
}

/// In the order of the file, which is alphabetical.
pub(super) fn property_names(op: &str) -> &'static str {
    match op {
        "broadcast_in_dim_v1" => "broadcast_dimensions",
        "call_v1" => "callee",
        "cholesky_v1" => "lower",
        "compare_v1" => "compare_type comparison_direction",
        "composite_v1" | "composite_v2" => "composite_attributes decomposition name version",
        "concatenate_v1" | "get_dimension_size_v1" => "dimension",
        "constant_v1" => "value",
        "convolution_v1" | "dynamic_conv_v1" => {
            "batch_group_count feature_group_count input_batch_dimension input_feature_dimension \
             input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension \
             kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension \
             output_spatial_dimensions padding precision_config rhs_dilation window_reversal window_strides"
        }
        "custom_call_v1" => {
            "api_version backend_config call_target_name called_computations has_side_effect \
             operand_layouts output_operand_aliases result_layouts"
        }
        "dot_general_v1" => {
            "lhs_batching_dimensions lhs_contracting_dimensions precision_config \
             rhs_batching_dimensions rhs_contracting_dimensions"
        }
        "dot_general_v2" => {
            "accumulation_type allow_imprecise_accumulation lhs_batching_dimensions lhs_component_count \
             lhs_contracting_dimensions lhs_precision_type num_primitive_operations precision_config \
             rhs_batching_dimensions rhs_component_count rhs_contracting_dimensions rhs_precision_type"
        }
        "dynamic_broadcast_in_dim_v1" => {
            "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"
        }
        "dynamic_conv_v2" => {
            "batch_group_count feature_group_count input_batch_dimension input_feature_dimension \
             input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension \
             kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension \
             output_spatial_dimensions precision_config rhs_dilation window_reversal window_strides"
        }
        "dynamic_gather_v1" => {
            "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map"
        }
        "dynamic_gather_v2" => {
            "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims \
             start_index_map start_indices_batching_dims"
        }
        "dynamic_iota_v1" | "iota_v1" => "iota_dimension",
        "dynamic_slice_v1" => "slice_sizes",
        "fft_v1" => "fft_length fft_type",
        "func_v1" => "arg_attrs function_type res_attrs sym_name sym_visibility",
        "gather_v1" => {
            "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims slice_sizes start_index_map"
        }
        "gather_v2" => {
            "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims \
             slice_sizes start_index_map start_indices_batching_dims"
        }
        "pad_v1" => "edge_padding_high edge_padding_low interior_padding",
        "reduce_precision_v1" => "exponent_bits mantissa_bits",
        "reduce_v1" | "reverse_v1" => "dimensions",
        "reduce_window_v1" => {
            "base_dilations padding window_dilations window_dimensions window_strides"
        }
        "rng_bit_generator_v1" => "rng_algorithm",
        "scatter_v1" => {
            "index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims \
             unique_indices update_window_dims"
        }
        "scatter_v2" => {
            "index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims \
             scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices update_window_dims"
        }
        "select_and_scatter_v1" => "padding window_dimensions window_strides",
        "slice_v1" => "limit_indices start_indices strides",
        "sort_v1" => "dimension is_stable",
        "transpose_v1" => "permutation",
        "triangular_solve_v1" => "left_side lower transpose_a unit_diagonal",
        "cbrt_v2"
        | "cosine_v2"
        | "exponential_v2"
        | "exponential_minus_one_v2"
        | "log_v2"
        | "log_plus_one_v2"
        | "logistic_v2"
        | "rsqrt_v2"
        | "sine_v2"
        | "sqrt_v2"
        | "tan_v2"
        | "tanh_v2" => "result_accuracy",
        _ => "",
    }
}
