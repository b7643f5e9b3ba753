//! Reports, all at once, the ops that could not be lowered and are still needed.

use std::fmt::Write;

use crate::error::{Error, Result};
use crate::ir::{Kind, Module, Origin};

/// Longer reports are cut short.
const MAX_LINES: usize = 40;

pub(crate) fn report_refusals(module: &Module) -> Result<()> {
    // Each distinct message, the first node that has it, and how many others do.
    let mut found: Vec<(&Error, &Origin, usize)> = Vec::new();
    let mut left_out = 0;
    for func in module.functions.values() {
        for op in func.ops_in(func.body) {
            let Kind::Refused(Some(error)) = &func[op].kind else { continue };
            match found.iter().position(|entry| *entry.0 == **error) {
                Some(index) => found[index].2 += usize::from(found[index].1.node != func[op].origin.node),
                None if found.len() < MAX_LINES => found.push((error, &func[op].origin, 0)),
                None => left_out += 1,
            }
        }
    }
    let mut lines: Vec<String> = found
        .iter()
        .map(|(error, origin, others)| {
            let mut line = format!("{error} ({origin}");
            if *others > 0 {
                write!(line, ", and {others} more").expect("writing to a string succeeds");
            }
            line + ")"
        })
        .collect();
    if left_out > 0 {
        lines.push(format!("and {left_out} more"));
    }
    match &lines[..] {
        [] => Ok(()),
        [line] => Err(Error::new(line)),
        _ => Err(Error::new(format!("several things cannot be converted:\n  {}", lines.join("\n  ")))),
    }
}
