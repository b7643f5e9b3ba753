//! Gives each result its parameters, and converts each operand to those that its reader takes.
//!
//! ```text
//! %y = tfl.tanh(%x)      %a: i8<...> = tfl.quantize(%x); %b: i8<0.0078125:0> = tfl.tanh(%a); %y = tfl.dequantize(%b)
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op};

use super::convert::Conversions;
use super::update_kind;
use crate::Options;
use crate::ir::{Constant, ControlFlow, Function, Module, OpId, RegionId, Value};
use crate::quantize::Draft;
use crate::quantize::ids::{FunctionIds, Ids};
use crate::quantize::params::{QuantParams, least_scale};
use crate::quantize::policy::{Choice, Plan, class_of, is_real, variable_of};
use crate::quantize::range::Range;
use crate::quantize::report::Losses;
use crate::quantize::weights::{Layout, Stored};
use crate::target::{OpClass, int8_rounding_range};

pub(in crate::quantize) fn to_integers(float: &Module, plan: &Plan, options: &Options) -> Draft {
    let ids = Ids::of(float);
    let mut module = float.clone();
    let mut losses = Losses::default();
    let mut weights = FxHashMap::default();

    for (name, func) in &mut module.functions {
        let float = &float.functions[name];
        let mut rewriter = Rewriter {
            float,
            func,
            ids: ids.function(name),
            plan,
            options,
            conversions: Conversions::new(float),
            weights: &mut weights,
            losses: &mut losses,
        };
        rewriter.rewrite_function();
    }
    Draft {
        module,
        losses,
        notes: Vec::new(),
    }
}

/// Rewrites one function. Its methods take values of `float`, unless they say otherwise.
pub(super) struct Rewriter<'a> {
    pub float: &'a Function,
    /// A copy of `float`, whose regions are emptied and filled again.
    pub func: &'a mut Function,
    ids: FunctionIds,
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub conversions: Conversions,
    /// The bytes that stand for constant weights, in all functions.
    pub weights: &'a mut FxHashMap<(Constant, Layout), Stored>,
    pub losses: &'a mut Losses,
}

impl<'a> Rewriter<'a> {
    fn rewrite_function(&mut self) {
        for region in self.float.regions_in(self.float.body) {
            self.func[region].ops.clear();
        }
        self.take_inputs();
        self.rewrite_ops(self.float.body);
        self.give_outputs();
    }

    pub fn choice(&self, value: Value) -> &'a Choice {
        &self.plan.choices[self.ids.of(value)]
    }

    pub fn is_real(&self, value: Value) -> bool {
        is_real(&self.float[value].ty)
    }

    pub fn rewrite_ops(&mut self, region: RegionId) {
        for &op in &self.float[region].ops {
            let class = class_of(&self.float[op].kind, self.options.target.info());
            if class == OpClass::Rounding {
                self.round(op);
                continue;
            }

            match self.float.control_flow(op) {
                Some(ControlFlow::While { cond, body }) => self.rewrite_loop(op, cond, body),
                Some(ControlFlow::If { then, otherwise }) => {
                    self.rewrite_branch(op, [then, otherwise])
                }
                None => self.rewrite_op(op, class),
            }
            update_kind(self.func, op);
            // Only now, so that it follows the conversions that it and its regions need.
            self.func[region].ops.push(op);
        }
    }

    fn rewrite_op(&mut self, id: OpId, class: OpClass) {
        let op = &self.float[id];
        if let Some(Op::ReadVariable | Op::AssignVariable) = op.kind.as_tfl() {
            let choice =
                variable_of(self.float, op).and_then(|variable| self.plan.variables.get(&variable));
            return self.store_alike(id, choice.and_then(Choice::params));
        }

        let dtype = op
            .results
            .first()
            .and_then(|&result| self.choice(result).dtype);
        match (class, dtype) {
            (OpClass::Shape, _) => self.store_alike(id, self.params(op.operands[0])),
            (OpClass::Search, _) => self.store_alike(id, self.int8_params(op.operands[0])),
            (OpClass::Float, _) | (_, None) => self.store_alike(id, None),
            (OpClass::Product, Some(dtype)) => self.rewrite_product(id, dtype),
            (OpClass::Recurrent, Some(_)) => self.rewrite_lstm(id),
            (OpClass::Move, Some(dtype)) => self.rewrite_move(id, dtype),
            (OpClass::Arithmetic | OpClass::Steep, Some(dtype)) => {
                self.rewrite_arithmetic(id, dtype)
            }
            (OpClass::Rounding, Some(_)) => unreachable!("a rounding leaves no op"),
        }
    }

    /// Gives all real operands and results of an op the same parameters, or else floats.
    fn store_alike(&mut self, id: OpId, params: Option<QuantParams>) {
        let op = &self.float[id];
        for (position, &operand) in op.operands.iter().enumerate() {
            self.func[id].operands[position] = self.read(operand, params);
        }
        for &result in &op.results {
            self.set_params(result, params);
        }
    }

    fn rewrite_move(&mut self, id: OpId, dtype: DType) {
        let op = &self.float[id];
        let result = op.results[0];
        let mut data = op.operands.to_vec();
        data.retain(|&operand| self.is_real(operand));

        let is_gather = matches!(op.kind.as_tfl(), Some(Op::Gather { .. }));
        let is_constant = self.float.constant(data[0]).is_some();
        if is_gather && is_constant && dtype == DType::I8 {
            // A table is stored as weights are, since a product may read it too.
            let table = self.constant_weights(id, data[0], &[]);
            self.func[id].operands[0] = table;
            self.set_params(result, QuantParams::of(&self.func[table].ty));
        } else if data.len() == 1 && !is_constant {
            self.store_alike(id, Some(self.params_to_move(data[0], dtype)));
        } else {
            let choice = self.choice(result);
            if is_gather && let Some(params) = choice.params() {
                self.losses.add(op, choice.range.loss(params.scale));
            }
            self.store_alike(id, choice.params());
        }
    }

    fn rewrite_arithmetic(&mut self, id: OpId, dtype: DType) {
        let op = &self.float[id];
        let mut operand_params = Vec::new();
        for (position, &operand) in op.operands.iter().enumerate() {
            if self.is_real(operand) {
                let params = self.params_in(operand, dtype);
                self.func[id].operands[position] = self.read(operand, Some(params));
                operand_params.push(params);
            }
        }

        let builtin = op.kind.as_tfl().expect("only builtins do arithmetic");
        let params = match QuantParams::fixed_for(builtin, dtype) {
            Some(fixed) => fixed,
            None => self
                .params_in(op.results[0], dtype)
                .at_least(least_scale(builtin, &operand_params)),
        };
        self.round_result(id, params);
    }

    /// Gives the result of an op that computes its parameters, and counts what they cost.
    pub fn round_result(&mut self, id: OpId, params: QuantParams) {
        let op = &self.float[id];
        let result = op.results[0];
        self.losses
            .add(op, self.choice(result).range.loss(params.scale));
        self.set_params(result, Some(params));
    }

    /// FAKE_QUANT becomes a real one, or nothing if the op before it has rounded just so.
    fn round(&mut self, id: OpId) {
        let op = &self.float[id];
        let range = op.kind.as_tfl().and_then(int8_rounding_range);
        let [min, max] = range.expect("the op is a rounding");

        let params = QuantParams::covering(Range::between(min, max), DType::I8);
        let rounded = self.read(op.operands[0], Some(params));
        self.conversions.substitute(op.results[0], rounded);
    }
}
