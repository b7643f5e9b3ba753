//! How each value is stored, and its conversions to other parameters.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op};

use super::append;
use super::integers::Rewriter;
use crate::ir::{Constant, Function, RegionId, Value};
use crate::quantize::params::{MAX_INT16_MULTIPLIER, QuantParams, stored_type};
use crate::quantize::weights::with_params;

/// What has become of the values of the float function.
pub(super) struct Conversions {
    /// The regions that are being rewritten, outer before inner.
    open: Vec<OpenRegion>,
    /// The region that defines each.
    homes: SecondaryMap<Value, Option<RegionId>>,
    /// The few that another value stands for.
    substitutes: FxHashMap<Value, Value>,
    /// The other parameters that each has been converted to.
    converted: FxHashMap<Value, Vec<Converted>>,
}

#[derive(Clone, Copy)]
struct OpenRegion {
    id: RegionId,
    repeats: bool,
}

struct Converted {
    params: Option<QuantParams>,
    value: Value,
    region: RegionId,
}

impl Conversions {
    pub fn new(float: &Function) -> Self {
        let mut homes = SecondaryMap::new();
        for region in float.regions_in(float.body) {
            let results = float[region].ops.iter().flat_map(|&op| &float[op].results);
            for &value in float[region].args.iter().chain(results) {
                homes[value] = Some(region);
            }
        }
        Self {
            open: vec![OpenRegion {
                id: float.body,
                repeats: false,
            }],
            homes,
            substitutes: FxHashMap::default(),
            converted: FxHashMap::default(),
        }
    }

    /// Starts on a region of a loop, which `repeats`, or of a branch.
    pub fn enter(&mut self, id: RegionId, repeats: bool) {
        self.open.push(OpenRegion { id, repeats });
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// Where to convert `value`: before the loops that only read it, but within a branch, which may not run.
    fn place(&self, value: Value) -> RegionId {
        let home = self
            .open
            .iter()
            .position(|region| Some(region.id) == self.homes[value]);
        let from_home = &self.open[home.expect("a value is read where it is visible")..];
        let branches = from_home[1..].iter().take_while(|region| !region.repeats);
        from_home[branches.count()].id
    }

    /// A conversion of `value` that is visible here.
    fn find(&self, value: Value, params: Option<QuantParams>) -> Option<Value> {
        let is_visible =
            |known: &Converted| self.open.iter().any(|region| region.id == known.region);
        let mut all = self.converted.get(&value)?.iter();
        Some(
            all.find(|known| known.params == params && is_visible(known))?
                .value,
        )
    }

    /// Lets all that read `value` get `substitute`, a value of the new function.
    pub fn substitute(&mut self, value: Value, substitute: Value) {
        self.substitutes.insert(value, substitute);
    }

    fn current(&self, value: Value) -> Value {
        self.substitutes.get(&value).copied().unwrap_or(value)
    }
}

impl Rewriter<'_> {
    /// How `value` is stored; `None` for floats, and for what the quantizer leaves alone.
    pub fn params(&self, value: Value) -> Option<QuantParams> {
        if !self.is_real(value) {
            return None;
        }
        QuantParams::of(&self.func[self.conversions.current(value)].ty)
    }

    /// The same, if it is stored in 8 bits.
    pub fn int8_params(&self, value: Value) -> Option<QuantParams> {
        match self.params(value) {
            Some(params) if params.dtype == DType::I8 => Some(params),
            _ => None,
        }
    }

    /// Declares how a result or argument is stored, if it is real.
    pub fn set_params(&mut self, value: Value, params: Option<QuantParams>) {
        if self.is_real(value) {
            self.func[value].ty = stored_type(&self.float[value].ty, params);
        }
    }

    /// Parameters of `dtype` for a value: those that it has, if they will do.
    pub fn params_in(&self, value: Value, dtype: DType) -> QuantParams {
        match self.params(value) {
            Some(params) if params.dtype == dtype => params,
            // Then widening is a mere CAST.
            Some(params) if params.dtype == DType::I8 && params.zero_point == 0 => {
                QuantParams { dtype, ..params }
            }
            _ => QuantParams::covering(self.choice(value).range, dtype),
        }
    }

    /// The parameters with which a move of at most `dtype` takes its only operand. Widening would gain nothing.
    pub fn params_to_move(&self, value: Value, dtype: DType) -> QuantParams {
        self.int8_params(value)
            .unwrap_or_else(|| self.params_in(value, dtype))
    }

    /// The new value that holds `value` by `params`, converted at most once. One that is not real stays as it is.
    pub fn read(&mut self, value: Value, params: Option<QuantParams>) -> Value {
        let current = self.conversions.current(value);
        if !self.is_real(value) || self.params(value) == params {
            return current;
        }

        if let Some(converted) = self.conversions.find(value, params) {
            return converted;
        }

        let (converted, region) = match (self.float.constant(value), params) {
            (Some(data), Some(params)) => {
                let stored = with_params(data, params).data;
                (self.func.add_constant(stored), self.float.body)
            }
            _ => {
                let region = self.conversions.place(value);
                (convert(self.func, region, current, params), region)
            }
        };
        let known = self.conversions.converted.entry(value).or_default();
        known.push(Converted {
            params,
            value: converted,
            region,
        });
        converted
    }
}

/// Appends to `region` the conversion of `x`, a value of the new function.
pub(super) fn convert(
    func: &mut Function,
    region: RegionId,
    x: Value,
    params: Option<QuantParams>,
) -> Value {
    let op = match (QuantParams::of(&func[x].ty), params) {
        // The multiplier would overflow, and some kernels abort on that.
        (Some(from), Some(to)) if from.scale / to.scale > MAX_INT16_MULTIPLIER => {
            let floats = convert(func, region, x, None);
            return convert(func, region, floats, params);
        }
        (Some(from), Some(to)) if from.dtype == DType::I8 && to.dtype == DType::I16 => {
            return widen(func, region, x, from, to);
        }
        (_, Some(to)) => Op::Quantize { to: to.dtype },
        (_, None) => Op::Dequantize,
    };
    let ty = stored_type(&func[x].ty, params);
    append(func, region, op, &[x], ty)
}

/// TensorFlow 2.21 has no QUANTIZE from 8 to 16 bits. CAST keeps the integers, and ADD takes the zero point off.
fn widen(
    func: &mut Function,
    region: RegionId,
    x: Value,
    from: QuantParams,
    to: QuantParams,
) -> Value {
    let same_steps = QuantParams {
        dtype: DType::I16,
        zero_point: 0,
        ..from
    };
    let ty = stored_type(&func[x].ty, Some(same_steps));
    let shifted = append(func, region, Op::Cast { to: DType::I16 }, &[x], ty);
    if from.zero_point == 0 && to == same_steps {
        return shifted;
    }

    let offset = Constant::from_integers(DType::I16, &[], [-i64::from(from.zero_point)]);
    let offset = func.add_constant(offset.with_quant_params(Some(same_steps.recorded())));
    let ty = stored_type(&func[x].ty, Some(to));
    append(func, region, Op::ADD, &[shifted, offset], ty)
}
