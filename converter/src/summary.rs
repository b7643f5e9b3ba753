//! The lines that a conversion ends with.

use std::collections::BTreeSet;
use std::path::Path;

use tflconv_schema::Op;
use tflconv_schema::model::{Model, Signature};

use crate::context::LoopValues;
use crate::words::{counted, printable, size_text};
use crate::{Release, target};

/// Further inputs or outputs are only counted.
const MAX_SHOWN: usize = 6;
/// The last release of `tflite-runtime`. A file that loads there needs no warning.
const COMMON_RELEASE: Release = Release::new(14);

pub(crate) fn summary(model: &Model, values: LoopValues, path: &Path, bytes: u64) -> String {
    let operators = || model.subgraphs.iter().flat_map(|graph| &graph.operators);
    let loops = operators()
        .filter(|operator| matches!(operator.op, Op::While { .. }))
        .count();

    let mut facts = vec![size_text(bytes), counted(operators().count(), "operator")];
    if loops > 0 || values.declared > 0 {
        facts.push(counted(loops, "loop"));
    }
    if values.pruned > 0 {
        facts.push(format!(
            "{} of {} loop values pruned",
            values.pruned, values.declared
        ));
    }
    let mut text = format!("wrote {}: {}\n", path.display(), facts.join(", "));

    for alike in model
        .signatures
        .chunk_by(|a, b| describe(model, a) == describe(model, b))
    {
        let keys: Vec<&str> = alike.iter().map(|signature| &*signature.key).collect();
        let line = format!("{} {}", keys.join(", "), describe(model, &alike[0]));
        text += &format!("  {}\n", printable(&line));
    }

    let (release, builtin) = target::needed_release(model);
    if release > COMMON_RELEASE {
        text += &format!(
            "  its {builtin} needs a runtime of TensorFlow {release} or later; see --oldest-runtime\n"
        );
    }

    let custom: BTreeSet<String> = operators()
        .filter_map(|operator| Some(operator.foreign.as_ref()?.name()))
        .collect();
    for name in custom {
        text += &format!(
            "  the custom operator {} is kept as it is, and needs a runtime that has it\n",
            printable(&name)
        );
    }
    text
}

fn describe(model: &Model, signature: &Signature) -> String {
    let tensors = &model.subgraphs[signature.subgraph].tensors;
    let [inputs, outputs] = [&signature.inputs, &signature.outputs].map(|keyed| {
        let shown = keyed.iter().take(MAX_SHOWN);
        let mut items: Vec<String> = shown
            .map(|(key, at)| format!("{key}: {}", tensors[*at].declared_type()))
            .collect();
        if keyed.len() > MAX_SHOWN {
            items.push(format!("and {} more", keyed.len() - MAX_SHOWN));
        }
        items.join(", ")
    });
    format!("({inputs}) -> ({outputs})")
}
