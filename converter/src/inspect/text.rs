//! A report for people. Long lists are cut short.

use std::fmt::{self, Display, Formatter};

use super::report::{Report, Tensor};
use crate::frontend::Format;
use crate::words::{counted, printable, size_text};

const MAX_ROWS: usize = 10;
const MAX_NODES: usize = 3;
const ALL_ROWS: usize = usize::MAX;
const WIDTH: usize = 100;

type Row = Vec<String>;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.headline(f)?;
        for note in &self.notes {
            writeln!(f, "note: {}", printable(note))?;
        }

        self.signatures(f)?;
        self.stream(f)?;
        self.operators(f)?;
        self.unsupported(f)?;
        self.weights(f)?;
        self.loops(f)?;
        self.dynamic(f)
    }
}

impl Report {
    fn is_file(&self) -> bool {
        self.format == Format::Tflite
    }

    fn headline(&self, f: &mut Formatter) -> fmt::Result {
        let model = match self.format {
            Format::TensorFlow => "A TensorFlow model",
            Format::Onnx => "An ONNX model",
            Format::Tflite => "A .tflite file",
        };
        let Some(file) = &self.tflite else {
            return writeln!(f, "{model}. It cannot be converted as it is.");
        };

        let size = size_text(file.bytes);
        if let Some(arena) = file.arena_size {
            return writeln!(
                f,
                "{model} of {size}. TFLite Micro needs an arena of {arena} bytes for it."
            );
        }
        if self.is_file() {
            return writeln!(f, "{model} of {size}.");
        }
        writeln!(
            f,
            "{model}. It converts to {size} and {}.",
            counted(file.operators, "operator")
        )
    }

    fn signatures(&self, f: &mut Formatter) -> fmt::Result {
        for alike in self
            .signatures
            .chunk_by(|a, b| a.inputs == b.inputs && a.outputs == b.outputs)
        {
            let keys: Vec<String> = alike
                .iter()
                .map(|signature| printable(&signature.key))
                .collect();
            let plural = if keys.len() > 1 { "s" } else { "" };
            writeln!(f, "\nSignature{plural} {}", keys.join(", "))?;

            let mut rows = Vec::new();
            for (side, tensors) in [("input", &alike[0].inputs), ("output", &alike[0].outputs)] {
                rows.extend(
                    tensors
                        .iter()
                        .map(|tensor| vec![side.into(), tensor.name.clone(), type_of(tensor)]),
                );
            }
            table(f, 2, rows, ALL_ROWS)?;
        }
        Ok(())
    }

    fn stream(&self, f: &mut Formatter) -> fmt::Result {
        let Some(stream) = &self.stream else {
            return Ok(());
        };
        writeln!(f, "\nStreaming")?;
        for line in stream.to_string().lines() {
            writeln!(f, "  {line}")?;
        }
        Ok(())
    }

    fn operators(&self, f: &mut Formatter) -> fmt::Result {
        let total: usize = self.operators.iter().map(|entry| entry.count).sum();
        writeln!(f, "\nOperators: {total}")?;
        wrapped(
            f,
            self.operators
                .iter()
                .map(|entry| format!("{} {}", entry.count, printable(&entry.op))),
        )
    }

    fn unsupported(&self, f: &mut Formatter) -> fmt::Result {
        if self.unsupported.is_empty() {
            return Ok(());
        }

        writeln!(
            f,
            "\n{}",
            if self.is_file() {
                "tflrun cannot run it"
            } else {
                "Unsupported"
            }
        )?;
        for entry in &self.unsupported {
            for line in entry.reason.lines() {
                writeln!(f, "  {}", printable(line))?;
            }
            let nodes = entry.nodes.iter().map(|node| vec![format!("at {node}")]);
            table(f, 4, nodes.collect(), MAX_NODES)?;
        }

        if self.unsupported.iter().any(|entry| entry.op.is_some()) {
            writeln!(
                f,
                "  Nodes at the start or the end can be cut off with --inputs or --outputs; --svg shows where."
            )?;
        }
        Ok(())
    }

    fn weights(&self, f: &mut Formatter) -> fmt::Result {
        if self.weights.is_empty() {
            return Ok(());
        }

        let total = size_text(self.weights.iter().map(|weight| weight.bytes).sum());
        writeln!(
            f,
            "\nWeights: {total} in {}",
            counted(self.weights.len(), "tensor")
        )?;

        let rows = self.weights.iter().map(|weight| {
            let size = format!("{:>8}", size_text(weight.bytes));
            vec![
                size,
                weight.r#type.clone(),
                weight.used_by.clone(),
                weight.name.clone(),
            ]
        });
        table(f, 2, rows.collect(), MAX_ROWS)
    }

    fn loops(&self, f: &mut Formatter) -> fmt::Result {
        if !self.loops.is_empty() {
            writeln!(f, "\nLoops: {}", self.loops.len())?;
        }

        for entry in &self.loops {
            let indent = 2 + 2 * entry.depth;
            let name = printable(&entry.name);
            let trips = printable(&entry.trips.text);
            writeln!(
                f,
                "{:indent$}{name}: {trips}, {}",
                "",
                counted(entry.operators, "operator")
            )?;

            let rows = entry
                .carries
                .iter()
                .map(|value| vec!["carries".into(), type_of(value), value.name.clone()]);
            table(f, indent + 2, rows.collect(), ALL_ROWS)?;
        }
        Ok(())
    }

    fn dynamic(&self, f: &mut Formatter) -> fmt::Result {
        let Some(file) = &self.tflite else {
            return Ok(());
        };
        let when = if self.is_file() {
            ""
        } else {
            " after conversion"
        };
        if file.dynamic.is_empty() {
            return writeln!(f, "\nDynamic tensors{when}: none");
        }

        let count = counted(file.dynamic.len(), "operator");
        writeln!(
            f,
            "\nDynamic tensors{when}: from {count}. Delegates that need static shapes refuse the file."
        )?;
        let rows = file.dynamic.iter().map(|entry| {
            vec![
                entry.op.clone(),
                format!("{}: {}", entry.name, entry.reason),
            ]
        });
        table(f, 2, rows.collect(), MAX_ROWS)?;

        let mut inputs = self
            .signatures
            .iter()
            .flat_map(|signature| &signature.inputs);
        if inputs.any(|input| type_of(input).contains('?')) {
            writeln!(
                f,
                "  Fixing the open sizes with --input-shape often removes them."
            )?;
        }
        Ok(())
    }
}

fn type_of(tensor: &Tensor) -> String {
    tensor.r#type.clone().unwrap_or_else(|| "unknown".into())
}

fn table(f: &mut Formatter, indent: usize, mut rows: Vec<Row>, limit: usize) -> fmt::Result {
    let left_out = rows.len().saturating_sub(limit);
    rows.truncate(limit);

    let mut widths = Vec::new();
    for row in &mut rows {
        widths.resize(row.len(), 0);
        for (cell, width) in row.iter_mut().zip(&mut widths) {
            *cell = printable(cell);
            *width = cell.chars().count().clamp(*width, WIDTH);
        }
    }

    for row in &rows {
        let cells: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}"))
            .collect();
        writeln!(f, "{:indent$}{}", "", cells.join("  ").trim_end())?;
    }
    if left_out > 0 {
        writeln!(f, "{:indent$}and {left_out} more", "")?;
    }
    Ok(())
}

/// Writes the items with commas between, on as many lines as they need.
fn wrapped(f: &mut Formatter, items: impl Iterator<Item = String>) -> fmt::Result {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 5 <= WIDTH => *line += &format!(", {item}"),
            _ => lines.push(format!("  {item}")),
        }
    }

    if !lines.is_empty() {
        writeln!(f, "{}", lines.join(",\n"))?;
    }
    Ok(())
}
