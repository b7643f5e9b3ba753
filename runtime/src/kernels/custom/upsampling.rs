//! MediaPipe's transposed convolution `(x, filter, bias)`, which is older than the bias of
//! TRANSPOSE_CONV, and runs on that one's kernel.

use tflconv_schema::model::Tensor;
use tflconv_schema::{Activation, DType, Op, Padding};

use crate::error::{Result, error};
use crate::kernels::{Args, ForeignKernel, Kernel, Node, Operand, images};

pub(super) const NAME: &str = "Convolution2DTransposeBias";

pub(super) struct Upsampling {
    op: Op,
    /// The height, width and channels of the result, which only its declaration tells.
    sizes: [i32; 3],
}

impl Upsampling {
    /// The options are the bytes of a C struct: the padding, and the strides along width and height.
    pub fn new(options: &[u8], result: &Tensor) -> Result<Self> {
        let damaged = || {
            error!(
                InvalidModel,
                "its options or the shape of its result are damaged"
            )
        };
        let (&[padding, stride_w, stride_h, ..], &[_, height, width, channels]) =
            (options.as_chunks().0, &result.shape[..])
        else {
            return Err(damaged());
        };

        let op = Op::TransposeConv {
            padding: match i32::from_le_bytes(padding) {
                1 => Padding::Same,
                2 => Padding::Valid,
                _ => return Err(damaged()),
            },
            stride_w: i32::from_le_bytes(stride_w),
            stride_h: i32::from_le_bytes(stride_h),
            activation: Activation::None,
        };
        Ok(Self {
            op,
            sizes: [height, width, channels].map(|size| size as i32),
        })
    }
}

impl ForeignKernel for Upsampling {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let [height, width, channels] = self.sizes;
        let batch = node.shape(0).first().copied().unwrap_or(1);
        let sizes = [batch as i32, height, width, channels];
        let sizes = Operand::plain(DType::I32, &[4], bytemuck::cast_slice(&sizes));

        let operands = [
            Some(sizes),
            node.operands[1],
            node.operands[0],
            node.operands[2],
        ];
        let mut builtin = Node::new(&self.op, &operands, node.resources);
        let Kernel::Compute(mut run) = builtin.prepare(images::transposed_convolution, &[])? else {
            unreachable!("a convolution computes")
        };

        // Only the filter, which is operand 1 of both, can have gone into the kernel.
        node.consulted.set(builtin.consulted.get() & 1 << 1);
        node.claimed.set(builtin.claimed.get());
        node.results = builtin.results;
        Kernel::of_many(move |x, y| {
            let operands = [&[], x.bytes(1), x.bytes(0), x.bytes(2)];
            run.call(Args::new(&operands, x.workers), y)
        })
    }
}
