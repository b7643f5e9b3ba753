//! The one buffer through which data crosses to and from JavaScript.
//!
//! It moves only when it must grow, so JavaScript can keep its views of it from call to call.

use tflconv_runtime::TensorView;

use crate::Outcome;

/// The words before the contents: the rank of a tensor, and its sizes. With 64, the contents stay
/// aligned for any type.
const HEADER: usize = 64;
const HEADER_BYTES: usize = HEADER * size_of::<usize>();

pub struct Mailbox(Vec<u64>);

impl Default for Mailbox {
    fn default() -> Self {
        Self(vec![0; HEADER_BYTES / size_of::<u64>()])
    }
}

impl Mailbox {
    pub fn address(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    /// Makes room for contents of `size` bytes.
    pub fn reserve(&mut self, size: usize) -> Outcome {
        let words = size.saturating_add(HEADER_BYTES).div_ceil(size_of::<u64>());
        if let Some(more) = words.checked_sub(self.0.len()) {
            self.0
                .try_reserve(more)
                .map_err(|_| format!("{size} bytes cannot be allocated"))?;
            self.0.resize(words, 0);
        }
        Ok(())
    }

    pub fn contents(&mut self, size: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[HEADER_BYTES..][..size]
    }

    /// The contents, for as long as the instance lives. A new buffer takes over.
    pub fn keep(&mut self, size: usize) -> &'static [u8] {
        &bytemuck::cast_slice(std::mem::take(self).0.leak())[HEADER_BYTES..][..size]
    }

    /// A shape, and contents of `size` bytes.
    pub fn tensor(&self, size: usize) -> (&[usize], &[u8]) {
        let words: &[usize] = bytemuck::cast_slice(&self.0);
        (
            &words[1..HEADER][..words[0]],
            &bytemuck::cast_slice(&words[HEADER..])[..size],
        )
    }

    /// Returns the size of the contents.
    pub fn write(&mut self, bytes: &[u8]) -> Outcome<usize> {
        self.reserve(bytes.len())?;
        self.contents(bytes.len()).copy_from_slice(bytes);
        Ok(bytes.len())
    }

    pub fn write_tensor(&mut self, tensor: TensorView) -> Outcome<usize> {
        let shape = tensor.shape();
        let words: &mut [usize] = bytemuck::cast_slice_mut(&mut self.0);
        words[0] = shape.len();
        words[1..][..shape.len()].copy_from_slice(shape);
        self.write(tensor.bytes())
    }
}
