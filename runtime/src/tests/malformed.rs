//! Files that are damaged or mean nothing give an error, and never a panic.

use std::time::Duration;

use tflconv_schema::Op;

use super::*;
use crate::Options;
use crate::testing::Random;

#[test]
fn nonsense_is_refused_at_load() {
    let cases = [
        ("graph x -> y; y = ADD(x z)", "which nothing wrote"),
        ("graph x -> y; y = NEG(x); y = ABS(x)", "written elsewhere"),
        ("graph x -> y; y = ADD(x)", "wrong number"),
        ("graph x -> y; y = ADD(- x)", "operand 0 is missing"),
        (
            "graph x -> y; y: f32; y = NEG(x)",
            "declared f32, but would hold i32",
        ),
        (
            "graph x -> y; y = TANH(x)",
            r#"TANH "y" (operator 0 of subgraph 0): operand 0 holds i32"#,
        ),
        ("graph x -> y z; y z = NEG(x)", "1 results, not 2"),
        (
            "graph v -> y; v: resource; y: f32; y = READ_VARIABLE(v)",
            "holds resource",
        ),
        ("graph ->; CALL_ONCE subgraph=7 ()", "does not exist"),
        (
            "graph ->; CALL_ONCE subgraph=1 (); graph ->; CALL_ONCE subgraph=0 ()",
            "calls itself",
        ),
        (
            "graph x -> y; y = WHILE cond_subgraph=1 body_subgraph=1 (x); graph x -> x",
            "wrong types",
        ),
    ];
    for (text, message) in cases {
        let error = load(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn a_constant_must_fill_its_shape() {
    let mut source = Source::parse("graph -> c; c: f32[2] 1 2");
    source.graph.subgraphs[0].tensors[0].shape = vec![3];
    assert!(
        Model::from_bytes(&source.file())
            .unwrap_err()
            .to_string()
            .contains("8 bytes are too few")
    );
    source.graph.subgraphs[0].tensors[0].shape = vec![1 << 30; 4];
    assert!(
        Model::from_bytes(&source.file())
            .unwrap_err()
            .to_string()
            .contains("too large")
    );
}

#[test]
fn nesting_and_growth_are_limited() {
    let nested = |depth: usize, calls: usize| {
        let graph = |next| {
            format!(
                "graph ->\n{}",
                format!("CALL_ONCE subgraph={next} ()\n").repeat(calls)
            )
        };
        load(&((1..=depth).map(graph).collect::<String>() + "graph ->"))
    };
    Interpreter::new(&nested(200, 1).unwrap())
        .unwrap()
        .invoke()
        .unwrap();
    assert!(
        nested(201, 1)
            .unwrap_err()
            .to_string()
            .contains("more than 200 deep")
    );
    assert!(
        nested(60, 2)
            .unwrap_err()
            .to_string()
            .contains("grow the model")
    );
}

#[test]
fn misaligned_weights_are_copied() {
    let file = Source::parse("graph -> y; c: i64[2] 1 2; y = NEG(c)").file();
    let shifted = [&[0][..], &file].concat().leak();
    check(
        &mut Interpreter::new(&Model::from_static(&shifted[1..]).unwrap()).unwrap(),
        "",
        "i64[2] -1 -2",
    );
}

/// Whether the file loaded and ran.
fn runs(file: &[u8], inputs: &str) -> bool {
    let options = Options {
        memory_limit: Some(1 << 22),
        ..Options::default()
    };
    let outcome = Model::from_bytes(file).and_then(|model| {
        let mut interpreter = Interpreter::with_options(&model, &options)?;
        interpreter.set_timeout(Some(Duration::from_millis(50)));
        invoke(&mut interpreter, inputs).or_else(|_| interpreter.invoke())
    });
    outcome.is_ok()
}

#[test]
fn no_damage_to_a_file_panics() {
    let file = Source::parse(SCAN).file();
    let mut random = Random(0);
    let survivors = (0..5000).filter(|_| {
        let mut damaged = file.clone();
        for _ in 0..=random.below(3) {
            damaged[random.below(file.len())] = [0, 1, 2, 3, 127, 255][random.below(6)];
        }
        runs(&damaged, "f32[2,4] 2 4 6 8 1 0 1 0; i32 2")
    });
    assert!((1..5000).contains(&survivors.count()));
}

/// A constant of a small random shape, whose elements would mostly do as sizes, axes or indices.
fn random_constant(random: &mut Random, dtype: &str, rank: usize) -> String {
    let shape: Vec<usize> = (0..rank)
        .map(|_| [1, 1, 1, 2, 2, 2, 2, 3, 4, 0][random.below(10)])
        .collect();
    let elements = (0..shape.iter().product()).map(|_| {
        [
            0,
            0,
            0,
            1,
            1,
            1,
            1,
            2,
            2,
            2,
            3,
            4,
            -1,
            -2,
            i32::MAX,
            i32::MIN,
        ][random.below(16)]
    });
    format!("{dtype}{shape:?}").replace(' ', "")
        + &elements
            .map(|element| format!(" {element}"))
            .collect::<String>()
}

/// The operator with small random values for the options that it has.
fn random_options(random: &mut Random, name: &str) -> String {
    let numbers = "axis batch_dims batch_axis sequence_axis block count radius rank begin_mask end_mask ellipsis_mask \
        new_axis_mask shrink_mask stride_w stride_h stride_d dilation_w dilation_h window_w window_h";
    let flags =
        "adj_x adj_y keep_dims symmetric offset exclusive reverse align_corners half_pixel_centers";
    let mut options: Vec<_> = numbers
        .split_whitespace()
        .map(|key| (key, ["0", "1", "1", "1", "2", "2", "-1"][random.below(7)]))
        .collect();
    options.extend(
        flags
            .split(' ')
            .map(|key| (key, ["true", "false"][random.below(2)])),
    );
    options.extend([
        ("padding", ["same", "valid"][random.below(2)]),
        ("index_type", "i32"),
        ("to", "f32"),
    ]);
    options.retain(|&option| Op::from_text(name, &[option]).is_some());
    options.iter().fold(name.to_owned(), |text, (key, value)| {
        format!("{text} {key}={value}")
    })
}

/// `KERNEL_ROUNDS` asks for a longer search.
#[test]
fn no_operator_panics_on_operands_that_do_not_fit() {
    let rounds = std::env::var("KERNEL_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let mut random = Random(rounds as u64);
    let mut successes = 0;
    for name in Op::NAMES
        .iter()
        .flat_map(|name| std::iter::repeat_n(name, rounds))
    {
        let op = op(&random_options(&mut random, name));
        let count = random.below(3);
        let rank = random.below(6);
        let count = (count..7).find(|&count| op.takes(count)).unwrap_or(1);
        let operands = (0..count).map(|_| match random.below(9) {
            0..3 => random_constant(&mut random, "f32", rank),
            3 => random_constant(&mut random, "bool", rank),
            kind => random_constant(
                &mut random,
                ["f32", "i32", "i32", "i32", "i32"][kind - 4],
                [rank / 2, 0, 1, 1, rank / 2][kind - 4],
            ),
        });
        let tensors: Vec<_> = operands.map(|text| tensor(&text)).collect();
        let operands: Vec<_> = tensors.iter().map(crate::testing::operand).collect();
        for set in crate::InstructionSet::available() {
            let resources = crate::kernels::Resources {
                available: 1 << 20,
                ..crate::kernels::Resources::new(crate::simd::Simd::new(set))
            };
            successes += usize::from(
                crate::plain::evaluate_on(&resources, &Default::default(), &op, &operands).is_ok(),
            );
        }
    }
    assert!(successes > rounds);
}

#[test]
fn no_quantized_product_panics_on_operands_that_do_not_fit() {
    let mut random = Random(1);
    let mut successes = 0;
    let forms = [
        ("FULLY_CONNECTED", 2),
        ("CONV_2D", 4),
        ("DEPTHWISE_CONV_2D", 4),
        ("SVDF activation=relu", 2),
    ];
    for (name, rank) in forms.into_iter().flat_map(|form| [form; 1500]) {
        let scale = ["0.1", "0.1", "0", "1e-40", "3e38"][random.below(5)];
        let (dtype, grid) =
            [("i8", format!("@{scale},0")), ("f32", String::new())][random.below(2)].clone();
        let mut constant = |dtype, rank, grid: &str| {
            let text = random_constant(&mut random, dtype, rank) + " ";
            text.replacen(' ', &format!("{grid} "), 1)
        };
        let x = constant(dtype, rank, &grid);
        let w = constant("i8", rank, "@0.5,0");
        let t = constant("i16", 2, "@2,0");
        let (op, operands) = match name.starts_with("SVDF") {
            true => (format!("{name} rank=1"), "x w t - s"),
            false => (random_options(&mut random, name), "x w -"),
        };
        let text = format!(
            "graph -> y; x: {x}; w: {w}; t: {t}; s: i16[2,2]@1,0 state; y: {dtype}[1]{grid}; y = {op} ({operands})"
        );
        successes += usize::from(runs(&Source::parse(&text).file(), ""));
    }
    assert!(successes > 100);
}
