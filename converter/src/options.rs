//! What a caller can choose about a conversion.

use std::path::PathBuf;

/// The options of a conversion. Start from [`Options::default`] and set what you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The tensors to feed, as `node` or `node:port`. Empty: the placeholders that the outputs need.
    pub inputs: Vec<String>,
    /// The tensors to compute. Empty: the signatures' outputs, or else the graph's sinks.
    pub outputs: Vec<String>,
    /// Shapes for inputs, by name. `None` leaves a dimension open.
    pub input_shapes: Vec<(String, Vec<Option<usize>>)>,
    /// The SavedModel signatures to convert. Empty: all.
    pub signatures: Vec<String>,
    /// The tags of the SavedModel's graph. Empty: `serve`, or the only graph.
    pub tags: Vec<String>,
    /// The prefix of a checkpoint with the values of the graph's variables.
    pub checkpoint: Option<PathBuf>,
    /// Whether the functions of loops and branches are inlined. If not, they keep their names and values.
    pub inline: bool,
    /// Whether loop values that nothing needs are removed.
    pub prune: bool,
    /// Whether operators are fused and loops are optimised.
    pub optimize: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            inputs: Vec::new(),
            outputs: Vec::new(),
            input_shapes: Vec::new(),
            signatures: Vec::new(),
            tags: Vec::new(),
            checkpoint: None,
            inline: true,
            prune: true,
            optimize: true,
        }
    }
}
