//! Runs a formula tile by tile, so that its intermediate values never leave the first-level cache.

use std::ops::Range;

use super::Function;
use super::formula::Formula;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::kernels::walk::{self, Axes, Axis, broadcast_strides, strides};
use crate::kernels::{Args, Node, count};
use crate::tensor::{Layout, element_size};

/// Elements in a tile.
const TILE: usize = 512;
/// The elements that a thread takes at a time, and the scratch space that it has on its stack.
const PART: usize = 32 * TILE;
const PART_SCRATCH: usize = 16 << 10;

/// Where a tile lies, and the size of its elements.
#[derive(Clone, Copy)]
enum Tile {
    None,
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

/// Computes the results that have one shape. Each term is computed at that shape, even if its own
/// is smaller.
pub(super) struct Pass {
    tiling: Tiling,
    scratch: Buffer,
    has_run: bool,
}

struct Tiling {
    count: usize,
    broadcasts: Vec<Broadcast>,
    instructions: Vec<Instruction>,
}

/// The last term that needs each variable, or `None` if a pass with these results can skip it.
fn last_uses(formula: &Formula, is_result: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let count = formula.operands + formula.terms.len();
    let mut last_use = vec![None; count];
    for variable in (0..count).filter(|&variable| is_result(variable)) {
        last_use[variable] = Some(usize::MAX);
    }

    // Going backward, the first use that is met is the last one.
    for (variable, term) in (formula.operands..count).zip(&formula.terms).rev() {
        if last_use[variable].is_some() {
            for &argument in &term.arguments {
                last_use[argument].get_or_insert(variable);
            }
        }
    }
    last_use
}

impl Pass {
    pub fn new(
        formula: &Formula,
        layouts: &[Layout],
        shape: &[usize],
        node: &Node,
    ) -> Result<Self> {
        let count = count(shape);
        let result_of = |variable| {
            formula
                .results
                .iter()
                .position(|&result| result == variable && layouts[result].shape[..] == *shape)
        };
        let mut last_use = last_uses(formula, |variable| result_of(variable).is_some());

        let sizes: Vec<_> = layouts
            .iter()
            .map(|layout| element_size(layout.dtype))
            .collect();
        let register_size =
            (count.min(TILE) * sizes.iter().max().unwrap_or(&1)).next_multiple_of(64);
        let mut scratch_size = 0;
        let mut free = Vec::new();
        let mut allocate = |free: &mut Vec<usize>| {
            free.pop().unwrap_or_else(|| {
                scratch_size += register_size;
                scratch_size - register_size
            })
        };

        // Operands are read in place, unless they must be repeated to the shape of the pass.
        let mut tiles: Vec<_> = sizes
            .iter()
            .enumerate()
            .map(|(at, &size)| Tile::Operand(at, size))
            .collect();
        let mut broadcasts = Vec::new();
        for operand in (0..formula.operands)
            .filter(|&at| last_use[at].is_some() && layouts[at].count() != count)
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
                function: term.function(layouts, node.resources.simd)?,
                sources: [0, 1, 2].map(|at| match term.arguments.get(at) {
                    Some(&source) => tiles[source],
                    None => Tile::None,
                }),
                target: tiles[variable],
            });

            // A register is free once the last term that reads it has been placed.
            for &argument in term.arguments.iter().filter(|&&at| at >= formula.operands) {
                if let Tile::Register(register, _) = tiles[argument]
                    && last_use[argument]
                        .take_if(|user| *user == variable)
                        .is_some()
                {
                    free.push(register);
                }
            }
        }

        Ok(Self {
            tiling: Tiling {
                count,
                broadcasts,
                instructions,
            },
            scratch: node.scratch::<u8>(scratch_size)?,
            has_run: false,
        })
    }

    #[inline]
    pub fn run(&mut self, x: Args, y: &mut [&mut [u8]]) -> Result {
        let Self {
            tiling, scratch, ..
        } = self;
        let may_share =
            tiling.count >= 2 * PART && scratch.len() <= PART_SCRATCH && x.workers.count() > 1;

        // Each thread has its registers on its own stack.
        if may_share && let [y] = y {
            let size = y.len() / tiling.count;
            return x.workers.try_parts(y, PART * size, &|part, y| {
                let scratch = &mut [0u64; PART_SCRATCH / 8];
                let range = part * PART..part * PART + y.len() / size;
                tiling.run(x, bytemuck::cast_slice_mut(scratch), &mut [y], range, false)
            });
        }

        let has_run = std::mem::replace(&mut self.has_run, true);
        tiling.run(x, scratch, y, 0..tiling.count, has_run)
    }
}

impl Tiling {
    /// `y` holds only `range` of each result. With `has_run`, `scratch` is as an earlier run left
    /// it.
    fn run(
        &self,
        x: Args,
        scratch: &mut [u8],
        y: &mut [&mut [u8]],
        range: Range<usize>,
        has_run: bool,
    ) -> Result {
        let mut span = Span {
            start: range.start,
            done: 0,
            length: 0,
        };

        while span.start < range.end {
            span.length = TILE.min(range.end - span.start);
            for broadcast in &self.broadcasts {
                // A register that is the same for all tiles is filled once, and a constant one once
                // for good.
                let is_ready =
                    broadcast.is_periodic && (span.done > 0 || broadcast.is_constant && has_run);
                if !is_ready {
                    let register =
                        &mut scratch[broadcast.register..][..span.length * broadcast.size];
                    broadcast.fill(x.bytes(broadcast.operand), span.start, register);
                }
            }

            for instruction in &self.instructions {
                instruction.run(x, scratch, y, span)?;
            }
            x.workers.poll_seldom(span.done / TILE)?;
            span.start += TILE;
            span.done += TILE;
        }
        Ok(())
    }
}

/// The present tile: where it starts in the operands and in the results, and its elements.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    done: usize,
    length: usize,
}

/// All but the target of an instruction, which may cut the scratch space in two.
struct Readable<'a> {
    x: Args<'a>,
    y: &'a [&'a mut [u8]],
    below: &'a [u8],
    above: &'a [u8],
    above_start: usize,
}

impl<'a> Readable<'a> {
    #[inline(always)]
    fn get(&self, tile: Tile, span: Span) -> &'a [u8] {
        let Span {
            start,
            done,
            length,
        } = span;
        match tile {
            Tile::None => &[],
            Tile::Operand(index, size) => &self.x.bytes(index)[start * size..][..length * size],
            Tile::Result(index, size) => &self.y[index][done * size..][..length * size],
            Tile::Register(offset, size) if offset < self.below.len() => {
                &self.below[offset..][..length * size]
            }
            Tile::Register(offset, size) => {
                &self.above[offset - self.above_start..][..length * size]
            }
        }
    }
}

impl Instruction {
    #[inline(always)]
    fn run(&self, x: Args, scratch: &mut [u8], y: &mut [&mut [u8]], span: Span) -> Result {
        match self.target {
            Tile::Register(offset, size) => {
                let (below, rest) = scratch.split_at_mut(offset);
                let (target, above) = rest.split_at_mut(span.length * size);
                self.apply(
                    Readable {
                        x,
                        y,
                        below,
                        above,
                        above_start: offset + target.len(),
                    },
                    span,
                    target,
                )
            }
            Tile::Result(index, size) => {
                // It is taken out of `y` meanwhile, so that the other results can be read.
                let result = std::mem::take(&mut y[index]);
                let target = &mut result[span.done * size..][..span.length * size];
                let outcome = self.apply(
                    Readable {
                        x,
                        y,
                        below: scratch,
                        above: &[],
                        above_start: 0,
                    },
                    span,
                    target,
                );
                y[index] = result;
                outcome
            }
            Tile::None | Tile::Operand(..) => unreachable!("operands are not written"),
        }
    }

    #[inline(always)]
    fn apply(&self, readable: Readable, span: Span, target: &mut [u8]) -> Result {
        let [a, b, c] = self.sources;
        self.function.apply(
            [
                readable.get(a, span),
                readable.get(b, span),
                readable.get(c, span),
            ],
            target,
        )
    }
}

impl Broadcast {
    fn new(node: &Node, operand: usize, register: usize, shape: &[usize]) -> Self {
        let from = broadcast_strides(node.shape(operand), shape.len(), 1);
        let mut outer = walk::axes(shape, &from, &strides(shape, 1));
        let inner = outer.pop().unwrap_or(Axis::ONCE);

        let repeats_row =
            outer.iter().all(|axis| axis.from == 0) && TILE.is_multiple_of(inner.count);
        let is_periodic = count(shape) <= TILE || node.count(operand) == 1 || repeats_row;
        let is_constant = node.is_constant(operand);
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

        let mut row = start / self.inner.count;
        let mut column = start % self.inner.count;
        while !register.is_empty() {
            // The row's number has a digit for each outer axis.
            let mut first = 0;
            let mut rest = row;
            for axis in self.outer.iter().rev() {
                first += rest % axis.count * axis.from as usize;
                rest /= axis.count;
            }
            let part;
            (part, register) =
                register.split_at_mut(register.len().min((self.inner.count - column) * self.size));
            if self.inner.from == 0 {
                walk::fill(part, &source[first * self.size..][..self.size]);
            } else {
                part.copy_from_slice(&source[(first + column) * self.size..][..part.len()]);
            }
            row += 1;
            column = 0;
        }
    }
}
