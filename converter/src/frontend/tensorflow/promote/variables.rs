//! Ops on variables and tables, as pure ops on the current value.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::{Cell, Promoter};
use crate::error::{Result, bail, ensure};
use crate::ir::{Attr, Constant, Kind, OpId, ResourceKind, SourceOp, StateOp, Type, Value, Values};

const READERS: [&str; 10] = [
    "ReadVariableOp",
    "VarIsInitializedOp",
    "DisableCopyOnRead",
    "VariableShape",
    "ResourceGather",
    "ResourceGatherNd",
    "LookupTableFind",
    "LookupTableFindV2",
    "LookupTableSize",
    "LookupTableSizeV2",
];

pub(super) fn writes(op: &SourceOp) -> bool {
    matches!(
        &*op.name,
        "AssignVariableOp"
            | "AssignAddVariableOp"
            | "AssignSubVariableOp"
            | "ResourceStridedSliceAssign"
    ) || scatter_kind(op).is_some()
}

pub(super) fn handles(op: &SourceOp) -> bool {
    writes(op) || READERS.contains(&&*op.name)
}

/// For a scatter into a variable: whether its indices are coordinates, and how it combines values.
fn scatter_kind(op: &SourceOp) -> Option<(bool, &str)> {
    let rest = op.name.strip_prefix("ResourceScatter")?;
    let combination = rest.strip_prefix("Nd").unwrap_or(rest);
    matches!(combination, "Update" | "Add" | "Sub" | "Min" | "Max")
        .then_some((combination != rest, combination))
}

/// The attributes that the pure op needs too.
fn pure_attrs(op: &SourceOp) -> impl Iterator<Item = (&str, Attr)> {
    let attrs = op
        .attrs
        .iter()
        .filter(|(name, _)| !matches!(&**name, "use_locking" | "validate_indices"));
    attrs.map(|(name, attr)| (&**name, attr.clone()))
}

impl Promoter<'_> {
    pub(super) fn variable_op(
        &mut self,
        id: OpId,
        op: &SourceOp,
        operands: &[Value],
    ) -> Result<Values> {
        let cell = self.cell(id)?;
        if op.name.starts_with("LookupTable") {
            return self.table_op(cell, op, &operands[1..]);
        }
        let (old, rest) = (self.read(&cell)?, &operands[1..]);
        let with_old: Values = [old].iter().chain(rest).copied().collect();
        let new = match (&*op.name, rest) {
            ("ReadVariableOp", []) => return Ok(smallvec![old]),
            ("DisableCopyOnRead", []) => return Ok(smallvec![]),
            ("VarIsInitializedOp", []) => {
                let is_refused = self
                    .target
                    .producer(old)
                    .is_some_and(|op| matches!(self.target[op].kind, Kind::Refused(_)));
                return Ok(smallvec![self.constant(Constant::from_integers(
                    DType::Bool,
                    &[],
                    [(!is_refused).into()]
                ))]);
            }
            ("VariableShape", []) => {
                return Ok(smallvec![self.tf("Shape", &[old], pure_attrs(op))]);
            }
            ("ResourceGatherNd", [_]) => {
                return Ok(smallvec![self.tf("GatherNd", &with_old, pure_attrs(op))]);
            }
            ("ResourceGather", &[indices]) => {
                let batch_dims = if let Some(Attr::Int(count)) = op.attr("batch_dims") {
                    *count
                } else {
                    0
                };
                ensure!(
                    batch_dims >= 0,
                    "batch_dims = {batch_dims} is not supported"
                );
                let axis = self.int(batch_dims);
                return Ok(smallvec![self.tf(
                    "GatherV2",
                    &[old, indices, axis],
                    pure_attrs(op)
                )]);
            }
            ("AssignVariableOp", &[value]) => value,
            ("AssignAddVariableOp", [_]) => self.tf("AddV2", &with_old, []),
            ("AssignSubVariableOp", [_]) => self.tf("Sub", &with_old, []),
            ("ResourceStridedSliceAssign", _) => {
                self.tf("TensorStridedSliceUpdate", &with_old, pure_attrs(op))
            }
            (_, &[mut indices, mut updates]) if writes(op) => {
                let Some((has_coordinates, combination)) = scatter_kind(op) else {
                    bail!("it has too many inputs")
                };
                if !has_coordinates {
                    // The indices pick rows, and one scalar may update them all.
                    let (first, last) = (self.int(0), self.int(-1));
                    let rows = self.tf("GatherV2", &[old, indices, first], []);
                    let shape = self.tf("Shape", &[rows], []);
                    updates = self.tf("BroadcastTo", &[updates, shape], []);
                    indices = self.tf("ExpandDims", &[indices, last], []);
                }
                self.tf(
                    &format!("TensorScatter{combination}"),
                    &[old, indices, updates],
                    pure_attrs(op),
                )
            }
            _ => bail!("it has the wrong number of inputs"),
        };
        self.state.insert(cell, new);
        Ok(smallvec![])
    }

    fn table_op(&mut self, cell: Cell, op: &SourceOp, operands: &[Value]) -> Result<Values> {
        let Cell::Resource(id) = cell else {
            bail!("its handle is not that of a table")
        };
        let table = &self.resources[id];
        let ResourceKind::Table {
            entries: Some((keys, _)),
            ..
        } = &table.kind
        else {
            bail!("the table {:?} is never filled", table.name)
        };
        Ok(if op.name.starts_with("LookupTableSize") {
            smallvec![self.constant(Constant::from_integers(
                DType::I64,
                &[],
                [keys.count() as i64]
            ))]
        } else {
            self.emit(Kind::State(StateOp::Lookup, id), operands, [Type::Unknown])
        })
    }
}
