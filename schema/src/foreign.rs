//! The operators that have no row, because the converter never makes one.

use planus::ReadAsRoot;

use crate::{FormatError, wire};

pub use crate::wire::{
    HloGatherOptions, HloPadOptions, HloScatterOptions, HloWindowOptions, LaterOptions,
};

/// Those of them that the interpreter runs.
pub const RUNNABLE: &[&str] = &[
    "Convolution2DTransposeBias",
    "DENSIFY",
    "STABLEHLO_ADD",
    "STABLEHLO_AND",
    "STABLEHLO_CASE",
    "STABLEHLO_COMPOSITE",
    "STABLEHLO_GATHER",
    "STABLEHLO_MAXIMUM",
    "STABLEHLO_MINIMUM",
    "STABLEHLO_MULTIPLY",
    "STABLEHLO_OR",
    "STABLEHLO_PAD",
    "STABLEHLO_REDUCE_WINDOW",
    "STABLEHLO_RNG_BIT_GENERATOR",
    "STABLEHLO_SCATTER",
    "STABLEHLO_SHIFT_LEFT",
    "TFLite_Detection_PostProcess",
];

/// The options of a StableHLO operator, in a file that [`crate::read`] has accepted. They are read
/// apart from the rest, so that an application without such operators links none of this.
pub fn options(
    file: &[u8],
    subgraph: usize,
    operator: usize,
) -> Result<Option<LaterOptions>, FormatError> {
    let Some(graph) = wire::ModelRef::read_as_root(file)?
        .subgraphs()?
        .get(subgraph)
    else {
        return Ok(None);
    };
    let Some(operator) = graph?.operators()?.and_then(|list| list.get(operator)) else {
        return Ok(None);
    };
    Ok(operator?
        .later_options()?
        .map(TryInto::try_into)
        .transpose()?)
}

/// The name of a builtin without a row.
pub(crate) fn name_of(code: i32) -> Option<&'static str> {
    Some(match code {
        29 => "CONCAT_EMBEDDINGS",
        31 => "CALL",
        51 => "DELEGATE",
        124 => "DENSIFY",
        162 => "STABLEHLO_LOGISTIC",
        163 => "STABLEHLO_ADD",
        164 => "STABLEHLO_DIVIDE",
        165 => "STABLEHLO_MULTIPLY",
        166 => "STABLEHLO_MAXIMUM",
        167 => "STABLEHLO_RESHAPE",
        168 => "STABLEHLO_CLAMP",
        169 => "STABLEHLO_CONCATENATE",
        170 => "STABLEHLO_BROADCAST_IN_DIM",
        171 => "STABLEHLO_CONVOLUTION",
        172 => "STABLEHLO_SLICE",
        173 => "STABLEHLO_CUSTOM_CALL",
        174 => "STABLEHLO_REDUCE",
        175 => "STABLEHLO_ABS",
        176 => "STABLEHLO_AND",
        177 => "STABLEHLO_COSINE",
        178 => "STABLEHLO_EXPONENTIAL",
        179 => "STABLEHLO_FLOOR",
        180 => "STABLEHLO_LOG",
        181 => "STABLEHLO_MINIMUM",
        182 => "STABLEHLO_NEGATE",
        183 => "STABLEHLO_OR",
        184 => "STABLEHLO_POWER",
        185 => "STABLEHLO_REMAINDER",
        186 => "STABLEHLO_RSQRT",
        187 => "STABLEHLO_SELECT",
        188 => "STABLEHLO_SUBTRACT",
        189 => "STABLEHLO_TANH",
        190 => "STABLEHLO_SCATTER",
        191 => "STABLEHLO_COMPARE",
        192 => "STABLEHLO_CONVERT",
        193 => "STABLEHLO_DYNAMIC_SLICE",
        194 => "STABLEHLO_DYNAMIC_UPDATE_SLICE",
        195 => "STABLEHLO_PAD",
        196 => "STABLEHLO_IOTA",
        197 => "STABLEHLO_DOT_GENERAL",
        198 => "STABLEHLO_REDUCE_WINDOW",
        199 => "STABLEHLO_SORT",
        200 => "STABLEHLO_WHILE",
        201 => "STABLEHLO_GATHER",
        202 => "STABLEHLO_TRANSPOSE",
        204 => "STABLEHLO_RNG_BIT_GENERATOR",
        205 => "REDUCE_WINDOW",
        206 => "STABLEHLO_COMPOSITE",
        207 => "STABLEHLO_SHIFT_LEFT",
        208 => "STABLEHLO_CBRT",
        209 => "STABLEHLO_CASE",
        _ => return None,
    })
}
