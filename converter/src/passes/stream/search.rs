//! Finds the plan under which a function streams, by walking it until no rule asks for another.

use cranelift_entity::PrimaryMap;

use super::MAX_FRAMES;
use super::info::Timing;
use super::prepare::TimeAxes;
use super::rules::attention::Band;
use super::walk;
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Function, Resource, ResourceId};

/// The lengths of the probes, in units. The first two give the slope of a size. The last is far away, to expose
/// a size that stops growing. No two have a common factor, which exposes a size that depends on a remainder.
const PROBES: [i64; 4] = [251, 252, 601, 20011];

/// The probes whose tensors are small enough to compute, and differ enough to compare.
const SHORT_PROBES: [usize; 2] = [0, 2];

/// Bounds the repeats for layers that use up all frames of a probe.
const MAX_STRETCH: i64 = 64;

/// What one walk assumes.
#[derive(Clone)]
pub(super) struct Plan {
    /// The frames of input in a call.
    pub chunk: i64,
    /// The smallest chunk that is known to fit the strides. It divides `chunk`.
    pub unit: i64,
    /// The length of the source's inputs, if it has only one. That is then the only probe.
    pub fixed_length: Option<i64>,
    /// The factor by which the probes have been made longer.
    stretch: i64,
    /// Whether values also hold their tails, as an answer for all frames so far needs.
    pub has_tails: bool,
    /// The window of each attention layer that a walk has come to.
    pub bands: Vec<Band>,
}

/// What a rule that fails has found wrong with the plan.
pub(super) enum Amendment {
    /// The chunk must be this many times as long.
    Multiply(i64),
    Stretch,
    Tails,
    Band(usize, Band),
}

pub(super) struct Failure {
    pub error: Error,
    pub amendment: Option<Amendment>,
}

/// What there is to tell of a streamed function.
pub(super) struct Streamed {
    pub chunk: usize,
    pub source_length: Option<usize>,
    pub outputs: Vec<Option<Timing>>,
    pub notes: Vec<String>,
}

impl Plan {
    /// The length of the inputs at each probe.
    pub fn lengths(&self) -> Vec<i64> {
        match self.fixed_length {
            Some(length) => vec![length],
            None => PROBES
                .map(|units| (units + PROBES[0] * (self.stretch - 1)) * self.unit)
                .into(),
        }
    }

    pub fn probes(&self) -> usize {
        if self.fixed_length.is_some() {
            1
        } else {
            PROBES.len()
        }
    }

    pub fn short_probes(&self) -> &'static [usize] {
        if self.fixed_length.is_some() {
            &[0]
        } else {
            &SHORT_PROBES
        }
    }

    /// For a number that grows evenly with the length: its value at the first call, and what each call adds.
    pub fn extrapolate(&self, values: &[i64]) -> Option<(i64, i64)> {
        let lengths = self.lengths();
        let slope = values.get(1)?.checked_sub(values[0])?;
        let at = |length: i64| {
            values[0].checked_add(slope.checked_mul((length - lengths[0]) / self.unit)?)
        };
        if lengths
            .iter()
            .zip(values)
            .any(|(&length, &value)| at(length) != Some(value))
        {
            return None;
        }
        Some((at(self.chunk)?, slope.checked_mul(self.chunk / self.unit)?))
    }

    /// Returns whether that is a new plan, within the limits.
    fn amend(&mut self, amendment: Amendment) -> bool {
        match amendment {
            Amendment::Multiply(factor) => {
                self.unit = self.unit.saturating_mul(factor);
                self.chunk = self.unit;
                self.unit <= MAX_FRAMES
            }
            Amendment::Stretch => {
                self.stretch *= 8;
                self.fixed_length.is_none() && self.stretch <= MAX_STRETCH
            }
            Amendment::Tails => !std::mem::replace(&mut self.has_tails, true),
            Amendment::Band(layer, band) => {
                let is_next = layer == self.bands.len();
                self.bands.push(band);
                is_next
            }
        }
    }
}

/// The streamed form of `old`, whose state is added to `resources`.
pub(super) fn stream_function(
    old: &Function,
    axes: &TimeAxes,
    chunk: Option<usize>,
    resources: &mut PrimaryMap<ResourceId, Resource>,
) -> Result<(Function, Streamed)> {
    let fixed_length = fixed_length(old, axes)?;
    let mut plan = Plan {
        chunk: 1,
        unit: 1,
        fixed_length,
        stretch: 1,
        has_tails: false,
        bands: Vec::new(),
    };
    let smallest = settle(old, axes, &mut plan, resources)?;

    let wanted = match chunk {
        Some(chunk) => chunk as i64,
        None => plan.unit,
    };
    let unit = plan.unit;
    ensure!(
        wanted % unit == 0,
        "--chunk {wanted} does not fit the model's strides; the sizes that do are {unit}, {}, {} and so on",
        2 * unit,
        3 * unit
    );

    let walked = if wanted == unit {
        smallest
    } else {
        plan.chunk = wanted;
        walk::walk(old, axes, &plan, resources).map_err(|failure| failure.error)?
    };
    *resources = walked.resources;
    Ok((walked.func, walked.streamed))
}

/// Amends `plan` until a walk succeeds.
fn settle(
    old: &Function,
    axes: &TimeAxes,
    plan: &mut Plan,
    resources: &PrimaryMap<ResourceId, Resource>,
) -> Result<walk::Walked> {
    loop {
        let failure = match walk::walk(old, axes, plan, resources) {
            Ok(walked) => return Ok(walked),
            Err(failure) => failure,
        };
        if !failure
            .amendment
            .is_some_and(|amendment| plan.amend(amendment))
        {
            return Err(failure.error);
        }
    }
}

fn fixed_length(old: &Function, axes: &TimeAxes) -> Result<Option<i64>> {
    let mut fixed = None;
    for (&argument, axis) in old[old.body].args.iter().zip(axes) {
        let dims = old[argument].ty.tensor().and_then(|ty| ty.shape.as_ref());
        let (Some(dims), Some(axis)) = (dims, axis) else {
            continue;
        };
        match (fixed, dims[*axis].known()) {
            (Some(one), Some(other)) if one != other => {
                bail!(
                    "the streamed inputs must bring equally many frames, but have {one} and {other}"
                )
            }
            (_, length) => fixed = fixed.or(length),
        }
    }
    Ok(fixed)
}
