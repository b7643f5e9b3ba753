//! Which results LiteRT must allocate during the run. This follows the `Prepare` step of its kernels.
//!
//! A kernel sizes its results ahead if the operands that decide their sizes are *early*: constants,
//! shapes, or what one of a few operators computes from those.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use tflconv_schema::shape::Operands;
use tflconv_schema::{Class, DType, Dim, Dims, Op, TensorType};

use crate::build::rebuild;
use crate::ir::{Function, Kind, OpData, OpId, Value, ValueSet};

/// For each operator with dynamic results, why they are.
pub(super) type Causes = FxHashMap<OpId, String>;

/// The causes among the operators other than control flow, in a function whose regions are closed.
pub(super) fn of_closed(func: &Function) -> Causes {
    let mut planner = Planner {
        func,
        early: ValueSet::default(),
    };
    let mut causes = Causes::default();
    for id in func.ops_in(func.body) {
        let op = &func[id];
        let (Some(builtin), Some(&result)) = (op.kind.as_operator(), op.results.first()) else {
            continue;
        };

        let has_early_operands = op.operands.iter().all(|&x| planner.is_early(x));
        if builtin.is(Class::Measures) || (has_early_operands && runs_when_prepared(builtin)) {
            planner.early.insert(result);
        } else if let Some(cause) = planner.cause(builtin, op) {
            causes.insert(id, cause);
        }
    }
    causes
}

fn runs_when_prepared(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        BroadcastArgs
            | Concatenation { .. }
            | Gather { .. }
            | Mul { .. }
            | Range
            | ReduceProd { .. }
            | Reshape
            | StridedSlice { .. }
            | Tile
    )
}

struct Planner<'a> {
    func: &'a Function,
    early: ValueSet,
}

impl Planner<'_> {
    fn is_early(&self, value: Value) -> bool {
        self.func.constant(value).is_some() || self.early.contains(value)
    }

    fn cause(&self, builtin: &Op, op: &OpData) -> Option<String> {
        use Op::*;
        let func = self.func;
        let result = func[op.results[0]].ty.tensor()?;
        let first_late = |positions: &[usize]| {
            let is_late = |&position: &usize| {
                op.operands
                    .get(position)
                    .is_some_and(|&x| !self.is_early(x))
            };
            positions.iter().copied().find(is_late)
        };

        let position = match builtin {
            _ if result.dtype == DType::String => return Some("strings have no fixed size".into()),
            BroadcastArgs => return None,
            ReadVariable if matches!(result.rank(), Some(1..)) => return None,
            ReadVariable => return Some("the variable is declared without a shape".into()),
            Where | Unique { .. } | SegmentSum => {
                return first_late(&[0, 1]).map(|_| "its size depends on the data".into());
            }
            UnsortedSegmentMax | UnsortedSegmentMin | UnsortedSegmentProd | UnsortedSegmentSum => {
                first_late(&[2, 1])?
            }
            // It trusts a result that is declared with fixed sizes.
            Slice if result.sizes().is_some_and(|sizes| !sizes.is_empty()) => return None,
            Slice | TopKV2 => match (
                first_late(&[1, 2]),
                &func[*op.operands.first()?].ty.tensor()?.shape,
            ) {
                (Some(position), _) => position,
                (None, Some(dims)) if dims.contains(&Dim::Unknown) => {
                    return Some("its operand has open sizes".into());
                }
                (None, _) => return None,
            },
            // It takes no computed shape, however early.
            TransposeConv { .. } if func.constant(*op.operands.first()?).is_none() => 0,
            _ => self.late_size_operand(builtin, op)?,
        };

        let source = match func
            .producer(op.operands[position])
            .map(|source| &func[source].kind)
        {
            Some(Kind::Tfl(source) | Kind::Quantized(source)) => source.name().into(),
            Some(Kind::Opaque(source)) => source.name(),
            Some(Kind::While) => "WHILE".into(),
            Some(_) => "IF".into(),
            None => "outside its subgraph".into(),
        };
        Some(format!(
            "LiteRT sizes it by operand {position}, which comes from {source}"
        ))
    }

    /// The first operand whose elements the shape rule asks for, and that is not early.
    fn late_size_operand(&self, builtin: &Op, op: &OpData) -> Option<usize> {
        let probe = Probe {
            planner: self,
            operands: &op.operands,
            first_late: Cell::new(None),
        };
        _ = builtin.infer(&probe);
        probe.first_late.get()
    }
}

/// Operands that note what a shape rule asks of them.
struct Probe<'a> {
    planner: &'a Planner<'a>,
    operands: &'a [Value],
    first_late: Cell<Option<usize>>,
}

impl Operands for Probe<'_> {
    fn count(&self) -> usize {
        self.operands.len()
    }

    /// A rule gives up at an unknown rank or length, where LiteRT takes the declared sizes.
    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        Some(declared_sizes(
            self.planner.func[self.operands[index]].ty.tensor()?,
        ))
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        let operand = self.operands[index];
        if self.first_late.get().is_none() && !self.planner.is_early(operand) {
            self.first_late.set(Some(index));
        }
        None
    }
}

/// The type that a tensor has until an input is resized.
fn declared_sizes(ty: &TensorType) -> TensorType {
    let dims = ty.shape.iter().flatten();
    TensorType::new(
        ty.dtype,
        dims.map(|dim| Dim::Known(dim.known().unwrap_or(1))),
    )
}

/// Adds the loops and branches, in a function whose regions are open.
pub(super) fn add_control_flow(func: &Function, causes: &mut Causes) {
    let changes_shape = changing_shapes(func);

    // Inner ops come first, as they make those around them dynamic.
    for op in func.ops_in(func.body).into_iter().rev() {
        let (regions, reasons) = match (func.as_loop(op), &func[op].kind) {
            (Some(parts), _) => (
                &[parts.body_region][..],
                [
                    "its body has a dynamic tensor",
                    "a loop value changes its shape",
                ],
            ),
            (None, Kind::If) => (
                &func[op].regions[..],
                [
                    "a branch has a dynamic tensor",
                    "its branches give different shapes",
                ],
            ),
            _ => continue,
        };

        let mut inner = regions.iter().flat_map(|&region| &func[region].ops);
        if inner.any(|inner| causes.contains_key(inner)) {
            causes.insert(op, reasons[0].into());
        } else if changes_shape.get(&op) == Some(&true) {
            causes.insert(op, reasons[1].into());
        }
    }
}

/// For each loop or branch: whether it opens a shape, given inputs of the sizes that are declared.
fn changing_shapes(func: &Function) -> FxHashMap<OpId, bool> {
    if func.is_flat() {
        return FxHashMap::default();
    }

    let mut fixed = func.clone();
    for &input in &func[func.body].args {
        if let Some(ty) = fixed[input].ty.tensor_mut() {
            *ty = declared_sizes(ty);
        }
    }

    let changes = RefCell::new(FxHashMap::default());
    _ = rebuild(&fixed, |r, b, id| {
        let op = &r.old[id];
        if r.copy(b, id).is_err() {
            // The declared sizes may be too small for an operator.
            let operands = r.values(b, &op.operands);
            let types = op.results.iter().map(|&result| r.old[result].ty.clone());
            r.define(
                &op.results,
                &b.append(Kind::Refused(None), &operands, types),
            );
            return Ok(());
        }

        if !op.regions.is_empty() {
            let mut are_fixed = |values: &[Value]| {
                let values = r.values(b, values);
                values
                    .iter()
                    .all(|&x| b[x].ty.tensor().is_some_and(|ty| ty.sizes().is_some()))
            };
            let starts_fixed = are_fixed(&op.operands) && are_fixed(&r.old.captures(id));
            changes
                .borrow_mut()
                .insert(id, starts_fixed && !are_fixed(&op.results));
        }
        Ok(())
    });
    changes.into_inner()
}
