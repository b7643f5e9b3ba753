//! The type of an input, which for a tensor in the middle of a graph has to be pieced together.

use tflconv_schema::{DType, Dim, Shape, TensorType};

use super::End;
use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::graph::{Op, Port};
use crate::frontend::tensorflow::import::proto::NodeDef;
use crate::frontend::tensorflow::import::{Importer, dtype, tensor};
use crate::frontend::tensorflow::result_type;

/// The attributes that give the type of an op's results. The first that it has counts.
const TYPE_ATTRS: [&str; 9] = [
    "DstT",
    "out_type",
    "output_type",
    "Tout",
    "element_dtype",
    "dtype",
    "Tparams",
    "T",
    "Tidx",
];

/// Ops whose first result has a type that no attribute gives.
const FIXED_TYPES: [(DType, &[&str]); 5] = [
    (
        DType::U8,
        &[
            "DecodeAndCropJpeg",
            "DecodeBmp",
            "DecodeGif",
            "DecodeImage",
            "DecodeJpeg",
            "DecodePng",
        ],
    ),
    (
        DType::F32,
        &[
            "AudioSpectrogram",
            "CropAndResize",
            "DecodeWav",
            "Dequantize",
            "Mfcc",
            "ResizeArea",
            "ResizeBicubic",
            "ResizeBilinear",
        ],
    ),
    (
        DType::Bool,
        &[
            "All",
            "Any",
            "Equal",
            "Greater",
            "GreaterEqual",
            "IsFinite",
            "IsNan",
            "Less",
            "LessEqual",
            "LogicalAnd",
            "LogicalNot",
            "LogicalOr",
            "NotEqual",
        ],
    ),
    (DType::I32, &["Rank", "Shape", "Size"]),
    (
        DType::I64,
        &[
            "ArgMax",
            "ArgMin",
            "StringToHashBucket",
            "StringToHashBucketFast",
            "Where",
        ],
    ),
];

impl Importer<'_> {
    pub(super) fn input_type(&mut self, input: &End) -> Result<TensorType> {
        let End { name, port, .. } = input;
        let (mut dtype, mut shape) = self.recorded(*port)?;
        if let Some(info) = &input.info {
            dtype = dtype.or(dtype::from_code(info.dtype).ok());
            shape = shape.or(info.tensor_shape.as_ref().and_then(tensor::shape));
        }
        let mut given = self
            .options
            .input_shapes
            .iter()
            .filter(|(name, _)| self.names_input(name, input));
        if let Some((_, sizes)) = given.next_back() {
            shape = Some(
                sizes
                    .iter()
                    .map(|size| size.map_or(Dim::Unknown, Dim::from))
                    .collect(),
            );
        }
        if (dtype.is_none() || shape.is_none())
            && let Some(inferred) = self.inferred(*port)
        {
            (dtype, shape) = (dtype.or(Some(inferred.dtype)), shape.or(inferred.shape));
        }
        let Some(dtype) =
            dtype.or_else(|| usual_dtype(&self.file.definition(port.node), port.index))
        else {
            bail!(
                "the graph does not tell the type of the input {name:?}; cut at a node that uses it"
            )
        };
        ensure!(
            dtype.size().is_some() || dtype == DType::String,
            "the input {name:?} is a {dtype}, not a tensor"
        );
        let Some(dims) = shape.or_else(|| self.reshaped_to(*port)) else {
            return Ok(TensorType::unranked(dtype));
        };
        let sizes = dims.iter().map(|dim| match dim.known() {
            Some(size) if size > i32::MAX.into() => {
                bail!("the input {name:?} has the size {size}, beyond the limit of 2^31")
            }
            size => Ok(size.map_or(Dim::Unknown, Dim::Known)),
        });
        Ok(TensorType {
            dtype,
            shape: Some(sizes.collect::<Result<_>>()?),
        })
    }

    pub(super) fn names_input(&self, name: &str, input: &End) -> bool {
        name == input.name || self.file.port(name) == Some(input.port)
    }

    /// What the node itself says about one of its results.
    fn recorded(&self, port: Port) -> Result<(Option<DType>, Shape)> {
        let node = self.file.definition(port.node);
        let index = port.index as usize;
        let listed_shape = |key| node.list_attr(key).shape.get(index).and_then(tensor::shape);
        let listed_type = |key| node.list_attr(key).r#type.get(index).copied();
        let (code, shape) =
            if node.op.starts_with(b"Placeholder") || node.op.starts_with(b"Variable") {
                ensure!(
                    index == 0,
                    "node {:?} has no output {index}",
                    self.file.graph[port.node].name
                );
                (
                    node.type_attr("dtype"),
                    self.reader.decoder.declared_shape(&node),
                )
            } else {
                let code = ["output_types", "component_types", "Tout", "T"]
                    .into_iter()
                    .find_map(listed_type);
                (code, listed_shape("output_shapes"))
            };
        Ok((
            code.map(dtype::from_code).transpose()?,
            shape.or_else(|| listed_shape("_output_shapes")),
        ))
    }

    /// Lowers the part of the graph that is cut off. Its faults are not the model's, so they are passed over.
    fn inferred(&mut self, port: Port) -> Option<TensorType> {
        if let Op::Placeholder = self.file.graph[port.node].op {
            return None;
        }
        let inputs = self.placeholders(&[port], &[]);
        let mut types = Vec::new();
        for &input in &inputs {
            let (dtype, shape) = self.recorded(input).ok()?;
            types.push(TensorType {
                dtype: dtype?,
                shape: Some(shape?),
            });
        }
        let module = self.probe(&inputs, types, port).ok()?;
        result_type(module)?.tensor().cloned()
    }

    /// The shape that a Reshape to constant sizes gives, whatever comes before it.
    fn reshaped_to(&self, port: Port) -> Shape {
        let graph = &self.file.graph;
        let node = &self.file.graph[port.node];
        node.op.as_tf().filter(|op| &*op.name == "Reshape")?;
        let Op::Constant(sizes) = &graph[node.inputs.get(1)?.node].op else {
            return None;
        };
        let sizes = Some(sizes)
            .filter(|sizes| sizes.count() < 256)?
            .integers()?;
        Some(
            sizes
                .into_iter()
                .map(|size| {
                    if size < 0 {
                        Dim::Unknown
                    } else {
                        Dim::Known(size)
                    }
                })
                .collect(),
        )
    }
}

/// The type of a result by TensorFlow's conventions, for when the node cannot be lowered.
fn usual_dtype(node: &NodeDef, index: u32) -> Option<DType> {
    let is_uniform = [&b"Split"[..], b"SplitV", b"Switch", b"Unpack"].contains(&&node.op[..]);
    if index > 0 && !is_uniform {
        return (node.op == "DecodeWav").then_some(DType::I32);
    }
    let fixed = FIXED_TYPES
        .iter()
        .find(|(_, ops)| ops.iter().any(|op| node.op == op));
    // `T` is the type of the operands of these, so it comes after the table.
    let keys = TYPE_ATTRS
        .iter()
        .take_while(|key| fixed.is_none() || **key != "T");
    let declared = keys.into_iter().find_map(|key| node.type_attr(key));
    declared.map_or(fixed.map(|entry| entry.0), |code| {
        dtype::from_code(code).ok()
    })
}
