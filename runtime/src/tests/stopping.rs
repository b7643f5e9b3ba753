use std::time::Duration;

use super::*;
use crate::kernels::Resources;
use crate::plain::evaluate_on;
use crate::testing::{noise, op, operand};
use crate::workers::Workers;
use crate::{ErrorKind, Options};

/// Never ends on 0.
const DOUBLING: &str = "
    graph n -> m; m = WHILE cond_subgraph=1 body_subgraph=2 (n)
    graph n -> go; go: bool; limit: i32 100; go = LESS(n limit)
    graph n -> m; m = ADD(n n)";

#[test]
fn an_endless_loop_times_out() {
    let mut model = start(DOUBLING);
    model.set_timeout(Some(Duration::from_millis(5)));
    assert_eq!(
        invoke(&mut model, "i32 0").unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    model.set_timeout(None);
    check(&mut model, "i32 1", "i32 128");
}

#[test]
fn another_thread_can_cancel_one_invocation() {
    let mut model = start(DOUBLING);
    let canceller = model.canceller();
    std::thread::spawn(move || canceller.cancel());
    assert_eq!(
        invoke(&mut model, "i32 0").unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    check(&mut model, "i32 1", "i32 128");
}

#[test]
fn an_error_leaves_the_threads_and_they_work_again() {
    let text = "graph x -> y; x y: f32[50,900]; w: f32[700,900] noise; y = FULLY_CONNECTED(x w -)";
    let mut model = Interpreter::with_options(
        &load(text).unwrap(),
        &Options {
            threads: 3,
            ..Options::default()
        },
    )
    .unwrap();
    model.set_input("x", noise(&[50, 900], 0).view()).unwrap();
    let mut run = |timeout| {
        model.set_timeout(timeout);
        model
            .invoke()
            .map(|()| model.output("y").unwrap().bytes().to_vec())
    };
    let first = run(None).unwrap();
    assert_eq!(
        run(Some(Duration::ZERO)).unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    assert!(run(None).unwrap() == first && run(None).unwrap() == first);
}

#[test]
fn a_kernel_whose_work_far_exceeds_its_operands_stops_midway() {
    let workers = Workers::default();
    crate::Canceller(workers.cancelled.clone()).cancel();
    let image = noise(&[1, 2, 2, 1], 0);
    let size = tensor("i32[2] 300 300");
    let column = noise(&[1000, 1], 0);
    let row = noise(&[1, 1000], 1);
    let calls = [
        ("RESIZE_BILINEAR", [&image, &size]),
        ("RESIZE_NEAREST_NEIGHBOR", [&image, &size]),
        ("BATCH_MATMUL", [&column, &row]),
        ("ADD", [&column, &row]),
    ];
    for (name, operands) in calls {
        let outcome = evaluate_on(
            &Resources::new(None),
            &workers,
            &op(name),
            &operands.map(operand),
        );
        assert_eq!(
            outcome.err().map(|error| error.kind()),
            Some(ErrorKind::Cancelled),
            "{name}"
        );
    }
}

#[test]
fn the_memory_limit_counts_what_is_live() {
    let model =
        load("graph shape -> y; shape: i32[1]; seven: i32 7; y = FILL(shape seven)").unwrap();
    let options = Options {
        memory_limit: Some(10_000),
        ..Options::default()
    };
    let mut model = Interpreter::with_options(&model, &options).unwrap();
    let error = invoke(&mut model, "i32[1] 3000").unwrap_err();
    assert!(
        error.kind() == ErrorKind::OutOfMemory && error.to_string().contains("limit of 10000"),
        "{error}"
    );
    for count in [2000, 1500, 1000, 2000] {
        invoke(&mut model, &format!("i32[1] {count}")).unwrap();
    }
}
