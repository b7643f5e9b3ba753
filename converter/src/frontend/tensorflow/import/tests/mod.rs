//! Small graphs, from their text to the IR or to a message.

mod branches;
mod checkpoints;
mod cuts;
mod effects;
mod files;
mod loops;
mod signature;
mod state;

use std::fmt::Write;
use std::path::Path;

use expect_test::Expect;

use crate::Options;

/// Expands lines of `name = Op inputs | attributes` to the nodes of a text GraphDef.
///
/// An attribute is `key=value`, with the value in the text format. `name = 3`, `name = true` and `name = "a"`
/// are scalar constants, and `name = input` is a placeholder for two floats.
fn nodes(field: &str, lines: &str) -> String {
    let mut text = String::new();
    for (name, rest) in lines
        .lines()
        .filter_map(|line| line.trim().split_once(" = "))
    {
        let (call, attrs) = rest.split_once('|').unwrap_or((rest, ""));
        let mut words = call.split_whitespace();
        let constant = |fields: String| ("Const", format!("value=tensor{{{fields}}}"));
        let (op, implied) = match words.next().unwrap() {
            "input" => (
                "Placeholder",
                "dtype=type:DT_FLOAT shape=shape{dim{size:2}}".into(),
            ),
            word @ ("true" | "false") => constant(format!("dtype:DT_BOOL,bool_val:{word}")),
            word if word.starts_with('"') => constant(format!("dtype:DT_STRING,string_val:{word}")),
            word if word.parse::<i32>().is_ok() => {
                constant(format!("dtype:DT_INT32,int_val:{word}"))
            }
            op => (op, String::new()),
        };
        write!(
            text,
            "{field} {{ name: {name:?} op: {op:?} input: {:?}",
            words.collect::<Vec<_>>()
        )
        .unwrap();
        for (key, value) in implied
            .split(' ')
            .chain(attrs.split(' '))
            .filter_map(|attr| attr.split_once('='))
        {
            write!(text, " attr {{ key: {key:?} value {{ {value} }} }}").unwrap();
        }
        text.push_str(" }\n");
    }
    text
}

fn graph(lines: &str) -> String {
    nodes("node", lines) + "versions { producer: 1000 }\n"
}

fn options(inputs: &[&str], outputs: &[&str]) -> Options {
    let [inputs, outputs] =
        [inputs, outputs].map(|names| names.iter().map(|name| name.to_string()).collect());
    Options {
        inputs,
        outputs,
        ..Options::default()
    }
}

/// The notes and the IR, or the error.
fn import_in(folder: &Path, content: impl AsRef<[u8]>, options: &Options) -> String {
    let (path, mut notes) = (folder.join("model"), Vec::new());
    std::fs::write(&path, content).unwrap();
    let text = match super::import(&path, options, &mut notes) {
        Ok(module) => {
            crate::ir::verify(&module).unwrap();
            notes
                .iter()
                .map(|note| format!("note: {note}\n"))
                .collect::<String>()
                + &module.to_string()
        }
        Err(error) => format!("error: {error}"),
    };
    text.replace(&format!("{}/", folder.display()), "")
}

fn import(content: impl AsRef<[u8]>, options: &Options) -> String {
    import_in(tempfile::tempdir().unwrap().path(), content, options)
}

/// A SavedModel with `nodes`, and with `rest` as the other fields of its meta graph.
fn saved_model(nodes: &str, rest: &str) -> String {
    format!("meta_graphs {{ graph_def {{ {nodes} }} {rest} }}")
}

/// The library of a graph, with one function `f(a) -> r`.
fn library(body: &str, result: &str) -> String {
    let signature = r#"signature { name: "f" input_arg { name: "a" } output_arg { name: "r" } }"#;
    let body = nodes("node_def", body);
    format!(
        r#"library {{ function {{ {signature} {body} ret {{ key: "r" value: "{result}" }} }} }}"#
    )
}

/// The field of a meta graph for one signature. Each end is a key and a tensor.
fn signature(key: &str, inputs: &[(&str, &str)], outputs: &[(&str, &str)]) -> String {
    let mut tensors = String::new();
    for (field, entries) in [("inputs", inputs), ("outputs", outputs)] {
        for (key, tensor) in entries {
            write!(
                tensors,
                "{field} {{ key: {key:?} value {{ name: {tensor:?} }} }}"
            )
            .unwrap();
        }
    }
    format!("signature_def {{ key: {key:?} value {{ {tensors} }} }}")
}

/// Imports the graph up to its node `y`.
fn check(lines: &str, expected: Expect) {
    expected.assert_eq(&import(graph(lines), &options(&[], &["y"])));
}
