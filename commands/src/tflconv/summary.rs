//! The lines that a conversion ends with.

use std::path::Path;

use tflconv_converter::Conversion;
use tflconv_runtime::compat::declared_type;
use tflconv_schema::Op;
use tflconv_schema::model::Signature;

use crate::inspect::{counted, printable, size_text};

const MAX_ENDS: usize = 6;

pub fn summary(conversion: &Conversion, path: &Path, bytes: u64) -> String {
    let (model, values) = conversion.facts();
    let operators = || model.subgraphs.iter().flat_map(|graph| &graph.operators);
    let loops = operators()
        .filter(|operator| matches!(operator.op, Op::While { .. }))
        .count();
    let mut facts = vec![size_text(bytes), counted(operators().count(), "operator")];
    facts.extend((loops > 0 || values.declared > 0).then(|| counted(loops, "loop")));
    facts.extend((values.pruned > 0).then(|| {
        format!(
            "{} of {} loop values pruned",
            values.pruned, values.declared
        )
    }));
    let mut text = format!("wrote {}: {}\n", path.display(), facts.join(", "));

    let describe = |signature: &Signature| {
        let tensors = &model.subgraphs[signature.subgraph].tensors;
        let ends = |ends: &[(String, usize)]| {
            let shown = ends
                .iter()
                .take(MAX_ENDS)
                .map(|(key, at)| format!("{key}: {}", declared_type(&tensors[*at])));
            let rest =
                (ends.len() > MAX_ENDS).then(|| format!("and {} more", ends.len() - MAX_ENDS));
            shown.chain(rest).collect::<Vec<_>>().join(", ")
        };
        format!(
            "({}) -> ({})",
            ends(&signature.inputs),
            ends(&signature.outputs)
        )
    };
    for alike in model.signatures.chunk_by(|a, b| describe(a) == describe(b)) {
        let keys: Vec<&str> = alike.iter().map(|signature| &*signature.key).collect();
        text += &format!(
            "  {}\n",
            printable(&format!("{} {}", keys.join(", "), describe(&alike[0])))
        );
    }
    text
}
