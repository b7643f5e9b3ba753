//! The Python objects that TF2 records beside the graph.

use super::proto::{SavedObject, SavedObjectGraph};

impl SavedObjectGraph {
    /// The function that a signature calls.
    pub(super) fn signature_function(&self, key: &str) -> Option<&str> {
        let signatures = self.child(self.nodes.first()?, "signatures")?;
        let function = self
            .child(signatures, key)?
            .bare_concrete_function
            .as_ref()?;
        Some(&function.concrete_function_name)
    }

    fn child(&self, parent: &SavedObject, name: &str) -> Option<&SavedObject> {
        let child = parent
            .children
            .iter()
            .find(|child| child.local_name == name)?;
        self.nodes.get(usize::try_from(child.node_id).ok()?)
    }
}
