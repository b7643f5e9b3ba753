//! Gives more bits to as few layers as it takes for every output to be within `--max-error`.
//!
//! What rounding adds in a layer is only a hint of what it does to the outputs. So it orders the layers, and
//! trials on the samples decide: a bisection for how many of the worst are needed, and then some more trials to
//! give up those among them that do not matter.

use super::layers::{Precision, Precisions};
use super::measure::{Comparison, Reference};
use super::report::some_names;
use super::{Draft, Quantizer};
use crate::error::{Result, bail};

/// A search fits its choice to the samples, so it aims at this share of the bound, which leaves room for other inputs.
const MARGIN: f64 = 0.75;
/// How many trials may go into giving up layers after a bisection.
const MAX_PRUNING_TRIALS: usize = 16;

/// The draft that is kept, with its errors among its notes. `given` is what the user has asked for.
pub(super) fn draft_within_bound(
    quantizer: &Quantizer,
    reference: &Reference,
    given: &Precisions,
) -> Result<Draft> {
    let mut draft = quantizer.draft(given)?;
    let mut comparison = reference.compare(&draft.module)?;

    if comparison.error() > quantizer.options.max_error {
        if quantizer.options.integer_only {
            return refuse("with 8-bit integers only", &comparison, &draft, quantizer);
        }

        let mut layers = draft.losses.worst_first();
        layers.retain(|layer| given.of_layer(layer) == Precision::Usual);
        let precisions = widen(quantizer, reference, given, &layers)?;
        let notes = widening_notes(&precisions, &layers, &comparison);

        draft = quantizer.draft(&precisions)?;
        draft.notes.extend(notes);
        comparison = reference.compare(&draft.module)?;
    }

    draft.notes.extend(reference.describe(&comparison));
    draft.notes.extend(draft.losses.worst_layers());
    Ok(draft)
}

/// Precisions that meet the bound. `layers` are those that may change, the worst first.
fn widen(
    quantizer: &Quantizer,
    reference: &Reference,
    given: &Precisions,
    layers: &[&str],
) -> Result<Precisions> {
    let error = |precisions: &Precisions| {
        Ok(reference
            .compare(&quantizer.draft(precisions)?.module)?
            .error())
    };
    let max_error = quantizer.options.max_error;
    let mut goal = MARGIN * max_error;

    // Floats cost the most, so they are only for what no wider type can mend.
    let all_wide = given.with(layers, Precision::Wide);
    let mut floats = Vec::new();
    if error(&all_wide)? > goal {
        let draft = quantizer.draft(&given.with(layers, Precision::Float))?;
        let best = reference.compare(&draft.module)?;
        if best.error() > max_error {
            return refuse("even with every layer in floats", &best, &draft, quantizer);
        }
        goal = goal.max(best.error());
        floats = fewest(layers, |chosen| {
            Ok(error(&all_wide.with(chosen, Precision::Float))? <= goal)
        })?;
    }

    let with_floats = given.with(&floats, Precision::Float);
    let mut others = layers.to_vec();
    others.retain(|layer| with_floats.of_layer(layer) == Precision::Usual);
    let wide = fewest(&others, |chosen| {
        Ok(error(&with_floats.with(chosen, Precision::Wide))? <= goal)
    })?;
    Ok(with_floats.with(&wide, Precision::Wide))
}

/// A small choice among `layers` that `suffices`, as all of them together must.
///
/// More layers need not mean less error. The result is all of them or has been tried, so it suffices anyway.
fn fewest<'a>(
    layers: &[&'a str],
    suffices: impl Fn(&[&str]) -> Result<bool>,
) -> Result<Vec<&'a str>> {
    let mut low = 0;
    let mut high = layers.len();
    while low < high {
        let middle = (low + high) / 2;
        if suffices(&layers[..middle])? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }

    // The last of these is needed. The others are given up in ever smaller groups, from the least suspect on.
    let mut chosen = layers[..high].to_vec();
    let mut group = chosen.len();
    let mut trials = 0;
    while group > 1 {
        group = group.div_ceil(2);
        let mut end = chosen.len() - 1;
        while end > 0 && trials < MAX_PRUNING_TRIALS {
            let start = end.saturating_sub(group);
            let rest = [&chosen[..start], &chosen[end..]].concat();
            if suffices(&rest)? {
                chosen = rest;
            }
            trials += 1;
            end = start;
        }
    }
    Ok(chosen)
}

fn widening_notes(precisions: &Precisions, layers: &[&str], before: &Comparison) -> Vec<String> {
    let mut notes = vec![format!(
        "with every layer quantized, {}, which is beyond --max-error",
        before.worst_output()
    )];
    for (precision, what) in [
        (Precision::Wide, "get more bits"),
        (Precision::Float, "stay float"),
    ] {
        let mut names = layers.to_vec();
        names.retain(|layer| precisions.of_layer(layer) == precision);
        if !names.is_empty() {
            notes.push(format!(
                "so {} of {} layers {what}: {}",
                names.len(),
                layers.len(),
                some_names(&names)
            ));
        }
    }
    notes
}

fn refuse<T>(
    how: &str,
    comparison: &Comparison,
    draft: &Draft,
    quantizer: &Quantizer,
) -> Result<T> {
    let mut message = format!(
        "{how}, {}, which is beyond --max-error {}",
        comparison.worst_output(),
        quantizer.options.max_error
    );
    if let Some(line) = draft.losses.worst_layers() {
        message = format!("{message}\n{line}");
    }
    bail!("{message}")
}

#[cfg(test)]
mod tests {
    use super::fewest;

    #[test]
    fn only_the_layers_that_matter_are_chosen() {
        let layers = ["a", "b", "c", "d", "e", "f", "g", "h"];
        let both = |chosen: &[&str]| Ok(chosen.contains(&"b") && chosen.contains(&"g"));
        assert_eq!(fewest(&layers, both).unwrap(), ["b", "g"]);
        assert!(fewest(&layers, |_| Ok(true)).unwrap().is_empty());
    }
}
