//! A set of values that costs time and memory by its own size, not by that of the function.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Value;

/// The values of a region are numbered in runs, so words of 64 keep even a huge set in the cache.
#[derive(Default)]
pub(crate) struct ValueSet {
    words: FxHashMap<usize, u64>,
}

fn word_and_bit(value: Value) -> (usize, u64) {
    (value.index() / 64, 1 << (value.index() % 64))
}

impl ValueSet {
    /// Returns whether the value is new.
    pub fn insert(&mut self, value: Value) -> bool {
        let (index, bit) = word_and_bit(value);
        let word = self.words.entry(index).or_default();
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    pub fn contains(&self, value: Value) -> bool {
        let (index, bit) = word_and_bit(value);
        self.words.get(&index).is_some_and(|word| word & bit != 0)
    }
}

impl FromIterator<Value> for ValueSet {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut set = Self::default();
        for value in values {
            set.insert(value);
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_only_what_was_inserted() {
        let members = [0, 63, 64, 200];
        let mut set: ValueSet = members.into_iter().map(Value::new).collect();
        assert!(
            (0..300)
                .filter(|&index| set.contains(Value::new(index)))
                .eq(members)
        );
        assert!(!set.insert(Value::new(64)));
        assert!(set.insert(Value::new(65)));
    }
}
