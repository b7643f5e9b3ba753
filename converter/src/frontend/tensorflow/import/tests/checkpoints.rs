//! Which files a checkpoint is read from.

use std::fs;
use std::path::Path;

use expect_test::expect;
use prost::Message;

use super::state::table;
use super::{graph, import_in, options};
use crate::Options;
use crate::frontend::tensorflow::import::proto::{
    Dimension, Extent, SavedSlice, SavedSliceMeta, SavedTensorSliceMeta, SavedTensorSlices,
    TensorProto, TensorShapeProto, TensorSliceProto,
};

/// Writes a file of the format before bundles, with the elements from `start` on of a vector `v` of two integers.
fn save(file: &Path, start: i64, elements: &[i32]) {
    let shape = TensorShapeProto {
        dim: vec![Dimension { size: 2 }],
        unknown_rank: false,
    };
    let tensor = vec![SavedSliceMeta {
        name: "v".into(),
        shape: Some(shape),
        r#type: 3,
    }];
    let header = SavedTensorSlices {
        meta: Some(SavedTensorSliceMeta { tensor }),
        data: None,
    };

    let data = SavedSlice {
        name: "v".into(),
        slice: Some(TensorSliceProto {
            extent: vec![Extent {
                start,
                length: Some(elements.len() as i64),
            }],
        }),
        data: Some(TensorProto {
            int_val: elements.into(),
            ..Default::default()
        }),
    };
    let piece = SavedTensorSlices {
        meta: None,
        data: Some(data),
    };

    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(
        file,
        table(&[
            (b"", header.encode_to_vec()),
            (b"\0v\0\x01", piece.encode_to_vec()),
        ]),
    )
    .unwrap();
}

/// The notes and the value of `v`, or the error.
fn restored(folder: &Path, checkpoint: &str) -> String {
    let text = graph("v = VariableV2 | dtype=type:DT_INT32 shape=shape{dim{size:2}}\n y = Neg v");
    let options = Options {
        checkpoint: Some(folder.join(checkpoint)),
        ..options(&[], &["y"])
    };
    let module = import_in(folder, text, &options);
    module.split("\nsignature").next().unwrap().to_owned() + "\n"
}

#[test]
fn the_latest_checkpoint_keeps_its_subfolder() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    save(&root.join("run/ckpt"), 0, &[1, 1]);
    save(&root.join("run/best/ckpt"), 0, &[5, 5]);
    save(&root.join("run/é"), 0, &[6, 6]);
    save(&root.join("elsewhere/ckpt"), 0, &[7, 7]);
    save(&root.join("original/ckpt"), 0, &[1, 1]);

    let names = [
        "best/ckpt",
        r"\303\251",
        "ROOT/run/best/ckpt",
        "ROOT/original/ckpt",
        "/gone/renamed/best/ckpt",
        r"C:\\gone\\run\\best\\ckpt",
        "/gone/renamed/ckpt",
        "worst/ckpt",
        "/gone/run/worst/ckpt",
        "../elsewhere/ckpt",
        "ROOT/elsewhere/ckpt",
    ];
    let mut results = String::new();
    for name in names {
        let name = name.replace("ROOT", root.to_str().unwrap());
        fs::write(
            root.join("run/checkpoint"),
            format!("model_checkpoint_path: \"{name}\"\n"),
        )
        .unwrap();
        results += &restored(root, "run");
    }
    expect![[r#"
        variable @v: i32[2] = i32[2](5)
        variable @v: i32[2] = i32[2](6)
        variable @v: i32[2] = i32[2](5)
        variable @v: i32[2] = i32[2](1)
        note: the checkpoint "/gone/renamed/best/ckpt" is not there, so "run/best/ckpt" is taken for it
        variable @v: i32[2] = i32[2](5)
        note: the checkpoint "C:\\gone\\run\\best\\ckpt" is not there, so "run/best/ckpt" is taken for it
        variable @v: i32[2] = i32[2](5)
        note: the checkpoint "/gone/renamed/ckpt" is not there, so "run/ckpt" is taken for it
        variable @v: i32[2] = i32[2](1)
        error: run/checkpoint: it names "worst/ckpt", which is not in its folder; give --checkpoint the prefix itself
        error: run/checkpoint: it names "/gone/run/worst/ckpt", which is not in its folder; give --checkpoint the prefix itself
        error: run/checkpoint: it names "../elsewhere/ckpt", which is not in its folder; give --checkpoint the prefix itself
        error: run/checkpoint: it names "elsewhere/ckpt", which differs from run/ckpt; give --checkpoint the prefix that is meant
    "#]].assert_eq(&results);
}

#[test]
fn a_tensor_is_joined_from_all_shards_of_the_old_format() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    save(&folder.join("ckpt-00000-of-00002"), 0, &[3]);
    let mut results = restored(folder, "ckpt");

    save(&folder.join("ckpt-00001-of-00002"), 0, &[4]);
    results += &restored(folder, "ckpt");

    save(&folder.join("ckpt-00001-of-00002"), 1, &[4]);
    fs::write(
        folder.join("checkpoint"),
        r#"model_checkpoint_path: "ckpt-?????-of-00002""#,
    )
    .unwrap();
    for path in ["ckpt", "ckpt-00001-of-00002", ".", "misspelt"] {
        results += &restored(folder, path);
    }

    save(&folder.join("ckpt-00000-of-00001"), 0, &[8, 9]);
    results += &restored(folder, "ckpt");
    expect![[r#"
        error: cannot read ckpt-00001-of-00002: No such file or directory
        error: "v" in the checkpoint: the saved slices overlap
        variable @v: i32[2] = i32[2](3, 4)
        variable @v: i32[2] = i32[2](3, 4)
        variable @v: i32[2] = i32[2](3, 4)
        error: cannot read misspelt: there is no such checkpoint
        error: ckpt was saved several times with different numbers of files; keep only one set
    "#]]
    .assert_eq(&results.replace(" (os error 2)", ""));
}
