//! Chooses the blocks, labels and arrows for an outline.

use std::collections::HashMap;

use tflconv_converter::survey::outline::{Node, Outline, Region};

use super::{Block, Panel, Style, short};
use crate::inspect::loops::Counter;
use crate::inspect::{Report, printable};

const MAX_CONSTANTS: usize = 4;

/// A panel for each of the graphs that the signatures run.
pub fn panels(outline: &Outline, report: &Report) -> Vec<Panel> {
    let regions = outline
        .nodes()
        .into_iter()
        .filter(|node| node.is_loop)
        .flat_map(|node| &node.regions);
    let slots = regions
        .flat_map(|region| region.args.iter().copied().zip(0..))
        .collect();
    let painter = Painter {
        outline,
        report,
        counter: Counter::new(outline),
        slots,
    };
    let panel = |(index, body): (usize, &Region)| {
        let signatures: Vec<_> = outline
            .signatures
            .iter()
            .filter(|signature| signature.body == index)
            .collect();
        let keys: Vec<String> = signatures
            .iter()
            .map(|signature| printable(&signature.key))
            .collect();
        let ends = |ends: &[(String, usize)]| {
            let end = |(key, value): &(String, usize)| {
                (
                    *value,
                    Block::label(Style::End, key, [painter.shown(*value)]),
                )
            };
            ends.iter().map(end).collect()
        };
        painter
            .panel(
                keys.join(", "),
                body,
                ends(&signatures[0].inputs),
                ends(&signatures[0].outputs),
            )
            .0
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
        value
            .stored
            .as_ref()
            .and_then(|stored| stored.text.clone())
            .unwrap_or_else(|| value.ty.clone())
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
        let own = self.counter.trips(node);
        let mut namesakes = self
            .report
            .loops
            .iter()
            .filter(|each| each.name == node.name);
        let trips = namesakes
            .next()
            .filter(|_| namesakes.next().is_none())
            .map_or(&own, |only| &only.trips);
        trips.formula.is_some().then(|| printable(&trips.text))
    }

    fn is_stored(&self, value: usize) -> bool {
        self.outline.values[value].stored.is_some()
    }

    /// Also returns the values that the region reads from outside.
    fn panel(
        &self,
        title: String,
        region: &Region,
        starts: Labels,
        ends: Labels,
    ) -> (Panel, Vec<usize>) {
        let mut panel = Panel {
            title,
            ..Panel::default()
        };
        let mut outside = Vec::new();
        let mut sources = HashMap::new();
        let mut add = |block: Block, reads: &[usize], writes: &[usize]| {
            let mut from = Vec::new();
            for &value in reads.iter().filter(|&&value| !self.is_stored(value)) {
                from.push(*sources.entry(value).or_insert_with(|| {
                    panel.blocks.push(Block::label(
                        Style::Outside,
                        &self.name(value),
                        [self.shown(value)],
                    ));
                    outside.push(value);
                    panel.blocks.len() - 1
                }));
            }
            panel
                .arrows
                .extend(from.into_iter().map(|from| (from, panel.blocks.len())));
            sources.extend(writes.iter().map(|&value| (value, panel.blocks.len())));
            panel.blocks.push(block);
        };
        starts
            .into_iter()
            .for_each(|(value, block)| add(block, &[], &[value]));
        for node in &region.nodes {
            let (block, mut reads) = self.block(node);
            reads.extend(&node.operands);
            add(block, &reads, &node.results);
        }
        ends.into_iter()
            .for_each(|(value, block)| add(block, &[value], &[]));
        (panel, outside)
    }

    /// Also returns the values that the node's regions read from outside.
    fn block(&self, node: &Node) -> (Block, Vec<usize>) {
        let stored = || {
            node.operands
                .iter()
                .filter_map(|&value| self.outline.values[value].stored.as_ref())
        };
        let style = match () {
            () if node.is_loop => Style::Loop,
            () if !node.regions.is_empty() => Style::Branch,
            () if node.refusal.is_some() => Style::Unsupported,
            () if node.dynamic.is_some() => Style::Dynamic,
            () if stored().any(|stored| stored.text.is_none() && stored.bytes > 0) => {
                Style::Weighted
            }
            () => Style::Plain,
        };
        let heading = match &node.activation {
            Some(activation) => format!("{} + {}", node.op, activation.to_uppercase()),
            None => short(&node.op),
        };
        let remarks = [
            Some(&node.name),
            node.refusal.as_ref(),
            node.dynamic.as_ref(),
        ];
        let tooltip = remarks
            .into_iter()
            .flatten()
            .map(|text| printable(text))
            .collect::<Vec<_>>()
            .join(": ");
        let (panels, outside): (Vec<_>, Vec<_>) = self.regions(node).into_iter().unzip();
        (
            Block {
                style,
                heading,
                name: short(&node.name),
                details: self.details(node),
                tooltip,
                panels,
            },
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
            let mut types: Vec<String> = node
                .results
                .iter()
                .map(|&value| self.shown(value))
                .collect();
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
        match &node.regions[..] {
            [cond, body] if node.is_loop => {
                vec![self.condition(cond), self.body(body, &node.operands)]
            }
            [initialiser] => vec![self.branch("first run only", initialiser)],
            branches => branches
                .iter()
                .zip(["then", "else"])
                .map(|(region, title)| self.branch(title, region))
                .collect(),
        }
    }

    fn condition(&self, region: &Region) -> (Panel, Vec<usize>) {
        let mut tested = numbered("", &region.args, |_| String::new());
        tested.retain(|&(value, _)| reads(region, value));
        let verdict = region
            .yields
            .iter()
            .map(|&value| (value, Block::label(Style::Carried, "go on?", [])));
        self.panel("condition".into(), region, tested, verdict.collect())
    }

    fn body(&self, region: &Region, inits: &[usize]) -> (Panel, Vec<usize>) {
        let describe = |slot: usize| {
            let start = inits
                .get(slot)
                .map(|&init| format!("from {}", self.origin(init)))
                .unwrap_or_default();
            format!("{} {start}", self.shown(region.args[slot]))
                .trim()
                .into()
        };
        self.panel(
            "body".into(),
            region,
            numbered("", &region.args, describe),
            self.results("next ", region),
        )
    }

    fn branch(&self, title: &str, region: &Region) -> (Panel, Vec<usize>) {
        let operands = numbered("operand ", &region.args, |slot| {
            self.shown(region.args[slot])
        });
        self.panel(
            title.into(),
            region,
            operands,
            self.results("result ", region),
        )
    }

    /// No arrow leads to a result that is a constant, so its label tells it.
    fn results(&self, prefix: &str, region: &Region) -> Labels {
        let constant =
            |slot: usize| Some(region.yields[slot]).filter(|&value| self.is_stored(value));
        numbered(prefix, &region.yields, |slot| {
            constant(slot)
                .map(|value| self.shown(value))
                .unwrap_or_default()
        })
    }

    /// A word or two for where a value comes from.
    fn origin(&self, value: usize) -> String {
        match &self.outline.values[value].stored {
            Some(stored) => stored.text.clone().unwrap_or_else(|| "a constant".into()),
            None => short(self.name(value).rsplit('/').next().unwrap_or_default()),
        }
    }
}

/// `detail` gives a line for each position.
fn numbered(prefix: &str, values: &[usize], detail: impl Fn(usize) -> String) -> Labels {
    let label = |slot| Block::label(Style::Carried, &format!("{prefix}#{slot}"), [detail(slot)]);
    values
        .iter()
        .enumerate()
        .map(|(slot, &value)| (value, label(slot)))
        .collect()
}

fn reads(region: &Region, value: usize) -> bool {
    let uses = |node: &Node| {
        node.operands.contains(&value) || node.regions.iter().any(|inner| reads(inner, value))
    };
    region.yields.contains(&value) || region.nodes.iter().any(uses)
}

fn abridged(mut items: Vec<String>) -> String {
    if items.len() > MAX_CONSTANTS {
        let rest = items.split_off(MAX_CONSTANTS - 1).len();
        items.push(format!("and {rest} more"));
    }
    items.join(" ")
}
