//! Steps that stand for several operators, against those operators run one by one.

use super::*;
use crate::program::{Action, Method};
use crate::testing::noise;
use crate::{InstructionSet, Options};

/// Runs `text`, whose result is `y`, on inputs of `shapes`. With its `inner` tensors as outputs
/// too, no pattern may take them in. Returns the names of the steps that it has without them.
fn agree(inputs: &str, text: &str, inner: &str, shapes: &[&[usize]]) -> String {
    let models = ["", inner]
        .map(|more| load(&format!("graph {inputs} -> y {more}; {inner}: f32; {text}")).unwrap());
    let run = |model: &Model, set, threads| {
        let options = Options {
            instruction_set: Some(set),
            threads,
            ..Options::default()
        };
        let mut interpreter = Interpreter::with_options(model, &options).unwrap();
        for (seed, (name, shape)) in inputs.split(' ').zip(shapes).enumerate() {
            interpreter
                .set_input(name, noise(shape, seed).view())
                .unwrap();
        }
        interpreter.invoke().map(|()| interpreter).unwrap()
    };

    let apart = run(&models[1], InstructionSet::Plain, 1);
    for set in InstructionSet::available() {
        let found = run(&models[0], set, 2);
        let context = format!("{text} on {shapes:?} with {set:?}");
        assert_close(
            found.output("y").unwrap(),
            apart.output("y").unwrap(),
            &context,
        );
    }

    let names = |model: &Model| {
        let mut names = Vec::new();
        for step in &model.0.program.steps {
            match step.action {
                Action::Apply {
                    method: Method::Attention(_),
                    ..
                } => names.push("attention"),
                Action::Apply {
                    method: Method::Group(ref group),
                    ..
                } => names.push(group.name),
                Action::Apply { .. } => names.push("other"),
                _ => {}
            }
        }
        names.join(" ")
    };
    assert!(names(&models[1]).split(' ').all(|name| name == "other"));
    names(&models[0])
}

#[test]
fn attention_follows_every_broadcast() {
    let text = "q k v mask: f32[9,9,9,9]; root: f32 3
        s = BATCH_MATMUL adj_y=true (q k); scaled = DIV(s root); masked = ADD(mask scaled)
        p = SOFTMAX beta=0.5 (masked); y = BATCH_MATMUL(p v)";
    let cases: [[&[usize]; 4]; 10] = [
        [
            &[2, 3, 1, 8],
            &[2, 3, 31, 8],
            &[2, 3, 31, 40],
            &[2, 1, 1, 31],
        ],
        [&[1, 2, 2, 5], &[1, 2, 9, 5], &[1, 2, 9, 3], &[1, 1, 2, 9]],
        [
            &[1, 2, 110, 33],
            &[1, 2, 100, 33],
            &[1, 2, 100, 20],
            &[1, 1, 110, 100],
        ],
        [&[2, 4, 7, 6], &[2, 1, 5, 6], &[1, 1, 5, 1], &[1, 4, 7, 1]],
        [&[1, 1, 1, 4], &[1, 1, 1, 4], &[2, 1, 6, 4], &[1, 3, 5, 6]],
        [
            &[1, 1, 1, 40],
            &[1, 1, 1, 40],
            &[1, 1, 1, 40],
            &[1, 1, 1, 1],
        ],
        [&[1, 1, 1, 1], &[1, 1, 40, 1], &[1, 1, 40, 1], &[1, 1, 1, 1]],
        [&[1, 2, 3, 4], &[1, 2, 0, 4], &[1, 2, 0, 4], &[1, 1, 1, 0]],
        [&[1, 2, 3, 0], &[1, 2, 5, 0], &[1, 2, 5, 4], &[1, 1, 1, 5]],
        [&[0, 2, 3, 4], &[0, 2, 5, 4], &[0, 2, 5, 4], &[1, 1, 1, 5]],
    ];
    for shapes in cases {
        assert_eq!(agree("q k v mask", text, "p", &shapes), "attention");
    }
}

#[test]
fn attention_reads_through_transposes_and_takes_a_selected_mask() {
    let text = "q k v mask qt kt vt: f32[9,9,9]; order: i32[3] 1 0 2; turn: i32[3] 1 2 0
        zero: f32 0; never: f32 -1e9; keeps: bool[1,1,1]; keeps = LESS(mask zero)
        qt = TRANSPOSE(q turn); kt = TRANSPOSE(k turn); vt = TRANSPOSE(v order)
        s = BATCH_MATMUL adj_x=true (qt kt); capped = TANH(s); masked = SELECT_V2(keeps capped never)
        p = SOFTMAX beta=1 (masked); y = BATCH_MATMUL(p vt)";
    for rows in [1, 13] {
        let shapes: [&[usize]; 4] = [&[rows, 3, 8], &[21, 3, 8], &[21, 3, 10], &[1, rows, 21]];
        assert_eq!(agree("q k v mask", text, "p", &shapes), "other attention");
    }
}

#[test]
fn layer_norms_are_one_step_however_they_are_spelled() {
    let start = "x m d sq var s: f32[2,70]; axis: i32 1; epsilon: f32 0.01; g b: f32[70] noise
        m = MEAN keep_dims=true (x axis); d = SUB(x m)";
    for (squares, root, rest) in [
        (
            "SQUARED_DIFFERENCE(x m)",
            "RSQRT",
            "s = MUL(r g); t = MUL(x s); u = MUL(m s); w = SUB(b u); y = ADD(t w)",
        ),
        (
            "SQUARE(d)",
            "RSQRT",
            "t = MUL(d r); u = MUL(g t); y = ADD(b u)",
        ),
        ("MUL(d d)", "SQRT", "t = DIV(d r); y = MUL(t g)"),
        ("SQUARE(x)", "RSQRT", "s = MUL(g r); y = MUL(x s)"),
    ] {
        let text = format!(
            "{start}; sq = {squares}; var = MEAN keep_dims=true (sq axis); sum = ADD(var epsilon); r = {root}(sum); {rest}"
        );
        for shape in [[0, 70], [3, 70], [500, 70]] {
            assert_eq!(agree("x", &text, "r", &[&shape]), "(layer norm)");
        }
    }
}

#[test]
fn a_residual_is_added_in_the_product() {
    let text = "x: f32[9,20]; r d: f32[9,37]; w: f32[37,20] noise; b: f32[37] noise
        d = FULLY_CONNECTED(x w b); y = ADD activation=relu (r d)";
    for [rows, residuals] in [[1, 1], [9, 9], [800, 800], [9, 1], [1, 9], [0, 0]] {
        let shapes: [&[usize]; 2] = [&[rows, 20], &[residuals, 37]];
        assert_eq!(agree("x r", text, "d", &shapes), "FULLY_CONNECTED");
    }
}

#[test]
fn a_separable_block_goes_a_line_at_a_time() {
    let declarations = "x y p: f32[1,99,99,5]; e d: f32[1,99,99,19]; expand: f32[19,1,1,5] noise; b: f32[19] noise
        project: f32[5,1,1,19] noise; e = CONV_2D stride_w=1 stride_h=1 activation=relu6 (x expand b)";
    let projection = "CONV_2D stride_w=1 stride_h=1 (d project -)";
    for (filter, rest, inner) in [
        (
            "3,3",
            format!(
                "d = DEPTHWISE_CONV_2D stride_w=1 stride_h=1 (e f b); p = {projection}; y = ADD(x p)"
            ),
            "e d p",
        ),
        (
            "3,3",
            format!("d = DEPTHWISE_CONV_2D stride_w=2 stride_h=2 (e f -); y = {projection}"),
            "e d",
        ),
        (
            "5,2",
            "y = DEPTHWISE_CONV_2D stride_w=1 stride_h=3 padding=valid (e f b)".into(),
            "e",
        ),
    ] {
        let text = format!("{declarations}; f: f32[1,{filter},19] noise; {rest}");
        for shape in [[2, 13, 8, 5], [1, 5, 2, 5], [0, 5, 5, 5]] {
            assert_eq!(
                agree("x", &text, inner, &[&shape]),
                "(separable convolution)"
            );
        }
    }
}

#[test]
fn tiny_matrices_run_on_a_tape_and_larger_ones_without() {
    let text = "p f q t y: f32[3,3]; g k row: f32[3,1]; z: f32[2]; s: f32; w: f32[3,3] noise; b: f32[3] noise
        two: f32 2; one: i32 1; order: i32[2] 1 0; flat: i32[2] 1 -1
        f = FULLY_CONNECTED(p w b); t = TRANSPOSE(f order); q = BATCH_MATMUL adj_x=true (f p); s = GATHER(z one)
        k = BATCH_MATMUL(w g); square = SQUARE(k); sum = ADD(square two); gain = DIV(k sum); row = RESHAPE(gain flat)
        outer = MUL(gain row); scaled = MUL(outer s); less = SUB(q scaled); more = BATCH_MATMUL(t less); y = TANH(more)";
    // An output does not keep a tensor off the tape, but a declared shape that is not tiny does.
    let model = |text: &str| load(&format!("graph p g z -> y; {text}")).unwrap();
    let models = [
        model(text),
        model(&text.replace(
            "y: f32[3,3]; g k row: f32[3,1]",
            "y: f32[9,9]; g k row: f32[9,9]",
        )),
    ];
    assert_eq!(
        models[0]
            .0
            .program
            .steps
            .iter()
            .filter(|step| matches!(step.action, Action::Apply { .. }))
            .count(),
        1
    );

    for length in [2, 50] {
        let [taped, apart] = models.each_ref().map(|model| {
            let mut interpreter = Interpreter::new(model).unwrap();
            for round in 0..2 {
                for (name, shape) in [("p", &[3, 3][..]), ("g", &[3, 1]), ("z", &[length])] {
                    interpreter
                        .set_input(name, noise(shape, round + shape.len()).view())
                        .unwrap();
                }
                interpreter.invoke().unwrap();
            }
            interpreter
        });
        assert_close(
            taped.output("y").unwrap(),
            apart.output("y").unwrap(),
            "the tape",
        );
    }
}
