//! Makes groups of statements, and finds those that can run on a tape.

use tflconv_schema::model::Model;
use tflconv_schema::{Class, DType, Role, linked};

use super::fuse::gather;
use super::{ABSENT, Block, Kind, Method, Statement, Storage, ValueId, ValueIds, ValueInfo};
use crate::kernels::{self, Group, Member, Shortcut};

/// With fewer operators, a tape saves less than loading its registers costs.
const MIN_TAPE: usize = 4;

/// The method that gives `results` by builtin `statements`, which are in order. Whatever else they
/// read is added to `operands`.
pub(super) fn group(
    (name, shortcut): (&'static str, Shortcut),
    statements: &[&Statement],
    operands: &mut ValueIds,
    results: &[ValueId],
    model: &Model,
) -> Method {
    let member_of = |value: ValueId| {
        statements
            .iter()
            .position(|statement| statement.results[0] == value)
    };
    for &operand in statements.iter().flat_map(|statement| &statement.operands) {
        if member_of(operand).is_none() && !operands.contains(&operand) {
            operands.push(operand);
        }
    }

    let variable = |&value: &ValueId| match member_of(value) {
        Some(member) => operands.len() + member,
        None => operands
            .iter()
            .position(|&operand| operand == value)
            .expect("it has been added"),
    };
    let mut members = Vec::new();
    for statement in statements {
        let Kind::Apply {
            method: Method::Builtin(prepare),
            ..
        } = statement.kind
        else {
            unreachable!("only builtins are grouped")
        };
        let op = statement.origin.op(model).clone();
        members.push(Member {
            op,
            prepare,
            arguments: statement.operands.iter().map(variable).collect(),
        });
    }

    let results = results.iter().map(variable).collect();
    Method::Group(Box::new(Group {
        name,
        members,
        results,
        shortcut,
    }))
}

pub(super) fn gather_tapes(block: &mut Block, model: &Model, values: &[ValueInfo]) {
    if !linked::BatchMatMul {
        return;
    }

    let uses = block.uses();
    let key = |statement: &Statement| {
        if fits_tape(statement, model, values) {
            Some(&[][..])
        } else {
            None
        }
    };
    gather(block, model, &key, &|statements| {
        // Without a product, the elementwise operators do as well by being fused.
        let has_product = statements
            .iter()
            .any(|statement| statement.origin.op(model).is(Class::Product));
        if statements.len() < MIN_TAPE || !has_product {
            return statements;
        }

        let mut results = ValueIds::new();
        for result in statements.iter().map(|statement| statement.results[0]) {
            let read = statements.iter().flat_map(|statement| &statement.operands);
            if uses
                .get(&result)
                .is_some_and(|&all| all > read.filter(|&&operand| operand == result).count())
            {
                results.push(result);
            }
        }

        let mut operands = ValueIds::new();
        let members = Vec::from_iter(&statements);
        let method = group(
            ("(tiny matrices)", kernels::tape),
            &members,
            &mut operands,
            &results,
            model,
        );
        vec![Statement {
            kind: Kind::Apply { method, states: 0 },
            operands,
            results,
            origin: statements[0].origin,
        }]
    });
}

fn fits_tape(statement: &Statement, model: &Model, values: &[ValueInfo]) -> bool {
    let Some(op) = statement
        .builtin(model)
        .filter(|op| kernels::is_on_tape(op))
    else {
        return false;
    };
    let is_tiny = |value: ValueId| {
        let info = &values[value as usize];
        let tensor = info.tensor(model).filter(|tensor| tensor.open.is_empty());
        info.dtype == DType::F32
            && tensor.is_some_and(|tensor| kernels::tiny_matrix(&tensor.shape).is_some())
    };

    let operand_fits = |(position, &operand): (usize, &ValueId)| match op.role(position) {
        Some(Role::Index) => values[operand as usize].is_constant(),
        _ => operand == ABSENT || is_tiny(operand),
    };
    let result = statement.results[0];
    is_tiny(result)
        && values[result as usize].storage == Storage::Temporary
        && statement.operands.iter().enumerate().all(operand_fits)
}
