//! What a drawing shows: blocks and arrows, with the regions of a loop or a branch as panels inside its block.
//!
//! No arrow crosses the edge of a panel. A value from outside arrives at the block, and has a label within.

mod dot;
mod layout;
mod paint;
mod spread;
mod svg;

use std::collections::BTreeSet;

pub(super) use dot::dot;
pub(super) use paint::panels;
pub(super) use svg::svg;

use crate::words::printable;

/// Longer names lose their start. The tooltip has them whole.
const MAX_NAME: usize = 34;

/// Every arrow leads to a later block.
#[derive(Default)]
pub struct Panel {
    title: String,
    blocks: Vec<Block>,
    arrows: BTreeSet<(usize, usize)>,
}

struct Block {
    style: Style,
    heading: String,
    /// Its name, and then its constants and the types of its results.
    name: String,
    details: Vec<String>,
    tooltip: String,
    panels: Vec<Panel>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// An input or an output.
    Signature,
    Carried,
    Outside,
    Weighted,
    Plain,
    Loop,
    Branch,
    Dynamic,
    Unsupported,
}

impl Style {
    /// The fill and the border.
    fn colours(self) -> (&'static str, &'static str) {
        match self {
            Self::Signature => ("#d9f2e0", "#2f8a4c"),
            Self::Carried => ("#ece3fa", "#7a55c2"),
            Self::Outside => ("#ffffff", "#9aa1ab"),
            Self::Weighted => ("#dcebfb", "#3b78bd"),
            Self::Plain => ("#f4f5f7", "#9aa1ab"),
            Self::Loop => ("#f5f0fd", "#7a55c2"),
            Self::Branch => ("#e9f7f6", "#2a8f8a"),
            Self::Dynamic => ("#fff1d0", "#c98a06"),
            Self::Unsupported => ("#fde0de", "#cf3b30"),
        }
    }

    /// Whether the block stands for a value, not for an operator.
    fn is_label(self) -> bool {
        matches!(self, Self::Signature | Self::Carried | Self::Outside)
    }
}

impl Block {
    fn label(style: Style, heading: &str, detail: String) -> Self {
        let details = if detail.is_empty() {
            Vec::new()
        } else {
            vec![detail]
        };
        Self {
            style,
            heading: short(heading),
            name: String::new(),
            details,
            tooltip: printable(heading),
            panels: Vec::new(),
        }
    }

    /// The lines below the heading, each with whether it is the name.
    fn lines(&self) -> Vec<(&str, bool)> {
        let mut lines = Vec::new();
        if !self.name.is_empty() {
            lines.push((&*self.name, true));
        }
        lines.extend(self.details.iter().map(|line| (&**line, false)));
        lines
    }
}

fn short(name: &str) -> String {
    let name = printable(name);
    let length = name.chars().count();
    if length <= MAX_NAME {
        return name;
    }

    // The cut moves on to a slash, if something follows that.
    let tail: String = name.chars().skip(length - (MAX_NAME - 1)).collect();
    match tail.find('/') {
        Some(slash) if slash + 1 < tail.len() => format!("…{}", &tail[slash..]),
        _ => format!("…{tail}"),
    }
}
