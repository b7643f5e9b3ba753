//! A report for people. Long lists are cut short.

use std::fmt::{self, Display, Formatter};

use super::report::{Format, Report, Tensor};
use super::{counted, printable, size_text};

const MAX_ROWS: usize = 10;
const WIDTH: usize = 100;

type Row = Vec<String>;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let operators: usize = self.operators.iter().map(|entry| entry.count).sum();
        match (self.format, &self.tflite) {
            (Format::Tflite, file) => {
                let size = size_text(file.as_ref().map_or(0, |file| file.bytes));
                writeln!(f, "A .tflite file of {size}.")?;
            }
            (Format::TensorFlow, Some(file)) => {
                let size = size_text(file.bytes);
                let operators = counted(file.operators, "operator");
                writeln!(
                    f,
                    "A TensorFlow model. It converts to {size} and {operators}."
                )?;
            }
            (Format::TensorFlow, None) => {
                writeln!(f, "A TensorFlow model. It cannot be converted as it is.")?
            }
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "note: {}", printable(note)))?;
        self.signatures(f)?;
        writeln!(f, "\nOperators: {operators}")?;
        wrapped(
            f,
            self.operators
                .iter()
                .map(|entry| format!("{} {}", entry.count, printable(&entry.op))),
        )?;
        self.unsupported(f)?;
        self.weights(f)?;
        self.loops(f)?;
        self.dynamic(f)
    }
}

impl Report {
    fn signatures(&self, f: &mut Formatter) -> fmt::Result {
        for alike in self
            .signatures
            .chunk_by(|a, b| a.inputs == b.inputs && a.outputs == b.outputs)
        {
            let keys: Vec<String> = alike
                .iter()
                .map(|signature| printable(&signature.key))
                .collect();
            writeln!(
                f,
                "\nSignature{} {}",
                if keys.len() > 1 { "s" } else { "" },
                keys.join(", ")
            )?;
            let row = |side: &str, end: &Tensor| vec![side.into(), end.name.clone(), type_of(end)];
            let inputs = alike[0].inputs.iter().map(|end| row("input", end));
            table(
                f,
                2,
                inputs
                    .chain(alike[0].outputs.iter().map(|end| row("output", end)))
                    .collect(),
                usize::MAX,
            )?;
        }
        Ok(())
    }

    fn unsupported(&self, f: &mut Formatter) -> fmt::Result {
        if !self.unsupported.is_empty() {
            writeln!(
                f,
                "\n{}",
                if self.format == Format::Tflite {
                    "tflrun cannot run it"
                } else {
                    "Unsupported"
                }
            )?;
        }
        for entry in &self.unsupported {
            entry
                .reason
                .lines()
                .try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
            table(
                f,
                4,
                entry
                    .nodes
                    .iter()
                    .map(|node| vec![format!("at {node}")])
                    .collect(),
                3,
            )?;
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
            table(f, indent + 2, rows.collect(), usize::MAX)?;
        }
        Ok(())
    }

    fn dynamic(&self, f: &mut Formatter) -> fmt::Result {
        let Some(file) = &self.tflite else {
            return Ok(());
        };
        let when = if self.format == Format::Tflite {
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

fn table(f: &mut Formatter, indent: usize, rows: Vec<Row>, limit: usize) -> fmt::Result {
    let shown: Vec<Row> = rows
        .iter()
        .take(limit)
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let columns = 0..shown.first().map_or(0, Vec::len);
    let width = |column: usize| {
        shown
            .iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDTH)
    };
    let widths: Vec<usize> = columns.map(width).collect();
    for row in &shown {
        let cells: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}"))
            .collect();
        writeln!(f, "{:indent$}{}", "", cells.join("  ").trim_end())?;
    }
    match rows.len() - shown.len() {
        0 => Ok(()),
        rest => writeln!(f, "{:indent$}and {rest} more", ""),
    }
}

fn wrapped(f: &mut Formatter, items: impl Iterator<Item = String>) -> fmt::Result {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines
            .last_mut()
            .filter(|line| line.len() + item.len() + 5 <= WIDTH)
        {
            Some(line) => *line += &format!(", {item}"),
            None => lines.push(format!("  {item}")),
        }
    }
    if lines.is_empty() {
        Ok(())
    } else {
        writeln!(f, "{}", lines.join(",\n"))
    }
}
