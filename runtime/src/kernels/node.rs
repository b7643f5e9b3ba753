//! What a kernel knows while it is prepared.

use std::cell::Cell;
use std::sync::Arc;

use bytemuck::Pod;
use smallvec::SmallVec;
use tflconv_schema::model::QuantParams;
use tflconv_schema::shape::Operands;
use tflconv_schema::{DType, Dim, Dims, Op, TensorType, linked};

use super::number::integer_at;
use super::{Declared, Integers, Kernel, Prepare, axis_index, count};
use crate::arena::Packed;
use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::{Error, Result, ensure, error};
use crate::simd::Simd;
use crate::tensor::{Layout, Shape, element_size};
use crate::weights::Weights;

#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub dtype: DType,
    pub shape: &'a [usize],
    pub bytes: &'a [u8],
    pub quantization: Option<&'a QuantParams>,
    /// Names the bytes within the model, if they never change.
    pub constant: Option<usize>,
}

impl<'a> Operand<'a> {
    pub fn plain(dtype: DType, shape: &'a [usize], bytes: &'a [u8]) -> Self {
        Self {
            dtype,
            shape,
            bytes,
            quantization: None,
            constant: None,
        }
    }
}

/// What kernels may use.
pub(crate) struct Resources<'a> {
    /// `None` asks for the plain kernels.
    pub simd: Option<Simd>,
    /// The same for products of bytes.
    #[cfg(feature = "quantized")]
    pub dots: Option<crate::simd::Dots>,
    pub weights: Option<&'a Weights>,
    /// The bytes that are left under the memory limit.
    pub available: usize,
}

impl Resources<'_> {
    /// Without a model, or a limit.
    pub fn new(simd: Option<Simd>) -> Self {
        Self {
            simd,
            #[cfg(feature = "quantized")]
            dots: simd.and_then(|simd| crate::simd::Dots::available(simd).last()),
            weights: None,
            available: usize::MAX,
        }
    }
}

/// An operator with the shapes of its operands and results.
///
/// Operands have the types that the kernel table demands, and passed the operator's shape rule.
pub(crate) struct Node<'a> {
    pub op: &'a Op,
    pub operands: &'a [Option<Operand<'a>>],
    pub results: SmallVec<[Layout; 1]>,
    /// The tensors that the operator keeps from run to run. A kernel finds them after its results.
    pub states: SmallVec<[Layout; 0]>,
    /// The quantization of the first result.
    pub quantization: Option<&'a QuantParams>,
    /// That of each state, and then of each intermediate tensor.
    pub internals: SmallVec<[Option<&'a QuantParams>; 0]>,
    pub resources: &'a Resources<'a>,
    /// A bit for each operand whose data went into the kernel, which is stale once that data
    /// changes.
    pub consulted: Cell<u64>,
    /// The bytes of scratch space that the kernel holds.
    pub claimed: Cell<usize>,
}

impl<'a> Node<'a> {
    pub fn new(
        op: &'a Op,
        operands: &'a [Option<Operand<'a>>],
        resources: &'a Resources<'a>,
    ) -> Self {
        Self {
            op,
            operands,
            results: SmallVec::new(),
            states: SmallVec::new(),
            quantization: None,
            internals: SmallVec::new(),
            resources,
            consulted: Cell::new(0),
            claimed: Cell::new(0),
        }
    }

    /// Works out the results' layouts, and makes the kernel. Declared element types count, where
    /// given.
    pub fn prepare(&mut self, prepare: Prepare, declared: &[Declared<'a>]) -> Result<Kernel> {
        self.infer(declared)?;

        // Kernels may divide by the sizes of their results, so none is made for empty ones.
        if self.results.iter().all(|result| result.count() == 0) {
            return Kernel::nothing();
        }
        prepare(self)
    }

    pub fn infer(&mut self, declared: &[Declared<'a>]) -> Result {
        self.quantization = declared.first().and_then(|result| result.quantization);
        let inferred = self.op.infer(self).map_err(Error::of_shapes)?;

        for (index, result) in inferred.into_iter().enumerate() {
            let dims = result
                .shape
                .ok_or_else(|| error!(Operator, "the rank of its result is unknown"))?;
            let mut shape = Shape::new();
            for dim in dims {
                shape.push(match dim.known() {
                    Some(size) => size as usize,
                    None => self.size_from_data()?,
                });
            }

            // A rule gives the element type of a float model, which a quantized one overrides.
            let dtype = match declared.get(index) {
                Some(declared) => declared.dtype,
                None => result.dtype,
            };
            self.results.push(Layout::new(dtype, &shape)?);
        }
        Ok(())
    }

    /// The layout that `op` would give, as one of the operators that this node stands for.
    pub(super) fn layout_of(&self, op: &Op, operands: &[Option<Operand>]) -> Result<Layout> {
        let mut part = Node::new(op, operands, self.resources);
        part.infer(&[]).map_err(|error| error.within(&op.name()))?;
        Ok(part.results.remove(0))
    }

    /// The one size that the shape rule leaves open.
    fn size_from_data(&self) -> Result<usize> {
        match self.op {
            Op::Range if linked::Range => super::movement::range_length(self),
            #[cfg(feature = "indexing")]
            Op::Where | Op::Unique { .. } | Op::SegmentSum => super::indexing::size_from_data(self),
            _ => Err(error!(Operator, "the shape of its result is unknown")),
        }
    }

    pub(super) fn operand(&self, index: usize) -> Option<&Operand<'a>> {
        self.operands.get(index)?.as_ref()
    }

    /// The shape of an operand, or none if it is absent.
    pub(super) fn shape(&self, index: usize) -> &'a [usize] {
        match self.operand(index) {
            Some(operand) => operand.shape,
            None => &[],
        }
    }

    /// The shape of an operand whose rank the shape rule has checked.
    pub(super) fn dims<const N: usize>(&self, index: usize) -> [usize; N] {
        std::array::from_fn(|axis| self.shape(index)[axis])
    }

    pub(super) fn count(&self, index: usize) -> usize {
        match self.operand(index) {
            Some(operand) => count(operand.shape),
            None => 0,
        }
    }

    pub(super) fn dtype(&self, index: usize) -> DType {
        self.operand(index)
            .expect("the kernel table demands the operand")
            .dtype
    }

    #[cfg(feature = "quantized")]
    pub(super) fn scaling(&self, index: usize) -> Result<super::quantized::Scaling> {
        super::quantized::Scaling::per_tensor(
            self.operand(index).and_then(|operand| operand.quantization),
        )
    }

    /// The scale of each of the `channels` of a quantized operand, over and over.
    #[cfg(feature = "quantized")]
    pub(super) fn scales(
        &self,
        index: usize,
        channels: usize,
    ) -> Result<impl Iterator<Item = f32> + 'a> {
        let scales: &[f32] = match self.operand(index).and_then(|x| x.quantization) {
            Some(params) => &params.scales,
            None => &[],
        };
        ensure!(
            [1, channels].contains(&scales.len()),
            Operator,
            "its scales do not fit {channels} channels"
        );
        Ok(scales.iter().copied().cycle())
    }

    pub(super) fn result(&self) -> &[usize] {
        &self.results[0].shape
    }

    /// The bytes in an element of the first result.
    pub(super) fn element_size(&self) -> usize {
        element_size(self.results[0].dtype)
    }

    /// The present data of an operand. The kernel is prepared again when that changes.
    pub(super) fn consult<T: Pod>(&self, index: usize) -> &'a [T] {
        self.consulted.set(self.consulted.get() | 1 << index);
        match self.operand(index) {
            Some(operand) => cast(operand.bytes),
            None => &[],
        }
    }

    pub(super) fn consult_integers(&self, index: usize) -> SmallVec<[i64; 8]> {
        let dtype = self.dtype(index);
        let bytes = self.consult(index);
        (0..self.count(index))
            .map(|at| integer_at(dtype, bytes, at))
            .collect()
    }

    /// The axes of operand `of` that operand `index` lists.
    pub(super) fn consult_axes(&self, index: usize, of: usize) -> Result<SmallVec<[usize; 8]>> {
        ensure!(
            self.count(index) <= 1 << 16,
            Operator,
            "it lists too many axes"
        );
        self.consult_integers(index)
            .into_iter()
            .map(|axis| axis_index(axis, self.shape(of).len()))
            .collect()
    }

    pub(super) fn consult_axis(&self, index: usize, of: usize) -> Result<usize> {
        ensure!(
            self.count(index) == 1,
            Operator,
            "it needs exactly one axis"
        );
        Ok(self.consult_axes(index, of)?[0])
    }

    /// A reader for integers that may change from run to run.
    pub(super) fn indices(&self, operand: usize) -> Integers {
        Integers {
            operand,
            dtype: self.dtype(operand),
            count: self.count(operand),
        }
    }

    /// Charges `count` elements that the kernel holds to the memory limit, and returns their size.
    pub(super) fn claim<T>(&self, count: usize) -> Result<usize> {
        let size = count.saturating_mul(size_of::<T>());
        self.claimed.set(self.claimed.get().saturating_add(size));
        let fits = self.claimed.get() <= self.resources.available;
        ensure!(
            fits,
            OutOfMemory,
            "{size} bytes of working space exceed the memory limit"
        );
        Ok(size)
    }

    /// Zeroed space for `count` elements, charged to the memory limit.
    pub(super) fn scratch<T>(&self, count: usize) -> Result<Buffer> {
        Buffer::zeroed(self.claim::<T>(count)?)
    }

    /// A list of `count` copies of `element`, charged to the memory limit.
    #[cfg(feature = "quantized")]
    pub(super) fn list<T: Clone>(&self, element: T, count: usize) -> Result<Vec<T>> {
        let size = self.claim::<T>(count)?;
        let mut list = Vec::new();
        list.try_reserve_exact(count)
            .map_err(|_| error!(OutOfMemory, "{size} bytes cannot be allocated"))?;
        list.resize(count, element);
        Ok(list)
    }

    /// Whether an operand is the same on every run of the model.
    pub(super) fn is_constant(&self, index: usize) -> bool {
        self.operand(index)
            .is_some_and(|operand| operand.constant.is_some())
    }

    /// What `pack` makes of an operand in `count` zeros. That of a constant is made once for the
    /// model.
    ///
    /// `arrangement` tells apart the ways in which one constant is packed.
    pub(super) fn packed<T: Pod>(
        &self,
        index: usize,
        arrangement: &[usize],
        count: usize,
        pack: &dyn Fn(&[T], &mut [T]),
    ) -> Result<Arc<Packed>> {
        let source = self.consult::<u8>(index);
        let constant = self.operand(index).and_then(|x| x.constant);
        let pack = |target: &mut [u8]| pack(cast(source), cast_mut(target));

        if let Some((weights, constant)) = self.resources.weights.zip(constant) {
            return weights.packed(
                [&[constant], arrangement].concat(),
                source,
                &|| self.claim::<T>(count),
                &pack,
            );
        }

        let mut packed = self.scratch::<T>(count)?;
        pack(&mut packed);
        Ok(Arc::new(Packed::Alone(packed)))
    }
}

impl Operands for Node<'_> {
    fn count(&self) -> usize {
        self.operands.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        self.operand(index)
            .map(|operand| TensorType::fixed(operand.dtype, operand.shape))
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        Some(
            self.consult_integers(index)
                .into_iter()
                .map(Dim::Known)
                .collect(),
        )
    }
}
