//! Gives the gates of a recurrent cell one product for each input, as Keras has them. Flax has one for each gate.
//!
//! ```text
//! i = x @ wi + h @ ui; f = x @ wf + h @ uf      both = x @ [wi, wf] + h @ [ui, uf]; i = both[:n]; f = both[n:]
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, DType, Op};

use crate::analysis::loops::Uses;
use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Constant, Function, OpId, Value};

/// A product with constant weights, and any bias that is added to it.
struct Layer {
    /// The product, or the sum with the bias.
    result: Value,
    weights: Constant,
    bias: Option<Constant>,
}

/// The layers that read one value, in one region.
struct Siblings {
    input: Value,
    layers: Vec<Layer>,
}

/// The ops of each loop's body, without those of the regions in it.
fn bodies(func: &Function) -> impl Iterator<Item = &[OpId]> {
    let loops = func
        .ops_in(func.body)
        .into_iter()
        .filter_map(|op| func.as_loop(op));
    loops.map(|parts| &parts.body.ops[..])
}

pub(crate) fn merge_products(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut families: Vec<Siblings> = Vec::new();
    for ops in bodies(func) {
        let mut by_input = FxHashMap::default();
        for (input, layer) in ops.iter().filter_map(|&op| as_layer(func, op, &uses)) {
            let family = *by_input.entry(input).or_insert(families.len());
            if family == families.len() {
                let layers = Vec::new();
                families.push(Siblings { input, layers });
            }
            families[family].layers.push(layer);
        }
    }
    families.retain(|family| family.layers.len() > 1);

    // Each layer's family, and where its units start among those of all.
    let mut places = FxHashMap::default();
    for family in &families {
        let mut start = 0;
        for layer in &family.layers {
            let units = layer.weights.shape()[0] as i64;
            places.insert(layer.result, (family, start, units));
            start += units;
        }
    }

    *func = rebuild(func, |r, b, op| {
        let results = &r.old[op].results;
        let Some(&(family, start, units)) = results.first().and_then(|result| places.get(result))
        else {
            return r.copy(b, op);
        };
        let input = r.value(b, family.input);
        let all = family.emit(b, input)?;
        r.define(
            results,
            &[b.slice_axis(all, b.axis(all, -1)?, start, units)?],
        );
        Ok(())
    })?;
    Ok(())
}

fn as_layer(func: &Function, op: OpId, uses: &Uses) -> Option<(Value, Layer)> {
    let product = *func[op].results.first()?;
    let (
        Op::FullyConnected {
            activation: Activation::None,
            ..
        },
        &[input, weights],
    ) = func.builtin(product)?
    else {
        return None;
    };
    let mut layer = Layer {
        result: product,
        weights: func
            .constant(weights)
            .filter(|weights| weights.dtype() == DType::F32)?
            .clone(),
        bias: None,
    };

    let units = layer.weights.shape()[0];
    if let Some(user) = uses.only_user(product)
        && let Some(&sum) = func[user].results.first()
        && let Some((&Op::ADD, &[_, bias])) = func.builtin(sum)
        && let Some(bias) = func.constant(bias)
        && func[sum].ty == func[product].ty
    {
        layer.bias = match bias.splat() {
            Some(element) => Some(element.repeated(&[units]).ok()?),
            None if bias.count() == units && bias.shape().last() == Some(&units) => {
                Some(bias.reshaped(&[units]))
            }
            None => return Some((input, layer)),
        };
        layer.result = sum;
    }
    Some((input, layer))
}

impl Siblings {
    /// The builder shares equal ops, so each layer may ask for this again.
    fn emit(&self, b: &mut Builder, input: Value) -> Result<Value> {
        let mut weights = Vec::new();
        let mut biases = Vec::new();
        for layer in &self.layers {
            let zeros = Constant::zero(DType::F32)?.repeated(&layer.weights.shape()[..1])?;
            weights.push(b.literal(layer.weights.clone()));
            biases.push(b.literal(layer.bias.clone().unwrap_or(zeros)));
        }

        let weights = b.concat(&weights, 0)?;
        let product = b.dense(input, weights, None)?;
        if self.layers.iter().all(|layer| layer.bias.is_none()) {
            return Ok(product);
        }
        let bias = b.concat(&biases, 0)?;
        b.add(product, bias)
    }
}

/// Where each slice of one tensor is added to the same slice of another, adds the tensors first.
pub(crate) fn merge_sums(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut sums = FxHashMap::<[Value; 2], Vec<OpId>>::default();
    for &op in bodies(func).flatten() {
        if let Some([x, y, ..]) = as_sum_of_slices(func, op) {
            sums.entry([x, y]).or_default().push(op);
        }
    }
    sums.retain(|wholes, ops| {
        ops.len() > 1
            && wholes
                .iter()
                .all(|&whole| uses.count(whole) as usize == ops.len())
    });

    *func = rebuild(func, |r, b, op| {
        let old = r.old;
        let is_merged = |operands: &[Value; 4]| {
            sums.get(&operands[..2])
                .is_some_and(|ops| ops.contains(&op))
        };
        let Some(operands) = as_sum_of_slices(old, op).filter(is_merged) else {
            return r.copy(b, op);
        };
        let [x, y, begin, size] = operands.map(|operand| r.value(b, operand));
        let sum = b.add(x, y)?;
        r.define(&old[op].results, &[b.emit(Op::Slice, &[sum, begin, size])?]);
        Ok(())
    })?;
    Ok(())
}

/// The two tensors, and the begin and the size of both slices.
fn as_sum_of_slices(func: &Function, op: OpId) -> Option<[Value; 4]> {
    let (&Op::ADD, &[left, right]) = (func[op].kind.as_tfl()?, &func[op].operands[..]) else {
        return None;
    };
    let (Op::Slice, &[x, begin, size]) = func.builtin(left)? else {
        return None;
    };
    let (Op::Slice, &[y, same_begin, same_size]) = func.builtin(right)? else {
        return None;
    };

    let are_alike = func[x].ty == func[y].ty && [begin, size] == [same_begin, same_size];
    if are_alike {
        Some([x, y, begin, size])
    } else {
        None
    }
}
