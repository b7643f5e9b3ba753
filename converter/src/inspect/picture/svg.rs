//! A picture as SVG. Names are text, so a browser can search them, and a fixed-width font gives their size.

use std::fmt::Write;

use super::layout::{Item, Layout, layout};
use super::spread::{Wish, spread};
use super::{Block, Panel};

const HEADING_SIZE: f64 = 12.0;
const TEXT_SIZE: f64 = 10.0;
/// The width of a character, as a share of the font's size.
const ADVANCE: f64 = 0.61;
const LINE_HEIGHT: f64 = 13.0;
const PADDING: f64 = 14.0;
const TITLE_HEIGHT: f64 = 26.0;
const ARROWHEAD: f64 = 6.0;

const STYLE: &str = "text{font:10px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#30353c;text-anchor:middle}\
    .h{font-size:12px;font-weight:bold;fill:#14171a}.n{fill:#6b7280}.l{text-anchor:start}\
    .e{fill:none;stroke:#6b7280;stroke-width:1.1}.a{fill:#6b7280}.p{fill:#fff;stroke:#d3d7dd}";

/// A finished part, with its top left corner at the origin.
#[derive(Default)]
struct Drawing {
    width: f64,
    height: f64,
    elements: String,
}

/// Writing to a string cannot fail.
macro_rules! put {
    ($drawing:expr, $($text:tt)*) => { _ = writeln!($drawing.elements, $($text)*) };
}

impl Drawing {
    fn place(&mut self, part: &Self, x: f64, y: f64) {
        put!(
            self,
            "<g transform=\"translate({x:.1} {y:.1})\">\n{}</g>",
            part.elements
        );
    }

    fn text(&mut self, class: &str, x: f64, y: f64, text: &str) {
        put!(
            self,
            "<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\">{}</text>",
            escaped(text)
        );
    }
}

/// `None` if the graph is too large to be drawn.
pub fn svg(panels: &[Panel]) -> Option<String> {
    let all = side_by_side(panels)?;
    let width = (all.width + 2.0 * PADDING).ceil();
    let height = (all.height + 2.0 * PADDING).ceil();

    let mut page = Drawing::default();
    put!(
        page,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">"
    );
    put!(
        page,
        "<style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
    );
    page.place(&all, PADDING, PADDING);
    Some(page.elements + "</svg>\n")
}

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn text_width(text: &str, size: f64) -> f64 {
    // East Asian characters take two cells.
    text.chars()
        .map(|c| if c >= '\u{2e80}' { 2.0 } else { 1.0 })
        .sum::<f64>()
        * size
        * ADVANCE
}

fn side_by_side(panels: &[Panel]) -> Option<Drawing> {
    let mut all = Drawing::default();
    for panel in panels {
        let part = framed(panel)?;
        let x = if all.width > 0.0 {
            all.width + PADDING
        } else {
            0.0
        };
        all.place(&part, x, 0.0);
        all.width = x + part.width;
        all.height = all.height.max(part.height);
    }
    Some(all)
}

fn framed(panel: &Panel) -> Option<Drawing> {
    let graph = graph(panel)?;
    let width = graph.width.max(text_width(&panel.title, TEXT_SIZE)) + 2.0 * PADDING;
    let height = TITLE_HEIGHT + graph.height + PADDING;

    let mut frame = Drawing {
        width,
        height,
        ..Drawing::default()
    };
    put!(
        frame,
        "<rect class=\"p\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"6\"/>"
    );
    frame.text("n l", 9.0, 15.0, &panel.title);
    frame.place(&graph, (width - graph.width) / 2.0, TITLE_HEIGHT);
    Some(frame)
}

fn graph(panel: &Panel) -> Option<Drawing> {
    let blocks: Vec<Drawing> = panel.blocks.iter().map(block).collect::<Option<_>>()?;
    let layout = layout(
        &blocks
            .iter()
            .map(|block| (block.width, block.height))
            .collect::<Vec<_>>(),
        &panel.arrows,
    )?;
    let mut graph = Drawing {
        width: layout.width,
        height: layout.height,
        ..Drawing::default()
    };

    // Arrows come first, so that blocks cover their ends.
    for item in &layout.items {
        arrows_to(&mut graph, &layout, item);
    }
    for (block, item) in blocks.iter().zip(&layout.items) {
        graph.place(block, item.x - item.width / 2.0, extent(&layout, item).0);
    }
    Some(graph)
}

/// The top and the bottom of an item, which is in the middle of its row.
fn extent(layout: &Layout, item: &Item) -> (f64, f64) {
    let (top, bottom) = layout.rows[item.row];
    (
        (top + bottom - item.height) / 2.0,
        (top + bottom + item.height) / 2.0,
    )
}

/// Where an arrow meets an item: in the middle, or on a wide box as near to its other end as can be.
fn anchor(item: &Item, towards: f64) -> f64 {
    let reach = (item.width / 2.0 - 110.0).max(0.0);
    towards.clamp(item.x - reach, item.x + reach)
}

/// Arrows run straight down within rows, and curve only between them, so they never touch another box.
fn arrows_to(drawing: &mut Drawing, layout: &Layout, target: &Item) {
    let mut sources: Vec<&Item> = target.above.iter().map(|&at| &layout.items[at]).collect();
    sources.sort_by(|a, b| a.x.total_cmp(&b.x));
    let room = (0.8 * target.width / sources.len() as f64).min(22.0);
    let wishes: Vec<Wish> = sources
        .iter()
        .map(|source| Wish {
            x: anchor(target, source.x),
            weight: 1.0,
            room,
        })
        .collect();

    for (source, x) in sources.into_iter().zip(spread(&wishes)) {
        let start = anchor(source, x);
        let tip = extent(layout, target).0;
        let head = if target.is_waypoint() { 0.0 } else { ARROWHEAD };
        let leaves = layout.rows[source.row].1;
        let arrives = layout.rows[target.row].0 - head;
        let bottom = extent(layout, source).1;
        let middle = (leaves + arrives) / 2.0;
        let end = tip - head;
        put!(
            drawing,
            "<path class=\"e\" d=\"M{start:.1} {bottom:.1}V{leaves:.1}C{start:.1} {middle:.1} {x:.1} {middle:.1} {x:.1} {arrives:.1}V{end:.1}\"/>"
        );
        if head > 0.0 {
            put!(
                drawing,
                "<path class=\"a\" d=\"M{x:.1} {tip:.1}l-3 -{head}h6z\"/>"
            );
        }
    }
}

fn block(block: &Block) -> Option<Drawing> {
    let inside = side_by_side(&block.panels)?;
    let lines = block.lines();
    let widths = lines.iter().map(|(line, _)| text_width(line, TEXT_SIZE));
    let header_width = widths.fold(text_width(&block.heading, HEADING_SIZE), f64::max);
    let header_height = LINE_HEIGHT * (1 + lines.len()) as f64 + 11.0;

    // A block with panels has its text at the left, and any other in the middle.
    let (width, height, class, x) = if block.panels.is_empty() {
        let width = header_width + if block.style.is_label() { 26.0 } else { 18.0 };
        (width, header_height, "", width / 2.0)
    } else {
        (
            header_width.max(inside.width) + 2.0 * PADDING,
            header_height + inside.height + PADDING,
            " l",
            PADDING,
        )
    };

    let (fill, stroke) = block.style.colours();
    let radius = if block.style.is_label() { 12 } else { 4 };
    let dashes = if block.style == super::Style::Outside {
        " stroke-dasharray=\"3 2\""
    } else {
        ""
    };
    let mut drawing = Drawing {
        width,
        height,
        ..Drawing::default()
    };
    put!(drawing, "<title>{}</title>", escaped(&block.tooltip));
    put!(
        drawing,
        "<rect width=\"{width:.1}\" height=\"{height:.1}\" rx=\"{radius}\" fill=\"{fill}\" stroke=\"{stroke}\"{dashes}/>"
    );

    drawing.text(&format!("h{class}"), x, 16.0, &block.heading);
    for (number, (line, is_name)) in (1..).zip(lines) {
        let class = format!("{}{class}", if is_name { "n" } else { "d" });
        drawing.text(&class, x, 16.0 + LINE_HEIGHT * f64::from(number), line);
    }
    if !block.panels.is_empty() {
        drawing.place(&inside, PADDING, header_height);
    }
    Some(drawing)
}
