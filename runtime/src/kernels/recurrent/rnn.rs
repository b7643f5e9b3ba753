//! The fused simple RNNs on floats: `hidden = activation(weights x + recurrent hidden + bias)`.

use bytemuck::cast_slice_mut;

use super::activation_function;
use super::layer::{Inflow, Layer, Outflow};
use crate::buffer::{Buffer, cast_mut};
use crate::error::Result;
use crate::kernels::elementwise::Function;
use crate::kernels::product::{Finish, Multiplier, Product};
use crate::kernels::{Args, Kernel, Node};

const AUXILIARY: usize = 9;

/// One direction.
struct Cell {
    layer: Layer,
    is_backward: bool,
    recurrent: usize,
    bias: usize,
    units: usize,
    inflow: Inflow,
    from_state: Multiplier,
    activation: Box<dyn Function>,
    sums: Buffer,
    outflow: Outflow,
}

impl Cell {
    fn new(node: &Node, layer: Layer, direction: usize) -> Result<Self> {
        let is_backward = direction == 1;
        let [weights, recurrent, bias] = [1, 2, 3].map(|operand| operand + 4 * direction);
        let [units, _] = node.dims(weights);
        layer.check_state(node, direction, units)?;

        let auxiliary = [AUXILIARY, AUXILIARY + 1 + direction];
        let product = Product::dense(layer.side_by_side, [units, units]);
        Ok(Self {
            layer,
            is_backward,
            recurrent,
            bias,
            units,
            inflow: Inflow::new(node, weights, auxiliary, is_backward, units)?,
            from_state: Multiplier::new(node, product, Some(recurrent))?,
            activation: activation_function(node, layer.activation)?,
            sums: node.scratch::<f32>(layer.side_by_side * units)?,
            outflow: Outflow::new(node, is_backward, units),
        })
    }

    fn run(&mut self, x: Args, results: &mut [&mut [u8]], states: &mut [f32]) -> Result {
        self.inflow.run(x, x.get(self.bias))?;

        let size = self.layer.side_by_side * self.units;
        for (round, (row, entry)) in self.layer.rounds(self.is_backward).enumerate() {
            let state = &mut states[entry * self.units..][..size];
            let finish = Finish::onto(&self.inflow.sums()[row * self.units..][..size]);
            self.from_state.run(
                state,
                x.get(self.recurrent),
                finish,
                cast_mut(&mut self.sums),
                x.workers,
            )?;
            self.activation
                .apply([&self.sums, &[], &[]], cast_slice_mut(state))?;

            self.outflow.write(results, row, state);
            x.workers.poll_seldom(round)?;
        }
        Ok(())
    }
}

pub fn rnn(node: &Node) -> Result<Kernel> {
    let layer = Layer::new(node);
    let mut cells = Vec::new();
    for direction in 0..=usize::from(layer.is_bidirectional) {
        cells.push(Cell::new(node, layer, direction)?);
    }

    Kernel::of_many(move |x, y| {
        let (results, states) = y.split_at_mut(y.len() - cells.len());
        for (cell, state) in cells.iter_mut().zip(states) {
            cell.run(x, results, cast_mut(state))?;
        }
        Ok(())
    })
}
