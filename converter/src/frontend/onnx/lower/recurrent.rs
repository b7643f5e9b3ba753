//! RNN, GRU and LSTM, each as a loop for each direction.
//!
//! The body multiplies one step's input, as any other source's would. The loop passes then do that
//! for all steps at once, or keep it there for a stream or a small device.

use smallvec::smallvec;
use tflconv_schema::{Dim, Op};

use super::activations::{elu, hard_sigmoid};
use super::integers::{are_all, as_sizes};
use super::{Family, Node, dims_of_rank, require_rank};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::cells::{Recurrence, recur};
use crate::build::recipes::elementary::{softplus, softsign};
use crate::build::recipes::operands::check_declared;
use crate::error::{Result, bail, ensure};
use crate::ir::{ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["RNN"], |node, b| {
        let ([x, weights, recurrent], [bias, lengths, hidden]) = node.inputs_and_options()?;
        layer(
            node,
            b,
            Cell::Plain,
            &Operands {
                x,
                weights,
                recurrent,
                bias,
                lengths,
                states: &[hidden],
                peepholes: None,
            },
        )
    }),
    (&["GRU"], |node, b| {
        let ([x, weights, recurrent], [bias, lengths, hidden]) = node.inputs_and_options()?;
        let cell = Cell::Gru {
            resets_product: node.flag("linear_before_reset", false)?,
        };
        layer(
            node,
            b,
            cell,
            &Operands {
                x,
                weights,
                recurrent,
                bias,
                lengths,
                states: &[hidden],
                peepholes: None,
            },
        )
    }),
    (&["LSTM"], |node, b| {
        let ([x, weights, recurrent], [bias, lengths, hidden, cell, peepholes]) =
            node.inputs_and_options()?;
        lstm(
            node,
            b,
            &Operands {
                x,
                weights,
                recurrent,
                bias,
                lengths,
                states: &[hidden, cell],
                peepholes,
            },
        )
    }),
];

/// All but `x` and `lengths` have the direction on their first axis.
pub(super) struct Operands<'a> {
    pub x: Value,
    /// `[directions, gates * units, inputs]`
    pub weights: Value,
    /// `[directions, gates * units, units]`
    pub recurrent: Value,
    /// Those of the input's product, and then those of the recurrent one.
    pub bias: Option<Value>,
    pub lengths: Option<Value>,
    /// The first hidden state, and for an LSTM the first cell state.
    pub states: &'a [Option<Value>],
    pub peepholes: Option<Value>,
}

pub(super) fn lstm(node: &Node, b: &mut Builder, operands: &Operands) -> Result<Values> {
    let cell = Cell::Lstm {
        couples_gates: node.flag("input_forget", false)?,
    };
    layer(node, b, cell, operands)
}

#[derive(Clone, Copy)]
enum Cell {
    Plain,
    /// The reset gate applies to the recurrent product, as in PyTorch, or else to the state before it.
    Gru {
        resets_product: bool,
    },
    /// The forget gate may be one less the input gate.
    Lstm {
        couples_gates: bool,
    },
}

impl Cell {
    fn gate_count(self) -> i64 {
        match self {
            Self::Plain => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }

    fn default_activations(self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["Tanh"],
            Self::Gru { .. } => &["Sigmoid", "Tanh"],
            Self::Lstm { .. } => &["Sigmoid", "Tanh", "Tanh"],
        }
    }
}

fn layer(node: &Node, b: &mut Builder, cell: Cell, operands: &Operands) -> Result<Values> {
    let directions: &[bool] = node.choice(
        "direction",
        &[
            ("forward", &[false][..]),
            ("reverse", &[true]),
            ("bidirectional", &[false, true]),
        ],
    )?;
    let is_batch_first = node.flag("layout", false)?;
    let activations = activations(node, cell, directions.len())?;
    let clip = node.optional("clip")?;

    require_rank(b, operands.x, 3, "the input")?;
    require_rank(b, operands.weights, 3, "the tensor of weights")?;
    let dims = dims_of_rank::<3>(b, operands.recurrent, "the tensor of recurrent weights")?;
    let Dim::Known(units @ 1..) = dims[2] else {
        bail!("the number of units must be known")
    };
    check_declared(
        dims[2],
        Dim::Known(node.attr_or("hidden_size", units)?),
        "hidden_size",
    )?;
    check_declared(
        dims[1],
        Dim::Known(cell.gate_count() * units),
        "hidden_size",
    )?;
    check_declared(dims[0], directions.len().into(), "direction")?;

    let time_axis = usize::from(is_batch_first);
    let state_dims = [b.dims(operands.x)?[1 - time_axis], Dim::Known(units)];
    let mut runs = Vec::new();
    for (index, (&is_backward, activations)) in directions
        .iter()
        .zip(activations.chunks(cell.default_activations().len()))
        .enumerate()
    {
        let step = Step::new(b, cell, operands, index as i64, activations, clip)?;

        let mut states = Values::new();
        for &state in operands.states {
            states.push(first_state(
                b,
                operands.x,
                state,
                index as i64,
                time_axis,
                &state_dims,
            )?);
        }
        runs.push(run(b, &step, operands, &states, time_axis, is_backward)?);
    }

    // The sequence is `[time, directions, batch, units]`, or else `[batch, time, directions, units]`.
    let sequences: Values = runs.iter().map(|run| run.outputs[0]).collect();
    let mut sequence = b.pack(&sequences, 1)?;
    if is_batch_first {
        sequence = b.move_axis(sequence, 2, 0)?;
    }

    let mut results: Values = smallvec![sequence];
    for position in 0..operands.states.len() {
        let last: Values = runs.iter().map(|run| run.states[position]).collect();
        results.push(b.pack(&last, time_axis as i32)?);
    }
    Ok(results)
}

fn first_state(
    b: &mut Builder,
    x: Value,
    given: Option<Value>,
    direction: i64,
    direction_axis: usize,
    dims: &[Dim],
) -> Result<Value> {
    let Some(states) = given else {
        let shape = b.sizes(dims)?;
        return b.zeros(b.dtype(x)?, shape);
    };

    require_rank(b, states, 3, "an initial state")?;
    let direction = b.int(direction);
    let state = b.gather(states, direction, direction_axis as i32)?;
    // Another batch than the input's is an error. Saying that they agree keeps the loop's types steady.
    b.reshape_to(state, dims)
}

/// One direction over the whole input.
fn run(
    b: &mut Builder,
    step: &Step,
    operands: &Operands,
    states: &[Value],
    time_axis: usize,
    is_backward: bool,
) -> Result<Recurrence> {
    let x = operands.x;
    let steps = b.size_on(x, time_axis as i64)?;
    let last = b.sub(steps, 1)?;
    let lengths = match operands.lengths {
        Some(lengths) => shorter_lengths(b, lengths, steps)?,
        None => None,
    };

    let shape = b.shape(states[0])?;
    let list = b.list(ListOp::New(b.dtype(x)?), &[steps, shape])?;
    let mut all = recur(b, steps, states, &[list], |b, counter, states| {
        let time = if is_backward {
            b.sub(last, counter)?
        } else {
            counter
        };
        let input = b.gather(x, time, time_axis as i32)?;
        let mut next = step.apply(b, input, states)?;
        let mut output = next[0];

        // Beyond its length, a sample keeps its states and gives zeros.
        if let Some(lengths) = lengths {
            let is_inside = b.less(time, lengths)?;
            output = b.select(is_inside, output, 0)?;
            for (next, &old) in next.iter_mut().zip(states) {
                *next = b.select(is_inside, *next, old)?;
            }
        }
        Ok(Recurrence {
            states: next,
            outputs: smallvec![output],
        })
    })?;

    if is_backward {
        let first_axis = b.ints(&[0]);
        all.outputs[0] = b.emit(Op::ReverseV2, &[all.outputs[0], first_axis])?;
    }
    // ONNX Runtime ends an empty sample with zeros, whatever it started with.
    if let Some(lengths) = lengths {
        for state in &mut all.states {
            *state = b.compute(select(greater(lengths, 0), *state, 0))?;
        }
    }
    Ok(all)
}

/// The lengths of the samples as a column, unless they are all `steps`, as exporters often spell out.
fn shorter_lengths(b: &mut Builder, lengths: Value, steps: Value) -> Result<Option<Value>> {
    require_rank(b, lengths, 1, "sequence_lens")?;
    let lengths = as_sizes(b, lengths)?;

    if are_all(b, lengths, steps) {
        return Ok(None);
    }

    let limit = b.add(steps, 1)?;
    let lengths = b.checked_index(lengths, limit)?;
    b.expand_dims(lengths, 1).map(Some)
}

/// The parameters of one direction.
struct Step<'a> {
    cell: Cell,
    units: i64,
    weights: Value,
    recurrent: Value,
    biases: Option<[Value; 2]>,
    /// For the input, output and forget gates.
    peepholes: Option<[Value; 3]>,
    activations: &'a [Activation],
    clip: Option<f32>,
}

impl<'a> Step<'a> {
    fn new(
        b: &mut Builder,
        cell: Cell,
        operands: &Operands,
        direction: i64,
        activations: &'a [Activation],
        clip: Option<f32>,
    ) -> Result<Self> {
        let recurrent = b.element(operands.recurrent, direction)?;
        let mut step = Self {
            cell,
            units: b.dims(recurrent)?[1]
                .known()
                .expect("the layer has checked this"),
            weights: b.element(operands.weights, direction)?,
            recurrent,
            biases: None,
            peepholes: None,
            activations,
            clip,
        };

        if let Some(biases) = operands.bias {
            let biases = b.element(biases, direction)?;
            step.biases = Some(b.split(biases, 0)?);
        }
        if let Some(peepholes) = operands.peepholes {
            let peepholes = b.element(peepholes, direction)?;
            step.peepholes = Some(b.split(peepholes, 0)?);
        }
        Ok(step)
    }

    /// The next states, the hidden one first.
    fn apply(&self, b: &mut Builder, x: Value, states: &[Value]) -> Result<Values> {
        match self.cell {
            Cell::Plain => {
                let sum = self.sums(b, x, states[0], 0, 1)?;
                Ok(smallvec![self.activate(b, 0, sum)?])
            }
            Cell::Gru { resets_product } => {
                Ok(smallvec![self.gru(b, x, states[0], resets_product)?])
            }
            Cell::Lstm { couples_gates } => self.lstm(b, x, states, couples_gates),
        }
    }

    /// The rows of a weight or a bias that belong to `count` gates from `first` on.
    fn of_gates(&self, b: &mut Builder, parameter: Value, first: i64, count: i64) -> Result<Value> {
        b.slice_axis(parameter, 0, first * self.units, count * self.units)
    }

    fn product(
        &self,
        b: &mut Builder,
        x: Value,
        weights: Value,
        bias: Option<Value>,
        first: i64,
        count: i64,
    ) -> Result<Value> {
        let weights = self.of_gates(b, weights, first, count)?;
        let bias = bias
            .map(|bias| self.of_gates(b, bias, first, count))
            .transpose()?;
        b.dense(x, weights, bias)
    }

    /// Both products and both biases of some gates, added up.
    fn sums(
        &self,
        b: &mut Builder,
        x: Value,
        hidden: Value,
        first: i64,
        count: i64,
    ) -> Result<Value> {
        let bias = self
            .biases
            .map(|[own, recurrent]| b.add(own, recurrent))
            .transpose()?;
        let own = self.product(b, x, self.weights, bias, first, count)?;
        let recalled = self.product(b, hidden, self.recurrent, None, first, count)?;
        b.add(own, recalled)
    }

    fn activate(&self, b: &mut Builder, position: usize, sum: impl Into<Formula>) -> Result<Value> {
        let sum = match self.clip {
            Some(limit) => b.compute(clamp(sum, -limit, limit))?,
            None => b.compute(sum)?,
        };
        self.activations[position].apply(b, sum)
    }

    /// The gates are in the order update, reset, candidate.
    fn gru(&self, b: &mut Builder, x: Value, hidden: Value, resets_product: bool) -> Result<Value> {
        let sums = self.sums(b, x, hidden, 0, 2)?;
        let gates = self.activate(b, 0, sums)?;
        let [update, reset] = b.split(gates, 1)?;

        let sum = if resets_product {
            let own = self.product(
                b,
                x,
                self.weights,
                self.biases.map(|biases| biases[0]),
                2,
                1,
            )?;
            let recalled = self.product(
                b,
                hidden,
                self.recurrent,
                self.biases.map(|biases| biases[1]),
                2,
                1,
            )?;
            b.compute(own + reset * recalled)?
        } else {
            let recalled = b.mul(reset, hidden)?;
            self.sums(b, x, recalled, 2, 1)?
        };
        let candidate = self.activate(b, 1, sum)?;
        b.compute(update * (hidden - candidate) + candidate)
    }

    /// The gates are in the order input, output, forget, candidate.
    fn lstm(
        &self,
        b: &mut Builder,
        x: Value,
        states: &[Value],
        couples_gates: bool,
    ) -> Result<Values> {
        let sums = self.sums(b, x, states[0], 0, 4)?;
        let sums: [Value; 4] = b.split(sums, 1)?;
        let gate = |b: &mut Builder, index: usize, cell: Value| match self.peepholes {
            Some(peepholes) => self.activate(b, 0, sums[index] + cell * peepholes[index]),
            None => self.activate(b, 0, sums[index]),
        };

        let input = gate(b, 0, states[1])?;
        let forget = if couples_gates {
            b.sub(1, input)?
        } else {
            gate(b, 2, states[1])?
        };
        let candidate = self.activate(b, 1, sums[3])?;
        let cell = b.compute(forget * states[1] + input * candidate)?;

        // Unlike the other two, the output gate peeps at the new state.
        let output = gate(b, 1, cell)?;
        let squashed = self.activations[2].apply(b, cell)?;
        Ok(smallvec![b.mul(output, squashed)?, cell])
    }
}

/// A function by its name in lower case, with its parameters.
struct Activation {
    name: String,
    alpha: f32,
    beta: f32,
}

/// Those of each direction in turn. Only a function that has a parameter uses up an entry of its list.
fn activations(node: &Node, cell: Cell, directions: usize) -> Result<Vec<Activation>> {
    let defaults = cell.default_activations().repeat(directions);
    let mut names: Vec<&str> = node.attr_or("activations", defaults.clone())?;
    // The specification's own default for an RNN lists two, whatever the direction.
    if matches!(cell, Cell::Plain) && names.len() == 2 {
        names.truncate(directions);
    }
    ensure!(
        names.len() == defaults.len(),
        "it has {} activations, but needs {}",
        names.len(),
        defaults.len()
    );

    let mut alphas = node
        .attr_or::<Vec<f32>>("activation_alpha", Vec::new())?
        .into_iter();
    let mut betas = node
        .attr_or::<Vec<f32>>("activation_beta", Vec::new())?
        .into_iter();
    let mut activations = Vec::new();
    for name in names {
        let name = name.to_lowercase();
        let (default_alpha, default_beta) = match name.as_str() {
            "sigmoid" | "tanh" | "relu" | "softsign" | "softplus" => (None, None),
            "leakyrelu" => (Some(0.01), None),
            "thresholdedrelu" | "elu" => (Some(1.0), None),
            "hardsigmoid" => (Some(0.2), Some(0.5)),
            "affine" => (Some(1.0), Some(0.0)),
            "scaledtanh" => (Some(1.0), Some(1.0)),
            _ => bail!("the activation {name:?} is not known"),
        };
        let alpha = default_alpha.map_or(0.0, |default| alphas.next().unwrap_or(default));
        let beta = default_beta.map_or(0.0, |default| betas.next().unwrap_or(default));
        activations.push(Activation { name, alpha, beta });
    }
    Ok(activations)
}

impl Activation {
    fn apply(&self, b: &mut Builder, x: Value) -> Result<Value> {
        let Self { alpha, beta, .. } = *self;
        b.compute(match self.name.as_str() {
            "sigmoid" => logistic(x),
            "tanh" => tanh(x),
            "relu" => relu(x),
            "softsign" => softsign(x),
            "softplus" => softplus(x),
            "leakyrelu" => select(less(x, 0), x * alpha, x),
            "thresholdedrelu" => select(greater(x, alpha), x, 0),
            "elu" => return elu(b, x, alpha),
            "hardsigmoid" => hard_sigmoid(x, alpha, beta),
            "affine" => x * alpha + beta,
            "scaledtanh" => tanh(x * beta) * alpha,
            other => unreachable!("{other} was refused when it was read"),
        })
    }
}
