//! TensorFlow 1's TensorArrays and stacks, as ops on tensor lists.
//!
//! The `flow` that orders the ops of an array has done its work once they are in order, so it becomes a constant.

use std::collections::BTreeSet;

use smallvec::smallvec;
use tflconv_schema::DType;

use super::{Cell, Promoter};
use crate::error::{Result, bail};
use crate::ir::{Attr, Constant, Function, Kind, ListOp, OpId, SourceOp, Type, Value, Values};

pub(super) const GRADIENT: &str = "TensorArrayGradV3";
const WRITERS: [&str; 5] = [
    "TensorArrayWriteV3",
    "TensorArrayScatterV3",
    "TensorArraySplitV3",
    "StackPushV2",
    "StackPopV2",
];
const OTHERS: [&str; 9] = [
    GRADIENT,
    "TensorArrayV3",
    "TensorArrayReadV3",
    "TensorArrayGatherV3",
    "TensorArrayConcatV3",
    "TensorArraySizeV3",
    "TensorArrayCloseV3",
    "StackV2",
    "StackCloseV2",
];

pub(super) fn writes(op: &SourceOp) -> bool {
    WRITERS.contains(&&*op.name)
}

pub(super) fn handles(op: &SourceOp) -> bool {
    writes(op) || OTHERS.contains(&&*op.name)
}

/// The cell whose handle is the first result of `op`.
pub(super) fn cell_made_by(func: &Function, op: OpId) -> Option<Cell> {
    let tf = func[op].kind.as_tf()?;
    match (&*tf.name, tf.attr("source")) {
        ("TensorArrayV3" | "StackV2", _) => Some(Cell::Local(op)),
        (GRADIENT, Some(Attr::Text(source))) => {
            let array = func.producer(*func[op].operands.first()?)?;
            if &*func[array].kind.as_tf()?.name != "TensorArrayV3" {
                return None;
            }
            Some(Cell::Gradient(array, source.to_vec()))
        }
        _ => None,
    }
}

/// The gradient arrays that a function asks for. They are made together with their arrays.
pub(super) fn gradients(func: &Function) -> BTreeSet<Cell> {
    let mut gradients = BTreeSet::new();
    for op in func.ops_in(func.body) {
        if !func[op].results.is_empty()
            && let Some(cell @ Cell::Gradient(..)) = cell_made_by(func, op)
        {
            gradients.insert(cell);
        }
    }
    gradients
}

/// An array or a stack, as an op on it finds it.
struct Array<'a> {
    cell: Cell,
    /// The op that made it.
    maker: &'a SourceOp,
    list: Value,
    element_shape: Value,
}

impl Array<'_> {
    fn grows(&self) -> bool {
        self.maker.attr("dynamic_size") == Some(&Attr::Bool(true))
    }

    /// Writes to a gradient add up, where others replace.
    fn is_gradient(&self) -> bool {
        matches!(self.cell, Cell::Gradient(..))
    }
}

impl<'a> Promoter<'a> {
    pub(super) fn array_op(
        &mut self,
        id: OpId,
        op: &SourceOp,
        operands: &[Value],
    ) -> Result<Values> {
        let flow = self.constant(Constant::from_floats(DType::F32, &[], [0.0]));
        if let ("TensorArrayV3" | "StackV2", &[size]) = (&*op.name, operands) {
            self.create(id, op, size)?;
            return Ok(smallvec![self.handle(), flow]);
        }

        let array = self.array(id)?;
        let operands = &operands[1..];
        match (&*op.name, operands) {
            (GRADIENT, _) => {
                self.grow_gradient(id, &array)?;
                Ok(smallvec![self.handle(), flow])
            }
            ("StackPushV2", &[item]) => {
                let pushed = self.tf("TensorListPushBack", &[array.list, item]);
                self.state.insert(array.cell, pushed);
                Ok(smallvec![item])
            }
            ("StackPopV2", []) => {
                let pop = SourceOp::new("TensorListPopBack", []);
                let popped = self.tf_pair(pop, &[array.list, array.element_shape]);
                self.state.insert(array.cell, popped[0]);
                Ok(smallvec![popped[1]])
            }
            _ if writes(op) => {
                let written = self.write_array(op, &array, operands)?;
                self.state.insert(array.cell, written);
                Ok(smallvec![flow])
            }
            _ => self.read_array(op, &array, operands),
        }
    }

    /// The array whose handle is the first operand of `id`.
    fn array(&mut self, id: OpId) -> Result<Array<'a>> {
        let cell = self.cell(id)?;
        let (Cell::Local(maker) | Cell::Gradient(maker, _)) = cell else {
            bail!("its handle is not that of an array")
        };
        let maker = self.copier.source[maker].kind.as_tf();
        let maker = maker.expect("a TensorFlow op makes each array");

        Ok(Array {
            list: self.read(&cell)?,
            element_shape: self.element_shape(maker),
            cell,
            maker,
        })
    }

    fn read_array(&mut self, op: &SourceOp, array: &Array, operands: &[Value]) -> Result<Values> {
        let Array {
            list,
            mut element_shape,
            ..
        } = *array;
        let result = match (&*op.name, operands) {
            ("TensorArrayCloseV3" | "StackCloseV2", _) => return Ok(smallvec![]),
            ("TensorArraySizeV3", _) => self.tf("TensorListLength", &[list]),
            ("TensorArrayReadV3", &[at, _flow]) => {
                self.tf("TensorListGetItem", &[list, at, element_shape])
            }
            ("TensorArrayGatherV3", &[indices, _flow]) => {
                if op.attr("element_shape").is_some() {
                    element_shape = self.element_shape(op);
                }
                self.tf("TensorListGather", &[list, indices, element_shape])
            }
            ("TensorArrayConcatV3", _) => {
                let shape = array.maker.attr("element_shape");
                let attrs = shape.map(|shape| ("element_shape", shape.clone()));
                return Ok(self.tf_pair(SourceOp::new("TensorListConcat", attrs), &[list]));
            }
            _ => bail!("it has the wrong number of inputs"),
        };
        Ok(smallvec![result])
    }

    /// The list after the write.
    fn write_array(&mut self, op: &SourceOp, array: &Array, operands: &[Value]) -> Result<Value> {
        let list = array.list;
        let written = match (&*op.name, operands) {
            ("TensorArrayWriteV3", &[at, item, _flow]) => {
                return Ok(self.write_item(array, at, item));
            }
            ("TensorArrayScatterV3", &[indices, rows, _flow]) => {
                let base = if array.is_gradient() {
                    self.tf("ZerosLike", &[list])
                } else {
                    list
                };
                self.tf("TensorListScatterIntoExistingList", &[base, rows, indices])
            }
            ("TensorArraySplitV3", &[x, lengths, _flow]) => {
                self.tf("TensorListSplit", &[x, array.element_shape, lengths])
            }
            _ => bail!("it has the wrong number of inputs"),
        };

        if array.is_gradient() {
            return Ok(self.tf("AddN", &[list, written]));
        }
        Ok(written)
    }

    fn write_item(&mut self, array: &Array, at: Value, mut item: Value) -> Value {
        if array.is_gradient() {
            // An element that was never written reads as zeros of this shape.
            let shape = self.tf("Shape", &[item]);
            let earlier = self.tf("TensorListGetItem", &[array.list, at, shape]);
            item = self.tf("AddV2", &[earlier, item]);
        }

        let attrs = [("resize_if_index_out_of_bounds", Attr::Bool(array.grows()))];
        self.tf_with("TensorListSetItem", &[array.list, at, item], attrs)
    }

    /// The gradients that the op `id` asks for are as long as their array is by now.
    fn grow_gradient(&mut self, id: OpId, array: &Array) -> Result<()> {
        let Some(gradient) = cell_made_by(self.copier.source, id) else {
            bail!("higher derivatives are not supported")
        };

        if array.grows() {
            let operands = [
                self.read(&gradient)?,
                self.tf("TensorListLength", &[array.list]),
            ];
            let grown = self.emit(Kind::List(ListOp::Grow), &operands, [Type::Unknown])[0];
            self.state.insert(gradient, grown);
        }
        Ok(())
    }

    /// Emits a TensorFlow op with two results.
    fn tf_pair(&mut self, op: SourceOp, operands: &[Value]) -> Values {
        self.emit(Kind::tf(op), operands, [Type::Unknown, Type::Unknown])
    }

    /// Makes the list of a new array or stack, and those of its gradients.
    fn create(&mut self, id: OpId, op: &SourceOp, size: Value) -> Result<()> {
        let Some(dtype) = op.attr("dtype").or(op.attr("elem_type")) else {
            bail!("it has no element type")
        };
        // A stack's operand is only a limit.
        let length = if &*op.name == "StackV2" {
            self.int(0)
        } else {
            size
        };

        // The gradients of one array are neighbours in the set, and none has a name before the empty one.
        let from_own = self.gradients.range(Cell::Gradient(id, Vec::new())..);
        let is_own = |cell: &&Cell| matches!(cell, Cell::Gradient(array, _) if *array == id);
        let mut cells = vec![Cell::Local(id)];
        cells.extend(from_own.take_while(is_own).cloned());

        for cell in cells {
            let shape = self.element_shape(op);
            let attrs = [("element_dtype", dtype.clone())];
            let list = self.tf_with("TensorListReserve", &[shape, length], attrs);
            self.state.insert(cell, list);
        }
        Ok(())
    }

    /// The attribute `element_shape` in the form that list ops take.
    fn element_shape(&mut self, op: &SourceOp) -> Value {
        if let Some(Attr::Shape(shape)) = op.attr("element_shape")
            && let Some(dims) = &**shape
        {
            let sizes = dims.iter().map(|dim| dim.known().unwrap_or(-1));
            return self.constant(Constant::from_integers(DType::I32, &[dims.len()], sizes));
        }
        self.int(-1)
    }
}
