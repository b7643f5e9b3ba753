//! ONNX models under the options of a conversion, and those that are refused. `tests/operators` has the ops.

#[path = "../common/mod.rs"]
mod common;
mod encode;
mod options;
mod reading;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tflconv::Options;
use tflconv::runtime::{DType, Tensor};

use self::common::Arrays;
use self::encode::{Message, float_bytes};

/// A model in a folder of its own, within one that stands for the rest of the disk.
struct Saved {
    outside: TempDir,
    path: PathBuf,
}

impl Saved {
    fn new(model: Message) -> Self {
        let outside = tempfile::tempdir().unwrap();
        let path = outside.path().join("folder/model.onnx");
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(&path, model).unwrap();
        Self { outside, path }
    }

    fn convert(&self, options: &Options) -> Result<Vec<u8>, String> {
        common::convert(&self.path, options, &mut |_, _| {})
    }

    #[track_caller]
    fn assert_gives(&self, options: &Options, inputs: Arrays, outputs: Arrays) {
        let found = common::run(&self.convert(options).unwrap(), &[inputs]).unwrap();
        common::compare(&found, &[outputs]).unwrap();
    }

    #[track_caller]
    fn assert_refused(&self, words: &[&str]) {
        let error = self.convert(&Options::default()).unwrap_err();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

fn array(name: &str, shape: &[usize], values: &[f32]) -> Arrays {
    vec![(
        name.into(),
        Tensor::from_bytes(DType::F32, shape, &float_bytes(values)).unwrap(),
    )]
}
