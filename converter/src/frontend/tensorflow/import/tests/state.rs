use std::path::Path;

use expect_test::expect;
use prost::Message;
use prost::encoding::encode_varint;

use super::{check, graph, import, import_in, options, saved_model, signature};
use crate::Options;
use crate::frontend::tensorflow::import::checkpoint::masked;
use crate::frontend::tensorflow::import::proto::{
    BundleEntryProto, BundleHeaderProto, Dimension, Extent, TensorShapeProto, TensorSliceProto,
};

const PAIR: &str = "dtype=type:DT_UINT8 shape=shape{dim{size:2},dim{size:2}}";

fn varints(numbers: &[usize]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &number in numbers {
        encode_varint(number as u64, &mut bytes);
    }
    bytes
}

/// Appends a block, and returns its handle.
fn append_block(file: &mut Vec<u8>, entries: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
    let start = file.len();
    for (key, value) in entries {
        file.extend([&varints(&[0, key.len(), value.len()]), *key, value].concat());
    }
    file.extend([0, 0, 0, 0, 1, 0, 0, 0]);
    let handle = varints(&[start, file.len() - start]);
    file.push(0);
    file.extend(masked(crc32c::crc32c(&file[start..])).to_le_bytes());
    handle
}

pub(super) fn table(entries: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
    let mut file = Vec::new();
    let block = append_block(&mut file, entries);
    let mut footer = [
        append_block(&mut file, &[]),
        append_block(&mut file, &[(b"w", block)]),
    ]
    .concat();
    footer.resize(40, 0);
    file.extend(
        footer
            .into_iter()
            .chain(0xdb47_7524_8b80_fb57_u64.to_le_bytes()),
    );
    file
}

/// Writes `[[1, 2], [3, 4]]` twice: whole under the key `v`, and by columns under `parts`.
fn write_checkpoint(folder: &Path) -> Options {
    let data = [1, 2, 3, 4, 1, 3, 2, 4];
    let entry = |sizes: [i64; 2], start: usize, end: usize| BundleEntryProto {
        dtype: 4,
        shape: Some(TensorShapeProto {
            dim: sizes.map(|size| Dimension { size }).into(),
            unknown_rank: false,
        }),
        offset: start as u64,
        size: (end - start) as u64,
        crc32c: masked(crc32c::crc32c(&data[start..end])),
        ..Default::default()
    };
    let column = |start| TensorSliceProto {
        extent: vec![
            Extent::default(),
            Extent {
                start,
                length: Some(1),
            },
        ],
    };
    let entries: [(&[u8], _); 5] = [
        (
            b"",
            BundleHeaderProto {
                num_shards: 1,
                endianness: 0,
            }
            .encode_to_vec(),
        ),
        (
            b"\0parts\0\x01\x01\x02\x80\x7f\x80\x81",
            entry([2, 1], 4, 6).encode_to_vec(),
        ),
        (
            b"\0parts\0\x01\x01\x02\x80\x7f\x81\x81",
            entry([2, 1], 6, 8).encode_to_vec(),
        ),
        (
            b"parts",
            BundleEntryProto {
                slices: vec![column(0), column(1)],
                ..entry([2, 2], 0, 0)
            }
            .encode_to_vec(),
        ),
        (b"v", entry([2, 2], 0, 4).encode_to_vec()),
    ];
    std::fs::write(folder.join("saved.index"), table(&entries)).unwrap();
    std::fs::write(folder.join("saved.data-00000-of-00001"), data).unwrap();
    Options {
        checkpoint: Some(folder.join("saved")),
        ..options(&[], &["y"])
    }
}

#[test]
fn the_restore_op_picks_the_key_and_the_slice() {
    let lines = r#"v = VarHandleOp | dtype=type:DT_UINT8 shape=shape{dim{size:1},dim{size:2}}
        file = "saved"
        key = "parts"
        row = Const | value=tensor{dtype:DT_STRING,string_val:"2\0402\0401,1:-"}
        restore = RestoreV2 file key row
        assign = AssignVariableOp v restore
        y = ReadVariableOp v"#;
    let folder = tempfile::tempdir().unwrap();
    expect![[r#"
        variable @v: u8[1,2] = u8[1,2](3, 4)
        signature "serving_default" = @main() -> ("y")

        func @main() {
          %0 = state.handle @v() at "v"
          %1 = tf.ReadVariableOp(%0) at "y"
          yield %1
        }
    "#]]
    .assert_eq(&import_in(
        folder.path(),
        graph(lines),
        &write_checkpoint(folder.path()),
    ));
}

#[test]
fn a_graph_without_a_saver_is_restored_by_name_and_damage_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let text = graph(&format!("v = VariableV2 | {PAIR}\n y = Neg v"));
    let options = write_checkpoint(folder.path());
    let mut results = import_in(folder.path(), &text, &options);
    for (file, bytes) in [
        ("data-00000-of-00001", &[9; 8][..]),
        ("data-00000-of-00001", &[1]),
        ("index", &[0; 60]),
    ] {
        std::fs::write(folder.path().join(format!("saved.{file}")), bytes).unwrap();
        results += &(import_in(folder.path(), &text, &options) + "\n");
    }
    expect![[r#"
        variable @v: u8[2,2] = u8[2,2](1, 2, 3, 4)
        signature "serving_default" = @main() -> ("y")

        func @main() {
          %0 = state.handle @v() at "v"
          %1 = tf.ReadVariableOp(%0) at "v"
          %2 = tf.Neg(%1) at "y"
          yield %2
        }
        error: "v" in the checkpoint: saved.data-00000-of-00001 is damaged: the checksum is wrong
        error: "v" in the checkpoint: saved.data-00000-of-00001 is cut short
        error: saved.index is damaged, or is not a checkpoint
    "#]]
    .assert_eq(&results);
}

#[test]
fn a_reference_is_read_where_it_is_used() {
    let lines = format!(
        "x = input
         v = VariableV2 | {PAIR}
         read = Identity v
         before = Neg read
         p = IsNan x
         s = RefSwitch v p
         add = AssignAdd s:1 before | T=type:DT_UINT8 use_locking=b:false
         done = ControlTrigger ^add
         y = Mul read before ^done"
    );
    check(
        &lines,
        expect![[r#"
        variable @v: u8[2,2]
        signature "serving_default" = @main("x") -> ("y")

        func @add_else(%0) {
          yield
        }

        func @add_then(%0) {
          %1 = state.handle @v() at "s"
          tf.AssignAddVariableOp!(%1, %0) {dtype = u8} at "add"
          yield
        }

        func @main(%0: f32[2]) {
          %1 = state.handle @v() at "read"
          %2 = tf.ReadVariableOp(%1) at "read"
          %3 = tf.Neg(%2) at "before"
          %4 = tf.IsNan(%0) at "p"
          tf.If(%4, %3) {else_branch = @add_else, then_branch = @add_then} at "add"
          %5 = state.handle @v() at "read"
          %6 = tf.ReadVariableOp(%5) at "read"
          %7 = tf.Mul(%6, %3) at "y"
          yield %7
        }
    "#]],
    );
}

#[test]
fn an_unfamiliar_op_on_a_handle_is_taken_to_write() {
    check(
        &format!(
            "v = VarHandleOp | {PAIR}\n odd = Odd v\n idle = ReadVariableOp v\n y = 1 ^odd ^idle"
        ),
        expect![[r#"
        variable @v: u8[2,2]
        signature "serving_default" = @main() -> ("y")

        func @main() {
          %0 = state.handle @v() at "v"
          tf.Odd!(%0) at "odd"
          yield i32(1)
        }
    "#]],
    );
}

#[test]
fn a_table_is_filled_from_a_file_in_the_models_folder_only() {
    let lines = r#"table = HashTableV2 | key_dtype=type:DT_STRING value_dtype=type:DT_INT64
        file = "../words.txt"
        init = InitializeTableFromTextFileV2 table file | key_index=i:-2 value_index=i:-1
        y = LookupTableSizeV2 table"#;
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("inner");
    std::fs::create_dir(&folder).unwrap();
    let mut results = String::new();
    for place in [outer.path(), &folder] {
        std::fs::write(place.join("words.txt"), "up\r\ndown\n").unwrap();
        results += &(import_in(&folder, graph(lines), &options(&[], &["y"])) + "\n");
    }
    expect![[r#"
        error: the value of "table": the asset "words.txt" is missing; put it in assets
        table @table: i64 = string[2]("up", "down") -> i64[2](0, 1)
        signature "serving_default" = @main() -> ("y")

        func @main() {
          %0 = state.handle @table() at "table"
          %1 = tf.LookupTableSizeV2(%0) at "y"
          yield %1
        }

    "#]]
    .assert_eq(&results);
}

#[test]
fn an_old_tensor_array_gets_its_flow_and_indices() {
    check(
        "x = input
         size = 2
         array = TensorArray size | dtype=type:DT_FLOAT
         flow = 0
         filled = TensorArrayUnpack array x flow
         y = TensorArrayPack array filled | dtype=type:DT_FLOAT",
        expect![[r#"
            signature "serving_default" = @main("x") -> ("y")

            func @main(%0: f32[2]) {
              %1, %2 = tf.TensorArrayV3(i32(2)) {dtype = f32} at "array"
              %3 = tf.Shape(%0) at "filled"
              %4 = tf.Gather(%3, i32(0)) at "filled"
              %5 = tf.Range(i32(0), %4, i32(1)) {Tidx = i32} at "filled"
              %6 = tf.TensorArrayScatterV3(%1, %5, %0, %2) at "filled"
              %7 = tf.TensorArraySizeV3(%1, %6) at "y"
              %8 = tf.Range(i32(0), %7, i32(1)) {Tidx = i32} at "y"
              %9 = tf.TensorArrayGatherV3(%1, %8, %6) {dtype = f32} at "y"
              yield %9
            }
        "#]],
    );
}

/// A table that maps the first column of `file` to the second, and a node `NAME_size` that needs it.
fn table_from(name: &str, file: &str, attrs: &str) -> String {
    format!(
        "{name} = HashTableV2 | key_dtype=type:DT_STRING value_dtype=type:DT_INT32
         {name}_file = {file:?}
         {name}_init = InitializeTableFromTextFileV2 {name} {name}_file | {attrs}
         {name}_size = LookupTableSizeV2 {name}\n"
    )
}

#[test]
fn assets_of_one_name_are_told_apart_by_their_subfolders() {
    let folder = tempfile::tempdir().unwrap();
    let lines = table_from("en", "/data/en/words.txt", "key_index=i:0 value_index=i:1")
        + &table_from(
            "fr",
            "/data/fr/words.txt",
            "key_index=i:0 value_index=i:1 offset=i:10",
        );
    let import = || {
        import_in(
            folder.path(),
            graph(&lines),
            &options(&[], &["en_size", "fr_size"]),
        )
    };

    std::fs::write(folder.path().join("words.txt"), "stale\t0\n").unwrap();
    expect![[r#"error: the value of "fr": the assets "/data/en/words.txt" and "/data/fr/words.txt" would both be words.txt; keep them in their subfolders"#]].assert_eq(&import());

    for (language, content) in [("en", "one\t1\n"), ("fr", "deux\t2\n")] {
        std::fs::create_dir(folder.path().join(language)).unwrap();
        std::fs::write(folder.path().join(language).join("words.txt"), content).unwrap();
    }
    expect![[r#"
        table @en: i32 = string[1]("one") -> i32[1](1)
        table @fr: i32 = string[1]("deux") -> i32[1](12)
        signature "serving_default" = @main() -> ("en_size", "fr_size")

        func @main() {
          %0 = state.handle @en() at "en"
          %1 = tf.LookupTableSizeV2(%0) at "en_size"
          %2 = state.handle @fr() at "fr"
          %3 = tf.LookupTableSizeV2(%2) at "fr_size"
          yield %1, %3
        }
    "#]]
    .assert_eq(&import());
}

#[test]
fn an_empty_vocabulary_or_line_is_refused_as_in_tensorflow() {
    let folder = tempfile::tempdir().unwrap();
    let lines = table_from("t", "words.txt", "key_index=i:0 value_index=i:-1");
    let import = |content: &str| {
        std::fs::write(folder.path().join("words.txt"), content).unwrap();
        import_in(folder.path(), graph(&lines), &options(&[], &["t_size"]))
    };

    expect![[r#"error: the value of "t": words.txt is empty"#]].assert_eq(&import(""));
    expect![[r#"error: the value of "t": line 2 of words.txt is empty"#]]
        .assert_eq(&import("one\n\r\n"));
}

#[test]
fn an_init_op_that_is_missing_is_not_guessed() {
    let nodes = graph(&table_from("t", "words.txt", ""));
    let rest = signature("s", &[], &[("y", "t_size")])
        + &signature("__saved_model_init_op", &[], &[("op", "lost")]);
    expect![[r#"error: the init op "lost" is not in the graph"#]]
        .assert_eq(&import(saved_model(&nodes, &rest), &Options::default()));
}
