use super::*;
use crate::{ErrorKind, Options};

#[test]
fn a_scan_follows_its_input_shapes_and_may_run_no_iteration() {
    let mut scan = start(SCAN);
    check(
        &mut scan,
        "f32[2,4] 2 4 6 8 1 0 1 0; i32 2",
        "f32[2,4] 1 2 3 4 1 1 2 2",
    );
    check(&mut scan, "f32[1,4] 2 2 2 2; i32 1", "f32[1,4] 1 1 1 1");
    check(&mut scan, "f32[1,4] 2 2 2 2; i32 0", "f32[1,4] 0 0 0 0");
    check(&mut scan, "f32[0,4]; i32 0", "f32[0,4]");
}

#[test]
fn an_index_out_of_range_names_the_operator_and_leaves_the_interpreter_usable() {
    let mut scan = start(SCAN);
    let error = invoke(&mut scan, "f32[1,4] 2 2 2 2; i32 2").unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"GATHER "x" (operator 0 of subgraph 2): index 1 is out of range for size 1"#
    );
    assert_eq!(
        scan.output("ys").unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    check(&mut scan, "f32[1,4] 2 2 2 2; i32 1", "f32[1,4] 1 1 1 1");
}

#[test]
fn carried_values_may_swap_and_grow() {
    let mut model = start(
        "graph n a b -> a2 b2
            a b: i32[3]; n2 a2 b2 = WHILE cond_subgraph=1 body_subgraph=2 (n a b)
        graph n a b -> go
            go: bool; zero: i32 0; go = GREATER(n zero)
        graph n a b -> less longer a
            one: i32 1; less = SUB(n one); longer = CONCATENATION(b a)",
    );
    check(
        &mut model,
        "i32 2; i32[3] 1 2 3; i32[1] 9",
        "i32[7] 1 2 3 9 1 2 3; i32[4] 9 1 2 3",
    );
    check(
        &mut model,
        "i32 0; i32[3] 1 2 3; i32[1] 9",
        "i32[3] 1 2 3; i32[1] 9",
    );
}

#[test]
fn branches_may_differ_in_shape_and_return_a_value_twice() {
    let mut model = start(
        "graph c x -> y z
            c: bool; x: i32[3]; y z = IF then_subgraph=1 else_subgraph=2 (c x)
        graph x -> negated negated
            negated = NEG(x)
        graph x -> seven x
            seven: i32[1] 7",
    );
    for _ in 0..2 {
        check(
            &mut model,
            "bool 1; i32[3] 1 2 3",
            "i32[3] -1 -2 -3; i32[3] -1 -2 -3",
        );
        check(&mut model, "bool 0; i32[3] 1 2 3", "i32[1] 7; i32[3] 1 2 3");
    }
}

#[test]
fn an_update_in_place_is_hidden_from_other_readers() {
    let mut model = start(
        "graph x -> updated part flat x
            x: i32[4]; at: i32[1] 1; size: i32[1] 3; all: i32[1] 4; nine: i32[1] 9; updated part flat: i32[4]
            y = NEG(x); part = SLICE(y at size); flat = RESHAPE(y all); updated = DYNAMIC_UPDATE_SLICE(y nine at)",
    );
    check(
        &mut model,
        "i32[4] 1 2 3 4",
        "i32[4] -1 9 -3 -4; i32[3] -2 -3 -4; i32[4] -1 -2 -3 -4; i32[4] 1 2 3 4",
    );
}

#[test]
fn a_shape_that_is_fed_is_followed() {
    let mut model = start("graph shape -> y; shape: i32[1]; seven: i32 7; y = FILL(shape seven)");
    check(&mut model, "i32[1] 3", "i32[3] 7 7 7");
    check(&mut model, "i32[1] 1", "i32[1] 7");
}

#[test]
fn threads_share_a_model_and_an_operator_without_changing_a_bit() {
    let text = "graph x -> y; x z: f32[1,900]; w: f32[700,900] noise; b: f32[700] noise
        z = FULLY_CONNECTED(x w -); sum = ADD(b z); t = TANH(sum); y = SOFTMAX beta=1 (t)";
    let model = load(text).unwrap();
    let run = |threads, rows| {
        let mut interpreter = Interpreter::with_options(
            &model,
            &Options {
                threads,
                ..Options::default()
            },
        )
        .unwrap();
        interpreter
            .set_input("x", crate::testing::noise(&[rows, 900], 1).view())
            .unwrap();
        for _ in 0..2 {
            interpreter.invoke().unwrap();
        }
        interpreter.output("y").unwrap().bytes().to_vec()
    };
    for rows in [1, 50] {
        std::thread::scope(|scope| {
            let parallel = scope.spawn(|| run(3, rows));
            assert!(run(1, rows) == parallel.join().unwrap());
        });
    }
}

#[test]
fn a_profile_counts_operators_and_iterations() {
    let mut scan = Interpreter::with_options(
        &load(SCAN).unwrap(),
        &Options {
            profile: true,
            ..Options::default()
        },
    )
    .unwrap();
    invoke(&mut scan, "f32[2,4] 2 4 6 8 1 0 1 0; i32 2").unwrap();
    let profile = scan.profile().unwrap().to_string();
    let count = |name| {
        profile
            .lines()
            .find(|line| line.contains(name))?
            .split_whitespace()
            .nth(2)
    };
    assert_eq!(
        ["LESS", "MUL", "WHILE"].map(count),
        [Some("3"), Some("2"), Some("2")]
    );
}
