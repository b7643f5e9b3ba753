//! Tells whether the margins of a window are those of a builtin's `same` padding.
//!
//! With an open size and a stride, JAX computes them at run time, in some forty ops on the sizes of the *inputs*. No
//! symbol ties those to the size of the padded tensor, so both are evaluated for many sizes of the inputs. They repeat
//! with the product of the strides so far.

use rustc_hash::FxHashMap;
use tflconv_schema::shape::window::Window;
use tflconv_schema::{DType, Dim, Op, Padding, Role, TensorType};

use crate::build::Builder;
use crate::ir::{Constant, Value, Values};

/// The sizes that are tried: a run of small ones, and some large ones.
const SMALL: std::ops::RangeInclusive<i64> = 1..=128;
const LARGE: [i64; 4] = [257, 1022, 4099, 20_000];
/// Evaluation recurses on the ops that change a size.
const MAX_DEPTH: usize = 400;

/// One axis of a window, whose taps cover `span` entries.
pub(super) struct Padded {
    pub size: Dim,
    pub span: i64,
    pub stride: i32,
    pub margins: [Value; 2],
}

impl Padded {
    fn same_margins(&self, size: i64) -> Option<[i64; 2]> {
        let window = Window::new(Padding::Same, [self.stride], [1]).ok()?;
        Some(window.margins(0, size, self.span).into())
    }

    /// Whether the margins are right for the sizes of `probe`. `None` if those are too small for an earlier layer.
    fn fits(&self, b: &mut Builder, probe: &mut Probe) -> Option<bool> {
        let size = probe.size(b, self.size, 0).filter(|&size| size > 0)?;
        let found = [
            probe.number(b, self.margins[0], 0),
            probe.number(b, self.margins[1], 0),
        ];
        Some(found == self.same_margins(size)?.map(Some))
    }
}

pub(super) fn is_same_padding(b: &mut Builder, axes: &[Padded]) -> bool {
    let mut computed = Vec::new();
    for axis in axes {
        // Without a stride, the margins are those of any size.
        let size = if axis.stride == 1 {
            Some(1)
        } else {
            axis.size.known()
        };
        match (size, axis.margins.map(|margin| b.splat_value(margin))) {
            (Some(size), [Some(before), Some(after)]) => {
                if axis.same_margins(size) != Some([before as i64, after as i64]) {
                    return false;
                }
            }
            _ => computed.push(axis),
        }
    }
    if computed.is_empty() {
        return true;
    }

    let mut fitting = 0;
    for first in SMALL.chain(LARGE) {
        let mut probe = Probe::new(first);
        for axis in &computed {
            match axis.fits(b, &mut probe) {
                Some(true) => fitting += 1,
                Some(false) => return false,
                None => {}
            }
        }
    }
    2 * fitting > SMALL.count() * computed.len()
}

/// The program's sizes, for one choice of those that its inputs leave open.
struct Probe {
    /// What the next open size of an input is taken to be.
    next: i64,
    sizes: FxHashMap<Dim, Option<i64>>,
    values: FxHashMap<Value, Option<Constant>>,
    scratch: Builder,
}

impl Probe {
    fn new(first: i64) -> Self {
        Self {
            next: first,
            sizes: FxHashMap::default(),
            values: FxHashMap::default(),
            scratch: Builder::default(),
        }
    }

    fn size(&mut self, b: &mut Builder, dim: Dim, depth: usize) -> Option<i64> {
        if let Some(&size) = self.sizes.get(&dim) {
            return size;
        }
        let size = match (dim, b.source_of(dim)) {
            (Dim::Known(size), _) => Some(size),
            _ if depth > MAX_DEPTH => None,
            (_, Some(tensor)) => self.size_of(b, tensor, dim, depth + 1),
            (_, None) => {
                let scalar = b.size(dim).ok()?;
                self.number(b, scalar, depth + 1)
            }
        };
        self.sizes.insert(dim, size);
        size
    }

    /// `tensor` is the first to have `dim`.
    fn size_of(&mut self, b: &mut Builder, tensor: Value, dim: Dim, depth: usize) -> Option<i64> {
        let Some(producer) = b.producer(tensor) else {
            // Two open sizes differ, so that one cannot pass for the other.
            let size = self.next;
            self.next += 5;
            return Some(size);
        };
        let producer = b[producer].clone();
        let op = producer.kind.as_tfl()?;

        let mut operands = Values::new();
        for (position, &operand) in producer.operands.iter().enumerate() {
            operands.push(if op.role(position) == Some(Role::Index) {
                let value = self.value(b, operand, depth)?;
                self.scratch.literal(value)
            } else {
                let dims = self.shape(b, operand, depth)?.into_iter().map(Dim::Known);
                self.scratch
                    .argument(TensorType::new(b.dtype(operand).ok()?, dims).into())
            });
        }

        let result = producer
            .results
            .iter()
            .position(|&result| result == tensor)?;
        let axis = b.dims(tensor).ok()?.iter().position(|&own| own == dim)?;
        let types = self.scratch.infer(op, &operands).ok()?;
        types[result].shape.as_ref()?.get(axis)?.known()
    }

    fn shape(&mut self, b: &mut Builder, x: Value, depth: usize) -> Option<Vec<i64>> {
        let dims = b.dims(x).ok()?.into_iter();
        dims.map(|dim| self.size(b, dim, depth)).collect()
    }

    fn number(&mut self, b: &mut Builder, x: Value, depth: usize) -> Option<i64> {
        self.value(b, x, depth)?.integers()?.pop()
    }

    /// A short tensor that follows from sizes alone.
    fn value(&mut self, b: &mut Builder, x: Value, depth: usize) -> Option<Constant> {
        if let Some(constant) = b.constant(x) {
            return Some(constant.clone());
        }
        if !self.values.contains_key(&x) && depth <= MAX_DEPTH {
            let value = self.evaluate(b, x, depth + 1);
            self.values.insert(x, value);
        }
        self.values.get(&x)?.clone()
    }

    fn evaluate(&mut self, b: &mut Builder, x: Value, depth: usize) -> Option<Constant> {
        const MAX_ELEMENTS: i64 = 64;
        let (op, operands) = b.builtin(x)?;
        let (op, operands) = (op.clone(), Values::from(operands));
        if b.ty(x).ok()?.element_count().known()? > MAX_ELEMENTS {
            return None;
        }

        if let Op::Shape {
            index_type: DType::I32,
        } = op
        {
            let shape = self.shape(b, operands[0], depth)?;
            return Some(Constant::from_integers(DType::I32, &[shape.len()], shape));
        }
        let operands = operands
            .into_iter()
            .map(|operand| self.value(b, operand, depth));
        let [result] = Constant::evaluate(&op, &operands.collect::<Option<Vec<_>>>()?)
            .ok()?
            .try_into()
            .ok()?;
        Some(result)
    }
}
