//! What `tflconv inspect` says and draws, and the summary of a conversion.
//!
//! A source is shown as its front end reads it, and a `.tflite` file as it is. Both are modules of the IR.

mod graph;
mod picture;
mod report;
mod static_shapes;
mod text;
mod trips;

use std::path::Path;

use self::graph::Graph;
use self::report::{Report, Unsupported};
use crate::context::Context;
use crate::conversion::on_large_stack;
use crate::error::{Error, Result, ensure};
use crate::frontend::{Format, tflite};
use crate::passes::dedup_signatures::dedup_signatures;
use crate::target::arena;
use crate::{Options, advice, convert};

/// How [`inspect`] presents a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presentation {
    /// A report for people, in which long lists are cut short.
    Text,
    /// The same report with nothing left out.
    Json,
    /// A drawing of the graph.
    Svg,
    /// The graph in Graphviz's language.
    Dot,
}

/// Describes or draws the model at `path`. `options` choose a part of a source model.
pub fn inspect(path: &Path, options: &Options, presentation: Presentation) -> Result<String> {
    on_large_stack(|| {
        let (report, graph) = match Format::of(path) {
            Format::Tflite => inspect_file(path, options)?,
            format => inspect_source(format, path, options)?,
        };

        match presentation {
            Presentation::Text => Ok(report.to_string()),
            Presentation::Json => Ok(report.to_json()),
            Presentation::Dot => Ok(picture::dot(&picture::panels(&graph, &report))),
            Presentation::Svg => picture::svg(&picture::panels(&graph, &report)).ok_or_else(|| {
                Error::new(
                    "the graph is too large to draw; choose a part with --inputs and --outputs",
                )
            }),
        }
    })
}

fn inspect_file(path: &Path, options: &Options) -> Result<(Report, Graph)> {
    let chooses_a_part = options.has_cuts()
        || !options.input_shapes.is_empty()
        || !options.signatures.is_empty()
        || !options.tags.is_empty()
        || options.checkpoint.is_some();
    ensure!(
        !chooses_a_part,
        "a .tflite file is shown whole; to see a part of it, convert it with these flags first"
    );

    let file = tflite::open(path)?;
    let size = file.size;
    let graph = Graph::of_file(file);
    let mut report = Report::new(Format::Tflite, &graph, &graph);
    report.add_file(size, &graph);
    if let (Some(described), Ok(bytes)) =
        (&mut report.tflite, crate::frontend::tensorflow::map(path))
        && let Ok((model, buffers)) = tflconv_schema::read(&bytes)
    {
        described.arena_size = arena::arena_size_of(&model, &buffers, &bytes);
    }

    // The interpreter would name the operators that are listed already.
    if report.unsupported.is_empty()
        && let Err(error) = tflconv_runtime::Model::open(path)
    {
        report.unsupported.push(Unsupported::whole(error));
    }
    Ok((report, graph))
}

/// Unlike a conversion, this goes on past ops that are not supported, and marks them.
fn inspect_source(format: Format, path: &Path, options: &Options) -> Result<(Report, Graph)> {
    let mut cx = Context::new(options);
    let mut module = format.read(path, &mut cx)?;
    dedup_signatures(&mut module);

    // Only lowering gives the types, the exit tests and the refusals.
    let mut source = Graph::new(module.clone());
    let mut report = if format.lower(&mut module, &mut cx).is_ok() {
        source.mark_refusals_of(&module);
        Report::new(format, &source, &Graph::new(module))
    } else {
        Report::new(format, &source, &source)
    };
    report.notes = cx.notes;

    if report.unsupported.is_empty() {
        match converted(path, options) {
            Ok(file) => report.add_file(file.size, &Graph::of_file(file)),
            Err(error) => report.unsupported.push(Unsupported::whole(error)),
        }
    } else {
        report
            .notes
            .extend(advice::parts_that_convert(path, options));
    }
    Ok((report, source))
}

fn converted(path: &Path, options: &Options) -> Result<tflite::File> {
    let mut bytes = Vec::new();
    convert(path, options)?
        .write(&mut bytes)
        .map_err(|error| Error::new(error.to_string()))?;
    tflite::import(&bytes.into())
}
