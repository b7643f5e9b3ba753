//! Tensors as one line of text.

use crate::arrays::{Result, cast};
use tflconv_runtime::{DType, Element, TensorView};

/// The elements that are shown at each end of a long tensor.
const EDGE: usize = 6;

pub fn abridged(tensor: TensorView) -> Result<String> {
    fn numbers<T: Element + std::fmt::Debug>(tensor: TensorView) -> Result<String> {
        Ok(list(
            cast(tensor, T::DTYPE)?.view().elements::<T>()?,
            |number| format!("{number:?}"),
        ))
    }

    let text = match tensor.dtype() {
        DType::String => list(&tensor.strings()?, |text| {
            format!("{:?}", String::from_utf8_lossy(text))
        }),
        DType::Bool => list(tensor.bytes(), |&byte| (byte != 0).to_string()),
        DType::C64 | DType::C128 => list(
            cast(tensor, DType::C64)?.bytes().as_chunks::<8>().0,
            |number| {
                let [real, imaginary] =
                    [0, 1].map(|part| f32::from_le_bytes(number.as_chunks().0[part]));
                format!("{real:?}{imaginary:+?}j")
            },
        ),
        DType::F64 => numbers::<f64>(tensor)?,
        DType::U64 => numbers::<u64>(tensor)?,
        dtype if dtype.is_float() => numbers::<f32>(tensor)?,
        _ => numbers::<i64>(tensor)?,
    };

    Ok(if tensor.shape().is_empty() {
        text
    } else {
        format!("[{text}]")
    })
}

fn list<T>(elements: &[T], show: impl Fn(&T) -> String) -> String {
    let join = |elements: &[T]| elements.iter().map(&show).collect::<Vec<_>>().join(", ");
    if elements.len() <= 2 * EDGE {
        return join(elements);
    }
    format!(
        "{}, ..., {}",
        join(&elements[..EDGE]),
        join(&elements[elements.len() - EDGE..])
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_tensors_are_abridged() {
        let numbers: Vec<i32> = (0..13).collect();
        let show = |shape, numbers| abridged(TensorView::new(shape, numbers).unwrap()).unwrap();
        assert_eq!(show(&[], &numbers[..1]), "0");
        assert_eq!(
            show(&[13], &numbers),
            "[0, 1, 2, 3, 4, 5, ..., 7, 8, 9, 10, 11, 12]"
        );
    }
}
