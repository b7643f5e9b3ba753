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

use super::{Block, Kind, Method, Node, Role, ValueId, ValueIds, ValueInfo};
use crate::kernels::elementwise::{Formula, Variables};

/// The most operators in a group, whose registers should fit the first-level cache.
const MAX_GROUP: usize = 64;

pub(super) fn fuse(block: &mut Block, model: &Model, values: &[ValueInfo]) {
    let mut uses = HashMap::<ValueId, usize>::new();
    for &value in block
        .nodes
        .iter()
        .flat_map(|node| &node.operands)
        .chain(&block.yields)
    {
        *uses.entry(value).or_default() += 1;
    }
    let (mut group, mut group_shape) = (Vec::<Node>::new(), None);
    for node in std::mem::take(&mut block.nodes) {
        let shape = fusible_result(&node, model, values).map(|tensor| &tensor.shape);
        let may_wait = match shape {
            Some(_) => shape == group_shape && group.len() < MAX_GROUP,
            // A group that waited for an update would keep it from being done in place.
            None => {
                let reads_group = group
                    .iter()
                    .any(|member| node.operands.contains(&member.results[0]));
                matches!(node.kind, Kind::Apply { states: 0, .. })
                    && !node.updates(model)
                    && !reads_group
            }
        };
        if !may_wait {
            block.nodes.extend(join(&mut group, model, values, &uses));
        }
        if shape.is_some() {
            group.push(node);
            group_shape = shape;
        } else {
            block.nodes.push(node);
        }
    }
    block.nodes.extend(join(&mut group, model, values, &uses));
}

/// Scalars are left out, since they have a faster path of their own.
fn fusible_result<'a>(node: &Node, model: &'a Model, values: &[ValueInfo]) -> Option<&'a Tensor> {
    let result = &values[*node.results.first()? as usize];
    let tensor = result.tensor(model)?;
    let is_scalar = tensor.shape.iter().all(|&size| size == 1) && tensor.open.is_empty();
    let is_function = node
        .builtin(model)
        .is_some_and(|op| op.is_elementwise() && *op != Op::ZerosLike);
    #[cfg(feature = "quantized")]
    let is_function = is_function || conversion(node, model, values).is_some();
    (is_function && result.role == Role::Temporary && !is_scalar).then_some(tensor)
}

#[cfg(feature = "quantized")]
fn conversion(
    node: &Node,
    model: &Model,
    values: &[ValueInfo],
) -> Option<crate::kernels::Conversion> {
    let Kind::Apply {
        method: Method::Convert,
        ..
    } = node.kind
    else {
        return None;
    };
    let [from, to] =
        [node.operands[0], node.results[0]].map(|value| values[value as usize].declared(model));
    crate::kernels::Conversion::new(from, to)
}

/// Adds the term of `node`, and returns its variable.
fn push(
    formula: &mut Formula,
    node: &Node,
    arguments: Variables,
    model: &Model,
    values: &[ValueInfo],
) -> usize {
    #[cfg(feature = "quantized")]
    if let Some(conversion) = conversion(node, model, values) {
        return formula.convert(conversion, arguments[0]);
    }
    formula.push(node.origin.op(model), arguments)
}

/// Empties `group` into one node.
fn join(
    group: &mut Vec<Node>,
    model: &Model,
    values: &[ValueInfo],
    uses: &HashMap<ValueId, usize>,
) -> Option<Node> {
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
    let mut formula = Formula::new(operands.len());
    let mut results = ValueIds::new();
    for member in group.iter() {
        let result = member.results[0];
        let arguments = member.operands.iter().map(|operand| variables[operand]);
        let variable = push(&mut formula, member, arguments.collect(), model, values);
        variables.insert(result, variable);
        if uses.get(&result) != Some(&read().filter(|&&operand| operand == result).count()) {
            formula.results.push(variable);
            results.push(result);
        }
    }
    let kind = Kind::Apply {
        method: Method::Fused(Box::new(formula)),
        states: 0,
    };
    let origin = group[0].origin;
    group.clear();
    Some(Node {
        kind,
        operands,
        results,
        origin,
    })
}
