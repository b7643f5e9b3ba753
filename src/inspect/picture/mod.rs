//! What a drawing shows: blocks and arrows, with the regions of a loop or a branch as panels inside its block.
//!
//! No arrow crosses the edge of a panel. A value from outside arrives at the block, and has a label within.

mod dot;
mod layout;
mod svg;

use std::collections::{BTreeSet, HashMap};

use tflconv_converter::survey::outline::{Node, Outline, Region};

pub use dot::dot;
pub use svg::svg;

use super::loops::Counter;
use super::{Report, printable};

/// Longer names lose their start. The tooltip has them whole.
const MAX_NAME: usize = 34;
const MAX_CONSTANTS: usize = 4;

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
        let details = details.into_iter().filter(|line| !line.is_empty()).collect();
        let (tooltip, heading) = (printable(heading), short(heading));
        Self { style, heading, name: String::new(), details, tooltip, panels: Vec::new() }
    }

    /// The lines below the heading, each with whether it is the name.
    fn lines(&self) -> impl Iterator<Item = (&str, bool)> {
        let name = (!self.name.is_empty()).then_some((&*self.name, true));
        name.into_iter().chain(self.details.iter().map(|line| (&**line, false)))
    }
}

fn short(name: &str) -> String {
    let name = printable(name);
    let Some((cut, _)) =
        name.char_indices().rev().nth(MAX_NAME).and(name.char_indices().rev().nth(MAX_NAME - 2))
    else {
        return name;
    };
    let tail = &name[cut..];
    format!(
        "…{}",
        tail.find('/').filter(|&slash| slash + 1 < tail.len()).map_or(tail, |slash| &tail[slash..])
    )
}

/// A panel for each of the graphs that the signatures run.
pub fn panels(outline: &Outline, report: &Report) -> Vec<Panel> {
    let regions = outline.nodes().into_iter().filter(|node| node.is_loop).flat_map(|node| &node.regions);
    let slots = regions.flat_map(|region| region.args.iter().copied().zip(0..)).collect();
    let painter = Painter { outline, report, counter: Counter::new(outline), slots };
    let panel = |(index, body): (usize, &Region)| {
        let signatures: Vec<_> =
            outline.signatures.iter().filter(|signature| signature.body == index).collect();
        let keys: Vec<String> = signatures.iter().map(|signature| printable(&signature.key)).collect();
        let ends = |ends: &[(String, usize)]| {
            let end = |(key, value): &(String, usize)| {
                (*value, Block::label(Style::End, key, [painter.shown(*value)]))
            };
            ends.iter().map(end).collect()
        };
        painter.panel(keys.join(", "), body, ends(&signatures[0].inputs), ends(&signatures[0].outputs)).0
    };
    outline.bodies.iter().enumerate().map(panel).collect()
}

struct Painter<'a> {
    outline: &'a Outline,
    report: &'a Report,
    counter: Counter<'a>,
    /// The position of each value that a loop carries.
    slots: HashMap<usize, usize>,
}

/// Values, each with the block that stands for it.
type Labels = Vec<(usize, Block)>;

impl Painter<'_> {
    /// The elements of a small constant, or else the type.
    fn shown(&self, value: usize) -> String {
        let value = &self.outline.values[value];
        value.stored.as_ref().and_then(|stored| stored.text.clone()).unwrap_or_else(|| value.ty.clone())
    }

    fn name(&self, value: usize) -> String {
        match (self.slots.get(&value), &*self.outline.values[value].name) {
            (Some(slot), _) => format!("outer #{slot}"),
            (None, "") => "unnamed".into(),
            (None, name) => name.into(),
        }
    }

    /// TensorFlow's ops tell nothing of this, but the report may have the same loop after lowering.
    fn trips(&self, node: &Node) -> Option<String> {
        let (own, mut namesakes) =
            (self.counter.trips(node), self.report.loops.iter().filter(|each| each.name == node.name));
        let trips = namesakes.next().filter(|_| namesakes.next().is_none()).map_or(&own, |only| &only.trips);
        trips.formula.is_some().then(|| printable(&trips.text))
    }

    fn is_stored(&self, value: usize) -> bool {
        self.outline.values[value].stored.is_some()
    }

    /// Also returns the values that the region reads from outside.
    fn panel(&self, title: String, region: &Region, starts: Labels, ends: Labels) -> (Panel, Vec<usize>) {
        let (mut panel, mut outside) = (Panel { title, ..Panel::default() }, Vec::new());
        let mut sources = HashMap::new();
        let mut add = |block: Block, reads: &[usize], writes: &[usize]| {
            let mut from = Vec::new();
            for &value in reads.iter().filter(|&&value| !self.is_stored(value)) {
                from.push(*sources.entry(value).or_insert_with(|| {
                    panel.blocks.push(Block::label(Style::Outside, &self.name(value), [self.shown(value)]));
                    outside.push(value);
                    panel.blocks.len() - 1
                }));
            }
            panel.arrows.extend(from.into_iter().map(|from| (from, panel.blocks.len())));
            sources.extend(writes.iter().map(|&value| (value, panel.blocks.len())));
            panel.blocks.push(block);
        };
        starts.into_iter().for_each(|(value, block)| add(block, &[], &[value]));
        for node in &region.nodes {
            let (block, mut reads) = self.block(node);
            reads.extend(&node.operands);
            add(block, &reads, &node.results);
        }
        ends.into_iter().for_each(|(value, block)| add(block, &[value], &[]));
        (panel, outside)
    }

    /// Also returns the values that the node's regions read from outside.
    fn block(&self, node: &Node) -> (Block, Vec<usize>) {
        let stored = || node.operands.iter().filter_map(|&value| self.outline.values[value].stored.as_ref());
        let style = match () {
            () if node.is_loop => Style::Loop,
            () if !node.regions.is_empty() => Style::Branch,
            () if node.refusal.is_some() => Style::Unsupported,
            () if node.dynamic.is_some() => Style::Dynamic,
            () if stored().any(|stored| stored.text.is_none() && stored.bytes > 0) => Style::Weighted,
            () => Style::Plain,
        };
        let heading = match &node.activation {
            Some(activation) => format!("{} + {}", node.op, activation.to_uppercase()),
            None => short(&node.op),
        };
        let remarks = [Some(&node.name), node.refusal.as_ref(), node.dynamic.as_ref()];
        let tooltip =
            remarks.into_iter().flatten().map(|text| printable(text)).collect::<Vec<_>>().join(": ");
        let (panels, outside): (Vec<_>, Vec<_>) = self.regions(node).into_iter().unzip();
        (
            Block { style, heading, name: short(&node.name), details: self.details(node), tooltip, panels },
            outside.concat(),
        )
    }

    fn details(&self, node: &Node) -> Vec<String> {
        let mut lines = Vec::new();
        if node.is_loop {
            lines.extend(self.trips(node));
        } else if node.regions.is_empty() {
            let constants = node.operands.iter().filter(|&&value| self.is_stored(value));
            let constants = abridged(constants.map(|&value| self.shown(value)).collect());
            lines.extend((!constants.is_empty()).then(|| format!("with {constants}")));
            let mut types: Vec<String> = node.results.iter().map(|&value| self.shown(value)).collect();
            types.retain(|ty| !ty.is_empty());
            if types.len() > 1 && types.iter().all(|ty| *ty == types[0]) {
                types = vec![format!("{} × {}", types.len(), types[0])];
            }
            lines.extend((!types.is_empty()).then(|| format!("→ {}", abridged(types))));
        }
        lines.extend(node.refusal.is_some().then(|| "not supported".into()));
        lines.extend(node.dynamic.is_some().then(|| "dynamic".into()));
        lines
    }

    fn regions(&self, node: &Node) -> Vec<(Panel, Vec<usize>)> {
        let numbered = |prefix: &str, values: &[usize], detail: &dyn Fn(usize, usize) -> String| -> Labels {
            let label = |slot, value| {
                Block::label(Style::Carried, &format!("{prefix}#{slot}"), [detail(slot, value)])
            };
            values.iter().enumerate().map(|(slot, &value)| (value, label(slot, value))).collect()
        };
        let constant =
            |_, value: usize| if self.is_stored(value) { self.shown(value) } else { String::new() };
        match &node.regions[..] {
            [cond, body] if node.is_loop => {
                let start = |slot: usize, value: usize| {
                    let first =
                        node.operands.get(slot).map_or(String::new(), |&first| match self.is_stored(first) {
                            true if self.shown(first) == self.shown(value) => "a constant".into(),
                            true => self.shown(first),
                            false => short(self.name(first).rsplit('/').next().unwrap_or_default()),
                        });
                    let first = if first.is_empty() { first } else { format!("from {first}") };
                    format!("{} {first}", self.shown(value)).trim().into()
                };
                let mut tested = numbered("", &cond.args, &|_, _| String::new());
                tested.retain(|&(value, _)| reads(cond, value));
                let verdict =
                    cond.yields.iter().map(|&value| (value, Block::label(Style::Carried, "go on?", [])));
                let (starts, ends) =
                    (numbered("", &body.args, &start), numbered("next ", &body.yields, &constant));
                vec![
                    self.panel("condition".into(), cond, tested, verdict.collect()),
                    self.panel("body".into(), body, starts, ends),
                ]
            }
            regions => {
                let titles = if regions.len() == 1 { ["first run only"; 2] } else { ["then", "else"] };
                let panel = |(region, title): (&Region, &str)| {
                    let starts = numbered("operand ", &region.args, &constant);
                    self.panel(title.into(), region, starts, numbered("result ", &region.yields, &constant))
                };
                regions.iter().zip(titles).map(panel).collect()
            }
        }
    }
}

fn reads(region: &Region, value: usize) -> bool {
    let uses =
        |node: &Node| node.operands.contains(&value) || node.regions.iter().any(|inner| reads(inner, value));
    region.yields.contains(&value) || region.nodes.iter().any(uses)
}

fn abridged(mut items: Vec<String>) -> String {
    if items.len() > MAX_CONSTANTS {
        let rest = items.split_off(MAX_CONSTANTS - 1).len();
        items.push(format!("and {rest} more"));
    }
    items.join(" ")
}
