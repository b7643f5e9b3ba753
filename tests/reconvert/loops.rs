//! The loops of other converters' files.

use tflconv_converter::{Options, Presentation, inspect};
use tflconv_schema::DType::{Bool, F32, I32};
use tflconv_schema::{Activation, Op};

use crate::draft::Draft;
use crate::{assert_gives, assert_refused, common, convert, floats, report, saved};

const JOIN: Op = Op::Concatenation {
    axis: 0,
    activation: Activation::None,
};

fn run_subgraphs(cond_subgraph: i32) -> Op {
    Op::While {
        cond_subgraph,
        body_subgraph: cond_subgraph + 1,
    }
}

/// `rows[i] = [i, i]` for each row, where a write is a copy of all rows, as TensorFlow's converter has it.
fn filling_loop(count: usize) -> Vec<u8> {
    let shape = [count, 2];
    let loop_values = |draft: &mut Draft, name| {
        draft.begin(name);
        (draft.input("i", I32, &[]), draft.input("rows", F32, &shape))
    };

    let mut draft = Draft::new();
    let inits = [draft.integers(&[], &[0]), draft.input("rows", F32, &shape)];
    let results = [
        draft.tensor("end", I32, &[]),
        draft.tensor("filled", F32, &shape),
    ];
    draft.operator(run_subgraphs(1), &inits, &results);
    draft.outputs(&results[1..]);

    let (i, _) = loop_values(&mut draft, "while_cond");
    let limit = draft.integers(&[], &[count as i32]);
    let goes_on = draft.apply(Op::Less, &[i, limit], "", Bool, &[]);
    draft.outputs(&[goes_on]);

    let (i, rows) = loop_values(&mut draft, "while_body");
    let one = draft.integers(&[], &[1]);
    let next = draft.apply(Op::ADD, &[i, one], "", I32, &[]);
    let number = draft.apply(Op::Cast { to: F32 }, &[i], "", F32, &[]);
    let row_shape = draft.integers(&[2], &[1, 2]);
    let row = draft.apply(Op::Fill, &[row_shape, number], "", F32, &[1, 2]);

    let mut starting_with = |first: usize, rest: i32| {
        let [length, rest] = [1, rest].map(|value| draft.integers(&[1], &[value]));
        let first = draft.apply(Op::Reshape, &[first, length], "", I32, &[1]);
        draft.apply(JOIN, &[first, rest], "", I32, &[2])
    };
    let sizes_before = starting_with(i, -1);
    let start_after = starting_with(next, 0);
    let [origin, all] = [0, -1].map(|value| draft.integers(&[2], &[value; 2]));
    let before = draft.apply(Op::Slice, &[rows, origin, sizes_before], "", F32, &[1, 2]);
    let after = draft.apply(Op::Slice, &[rows, start_after, all], "", F32, &[1, 2]);
    let written = draft.apply(JOIN, &[before, row, after], "", F32, &shape);
    draft.outputs(&[next, written]);
    draft.bytes()
}

#[test]
fn writes_that_copy_a_whole_tensor_become_those_of_a_list() {
    let old = filling_loop(5);
    let mut lowered = String::new();
    let new = common::convert(saved(&old).path(), &Options::default(), &mut |stage, ir| {
        if stage == "lower" {
            lowered = ir.to_string();
        }
    });
    assert!(
        lowered.contains("list.set") && !lowered.contains("tfl.slice"),
        "{lowered}"
    );

    let filled = [0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0];
    assert_gives(
        &new.unwrap(),
        vec![floats("rows", &[5, 2], &[9.0; 10])],
        vec![floats("filled", &[5, 2], &filled)],
    );
}

/// Loops within loops, each of which runs while `x < 1`. The innermost adds 1.
fn nested_loops(depth: i32) -> Vec<u8> {
    let mut draft = Draft::new();
    for level in 0..depth {
        let x = draft.input("x", F32, &[]);
        let y = draft.apply(run_subgraphs(2 * level + 1), &[x], "y", F32, &[]);
        draft.outputs(&[y]);

        draft.begin("cond");
        let operands = [draft.input("x", F32, &[]), draft.floats(&[], &[1.0])];
        let goes_on = draft.apply(Op::Less, &operands, "", Bool, &[]);
        draft.outputs(&[goes_on]);
        draft.begin("body");
    }

    let operands = [draft.input("x", F32, &[]), draft.floats(&[], &[1.0])];
    let y = draft.apply(Op::ADD, &operands, "", F32, &[]);
    draft.outputs(&[y]);
    draft.bytes()
}

#[test]
fn deeply_nested_loops_are_converted_described_and_drawn() {
    let file = convert(&nested_loops(120)).unwrap();
    let report = report(&file);
    assert_eq!(report["loops"][119]["depth"], 119);
    assert_eq!(report["unsupported"], serde_json::json!([]));

    let svg = inspect(saved(&file).path(), &Options::default(), Presentation::Svg).unwrap();
    assert_eq!(svg.matches(">LESS<").count(), 120);
    assert_gives(
        &file,
        vec![floats("x", &[], &[-1.5])],
        vec![floats("y", &[], &[1.5])],
    );
}

#[test]
fn a_subgraph_that_runs_itself_is_refused() {
    let mut draft = Draft::new();
    let x = draft.input("x", Bool, &[]);
    let y = draft.apply(
        Op::If {
            then_subgraph: 0,
            else_subgraph: 0,
        },
        &[x, x],
        "y",
        Bool,
        &[],
    );
    draft.outputs(&[y]);
    assert_refused(convert(&draft.bytes()), &["nest more than"]);
}
