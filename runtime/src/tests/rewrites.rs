use super::*;
use crate::program::{Action, Method};
use crate::testing::noise;

fn kernel_steps(model: &Model) -> Vec<&Method> {
    let methods = model
        .0
        .program
        .steps
        .iter()
        .filter_map(|step| match &step.action {
            Action::Apply { method, .. } => Some(method),
            _ => None,
        });
    methods.collect()
}

#[test]
fn a_fused_chain_is_right_for_shapes_that_were_not_declared() {
    let text = "graph a b -> square chosen
        a b: f32[2,2]; zero: f32 0; small: bool[2,2]
        square = SQUARE(a); sum = ADD activation=relu6 (square b); small = LESS(sum b); chosen = SELECT_V2(small square sum)";
    assert!(matches!(
        kernel_steps(&load(text).unwrap())[..],
        [Method::Fused(_)]
    ));
    let mut model = start(text);
    check(
        &mut model,
        "f32[2,2] 1 2 3 4; f32[2,2] 0 1 7 0",
        "f32[2,2] 1 4 9 16; f32[2,2] 1 5 9 6",
    );
    check(
        &mut model,
        "f32[2,1] 1 2; f32[1,2] 1 9",
        "f32[2,1] 1 4; f32[2,2] 2 1 5 4",
    );
    check(&mut model, "f32[1,1] 3; f32[0,2]", "f32[1,1] 9; f32[0,2]");
}

#[test]
fn broadcasts_continue_across_tiles() {
    let mut model = start(
        "graph rows columns -> y; rows columns: i32[2,2]; sum = ADD(rows columns); y = NEG(sum)",
    );
    for width in [3, 128, 700] {
        let (rows, columns): (Vec<i32>, Vec<i32>) = (
            (0..300).map(|row| row * 1000).collect(),
            (0..width).collect(),
        );
        model
            .set_input("rows", crate::TensorView::new(&[300, 1], &rows).unwrap())
            .unwrap();
        model
            .set_input(
                "columns",
                crate::TensorView::new(&[1, columns.len()], &columns).unwrap(),
            )
            .unwrap();
        model.invoke().unwrap();
        let wanted: Vec<i32> = rows
            .iter()
            .flat_map(|row| columns.iter().map(move |column| -row - column))
            .collect();
        assert!(model.output("y").unwrap().elements::<i32>().unwrap() == wanted);
    }
}

#[test]
fn slices_around_a_row_become_a_write() {
    let text = |step: i32| {
        format!(
        "graph list row i -> y
            list: i32[3,2]; row: i32[1,2]; step: i32 {step}; one: i32[1] 1; zero: i32[1] 0; all: i32[1] -1
            zeros: i32[2] 0 0; rest: i32[2] -1 -1
            next = ADD(i step); head = RESHAPE(i one); sizes = CONCATENATION(head all); before = SLICE(list zeros sizes)
            tail = RESHAPE(next one); begin = CONCATENATION(tail zero); after = SLICE(list begin rest)
            y = CONCATENATION(before row after)"
    )
    };
    let inputs = "i32[3,2] 1 2 3 4 5 6; i32[1,2] 8 9; i32 1";
    assert!(matches!(
        kernel_steps(&load(&text(1)).unwrap())[..],
        [Method::WriteRow]
    ));
    check(&mut start(&text(1)), inputs, "i32[3,2] 1 2 8 9 5 6");
    check(&mut start(&text(2)), inputs, "i32[2,2] 1 2 8 9");
}

#[test]
fn half_precision_weights_are_widened_once() {
    let text = "graph x -> y; x y w: f32[1,3]; halves: f16[1,3] 1 2 0.5; w = DEQUANTIZE(halves); y = FULLY_CONNECTED(x w -)";
    let mut model = start(text);
    check(&mut model, "f32[1,3] 1 1 2", "f32[1,1] 4");
    check(&mut model, "f32[2,3] 1 1 2 0 1 0", "f32[2,1] 4 2");
}

#[test]
fn a_product_reads_through_a_transpose() {
    let text = |last_line| {
        format!(
            "graph a b order -> y; a b: f32[1,1,1]; order: i32[3]; t: f32[1,1,1]; t = TRANSPOSE(b order); {last_line}"
        )
    };
    let fused = text("y = BATCH_MATMUL(a t)");
    let apart = text("copy = CAST to=f32 (t); y = BATCH_MATMUL(a copy)");
    assert!(matches!(
        kernel_steps(&load(&fused).unwrap())[..],
        [Method::MatMulTransposed]
    ));
    let mut models = [start(&fused), start(&apart)];
    for (rows, order) in [1, 7]
        .into_iter()
        .flat_map(|rows| ["1 2 0", "1 0 2", "2 0 1"].map(|order| (rows, order)))
    {
        for model in &mut models {
            model
                .set_input("a", noise(&[35, rows, 35], 0).view())
                .unwrap();
            model.set_input("b", noise(&[35; 3], 1).view()).unwrap();
            model
                .set_input("order", tensor(&format!("i32[3] {order}")).view())
                .unwrap();
            model.invoke().unwrap();
        }
        assert_close(
            models[0].output("y").unwrap(),
            models[1].output("y").unwrap(),
            order,
        );
    }
}

#[test]
fn an_observer_sees_every_tensor_of_every_iteration() {
    let source = Source::parse(SCAN);
    let (sender, seen) = std::sync::mpsc::channel();
    let observer = Box::new(move |subgraph, index, tensor: crate::TensorView| {
        sender
            .send((
                subgraph,
                index,
                tensor.elements::<f32>().map(<[f32]>::to_vec).ok(),
            ))
            .unwrap();
    });
    let mut scan =
        Interpreter::observed(&Model::from_bytes(&source.file()).unwrap(), observer).unwrap();
    check(
        &mut scan,
        "f32[2,4] 2 4 6 8 1 0 1 0; i32 2",
        "f32[2,4] 1 2 3 4 1 1 2 2",
    );
    let sums = seen
        .try_iter()
        .filter(|&(graph, at, _)| source.graph.subgraphs[graph].tensors[at].name == "sum");
    let sums: Vec<_> = sums.filter_map(|(.., elements)| elements).collect();
    assert_eq!(sums, [[2.0, 4.0, 6.0, 8.0], [2.0, 2.0, 4.0, 4.0]]);
}

#[test]
fn a_convolution_with_fewer_products_agrees_with_the_plain_one() {
    use crate::{InstructionSet, Options};
    for (input, window, bias) in [
        ([2, 13, 12], "", "b"),
        ([1, 7, 7], "", "b"),
        ([1, 2, 31], "", "b"),
        ([1, 31, 2], "", "-"),
        ([1, 23, 21], "padding=valid activation=relu", "-"),
    ] {
        let text = format!(
            "graph x -> y; x y c: f32[1,1,1,1]; w: f32[35,3,3,33] noise; b: f32[35] noise; scale: f32 0.1
            c = CONV_2D stride_w=1 stride_h=1 {window} (x w {bias}); y = MUL(c scale)"
        );
        let model = load(&text).unwrap();
        let run = |set, threads| {
            let options = Options {
                instruction_set: Some(set),
                threads,
                ..Options::default()
            };
            let mut interpreter = Interpreter::with_options(&model, &options).unwrap();
            interpreter
                .set_input("x", noise(&[&input[..], &[33]].concat(), 0).view())
                .unwrap();
            interpreter.invoke().map(|()| interpreter).unwrap()
        };
        let plain = run(InstructionSet::Plain, 1);
        for set in InstructionSet::available().skip(1) {
            assert_close(
                run(set, 2).output("y").unwrap(),
                plain.output("y").unwrap(),
                window,
            );
        }
    }
}
