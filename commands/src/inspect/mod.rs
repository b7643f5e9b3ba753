//! What `tflconv inspect` says and draws.
//!
//! ```text
//! a source model   the converter's survey  \             /  report (with loops), as text or JSON
//!                                            an Outline
//! a .tflite        file                    /             \  picture, as SVG or DOT
//! ```

mod file;
mod loops;
pub mod picture;
mod report;
mod text;

use std::error::Error;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use tflconv_converter::survey::outline::Outline;
use tflconv_converter::survey::survey;
use tflconv_converter::{Options, convert};
use tflconv_runtime::Model;

pub use report::Report;
use report::{Format, Unsupported};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Describes a model of either kind. `options` apply to a source model.
pub fn inspect(path: &Path, options: &Options) -> Result<(Report, Outline)> {
    if is_tflite(path) {
        inspect_file(path).map_err(|error| format!("{}: {error}", path.display()).into())
    } else {
        inspect_source(path, options)
    }
}

/// A pipe is not looked into, as that would use up its start.
pub fn is_tflite(path: &Path) -> bool {
    let mut start = [0; 8];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start[4..] == *b"TFL3"
}

fn inspect_file(path: &Path) -> Result<(Report, Outline)> {
    let bytes = fs::read(path)?;
    let outline = file::outline(&bytes)?;
    let mut report = Report::new(Format::Tflite, &outline, &outline);
    report.add_file(bytes.len(), &outline);
    report
        .unsupported
        .extend(Model::open(path).err().map(Unsupported::whole));
    Ok((report, outline))
}

fn inspect_source(path: &Path, options: &Options) -> Result<(Report, Outline)> {
    let survey = survey(path, options)?;
    let typed = survey.lowered.as_ref().unwrap_or(&survey.source);
    let mut report = Report::new(Format::TensorFlow, &survey.source, typed);
    report.notes = survey.notes;
    if report.unsupported.is_empty() {
        match convert(path, options) {
            Ok(conversion) => {
                let mut bytes = Vec::new();
                conversion.write(&mut bytes)?;
                report.add_file(bytes.len(), &file::outline(&bytes)?);
            }
            Err(error) => report.unsupported.push(Unsupported::whole(error)),
        }
    }
    Ok((report, survey.source))
}

/// A name from a file, with its control characters made visible.
pub fn printable(name: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    name.chars()
        .map(|c| {
            if is_hidden(c) {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

/// A size such as `9.2 kB`.
pub fn size_text(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units
        .iter()
        .find(|(unit, _)| bytes as f64 >= unit * 0.99995)
    {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => format!("{bytes} B"),
    }
}

/// A number of things, such as `1 loop` or `2 loops`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
