//! What a user can do about a refusal. Each piece of advice is tried before it is given.

use std::path::Path;

use crate::context::Context;
use crate::frontend::{Format, possible_cuts};
use crate::{Options, pipeline};

/// With more signatures than this, trying each would take too long.
const MAX_SIGNATURES: usize = 16;

/// Lines that name the flags with which a part of the model converts.
pub(crate) fn parts_that_convert(path: &Path, options: &Options) -> Vec<String> {
    // A pipe cannot be read again.
    if !path.is_file() && !path.is_dir() {
        return Vec::new();
    }

    // The other options may name the inputs of the whole model.
    let mut options = Options {
        inputs: options.inputs.clone(),
        outputs: options.outputs.clone(),
        input_shapes: options.input_shapes.clone(),
        signatures: options.signatures.clone(),
        tags: options.tags.clone(),
        checkpoint: options.checkpoint.clone(),
        checks: options.checks,
        narrow_float64: options.narrow_float64,
        optimize: false,
        ..Options::default()
    };
    let Ok(module) = Format::of(path).read(path, &mut Context::new(&options)) else {
        return Vec::new();
    };

    let mut lines = Vec::new();
    let mut choice = String::new();
    if (2..=MAX_SIGNATURES).contains(&module.signatures.len()) {
        let keys = module.signatures.iter().map(|signature| &signature.key);
        let (good, bad): (Vec<_>, Vec<_>) =
            keys.partition(|key| converts(path, &with_signature(&options, key)));
        let Some(first_bad) = bad.first() else {
            return lines;
        };

        if !good.is_empty() {
            let flags: Vec<String> = good.iter().map(|key| flag("signature", key)).collect();
            lines.push(format!(
                "to leave out the signatures that do not convert, pass {}",
                flags.join(" ")
            ));
        }
        choice = flag("signature", first_bad) + " ";
        options = with_signature(&options, first_bad);
    }

    if let Some(flags) = cut_that_converts(path, &options) {
        lines.push(format!(
            "to cut off what does not convert, pass {choice}{flags}"
        ));
    }
    lines
}

pub(crate) fn converts(path: &Path, options: &Options) -> bool {
    pipeline::run(path, &mut Context::new(options)).is_ok()
}

fn with_signature(options: &Options, key: &str) -> Options {
    Options {
        signatures: vec![key.into()],
        ..options.clone()
    }
}

fn cut_that_converts(path: &Path, options: &Options) -> Option<String> {
    // Only there are tensors named after their nodes.
    let format = Format::TensorFlow;
    if Format::of(path) != format {
        return None;
    }

    let cx = &mut Context::new(options);
    let source = format.read(path, cx).ok()?;
    let mut lowered = source.clone();
    format.lower(&mut lowered, cx).ok()?;

    for cut in possible_cuts(&source, &lowered) {
        let mut trial = options.clone();
        if let Some(inputs) = cut.inputs {
            trial.input_shapes.retain(|(name, _)| inputs.contains(name));
            trial.inputs = inputs;
        }
        if let Some(outputs) = cut.outputs {
            trial.outputs = outputs;
        }

        if converts(path, &trial) {
            let ends = [("inputs", trial.inputs), ("outputs", trial.outputs)];
            let given = ends.iter().filter(|(_, names)| !names.is_empty());
            let flags: Vec<String> = given
                .map(|(name, names)| flag(name, &names.join(",")))
                .collect();
            return Some(flags.join(" "));
        }
    }
    None
}

/// A flag and its value, as a shell takes them.
fn flag(name: &str, value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:,".contains(c);
    if value.chars().all(is_plain) {
        format!("--{name} {value}")
    } else {
        format!("--{name} '{}'", value.replace('\'', r"'\''"))
    }
}
