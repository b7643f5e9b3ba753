//! TensorFlow 1's TensorArrays and stacks, as ops on tensor lists.
//!
//! The `flow` that orders the ops of an array has done its work once they are in order, so it becomes a constant.

use std::collections::BTreeSet;

use smallvec::smallvec;
use tflconv_schema::{DType, Dim};

use super::{Cell, Promoter, cell_of};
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
            (&*func[array].kind.as_tf()?.name == "TensorArrayV3")
                .then(|| Cell::Gradient(array, source.to_vec()))
        }
        _ => None,
    }
}

/// The gradient arrays that a function asks for. They are made together with their arrays.
pub(super) fn gradients(func: &Function) -> BTreeSet<Cell> {
    let cells = func
        .ops_in(func.body)
        .into_iter()
        .filter_map(|op| cell_of(func, *func[op].results.first()?));
    cells
        .filter(|cell| matches!(cell, Cell::Gradient(..)))
        .collect()
}

impl Promoter<'_> {
    pub(super) fn array_op(
        &mut self,
        id: OpId,
        op: &SourceOp,
        operands: &[Value],
    ) -> Result<Values> {
        let flow = self.constant(Constant::from_floats(DType::F32, &[], [0.0]));
        if let ("TensorArrayV3" | "StackV2", &[size]) = (&*op.name, operands) {
            self.create(id, op, size)?;
            return Ok(smallvec![self.handle()[0], flow]);
        }
        let cell = self.cell(id)?;
        let (Cell::Local(maker) | Cell::Gradient(maker, _)) = cell else {
            bail!("its handle is not that of an array")
        };
        let made = self.copier.source[maker]
            .kind
            .as_tf()
            .expect("a TensorFlow op makes each array");
        let list = self.read(&cell)?;
        let shape = self.element_shape(made);
        let grows = made.attr("dynamic_size") == Some(&Attr::Bool(true));
        let is_gradient = matches!(cell, Cell::Gradient(..));
        let two = [Type::Unknown, Type::Unknown];
        let (new, results) = match (&*op.name, &operands[1..]) {
            ("TensorArrayCloseV3" | "StackCloseV2", _) => return Ok(smallvec![]),
            ("TensorArraySizeV3", _) => {
                return Ok(smallvec![self.tf("TensorListLength", &[list], [])]);
            }
            ("TensorArrayReadV3", &[at, _]) => {
                return Ok(smallvec![self.tf(
                    "TensorListGetItem",
                    &[list, at, shape],
                    []
                )]);
            }
            ("TensorArrayGatherV3", &[indices, _]) => {
                let shape = if op.attr("element_shape").is_some() {
                    self.element_shape(op)
                } else {
                    shape
                };
                return Ok(smallvec![self.tf(
                    "TensorListGather",
                    &[list, indices, shape],
                    []
                )]);
            }
            ("TensorArrayConcatV3", _) => {
                let shape = made
                    .attr("element_shape")
                    .map(|shape| ("element_shape", shape.clone()));
                return Ok(self.emit(
                    Kind::tf(SourceOp::new("TensorListConcat", shape)),
                    &[list],
                    two,
                ));
            }
            (GRADIENT, _) => {
                let Some(gradient) = cell_made_by(self.copier.source, id) else {
                    bail!("higher derivatives are not supported")
                };
                if grows {
                    let operands = [
                        self.read(&gradient)?,
                        self.tf("TensorListLength", &[list], []),
                    ];
                    let grown = self.emit(Kind::List(ListOp::Grow), &operands, [Type::Unknown])[0];
                    self.state.insert(gradient, grown);
                }
                return Ok(smallvec![self.handle()[0], flow]);
            }
            ("TensorArrayWriteV3", &[at, mut item, _]) => {
                if is_gradient {
                    let shape = self.tf("Shape", &[item], []);
                    let earlier = self.tf("TensorListGetItem", &[list, at, shape], []);
                    item = self.tf("AddV2", &[earlier, item], []);
                }
                (
                    self.tf(
                        "TensorListSetItem",
                        &[list, at, item],
                        [("resize_if_index_out_of_bounds", Attr::Bool(grows))],
                    ),
                    flow,
                )
            }
            ("TensorArrayScatterV3", &[indices, rows, _]) => {
                let base = if is_gradient {
                    self.tf("ZerosLike", &[list], [])
                } else {
                    list
                };
                let written = self.tf(
                    "TensorListScatterIntoExistingList",
                    &[base, rows, indices],
                    [],
                );
                (
                    if is_gradient {
                        self.tf("AddN", &[list, written], [])
                    } else {
                        written
                    },
                    flow,
                )
            }
            ("TensorArraySplitV3", &[x, lengths, _]) => {
                let written = self.tf("TensorListSplit", &[x, shape, lengths], []);
                (
                    if is_gradient {
                        self.tf("AddN", &[list, written], [])
                    } else {
                        written
                    },
                    flow,
                )
            }
            ("StackPushV2", &[item]) => (self.tf("TensorListPushBack", &[list, item], []), item),
            ("StackPopV2", []) => {
                let popped = self.emit(
                    Kind::tf(SourceOp::new("TensorListPopBack", [])),
                    &[list, shape],
                    two,
                );
                (popped[0], popped[1])
            }
            _ => bail!("it has the wrong number of inputs"),
        };
        self.state.insert(cell, new);
        Ok(smallvec![results])
    }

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
        let gradients = self.gradients.range(Cell::Gradient(id, Vec::new())..);
        let gradients =
            gradients.take_while(|cell| matches!(cell, Cell::Gradient(array, _) if *array == id));
        for cell in [Cell::Local(id)]
            .into_iter()
            .chain(gradients.cloned())
            .collect::<Vec<_>>()
        {
            let shape = self.element_shape(op);
            let list = self.tf(
                "TensorListReserve",
                &[shape, length],
                [("element_dtype", dtype.clone())],
            );
            self.state.insert(cell, list);
        }
        Ok(())
    }

    /// The attribute `element_shape` in the form that list ops take.
    fn element_shape(&mut self, op: &SourceOp) -> Value {
        let Some(Attr::Shape(shape)) = op.attr("element_shape") else {
            return self.int(-1);
        };
        let Some(dims) = &**shape else {
            return self.int(-1);
        };
        self.constant(Constant::from_integers(
            DType::I32,
            &[dims.len()],
            dims.iter().map(|&dim| Dim::known(dim).unwrap_or(-1)),
        ))
    }
}
