//! The flags for quantization and for the target runtime.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use tflconv_converter::{EndType, Options, Quantization, Release, Sample, Target};

use crate::arrays;

#[derive(Args)]
#[command(next_help_heading = "Quantization and target")]
pub struct QuantizeFlags {
    /// Store the model in smaller types
    #[arg(long, value_enum, value_name = "MODE")]
    quantize: Option<Mode>,
    /// Typical inputs: a .npz file for each run, or a folder of them
    #[arg(long, value_name = "FILE.npz|FOLDER")]
    calibration: Vec<PathBuf>,
    /// The largest relative error of an output on the samples; layers get more bits to meet it
    #[arg(long, value_name = "ERROR", default_value_t = Options::default().max_error, requires = "calibration")]
    max_error: f64,
    /// Do not quantize the layers with this name, in which * is any text
    #[arg(long, value_name = "PATTERN")]
    keep_float: Vec<String>,
    /// Refuse what needs floats or 16 bits under --quantize int8, as NPUs do
    #[arg(long)]
    integer_only: bool,
    /// The type of the float inputs under --quantize int8
    #[arg(long, value_enum, value_name = "TYPE", default_value = "float32")]
    input_type: End,
    /// The type of the float outputs under --quantize int8
    #[arg(long, value_enum, value_name = "TYPE", default_value = "float32")]
    output_type: End,
    /// The runtime that the file is for
    #[arg(long, value_enum, default_value = "litert")]
    target: Runtime,
    /// The oldest release that must load the file, by TensorFlow's numbers, such as 2.14
    #[arg(long, value_name = "RELEASE")]
    oldest_runtime: Option<Release>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// 16-bit float weights
    Float16,
    /// 8-bit weights, float activations
    Dynamic,
    /// Integer weights and activations; needs --calibration or FakeQuant nodes
    Int8,
    /// 4-bit weights in dense layers, float activations
    Int4,
    /// 8-bit weights, 16-bit activations; needs --calibration
    Int16,
}

#[derive(Clone, Copy, ValueEnum)]
enum End {
    Float32,
    Int8,
    Uint8,
}

#[derive(Clone, Copy, ValueEnum)]
enum Runtime {
    /// LiteRT, TensorFlow's interpreter and tflrun
    Litert,
    /// TFLite Micro as well: fixed shapes, and only its operators and types
    Micro,
}

impl From<End> for EndType {
    fn from(end: End) -> Self {
        match end {
            End::Float32 => Self::Float32,
            End::Int8 => Self::Int8,
            End::Uint8 => Self::Uint8,
        }
    }
}

impl QuantizeFlags {
    /// Reads the calibration samples too.
    pub fn apply(&self, options: &mut Options) -> Result<(), Box<dyn Error>> {
        options.quantization = match self.quantize {
            None => Quantization::None,
            Some(Mode::Float16) => Quantization::Float16,
            Some(Mode::Dynamic) => Quantization::Dynamic,
            Some(Mode::Int8) => Quantization::Int8,
            Some(Mode::Int4) => Quantization::Int4,
            Some(Mode::Int16) => Quantization::Int16,
        };
        options.max_error = self.max_error;
        options.keep_float = self.keep_float.clone();
        options.integer_only = self.integer_only;
        options.oldest_runtime = self.oldest_runtime;
        options.input_type = self.input_type.into();
        options.output_type = self.output_type.into();
        options.target = match self.target {
            Runtime::Litert => Target::LiteRt,
            Runtime::Micro => Target::Micro,
        };

        for file in self.sample_files()? {
            let sample = sample(&file).map_err(|error| unreadable(&file, error))?;
            options.calibration.push(sample);
        }
        Ok(())
    }

    pub fn sample_files(&self) -> Result<Vec<PathBuf>, String> {
        let mut files = Vec::new();
        for path in &self.calibration {
            match fs::read_dir(path) {
                Ok(entries) => files.extend(arrays_in(path, entries)?),
                Err(_) => files.push(path.clone()),
            }
        }
        Ok(files)
    }
}

/// They come in the order of their names, as a model with state cares about that.
fn arrays_in(folder: &Path, entries: fs::ReadDir) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for entry in entries {
        let file = entry.map_err(|error| unreadable(folder, error))?.path();
        if file
            .extension()
            .is_some_and(|extension| extension == "npz" || extension == "npy")
        {
            files.push(file);
        }
    }

    if files.is_empty() {
        return Err(format!(
            "the calibration folder {} has no .npz or .npy file",
            folder.display()
        ));
    }
    files.sort();
    Ok(files)
}

fn unreadable(path: &Path, error: impl Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

fn sample(file: &Path) -> arrays::Result<Sample> {
    let name = file.display().to_string();
    let arrays = arrays::read(file)?;

    // `numpy.savez` numbers the arrays that it is given without names.
    let is_unnamed = arrays
        .iter()
        .enumerate()
        .all(|(index, (key, _))| *key == format!("arr_{index}"));
    if is_unnamed {
        let arrays = arrays.into_iter().map(|(_, array)| array).collect();
        return Ok(Sample::positional(name, arrays));
    }
    Ok(Sample::new(name, arrays))
}
