//! The way from a model's file to a `.tflite` one.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tflconv_schema::model::Model;

use crate::context::{Context, Remarks};
use crate::error::{Error, Result, bail};
use crate::export::{self, Buffers, CSource, write_atomically};
use crate::ir::{self, Module};
use crate::passes::stream;
use crate::summary::summary;
use crate::target::arena;
use crate::{Options, StreamInfo, advice, archive, pipeline, quantize, target};

/// Passes recurse on regions, so they get a stack that is sure to hold the deepest nesting allowed.
const STACK_BYTES: usize = 64 << 20;

/// A converted model, ready to be written. Its weights are still in the source files, which must not change
/// until it is dropped.
pub struct Conversion {
    model: Model,
    buffers: Buffers,
    archive: Option<Bytes>,
    remarks: Remarks,
    sources: Vec<PathBuf>,
    stream: Option<StreamInfo>,
    arena_size: Option<u64>,
}

/// Converts the model at `path`: a GraphDef, a meta graph, a SavedModel, an ONNX model or a `.tflite` file.
pub fn convert(path: impl AsRef<Path>, options: &Options) -> Result<Conversion> {
    convert_observed(path.as_ref(), options, &mut |_, _| {})
}

/// As [`convert`], showing `observe` the name of each stage and the IR after it.
pub fn convert_observed(
    path: &Path,
    options: &Options,
    observe: &mut (dyn FnMut(&str, &dyn Display) + Send),
) -> Result<Conversion> {
    on_large_stack(|| {
        quantize::check_options(options)?;
        stream::check_options(options)?;
        export::check_options(options)?;

        let mut observer = |stage: &str, module: &Module| observe(stage, module);
        let mut cx = Context::new(options).observed_by(&mut observer);
        let mut module = match pipeline::run(path, &mut cx) {
            Ok(module) => module,
            Err(error) if cx.has_checks && converts_without_checks(path, options) => {
                bail!("{error}\nonly the model's checks need this; --no-checks drops them")
            }
            Err(error) => {
                let lines = [
                    vec![error.to_string()],
                    advice::parts_that_convert(path, options),
                ];
                bail!("{}", lines.concat().join("\n"))
            }
        };
        let remarks = cx.into_remarks();
        export::attach_metadata(&mut module, options);

        // Debug builds verify after every stage. A fault that got past here could give wrong numbers.
        ir::verify(&module).map_err(|error| error.within("internal error"))?;
        let (mut model, mut buffers) = export::export(&module)?;
        let (needed, builtin) = target::needed_release(&model);
        if let Some(oldest) = options.oldest_runtime
            && needed > oldest
        {
            bail!(
                "the model needs {builtin} in a form that runtimes have from {needed} on, and not in {oldest}"
            );
        }
        let mut arena_size = None;
        if options.target.info().has_arena {
            let Some(plan) = arena::arrange(&mut model) else {
                bail!("the model's tensors need an arena of more than 2 GB")
            };
            arena_size = Some(plan.arena_size);
            module
                .attachments
                .metadata
                .push((arena::PLAN.into(), plan.metadata.into()));
        }
        export::finish(&mut model, &mut buffers, &module)?;

        Ok(Conversion {
            stream: StreamInfo::of_module(&module),
            arena_size,
            model,
            buffers,
            archive: module.attachments.archive,
            remarks,
            sources: module.sources,
        })
    })
}

fn converts_without_checks(path: &Path, options: &Options) -> bool {
    let options = Options {
        checks: false,
        ..options.clone()
    };
    advice::converts(path, &options)
}

pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Parses and verifies the text form of the IR, and prints it again.
pub fn reprint_ir(text: &str) -> Result<String> {
    let module = ir::text::parse(text)?;
    ir::verify(&module).map(|()| module.to_string())
}

impl Conversion {
    /// What the user should know: which inputs and outputs were chosen, and what was dropped.
    pub fn notes(&self) -> &[String] {
        &self.remarks.notes
    }

    /// A line for each function on which an optimisation gave up. The file is right, but may be slower.
    pub fn skipped(&self) -> &[String] {
        &self.remarks.skipped
    }

    /// A few lines on the file, once `bytes` of it are written to `path`: its size, its loops and its signatures.
    pub fn summary(&self, path: &Path, bytes: u64) -> String {
        let mut text = summary(&self.model, self.remarks.loop_values, path, bytes);
        for line in self
            .stream
            .iter()
            .map(StreamInfo::to_string)
            .collect::<String>()
            .lines()
        {
            text += &format!("  {line}\n");
        }
        if let Some(size) = self.arena_size {
            text += &format!("  TFLite Micro needs an arena of {size} bytes\n");
        }
        text
    }

    /// For [`Target::Micro`](crate::Target::Micro), the bytes of an arena in which its reference kernels run the file.
    pub fn arena_size(&self) -> Option<u64> {
        self.arena_size
    }

    /// How to feed the file and read its results, if it streams.
    pub fn stream(&self) -> Option<&StreamInfo> {
        self.stream.as_ref()
    }

    /// Writes the `.tflite` file, and returns its size. The same source always gives the same bytes.
    pub fn write(&self, mut out: impl Write) -> io::Result<u64> {
        let size = tflconv_schema::write(&self.model, &self.buffers, &mut out)?;
        let Some(archive) = &self.archive else {
            return Ok(size);
        };

        out.write_all(&archive::placed_at(archive, size).map_err(io::Error::other)?)?;
        Ok(size + archive.len() as u64)
    }

    /// As [`Conversion::write`], to `path`. On failure, whatever was there stays as it was.
    /// A file of the source model is never replaced.
    ///
    /// A path that ends in `.c`, `.cc` or `.cpp` gets the file as an array in C, with a header beside it, and one
    /// that ends in `.h` a header that has the array.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<u64> {
        let path = path.as_ref();
        if CSource::is_wanted_at(path) {
            return self.save_as_c(path);
        }
        self.save_with(path, |out| self.write(out))
    }

    fn save_as_c(&self, path: &Path) -> io::Result<u64> {
        let mut file = Vec::new();
        let size = self.write(&mut file)?;
        let c = CSource::new(path, &self.model, file, self.arena_size);

        let header = path.with_extension("h");
        if header == path {
            return self
                .save_with(path, |out| c.header(true, out))
                .map(|()| size);
        }

        let name = header.file_name().unwrap_or_default().to_string_lossy();
        if name.contains(|c: char| c.is_control() || "\"\\\u{fffd}".contains(c)) {
            return Err(io::Error::other("C cannot include a header of that name"));
        }
        if !CSource::may_replace(&header) {
            return Err(io::Error::other(format!(
                "its header would replace {name}, which tflconv did not write"
            )));
        }

        // The header takes its place only once the source has.
        self.save_with(&header, |out| {
            c.header(false, out)?;
            self.save_with(path, |out| c.source(&name, out))
        })?;
        Ok(size)
    }

    /// As [`Conversion::save`], for whatever `write` writes, such as the IR.
    pub fn save_with<T>(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut sources = self
            .sources
            .iter()
            .filter_map(|source| source.canonicalize().ok());
        if path
            .canonicalize()
            .is_ok_and(|path| sources.any(|source| path.starts_with(source)))
        {
            return Err(io::Error::other(
                "it is part of the model, and would be overwritten",
            ));
        }
        write_atomically(path, write)
    }
}
