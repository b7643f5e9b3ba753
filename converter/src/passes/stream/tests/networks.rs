//! Random networks that can be streamed. Each layer takes and gives `[batch, time, CHANNELS]`.

use smallvec::smallvec;
use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{Activation, DType, Dim, Op, Padding, TensorType};

use crate::build::Builder;
use crate::build::formula::{cast, clamp, greater_equal, less_equal, select, sin, tanh};
use crate::build::recipes::cells::{Recurrence, recur};
use crate::error::Result;
use crate::ir::{Function, ListOp, Value};

pub(super) const CHANNELS: i64 = 2;

/// The most by which the layers together may divide or multiply the rate.
const MAX_STRIDE: i64 = 4;

pub(super) type Layer = fn(&mut Network, Value) -> Result<Value>;

/// Layers whose result is as long as their operand, so that it can be added to that.
pub(super) const KEEPING: &[(&str, Layer)] = &[
    ("dense", Network::dense),
    ("padded_convolution", Network::padded_convolution),
    ("same_pooling", Network::same_pooling),
    ("recurrence", Network::recurrence),
    ("shift", Network::shift),
    ("running_mean", Network::running_mean),
    ("channel_loop", Network::channel_loop),
    ("attention", Network::attention),
];

pub(super) const CHANGING: &[(&str, Layer)] = &[
    ("residual", Network::residual),
    ("strided", Network::strided),
    ("transposed", Network::transposed),
    ("resize", Network::resize),
    ("pad", Network::pad),
    ("crop", Network::crop),
    ("edge_repeated", Network::edge_repeated),
    ("fold", Network::fold),
    ("overlap_add", Network::overlap_add),
    ("hopping_loop", Network::hopping_loop),
];

pub(super) struct Network {
    b: Builder,
    seed: u64,
    batch: i64,
    /// The products of all strides so far, down and up.
    down: i64,
    up: i64,
    has_fixed_length: bool,
    pub names: Vec<&'static str>,
}

impl Network {
    /// A function from `[batch, length, CHANNELS]` to a sequence and perhaps a summary, and the names of its layers.
    pub fn generate(seed: u64, batch: i64, length: Dim) -> Result<(Function, Vec<&'static str>)> {
        let has_fixed_length = length.known().is_some();
        let mut net = Self {
            b: Builder::default(),
            seed,
            batch,
            down: 1,
            up: 1,
            has_fixed_length,
            names: Vec::new(),
        };
        let dims = [Dim::Known(batch), length, Dim::Known(CHANNELS)];
        let mut x = net.b.argument(TensorType::new(DType::F32, dims).into());

        let layers = [KEEPING, CHANGING].concat();
        // Each layer comes first for some of the first seeds.
        let first = (seed + seed / layers.len() as u64) as usize % layers.len();
        x = net.any_of(&layers[first..=first], x)?;
        for _ in 0..net.between(0, 3) {
            x = net.any_of(&layers, x)?;
        }
        let mut results = vec![x];
        if net.between(0, 1) == 1 {
            results.push(net.summary(x)?);
        }
        Ok((net.b.finish(&results), net.names))
    }

    /// SplitMix64, so that neighbouring seeds give unrelated networks.
    fn between(&mut self, low: i64, high: i64) -> i64 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.seed ^ (self.seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        low + ((mixed ^ (mixed >> 31)) % (high - low + 1) as u64) as i64
    }

    fn any_of(&mut self, layers: &[(&'static str, Layer)], x: Value) -> Result<Value> {
        let (name, layer) = layers[self.between(0, layers.len() as i64 - 1) as usize];
        self.names.push(name);
        layer(self, x)
    }

    fn weights(&mut self, shape: &[i64]) -> Value {
        let numbers: Vec<f64> = (0..shape.iter().product())
            .map(|_| self.between(-99, 99) as f64 / 128.0)
            .collect();
        self.b.floats(
            &shape.iter().map(|&size| size as usize).collect::<Vec<_>>(),
            numbers,
        )
    }

    fn stride_down(&mut self) -> i64 {
        let stride = self.between(1, MAX_STRIDE / self.down);
        self.down *= stride;
        stride
    }

    fn stride_up(&mut self) -> i64 {
        let stride = self.between(1, MAX_STRIDE / self.up);
        self.up *= stride;
        stride
    }

    fn padding(&mut self) -> Padding {
        if self.between(0, 1) == 0 {
            Padding::Same
        } else {
            Padding::Valid
        }
    }

    fn margins(&mut self, before: i64, after: i64) -> Result<Value> {
        let margins = self.b.ints(&[0, 0, before, after, 0, 0]);
        self.b.reshape(margins, &[3, 2])
    }

    /// `x[:, begin:end:stride]`, where an end of 0 is left out.
    fn frames(&mut self, x: Value, begin: i64, end: i64, stride: i64) -> Result<Value> {
        let masks = Masks {
            begin: 1,
            end: if end == 0 { 3 } else { 1 },
            ..Masks::default()
        };
        let operands = [
            x,
            self.b.ints(&[0, begin]),
            self.b.ints(&[0, end]),
            self.b.ints(&[1, stride]),
        ];
        self.b.emit(masks.to_op(), &operands)
    }

    /// Applies an op on images, for which the channels become a second spatial axis.
    fn as_image(
        &mut self,
        x: Value,
        op: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let image = self.b.expand_dims(x, 3)?;
        let result = op(self, image)?;
        self.b.reshape(result, &[self.batch, -1, CHANNELS])
    }

    fn convolution(
        &mut self,
        x: Value,
        padding: Padding,
        [taps, stride, dilation]: [i64; 3],
    ) -> Result<Value> {
        let width = if padding == Padding::Same { 2 } else { 1 };
        let [filter, bias] = [self.weights(&[1, taps, width, 1]), self.weights(&[1])];
        let op = Op::Conv2d {
            padding,
            stride_w: 1,
            stride_h: stride as i32,
            activation: Activation::None,
            dilation_w: 1,
            dilation_h: dilation as i32,
        };
        self.as_image(x, |net, image| net.b.emit(op, &[image, filter, bias]))
    }

    fn pooling(&mut self, x: Value, padding: Padding, stride: i64) -> Result<Value> {
        let [stride_w, stride_h, window_h] = [1, stride as i32, self.between(1, 5) as i32];
        let window_w = if padding == Padding::Same {
            self.between(1, 2) as i32
        } else {
            1
        };
        let activation = Activation::None;
        let op = match self.between(0, 1) {
            0 => Op::MaxPool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                activation,
            },
            _ => Op::AveragePool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                activation,
            },
        };
        self.as_image(x, |net, image| net.b.emit(op, &[image]))
    }

    /// On a matrix, so that time is merged with the batch.
    fn dense(&mut self, x: Value) -> Result<Value> {
        let [weights, bias] = [
            self.weights(&[CHANNELS, CHANNELS]),
            self.weights(&[CHANNELS]),
        ];
        let rows = self.b.reshape(x, &[-1, CHANNELS])?;
        let sums = self.b.dense(rows, weights, Some(bias))?;
        let rows = self.b.compute(tanh(sums))?;
        self.b.reshape(rows, &[self.batch, -1, CHANNELS])
    }

    fn padded_convolution(&mut self, x: Value) -> Result<Value> {
        let [taps, dilation] = [self.between(1, 4), self.between(1, 3)];
        if self.between(0, 1) == 0 {
            return self.convolution(x, Padding::Same, [taps, 1, dilation]);
        }
        let all = (taps - 1) * dilation;
        let before = self.between(0, all);
        let margins = self.margins(before, all - before)?;
        let padded = self.b.emit(Op::Pad, &[x, margins])?;
        self.convolution(padded, Padding::Valid, [taps, 1, dilation])
    }

    fn same_pooling(&mut self, x: Value) -> Result<Value> {
        self.pooling(x, Padding::Same, 1)
    }

    /// A loop of `trips`, of which each reads `read(time)`. Returns the last state, and all as a sequence.
    fn cell(
        &mut self,
        trips: Value,
        read: impl Fn(&mut Builder, Value) -> Result<Value>,
    ) -> Result<[Value; 2]> {
        let [first, weights] = [
            self.weights(&[self.batch, CHANNELS]),
            self.weights(&[CHANNELS, CHANNELS]),
        ];
        let uses_time = self.between(0, 1) == 1;
        let shape = self.b.shape(first)?;
        let list = self.b.list(ListOp::New(DType::F32), &[trips, shape])?;
        let results = recur(&mut self.b, trips, &[first], &[list], |b, time, states| {
            let mut sum = b.dense(states[0], weights, None)?;
            if uses_time {
                sum = b.compute(sum + sin(cast(time, DType::F32)))?;
            }
            let frame = read(b, time)?;
            let next = b.compute(tanh(sum + frame))?;
            Ok(Recurrence {
                states: smallvec![next],
                outputs: smallvec![next],
            })
        })?;
        Ok([
            results.states[0],
            self.b.transpose(results.outputs[0], &[1, 0, 2])?,
        ])
    }

    fn recurrence(&mut self, x: Value) -> Result<Value> {
        let length = self.b.size_on(x, 1)?;
        Ok(self.cell(length, |b, time| b.gather(x, time, 1))?[1])
    }

    fn hopping_loop(&mut self, x: Value) -> Result<Value> {
        let [hop, size] = [self.stride_down(), self.between(1, 3)];
        let length = self.b.size_on(x, 1)?;
        let last_start = self.b.sub(length, size)?;
        let hops = self.b.floor_div(last_start, hop)?;
        let trips = self.b.add(hops, 1)?;
        let read = |b: &mut Builder, time| {
            let first = b.mul(time, hop)?;
            let frames = b.slice_axis(x, 1, first, size)?;
            b.sum(frames, &[1])
        };
        Ok(self.cell(trips, read)?[1])
    }

    fn channel_loop(&mut self, x: Value) -> Result<Value> {
        let first = self.b.sum(x, &[2])?;
        let [count, shape] = [self.b.int(CHANNELS), self.b.shape(first)?];
        let list = self.b.list(ListOp::New(DType::F32), &[count, shape])?;
        let results = recur(
            &mut self.b,
            count,
            &[first],
            &[list],
            |b, channel, states| {
                let line = b.gather(x, channel, 2)?;
                let next = b.compute(tanh(line - states[0] * 0.5))?;
                Ok(Recurrence {
                    states: smallvec![next],
                    outputs: smallvec![next],
                })
            },
        )?;
        self.b.transpose(results.outputs[0], &[1, 2, 0])
    }

    fn shift(&mut self, x: Value) -> Result<Value> {
        let count = self.between(1, 3);
        let head = self.weights(&[self.batch, count, CHANNELS]);
        if self.between(0, 1) == 0 {
            let kept = self.frames(x, 0, -count, 1)?;
            return self.b.concat(&[head, kept], 1);
        }
        let kept = self.frames(x, count, 0, 1)?;
        self.b.concat(&[kept, head], 1)
    }

    fn running_mean(&mut self, x: Value) -> Result<Value> {
        let axis = self.b.int(1);
        let exclusive = self.between(0, 1) == 1;
        let sums = self.b.emit(
            Op::Cumsum {
                exclusive,
                reverse: false,
            },
            &[x, axis],
        )?;
        // A model of a fixed length has its positions as a table, which ends before a late stream does.
        if self.has_fixed_length {
            return self.b.mul(sums, 0.02);
        }
        let positions = self.b.positions(x, 1)?;
        let positions = self.b.expand_dims(positions, 1)?;
        self.b.compute(sums / cast(positions + 1, DType::F32))
    }

    fn attention(&mut self, x: Value) -> Result<Value> {
        let [past, future] = [self.between(0, 4), self.between(0, 1)];
        let queries = self.dense(x)?;
        let keys_at = self.b.positions(x, 1)?;
        let queries_at = self.b.expand_dims(keys_at, 1)?;
        let sees =
            greater_equal(keys_at, queries_at - past) & less_equal(keys_at, queries_at + future);

        let scores = if self.between(0, 1) == 0 {
            self.b.mat_mul(queries, x, [false, true])?
        } else {
            let swapped = self.b.mat_mul(x, queries, [false, true])?;
            self.b.transpose_matrices(swapped)?
        };
        let masked = match self.between(0, 1) {
            0 => self.b.compute(select(sees, scores, -1e9))?,
            _ => self
                .b
                .compute(scores * 0.5 + (1 - cast(sees, DType::F32)) * -1e9)?,
        };
        let weights = self.b.emit(Op::Softmax { beta: 1.0 }, &[masked])?;
        self.b.mat_mul(weights, x, [false; 2])
    }

    fn residual(&mut self, x: Value) -> Result<Value> {
        let [one, other] = [self.any_of(KEEPING, x)?, self.any_of(KEEPING, x)?];
        self.b.compute(x + one - other * 0.5)
    }

    fn strided(&mut self, x: Value) -> Result<Value> {
        let (padding, stride) = (self.padding(), self.stride_down());
        let taps = self.between(1, 5);
        match self.between(0, 1) {
            0 => self.convolution(x, padding, [taps, stride, 1]),
            _ => self.pooling(x, padding, stride),
        }
    }

    fn transposed(&mut self, x: Value) -> Result<Value> {
        let (padding, stride) = (self.padding(), self.stride_up());
        let taps = self.between(1, 6);
        let excess = if padding == Padding::Valid {
            (taps - stride).max(0)
        } else {
            0
        };
        let length = self.b.size_on(x, 1)?;
        let sizes = [
            self.b.int(self.batch),
            self.b.compute(length * stride + excess)?,
            self.b.int(CHANNELS),
            self.b.int(1),
        ];
        let shape = self.b.vector(&sizes)?;

        let [filter, bias] = [self.weights(&[1, taps, 1, 1]), self.weights(&[1])];
        let op = Op::TransposeConv {
            padding,
            stride_w: 1,
            stride_h: stride as i32,
            activation: Activation::None,
        };
        self.as_image(x, |net, image| {
            net.b.emit(op, &[shape, filter, image, bias])
        })
    }

    fn resize(&mut self, x: Value) -> Result<Value> {
        let factor = self.stride_up();
        let length = self.b.size_on(x, 1)?;
        let sizes = [self.b.mul(length, factor)?, self.b.int(CHANNELS)];
        let size = self.b.vector(&sizes)?;
        let op = match self.between(0, 2) {
            0 => Op::ResizeNearestNeighbor {
                align_corners: false,
                half_pixel_centers: true,
            },
            kind => Op::ResizeBilinear {
                align_corners: false,
                half_pixel_centers: kind == 1,
            },
        };
        self.as_image(x, |net, image| net.b.emit(op, &[image, size]))
    }

    fn pad(&mut self, x: Value) -> Result<Value> {
        let [before, after] = [self.between(0, 3), self.between(0, 3)];
        let margins = self.margins(before, after)?;
        let value = self.weights(&[]);
        match self.between(0, 2) {
            0 => self.b.emit(Op::PadV2, &[x, margins, value]),
            kind => self.b.emit(
                Op::MirrorPad {
                    symmetric: kind == 1,
                },
                &[x, margins],
            ),
        }
    }

    fn crop(&mut self, x: Value) -> Result<Value> {
        let [begin, end, stride] = [self.between(0, 3), self.between(-2, 0), self.stride_down()];
        self.frames(x, begin, end, stride)
    }

    fn edge_repeated(&mut self, x: Value) -> Result<Value> {
        if self.between(0, 1) == 0 {
            let [before, after] = [self.between(0, 3), self.between(0, 2)];
            let length = self.b.size_on(x, 1)?;
            let count = self.b.add(length, before + after)?;
            let positions = self.b.iota(count)?;
            let indices = self.b.compute(clamp(positions - before, 0, length - 1))?;
            return self.b.gather(x, indices, 1);
        }
        let [first, last] = [self.frames(x, 0, 1, 1)?, self.frames(x, -1, 0, 1)?];
        self.b.concat(&[first, first, x, last], 1)
    }

    /// Makes frames of the channels, or channels of some frames.
    fn fold(&mut self, x: Value) -> Result<Value> {
        if self.up * CHANNELS <= MAX_STRIDE && self.between(0, 1) == 0 {
            self.up *= CHANNELS;
            let column = self.b.reshape(x, &[self.batch, -1, 1])?;
            let scales = self.weights(&[CHANNELS]);
            return self.b.mul(column, scales);
        }
        let count = self.stride_down();
        let length = self.b.size_on(x, 1)?;
        let groups = self.b.floor_div(length, count)?;
        let whole = self.b.mul(groups, count)?;
        let kept = self.b.slice_axis(x, 1, 0, whole)?;
        let wide = self.b.reshape(kept, &[self.batch, -1, count * CHANNELS])?;
        let weights = self.weights(&[CHANNELS, count * CHANNELS]);
        self.b.dense(wide, weights, None)
    }

    /// Frames with a hop of one, and their sum again, as `tf.signal` spells both.
    fn overlap_add(&mut self, x: Value) -> Result<Value> {
        let size = self.between(2, 3);
        let length = self.b.size_on(x, 1)?;
        let count = self.b.sub(length, size - 1)?;
        let starts = self.b.iota(count)?;
        let starts = self.b.expand_dims(starts, 1)?;
        let offsets = self.b.ints(&(0..size).collect::<Vec<_>>());
        let indices = self.b.add(starts, offsets)?;
        let frames = self.b.gather(x, indices, 1)?;
        let window = self.weights(&[size, CHANNELS]);
        let frames = self.b.mul(frames, window)?;

        let padded = self.b.pad_axis(frames, 1, size)?;
        let apart = self.b.transpose(padded, &[0, 2, 1, 3])?;
        let flat = self.b.reshape(apart, &[self.batch, -1, CHANNELS])?;
        let shorter = self.frames(flat, 0, -size, 1)?;
        let skewed = self.b.reshape(shorter, &[self.batch, size, -1, CHANNELS])?;
        self.b.sum(skewed, &[1])
    }

    fn summary(&mut self, x: Value) -> Result<Value> {
        let length = self.b.size_on(x, 1)?;
        let (name, summary) = match self.between(0, 4) {
            0 => (
                "mean",
                self.b.reduce(Op::Mean { keep_dims: false }, x, &[1, 2])?,
            ),
            1 => (
                "maximum",
                self.b.reduce(Op::ReduceMax { keep_dims: true }, x, &[1])?,
            ),
            2 => ("last_frames", self.frames(x, -2, 0, 1)?),
            3 => (
                "last_state",
                self.cell(length, |b, time| b.gather(x, time, 1))?[0],
            ),
            _ => {
                let sum = self.b.sum(x, &[1])?;
                (
                    "sum_by_length",
                    self.b.compute(sum / cast(length, DType::F32))?,
                )
            }
        };
        self.names.push(name);
        Ok(summary)
    }
}
