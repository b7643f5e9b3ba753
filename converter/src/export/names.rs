//! Gives every tensor of a model a name of its own. Tools such as ai-edge-quantizer find tensors by name.

use rustc_hash::FxHashMap;
use tflconv_schema::model::Model;

/// For a tensor that stands for no node of the source.
const ANONYMOUS: &str = "t";

/// Whether a name is only there because every tensor needs one.
pub(crate) fn is_anonymous(name: &str) -> bool {
    match name.split_once(';') {
        Some((stem, number)) => stem == ANONYMOUS && number.parse::<usize>().is_ok(),
        None => name == ANONYMOUS,
    }
}

pub(crate) fn make_names_unique(model: &mut Model) {
    // Programs look inputs and outputs up by name, so those choose first.
    let mut places = Vec::new();
    for signature in &model.signatures {
        let tensors = signature.inputs.iter().chain(&signature.outputs);
        places.extend(tensors.map(|&(_, tensor)| (signature.subgraph, tensor)));
    }
    for (subgraph, graph) in model.subgraphs.iter().enumerate() {
        places.extend((0..graph.tensors.len()).map(|tensor| (subgraph, tensor)));
    }

    let mut is_named: Vec<_> = model
        .subgraphs
        .iter()
        .map(|graph| vec![false; graph.tensors.len()])
        .collect();
    // Each name that is taken, with the last number that was appended to it.
    let mut taken = FxHashMap::<String, usize>::default();
    for (subgraph, tensor) in places {
        if std::mem::replace(&mut is_named[subgraph][tensor], true) {
            continue;
        }
        let name = &mut model.subgraphs[subgraph].tensors[tensor].name;
        let stem = if name.is_empty() {
            ANONYMOUS.into()
        } else {
            std::mem::take(name)
        };

        name.clone_from(&stem);
        while taken.contains_key(name) {
            let number = taken.entry(stem.clone()).or_default();
            *number += 1;
            *name = format!("{stem};{number}");
        }
        taken.insert(name.clone(), 0);
    }
}
