//! What a drawing shows: blocks and arrows, with the regions of a loop or a branch as panels inside its block.
//!
//! No arrow crosses the edge of a panel. A value from outside arrives at the block, and has a label within.

mod dot;
mod layout;
mod paint;
mod svg;

use std::collections::BTreeSet;

pub use dot::dot;
pub use paint::panels;
pub use svg::svg;

use super::printable;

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
    End,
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
            Self::End => ("#d9f2e0", "#2f8a4c"),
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
        matches!(self, Self::End | Self::Carried | Self::Outside)
    }
}

impl Block {
    fn label(style: Style, heading: &str, details: impl IntoIterator<Item = String>) -> Self {
        let details = details
            .into_iter()
            .filter(|line| !line.is_empty())
            .collect();
        let (tooltip, heading) = (printable(heading), short(heading));
        Self {
            style,
            heading,
            name: String::new(),
            details,
            tooltip,
            panels: Vec::new(),
        }
    }

    /// The lines below the heading, each with whether it is the name.
    fn lines(&self) -> impl Iterator<Item = (&str, bool)> {
        let name = (!self.name.is_empty()).then_some((&*self.name, true));
        name.into_iter()
            .chain(self.details.iter().map(|line| (&**line, false)))
    }
}

fn short(name: &str) -> String {
    let name = printable(name);
    let Some((cut, _)) = name
        .char_indices()
        .rev()
        .nth(MAX_NAME)
        .and(name.char_indices().rev().nth(MAX_NAME - 2))
    else {
        return name;
    };
    let tail = &name[cut..];
    format!(
        "…{}",
        tail.find('/')
            .filter(|&slash| slash + 1 < tail.len())
            .map_or(tail, |slash| &tail[slash..])
    )
}
