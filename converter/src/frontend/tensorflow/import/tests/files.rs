use expect_test::expect;

use super::{check, graph, import, options};
use crate::Options;

const SYNTAX: &str = r#"# A comment with "a quote, a { brace and an accent: é
node: < name: 'y', op: "Pa" 'ck'; input: ["a", "b:0"] later_field { x: [1, -2.5e-3] y: "}" [ext.name] {} }
  attr { key: "numbers" value { list { f: [1.5f, -.25, -inf, 2e-1] } } }
  attr { key: "sizes" value { list { i: 0x10 i: 010 i: - 1 } } }
  attr { key: "text" value { s: "\0\x41\101\n\'\u00e9" } }
  attr { key: "types" value { list { type: [DT_HALF, 3, DT_FLOAT_REF, DT_QUINT8, DT_INT4] } } }
  attr { key: "_hidden" value { b: true } } >
node { name: "a" op: "Const" attr { key: "value" value { tensor { dtype: DT_BOOL bool_val: t } } } }
node { name: "b" op: "Const" attr { key: "value" value { tensor {
  dtype: DT_INT16 tensor_shape { dim { size: 4 } } int_val: [-1, 7] } } } }"#;

#[test]
fn text_may_use_all_of_its_syntax() {
    expect![[r#"
        signature "serving_default" = @main() -> ("y")

        func @main() {
          %0 = tf.Pack(bool(true), i16[4](-1, 7, 7, 7)) {numbers = [1.5, -0.25, -inf, 0.2], sizes = [16, 8, -1], text = "\x00AA\n\'\xc3\xa9", types = [f16, i32, f32, u8, opaque "DT_INT4"]} at "y"
          yield %0
        }
    "#]].assert_eq(&import(SYNTAX, &options(&[], &["y"])));
}

#[test]
fn text_reads_the_same_however_an_editor_saves_it() {
    let windows = format!(
        "\u{feff}{}",
        SYNTAX.replace('\n', "\r\n").replace("  ", "\t")
    );
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let encodings = [
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        SYNTAX.replace('\n', "\r").into_bytes(),
        windows.into_bytes(),
    ];
    for bytes in encodings {
        assert_eq!(
            import(bytes, &Options::default()),
            import(SYNTAX, &Options::default())
        );
    }
}

#[test]
fn text_in_another_encoding_is_refused_and_not_altered() {
    let latin1 = b"node {\n name: 'caf\xe9' op: 'Placeholder' }";
    let message = import(latin1, &Options::default());
    assert!(message.contains("line 2 is not valid UTF-8"), "{message}");
}

#[test]
fn errors_in_text_give_the_line() {
    let deep = "node {".to_owned() + &"a {".repeat(50_000);
    let texts = [
        "node {\n name: \"a\n}",
        "node {\n\n name: a }",
        "node {\n op: 'A'",
        "version: 1.5",
        &deep,
    ];
    expect![[r#"
        error: model: line 2: a string is not closed
        error: model: line 3: expected a string, found 'a'
        error: model: line 2: expected a field, but the file ends; it may be cut short
        error: model: line 1: 1.5 is not a value for version
        error: model: line 1: messages nest more than 100 deep
    "#]]
    .assert_eq(
        &texts
            .map(|text| import(text, &Options::default()) + "\n")
            .concat(),
    );
}

#[test]
fn other_kinds_of_file_are_told_what_they_are() {
    let files: [&[u8]; 9] = [
        b"",
        b"\x89HDF\r\n\x1a\n\0\0",
        b"PK\x03\x04\x14\0metadata.json",
        b"\x08\x07\x12\x07pytorch",
        b"module attributes {tf.versions} {}",
        b"\x1c\0\0\0TFL3",
        b"version https://git-lfs.github.com/spec/v1\n",
        b"\x0a\x20\x0a\x01x\x12",
        b"hello",
    ];
    expect![[r#"
        error: model: the file is empty
        error: model: this is a Keras HDF5 (.h5) file; tflconv's Python package reads it if Keras is installed, and so does its command
        error: model: this is a .keras archive; tflconv's Python package reads it if Keras is installed, and so does its command
        error: model: this is an ONNX model, which is read only by its own name, and not from a pipe or a folder
        error: model: this is MLIR; convert the GraphDef or SavedModel that it was made from
        error: model: this is a TFLite file, which is read only by its own name, and not from a pipe or a folder
        error: model: this is a Git LFS pointer, not the model; fetch the model with `git lfs pull`
        error: model: the file is damaged or cut short
        error: model: this is not a GraphDef, MetaGraphDef or SavedModel
    "#]].assert_eq(&files.map(|bytes| import(bytes, &Options::default()) + "\n").concat());
}

#[test]
fn a_damaged_binary_graph_never_panics() {
    let binary = crate::frontend::tensorflow::import::text::to_binary(
        graph("x = input\n p = true\n s = Switch x p\n y = Merge s s:1").as_bytes(),
    );
    let binary = binary.unwrap().unwrap();
    let refusals = (0..binary.len()).filter(|&position| {
        let mut damaged = binary.clone();
        damaged[position] ^= 0x15;
        import(damaged, &options(&[], &["y"])).starts_with("error")
    });
    assert!(refusals.count() > binary.len() / 4);
}

#[test]
fn a_constant_that_declares_a_huge_shape_takes_no_memory() {
    let constant = |values| {
        format!(
            "y = Const | value=tensor{{dtype:1,tensor_shape{{dim{{size:2000000000}}}},float_val:{values}}}"
        )
    };
    check(
        &constant("[1]"),
        expect![[r#"
        signature "serving_default" = @main() -> ("y")

        func @main() {
          yield f32[2000000000](1.0)
        }
    "#]],
    );
    check(
        &constant("[1,2]"),
        expect![[r#"
        signature "serving_default" = @main() -> ("y")

        func @main() {
          %0 = refused() {why = "the elements that constants leave out exceed the limit of 512 MB"} at "y"
          yield %0
        }
    "#]],
    );
}

#[test]
fn a_faulty_value_is_not_replaced_by_a_default() {
    let lines = [
        "y = Const | value=tensor{dtype:DT_FLOAT,flaot_val:3}",
        "y = Const | value=tensor{dtype:DT_INT32,int_val:4294967297}",
        "y = Const | value=tensor{dtype:DT_INT32,int_val:1} dtype=type:DT_FLOAT",
        "y = Const | value=tensor{dtype:DT_INT32,tensor_shape{unknown_rank:true}}",
        "y = VarHandleOp | dtype=type:DT_FLOAT shared_name=i:1",
        "x = 1\n y = Enter x",
    ];
    let complaint = |lines| {
        let text = import(graph(lines), &options(&[], &["y"]));
        let line = text
            .lines()
            .find(|line| line.contains("error") || line.contains("refused"));
        line.unwrap().trim().to_owned() + "\n"
    };
    expect![[r#"
        error: model: line 1: TensorProto has no field flaot_val
        error: model: line 1: 4294967297 is not a value for int_val
        %0 = refused() {why = "a Const of type DT_FLOAT holds DT_INT32"} at "y"
        %0 = refused() {why = "a stored tensor has no rank"} at "y"
        %0 = refused() {why = "the attribute shared_name is not a string"} at "y"
        %0 = refused() {why = "the attribute frame_name is missing"} at "y"
    "#]]
    .assert_eq(&lines.map(complaint).concat());
}
