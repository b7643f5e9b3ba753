//! Strided iteration: the one loop nest behind slices, transposes, broadcasts and reductions.

use smallvec::SmallVec;

use crate::buffer::{cast, cast_mut};

pub(super) type Strides = SmallVec<[isize; 6]>;

/// The row-major strides of `shape`, for elements of `size`.
pub(super) fn strides(shape: &[usize], size: usize) -> Strides {
    let mut strides = Strides::from_elem(size as isize, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis] as isize;
    }
    strides
}

/// The strides with which `shape` is read when it is broadcast to `rank` axes.
pub(super) fn broadcast_strides(shape: &[usize], rank: usize, size: usize) -> Strides {
    broadcast(shape, &strides(shape, size), rank)
}

/// The same for a tensor that has the given strides.
pub(super) fn broadcast(shape: &[usize], strides: &[isize], rank: usize) -> Strides {
    let own = shape
        .iter()
        .zip(strides)
        .map(|(&size, &stride)| if size == 1 { 0 } else { stride });
    std::iter::repeat_n(0, rank.saturating_sub(shape.len()))
        .chain(own)
        .collect()
}

/// One loop, with its steps in the source and in the destination.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Axis {
    pub count: usize,
    pub from: isize,
    pub to: isize,
}

impl Axis {
    pub const ONCE: Self = Self {
        count: 1,
        from: 0,
        to: 0,
    };

    #[inline(always)]
    fn advance(self, (from, to): (usize, usize), steps: usize) -> (usize, usize) {
        (
            from.wrapping_add_signed(self.from * steps as isize),
            to.wrapping_add_signed(self.to * steps as isize),
        )
    }
}

pub(super) type Axes = SmallVec<[Axis; 4]>;

/// The loops over `shape`, outermost first, with those that continue one another merged.
pub(super) fn axes(shape: &[usize], from: &[isize], to: &[isize]) -> Axes {
    let mut axes = Axes::new();
    for ((&count, &from), &to) in shape
        .iter()
        .zip(from)
        .zip(to)
        .filter(|((count, _), _)| **count != 1)
    {
        match axes.last_mut() {
            Some(outer)
                if (outer.from, outer.to) == (from * count as isize, to * count as isize) =>
            {
                *outer = Axis {
                    count: outer.count * count,
                    from,
                    to,
                };
            }
            _ => axes.push(Axis { count, from, to }),
        }
    }

    // One loop of no rounds, so that nothing is visited.
    if shape.contains(&0) {
        axes = Axes::from_elem(
            Axis {
                count: 0,
                ..Axis::ONCE
            },
            1,
        );
    }
    axes
}

/// Calls `visit` with the source and destination offsets of each point of the loop nest.
pub(super) fn for_each_offset(
    axes: &[Axis],
    start: (usize, usize),
    visit: &mut dyn FnMut(usize, usize),
) {
    match axes {
        [] => visit(start.0, start.1),
        [axis, inner @ ..] => {
            for step in 0..axis.count {
                for_each_offset(inner, axis.advance(start, step), visit);
            }
        }
    }
}

/// A strided copy, in bytes.
#[derive(Clone)]
pub(super) struct Walk {
    outer: Axes,
    /// The two innermost loops, which are tiled if they transpose.
    plane: [Axis; 2],
    /// The bytes that are adjacent on both sides.
    run: usize,
    element_size: usize,
}

impl Walk {
    pub fn new(shape: &[usize], from: &[isize], to: &[isize], element_size: usize) -> Self {
        let mut outer = axes(shape, from, to);

        // An innermost loop that is dense on both sides is one longer run.
        let unit = element_size as isize;
        let mut run = element_size;
        if let Some(&last) = outer
            .last()
            .filter(|last| (last.from, last.to) == (unit, unit))
        {
            run *= last.count;
            outer.pop();
        }

        let inner = outer.pop().unwrap_or(Axis::ONCE);
        // Pairing the loop that writes in order with the one that reads in order uses whole cache
        // lines.
        let partner = outer
            .iter()
            .position(|axis| axis.from == run as isize)
            .or(outer.len().checked_sub(1));
        let partner = match partner {
            Some(index) => outer.remove(index),
            None => Axis::ONCE,
        };

        Self {
            plane: [partner, inner],
            outer,
            run,
            element_size,
        }
    }

    /// Reads with the strides `from`, and writes a whole tensor of `shape`.
    pub fn gathering(shape: &[usize], from: &[isize], element_size: usize) -> Self {
        Self::new(shape, from, &strides(shape, element_size), element_size)
    }

    /// Reads a whole tensor of `shape`, and writes with the strides `to`.
    pub fn scattering(shape: &[usize], to: &[isize], element_size: usize) -> Self {
        Self::new(shape, &strides(shape, element_size), to, element_size)
    }

    /// Whether this copies one run of bytes, so that a view can stand for it.
    pub fn is_contiguous(&self) -> bool {
        self.plane[1].count == 1
    }

    /// Visits each run of bytes that a copy to the offset `to` writes.
    pub fn for_each_target(&self, to: usize, visit: &mut dyn FnMut(std::ops::Range<usize>)) {
        for_each_offset(&self.outer, (0, to), &mut |from, to| {
            for_each_offset(&self.plane, (from, to), &mut |_, to| {
                visit(to..to + self.run)
            });
        });
    }

    #[inline]
    pub fn copy(&self, source: &[u8], from: usize, target: &mut [u8], to: usize) {
        if self.is_contiguous() {
            return target[to..][..self.run].copy_from_slice(&source[from..][..self.run]);
        }

        let plane = match self.run {
            1 => Self::copy_plane::<1>,
            2 => Self::copy_plane::<2>,
            4 if self.transposes_words() => Self::transpose_plane,
            4 => Self::copy_plane::<4>,
            8 => Self::copy_plane::<8>,
            _ => Self::copy_plane::<0>,
        };
        for_each_offset(&self.outer, (from, to), &mut |from, to| {
            plane(self, source, target, (from, to))
        });
    }

    fn transposes_words(&self) -> bool {
        let [rows, columns] = self.plane;
        self.element_size == 4
            && rows.from == 4
            && columns.to == 4
            && columns.from > 0
            && rows.to > 0
    }

    fn transpose_plane(&self, source: &[u8], target: &mut [u8], (from, to): (usize, usize)) {
        let [rows, columns] = self.plane;
        let source = cast(&source[from..]);
        let target = cast_mut(&mut target[to..]);
        transpose(
            source,
            columns.from as usize / 4,
            target,
            rows.to as usize / 4,
            [columns.count, rows.count],
        );
    }

    /// `RUN` is the length of a run if that is a common one, which then is a single move, or else
    /// 0.
    fn copy_plane<const RUN: usize>(
        &self,
        source: &[u8],
        target: &mut [u8],
        start: (usize, usize),
    ) {
        const TILE: usize = 32;
        let [rows, columns] = self.plane;
        let run = if RUN == 0 { self.run } else { RUN };

        // A transposing copy goes in bands, so that the lines that it reads stay in the cache.
        let tile = if rows.from == run as isize {
            TILE
        } else {
            columns.count
        };

        let mut first = 0;
        while first < columns.count {
            let width = tile.min(columns.count - first);
            for row in 0..rows.count {
                let mut at = rows.advance(columns.advance(start, first), row);
                for _ in 0..width {
                    target[at.1..at.1 + run].copy_from_slice(&source[at.0..at.0 + run]);
                    at = columns.advance(at, 1);
                }
            }
            first += width;
        }
    }
}

/// Turns `rows` by `columns` words around, in squares that the compiler does with vector shuffles.
pub(super) fn transpose(
    source: &[f32],
    from: usize,
    target: &mut [f32],
    to: usize,
    [rows, columns]: [usize; 2],
) {
    const SIDE: usize = 4;
    /// Columns that are done for all rows before the next, so that the lines written stay in the
    /// cache.
    const BAND: usize = 64;

    let whole_rows = rows / SIDE * SIDE;
    let whole_columns = columns / SIDE * SIDE;
    for band in (0..whole_columns).step_by(BAND) {
        let width = BAND.min(whole_columns - band);
        for row in (0..whole_rows).step_by(SIDE) {
            let line = |at: usize| {
                source[(row + at) * from + band..][..width]
                    .as_chunks::<SIDE>()
                    .0
            };
            let squares = line(0).iter().zip(line(1)).zip(line(2)).zip(line(3));
            for (square, (((&a, &b), &c), &d)) in squares.enumerate() {
                let target = &mut target[(band + square * SIDE) * to + row..];
                for at in 0..SIDE {
                    target[at * to..at * to + SIDE].copy_from_slice(&[a[at], b[at], c[at], d[at]]);
                }
            }
        }
    }

    // The edges that whole squares leave over.
    for row in 0..rows {
        let first = if row < whole_rows { whole_columns } else { 0 };
        for column in first..columns {
            target[column * to + row] = source[row * from + column];
        }
    }
}

/// Repeats `element` all over `target`, which is aligned for it.
#[inline]
pub(super) fn fill(target: &mut [u8], element: &[u8]) {
    match element.len() {
        1 => target.fill(element[0]),
        4 if target.len() < 1024 || element != [0; 4] => {
            cast_mut::<u32>(target).fill(bytemuck::pod_read_unaligned(element));
        }
        _ if element.iter().all(|&byte| byte == 0) => target.fill(0),
        size => {
            for slot in target.chunks_exact_mut(size) {
                slot.copy_from_slice(element);
            }
        }
    }
}
