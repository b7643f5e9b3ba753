//! Chooses the blocks, labels and arrows for a graph.

use rustc_hash::FxHashMap;

use super::{Block, Panel, Style, short};
use crate::analysis::loops::Analysis;
use crate::inspect::graph::{Graph, View};
use crate::inspect::report::Report;
use crate::inspect::trips::trips;
use crate::ir::{ControlFlow, Kind, OpId, RegionId, Value};
use crate::words::printable;

const MAX_CONSTANTS: usize = 4;

/// Values, each with the block that stands for it.
type Labels = Vec<(Value, Block)>;

/// A panel for each function.
pub(in crate::inspect) fn panels(graph: &Graph, report: &Report) -> Vec<Panel> {
    let mut panels = Vec::new();
    for view in graph.views() {
        let painter = Painter::new(view, report);
        let body = view.func.body;

        let signatures = graph.module().signatures.iter();
        let signatures: Vec<_> = signatures
            .filter(|signature| signature.function == *view.name)
            .collect();
        let Some(first) = signatures.first() else {
            panels.push(painter.branch(&printable(view.name), body).panel);
            continue;
        };

        let keys: Vec<String> = signatures
            .iter()
            .map(|signature| printable(&signature.key))
            .collect();
        let inputs = painter.keyed(&first.inputs, &view.func[body].args);
        let outputs = painter.keyed(&first.outputs, &view.func[body].yields);
        panels.push(painter.panel(keys.join(", "), body, inputs, outputs).panel);
    }
    panels
}

/// A panel that is being filled.
#[derive(Default)]
struct Canvas {
    panel: Panel,
    /// The block that gives each value.
    sources: FxHashMap<Value, usize>,
    /// The values that the region reads from outside.
    outside: Vec<Value>,
}

struct Painter<'a> {
    view: View<'a>,
    report: &'a Report,
    /// The position of each value that a loop carries.
    slots: FxHashMap<Value, usize>,
}

impl<'a> Painter<'a> {
    fn new(view: View<'a>, report: &'a Report) -> Self {
        let func = view.func;
        let mut slots = FxHashMap::default();
        for parts in func
            .ops_in(func.body)
            .into_iter()
            .filter_map(|op| func.as_loop(op))
        {
            for region in [parts.cond, parts.body] {
                slots.extend(region.args.iter().copied().zip(0..));
            }
        }
        Self {
            view,
            report,
            slots,
        }
    }

    fn panel(&self, title: String, region: RegionId, starts: Labels, ends: Labels) -> Canvas {
        let func = self.view.func;
        let mut canvas = Canvas::default();
        canvas.panel.title = title;

        for (value, label) in starts {
            self.add(&mut canvas, label, &[], &[value]);
        }
        for &op in func[region]
            .ops
            .iter()
            .filter(|&&op| self.view.is_shown(op))
        {
            let mut block = self.block(op);
            let mut reads = Vec::new();
            for inner in self.regions(op) {
                block.panels.push(inner.panel);
                reads.extend(inner.outside);
            }
            reads.extend(&func[op].operands);
            self.add(&mut canvas, block, &reads, &func[op].results);
        }
        for (value, label) in ends {
            self.add(&mut canvas, label, &[value], &[]);
        }
        canvas
    }

    fn add(&self, canvas: &mut Canvas, block: Block, reads: &[Value], writes: &[Value]) {
        let Canvas {
            panel,
            sources,
            outside,
        } = canvas;

        // A value from outside gets a label before its first reader.
        let mut from = Vec::new();
        for &value in reads.iter().filter(|&&value| !self.is_stored(value)) {
            from.push(*sources.entry(value).or_insert_with(|| {
                outside.push(value);
                panel.blocks.push(Block::label(
                    Style::Outside,
                    &self.name(value),
                    self.shown(value),
                ));
                panel.blocks.len() - 1
            }));
        }

        let index = panel.blocks.len();
        panel.blocks.push(block);
        panel
            .arrows
            .extend(from.into_iter().map(|from| (from, index)));
        sources.extend(writes.iter().map(|&value| (value, index)));
    }

    fn block(&self, id: OpId) -> Block {
        let view = self.view;
        let op = &view.func[id];

        let mut heading = short(&view.op_name(id));
        let options = op
            .kind
            .as_operator()
            .map(|op| op.options_text())
            .unwrap_or_default();
        if let Some((_, activation)) = options.iter().find(|(key, _)| *key == "activation") {
            heading += &format!(" + {}", activation.to_uppercase());
        }

        let refusal = view.refusal(id);
        let remarks = [Some(op.origin.name()), refusal.as_deref(), view.dynamic(id)];
        let remarks: Vec<String> = remarks.into_iter().flatten().map(printable).collect();

        Block {
            style: self.style(id),
            heading,
            name: short(op.origin.name()),
            details: self.details(id),
            tooltip: remarks.join(": "),
            panels: Vec::new(),
        }
    }

    fn style(&self, id: OpId) -> Style {
        let view = self.view;
        let op = &view.func[id];
        let mut stored = op.operands.iter().filter_map(|&x| view.stored(x));
        match op.kind {
            Kind::While => Style::Loop,
            Kind::If => Style::Branch,
            _ if view.refusal(id).is_some() => Style::Unsupported,
            _ if view.dynamic(id).is_some() => Style::Dynamic,
            _ if stored
                .any(|stored| stored.elements().is_none() && stored.contents.count() > 0) =>
            {
                Style::Weighted
            }
            _ => Style::Plain,
        }
    }

    fn details(&self, id: OpId) -> Vec<String> {
        let view = self.view;
        let op = &view.func[id];
        let mut lines = Vec::from_iter(self.trips(id));

        if op.regions.is_empty() {
            let constants = op.operands.iter().filter(|&&x| self.is_stored(x));
            let constants: Vec<String> = constants.map(|&x| self.shown(x)).collect();
            if !constants.is_empty() {
                lines.push(format!("with {}", abridged(constants)));
            }

            let types: Vec<String> = op
                .results
                .iter()
                .filter_map(|&result| view.type_text(result))
                .collect();
            match &types[..] {
                [] => {}
                [first, _, ..] if types.iter().all(|ty| ty == first) => {
                    lines.push(format!("→ {} × {first}", types.len()))
                }
                _ => lines.push(format!("→ {}", abridged(types))),
            }
        }

        if view.refusal(id).is_some() {
            lines.push("not supported".into());
        }
        if view.dynamic(id).is_some() {
            lines.push("dynamic".into());
        }
        lines
    }

    /// A source's ops tell nothing of this, but the report may have the same loop after lowering.
    fn trips(&self, op: OpId) -> Option<String> {
        let own = trips(self.view, &Analysis::of_any(self.view.func, op)?);
        let name = self.view.func[op].origin.name();
        let mut namesakes = self.report.loops.iter().filter(|each| each.name == name);

        let trips = match (namesakes.next(), namesakes.next()) {
            (Some(only), None) => &only.trips,
            _ => &own,
        };
        trips.formula.as_ref()?;
        Some(printable(&trips.text))
    }

    fn regions(&self, op: OpId) -> Vec<Canvas> {
        let func = self.view.func;
        match func.control_flow(op) {
            Some(ControlFlow::While { cond, body }) => {
                vec![self.condition(cond), self.body(body, &func[op].operands)]
            }
            Some(ControlFlow::If { then, otherwise }) => {
                vec![self.branch("then", then), self.branch("else", otherwise)]
            }
            None => Vec::new(),
        }
    }

    fn condition(&self, region: RegionId) -> Canvas {
        let func = self.view.func;
        let read: Vec<Value> = func.uses_in(region).collect();
        let mut tested = numbered("", &func[region].args, |_| String::new());
        tested.retain(|(value, _)| read.contains(value));

        let verdict = (
            func[region].yields[0],
            Block::label(Style::Carried, "go on?", String::new()),
        );
        self.panel("condition".into(), region, tested, vec![verdict])
    }

    fn body(&self, region: RegionId, inits: &[Value]) -> Canvas {
        let arguments = &self.view.func[region].args;
        let describe = |slot: usize| {
            let text = format!(
                "{} from {}",
                self.shown(arguments[slot]),
                self.origin(inits[slot])
            );
            text.trim().into()
        };
        self.panel(
            "body".into(),
            region,
            numbered("", arguments, describe),
            self.results("next ", region),
        )
    }

    fn branch(&self, title: &str, region: RegionId) -> Canvas {
        let arguments = &self.view.func[region].args;
        let operands = numbered("operand ", arguments, |slot| self.shown(arguments[slot]));
        self.panel(
            title.into(),
            region,
            operands,
            self.results("result ", region),
        )
    }

    /// No arrow leads to a result that is a constant, so its label tells it.
    fn results(&self, prefix: &str, region: RegionId) -> Labels {
        let yields = &self.view.func[region].yields;
        numbered(prefix, yields, |slot| {
            if self.is_stored(yields[slot]) {
                self.shown(yields[slot])
            } else {
                String::new()
            }
        })
    }

    fn keyed(&self, keys: &[String], values: &[Value]) -> Labels {
        let pairs = keys.iter().zip(values);
        pairs
            .map(|(key, &value)| {
                (
                    value,
                    Block::label(Style::Signature, key, self.shown(value)),
                )
            })
            .collect()
    }

    fn is_stored(&self, value: Value) -> bool {
        self.view.stored(value).is_some()
    }

    /// The elements of a small constant, or else the type.
    fn shown(&self, value: Value) -> String {
        let elements = self.view.stored(value).and_then(|stored| stored.elements());
        elements
            .or_else(|| self.view.type_text(value))
            .unwrap_or_default()
    }

    fn name(&self, value: Value) -> String {
        match (self.slots.get(&value), self.view.value_name(value)) {
            (Some(slot), _) => format!("outer #{slot}"),
            (None, "") => "unnamed".into(),
            (None, name) => name.into(),
        }
    }

    /// A word or two for where a value comes from.
    fn origin(&self, value: Value) -> String {
        match self.view.stored(value) {
            Some(stored) => stored.elements().unwrap_or_else(|| "a constant".into()),
            None => short(self.name(value).rsplit('/').next().unwrap_or_default()),
        }
    }
}

/// `detail` gives a line for each position.
fn numbered(prefix: &str, values: &[Value], detail: impl Fn(usize) -> String) -> Labels {
    let label = |slot| Block::label(Style::Carried, &format!("{prefix}#{slot}"), detail(slot));
    values
        .iter()
        .enumerate()
        .map(|(slot, &value)| (value, label(slot)))
        .collect()
}

fn abridged(mut items: Vec<String>) -> String {
    if items.len() > MAX_CONSTANTS {
        let rest = items.split_off(MAX_CONSTANTS - 1).len();
        items.push(format!("and {rest} more"));
    }
    items.join(" ")
}
