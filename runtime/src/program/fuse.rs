//! Joins elementwise operators of one declared shape into a single step.
//!
//! ```text
//! i = LOGISTIC(a); g = TANH(b); c = MUL(i, g); h = TANH(c)   =>   c, h = fused(a, b)
//! ```
//!
//! A group gathers operators until another operator needs one of its results. Declared shapes only guide
//! this: a formula is right for any shapes that its operands turn out to have.

use std::collections::HashMap;

use tflconv_schema::Op;
use tflconv_schema::model::{Model, Tensor};

use super::{Block, Kind, Method, Node, Role, ValueId, ValueIds, ValueInfo, declared};
use crate::kernels::elementwise::Formula;

/// The most operators in a group, whose registers should fit the first-level cache.
const MAX_GROUP: usize = 64;

pub(super) fn fuse(block: &mut Block, model: &Model, values: &[ValueInfo]) {
    let mut uses = HashMap::<ValueId, usize>::new();
    for &value in block.nodes.iter().flat_map(|node| &node.operands).chain(&block.yields) {
        *uses.entry(value).or_default() += 1;
    }
    let (mut group, mut group_shape) = (Vec::<Node>::new(), None);
    for node in std::mem::take(&mut block.nodes) {
        let shape = fusible_result(&node, model, values).map(|tensor| &tensor.shape);
        let may_wait = match shape {
            Some(_) => shape == group_shape && group.len() < MAX_GROUP,
            // A group that waited for an update would keep it from being done in place.
            None => {
                let reads_group = group.iter().any(|member| node.operands.contains(&member.results[0]));
                node.builtin(model).is_some() && !node.updates(model) && !reads_group
            }
        };
        if !may_wait {
            block.nodes.extend(join(&mut group, model, &uses));
        }
        if shape.is_some() {
            group.push(node);
            group_shape = shape;
        } else {
            block.nodes.push(node);
        }
    }
    block.nodes.extend(join(&mut group, model, &uses));
}

/// Scalars are left out, since they have a faster path of their own.
fn fusible_result<'a>(node: &Node, model: &'a Model, values: &[ValueInfo]) -> Option<&'a Tensor> {
    let op = node.builtin(model)?;
    let result = &values[*node.results.first()? as usize];
    let tensor = result.tensor(model)?;
    let is_scalar = tensor.shape.iter().all(|&size| size == 1) && tensor.open.is_empty();
    let is_plain = result.role == Role::Temporary && declared(tensor).quantization.is_none();
    let is_quantized = |&operand: &ValueId| {
        values[operand as usize].tensor(model).is_some_and(|tensor| declared(tensor).quantization.is_some())
    };
    let is_function = op.is_elementwise() && *op != Op::ZerosLike;
    (is_function && is_plain && !is_scalar && !node.operands.iter().any(is_quantized)).then_some(tensor)
}

/// Empties `group` into one node.
fn join(group: &mut Vec<Node>, model: &Model, uses: &HashMap<ValueId, usize>) -> Option<Node> {
    if group.len() < 2 {
        return group.pop();
    }
    let read = || group.iter().flat_map(|member| &member.operands);
    let mut operands = ValueIds::new();
    for operand in read() {
        if !operands.contains(operand) && group.iter().all(|member| member.results[0] != *operand) {
            operands.push(*operand);
        }
    }
    let mut variables: HashMap<ValueId, usize> = operands.iter().copied().zip(0..).collect();
    let (mut formula, mut results) = (Formula::new(operands.len()), ValueIds::new());
    for member in group.iter() {
        let (result, arguments) =
            (member.results[0], member.operands.iter().map(|operand| variables[operand]));
        let variable = formula.push(member.origin.op(model), arguments.collect());
        variables.insert(result, variable);
        if uses.get(&result) != Some(&read().filter(|&&operand| operand == result).count()) {
            formula.results.push(variable);
            results.push(result);
        }
    }
    let (kind, origin) =
        (Kind::Apply { method: Method::Fused(Box::new(formula)), states: 0 }, group[0].origin);
    group.clear();
    Some(Node { kind, operands, results, origin })
}
