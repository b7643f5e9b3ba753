//! The inputs and outputs of a signature.

use tflconv_schema::DType;

use super::Rewriter;
use crate::EndType;
use crate::quantize::edit::add_like;
use crate::quantize::grid::Grid;

fn end_dtype(end: EndType) -> Option<DType> {
    match end {
        EndType::Float32 => None,
        EndType::Int8 => Some(DType::I8),
        EndType::Uint8 => Some(DType::U8),
    }
}

/// The same steps in signed or unsigned bytes.
fn with_sign_of(dtype: DType, grid: Grid) -> Grid {
    let offset = |dtype| if dtype == DType::U8 { 128 } else { 0 };
    Grid {
        dtype,
        zero: grid.zero - offset(grid.dtype) + offset(dtype),
        ..grid
    }
}

impl Rewriter<'_> {
    pub(super) fn take_inputs(&mut self) {
        let Some(dtype) = end_dtype(self.options.input_type) else {
            return;
        };
        let operators = std::mem::take(&mut self.graph.operators);
        for position in 0..self.graph.inputs.len() {
            let input = self.graph.inputs[position];
            if !self.is_real(input) {
                continue;
            }
            let grid = self.grid_in(input, DType::I8);
            if dtype == DType::I8 {
                self.set_form(input, Some(grid));
            } else {
                let unsigned = add_like(&mut self.graph, input);
                self.set_form(unsigned, Some(with_sign_of(dtype, grid)));
                self.hand_name_over(input, unsigned);
                self.convert_into(unsigned, input, Some(grid));
                self.graph.inputs[position] = unsigned;
            }
        }
        self.graph.operators.extend(operators);
    }

    pub(super) fn give_outputs(&mut self) {
        for position in 0..self.graph.outputs.len() {
            let output = self.graph.outputs[position];
            if !self.is_real(output) {
                continue;
            }
            let dtype = end_dtype(self.options.output_type);
            let mut end = self.convert(output, dtype.map(|_| self.grid_in(output, DType::I8)));
            if let (Some(DType::U8), Some(grid)) = (dtype, self.form(end)) {
                let signed = std::mem::replace(&mut end, add_like(&mut self.graph, output));
                self.convert_into(signed, end, Some(with_sign_of(DType::U8, grid)));
            }
            self.hand_name_over(output, end);
            self.graph.outputs[position] = end;
        }
    }

    fn hand_name_over(&mut self, from: usize, to: usize) {
        self.graph.tensors[to].name = std::mem::take(&mut self.graph.tensors[from].name);
    }
}
