//! Ops on variables and tables, as pure ops on the current value.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::{Cell, Promoter};
use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::lower::updated_variables;
use crate::ir::{Attr, Kind, OpId, ResourceKind, SourceOp, StateOp, Type, Value, Values};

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
        || updated_by(op).is_some()
}

/// How many variables an op updates, if it has a lowering that takes their values and gives the new ones.
pub(super) fn updated_by(op: &SourceOp) -> Option<usize> {
    match &*op.name {
        "RngReadAndSkip" | "RngSkip" => Some(1),
        name => updated_variables(name),
    }
}

pub(super) fn handles(op: &SourceOp) -> bool {
    writes(op) || READERS.contains(&&*op.name)
}

/// What the name of a scatter into a variable says.
struct ScatterKind<'a> {
    /// Whether its indices are coordinates, and not numbers of rows.
    has_coordinates: bool,
    combination: &'a str,
}
fn scatter_kind(op: &SourceOp) -> Option<ScatterKind<'_>> {
    let rest = op.name.strip_prefix("ResourceScatter")?;
    let combination = rest.strip_prefix("Nd").unwrap_or(rest);
    match combination {
        "Update" | "Add" | "Sub" | "Min" | "Max" => Some(ScatterKind {
            has_coordinates: combination != rest,
            combination,
        }),
        _ => None,
    }
}

/// The attributes that the pure op needs too.
fn pure_attrs(op: &SourceOp) -> impl Iterator<Item = (&str, Attr)> {
    let attrs = op.attrs.iter().map(|(name, attr)| (&**name, attr.clone()));
    attrs.filter(|(name, _)| !matches!(*name, "use_locking" | "validate_indices"))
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

        if let Some(count) = updated_by(op) {
            return self.update_variables(id, op, operands, count);
        }

        // The pure ops take the value where these take the handle.
        let mut operands = Values::from(operands);
        operands[0] = self.read(&cell)?;
        if !writes(op) {
            return self.read_variable(op, &operands);
        }

        let new = self.write_variable(op, &operands)?;
        self.state.insert(cell, new);
        Ok(smallvec![])
    }

    /// The op's first results become the new values of its `count` variables, and its own results follow.
    fn update_variables(
        &mut self,
        id: OpId,
        op: &SourceOp,
        operands: &[Value],
        count: usize,
    ) -> Result<Values> {
        let mut operands = Values::from(operands);
        let mut cells = Vec::new();
        for position in 0..count {
            let cell = self.cell_at(id, position)?;
            ensure!(!cells.contains(&cell), "it is given one variable twice");
            operands[position] = self.read(&cell)?;
            cells.push(cell);
        }

        let kind = Kind::tf(SourceOp::new(&op.name, pure_attrs(op)));
        let types = vec![Type::Unknown; count + self.copier.source[id].results.len()];
        let results = self.emit(kind, &operands, types);
        for (cell, &new) in cells.into_iter().zip(&results) {
            self.state.insert(cell, new);
        }
        Ok(results[count..].into())
    }

    fn read_variable(&mut self, op: &SourceOp, operands: &[Value]) -> Result<Values> {
        let result = match (&*op.name, operands) {
            ("DisableCopyOnRead", [_]) => return Ok(smallvec![]),
            ("ReadVariableOp", &[value]) => value,
            ("VarIsInitializedOp", &[value]) => {
                // A variable without a value starts out as a refusal.
                let producer = self.target.producer(value);
                let is_refused =
                    producer.is_some_and(|op| matches!(self.target[op].kind, Kind::Refused(_)));
                self.scalar(DType::Bool, i64::from(!is_refused))
            }
            ("VariableShape", [_]) => self.tf_with("Shape", operands, pure_attrs(op)),
            ("ResourceGatherNd", [_, _]) => self.tf_with("GatherNd", operands, pure_attrs(op)),
            ("ResourceGather", &[value, indices]) => {
                // This op has no axis. It gathers on the first one after the batch.
                let batch_dims = match op.attr("batch_dims") {
                    Some(&Attr::Int(count)) => count,
                    _ => 0,
                };
                ensure!(
                    batch_dims >= 0,
                    "batch_dims = {batch_dims} is not supported"
                );
                let axis = self.int(batch_dims);
                self.tf_with("GatherV2", &[value, indices, axis], pure_attrs(op))
            }
            _ => bail!("it has the wrong number of inputs"),
        };
        Ok(smallvec![result])
    }

    /// The value after the write.
    fn write_variable(&mut self, op: &SourceOp, operands: &[Value]) -> Result<Value> {
        if let (Some(kind), &[old, mut indices, mut updates]) = (scatter_kind(op), operands) {
            if !kind.has_coordinates {
                // The indices pick rows, and one scalar may update them all.
                let first_axis = self.int(0);
                let last_axis = self.int(-1);
                let rows = self.tf("GatherV2", &[old, indices, first_axis]);
                let shape = self.tf("Shape", &[rows]);
                updates = self.tf("BroadcastTo", &[updates, shape]);
                indices = self.tf("ExpandDims", &[indices, last_axis]);
            }
            let name = format!("TensorScatter{}", kind.combination);
            return Ok(self.tf_with(&name, &[old, indices, updates], pure_attrs(op)));
        }

        Ok(match (&*op.name, operands) {
            ("AssignVariableOp", &[_, value]) => value,
            ("AssignAddVariableOp", [_, _]) => self.tf("AddV2", operands),
            ("AssignSubVariableOp", [_, _]) => self.tf("Sub", operands),
            ("ResourceStridedSliceAssign", _) => {
                self.tf_with("TensorStridedSliceUpdate", operands, pure_attrs(op))
            }
            _ => bail!("it has the wrong number of inputs"),
        })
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

        if op.name.starts_with("LookupTableSize") {
            return Ok(smallvec![self.scalar(DType::I64, keys.count() as i64)]);
        }
        Ok(self.emit(Kind::State(StateOp::Lookup, id), operands, [Type::Unknown]))
    }
}
