//! Scaled dot-product attention, and rotary position embeddings.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::integers::as_indices;
use super::{Family, Node, dims_of_rank, one, require_rank};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::diagonals::Coordinates;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Attention"], attention),
    (&["RotaryEmbedding"], rotary_embedding),
];

/// `[batch, heads, time, width]`, from that or from `[batch, time, heads * width]`.
fn with_heads(node: &Node, b: &mut Builder, x: Value, count: &'static str) -> Result<Value> {
    if b.rank(x)? == 4 {
        node.ignore(&[count]);
        return Ok(x);
    }

    let dims = dims_of_rank::<3>(b, x, "an input")?;
    let heads = Dim::Known(node.attr::<i32>(count)?.into());
    let x = b.reshape_to(x, &[dims[0], dims[1], heads, Dim::Known(-1)])?;
    b.transpose(x, &[0, 2, 1, 3])
}

fn without_heads(b: &mut Builder, x: Value) -> Result<Value> {
    let x = b.transpose(x, &[0, 2, 1, 3])?;
    let dims = b.dims(x)?;
    b.reshape_groups(x, [&dims[..1], &dims[1..2], &dims[2..]])
}

/// Repeats each head of keys or values for the group of query heads that share it.
fn for_each_query_head(b: &mut Builder, x: Value, queries: Value) -> Result<Value> {
    match (b.dims(x)?[1], b.dims(queries)?[1]) {
        (own, wanted) if own == wanted || own == Dim::Known(1) => Ok(x),
        (Dim::Known(own @ 1..), Dim::Known(wanted)) if wanted % own == 0 => {
            let heads = b.positions(queries, 1)?;
            let sources = b.floor_div(heads, wanted / own)?;
            b.gather(x, sources, 1)
        }
        _ => bail!("the number of query heads must be a known multiple of that of the keys"),
    }
}

fn attention(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([query_input, keys, values], [mask, past_keys, past_values, lengths]) =
        node.inputs_and_options()?;
    // The softmax is never less precise than its input.
    node.ignore(&["softmax_precision"]);
    ensure!(
        past_keys.is_some() == past_values.is_some(),
        "it needs both the past keys and the past values"
    );

    let queries = with_heads(node, b, query_input, "q_num_heads")?;
    let mut keys = with_heads(node, b, keys, "kv_num_heads")?;
    let mut values = with_heads(node, b, values, "kv_num_heads")?;
    let mut past_length = b.int(0);
    if let (Some(past_keys), Some(past_values)) = (past_keys, past_values) {
        past_length = b.size_on(past_keys, 2)?;
        keys = b.concat(&[past_keys, keys], 2)?;
        values = b.concat(&[past_values, values], 2)?;
    }

    let scale = match node.optional::<f32>("scale")? {
        Some(scale) => scale.into(),
        None => rsqrt(cast(b.size_on(queries, 3)?, b.dtype(queries)?)),
    };
    let scaled = b.compute(queries * scale)?;
    let all_keys = for_each_query_head(b, keys, queries)?;
    let scores = b.mat_mul(scaled, all_keys, [false, true])?;

    let capped = match node.attr_or("softcap", 0.0f32)? {
        0.0 => scores,
        cap => b.compute(tanh(scores / cap) * cap)?,
    };
    let mut masked = capped;
    if let Some(mask) = mask {
        masked = apply_mask(b, masked, mask)?;
    }
    let grid = Coordinates::of(b, scores)?;
    if node.flag("is_causal", false)? {
        ensure!(
            lengths.is_none(),
            "is_causal with nonpad_kv_seqlen is not supported"
        );
        masked = b.compute(select(
            less_equal(grid.offsets(), past_length),
            masked,
            f64::NEG_INFINITY,
        ))?;
    }
    if let Some(lengths) = lengths {
        let lengths = as_indices(b, lengths)?;
        let lengths = b.align_left(lengths, 4)?;
        masked = b.compute(select(
            less(grid.column, lengths),
            masked,
            f64::NEG_INFINITY,
        ))?;
    }

    let weights = b.emit(Op::Softmax { beta: 1.0 }, &[masked])?;
    let all_values = for_each_query_head(b, values, queries)?;
    let mut y = b.mat_mul(weights, all_values, [false; 2])?;
    if b.rank(query_input)? == 3 {
        y = without_heads(b, y)?;
    }

    let mode: i64 = node.attr_or("qk_matmul_output_mode", 0)?;
    let Some(&shown) = [scores, capped, masked, weights].get(mode as usize) else {
        bail!("qk_matmul_output_mode = {mode} is not known")
    };
    Ok(smallvec![y, keys, values, shown])
}

/// A mask that is shorter than the keys hides the rest of them.
fn apply_mask(b: &mut Builder, scores: Value, mut mask: Value) -> Result<Value> {
    let is_boolean = b.dtype(mask)? == DType::Bool;
    let last = b.axis(mask, -1)?;

    if b.dims(mask)?[last] != b.dims(scores)?[3] {
        let mut margins = vec![b.int(0); 2 * last + 2];
        let sizes = [b.size_on(scores, 3)?, b.size_on(mask, -1)?];
        margins[2 * last + 1] = b.sub(sizes[0], sizes[1])?;
        let hidden = if is_boolean {
            None
        } else {
            Some(b.scalar(b.dtype(mask)?, f64::NEG_INFINITY)?)
        };
        mask = b.pad(mask, &margins, hidden)?;
    }

    if is_boolean {
        b.select(mask, scores, f64::NEG_INFINITY)
    } else {
        b.compute(scores + cast(mask, b.dtype(scores)?))
    }
}

fn rotary_embedding(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([input, cosines, sines], [positions]) = node.inputs_and_options()?;
    let x = with_heads(node, b, input, "num_heads")?;
    let dims = b.dims(x)?;
    let Dim::Known(width) = dims[3] else {
        bail!("the width of a head must be known")
    };
    let turned = match node.attr_or("rotary_embedding_dim", 0i32)? {
        0 => width,
        turned => turned.into(),
    };
    ensure!(
        turned > 0 && turned <= width && turned % 2 == 0,
        "it cannot rotate {turned} of {width} channels"
    );

    // All heads turn by the same angles.
    let mut waves = [cosines, sines];
    for wave in &mut waves {
        if let Some(positions) = positions {
            *wave = b.gather(*wave, positions, 0)?;
        }
        require_rank(b, *wave, 3, "the table of angles for the positions")?;
        let used = b.slice_axis(*wave, 2, 0, turned / 2)?;
        *wave = b.expand_dims(used, 1)?;
    }
    let [cosines, sines] = waves;

    // The partner of a channel is its neighbour, or else the same one of the other half.
    let is_interleaved = node.flag("interleaved", false)?;
    let front = b.slice_axis(x, 3, 0, turned)?;
    let [real, imaginary] = if is_interleaved {
        let pairs = b.reshape_to(
            front,
            &[&dims[..3], &[Dim::Known(turned / 2), Dim::Known(2)]].concat(),
        )?;
        b.unpack(pairs, 4)?
    } else {
        b.split(front, 3)?
    };
    let parts = b.compute_parts(crate::build::complex::product(
        [real, imaginary],
        [cosines, sines],
    ))?;
    let joined = if is_interleaved {
        b.pack(&parts, 4)?
    } else {
        b.concat(&parts, 3)?
    };

    let front = b.reshape_to(joined, &b.dims(front)?)?;
    let rest = b.slice_axis(x, 3, turned, width - turned)?;
    let y = b.concat(&[front, rest], 3)?;
    one(if b.rank(input)? == 3 {
        without_heads(b, y)
    } else {
        Ok(y)
    })
}
