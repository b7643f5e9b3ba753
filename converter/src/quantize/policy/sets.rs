//! Disjoint sets of tensors.

use crate::quantize::ids::Id;

/// For each tensor, another in its set, or itself if it stands for the set.
#[derive(Clone)]
pub(super) struct Sets(Vec<Id>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The member that stands for the set of `id`.
    pub fn find(&mut self, mut id: Id) -> Id {
        while self.0[id] != id {
            // Halves the path for the next search.
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    /// Returns the member that stands for the joined set.
    pub fn join(&mut self, a: Id, b: Id) -> Id {
        let a = self.find(a);
        let b = self.find(b);
        self.0[a.max(b)] = a.min(b);
        a.min(b)
    }

    pub fn join_all(&mut self, mut ids: impl Iterator<Item = Id>) {
        let Some(first) = ids.next() else { return };
        for id in ids {
            self.join(first, id);
        }
    }

    /// For each tensor, how many of `marked` are in its set.
    pub fn count(&mut self, marked: impl IntoIterator<Item = Id>) -> Vec<usize> {
        let mut counts = vec![0; self.0.len()];
        for id in marked {
            counts[self.find(id)] += 1;
        }
        (0..counts.len()).map(|id| counts[self.find(id)]).collect()
    }
}
