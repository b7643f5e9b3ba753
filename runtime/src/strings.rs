//! Strings as ids. No operator makes a new string, so kernels can move and compare them as
//! integers.

use std::collections::HashMap;
use std::sync::Arc;

use crate::buffer::{Buffer, cast, cast_mut};
use crate::error::{Result, ensure};
use crate::tensor::{Tensor, TensorView};

/// Equal strings have equal ids, and the empty string has 0, so that zeroed memory is valid.
#[derive(Default)]
pub(crate) struct Strings {
    ids: HashMap<Arc<[u8]>, u64>,
    texts: HashMap<u64, Arc<[u8]>>,
    last_id: u64,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn intern(&mut self, tensor: TensorView) -> Result<Buffer> {
        let texts = tensor.strings()?;
        let mut ids = Buffer::zeroed(texts.len() * size_of::<u64>())?;
        for (id, text) in cast_mut(&mut ids).iter_mut().zip(texts) {
            *id = self.id_of(text);
        }
        Ok(ids)
    }

    fn id_of(&mut self, text: &[u8]) -> u64 {
        if text.is_empty() {
            return 0;
        }
        if let Some(&id) = self.ids.get(text) {
            return id;
        }

        let text = Arc::<[u8]>::from(text);
        self.last_id += 1;
        self.ids.insert(text.clone(), self.last_id);
        self.texts.insert(self.last_id, text);
        self.last_id
    }

    /// The tensor that `ids` stand for, if it takes at most `limit` bytes.
    pub fn resolve(&self, shape: &[usize], ids: &[u8], limit: usize) -> Result<Tensor> {
        let texts = cast::<u64>(ids).iter().map(|id| match self.texts.get(id) {
            Some(text) => &text[..],
            None => &[],
        });

        // A few ids can stand for many copies of a long string.
        let size = texts.clone().fold(0usize, |size, text| {
            size.saturating_add(text.len() + size_of::<&[u8]>())
        });
        ensure!(
            size <= limit,
            OutOfMemory,
            "{size} bytes of strings exceed the memory limit"
        );
        Tensor::from_strings(shape, &texts.collect::<Vec<_>>())
    }

    /// Forgets all strings but those of `live`.
    pub fn retain(&mut self, live: impl Iterator<Item = u64>) {
        let mut old = std::mem::take(&mut self.texts);
        self.ids.clear();
        for (id, text) in live.filter_map(|id| old.remove_entry(&id)) {
            self.ids.insert(text.clone(), id);
            self.texts.insert(id, text);
        }
    }
}
