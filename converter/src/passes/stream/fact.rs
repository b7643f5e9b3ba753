//! What the walk knows of a value of the old function.

use std::cell::OnceCell;
use std::rc::Rc;

use tflconv_schema::shape::Operands;
use tflconv_schema::{DType, Dim, Dims, Op, TensorType};

use super::rules::attention::Scores;
use super::span::{Frames, common};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Constant, Origin, Value};

/// The most elements of a tensor that is computed for a probe.
const MAX_COMPUTED: i64 = 1 << 25;

pub(super) type Sizes = Vec<i64>;

#[derive(Clone)]
pub(super) struct Fact {
    pub form: Form,
    pub ty: Probed,
    /// Its elements, if they depend on nothing but the length.
    pub known: Option<Rc<Known>>,
}

/// The type that a value has in the whole-sequence model. A list has that of its stacked elements.
#[derive(Clone)]
pub(super) struct Probed {
    pub dtype: DType,
    /// One for each probe, or none if a size depends on the data.
    pub shapes: Rc<[Sizes]>,
}

/// What stands for an old value in the new function.
#[derive(Clone)]
pub(super) enum Form {
    /// The same throughout the stream, from the call `ready` on: a weight, or the first frame.
    Steady { value: Value, ready: i64 },
    /// The answer for all frames so far, since the node `origin` has summed them up.
    Summary { value: Value, origin: Origin },
    /// A tensor with a time axis, or a list with an element for each frame.
    Frames(Frames),
    /// Nothing: it depends on the length, as a shape does. The error is for whoever needs it as frames.
    Length(Error),
    /// A list that is written at fixed places: its elements up to the last of those.
    Items(Vec<Option<Fact>>),
    /// Several sequences on one axis, less some frames at the very end. This is a step of overlap-add.
    Cropped(Frames),
    /// A tensor with two time axes.
    Scores(Scores),
}

/// The elements of a value at each probe, which are computed when a rule asks for them.
pub(super) struct Known {
    /// `None` if they were given.
    pub recipe: Option<Recipe>,
    values: Vec<OnceCell<Constant>>,
}

pub(super) struct Recipe {
    pub op: Op,
    pub operands: Vec<Rc<Known>>,
    pub result: usize,
    pub ty: Probed,
}

impl Known {
    pub fn given(values: impl IntoIterator<Item = Constant>) -> Rc<Self> {
        Rc::new(Self {
            recipe: None,
            values: values.into_iter().map(OnceCell::from).collect(),
        })
    }

    pub fn computed(recipe: Recipe) -> Rc<Self> {
        let values = vec![OnceCell::new(); recipe.ty.shapes.len()];
        Rc::new(Self {
            recipe: Some(recipe),
            values,
        })
    }

    pub fn at(&self, probe: usize) -> Result<Constant> {
        if let Some(value) = self.values[probe].get() {
            return Ok(value.clone());
        }

        let recipe = self
            .recipe
            .as_ref()
            .expect("what is not given has a recipe");
        ensure!(
            product(&recipe.ty.shapes[probe]) <= MAX_COMPUTED,
            "a tensor that depends on the length is too large to examine"
        );
        let operands = recipe.operands.iter().map(|operand| operand.at(probe));
        let value = Constant::evaluate(&recipe.op, &operands.collect::<Result<Vec<_>>>()?)?
            .swap_remove(recipe.result);
        Ok(self.values[probe].get_or_init(|| value).clone())
    }

    pub fn at_all_probes(&self) -> Result<Vec<Constant>> {
        (0..self.values.len()).map(|probe| self.at(probe)).collect()
    }
}

impl Probed {
    /// The sizes at the first probe. Those of all axes but time are the same at every one.
    pub fn sizes(&self) -> &[i64] {
        match self.shapes.first() {
            Some(sizes) => sizes,
            None => &[],
        }
    }

    pub fn rank(&self) -> usize {
        self.sizes().len()
    }

    /// The size on `axis` at each probe.
    pub fn lengths(&self, axis: usize) -> Vec<i64> {
        self.shapes.iter().map(|sizes| sizes[axis]).collect()
    }

    /// The axes whose size depends on the length of the input.
    pub fn growing_axes(&self) -> Vec<usize> {
        (0..self.rank())
            .filter(|&axis| common(self.lengths(axis)).is_none())
            .collect()
    }

    /// The type whose shape at each probe is what `change` makes of this one's.
    pub fn map(&self, change: impl Fn(&mut Sizes)) -> Self {
        let mut shapes = self.shapes.to_vec();
        for sizes in &mut shapes {
            change(sizes);
        }
        Self {
            dtype: self.dtype,
            shapes: shapes.into(),
        }
    }
}

impl Fact {
    pub fn new(form: Form, ty: Probed) -> Self {
        Self {
            form,
            ty,
            known: None,
        }
    }

    pub fn as_frames(&self) -> Option<Frames> {
        if let Form::Frames(frames) = self.form {
            Some(frames)
        } else {
            None
        }
    }

    /// The new value, if it is simply the old one.
    pub fn as_whole(&self) -> Option<Value> {
        match self.form {
            Form::Steady { value, .. } | Form::Summary { value, .. } => Some(value),
            Form::Frames(_)
            | Form::Length(_)
            | Form::Items(_)
            | Form::Cropped(_)
            | Form::Scores(_) => None,
        }
    }

    /// The new value and the call from which it is right, for a rule that uses it on every frame.
    pub fn steady(&self) -> Result<(Value, i64)> {
        match &self.form {
            Form::Steady { value, ready } => Ok((*value, *ready)),
            Form::Summary { origin, .. } => {
                bail!(
                    "each frame needs the result of {origin}, which is known only at the end of the stream"
                )
            }
            Form::Length(error) => Err(error.clone()),
            Form::Frames(_) => {
                bail!("an operand that must be the same for all frames has a time axis")
            }
            Form::Items(_) => bail!("it needs a list of sequences as a whole"),
            Form::Cropped(_) => {
                bail!("an operand is cut from an axis on which time is merged with a batch")
            }
            Form::Scores(_) => bail!(
                "an operand has two time axes, and this is no step of attention to a fixed window"
            ),
        }
    }

    /// The elements of an integer tensor at one probe.
    pub fn integers_at(&self, probe: usize) -> Result<Vec<i64>> {
        let Some(known) = &self.known else {
            bail!("a size or an index depends on the data")
        };
        known
            .at(probe)?
            .integers()
            .ok_or_else(|| Error::new("a size or an index is no integer"))
    }

    /// The elements of an integer tensor that must be a constant.
    pub fn integers(&self) -> Result<Vec<i64>> {
        self.steady()?;
        self.integers_at(0)
    }
}

pub(super) fn product(sizes: &[i64]) -> i64 {
    sizes.iter().copied().fold(1, i64::saturating_mul)
}

/// The operands of a builtin at one probe, for its shape rule.
pub(super) struct AtProbe<'a> {
    pub op: &'a Op,
    pub operands: &'a [Fact],
    pub probe: usize,
}

impl Operands for AtProbe<'_> {
    fn count(&self) -> usize {
        self.operands.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        let ty = &self.operands[index].ty;
        let sizes = &ty.shapes[self.probe];
        if self.op.is_optional(index) && self.op.role(index)?.holds_elements() && sizes[..] == [0] {
            return None;
        }
        Some(TensorType::new(
            ty.dtype,
            sizes.iter().map(|&size| Dim::Known(size)),
        ))
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        let integers = self.operands[index].integers_at(self.probe).ok()?;
        Some(integers.into_iter().map(Dim::Known).collect())
    }
}
