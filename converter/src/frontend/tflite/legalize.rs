//! Leaves only ops that can be lowered: builtins without state, TensorFlow's ops, and opaque ones.
//!
//! ```text
//! %h = tfl.var_handle() {name = "v"}            %h = state.handle @v()
//! %x = tfl.read_variable(%h)                    %x = tf.ReadVariableOp(%h)
//! %y = opaque(%x) {name = "FlexErf"}            %y = tf.Erf(%x)
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use tflconv_schema::model::Foreign;
use tflconv_schema::{Class, DType, Op, flexbuffer};

use super::resources::Resources;
use crate::context::Context;
use crate::error::{Result, bail, ensure};
use crate::frontend::cut::TensorNames;
use crate::frontend::tensorflow::FlexNode;
use crate::ir::{
    Constant, ControlFlow, Function, Kind, Module, Name, OpId, OpaqueOp, RegionId, Replacements,
    Type, Value,
};
use crate::passes::forward::forward;
use crate::{Options, Quantization};

const DENSIFY: Foreign = Foreign::Builtin { code: 124 };

pub(crate) fn is_flex(op: &OpaqueOp) -> bool {
    matches!(&op.foreign, Some(Foreign::Custom { name, .. }) if name.starts_with("Flex"))
}

/// Lets regions read from outside what a branch passes in, and what a loop only passes through.
pub(crate) fn open_regions(func: &mut Function) {
    let mut replacements = Replacements::default();
    for op in func.ops_in(func.body) {
        let Some(ControlFlow::If { then, otherwise }) = func.control_flow(op) else {
            continue;
        };
        let passed: Vec<Value> = func[op].operands.drain(1..).collect();
        for region in [then, otherwise] {
            for (argument, &value) in std::mem::take(&mut func[region].args)
                .into_iter()
                .zip(&passed)
            {
                replacements.insert(argument, value);
            }
        }
    }

    func.replace_uses(func.body, &replacements);
    forward(func);
}

/// Also brings `tensor_names` up to date with the ops that vanish.
pub(super) fn legalize(
    module: &mut Module,
    tensor_names: &mut BTreeMap<Name, TensorNames>,
    cx: &mut Context,
) -> Result<()> {
    let mut resources = Resources::default();
    for (name, func) in &mut module.functions {
        open_regions(func);

        let mut legalizer = Legalizer {
            func,
            resources: &mut resources,
            options: cx.options,
            replacements: Replacements::default(),
        };
        legalizer.region(legalizer.func.body);

        let Legalizer { replacements, .. } = legalizer;
        func.replace_uses(func.body, &replacements);
        for value in tensor_names
            .get_mut(name)
            .into_iter()
            .flat_map(TensorNames::values_mut)
        {
            *value = replacements.resolve(*value);
        }
    }

    if resources.flex.has_dropped_printing() {
        cx.notes.push("Print nodes are dropped".into());
    }
    resources.move_into(module)
}

struct Legalizer<'a> {
    func: &'a mut Function,
    resources: &'a mut Resources,
    options: &'a Options,
    replacements: Replacements,
}

/// What becomes of an op.
enum Fate {
    Stays,
    Becomes(Kind),
    /// These values stand for its results.
    Vanishes(Vec<Value>),
}

impl Legalizer<'_> {
    /// Returns whether an opaque op is left in the region, at any depth.
    fn region(&mut self, region: RegionId) -> bool {
        let mut has_opaque = false;
        for op in std::mem::take(&mut self.func[region].ops) {
            for operand in &mut self.func[op].operands {
                *operand = self.replacements.resolve(*operand);
            }
            has_opaque |= self.control_flow(region, op);

            match self.fate(op) {
                Ok(Fate::Stays) => {}
                Ok(Fate::Becomes(kind)) => self.func[op].kind = kind,
                Ok(Fate::Vanishes(values)) => {
                    for (&result, value) in self.func[op].results.iter().zip(values) {
                        self.replacements.insert(result, value);
                    }
                    continue;
                }
                Err(error) => self.func[op].kind = Kind::Refused(Some(Arc::new(error))),
            }

            has_opaque |= matches!(self.func[op].kind, Kind::Opaque(_));
            self.func[region].ops.push(op);
            self.restore_result(region, op);
        }
        has_opaque
    }

    /// Legalizes the regions of `op`, and returns whether an opaque op is left in them.
    fn control_flow(&mut self, outer: RegionId, op: OpId) -> bool {
        let Some(control_flow) = self.func.control_flow(op) else {
            return false;
        };
        let regions = self.func[op].regions.clone();
        let mut has_opaque = false;
        for &region in &regions {
            has_opaque |= self.region(region);
        }

        // A condition may be any tensor of one element, where TensorFlow would ask only whether it has any.
        match control_flow {
            ControlFlow::While { cond, .. } => {
                self.func[cond].yields[0] = self.reshape(cond, op, self.func[cond].yields[0], &[])
            }
            ControlFlow::If { .. } => {
                self.func[op].operands[0] = self.reshape(outer, op, self.func[op].operands[0], &[])
            }
        }

        // An opaque op may have state, of which each copy of the body would get its own.
        if has_opaque || !self.options.inline {
            for (region, label) in regions.into_iter().zip(self.func[op].kind.region_labels()) {
                self.func[region].sealed_as =
                    Some(format!("{}/{label}", self.func[op].origin.name()).into());
            }
        }
        has_opaque
    }

    fn fate(&mut self, id: OpId) -> Result<Fate> {
        let op = &self.func[id];
        match &op.kind {
            Kind::Opaque(opaque) => self.opaque(id, &opaque.clone()),
            Kind::Call(initialiser) => {
                self.resources.add_initialiser(initialiser);
                Ok(Fate::Vanishes(Vec::new()))
            }
            Kind::Tfl(builtin) | Kind::Quantized(builtin) if builtin.is(Class::Resource) => self
                .resources
                .legalize(self.func, id, builtin)
                .map(Fate::Becomes),
            // Weights are quantized anew from their real values.
            Kind::Quantized(Op::Dequantize) if self.options.quantization != Quantization::None => {
                let stored = op.operands.first().and_then(|&x| self.func.constant(x));
                Ok(match stored.and_then(real_values) {
                    Some(weights) if op.results.len() == 1 => {
                        Fate::Vanishes(vec![self.func.add_constant(weights)])
                    }
                    _ => Fate::Stays,
                })
            }
            _ => Ok(Fate::Stays),
        }
    }

    fn opaque(&mut self, id: OpId, opaque: &OpaqueOp) -> Result<Fate> {
        let op = &self.func[id];
        let flex_node = match &opaque.foreign {
            // The constant is dense already.
            Some(foreign) if *foreign == DENSIFY => FlexNode::Forward,
            Some(Foreign::Builtin { .. }) => bail!("{} is not supported", opaque.name()),
            Some(Foreign::Custom { options, .. }) if is_flex(opaque) => {
                let Some(node) = flexbuffer::node_def(options) else {
                    bail!("the options of {} are damaged", opaque.name())
                };
                let name = op.origin.name().into();
                self.resources
                    .flex
                    .read(&Bytes::copy_from_slice(node), &name, op.operands.len())?
            }
            Some(Foreign::Custom { .. }) | None => return Ok(Fate::Stays),
        };

        let values = match flex_node {
            FlexNode::Op(Kind::Tf(tf)) if tf.is_check() && !self.options.checks => {
                op.operands.to_vec()
            }
            FlexNode::Op(kind) => return Ok(Fate::Becomes(kind)),
            FlexNode::Forward => op.operands.to_vec(),
            FlexNode::Constant(constant) => vec![self.func.add_constant(constant)],
        };
        ensure!(
            values.len() >= self.func[id].results.len(),
            "{} has too many results",
            opaque.name()
        );
        Ok(Fate::Vanishes(values))
    }

    /// Where the op that now stands in `id` gives another type than the file has, converts its result.
    fn restore_result(&mut self, region: RegionId, id: OpId) {
        let op = &self.func[id];
        let Some(&result) = op.results.last() else {
            return;
        };
        let Some(declared) = self.func[result].ty.tensor().cloned() else {
            return;
        };

        let restored = match &op.kind {
            // These give indices in whichever type is declared.
            Kind::Tfl(Op::Multinomial { .. } | Op::TopKV2) => {
                let cast = Kind::Tfl(Op::Cast { to: declared.dtype });
                self.append(region, id, cast, &[result])
            }
            // HASHTABLE_SIZE gives a vector.
            Kind::Tf(tf) if &*tf.name == "LookupTableSizeV2" && declared.rank() == Some(1) => {
                self.reshape(region, id, result, &[1])
            }
            _ => return,
        };

        // The op gets a new result, so that only the other readers of the old one are redirected.
        self.func[id].results.pop();
        let own = self.func.add_result(id, Type::Unknown);
        let conversion = self.func.producer(restored).expect("it was just appended");
        self.func[conversion].operands[0] = own;
        self.replacements.insert(result, restored);
    }

    fn reshape(&mut self, region: RegionId, origin: OpId, x: Value, sizes: &[i64]) -> Value {
        let sizes = Constant::from_integers(DType::I32, &[sizes.len()], sizes.iter().copied());
        let operands = [x, self.func.add_constant(sizes)];
        self.append(region, origin, Kind::Tfl(Op::Reshape), &operands)
    }

    fn append(&mut self, region: RegionId, origin: OpId, kind: Kind, operands: &[Value]) -> Value {
        let op = self.func.append(
            region,
            kind,
            operands,
            [Type::Unknown],
            self.func[origin].origin.clone(),
        );
        self.func[op].results[0]
    }
}

/// The floats that stored weights stand for.
fn real_values(stored: &Constant) -> Option<Constant> {
    let numbers = stored.floats()?;
    let Type::Quantized(_, params) = stored.ty() else {
        if !stored.dtype().is_float() {
            return None;
        }
        return Some(Constant::from_floats(DType::F32, stored.shape(), numbers));
    };

    let run: usize = stored.shape().iter().skip(params.axis + 1).product();
    let reals = numbers.iter().enumerate().map(|(index, number)| {
        let channel = index / run % params.scales.len();
        f64::from(params.scales[channel]) * (number - params.zero_points[channel] as f64)
    });
    Some(Constant::from_floats(DType::F32, stored.shape(), reals))
}
