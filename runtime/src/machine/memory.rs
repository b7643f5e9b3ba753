//! The contents of all values.
//!
//! A value of up to 8 bytes is a word. A larger one is a range of the file, or of a block that it
//! may share with others. Sharing makes reshapes, slices and loop-carried moves free; a block is
//! written only while it has one user.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::pool::{Block, BlockId, Pool};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::program::ValueId;
use crate::tensor::Layout;

const WORD: usize = size_of::<u64>();

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// In the value's word, or nowhere if the value is dead.
    Word,
    File {
        offset: usize,
    },
    Block {
        id: BlockId,
        offset: usize,
    },
}

pub(super) struct Value {
    pub word: u64,
    pub size: usize,
    place: Place,
    /// That of its last block.
    class: u32,
    /// Values with equal stamps have equal layouts, which spares a loop from comparing them.
    pub stamp: u64,
    pub layout: Layout,
}

pub(super) struct Memory {
    pub values: Vec<Value>,
    pub pool: Pool,
    last_stamp: u64,
}

/// The memory of a value, taken out so that a kernel can write it while it reads the others.
pub(super) struct Loan {
    word: u64,
    buffer: Buffer,
    offset: usize,
    size: usize,
}

impl Loan {
    #[inline(always)]
    pub fn bytes(&mut self) -> &mut [u8] {
        if self.size <= WORD {
            &mut bytemuck::bytes_of_mut(&mut self.word)[..self.size]
        } else {
            self.buffer.part_mut(self.offset, self.size)
        }
    }
}

impl std::ops::Index<ValueId> for Memory {
    type Output = Value;

    #[inline(always)]
    fn index(&self, id: ValueId) -> &Value {
        &self.values[id as usize]
    }
}

impl std::ops::IndexMut<ValueId> for Memory {
    #[inline(always)]
    fn index_mut(&mut self, id: ValueId) -> &mut Value {
        &mut self.values[id as usize]
    }
}

impl Memory {
    /// All values start empty.
    pub fn new(dtypes: impl Iterator<Item = DType>, limit: usize) -> Self {
        let empty = |(dtype, stamp)| Value {
            word: 0,
            size: 0,
            place: Place::Word,
            class: 0,
            stamp,
            layout: Layout {
                dtype,
                shape: smallvec![0],
            },
        };
        let values: Vec<_> = dtypes.zip(0..).map(empty).collect();
        Self {
            last_stamp: values.len() as u64,
            values,
            pool: Pool::new(limit),
        }
    }

    /// Drops the contents.
    pub fn set_layout(&mut self, id: ValueId, layout: Layout) {
        let class = match self[id].place {
            Place::Block { id, .. } => self.pool.blocks[id as usize].class,
            _ => self[id].class,
        };
        self.release(id);
        self.pool.outgrow(class, layout.byte_count());
        self.last_stamp += 1;
        self[id] = Value {
            word: 0,
            size: layout.byte_count(),
            place: Place::Word,
            class: 0,
            stamp: self.last_stamp,
            layout,
        };
    }

    #[inline(always)]
    pub fn bytes<'a>(&'a self, id: ValueId, file: &'a [u8]) -> &'a [u8] {
        let value = &self[id];
        match value.place {
            Place::Word => &bytemuck::bytes_of(&value.word)[..value.size.min(WORD)],
            Place::File { offset } => &file[offset..][..value.size],
            Place::Block { id, offset } => self.pool.blocks[id as usize]
                .buffer
                .part(offset, value.size),
        }
    }

    #[inline(always)]
    fn put(&mut self, id: ValueId, place: Place) {
        if let Place::Block { id, .. } = std::mem::replace(&mut self[id].place, place) {
            self.pool.release(id);
        }
    }

    #[inline(always)]
    pub fn release(&mut self, id: ValueId) {
        self.put(id, Place::Word);
    }

    /// Points a value at aligned bytes of the file.
    pub fn map(&mut self, id: ValueId, offset: usize, file: &[u8]) -> Result {
        match self[id].size {
            size @ ..=WORD => self.store(id, &file[offset..][..size])?,
            _ => self.put(id, Place::File { offset }),
        }
        Ok(())
    }

    /// Gives `to` the contents of `from`, which has the same size, and which dies if `is_last`.
    #[inline(always)]
    pub fn assign(&mut self, from: ValueId, to: ValueId, is_last: bool) {
        if self[from].size <= WORD {
            self[to].word = self[from].word;
            return;
        }

        let place = self[from].place;
        if is_last {
            self[from].place = Place::Word;
        } else if let Place::Block { id, .. } = place {
            self.pool.retain(id);
        }
        self.put(to, place);
    }

    /// Makes `to` the bytes of `from` from `start` on. Without `may_share`, only a whole value is
    /// shared.
    #[inline]
    pub fn view(
        &mut self,
        from: ValueId,
        start: usize,
        to: ValueId,
        may_share: bool,
        file: &[u8],
    ) -> Result {
        let size = self[to].size;
        match self[from].place {
            Place::File { offset } if size > WORD => self.put(
                to,
                Place::File {
                    offset: offset + start,
                },
            ),
            Place::Block { id, offset }
                if size > WORD && (may_share || size == self[from].size) =>
            {
                self.pool.retain(id);
                self.put(
                    to,
                    Place::Block {
                        id,
                        offset: offset + start,
                    },
                );
            }
            _ => {
                let mut loan = self.lend_fresh(to)?;
                loan.bytes()
                    .copy_from_slice(&self.bytes(from, file)[start..][..size]);
                self.restore(to, loan);
            }
        }
        Ok(())
    }

    /// Lends memory of unspecified contents.
    #[inline(always)]
    pub fn lend_fresh(&mut self, id: ValueId) -> Result<Loan> {
        self.release(id);
        let value = &mut self.values[id as usize];
        if value.size > WORD {
            value.place = Place::Block {
                id: self.pool.acquire(value.size, &mut value.class)?,
                offset: 0,
            };
        }
        Ok(self.lend(id))
    }

    /// Lends the present contents, after copying them if anything else can see them.
    #[inline]
    pub fn lend_contents(&mut self, id: ValueId, file: &[u8]) -> Result<Loan> {
        let size = self[id].size;
        match self[id].place {
            Place::Word => {}
            Place::Block { id, .. } if !self.pool.is_shared(id) => {}
            _ => {
                let block = self
                    .pool
                    .acquire(size, &mut self.values[id as usize].class)?;

                let mut copy = std::mem::take(&mut self.pool.blocks[block as usize].buffer);
                copy.part_mut(0, size).copy_from_slice(self.bytes(id, file));
                self.pool.blocks[block as usize].buffer = copy;
                self.put(
                    id,
                    Place::Block {
                        id: block,
                        offset: 0,
                    },
                );
            }
        }
        Ok(self.lend(id))
    }

    /// Lets [`Memory::sharing_variable`] find a variable by its block.
    pub fn note_variable(&mut self, variable: ValueId) {
        if let Place::Block { id, .. } = self[variable].place {
            self.pool.blocks[id as usize].variable = variable;
        }
    }

    /// The variable that has just the same memory as `id`, if nothing else shares it.
    #[inline]
    pub fn sharing_variable(&self, id: ValueId) -> Option<ValueId> {
        let Place::Block { id: block, .. } = self[id].place else {
            return None;
        };
        let Block {
            users: 2, variable, ..
        } = self.pool.blocks[block as usize]
        else {
            return None;
        };
        if self[variable].place == self[id].place && self[variable].size == self[id].size {
            Some(variable)
        } else {
            None
        }
    }

    /// Lends the present contents, whatever else can see them.
    #[inline(always)]
    pub fn lend(&mut self, id: ValueId) -> Loan {
        let Value {
            word, size, place, ..
        } = self[id];
        match place {
            Place::Block { id, offset } => Loan {
                word,
                size,
                offset,
                buffer: std::mem::take(&mut self.pool.blocks[id as usize].buffer),
            },
            _ => Loan {
                word,
                size,
                offset: 0,
                buffer: Buffer::default(),
            },
        }
    }

    #[inline(always)]
    pub fn restore(&mut self, id: ValueId, loan: Loan) {
        match self[id].place {
            Place::Block { id, .. } => self.pool.blocks[id as usize].buffer = loan.buffer,
            _ => self[id].word = loan.word,
        }
    }

    /// Replaces the contents of a value with what `write` leaves.
    pub fn write(&mut self, id: ValueId, write: impl FnOnce(&Self, &mut [u8])) -> Result {
        let mut loan = self.lend_fresh(id)?;
        write(self, loan.bytes());
        self.restore(id, loan);
        Ok(())
    }

    pub fn store(&mut self, id: ValueId, bytes: &[u8]) -> Result {
        self.write(id, |_, target| target.copy_from_slice(bytes))
    }
}
