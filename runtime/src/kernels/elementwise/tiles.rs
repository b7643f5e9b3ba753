//! Runs a formula tile by tile, so that its intermediate values never leave the first-level cache.

use super::formula::Formula;
use super::{Function, function};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::kernels::walk::{self, Axes, Axis, broadcast_strides, strides};
use crate::kernels::{Args, Node, count};
use crate::tensor::{Layout, element_size};

/// Elements in a tile.
const TILE: usize = 512;

/// Where a tile lies, and the size of its elements.
#[derive(Clone, Copy)]
enum Tile {
    Operand(usize, usize),
    /// At an offset in the scratch space.
    Register(usize, usize),
    Result(usize, usize),
}

struct Instruction {
    function: Box<dyn Function>,
    sources: [Tile; 3],
    target: Tile,
}

/// Repeats an operand's elements into a register.
struct Broadcast {
    operand: usize,
    register: usize,
    size: usize,
    outer: Axes,
    inner: Axis,
    /// Whether all tiles are the same.
    is_periodic: bool,
    is_constant: bool,
}

/// Computes the results that have one shape. Each term is computed at that shape, even if its own is smaller.
pub(super) struct Pass {
    count: usize,
    broadcasts: Vec<Broadcast>,
    instructions: Vec<Instruction>,
    scratch: Buffer,
    has_run: bool,
}

impl Pass {
    pub fn new(formula: &Formula, layouts: &[Layout], shape: &[usize], node: &Node) -> Result<Self> {
        let count = count(shape);
        let result_of = |variable| {
            formula
                .results
                .iter()
                .position(|&result| result == variable && layouts[result].shape[..] == *shape)
        };
        // The last term that needs each variable; none for those that this pass can skip.
        let mut last_use: Vec<_> = (0..layouts.len()).map(|at| result_of(at).map(|_| usize::MAX)).collect();
        for (variable, term) in (formula.operands..layouts.len()).zip(&formula.terms).rev() {
            if last_use[variable].is_some() {
                term.arguments.iter().for_each(|&argument| _ = last_use[argument].get_or_insert(variable));
            }
        }

        let sizes: Vec<_> = layouts.iter().map(|layout| element_size(layout.dtype)).collect();
        let register_size = (count.min(TILE) * sizes.iter().max().unwrap_or(&1)).next_multiple_of(64);
        let (mut scratch_size, mut free) = (0, Vec::new());
        let mut allocate = |free: &mut Vec<usize>| {
            free.pop().unwrap_or_else(|| {
                scratch_size += register_size;
                scratch_size - register_size
            })
        };
        let mut tiles: Vec<_> = sizes.iter().enumerate().map(|(at, &size)| Tile::Operand(at, size)).collect();
        let mut broadcasts = Vec::new();
        for operand in
            (0..formula.operands).filter(|&at| last_use[at].is_some() && layouts[at].count() != count)
        {
            let register = allocate(&mut free);
            tiles[operand] = Tile::Register(register, sizes[operand]);
            broadcasts.push(Broadcast::new(node, operand, register, shape));
        }

        let mut instructions = Vec::with_capacity(formula.terms.len());
        for (variable, term) in (formula.operands..).zip(&formula.terms) {
            if last_use[variable].is_none() {
                continue;
            }
            tiles[variable] = match result_of(variable) {
                Some(result) => Tile::Result(result, sizes[variable]),
                None => Tile::Register(allocate(&mut free), sizes[variable]),
            };
            instructions.push(Instruction {
                function: function(&term.op, term.dtype(layouts), node.resources.simd)?,
                sources: [0, 1, 2]
                    .map(|at| term.arguments.get(at).map_or(Tile::NONE, |&source| tiles[source])),
                target: tiles[variable],
            });
            for &argument in term.arguments.iter().filter(|&&at| at >= formula.operands) {
                if let Tile::Register(register, _) = tiles[argument]
                    && last_use[argument].take_if(|user| *user == variable).is_some()
                {
                    free.push(register);
                }
            }
        }
        Ok(Self {
            count,
            broadcasts,
            instructions,
            scratch: node.scratch::<u8>(scratch_size)?,
            has_run: false,
        })
    }

    pub fn run(&mut self, x: Args, y: &mut [&mut [u8]]) -> Result {
        let scratch = &mut *self.scratch;
        let mut start = 0;
        while start < self.count {
            let length = TILE.min(self.count - start);
            for broadcast in &self.broadcasts {
                let is_ready = broadcast.is_periodic && (start > 0 || broadcast.is_constant && self.has_run);
                if !is_ready {
                    let register = &mut scratch[broadcast.register..][..length * broadcast.size];
                    broadcast.fill(x.bytes(broadcast.operand), start, register);
                }
            }
            self.has_run = true;
            for instruction in &self.instructions {
                instruction.run(x, scratch, y, start, length)?;
            }
            start += length;
        }
        Ok(())
    }
}

impl Tile {
    const NONE: Self = Self::Register(0, 0);
}

impl Instruction {
    #[inline(always)]
    fn run(&self, x: Args, scratch: &mut [u8], y: &mut [&mut [u8]], start: usize, length: usize) -> Result {
        // The target is borrowed apart from all else, which leaves the scratch space in two pieces.
        let (mut result, target, below, above): (&mut [u8], &mut [u8], &[u8], &[u8]);
        result = &mut [];
        match self.target {
            Tile::Register(offset, size) => {
                let (before, rest) = scratch.split_at_mut(offset);
                let (register, after) = rest.split_at_mut(length * size);
                (target, below, above) = (register, before, after);
            }
            Tile::Result(index, size) | Tile::Operand(index, size) => {
                result = std::mem::take(&mut y[index]);
                (target, below, above) = (&mut result[start * size..][..length * size], scratch, &[]);
            }
        }
        let above_start = below.len() + target.len();
        let source = |tile| match tile {
            Tile::Operand(index, size) => &x.bytes(index)[start * size..][..length * size],
            Tile::Result(index, size) => &y[index][start * size..][..length * size],
            Tile::Register(offset, size) if offset + length * size <= below.len() => {
                &below[offset..][..length * size]
            }
            Tile::Register(offset, size) => &above[offset - above_start..][..length * size],
        };
        let [a, b, c] = self.sources;
        let outcome = self.function.apply([source(a), source(b), source(c)], target);
        if let Tile::Result(index, _) = self.target {
            y[index] = result;
        }
        outcome
    }
}

impl Broadcast {
    fn new(node: &Node, operand: usize, register: usize, shape: &[usize]) -> Self {
        let from = broadcast_strides(node.shape(operand), shape.len(), 1);
        let mut outer = walk::axes(shape, &from, &strides(shape, 1));
        let inner = outer.pop().unwrap_or(Axis::ONCE);
        let repeats_row = outer.iter().all(|axis| axis.from == 0) && TILE.is_multiple_of(inner.count);
        let is_periodic = count(shape) <= TILE || node.count(operand) == 1 || repeats_row;
        let is_constant = node.operand(operand).is_some_and(|operand| operand.constant.is_some());
        Self {
            operand,
            register,
            size: element_size(node.dtype(operand)),
            outer,
            inner,
            is_periodic,
            is_constant,
        }
    }

    /// Fills `register` with the elements from position `start` of the broadcast operand.
    fn fill(&self, source: &[u8], start: usize, mut register: &mut [u8]) {
        if source.len() == self.size {
            return walk::fill(register, source);
        }
        let (mut row, mut column) = (start / self.inner.count, start % self.inner.count);
        while !register.is_empty() {
            let (first, _) = self.outer.iter().rev().fold((0, row), |(offset, rest), axis| {
                (offset + rest % axis.count * axis.from as usize, rest / axis.count)
            });
            let part;
            (part, register) =
                register.split_at_mut(register.len().min((self.inner.count - column) * self.size));
            if self.inner.from == 0 {
                walk::fill(part, &source[first * self.size..][..self.size]);
            } else {
                part.copy_from_slice(&source[(first + column) * self.size..][..part.len()]);
            }
            (row, column) = (row + 1, 0);
        }
    }
}
