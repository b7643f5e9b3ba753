//! XLA's own generator, which JAX uses for keys of the kind `rbg`. Threefry is spelled out in ops on bits.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::bits::{reinterpret, signed};
use super::{Family, as_dims};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::philox::Stream;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[(
    &["rng_bit_generator", "@stablehlo.dynamic_rng_bit_generator"],
    |node, b| {
        let [state, shape] = node.inputs()?;
        // Philox is the default of a CPU.
        node.choice("rng_algorithm", &[("DEFAULT", ()), ("PHILOX", ())])?;
        philox(b, state, shape, node.attr("type")?)
    },
)];

/// The state is a key and a counter of 64 bits each. The key also serves as the counter's upper half.
fn philox(b: &mut Builder, state: Value, shape: Value, dtype: DType) -> Result<Values> {
    ensure!(
        b.dtype(state)? == DType::U64 && b.dims(state)?[..] == [Dim::Known(2)],
        "its state must be u64[2]"
    );
    let ([Dim::Known(rank)], true) = (&b.dims(shape)?[..], dtype.is_unsigned()) else {
        bail!("it can give only unsigned integers of a known rank")
    };
    let dims = as_dims(b, shape, *rank as usize)?;
    let count = b.size_of_all(&dims)?;
    let word_count = b.mul(count, if dtype == DType::U64 { 2 } else { 1 })?;

    let state = signed(b, state)?;
    let [key, position] = b.split(state, 0)?;
    let counter = b.concat(&[position, key], 0)?;
    let words = Stream::new(b, key, counter)?.words(b, word_count)?;
    let words = b.slice_axis(words, 0, 0, word_count)?;

    let bits = match dtype {
        DType::U64 => {
            let pairs = b.reshape(words, &[-1, 2])?;
            b.emit(Op::Bitcast { to: DType::I64 }, &[pairs])?
        }
        DType::U32 => words,
        narrow => b.cast(words, narrow)?,
    };
    let bits = b.reshape_to(bits, &dims)?;

    let position = b.compute(position + cast(floor_div(word_count + 3, 4), DType::I64))?;
    let state = b.concat(&[key, position], 0)?;
    Ok(smallvec![
        reinterpret(b, state, DType::U64)?,
        reinterpret(b, bits, dtype)?
    ])
}
