//! Writes the Rust code that follows from the `.fbs` and `.proto` files. `cargo codegen` runs it,
//! and `cargo codegen --check` only compares.
//!
//! The code is checked in because the generators take longer to build than tflconv itself. Each
//! file starts with the checksums of its sources, by which `cargo test` finds a stale one.

mod flatbuffers;
mod protobuf;
mod prune;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use protobuf::Package;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// To read another format, put its files in `converter/proto/` and add an entry.
const PACKAGES: &[Package] = &[
    Package {
        name: "tensorflow",
        roots: &["saved_model.proto", "checkpoint.proto"],
        deferred: &["NodeDef", "AttrValue", "FunctionDef"],
        has_text_form: true,
    },
    Package {
        name: "onnx",
        roots: &["onnx.proto"],
        deferred: &[],
        has_text_form: false,
    },
];

/// A generated file. Paths start at the root of the project.
struct Output {
    path: PathBuf,
    sources: Vec<String>,
    code: String,
}

impl Output {
    fn text(&self) -> Result<String> {
        let mut text = String::from("// Written by `cargo codegen`. Do not edit.\n");
        for source in &self.sources {
            // Git may have given the source the line ends of Windows.
            let contents = fs::read_to_string(source)?.replace('\r', "");
            let checksum = crc32c::crc32c(contents.as_bytes());
            writeln!(text, "// Source: {source} {checksum:08x}")?;
        }
        Ok(text + "\n" + &self.code)
    }
}

fn main() -> Result {
    let only_checks = match env::args().nth(1).as_deref() {
        None => false,
        Some("--check") => true,
        Some(other) => return Err(format!("{other} is not --check").into()),
    };
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;

    let mut outputs = flatbuffers::generate()?;
    for package in PACKAGES {
        outputs.extend(package.generate()?);
    }

    for output in outputs {
        let text = output.text()?;
        // Writing an equal file would make Cargo build its crate again.
        if fs::read_to_string(&output.path).is_ok_and(|old| old.replace('\r', "") == text) {
            continue;
        }

        let path = output.path.display();
        if only_checks {
            return Err(format!("{path} is stale: run `cargo codegen`").into());
        }
        fs::write(&output.path, text)?;
        println!("wrote {path}");
    }
    Ok(())
}
