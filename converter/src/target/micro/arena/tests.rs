//! Plans of small graphs. `scripts/check_arena.py` runs whole models in Micro itself.

use tflconv_schema::model::{Operator, Subgraph};
use tflconv_schema::{DType, Op};

use super::*;

/// Tensors are letters, and all hold 1,000 floats but the handles `A` and `B`. The first line is
/// `inputs > outputs`, and each other `outputs = NAME inputs`.
fn graph(text: &str) -> Subgraph {
    let indices = |names: &str| -> Vec<usize> {
        names
            .trim()
            .chars()
            .map(|name| NAMES.find(name).unwrap())
            .collect()
    };
    let tensor = |name: char| Tensor {
        name: name.into(),
        dtype: if name.is_uppercase() {
            DType::Resource
        } else {
            DType::F32
        },
        shape: vec![1000],
        open: Vec::new(),
        has_rank: true,
        buffer: None,
        quantization: None,
        is_variable: false,
        encoding: Default::default(),
    };

    let mut lines = text.split(';');
    let (inputs, outputs) = lines.next().unwrap().split_once('>').unwrap();
    let operators = lines.map(|line| {
        let (results, call) = line.split_once('=').unwrap();
        let (name, operands) = call.trim().split_once(' ').unwrap_or((call.trim(), ""));
        let op = match name {
            "WHILE" => Op::While {
                cond_subgraph: 1,
                body_subgraph: 2,
            },
            "VAR_HANDLE" => Op::VarHandle {
                container: String::new(),
                name: results.into(),
            },
            _ => Op::from_text(name, &[]).unwrap(),
        };
        Operator::new(
            op,
            indices(operands).into_iter().map(Some).collect(),
            indices(results),
        )
    });

    Subgraph {
        name: String::new(),
        tensors: NAMES.chars().map(tensor).collect(),
        inputs: indices(inputs),
        outputs: indices(outputs),
        operators: operators.collect(),
    }
}

const NAMES: &str = "abcdefAB";

/// For each subgraph, the place of each tensor that has one, in units of their size.
fn places(graphs: &[&str]) -> String {
    let model = Model {
        subgraphs: graphs.iter().copied().map(graph).collect(),
        ..Model::default()
    };
    let lifetimes = Lifetimes::of(&model).unwrap();
    let offsets = placement::place(&lifetimes).offsets;

    let describe = |homes: &Vec<Option<usize>>| {
        let placed = NAMES
            .chars()
            .zip(homes)
            .filter_map(|(name, home)| Some(format!("{name}{}", offsets[(*home)?] / 4000)));
        placed.collect::<Vec<_>>().join(" ")
    };
    lifetimes
        .homes
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(" | ")
}

#[test]
fn an_update_is_in_place_only_if_no_view_of_its_operand_is_read_later() {
    let start = "a>e; b = NEG a; c = RESHAPE b; d = DYNAMIC_UPDATE_SLICE baa";
    assert_eq!(places(&[&format!("{start}; e = NEG d")]), "a0 b1 c1 d1 e0");
    assert_eq!(places(&[&format!("{start}; e = ADD dc")]), "a0 b1 c1 d2 e0");
}

#[test]
fn a_loop_holds_each_value_once_and_copies_no_invariant() {
    let body = "ab>cb; c = DYNAMIC_UPDATE_SLICE abb";
    assert_eq!(
        places(&["ab>c; cd = WHILE ab", "ab>c; c = LESS ab", body]),
        "a0 b1 c2 d1 | a2 b1 c3 | a2 b1 c2"
    );
}

#[test]
fn values_that_a_loop_swaps_are_kept_apart() {
    let outer = ["ab>cd; cd = WHILE ab", "ab>c; c = LESS ab"];
    assert!(places(&[outer[0], outer[1], "ab>ba"]).ends_with("c2 d3 | a2 b3 c4 | a4 b5"));
    assert!(
        places(&[outer[0], outer[1], "ab>dc; c = RESHAPE a; d = RESHAPE b"])
            .ends_with("a2 b3 c4 d5")
    );
}

#[test]
fn a_variable_is_read_late_and_assigned_early_but_never_before_its_read() {
    let mut graph = graph(
        "a>e; A = VAR_HANDLE; B = VAR_HANDLE; b = READ_VARIABLE A; c = READ_VARIABLE B; d = ADD ab; e = ADD dc; \
         = ASSIGN_VARIABLE Ad; = ASSIGN_VARIABLE Ba",
    );
    order::shorten_lifetimes(&mut graph);

    let name = |operator: &Operator| match operator.outputs[..] {
        [result] => graph.tensors[result].name.clone(),
        _ => format!("={}", graph.tensors[operator.inputs[0].unwrap()].name),
    };
    assert_eq!(
        graph
            .operators
            .iter()
            .map(name)
            .collect::<Vec<_>>()
            .join(" "),
        "B c =B A b d =A e"
    );
}
