//! Proof that a steady invocation allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::*;
use crate::testing::noise;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both methods pass their arguments on to the system's allocator.
#[allow(unsafe_code, reason = "an allocator cannot be written without")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn steady_allocations(text: &str, inputs: &[(&str, Tensor)]) -> usize {
    let mut model = start(text);
    let output = model.signature().outputs[0].name.clone();
    let mut round = || {
        let before = ALLOCATIONS.get();
        for (name, input) in inputs.iter() {
            model.set_input(name, input.view()).unwrap();
        }
        model.invoke().unwrap();
        model.output(&output).unwrap();
        ALLOCATIONS.get() - before
    };
    assert!(round() + round() > 0);
    round() + round()
}

#[test]
fn a_loop_allocates_nothing() {
    assert_eq!(
        steady_allocations(
            SCAN,
            &[("xs", noise(&[100, 4], 0)), ("n", tensor("i32 100"))]
        ),
        0
    );
}

#[test]
fn a_network_allocates_nothing() {
    let text = "graph x -> y
        x: f32[1,9,9,8]; w: f32[8,3,3,8] noise; d: f32[1,3,3,8] noise; axis: i32 3; mean: f32[1,9,9]
        c = CONV_2D stride_w=1 stride_h=1 (x w); e = DEPTHWISE_CONV_2D stride_w=1 stride_h=1 (c d)
        p q = SPLIT count=2 (axis e); joined = CONCATENATION axis=3 (q p q p q p); mean = MEAN(joined axis)
        product = BATCH_MATMUL adj_x=true (mean mean); y = SOFTMAX beta=1 (product)";
    assert_eq!(
        steady_allocations(text, &[("x", noise(&[1, 9, 9, 8], 0))]),
        0
    );
}

#[test]
fn a_list_is_written_in_place() {
    let model = load(SCAN).unwrap();
    let list_size = 1024 * 4 * size_of::<f32>();
    // The input and the list fit, and a copy of either does not.
    let options = crate::Options {
        memory_limit: Some(3 * list_size - 1),
        ..Default::default()
    };
    let mut scan = Interpreter::with_options(&model, &options).unwrap();
    scan.set_input("xs", noise(&[1024, 4], 0).view()).unwrap();
    scan.set_input("n", tensor("i32 1024").view()).unwrap();
    for _ in 0..2 {
        scan.invoke().unwrap();
    }
}
