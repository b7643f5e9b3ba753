//! Runs operators on tiny matrices from one list of instructions, where the interpreter would spend
//! more on reaching each kernel than in it.
//!
//! Each row of a matrix is a register of 8 floats, whose spare lanes hold anything. The arithmetic
//! is that of the plain kernels, in their order.

use bytemuck::{cast_slice, cast_slice_mut};
use tflconv_schema::{Activation, Op, Role};

use super::elementwise::{self, Function};
use super::group::Parts;
use super::{Args, Kernel};
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::simd::widened;
use crate::workers::Workers;

const LANES: usize = 8;
const MAX_ROWS: usize = 8;

type Row = [f32; LANES];

/// The rows and the columns of a tensor, if it is a matrix that a tape can hold.
pub(crate) fn tiny_matrix(shape: &[usize]) -> Option<[usize; 2]> {
    let ones = shape.iter().take_while(|&&size| size == 1).count();
    match shape[ones..] {
        [] => Some([1, 1]),
        [columns @ 1..=LANES] => Some([1, columns]),
        [rows @ 1..=MAX_ROWS, columns @ 1..=LANES] => Some([rows, columns]),
        _ => None,
    }
}

/// Whether a tape has an instruction for `op`, given tiny matrices of floats and constant indices.
pub(crate) fn is_on_tape(op: &Op) -> bool {
    use Op::*;
    match *op {
        FullyConnected { activation, .. } | Concatenation { activation, .. } => {
            activation == Activation::None
        }
        Op::ADD | Op::SUB | Op::MUL | Op::DIV | BatchMatMul { .. } => true,
        Neg | Abs | Square | Sqrt | Relu | Exp | Tanh | Logistic => true,
        Transpose | Gather { .. } | Slice | StridedSlice { .. } | Pack { .. } => true,
        _ => op.is_reshape(),
    }
}

/// Where a value lies among the registers.
#[derive(Clone, Copy)]
struct Matrix {
    first: usize,
    rows: usize,
    columns: usize,
    /// Whether it follows from constants, and so is computed once.
    is_constant: bool,
}

impl Matrix {
    /// The position of each element among the lanes of all registers.
    fn places(self) -> impl Iterator<Item = usize> {
        (0..self.rows * self.columns)
            .map(move |at| (self.first + at / self.columns) * LANES + at % self.columns)
    }

    #[inline(always)]
    fn of(self, registers: &[Row]) -> &[Row] {
        &registers[self.first..][..self.rows]
    }
}

enum Operation {
    Product,
    Add,
    Sub,
    Mul,
    Div,
    /// Gives each lane the first of its row.
    Spread,
    Map(Box<dyn Function>),
    /// The place of each element of the result.
    Pick(Vec<usize>),
}

struct Instruction {
    operation: Operation,
    operands: [Matrix; 2],
    /// It comes after both operands.
    result: Matrix,
}

/// The shortcut for a group of such operators.
pub(crate) fn tape(parts: &Parts) -> Result<Option<Kernel>> {
    let node = parts.node;
    let mut tape = Tape::default();

    // An operand that holds indices, or is absent, has a matrix that nothing reads.
    let mut matrices = Vec::new();
    let mut loads = Vec::new();
    for (index, operand) in node.operands.iter().enumerate() {
        let floats = operand.filter(|operand| operand.dtype == crate::DType::F32);
        let Some(sizes) = tiny_matrix(floats.map_or(&[], |operand| operand.shape)) else {
            return Ok(None);
        };
        let matrix = tape.allocate(sizes, node.is_constant(index));
        match floats {
            Some(operand) if matrix.is_constant => {
                load(cast(operand.bytes), matrix, &mut tape.registers)
            }
            Some(_) => loads.push((index, matrix)),
            None => {}
        }
        matrices.push(matrix);
    }

    for member in 0..parts.count() {
        let Some(matrix) = tape.member(parts, member, &matrices)? else {
            return Ok(None);
        };
        matrices.push(matrix);
    }

    let results: Vec<Matrix> = parts
        .group
        .results
        .iter()
        .map(|&result| matrices[result])
        .collect();
    let mut registers = node.scratch::<Row>(tape.registers.len())?;
    registers.copy_from_slice(cast_slice(&tape.registers));
    let simd = node.resources.simd;

    let kernel = Kernel::of_many(move |x, y| {
        widened(
            simd,
            #[inline(always)]
            || {
                let registers = cast_mut(&mut registers);
                for &(operand, matrix) in &loads {
                    load(x.get(operand), matrix, registers);
                }
                for instruction in &tape.instructions {
                    instruction.run(registers)?;
                }
                for (y, &matrix) in y.iter_mut().zip(&results) {
                    store(matrix.of(registers), matrix.columns, cast_mut(y));
                }
                Ok(())
            },
        )
    });
    kernel.map(Some)
}

#[derive(Default)]
struct Tape {
    registers: Vec<Row>,
    instructions: Vec<Instruction>,
}

impl Tape {
    fn allocate(&mut self, [rows, columns]: [usize; 2], is_constant: bool) -> Matrix {
        let first = self.registers.len();
        self.registers.resize(first + rows, [0.0; LANES]);
        Matrix {
            first,
            rows,
            columns,
            is_constant,
        }
    }

    fn push(
        &mut self,
        operation: Operation,
        operands: [Matrix; 2],
        sizes: [usize; 2],
    ) -> Result<Matrix> {
        let result = self.allocate(sizes, operands.iter().all(|operand| operand.is_constant));
        let instruction = Instruction {
            operation,
            operands,
            result,
        };
        if result.is_constant {
            instruction.run_once(&mut self.registers)?;
        } else {
            self.instructions.push(instruction);
        }
        Ok(result)
    }

    /// The result of a member, given the `matrices` of the variables before it.
    fn member(
        &mut self,
        parts: &Parts,
        member: usize,
        matrices: &[Matrix],
    ) -> Result<Option<Matrix>> {
        let op = parts.op(member);
        let arguments = parts.arguments(member);
        let Some(sizes) = tiny_matrix(&parts.result(member).shape) else {
            return Ok(None);
        };
        let x = matrices[arguments[0]];
        let other = || matrices[arguments[1]];

        let result = match *op {
            Op::ADD => self.binary(Operation::Add, [x, other()], sizes)?,
            Op::SUB => self.binary(Operation::Sub, [x, other()], sizes)?,
            Op::MUL => self.binary(Operation::Mul, [x, other()], sizes)?,
            Op::DIV => self.binary(Operation::Div, [x, other()], sizes)?,
            Op::BatchMatMul { adj_x, adj_y, .. } => {
                return self.product([x, other()], [adj_x, adj_y], sizes);
            }
            Op::FullyConnected { .. } => {
                let bias = arguments
                    .get(2)
                    .filter(|&&bias| !parts.is_operand(bias) || parts.node.operand(bias).is_some());
                match (self.product([x, other()], [false, true], sizes)?, bias) {
                    (Some(product), Some(&bias)) if matrices[bias].rows == 1 => {
                        self.binary(Operation::Add, [product, matrices[bias]], sizes)?
                    }
                    (product, None) => return Ok(product),
                    _ => return Ok(None),
                }
            }
            _ if op.is_reshape() && [x.rows, x.columns] == sizes => x,
            _ if op.is_elementwise() => {
                let function =
                    elementwise::function(op, crate::DType::F32, parts.node.resources.simd)?;
                self.push(Operation::Map(function), [x, x], sizes)?
            }
            _ => self.rearrangement(parts, member, matrices, sizes)?,
        };
        Ok(Some(result))
    }

    fn binary(
        &mut self,
        operation: Operation,
        mut operands: [Matrix; 2],
        sizes: [usize; 2],
    ) -> Result<Matrix> {
        for operand in &mut operands {
            if operand.columns < sizes[1] {
                *operand = self.push(Operation::Spread, [*operand; 2], [operand.rows, sizes[1]])?;
            }
        }
        self.push(operation, operands, sizes)
    }

    /// `None` for a dense layer that regroups its input.
    fn product(
        &mut self,
        mut factors: [Matrix; 2],
        adjoints: [bool; 2],
        sizes: [usize; 2],
    ) -> Result<Option<Matrix>> {
        for (factor, _) in factors
            .iter_mut()
            .zip(adjoints)
            .filter(|(_, is_adjoint)| *is_adjoint)
        {
            let Matrix {
                first,
                rows,
                columns,
                ..
            } = *factor;
            let places = (0..rows * columns).map(|at| (first + at % rows) * LANES + at / rows);
            *factor = self.push(
                Operation::Pick(places.collect()),
                [*factor; 2],
                [columns, rows],
            )?;
        }

        let [left, right] = factors;
        if left.columns != right.rows || [left.rows, right.columns] != sizes {
            return Ok(None);
        }
        self.push(Operation::Product, factors, sizes).map(Some)
    }

    /// An operator that only moves elements. Its own kernel tells where to, by moving their places.
    fn rearrangement(
        &mut self,
        parts: &Parts,
        member: usize,
        matrices: &[Matrix],
        sizes: [usize; 2],
    ) -> Result<Matrix> {
        let arguments = parts.arguments(member);
        let count = parts
            .op(member)
            .positions_of(Role::Data, arguments.len())
            .count();
        let sources: Vec<Matrix> = arguments[..count]
            .iter()
            .map(|&variable| matrices[variable])
            .collect();
        let places: Vec<Vec<u32>> = sources
            .iter()
            .map(|source| source.places().map(|at| at as u32).collect())
            .collect();

        let mut operands: Vec<&[u8]> = places.iter().map(|places| cast_slice(places)).collect();
        let mut kernel = parts.kernel(member, &operands)?;
        let indices = arguments[count..]
            .iter()
            .filter_map(|&variable| parts.node.operand(variable));
        operands.extend(indices.map(|operand| operand.bytes));
        let mut moved = vec![0u32; sizes[0] * sizes[1]];
        kernel.run_into(
            Args::new(&operands, &Workers::default()),
            &mut [cast_slice_mut(&mut moved)],
        )?;

        let varying = sources
            .iter()
            .find(|source| !source.is_constant)
            .unwrap_or(&sources[0]);
        self.push(
            Operation::Pick(moved.into_iter().map(|at| at as usize).collect()),
            [*varying; 2],
            sizes,
        )
    }
}

impl Instruction {
    #[inline(never)]
    fn run_once(&self, registers: &mut [Row]) -> Result {
        self.run(registers)
    }

    #[inline(always)]
    fn run(&self, registers: &mut [Row]) -> Result {
        let (earlier, rest) = registers.split_at_mut(self.result.first);
        let y = &mut rest[..self.result.rows];
        let a = self.operands[0].of(earlier);
        let b = self.operands[1].of(earlier);

        match &self.operation {
            Operation::Product => {
                for (y, a) in y.iter_mut().zip(a) {
                    let mut sums = [0.0; LANES];
                    for (factor, b) in a.iter().zip(b) {
                        sums = std::array::from_fn(|lane| sums[lane] + factor * b[lane]);
                    }
                    *y = sums;
                }
            }
            Operation::Add => each_lane([a, b], y, |a, b| a + b),
            Operation::Sub => each_lane([a, b], y, |a, b| a - b),
            Operation::Mul => each_lane([a, b], y, |a, b| a * b),
            Operation::Div => each_lane([a, b], y, |a, b| a / b),
            Operation::Spread => {
                for (y, a) in y.iter_mut().zip(a) {
                    *y = [a[0]; LANES];
                }
            }
            Operation::Map(function) => {
                return function.apply([cast_slice(a), &[], &[]], cast_slice_mut(y));
            }
            Operation::Pick(places) => {
                let elements = earlier.as_flattened();
                let (last, others) = (
                    self.result.columns - 1,
                    places.chunks_exact(self.result.columns),
                );
                for (y, places) in y.iter_mut().zip(others) {
                    // A row that is stored whole can be loaded again without a wait.
                    *y = std::array::from_fn(|lane| elements[places[lane.min(last)]]);
                }
            }
        }
        Ok(())
    }
}

/// An operand of one row stands for all rows.
#[inline(always)]
fn each_lane([a, b]: [&[Row]; 2], y: &mut [Row], function: impl Fn(f32, f32) -> f32) {
    for (row, y) in y.iter_mut().enumerate() {
        let a = a[row.min(a.len() - 1)];
        let b = b[row.min(b.len() - 1)];
        *y = std::array::from_fn(|lane| function(a[lane], b[lane]));
    }
}

#[inline(always)]
fn load(elements: &[f32], matrix: Matrix, registers: &mut [Row]) {
    for (row, register) in registers[matrix.first..][..matrix.rows]
        .iter_mut()
        .enumerate()
    {
        let rest = &elements[row * matrix.columns..];
        *register = match rest.first_chunk() {
            Some(whole) => *whole,
            None if matrix.columns == 1 => [rest[0]; LANES],
            None => std::array::from_fn(|lane| rest[lane.min(rest.len() - 1)]),
        };
    }
}

/// Where there is room, a row is stored whole, and the next writes over its spare lanes.
#[inline(always)]
fn store(rows: &[Row], columns: usize, y: &mut [f32]) {
    for (index, row) in rows.iter().enumerate() {
        let rest = &mut y[index * columns..];
        match rest.first_chunk_mut() {
            Some(whole) => *whole = *row,
            None if columns == 1 => rest[0] = row[0],
            None => rest[..columns].copy_from_slice(&row[..columns]),
        }
    }
}
