//! Products that read their factors through transposes, and attention as a whole.
//!
//! ```text
//! BATCH_MATMUL(a, TRANSPOSE(b, order))                          =>  mat_mul_transposed(a, b, order)
//! BATCH_MATMUL(SOFTMAX(ADD(MUL(BATCH_MATMUL(q, k), s), m)), v)  =>  attention(q, k, v, s, m)
//! ```

use smallvec::smallvec;
use tflconv_schema::{Activation, DType, Op};

use super::{Graph, Replacement};
use crate::kernels::Attention;
use crate::program::{ABSENT, Method, ValueId, ValueIds};

/// The most elementwise operators between the first product and the softmax.
const MAX_ADJUSTMENTS: usize = 6;

pub(super) fn transposed_factor(graph: &Graph, result: ValueId) -> Replacement {
    let (Op::BatchMatMul { .. }, &[a, b]) = graph.producer(result)? else {
        return None;
    };
    let [source, order] = graph.operands(b, &Op::Transpose)?;
    // A constant is transposed and packed once anyway.
    let info = graph.info(b);
    if info.dtype != DType::F32 || info.is_constant() {
        return None;
    }
    Some((Method::MatMulTransposed, smallvec![a, source, order]))
}

pub(super) fn attention(graph: &Graph, result: ValueId) -> Replacement {
    let (
        &Op::BatchMatMul {
            adj_x: false,
            adj_y: adj_values,
            ..
        },
        &[weights, values],
    ) = graph.producer(result)?
    else {
        return None;
    };
    let (&Op::Softmax { beta }, &[scores]) = graph.sole(weights)? else {
        return None;
    };
    let chain = chain_to(graph, scores, MAX_ADJUSTMENTS)?;
    let (&Op::BatchMatMul { adj_x, adj_y, .. }, &[queries, keys]) = graph.producer(chain[0])?
    else {
        return None;
    };

    let mut operands: ValueIds = smallvec![queries, keys, values, ABSENT, ABSENT, ABSENT];
    for factor in 0..3 {
        // The plain product packs a constant only once.
        if graph.info(operands[factor]).is_constant() {
            return None;
        }
        if let Some((Op::Transpose, &[source, order])) = graph.sole(operands[factor]) {
            operands[factor] = source;
            operands[3 + factor] = order;
        }
    }

    let mut adjustments = Vec::new();
    for pair in chain.windows(2) {
        let (op, all) = graph.producer(pair[1])?;
        let position = all.iter().position(|&operand| operand == pair[0])?;
        operands.extend(all.iter().copied().filter(|&operand| operand != pair[0]));
        adjustments.push((op.clone(), position, all.len()));
    }

    let attention = Attention {
        adjoints: [adj_x, adj_y, adj_values],
        adjustments,
        beta,
    };
    Some((Method::Attention(Box::new(attention)), operands))
}

/// The values from a product up to `scores`, each of which is read only by the adjustment that
/// gives the next.
fn chain_to(graph: &Graph, scores: ValueId, most: usize) -> Option<ValueIds> {
    let (op, operands) = graph.sole(scores)?;
    if graph.info(scores).dtype != DType::F32 {
        return None;
    }
    match op {
        Op::BatchMatMul { .. } => return Some(smallvec![scores]),
        Op::Add {
            activation: Activation::None,
        }
        | Op::Sub {
            activation: Activation::None,
        }
        | Op::Mul {
            activation: Activation::None,
        }
        | Op::Div {
            activation: Activation::None,
        }
        | Op::Maximum
        | Op::Minimum
        | Op::SelectV2
        | Op::Tanh => {}
        _ => return None,
    }

    let most = most.checked_sub(1)?;
    let mut chain = operands
        .iter()
        .find_map(|&operand| chain_to(graph, operand, most))?;
    chain.push(scores);
    Some(chain)
}
