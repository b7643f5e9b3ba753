//! The function with which a reduction, a scatter or a sort combines elements.
//!
//! It is lowered once, on scalars. What it does is then read off its builtins, whether StableHLO's ops or TensorFlow's
//! spelled it, and as those broadcast it can be applied to whole tensors.

use tflconv_schema::{Op, TensorType};

use crate::build::{Builder, Rebuilder};
use crate::error::{Result, ensure};
use crate::frontend::refusals::report_refusals;
use crate::frontend::tensorflow;
use crate::ir::{Function, Lambda, Module, OpData, Value, Values};
use crate::passes::prune::{Slots, prune};

pub(super) struct Combiner(Function);

impl Combiner {
    /// Its arguments have the element types of `likes`.
    pub fn new(b: &Builder, lambda: &Lambda, likes: &[Value], result_count: usize) -> Result<Self> {
        let mut func = (*lambda.0).clone();
        let body = func[func.body].clone();
        ensure!(
            (body.args.len(), body.yields.len()) == (likes.len(), result_count),
            "its function needs {} arguments and {result_count} results",
            likes.len()
        );
        for (&argument, &like) in body.args.iter().zip(likes) {
            func[argument].ty = TensorType::new(b.dtype(like)?, []).into();
        }

        let mut module = Module::default();
        module.functions.insert("lambda".into(), func);
        tensorflow::lower::lower(&mut module)?;
        prune(&mut module, Slots::Prune);
        report_refusals(&module)?;

        let (_, func) = module.functions.pop_first().expect("it was just added");
        let mut ops = func[func.body].ops.iter();
        ensure!(
            ops.all(|&op| works_on_tensors(&func, &func[op])),
            "its function must be elementwise, without loops or branches"
        );
        Ok(Self(func))
    }

    /// The tensors have one shape, which the results have too.
    pub fn apply(&self, b: &mut Builder, arguments: &[Value]) -> Result<Values> {
        let mut results =
            Rebuilder::new(&self.0, &|r, b, op| r.copy(b, op)).replay(b, self.0.body, arguments)?;
        let dims = b.dims(arguments[0])?;
        for result in &mut results {
            if b.rank(*result)? < dims.len() {
                *result = b.broadcast_to(*result, &dims)?;
            }
        }
        Ok(results)
    }

    /// The builtin that it applies to its two arguments, if that is all it does.
    pub fn as_builtin(&self) -> Option<Op> {
        let body = &self.0[self.0.body];
        let (op, &[left, right]) = self.0.builtin(body.yields[0])? else {
            return None;
        };
        let commutes = matches!(
            *op,
            Op::ADD | Op::MUL | Op::Maximum | Op::Minimum | Op::LogicalAnd | Op::LogicalOr
        );
        if body.args == [left, right] || (commutes && body.args == [right, left]) {
            return Some(op.clone());
        }
        None
    }

    pub fn gives_last_argument(&self) -> bool {
        let body = &self.0[self.0.body];
        body.yields.last() == body.args.last()
    }

    /// New scalars for its arguments in a builder of their own, on which to try it. A builder shares equal ops, so
    /// the function matches a formula if both give the same value.
    pub fn new_arguments(&self, scratch: &mut Builder) -> Values {
        let arguments = self.0[self.0.body].args.iter();
        arguments
            .map(|&argument| scratch.argument(self.0[argument].ty.clone()))
            .collect()
    }

    pub fn function(&self) -> &Function {
        &self.0
    }

    /// The function that gives these of its values instead.
    pub fn giving(&self, values: &[Value]) -> Self {
        let mut func = self.0.clone();
        let body = func.body;
        func[body].yields = values.into();
        Self(func)
    }
}

fn works_on_tensors(func: &Function, op: &OpData) -> bool {
    let is_scalar = |x: &Value| func[*x].ty.tensor().is_some_and(|ty| ty.rank() == Some(0));
    let is_elementwise = match op.kind.as_tfl() {
        Some(Op::Bitcast { .. } | Op::Atan2) => op.operands.iter().all(is_scalar),
        Some(Op::Gather { .. }) => func.constant(op.operands[0]).is_some(),
        Some(builtin) => builtin.is_elementwise(),
        None => false,
    };
    is_elementwise && op.results.iter().all(is_scalar)
}
