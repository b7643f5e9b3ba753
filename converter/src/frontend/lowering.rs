//! Replaces a source's ops by builtins and list ops, inferring types and folding constants on the way.
//!
//! An op that cannot be lowered is not an error yet: it becomes `refused`, as does all that depends
//! on it, and `refusals` reports those that are still needed after pruning.

use std::cell::RefCell;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::node::Node;
use crate::build::recipes::lookup::lookup;
use crate::build::{Builder, Rebuilder, Workaround, rebuild};
use crate::error::{Error, Result, ensure};
use crate::ir::{
    FoldBudget, Kind, Module, OpData, OpId, Resource, ResourceId, SourceOp, StateOp, Type, Value,
    Values,
};

/// Emits what computes the node's results. It may return more of them than the node has.
pub(crate) type Lowering = fn(&Node, &mut Builder) -> Result<Values>;

/// The lowerings of some related ops, each under the names that it serves.
pub(crate) type Family = &'static [(&'static [&'static str], Lowering)];

/// The lowerings of one format, by the names of its ops.
pub(crate) type Table = FxHashMap<&'static str, Lowering>;

pub(crate) fn table(families: &[(&str, Family)]) -> Table {
    let mut table = Table::default();
    for (names, lowering) in families.iter().flat_map(|(_, family)| *family) {
        table.extend(names.iter().map(|name| (*name, *lowering)));
    }
    table
}

/// The title of each family, and its ops in alphabetical order.
pub(crate) fn catalog(
    families: &'static [(&'static str, Family)],
) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    families.iter().map(|(title, family)| {
        let mut names: Vec<&str> = family
            .iter()
            .flat_map(|(names, _)| *names)
            .copied()
            .collect();
        names.sort_unstable();
        (*title, names)
    })
}

/// The result of a lowering that has only one.
pub(crate) fn one(value: Result<Value>) -> Result<Values> {
    Ok([value?].into_iter().collect())
}

/// `rewrite` is offered each builtin that the lowerings emit.
pub(crate) fn lower_module(
    module: &mut Module,
    table: &Table,
    rewrite: Option<Workaround>,
) -> Result<()> {
    let function_count = module.functions.len();
    for func in module.functions.values_mut() {
        func.fold_budget = FoldBudget::of(func, function_count);
        let lowerer = Lowerer {
            table,
            resources: &module.resources,
            own_errors: RefCell::default(),
        };
        *func = rebuild(func, |r, b, op| {
            b.workaround = rewrite;
            lowerer.op(r, b, op)
        })?;
    }
    Ok(())
}

struct Lowerer<'a> {
    table: &'a Table,
    resources: &'a PrimaryMap<ResourceId, Resource>,
    /// When a loop's body is built again, an op's refusal comes back to it through its operands.
    own_errors: RefCell<FxHashMap<OpId, Error>>,
}

impl Lowerer<'_> {
    fn op(&self, r: &mut Rebuilder, b: &mut Builder, id: OpId) -> Result<()> {
        let op = &r.old[id];
        if !op.regions.is_empty() {
            return r
                .copy_control_flow(b, id, as_condition)
                .map_err(|error| error.within(&op.origin));
        }

        let earlier_error = self.own_errors.borrow_mut().remove(&id);
        let operands = r.values(b, &op.operands);
        let depends_on_refused = operands
            .iter()
            .any(|&operand| b[operand].ty == Type::Refused);

        // An error of `None` is one that another op reports.
        let lowered = match (&op.kind, op.kind.as_source()) {
            (_, Some(source)) if !self.table.contains_key(&*source.name) => Err(Some(Error::new(
                format!("{} is not supported", source.name),
            ))),
            (Kind::Refused(error), _) => Err(error.as_deref().cloned()),
            _ if depends_on_refused => Err(earlier_error),
            (_, Some(source)) => self
                .node(b, source, &operands, op.results.len())
                .and_then(|results| as_declared(r, b, op, results))
                .map_err(|error| Some(error.within(&source.name))),

            (Kind::State(StateOp::Lookup, table), _) => match operands[..] {
                [queries, default] => {
                    one(lookup(b, *table, &self.resources[*table], queries, default)).map_err(Some)
                }
                _ => Err(Some(Error::new("a lookup needs 3 inputs"))),
            },
            _ => builtin(r, b, op, &operands).map_err(Some),
        };

        let results = match lowered {
            Ok(results) => results,
            Err(error) => self.refuse_op(b, id, op, &operands, error),
        };
        r.define(&op.results, &results);
        Ok(())
    }

    fn node(
        &self,
        b: &mut Builder,
        op: &SourceOp,
        operands: &[Value],
        result_count: usize,
    ) -> Result<Values> {
        let node = Node::new(op, operands, result_count);
        let results = self.table[&*op.name](&node, b)?;
        node.check_all_attributes_read()?;
        ensure!(
            results.len() >= result_count,
            "output {} is not supported",
            result_count - 1
        );
        Ok(results)
    }

    fn refuse_op(
        &self,
        b: &mut Builder,
        id: OpId,
        op: &OpData,
        operands: &[Value],
        mut error: Option<Error>,
    ) -> Values {
        if let Some(error) = &error {
            self.own_errors.borrow_mut().insert(id, error.clone());
        }

        // Without results, a refusal is never pruned.
        if op.kind.has_effect() {
            refuse(b, error.take(), operands, 0);
        }
        refuse(b, error, operands, op.results.len())
    }
}

/// StableHLO declares the exact type of each result, which may tell sizes that the shape rules cannot.
fn as_declared(r: &Rebuilder, b: &mut Builder, op: &OpData, mut results: Values) -> Result<Values> {
    let Kind::StableHlo(_) = op.kind else {
        return Ok(results);
    };

    for (&old, new) in op.results.iter().zip(&mut results) {
        let Some(declared) = r.old[old].ty.tensor() else {
            continue;
        };
        let found = b.ty(*new)?;
        ensure!(
            found.dtype == declared.dtype && found.may_have_shape_of(declared),
            "it gives {}, but the module has {declared}",
            b[*new].ty.without_symbols()
        );

        let own = b.dims(*new)?;
        let mut dims = own.clone();
        for (dim, known) in dims.iter_mut().zip(declared.shape.iter().flatten()) {
            if known.known().is_some() {
                *dim = *known;
            }
        }
        if dims != own {
            *new = b.reshape_to(*new, &dims)?;
        }
    }
    Ok(results)
}

/// Emits an op that needs no lowering. It may come from a file, whose declarations have to be checked.
fn builtin(r: &Rebuilder, b: &mut Builder, op: &OpData, operands: &[Value]) -> Result<Values> {
    let results = r.emit_like(b, op, operands)?;
    let Some(builtin) = op.kind.as_operator() else {
        return Ok(results);
    };

    let name = builtin.name();
    ensure!(
        results.len() >= op.results.len(),
        "{name} has too many results"
    );
    for (&old, &new) in op.results.iter().zip(&results) {
        if let (Some(declared), Some(found)) = (r.old[old].ty.tensor(), b[new].ty.tensor()) {
            ensure!(
                declared.dtype == found.dtype,
                "{name} gives {}, and not {} as declared",
                found.dtype,
                declared.dtype
            );
        }
    }
    Ok(results)
}

fn as_condition(b: &mut Builder, x: Value) -> Result<Value> {
    match b.truth(x) {
        Ok(truth) => Ok(truth),
        Err(_) if b[x].ty == Type::Refused => Ok(x),
        Err(error) => Ok(refuse(b, Some(error.within("the condition")), &[x], 1)[0]),
    }
}

fn refuse(
    b: &mut Builder,
    error: Option<Error>,
    operands: &[Value],
    result_count: usize,
) -> Values {
    if error.as_ref().is_some_and(|error| error.is_about_shapes) {
        b.note_shape_error();
    }
    b.append(
        Kind::Refused(error.map(Arc::new)),
        operands,
        vec![Type::Refused; result_count],
    )
}
