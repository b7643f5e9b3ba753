//! The type of an input, which for a tensor in the middle of a graph has to be pieced together.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Shape, TensorType};

use super::SignatureTensor;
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
    pub(super) fn input_type(&mut self, input: &SignatureTensor) -> Result<TensorType> {
        let SignatureTensor { name, port, .. } = input;

        // The user's shape counts first, then what the node says, then the signature, then the nodes before it.
        let (mut dtype, mut shape) = self.recorded(*port)?;
        shape = self.given_shape(input).or(shape);
        if let Some(info) = &input.info {
            dtype = dtype.or(dtype::from_code(info.dtype).ok());
            shape = shape.or(info.tensor_shape.as_ref().and_then(tensor::shape));
        }
        if (dtype.is_none() || shape.is_none())
            && let Some(inferred) = self.inferred(*port)
        {
            dtype = dtype.or(Some(inferred.dtype));
            shape = shape.or(inferred.shape);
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

        let mut shape = shape.or_else(|| self.reshaped_to(*port));
        for dim in shape.iter_mut().flatten() {
            match dim.known() {
                Some(size) => ensure!(
                    size <= i32::MAX.into(),
                    "the input {name:?} has the size {size}, beyond the limit of 2^31"
                ),
                // A symbol would belong to the part that is cut off.
                None => *dim = Dim::Unknown,
            }
        }
        Ok(TensorType { dtype, shape })
    }

    /// The last shape that `--input-shape` gives for the input.
    fn given_shape(&self, input: &SignatureTensor) -> Shape {
        let mut given = self.options.input_shapes.iter();
        let (_, sizes) = given.rfind(|(name, _)| self.names_input(name, input))?;
        let dims = sizes.iter().map(|size| match *size {
            Some(size) => Dim::from(size),
            None => Dim::Unknown,
        });
        Some(dims.collect())
    }

    pub(super) fn names_input(&self, name: &str, input: &SignatureTensor) -> bool {
        name == input.name || self.file.port(name) == Some(input.port)
    }

    /// What the node itself says about one of its results.
    fn recorded(&self, port: Port) -> Result<(Option<DType>, Shape)> {
        let node = self.file.definition(port.node);
        let index = port.index as usize;
        let listed_shape = |key| node.list_attr(key).shape.get(index).and_then(tensor::shape);
        let listed_type = |key| node.list_attr(key).r#type.get(index).copied();

        if let Some((code, shape)) = parsed_feature(&node, index) {
            return Ok((
                Some(dtype::from_code(code)?),
                listed_shape("_output_shapes").or(shape),
            ));
        }

        let declares_itself =
            node.op.starts_with(b"Placeholder") || node.op.starts_with(b"Variable");
        let (code, shape) = if declares_itself {
            let name = &self.file.graph[port.node].name;
            ensure!(index == 0, "node {name:?} has no output {index}");
            (
                node.type_attr("dtype"),
                self.reader.decoder.declared_shape(&node),
            )
        } else {
            let keys = ["output_types", "component_types", "Tout", "T"];
            (
                keys.into_iter().find_map(listed_type),
                listed_shape("output_shapes"),
            )
        };

        let dtype = code.map(dtype::from_code).transpose()?;
        Ok((dtype, shape.or_else(|| listed_shape("_output_shapes"))))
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
        const MAX_RANK: usize = 255;
        let graph = &self.file.graph;
        let node = &graph[port.node];
        if node.op.tf_name() != "Reshape" {
            return None;
        }

        match &graph[node.inputs.get(1)?.node].op {
            Op::Constant(sizes) if sizes.count() <= MAX_RANK => {
                Some(sizes.integers()?.into_iter().map(tensor::dim).collect())
            }
            _ => None,
        }
    }
}

/// The code of the type of a result of a `tf.Example` parser, and its shape.
///
/// First come the indices, the values and the shapes of the sparse features, then the dense features, and then the
/// values and the splits of the ragged ones.
fn parsed_feature(node: &NodeDef, index: usize) -> Option<(i32, Shape)> {
    const INT64: i32 = 9;
    let is_batched = match &node.op[..] {
        b"ParseSingleExample" => false,
        b"ParseExample" | b"ParseExampleV2" => true,
        _ => return None,
    };
    let open = Dim::Unknown;
    let sparse_rank = Dim::Known(1 + i64::from(is_batched));
    let sparse_types = node.list_attr("sparse_types").r#type;

    let mut results: Vec<(i32, Shape)> = Vec::new();
    results.extend(
        sparse_types
            .iter()
            .map(|_| (INT64, Some(smallvec![open, sparse_rank]))),
    );
    results.extend(
        sparse_types
            .iter()
            .map(|&code| (code, Some(smallvec![open]))),
    );
    results.extend(
        sparse_types
            .iter()
            .map(|_| (INT64, Some(smallvec![sparse_rank]))),
    );
    for (code, shape) in node
        .list_attr("Tdense")
        .r#type
        .into_iter()
        .zip(node.list_attr("dense_shapes").shape)
    {
        let mut shape = tensor::shape(&shape);
        if is_batched && let Some(dims) = &mut shape {
            dims.insert(0, open);
        }
        results.push((code, shape));
    }
    for key in ["ragged_value_types", "ragged_split_types"] {
        results.extend(
            node.list_attr(key)
                .r#type
                .into_iter()
                .map(|code| (code, Some(smallvec![open]))),
        );
    }
    results.into_iter().nth(index)
}

/// The type of a result by TensorFlow's conventions, for when the node cannot be lowered.
fn usual_dtype(node: &NodeDef, index: u32) -> Option<DType> {
    let op = str::from_utf8(&node.op).ok()?;
    match (op, index) {
        (_, 0) | ("Split" | "SplitV" | "Switch" | "Unpack", _) => {}
        ("DecodeWav", _) => return Some(DType::I32),
        _ => return None,
    }

    for key in TYPE_ATTRS {
        // For these ops, `T` is the type of the operands.
        if key == "T"
            && let Some((dtype, _)) = FIXED_TYPES.iter().find(|(_, ops)| ops.contains(&op))
        {
            return Some(*dtype);
        }
        if let Some(code) = node.type_attr(key) {
            return dtype::from_code(code).ok();
        }
    }
    None
}
