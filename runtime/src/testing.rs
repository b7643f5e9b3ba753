//! Operators and tensors as text, for tests.

use tflconv_schema::{DType, Op};

use crate::plain::{Operand, evaluate};
use crate::{Tensor, TensorView, kernels};

/// Reads `NAME option=value ...`.
pub fn op(text: &str) -> Op {
    let mut words = text.split_whitespace();
    let name = words.next().unwrap();
    let options: Vec<_> = words
        .map(|option| option.split_once('=').unwrap())
        .collect();
    Op::from_text(name, &options).unwrap_or_else(|| panic!("{text} is no operator"))
}

/// Reads `f32` or `f32[2,3]`.
pub fn layout(text: &str) -> (DType, Vec<usize>) {
    let mut parts = text.split(['[', ',', ']']).filter(|part| !part.is_empty());
    (
        parts.next().unwrap().parse().unwrap(),
        parts.map(|size| size.parse().unwrap()).collect(),
    )
}

/// Reads `f32[2] 1 2.5`.
pub fn tensor(text: &str) -> Tensor {
    let mut words = text.split_whitespace();
    let (dtype, shape) = layout(words.next().unwrap());
    if dtype == DType::String {
        return Tensor::from_strings(&shape, &words.collect::<Vec<_>>()).unwrap();
    }
    let bytes = words.flat_map(|word| match dtype {
        DType::F32 | DType::C64 => word.parse::<f32>().unwrap().to_le_bytes().to_vec(),
        DType::F64 => word.parse::<f64>().unwrap().to_le_bytes().to_vec(),
        DType::F16 => word.parse::<half::f16>().unwrap().to_le_bytes().to_vec(),
        _ => word.parse::<i64>().unwrap().to_le_bytes()[..dtype.size().unwrap()].to_vec(),
    });
    Tensor::from_bytes(dtype, &shape, &bytes.collect::<Vec<_>>()).unwrap()
}

pub fn operand(tensor: &Tensor) -> Option<Operand<'_>> {
    Some(tensor.view().into())
}

/// Evaluates on the plain kernels. Operands are separated by `;`, and `-` is absent.
pub fn run(op_text: &str, operands: &str) -> Result<Vec<Tensor>, crate::Error> {
    let tensors: Vec<_> = operands
        .split(';')
        .map(|text| (text.trim() != "-").then(|| tensor(text)))
        .collect();
    evaluate(
        &op(op_text),
        &tensors
            .iter()
            .map(|tensor| operand(tensor.as_ref()?))
            .collect::<Vec<_>>(),
    )
}

/// The bytes of the result of an operator that has a kernel of its own for these quantized operands.
#[cfg(feature = "quantized")]
pub fn run_quantized(
    op_text: &str,
    operands: &[kernels::Operand],
    result: kernels::Declared,
    resources: &kernels::Resources,
) -> crate::buffer::Buffer {
    use kernels::{Args, Choice, Declared, Kernel, Node};

    let op = op(op_text);
    let declared: Vec<_> = operands
        .iter()
        .map(|x| {
            Some(Declared {
                dtype: x.dtype,
                quantization: x.quantization,
            })
        })
        .collect();
    let Choice::Kernel(prepare) = kernels::choose(&op, &declared, &[result]).unwrap() else {
        panic!("runs in floats")
    };

    let present: Vec<_> = operands.iter().copied().map(Some).collect();
    let mut node = Node::new(&op, &present, resources);
    let Kernel::Compute(mut run) = node.prepare(prepare, &[result]).unwrap() else {
        panic!("only moves")
    };

    let bytes: Vec<_> = operands.iter().map(|x| x.bytes).collect();
    let mut y = crate::buffer::Buffer::zeroed(node.results[0].byte_count()).unwrap();
    run.call(Args::new(&bytes, &Default::default()), &mut [&mut y])
        .unwrap();
    y
}

/// Floats must agree to five digits, and all else exactly.
#[track_caller]
pub fn assert_close(found: TensorView, wanted: TensorView, context: &str) {
    assert_eq!(
        (found.dtype(), found.shape()),
        (wanted.dtype(), wanted.shape()),
        "{context}"
    );
    if !matches!(found.dtype(), DType::F32 | DType::C64) {
        return assert_eq!(found.bytes(), wanted.bytes(), "{context}");
    }
    let [found, wanted] = [found, wanted].map(|tensor| crate::buffer::cast::<f32>(tensor.bytes()));
    for (index, (&a, &b)) in found.iter().zip(wanted).enumerate() {
        let is_close = b.is_finite() && (a - b).abs() <= 2e-5 * b.abs().max(1.0);
        assert!(
            a == b || a.is_nan() && b.is_nan() || is_close,
            "{context}: element {index} is {a}, not {b}"
        );
    }
}

/// Floats between -1 and 1 that depend only on `seed`.
pub fn noise(shape: &[usize], seed: usize) -> Tensor {
    let mut random = Random(seed as u64);
    let elements: Vec<f32> = (0..shape.iter().product())
        .map(|_| random.below(2001) as f32 / 1000.0 - 1.0)
        .collect();
    Tensor::from_bytes(DType::F32, shape, bytemuck::cast_slice(&elements)).unwrap()
}

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}
