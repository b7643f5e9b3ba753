//! A picture in Graphviz's language, with a cluster for each loop, branch and panel.

use super::svg::escaped;
use super::{Block, Panel};

pub fn dot(panels: &[Panel]) -> String {
    let mut lines = vec![
        "digraph model {".into(),
        "graph [fontname=\"monospace\" fontsize=10 labeljust=l ranksep=0.35 nodesep=0.25]".into(),
        "node [fontname=\"monospace\" fontsize=10 shape=box height=0.3 margin=\"0.12,0.05\"]".into(),
        "edge [color=\"#6b7280\" arrowsize=0.6]".into(),
        "compound=true".into(),
    ];
    let mut count = 0;
    panels.iter().for_each(|each| _ = panel(each, &mut lines, &mut count));
    lines.join("\n") + "\n}\n"
}

/// Where the arrows of a block are attached.
struct Handle {
    id: usize,
    /// The node that arrows leave from. A cluster has no arrows of its own, so they are cut off at its edge.
    last: usize,
    is_cluster: bool,
}

/// Graphviz reads a backslash as the start of a variable, even in HTML.
fn literal(text: &str) -> String {
    escaped(text).replace('\\', "\\\\")
}

/// Returns the blocks that no arrow leads to, and the last node.
fn panel(panel: &Panel, lines: &mut Vec<String>, count: &mut usize) -> (Vec<usize>, Option<usize>) {
    *count += 1;
    lines.push(format!("subgraph cluster_{count} {{"));
    lines.push(format!(
        "label=<{} > style=\"rounded,filled\" fillcolor=white color=\"#d3d7dd\"",
        literal(&panel.title)
    ));
    let handles: Vec<Handle> = panel.blocks.iter().map(|each| block(each, lines, count)).collect();
    let mut is_start = vec![true; handles.len()];
    for &(from, to) in &panel.arrows {
        is_start[to] = false;
        let (from, to) = (&handles[from], &handles[to]);
        let tail = if from.is_cluster { format!(" [ltail=cluster_{}]", from.id) } else { String::new() };
        lines.push(format!("n{} -> n{}{tail}", from.last, to.id));
    }
    lines.push("}".into());
    let starts = handles.iter().zip(is_start).filter(|(_, is_start)| *is_start).map(|(handle, _)| handle.id);
    (starts.collect(), handles.last().map(|handle| handle.last))
}

fn block(block: &Block, lines: &mut Vec<String>, count: &mut usize) -> Handle {
    *count += 1;
    let (id, (fill, stroke), is_cluster) = (*count, block.style.colours(), !block.panels.is_empty());
    let line = |(text, is_name)| match is_name {
        true => format!("<br/><font color=\"#6b7280\">{}</font>", literal(text)),
        false => format!("<br/>{}", literal(text)),
    };
    let label = format!("<b>{} </b>{}", literal(&block.heading), block.lines().map(line).collect::<String>());
    let (colours, tooltip) = (format!("fillcolor=\"{fill}\" color=\"{stroke}\""), literal(&block.tooltip));
    let style = if block.style.is_label() { "rounded,filled" } else { "filled" };
    if is_cluster {
        lines.push(format!("subgraph cluster_{id} {{\nlabel=\"\" style=filled {colours}"));
    }
    lines.push(format!("n{id} [label=<{label}> tooltip=\"{tooltip}\" style=\"{style}\" {colours}]"));
    let mut last = id;
    for each in &block.panels {
        let (starts, end) = panel(each, lines, count);
        // These keep the heading above the panels.
        lines.extend(starts.iter().map(|start| format!("n{id} -> n{start} [style=invis]")));
        last = end.unwrap_or(last);
    }
    lines.extend(is_cluster.then(|| "}".into()));
    Handle { id, last, is_cluster }
}
