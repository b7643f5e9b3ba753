//! A picture in Graphviz's language, with a cluster for each loop, branch and panel.

use std::collections::HashSet;

use super::svg::escaped;
use super::{Block, Panel};

pub fn dot(panels: &[Panel]) -> String {
    let mut lines = vec![
        "digraph model {".into(),
        "graph [fontname=\"monospace\" fontsize=10 labeljust=l ranksep=0.35 nodesep=0.25]".into(),
        "node [fontname=\"monospace\" fontsize=10 shape=box height=0.3 margin=\"0.12,0.05\"]"
            .into(),
        "edge [color=\"#6b7280\" arrowsize=0.6]".into(),
    ];
    let mut count = 0;
    panels
        .iter()
        .for_each(|each| _ = panel(each, &mut lines, &mut count));
    lines.join("\n") + "\n}\n"
}

/// Graphviz reads a backslash as the start of a variable, even in HTML.
fn literal(text: &str) -> String {
    escaped(text).replace('\\', "\\\\")
}

/// The nodes at which the arrows of a block end and start. They differ for a block that is a cluster.
type Handles = (usize, usize);

fn panel(panel: &Panel, lines: &mut Vec<String>, count: &mut usize) -> Vec<Handles> {
    *count += 1;
    lines.push(format!("subgraph cluster_{count} {{"));
    lines.push(format!(
        "label=<{} > style=\"rounded,filled\" fillcolor=white color=\"#d3d7dd\"",
        literal(&panel.title)
    ));
    let handles: Vec<Handles> = panel
        .blocks
        .iter()
        .map(|each| block(each, lines, count))
        .collect();
    lines.extend(
        panel
            .arrows
            .iter()
            .map(|&(from, to)| format!("n{} -> n{}", handles[from].1, handles[to].0)),
    );
    lines.push("}".into());
    handles
}

fn block(block: &Block, lines: &mut Vec<String>, count: &mut usize) -> Handles {
    *count += 1;
    let (id, (fill, stroke), is_cluster) =
        (*count, block.style.colours(), !block.panels.is_empty());
    let line = |(text, is_name)| match is_name {
        true => format!("<br/><font color=\"#6b7280\">{}</font>", literal(text)),
        false => format!("<br/>{}", literal(text)),
    };
    let label = format!(
        "<b>{} </b>{}",
        literal(&block.heading),
        block.lines().map(line).collect::<String>()
    );
    let colours = format!("fillcolor=\"{fill}\" color=\"{stroke}\"");
    let tooltip = literal(&block.tooltip);
    let style = if block.style.is_label() {
        "rounded,filled"
    } else {
        "filled"
    };
    if is_cluster {
        lines.push(format!(
            "subgraph cluster_{id} {{\nlabel=\"\" style=filled {colours}"
        ));
    }
    lines.push(format!(
        "n{id} [label=<{label}> tooltip=\"{tooltip}\" style=\"{style}\" {colours}]"
    ));
    if !is_cluster {
        return (id, id);
    }
    *count += 1;
    let exit = *count;
    lines.push(format!(
        "n{exit} [shape=point width=0.1 height=0.1 color=\"{stroke}\"]"
    ));
    for each in &block.panels {
        // Unseen arrows keep each panel between the heading and the exit.
        let (readers, sources): (HashSet<_>, HashSet<_>) =
            each.arrows.iter().map(|&(from, to)| (to, from)).unzip();
        for (index, (first, last)) in panel(each, lines, count).into_iter().enumerate() {
            lines.extend(
                (!readers.contains(&index))
                    .then(|| format!("n{id} -> n{first} [style=invis weight=0]")),
            );
            lines.extend(
                (!sources.contains(&index))
                    .then(|| format!("n{last} -> n{exit} [style=invis weight=0]")),
            );
        }
    }
    lines.push("}".into());
    (id, exit)
}
