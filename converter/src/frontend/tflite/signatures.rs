//! The signatures of a file, with a key for every input and output of their subgraphs.

use std::collections::{BTreeMap, VecDeque};

use tflconv_schema::model::{Model, Signature, Subgraph};

use crate::error::{Result, ensure};
use crate::frontend::names::UniqueNames;

const DEFAULT_KEY: &str = "serving_default";

/// Those of the first subgraph come first, since that is what runs when no signature is named. Their inputs and outputs are in the order of their subgraphs.
pub(super) fn complete(model: &Model) -> Result<Vec<Signature>> {
    ensure!(!model.subgraphs.is_empty(), "the file has no subgraph");

    let mut signatures = model.signatures.clone();
    if signatures.iter().all(|signature| signature.subgraph != 0) {
        let mut keys = UniqueNames::excluding(
            signatures
                .iter()
                .map(|signature| signature.key.as_str().into()),
        );
        signatures.push(Signature {
            key: keys.claim(DEFAULT_KEY).to_string(),
            subgraph: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
        });
    }
    signatures.sort_by_key(|signature| signature.subgraph != 0);

    for signature in &mut signatures {
        let graph = &model.subgraphs[signature.subgraph];
        signature.inputs = in_order(graph, &graph.inputs, &signature.inputs);
        signature.outputs = in_order(graph, &graph.outputs, &signature.outputs);
        ensure!(
            signature.inputs.len() == graph.inputs.len(),
            "the signature {:?} has an input that its subgraph lacks",
            signature.key
        );
    }
    Ok(signatures)
}

/// A key for each of `tensors`: the one in `keyed`, or else the tensor's name. Keys that are left over follow.
fn in_order(
    graph: &Subgraph,
    tensors: &[usize],
    keyed: &[(String, usize)],
) -> Vec<(String, usize)> {
    let mut names = UniqueNames::excluding(keyed.iter().map(|(key, _)| key.as_str().into()));
    let mut unused = BTreeMap::<usize, VecDeque<&String>>::new();
    for (key, tensor) in keyed {
        unused.entry(*tensor).or_default().push_back(key);
    }

    let mut ordered = Vec::new();
    for &tensor in tensors {
        let key = match (
            unused.entry(tensor).or_default().pop_front(),
            &*graph.tensors[tensor].name,
        ) {
            (Some(key), _) => key.clone(),
            (None, "") => names.claim(&format!("tensor_{tensor}")).to_string(),
            (None, name) => names.claim(name).to_string(),
        };
        ordered.push((key, tensor));
    }

    for (tensor, keys) in unused {
        ordered.extend(keys.into_iter().map(|key| (key.clone(), tensor)));
    }
    ordered
}

/// The names of the tensors behind a signature's inputs, and behind its outputs, by key.
pub(super) fn tensor_names(model: &Model, signature: &Signature) -> [BTreeMap<String, String>; 2] {
    let tensors = &model.subgraphs[signature.subgraph].tensors;
    [&signature.inputs, &signature.outputs].map(|keyed| {
        let named = keyed
            .iter()
            .map(|(key, tensor)| (key.clone(), tensors[*tensor].name.clone()));
        named.filter(|(_, name)| !name.is_empty()).collect()
    })
}
