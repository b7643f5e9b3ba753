//! A picture in Graphviz's language, with a cluster for each loop, branch and panel.

use super::svg::escaped;
use super::{Block, Panel};

const PREAMBLE: &str = r##"digraph model {
graph [fontname="monospace" fontsize=10 labeljust=l ranksep=0.35 nodesep=0.25]
node [fontname="monospace" fontsize=10 shape=box height=0.3 margin="0.12,0.05"]
edge [color="#6b7280" arrowsize=0.6]"##;

pub fn dot(panels: &[Panel]) -> String {
    let mut writer = Writer {
        lines: vec![PREAMBLE.into()],
        count: 0,
    };
    for panel in panels {
        writer.panel(panel);
    }
    writer.lines.join("\n") + "\n}\n"
}

/// The nodes at which the arrows of a block end and start. They differ for a block that is a cluster.
#[derive(Clone, Copy)]
struct Handles {
    entry: usize,
    exit: usize,
}

struct Writer {
    lines: Vec<String>,
    /// The nodes and clusters so far.
    count: usize,
}

impl Writer {
    fn next_id(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    fn panel(&mut self, panel: &Panel) -> Vec<Handles> {
        let id = self.next_id();
        let title = literal(&panel.title);
        self.lines.push(format!("subgraph cluster_{id} {{"));
        self.lines.push(format!(
            "label=<{title} > style=\"rounded,filled\" fillcolor=white color=\"#d3d7dd\""
        ));

        let handles: Vec<Handles> = panel.blocks.iter().map(|block| self.block(block)).collect();
        for &(from, to) in &panel.arrows {
            self.lines
                .push(format!("n{} -> n{}", handles[from].exit, handles[to].entry));
        }

        self.lines.push("}".into());
        handles
    }

    fn block(&mut self, block: &Block) -> Handles {
        let entry = self.next_id();
        let (fill, stroke) = block.style.colours();
        let colours = format!("fillcolor=\"{fill}\" color=\"{stroke}\"");
        let style = if block.style.is_label() {
            "rounded,filled"
        } else {
            "filled"
        };
        let node = format!(
            "n{entry} [label=<{}> tooltip=\"{}\" style=\"{style}\" {colours}]",
            label(block),
            literal(&block.tooltip)
        );
        if block.panels.is_empty() {
            self.lines.push(node);
            return Handles { entry, exit: entry };
        }

        let exit = self.next_id();
        self.lines.push(format!(
            "subgraph cluster_{entry} {{\nlabel=\"\" style=filled {colours}"
        ));
        self.lines.push(node);
        self.lines.push(format!(
            "n{exit} [shape=point width=0.1 height=0.1 color=\"{stroke}\"]"
        ));
        for panel in &block.panels {
            self.panel_between(panel, Handles { entry, exit });
        }

        self.lines.push("}".into());
        Handles { entry, exit }
    }

    /// Unseen arrows keep a panel between the heading and the exit of its block.
    fn panel_between(&mut self, panel: &Panel, outer: Handles) {
        let mut is_first = vec![true; panel.blocks.len()];
        let mut is_last = is_first.clone();
        for &(from, to) in &panel.arrows {
            is_last[from] = false;
            is_first[to] = false;
        }

        for (index, inner) in self.panel(panel).into_iter().enumerate() {
            if is_first[index] {
                self.lines.push(format!(
                    "n{} -> n{} [style=invis weight=0]",
                    outer.entry, inner.entry
                ));
            }
            if is_last[index] {
                self.lines.push(format!(
                    "n{} -> n{} [style=invis weight=0]",
                    inner.exit, outer.exit
                ));
            }
        }
    }
}

fn label(block: &Block) -> String {
    let mut label = format!("<b>{} </b>", literal(&block.heading));
    for (text, is_name) in block.lines() {
        let text = literal(text);
        label += &if is_name {
            format!("<br/><font color=\"#6b7280\">{text}</font>")
        } else {
            format!("<br/>{text}")
        };
    }
    label
}

/// Graphviz reads a backslash as the start of a variable, even in HTML.
fn literal(text: &str) -> String {
    escaped(text).replace('\\', "\\\\")
}
