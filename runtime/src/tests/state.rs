use super::*;

#[test]
fn a_variable_is_initialised_once_and_lasts_until_a_reset() {
    let mut counter = start(
        "graph x -> old
            x old: i32[3]; v: resource
            CALL_ONCE subgraph=1 (); v = VAR_HANDLE(); old = READ_VARIABLE(v); new = ADD(old x); ASSIGN_VARIABLE(v new)
        graph ->
            v: resource; first: i32[3] 1 2 3; v = VAR_HANDLE(); ASSIGN_VARIABLE(v first)",
    );
    check(&mut counter, "i32[3] 1 1 1", "i32[3] 1 2 3");
    check(&mut counter, "i32[3] 1 1 1", "i32[3] 2 3 4");
    counter.reset().unwrap();
    check(&mut counter, "i32[3] 1 1 1", "i32[3] 1 2 3");
}

#[test]
fn a_variable_that_was_never_assigned_cannot_be_read() {
    let mut model =
        start("graph -> y; y: f32; v: resource; v = VAR_HANDLE(); y = READ_VARIABLE(v)");
    assert!(
        model
            .invoke()
            .unwrap_err()
            .to_string()
            .contains("never assigned")
    );
}

#[test]
fn a_table_keeps_its_keys_while_other_strings_come_and_go() {
    let mut model = start(
        "graph words -> ids
            words: string[2]; table: resource; keys: string[2] up down; values: i64[2] 1 2; unknown: i64 -1
            table = HASHTABLE(); HASHTABLE_IMPORT(table keys values); ids = HASHTABLE_FIND(table words unknown)",
    );
    for round in 0..50 {
        check(
            &mut model,
            &format!("string[3] down word{round} up"),
            "i64[3] 2 -1 1",
        );
    }
}

/// The numbers are LiteRT's.
#[test]
fn seeded_numbers_continue_when_the_shape_changes() {
    let mut model = start(
        "graph shape -> y; shape: i32[1]; y: f32[1]; y = RANDOM_UNIFORM seed=1 seed2=2 (shape)",
    );
    check(&mut model, "i32[1] 2", "f32[2] 0.406397 0.857600");
    check(&mut model, "i32[1] 1", "f32[1] 0.412154");
    let mut model = start(
        "graph shape -> y; shape: i32[1]; y: f32[1]; y = RANDOM_STANDARD_NORMAL seed=1 seed2=2 (shape)",
    );
    check(&mut model, "i32[1] 2", "f32[2] -1.046779 0.839705");
}

#[test]
fn a_fused_lstm_keeps_its_state_between_invocations() {
    let mut model = start(
        "graph x -> y
            x y: f32[1,1,1]; w: f32[1,1] 1; b: f32[1] 0; h c: f32[1,1] state
            y = UNIDIRECTIONAL_SEQUENCE_LSTM activation=tanh (x w w w w w w w w - - - b b b b - - h c)",
    );
    check(&mut model, "f32[1,2,1] 1 0", "f32[1,2,1] 0.369606 0.290813");
    model.reset().unwrap();
    check(&mut model, "f32[1,1,1] 1", "f32[1,1,1] 0.369606");
    check(&mut model, "f32[1,1,1] 0", "f32[1,1,1] 0.290813");
}

/// The numbers are LiteRT's.
#[test]
fn a_fused_rnn_runs_either_layout_and_keeps_its_state() {
    let model = |options: &str| {
        start(&format!(
            "graph x -> y
             x: f32[2,2,1]; y: f32[2,2,2]; h: f32[2,2] state
             w: f32[2,1] 1 -2; r: f32[2,2] 0.5 0.25 -1 0.75; b: f32[2] 0.125 0.5
             y = UNIDIRECTIONAL_SEQUENCE_RNN {options} (x w r b h)"
        ))
    };
    let x = "f32[2,2,1] 1 -0.5 0.25 0";

    let mut batch_major = model("activation=tanh");
    check(
        &mut batch_major,
        x,
        "f32[2,2,2] 0.809301 -0.905148 -0.194141 0.0118371 0.358357 0 0.295132 0.140703",
    );
    check(
        &mut batch_major,
        x,
        "f32[2,2,2] 0.774265 -0.860944 -0.200356 0.0798569 0.5063 -0.187365 0.319696 -0.145778",
    );
    check(
        &mut model("time_major=true"),
        x,
        "f32[2,2,2] 1.125 -1.5 -0.375 1.5 0.5625 -2.25 0.3125 2",
    );

    let error = invoke(&mut batch_major, "f32[3,1,1] 1 2 3").unwrap_err();
    assert!(
        error.to_string().contains("does not fit a batch of 3"),
        "{error}"
    );
}

/// Writes `row` to rows `i` and `j` of a variable of 2,000 rows, and gives what that row `k` was and is.
/// `rest` follows the writes. Its memory has room for the variable just once.
fn rows_of_a_variable(rest: &str) -> Interpreter {
    let text = format!(
        "graph row i j k -> before after
            row: f32[1,4]; i j: i32[2]; old: f32[2000,4]; before after: f32[4]; v: resource
            CALL_ONCE subgraph=1 (); v = VAR_HANDLE(); old = READ_VARIABLE(v); before = GATHER(old k)
            once new: f32[2000,4]; once = DYNAMIC_UPDATE_SLICE(old row i); new = DYNAMIC_UPDATE_SLICE(once row j); {rest}
        graph ->
            v: resource; shape: i32[2] 2000 4; zero: f32 0; v = VAR_HANDLE(); first = FILL(shape zero); ASSIGN_VARIABLE(v first)"
    );
    let options = crate::Options {
        memory_limit: (!rest.contains("READ")).then_some(50_000),
        ..Default::default()
    };
    Interpreter::with_options(&load(&text).unwrap(), &options).unwrap()
}

const ONES: &str = "f32[1,4] 1 1 1 1; i32[2] 5 0; i32[2] 7 0";

#[test]
fn a_row_of_a_variable_is_written_without_a_copy_and_a_failed_run_leaves_none() {
    let mut model = rows_of_a_variable("after = GATHER(new k); ASSIGN_VARIABLE(v new)");
    check(
        &mut model,
        &format!("{ONES}; i32 5"),
        "f32[4] 0 0 0 0; f32[4] 1 1 1 1",
    );
    check(
        &mut model,
        "f32[1,4] 2 2 2 2; i32[2] 6 0; i32[2] 5 0; i32 5",
        "f32[4] 1 1 1 1; f32[4] 2 2 2 2",
    );

    let mut failing = rows_of_a_variable(
        "far: i32 2000; at = SUB(far k); after = GATHER(new at); ASSIGN_VARIABLE(v new)",
    );
    assert!(
        invoke(
            &mut failing,
            "f32[1,4] 3 3 3 3; i32[2] 5 0; i32[2] 5 0; i32 0"
        )
        .is_err()
    );
    check(
        &mut failing,
        &format!("{ONES}; i32 5"),
        "f32[4] 0 0 0 0; f32[4] 0 0 0 0",
    );
}

#[test]
fn an_update_that_is_not_assigned_leaves_the_variable_as_it_was() {
    let mut model = rows_of_a_variable("after = GATHER(new k)");
    for _ in 0..2 {
        check(
            &mut model,
            &format!("{ONES}; i32 7"),
            "f32[4] 0 0 0 0; f32[4] 1 1 1 1",
        );
    }

    let mut reading = rows_of_a_variable(
        "again: f32[2000,4]; again = READ_VARIABLE(v); both = SUB(new again); after = GATHER(both k)",
    );
    check(
        &mut reading,
        &format!("{ONES}; i32 7"),
        "f32[4] 0 0 0 0; f32[4] 1 1 1 1",
    );
}
