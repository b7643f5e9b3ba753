//! The fused simple RNN on floats: `hidden = activation(weights x + recurrent hidden + bias)`.

use bytemuck::cast_slice_mut;
use tflconv_schema::Op;

use super::activation_function;
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::product::{Finish, Multiplier, Product};
use crate::kernels::{Kernel, Node};

const WEIGHTS: usize = 1;
const RECURRENT: usize = 2;
const BIAS: usize = 3;

pub fn rnn(node: &Node) -> Result<Kernel> {
    let &Op::UnidirectionalSequenceRnn {
        time_major,
        activation,
        ..
    } = node.op
    else {
        unreachable!()
    };
    let [outer, inner, _] = node.dims(0);
    let [units, _] = node.dims(WEIGHTS);
    let (steps, batch) = if time_major {
        (outer, inner)
    } else {
        (inner, outer)
    };
    ensure!(
        node.states[0].count() == batch * units,
        Operator,
        "its state does not fit a batch of {batch}"
    );

    // Batch-major sequences run one by one, and time-major ones side by side.
    let side_by_side = if time_major { batch } else { 1 };
    let multiplier =
        |rows, index| Multiplier::new(node, Product::dense(rows, node.dims(index)), Some(index));
    let mut from_input = multiplier(steps * batch, WEIGHTS)?;
    let mut from_state = multiplier(side_by_side, RECURRENT)?;
    let activation = activation_function(node, activation)?;
    let mut sums = node.scratch::<f32>(side_by_side * units)?;

    Kernel::of_many(move |x, y| {
        let [results, states] = y else {
            unreachable!("there is one state")
        };
        let results = cast_mut::<f32>(results);

        // The input's share of all steps is one large product, which waits in the result.
        from_input.run(
            x.get(0),
            x.get(WEIGHTS),
            Finish::adding(x.get(BIAS)),
            results,
            x.workers,
        )?;

        for (step, result) in results.chunks_exact_mut(side_by_side * units).enumerate() {
            let state = &mut cast_mut::<f32>(states)[step / steps * units..][..result.len()];
            from_state.run(
                state,
                x.get(RECURRENT),
                Finish::adding(result),
                cast_mut(&mut sums),
                x.workers,
            )?;
            activation.apply([&sums, &[], &[]], cast_slice_mut(result))?;
            state.copy_from_slice(result);
            x.workers.poll_seldom(step)?;
        }
        Ok(())
    })
}
