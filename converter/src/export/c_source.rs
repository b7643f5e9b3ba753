//! A file as an array in C, for a device without a file system.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use tflconv_schema::Op;
use tflconv_schema::model::Model;

use crate::target::arena;

/// The first line of both files.
const NOTICE: &str = "/* Written by tflconv. Edits are lost when it is written again. */";

pub(crate) struct CSource<'a> {
    /// What all names in the text start with.
    name: String,
    model: &'a Model,
    file: Vec<u8>,
    arena_size: Option<u64>,
}

impl<'a> CSource<'a> {
    pub fn is_wanted_at(path: &Path) -> bool {
        let extension = path.extension().and_then(|extension| extension.to_str());
        matches!(extension, Some("c" | "cc" | "cpp" | "h"))
    }

    /// Whether a header may be written to `path` without being asked for by name.
    pub fn may_replace(path: &Path) -> bool {
        !path.exists() || std::fs::read(path).is_ok_and(|text| text.starts_with(NOTICE.as_bytes()))
    }

    pub fn new(path: &Path, model: &'a Model, file: Vec<u8>, arena_size: Option<u64>) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, "model_");
        }
        Self {
            name,
            model,
            file,
            arena_size,
        }
    }

    /// A header that stands alone has the array itself.
    pub fn header(&self, stands_alone: bool, out: &mut dyn Write) -> io::Result<()> {
        let name = &self.name;
        let upper = name.to_ascii_uppercase();
        writeln!(
            out,
            "{NOTICE}\n\n#ifndef {upper}_TFLITE_H\n#define {upper}_TFLITE_H\n"
        )?;
        writeln!(out, "#define {upper}_TFLITE_SIZE {}\n", self.file.len())?;

        if stands_alone {
            self.array("static ", out)?;
        } else {
            writeln!(
                out,
                "#ifdef __cplusplus\nextern \"C\"\n#else\nextern\n#endif"
            )?;
            writeln!(
                out,
                "const unsigned char {name}_tflite[{upper}_TFLITE_SIZE];"
            )?;
        }
        if let Some(size) = self.arena_size {
            self.for_micro(size, out)?;
        }
        writeln!(out, "\n#endif")
    }

    pub fn source(&self, header: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{NOTICE}\n\n#include \"{header}\"\n")?;
        self.array("", out)
    }

    fn array(&self, storage: &str, out: &mut dyn Write) -> io::Result<()> {
        let name = &self.name;
        let upper = name.to_ascii_uppercase();
        writeln!(
            out,
            "#ifdef __cplusplus\nalignas(16)\n#else\n_Alignas(16)\n#endif"
        )?;
        writeln!(
            out,
            "{storage}const unsigned char {name}_tflite[{upper}_TFLITE_SIZE] = {{"
        )?;
        for line in self.file.chunks(16) {
            write!(out, " ")?;
            for byte in line {
                write!(out, " {byte:#04x},")?;
            }
            writeln!(out)?;
        }
        writeln!(out, "}};")
    }

    /// The resolver is a template, so that the header needs none of Micro's.
    fn for_micro(&self, arena_size: u64, out: &mut dyn Write) -> io::Result<()> {
        let name = &self.name;
        let upper = name.to_ascii_uppercase();
        let operators = || {
            self.model
                .subgraphs
                .iter()
                .flat_map(|graph| &graph.operators)
        };
        let names: BTreeSet<String> = operators().map(|operator| operator.name()).collect();
        let builtins = operators().filter(|operator| operator.foreign.is_none());
        let methods: BTreeSet<String> = builtins.map(|operator| method(&operator.op)).collect();

        writeln!(
            out,
            "\n/* Enough for TFLite Micro's reference kernels. Optimised ones may ask for more. */"
        )?;
        writeln!(out, "#define {upper}_ARENA_SIZE {arena_size}")?;
        writeln!(out, "/* For tflite::MicroResourceVariables::Create. */")?;
        writeln!(
            out,
            "#define {upper}_VARIABLE_COUNT {}",
            arena::variable_count(self.model)
        )?;
        writeln!(out, "#define {upper}_OPERATOR_COUNT {}\n", names.len())?;

        writeln!(out, "#ifdef __cplusplus")?;
        writeln!(
            out,
            "/* Fills a tflite::MicroMutableOpResolver<{upper}_OPERATOR_COUNT>, and tells whether that worked. */"
        )?;
        if names.len() > methods.len() {
            writeln!(
                out,
                "/* It leaves room for the model's custom operators, which the application adds. */"
            )?;
        }
        writeln!(
            out,
            "template <typename Resolver>\nbool {name}_add_operators(Resolver& resolver) {{"
        )?;
        if methods.is_empty() {
            writeln!(out, "  (void)resolver;")?;
        }
        for method in methods {
            writeln!(out, "  if (resolver.{method}() != 0) return false;")?;
        }
        writeln!(out, "  return true;\n}}\n#endif")
    }
}

/// The method of Micro's resolver that adds a builtin.
fn method(op: &Op) -> String {
    let word = |word: &str| match word {
        "2D" | "LSTM" => word.into(),
        "CUMSUM" => "CumSum".into(),
        "MATMUL" => "MatMul".into(),
        "PADV2" => "PadV2".into(),
        _ => word[..1].to_owned() + &word[1..].to_ascii_lowercase(),
    };
    format!("Add{}", op.name().split('_').map(word).collect::<String>())
}
