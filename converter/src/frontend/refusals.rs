//! Reports, all at once, the ops that could not be lowered and are still needed.

use crate::error::{Error, Result, ensure};
use crate::ir::{Kind, Module, Origin, Type};

/// Longer reports are cut short.
const MAX_LINES: usize = 40;

/// One distinct message.
struct Refusal<'a> {
    error: &'a Error,
    /// The first node that has it, and how many others do.
    origin: &'a Origin,
    others: usize,
}

pub(crate) fn report_refusals(module: &Module) -> Result<()> {
    let mut refusals: Vec<Refusal> = Vec::new();
    let mut left_out = 0;
    for func in module.functions.values() {
        for op in func.ops_in(func.body) {
            let Kind::Refused(Some(error)) = &func[op].kind else {
                continue;
            };
            let origin = &func[op].origin;

            // A node that is inlined twice is still one.
            if let Some(known) = refusals.iter_mut().find(|known| *known.error == **error) {
                known.others += usize::from(known.origin.node != origin.node);
            } else if refusals.len() < MAX_LINES {
                refusals.push(Refusal {
                    error,
                    origin,
                    others: 0,
                });
            } else {
                left_out += 1;
            }
        }
    }

    let mut lines = Vec::new();
    for Refusal {
        error,
        origin,
        others,
    } in refusals
    {
        lines.push(match others {
            0 => format!("{error} ({origin})"),
            _ => format!("{error} ({origin}, and {others} more)"),
        });
    }
    if left_out > 0 {
        lines.push(format!("and {left_out} more"));
    }

    match &lines[..] {
        [] => report_lost_cause(module),
        [line] => Err(Error::new(line)),
        _ => Err(Error::new(format!(
            "several things cannot be converted:\n  {}",
            lines.join("\n  ")
        ))),
    }
}

/// An op may be refused on the types of a loop's first iteration and accepted on the wider ones that follow.
/// The loop values that came from it stay refused.
fn report_lost_cause(module: &Module) -> Result<()> {
    for func in module.functions.values() {
        for op in func.ops_in(func.body).into_iter().map(|op| &func[op]) {
            ensure!(
                op.results
                    .iter()
                    .all(|&result| func[result].ty != Type::Refused),
                "{}: its body does not fit the shapes of its initial values",
                op.origin
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::run;

    #[test]
    fn a_refused_loop_value_is_reported_though_no_op_tells_why() {
        let input = r#"func @f(%x: f32, %go: bool) {
            %r: refused = tfl.while(%x) at "loop" cond(%a: refused) { yield %go } body(%a: refused) { yield %a }
            yield %r }"#;
        let error = run(|module| report_refusals(module), input).unwrap_err();
        assert!(
            error.to_string().starts_with(r#"node "loop": its body"#),
            "{error}"
        );
    }
}
