//! The fused optimizers, in the form that `promote` gives them: they take the values of their variables in
//! place of the handles, and give the new ones.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Family, Node};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{narrow_indices, true_positions};
use crate::build::recipes::scatter::{Combine, Scatter};
use crate::error::{Error, Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (
        &[
            "ResourceApplyAdaMax",
            "ResourceApplyAdadelta",
            "ResourceApplyAdagrad",
            "ResourceApplyAdagradDA",
            "ResourceApplyAdagradV2",
            "ResourceApplyAdam",
            "ResourceApplyAdamWithAmsgrad",
            "ResourceApplyAddSign",
            "ResourceApplyCenteredRMSProp",
            "ResourceApplyFtrl",
            "ResourceApplyFtrlV2",
            "ResourceApplyGradientDescent",
            "ResourceApplyKerasMomentum",
            "ResourceApplyMomentum",
            "ResourceApplyPowerSign",
            "ResourceApplyProximalAdagrad",
            "ResourceApplyProximalGradientDescent",
            "ResourceApplyRMSProp",
        ],
        |node, b| Optimizer::of(node).step(node, b, node.operands),
    ),
    (
        &[
            "ResourceSparseApplyAdadelta",
            "ResourceSparseApplyAdagrad",
            "ResourceSparseApplyAdagradDA",
            "ResourceSparseApplyAdagradV2",
            "ResourceSparseApplyCenteredRMSProp",
            "ResourceSparseApplyFtrl",
            "ResourceSparseApplyFtrlV2",
            "ResourceSparseApplyKerasMomentum",
            "ResourceSparseApplyMomentum",
            "ResourceSparseApplyProximalAdagrad",
            "ResourceSparseApplyProximalGradientDescent",
            "ResourceSparseApplyRMSProp",
        ],
        |node, b| Optimizer::of(node).step_on_rows(node, b),
    ),
];

/// The new value of each variable, from the operands of the op that updates all rows.
type Rule = fn(&Node, &mut Builder, &[Value]) -> Result<Vec<Formula>>;

struct Optimizer {
    /// How many of the first operands are variables: the weights, and then the optimizer's slots.
    variables: usize,
    /// The position of the gradient. In an op that updates some rows, their indices follow it.
    gradient: usize,
    rule: Rule,
}

/// How many variables an op updates, if it is an optimizer.
pub(crate) fn updated_variables(op: &str) -> Option<usize> {
    Some(Optimizer::named(op)?.variables)
}

impl Optimizer {
    fn named(op: &str) -> Option<Self> {
        let name = op
            .strip_prefix("ResourceApply")
            .or(op.strip_prefix("ResourceSparseApply"))?;
        let (variables, gradient, rule): (_, _, Rule) = match name {
            "GradientDescent" => (1, 2, gradient_descent),
            "ProximalGradientDescent" => (1, 4, proximal_gradient_descent),
            "Momentum" => (2, 3, momentum),
            "KerasMomentum" => (2, 3, keras_momentum),
            "Adagrad" => (2, 3, adagrad),
            "AdagradV2" => (2, 4, adagrad),
            "ProximalAdagrad" => (2, 5, proximal_adagrad),
            "AdagradDA" => (3, 3, dual_averaging),
            "Adadelta" => (3, 6, adadelta),
            "Ftrl" | "FtrlV2" => (3, 3, ftrl),
            "RMSProp" => (3, 7, rms_prop),
            "CenteredRMSProp" => (4, 8, centered_rms_prop),
            "Adam" => (3, 9, adam),
            "AdamWithAmsgrad" => (4, 10, amsgrad),
            "AdaMax" => (3, 8, adamax),
            "AddSign" | "PowerSign" => (2, 6, by_signs),
            _ => return None,
        };
        Some(Self {
            variables,
            gradient,
            rule,
        })
    }

    fn of(node: &Node) -> Self {
        Self::named(node.op()).expect("each row names an optimizer")
    }

    fn step(&self, node: &Node, b: &mut Builder, operands: &[Value]) -> Result<Values> {
        node.ignore(&["use_locking"]);
        let formulas = (self.rule)(node, b, operands)?;
        formulas
            .into_iter()
            .map(|formula| b.compute(formula))
            .collect()
    }

    /// A row that is named several times takes a step for each. So each round takes the first of the remaining
    /// gradients of every row. Keras sums the gradients of a row beforehand, which leaves one round.
    fn step_on_rows(&self, node: &Node, b: &mut Builder) -> Result<Values> {
        ensure!(
            node.operands.len() > self.gradient + 1,
            "it has too few inputs"
        );
        let mut operands = Values::from(node.operands);
        let indices = operands.remove(self.gradient + 1);
        let indices = narrow_indices(b, indices)?;
        let gradients = operands[self.gradient];

        let round = |b: &mut Builder, state: &[Value]| {
            let (pending, variables) = (state[0], &state[1..]);
            let ids = b.gather(indices, pending, 0)?;
            let distinct = b.emit_all(
                Op::Unique {
                    index_type: DType::I32,
                },
                &[ids],
            )?;
            let (rows, groups) = (distinct[0], distinct[1]);
            let count = b.size_on(rows, 0)?;
            let firsts = b.emit(Op::UnsortedSegmentMin, &[pending, groups, count])?;

            let mut operands = operands.clone();
            operands[self.gradient] = b.gather(gradients, firsts, 0)?;
            for (operand, &variable) in operands.iter_mut().zip(variables) {
                *operand = b.gather(variable, rows, 0)?;
            }

            let taken = b.gather(firsts, groups, 0)?;
            let is_left = b.not_equal(pending, taken)?;
            let left = true_positions(b, is_left)?;
            let mut next: Values = smallvec![b.gather(pending, left, 0)?];
            for (&variable, new) in variables.iter().zip(self.step(node, b, &operands)?) {
                next.push(Scatter::of_rows(variable, rows, new).apply(b, Combine::Replace)?);
            }
            Ok(next)
        };
        let has_pending = |b: &mut Builder, state: &[Value]| b.truth(state[0]);

        let state = [&[b.positions(indices, 0)?], &operands[..self.variables]].concat();
        Ok(b.while_loop(&state, has_pending, round)?[1..].into())
    }
}

fn exactly<const N: usize>(operands: &[Value]) -> Result<[Value; N]> {
    operands
        .try_into()
        .map_err(|_| Error::new("it has the wrong number of inputs"))
}

/// A moving average, of which `decay` is the share that stays.
fn decayed(average: Value, sample: impl Into<Formula>, decay: Value) -> Formula {
    average + (sample.into() - average) * (1 - decay)
}

/// Moves `x` towards zero by `amount`, and not beyond.
fn shrunk(x: Formula, amount: Formula) -> Formula {
    sign(&x) * maximum(abs(x) - maximum(amount, 0), 0)
}

fn gradient_descent(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, rate, g] = exactly(operands)?;
    Ok(vec![x - g * rate])
}

fn proximal_step(x: Value, g: Value, rate: &Formula, [l1, l2]: [Value; 2]) -> Formula {
    shrunk(x - g * rate, rate * l1) / (1 + rate * l2)
}

fn proximal_gradient_descent(
    _: &Node,
    _: &mut Builder,
    operands: &[Value],
) -> Result<Vec<Formula>> {
    let [x, rate, l1, l2, g] = exactly(operands)?;
    Ok(vec![proximal_step(x, g, &rate.into(), [l1, l2])])
}

fn momentum(node: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, velocity, rate, g, momentum] = exactly(operands)?;
    let velocity = velocity * momentum + g;
    let direction = if node.attr_or("use_nesterov", false)? {
        g + &velocity * momentum
    } else {
        velocity.clone()
    };
    Ok(vec![x - direction * rate, velocity])
}

/// Its velocity includes the learning rate.
fn keras_momentum(node: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, velocity, rate, g, momentum] = exactly(operands)?;
    let velocity = velocity * momentum - g * rate;
    let step = if node.attr_or("use_nesterov", false)? {
        &velocity * momentum - g * rate
    } else {
        velocity.clone()
    };
    Ok(vec![x + step, velocity])
}

/// The second version has an epsilon.
fn adagrad(node: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let (x, squares, rate, epsilon, g) = if let [x, squares, rate, epsilon, g] = *operands {
        (x, squares, rate, Formula::from(epsilon), g)
    } else {
        let [x, squares, rate, g] = exactly(operands)?;
        (x, squares, rate, Formula::from(0), g)
    };

    let squares = if node.attr_or("update_slots", true)? {
        squares + square(g)
    } else {
        squares.into()
    };
    Ok(vec![x - g * rate / (sqrt(&squares) + epsilon), squares])
}

fn proximal_adagrad(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, squares, rate, l1, l2, g] = exactly(operands)?;
    let squares = squares + square(g);
    Ok(vec![
        proximal_step(x, g, &(rate * rsqrt(&squares)), [l1, l2]),
        squares,
    ])
}

fn dual_averaging(_: &Node, b: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, sum, squares, g, rate, l1, l2, steps] = exactly(operands)?;
    let steps = cast(steps, b.dtype(x)?);
    let sum = sum + g;
    let squares = squares + square(g);
    let x = -rate * shrunk(sum.clone(), l1 * &steps) / (l2 * steps * rate + sqrt(&squares));
    Ok(vec![x, sum, squares])
}

fn adadelta(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, squares, squared_steps, rate, decay, epsilon, g] = exactly(operands)?;
    let squares = decayed(squares, square(g), decay);
    let step = sqrt(squared_steps + epsilon) * rsqrt(&squares + epsilon) * g;
    Ok(vec![
        x - &step * rate,
        squares,
        decayed(squared_steps, square(step), decay),
    ])
}

/// The second version also shrinks the weights through their gradient.
fn ftrl(node: &Node, b: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let mut operands = Values::from(operands);
    let shrinkage = if operands.len() == 9 {
        Some(operands.remove(7))
    } else {
        None
    };
    let [x, squares, linear, g, rate, l1, l2, power] = exactly(&operands)?;
    let pull = match shrinkage {
        Some(shrinkage) => g + 2 * shrinkage * x,
        None => g.into(),
    };

    let new_squares = b.compute(squares + square(g))?;
    let exponent = b.compute(-power)?;
    let old_root = b.binary(Op::Pow, squares, exponent)?;
    let root = b.binary(Op::Pow, new_squares, exponent)?;

    // Kept times the learning rate, the linear term allows a rate of zero.
    let (linear, l1, quadratic) = if node.attr_or("multiply_linear_by_lr", false)? {
        (
            linear + pull * rate - (root - old_root) * x,
            l1 * rate,
            root + 2 * l2 * rate,
        )
    } else {
        (
            linear + pull - (root - old_root) / rate * x,
            l1.into(),
            root / rate + 2 * l2,
        )
    };
    let x = select(
        greater(abs(&linear), &l1),
        (l1 * sign(&linear) - &linear) / quadratic,
        0,
    );
    Ok(vec![x, new_squares.into(), linear])
}

fn rms_prop(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, squares, velocity, rate, decay, momentum, epsilon, g] = exactly(operands)?;
    let squares = decayed(squares, square(g), decay);
    let velocity = velocity * momentum + g * rate / sqrt(&squares + epsilon);
    Ok(vec![x - &velocity, squares, velocity])
}

fn centered_rms_prop(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [
        x,
        mean,
        squares,
        velocity,
        rate,
        decay,
        momentum,
        epsilon,
        g,
    ] = exactly(operands)?;
    let mean = decayed(mean, g, decay);
    let squares = decayed(squares, square(g), decay);
    let velocity = velocity * momentum + g * rate / sqrt(&squares - square(&mean) + epsilon);
    Ok(vec![x - &velocity, mean, squares, velocity])
}

/// Adam's learning rate, corrected for the bias of averages that start at zero.
fn unbiased_rate(rate: Value, [power1, power2]: [Value; 2]) -> Formula {
    rate * sqrt(1 - power2) / (1 - power1)
}

fn adam(node: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [
        x,
        mean,
        squares,
        power1,
        power2,
        rate,
        beta1,
        beta2,
        epsilon,
        g,
    ] = exactly(operands)?;
    let mean = decayed(mean, g, beta1);
    let squares = decayed(squares, square(g), beta2);
    let direction = if node.attr_or("use_nesterov", false)? {
        g * (1 - beta1) + &mean * beta1
    } else {
        mean.clone()
    };
    let step = direction * unbiased_rate(rate, [power1, power2]) / (sqrt(&squares) + epsilon);
    Ok(vec![x - step, mean, squares])
}

fn amsgrad(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [
        x,
        mean,
        squares,
        peak,
        power1,
        power2,
        rate,
        beta1,
        beta2,
        epsilon,
        g,
    ] = exactly(operands)?;
    let mean = decayed(mean, g, beta1);
    let squares = decayed(squares, square(g), beta2);
    let peak = maximum(peak, &squares);
    let step = &mean * unbiased_rate(rate, [power1, power2]) / (sqrt(&peak) + epsilon);
    Ok(vec![x - step, mean, squares, peak])
}

fn adamax(_: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, mean, peak, power1, rate, beta1, beta2, epsilon, g] = exactly(operands)?;
    let mean = decayed(mean, g, beta1);
    let peak = maximum(peak * beta2, abs(g));
    Ok(vec![
        x - rate / (1 - power1) * (&mean / (&peak + epsilon)),
        mean,
        peak,
    ])
}

/// AddSign and PowerSign scale a gradient by whether it agrees with its average.
fn by_signs(node: &Node, _: &mut Builder, operands: &[Value]) -> Result<Vec<Formula>> {
    let [x, mean, rate, base, weight, decay, g] = exactly(operands)?;
    let mean = decayed(mean, g, decay);
    let agreement = weight * sign(g) * sign(&mean);
    let gain = if node.op().ends_with("AddSign") {
        base + agreement
    } else {
        exp(base * agreement)
    };
    Ok(vec![x - rate * gain * g, mean])
}
