//! What Keras 2 records about a model in a SavedModel.

use serde_json::{Deserializer, Value};

use super::names::UniqueNames;
use super::proto::{KerasMetadata, decode};
use super::source::{self, Source};
use crate::error::{Result, bail};
use crate::ir::Name;

/// The names of a functional model's outputs, in the author's order. Empty for any other source.
pub(super) fn output_names(source: &Source) -> Result<Vec<Name>> {
    let description = description(source)?;

    // Python writes `NaN` and `Infinity`, which are not JSON, so only this one value is parsed. Inner models have
    // the key too, but among the layers, which come first.
    let Some((_, rest)) = description.rsplit_once("\"output_layers\":") else {
        return Ok(Vec::new());
    };
    let Some(Ok(outputs)) = Deserializer::from_str(rest).into_iter::<Value>().next() else {
        bail!("the list of the Keras model's outputs is damaged")
    };

    let mut layers = Vec::new();
    collect_layers(&outputs, &mut layers);

    // A layer with several outputs gives `lstm`, `lstm_1` and so on.
    let mut names = UniqueNames::default();
    Ok(layers.into_iter().map(|layer| names.claim(layer)).collect())
}

/// The JSON text about the model itself. TensorFlow 2.5 moved it from the object graph to a file of its own.
fn description(source: &Source) -> Result<String> {
    let Some(objects) = &source.meta.object_graph_def else {
        return Ok(String::new());
    };

    let path = source.folder.join("keras_metadata.pb");
    let json = if path.exists() {
        let bytes = source::map_companion(&path)?;
        let file: KerasMetadata = decode(&bytes).map_err(|error| error.within(path.display()))?;
        let root = file.nodes.into_iter().find(|node| node.node_path == "root");
        root.unwrap_or_default().metadata
    } else {
        let root = objects
            .nodes
            .first()
            .and_then(|root| root.user_object.clone());
        root.unwrap_or_default().metadata
    };
    Ok(String::from_utf8_lossy(&json).into_owned())
}

/// An output is `[layer, node, tensor]`. Outputs nest in lists, tuples and dictionaries, which go by their keys.
fn collect_layers<'a>(outputs: &'a Value, layers: &mut Vec<&'a str>) {
    let items: Vec<&Value> = match outputs {
        Value::Array(items) => items.iter().collect(),
        Value::Object(entries) => entries.values().collect(),
        _ => return,
    };

    if let (Value::Array(_), Some(Value::String(layer))) = (outputs, items.first()) {
        layers.push(layer);
        return;
    }
    for item in items {
        collect_layers(item, layers);
    }
}
