//! Making names, and finding those that a user meant.

use rustc_hash::FxHashMap;

use crate::ir::Name;

/// The names that are taken, each with the last suffix that was tried for it.
#[derive(Default)]
pub(crate) struct UniqueNames(FxHashMap<Name, usize>);

impl UniqueNames {
    pub fn excluding(taken: impl Iterator<Item = Name>) -> Self {
        Self(taken.map(|name| (name, 0)).collect())
    }

    /// `wanted`, with a number after it if it is taken.
    pub fn claim(&mut self, wanted: &str) -> Name {
        let mut name: Name = wanted.into();
        while self.0.contains_key(&name) {
            let suffix = self
                .0
                .get_mut(wanted)
                .expect("it was the first to be tried");
            *suffix += 1;
            name = format!("{wanted}_{suffix}").into();
        }
        self.0.insert(name.clone(), 0);
        name
    }
}

/// The end of a message about an unknown name: an offer of the nearest, or nothing.
pub(crate) fn suggestion<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    let wanted = wanted.to_lowercase();
    let candidates =
        names.filter_map(|name| Some((distance(&wanted, &name.to_lowercase())?, name)));
    match candidates.min_by_key(|&(distance, _)| distance) {
        Some((_, name)) => format!("; did you mean {name:?}?"),
        None => String::new(),
    }
}

/// How far `name` is from `wanted`, if a user might have meant it.
fn distance(wanted: &str, name: &str) -> Option<usize> {
    // Counting edits takes quadratic time.
    const MAX_LENGTH: usize = 300;

    let tolerance = (wanted.len() / 3).clamp(1, 4);
    if name.len().abs_diff(wanted.len()) <= tolerance && name.len() <= MAX_LENGTH {
        let edits = strsim::osa_distance(name, wanted);
        if edits <= tolerance {
            return Some(edits);
        }
    }

    // A part of a path, such as `dense` for `dense/BiasAdd`, ranks after every slip of the keys.
    let lacks_scope = name
        .strip_suffix(wanted)
        .is_some_and(|scope| scope.ends_with('/'));
    let lacks_op = name
        .strip_prefix(wanted)
        .is_some_and(|op| op.starts_with('/'));
    if lacks_scope || lacks_op {
        Some(tolerance + 1)
    } else {
        None
    }
}

/// Some of the names, for a message.
pub(crate) fn abridged<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 10;
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(SHOWN)
        .map(|name| format!("{:?}", name.as_ref()))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
