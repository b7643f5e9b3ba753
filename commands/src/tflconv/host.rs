//! What a program that embeds the command can lend it. The Python package is one.

use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tflconv_converter::Options;

use super::judge::{Judges, NoJudges, Outcome};

/// Writes the Keras file at the first path as a SavedModel, to the folder at the second.
pub type ExportKeras<'a> = &'a dyn Fn(&Path, &Path) -> Outcome;

#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub judges: &'a dyn Judges,
    /// Without it, the converter refuses a Keras file.
    pub export_keras: Option<ExportKeras<'a>>,
}

/// A source model in a form that the converter reads.
pub(super) struct Readable {
    pub path: PathBuf,
    /// Holds the export of a Keras file.
    export: Option<TempDir>,
}

impl Host<'_> {
    pub const NONE: Self = Self {
        judges: &NoJudges,
        export_keras: None,
    };

    pub(super) fn readable(self, model: &Path) -> Outcome<Readable> {
        let extension = model.extension().unwrap_or_default().to_ascii_lowercase();
        let is_keras =
            model.is_file() && (extension == "keras" || extension == "h5" || extension == "hdf5");
        let (true, Some(export_keras)) = (is_keras, self.export_keras) else {
            return Ok(Readable {
                path: model.into(),
                export: None,
            });
        };

        let folder = TempDir::with_prefix("tflconv")
            .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        export_keras(model, folder.path())?;
        Ok(Readable {
            path: folder.path().into(),
            export: Some(folder),
        })
    }
}

impl Readable {
    /// Keras exports its one function under two keys, of which the usual one is enough.
    pub fn choose_signature(&self, options: &mut Options) {
        if self.export.is_some() && options.signatures.is_empty() {
            options.signatures.push("serving_default".into());
        }
    }
}
