//! The forms of recipes that no TensorFlow op reaches, folded on constants. `tests/operators` covers the rest.

use tflconv_schema::Padding;

use super::convolutions::{convolution, transposed_convolution};
use super::einsum::einsum;
use super::pooling::{average_pool, max_pool};
use super::window::{Window, WindowAxis};
use crate::build::Builder;
use crate::ir::Value;

fn tensor(b: &mut Builder, shape: &[usize], elements: &[f64]) -> Value {
    b.floats(shape, elements.iter().copied())
}

fn line(stride: i32, dilation: i32, margins: [i32; 2]) -> Window {
    Window {
        padding: Padding::Valid,
        axes: vec![WindowAxis {
            stride,
            dilation,
            margins,
        }],
    }
}

#[track_caller]
fn assert_is(b: &Builder, found: Value, shape: &[usize], elements: &[f64]) {
    let found = b.constant(found).expect("it folds");
    assert_eq!(found.shape(), shape);

    let found = found.floats().unwrap();
    let is_close = found
        .iter()
        .zip(elements)
        .all(|(x, y)| (x - y).abs() < 1e-5);
    assert!(is_close, "{found:?} is not {elements:?}");
}

#[test]
fn a_convolution_may_have_one_axis() {
    let b = &mut Builder::default();
    let x = tensor(b, &[1, 5, 1], &[1.0, 2.0, 3.0, 4.0, 5.0]);
    let filter = tensor(b, &[2, 1, 1], &[1.0, 10.0]);

    let y = convolution(b, x, filter, &line(2, 2, [1, 1])).unwrap();
    assert_is(b, y, &[1, 3, 1], &[20.0, 42.0, 4.0]);
}

#[test]
fn a_transposed_convolution_may_have_one_axis_and_groups() {
    let b = &mut Builder::default();
    let x = tensor(b, &[1, 2, 2], &[1.0, 2.0, 3.0, 4.0]);
    let filter = tensor(b, &[2, 1, 2], &[1.0, 100.0, 10.0, 1000.0]);
    let sizes = [b.int(3)];

    let y = transposed_convolution(b, x, filter, &line(2, 1, [1, 0]), &sizes, 2).unwrap();
    assert_is(b, y, &[1, 3, 2], &[10.0, 2000.0, 3.0, 400.0, 30.0, 4000.0]);
}

#[test]
fn margins_do_not_count_in_pooling() {
    let b = &mut Builder::default();
    let x = tensor(b, &[1, 4, 1], &[-1.0, -2.0, -4.0, -8.0]);

    let y = max_pool(b, x, &line(2, 1, [1, 1]), &[2]).unwrap();
    assert_is(b, y, &[1, 3, 1], &[-1.0, -2.0, -8.0]);
    let y = average_pool(b, x, &line(2, 1, [1, 1]), &[2]).unwrap();
    assert_is(b, y, &[1, 3, 1], &[-1.0, -3.0, -8.0]);
}

#[test]
fn pooling_may_be_dilated() {
    let b = &mut Builder::default();
    let x = tensor(b, &[1, 4, 1], &[-1.0, -2.0, -4.0, -8.0]);

    let y = max_pool(b, x, &line(1, 2, [1, 0]), &[2]).unwrap();
    assert_is(b, y, &[1, 3, 1], &[-2.0, -1.0, -2.0]);
    let y = average_pool(b, x, &line(1, 2, [1, 0]), &[2]).unwrap();
    assert_is(b, y, &[1, 3, 1], &[-2.0, -2.5, -5.0]);
}

#[test]
fn a_window_without_a_stride_is_refused() {
    let b = &mut Builder::default();
    let x = tensor(b, &[1, 2, 1], &[1.0, 2.0]);

    let error = max_pool(b, x, &line(0, 1, [0, 0]), &[2]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the stride 0 and the dilation 1 must be positive"
    );
}

#[test]
fn einsum_takes_more_than_two_operands() {
    let b = &mut Builder::default();
    let matrix = tensor(b, &[2, 2], &[1.0, 2.0, 3.0, 4.0]);
    let vector = tensor(b, &[2], &[1.0, 10.0]);

    let y = einsum(b, "ij,jk,k->i", &[matrix, matrix, vector]).unwrap();
    assert_is(b, y, &[2], &[107.0, 235.0]);
}
