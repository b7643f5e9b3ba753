//! Reference-counted blocks of memory that are reused rather than freed.

use crate::buffer::Buffer;
use crate::error::{Result, ensure};
use crate::program::{ABSENT, ValueId};

pub(super) type BlockId = u32;

/// Sizes are rounded up to one of this many steps between two powers of two.
const STEP_BITS: u32 = 2;
const SMALLEST: usize = 64;
/// From this size on, a tensor may take a block that is so many times too large.
const LARGE: usize = 32 << 10;
const MOST_WASTE: usize = 16;

pub(super) struct Block {
    pub buffer: Buffer,
    pub users: u32,
    pub class: u32,
    /// The variable that was last read with this block, and may still hold it.
    pub variable: ValueId,
}

#[derive(Default)]
pub(super) struct Pool {
    pub blocks: Vec<Block>,
    /// For each size class, the blocks without a user. The last one is likeliest to be in the
    /// cache.
    free: Vec<Vec<BlockId>>,
    /// Blocks whose memory was given back.
    hollow: Vec<BlockId>,
    /// The bytes in all blocks, and in the kernels' scratch space.
    pub used: usize,
    pub limit: usize,
}

/// The class of a size, and the capacity of that class.
#[inline]
fn classify(size: usize) -> (u32, usize) {
    let last = size.max(SMALLEST) - 1;

    // The top bits of the size pick the step, as the mantissa of a small float would.
    let shift = last.ilog2() - STEP_BITS;
    let steps = (last >> shift) + 1;
    ((shift << STEP_BITS) + steps as u32, steps << shift)
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub fn available(&self) -> usize {
        self.limit.saturating_sub(self.used)
    }

    /// A block of at least `size` bytes, with whatever it held before.
    ///
    /// `class` starts as 0, and remembers what was given, so that each run asks for the same
    /// blocks.
    #[inline]
    pub fn acquire(&mut self, size: usize, class: &mut u32) -> Result<BlockId> {
        let id = match self.free.get_mut(*class as usize).and_then(Vec::pop) {
            Some(id) => id,
            None => self.find(size)?,
        };
        let block = &mut self.blocks[id as usize];
        block.users = 1;
        *class = block.class;
        Ok(id)
    }

    /// A large tensor takes a larger block rather than a new one, since fewer blocks stay in the
    /// cache.
    #[cold]
    fn find(&mut self, size: usize) -> Result<BlockId> {
        let (class, capacity) = classify(size);
        let classes = if size < LARGE {
            1
        } else {
            1 + (MOST_WASTE.ilog2() << STEP_BITS) as usize
        };
        let free = self
            .free
            .iter_mut()
            .skip(class as usize)
            .take(classes)
            .find_map(Vec::pop);
        match free {
            Some(id) => Ok(id),
            None => self.allocate(class, capacity),
        }
    }

    fn allocate(&mut self, class: u32, capacity: usize) -> Result<BlockId> {
        if capacity > self.available() {
            self.trim();
        }

        let limit = self.limit;
        ensure!(
            capacity <= self.available(),
            OutOfMemory,
            "{capacity} more bytes exceed the memory limit of {limit}"
        );

        let block = Block {
            buffer: Buffer::zeroed(capacity)?,
            users: 0,
            variable: ABSENT,
            class,
        };
        self.used += capacity;
        self.free
            .resize_with(self.free.len().max(class as usize + 1), Vec::new);

        if let Some(id) = self.hollow.pop() {
            self.blocks[id as usize] = block;
            return Ok(id);
        }
        self.blocks.push(block);
        Ok(self.blocks.len() as BlockId - 1)
    }

    /// Gives back the memory of all free blocks.
    pub fn trim(&mut self) {
        for class in 0..self.free.len() {
            self.give_back(class);
        }
    }

    /// Learns that a value which had a block of `class` now has `size`. Blocks that are too small
    /// for it are likely so for their other users too, and would pile up as tensors grow.
    pub fn outgrow(&mut self, class: u32, size: usize) {
        if size >= LARGE && classify(size).0 > class && (class as usize) < self.free.len() {
            self.give_back(class as usize);
        }
    }

    fn give_back(&mut self, class: usize) {
        for id in self.free[class].drain(..) {
            self.used -= std::mem::take(&mut self.blocks[id as usize].buffer).len();
            self.hollow.push(id);
        }
    }

    #[inline]
    pub fn retain(&mut self, id: BlockId) {
        self.blocks[id as usize].users += 1;
    }

    #[inline]
    pub fn release(&mut self, id: BlockId) {
        let block = &mut self.blocks[id as usize];
        block.users -= 1;
        if block.users == 0 {
            self.free[block.class as usize].push(id);
        }
    }

    #[inline]
    pub fn is_shared(&self, id: BlockId) -> bool {
        self.blocks[id as usize].users > 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_tensors_leave_no_small_blocks_behind() {
        let mut pool = Pool::new(usize::MAX);
        let mut class = 0;
        for size in (1..=40).map(|step| step * LARGE) {
            pool.outgrow(std::mem::take(&mut class), size);
            let id = pool.acquire(size, &mut class).unwrap();
            pool.release(id);
            assert!(pool.used <= size + size / 4);
        }
    }

    #[test]
    fn a_class_has_one_capacity_that_wastes_at_most_a_quarter() {
        for size in SMALLEST..5000 {
            let (class, capacity) = classify(size);
            let (next_class, next_capacity) = classify(size + 1);
            assert!((size..=size + size / 4).contains(&capacity));
            assert_eq!(class.cmp(&next_class), capacity.cmp(&next_capacity));
        }
    }
}
