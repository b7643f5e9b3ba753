//! Turns a model of whole sequences into one that takes a chunk of frames at each call.
//!
//! ```text
//! y = conv(pad(x, 2))            past = read(state); all = concat(past, x); y = conv(all); assign(state, all[-2:])
//! ```
//!
//! The pass walks a function once, and emits its streamed form. It knows each old value by a `Fact`: its *form* in
//! the new function, and its shape at a few lengths of the input, the *probes*. So all arithmetic on the length is
//! done on numbers, however an exporter has spelt it. A walk that learns something too late is made again.
//!
//! | Part | Job |
//! |---|---|
//! | `prepare`, `reroll` | Finds the time axes, and brings loops and convolutions into their plain forms |
//! | `search` | Chooses the probes and the chunk, and repeats the walk |
//! | `fact`, `span` | What is known of a value, and which frames it holds |
//! | `walk`, `builtin` | Gives each op to its rule |
//! | `rules` | How each builtin, list and loop treats time |
//! | `state` | The variables: past frames, and the count of calls |
//! | `info`, `feed` | What the file says of its streams, and how to run one by that |

mod builtin;
mod fact;
pub(crate) mod feed;
pub(crate) mod info;
mod prepare;
mod reroll;
mod rules;
mod search;
mod span;
mod state;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use super::dead_variables::drop_unread_variables;
use super::prune::{Slots, prune};
use crate::Options;
use crate::build::Builder;
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::ir::{Kind, Module, Name, Origin, ResourceId, ResourceKind, Signature, StateOp};
use info::{RESET, StreamInfo, StreamInput, StreamOutput, StreamSignature};
use prepare::TimeAxes;
use search::Streamed;

/// The most frames that a call may bring, or that any value may hold.
const MAX_FRAMES: i64 = 1 << 24;

/// Refuses the combinations that no model could meet.
pub(crate) fn check_options(options: &Options) -> Result<()> {
    if let Some(chunk) = options.chunk {
        ensure!(
            !options.stream.is_empty(),
            "--chunk is of no use without --stream"
        );
        ensure!(
            (1..=MAX_FRAMES as usize).contains(&chunk),
            "--chunk must be between 1 and {MAX_FRAMES}"
        );
    }
    for (index, (name, _)) in options.stream.iter().enumerate() {
        let is_repeated = options.stream[..index]
            .iter()
            .any(|(earlier, _)| earlier == name);
        ensure!(!is_repeated, "--stream names {name:?} twice");
    }
    Ok(())
}

/// The stage `stream`.
pub(crate) fn stream(module: &mut Module, cx: &mut Context) -> Result<()> {
    if cx.options.stream.is_empty() {
        return Ok(());
    }
    ensure!(
        module
            .signatures
            .iter()
            .all(|signature| signature.key != RESET),
        "--stream adds the signature {RESET:?}, which the model has already"
    );

    let time_axes = prepare::prepare(module, cx)?;
    let own_resources = module.resources.len();
    let mut streamed = BTreeMap::new();
    for (name, axes) in &time_axes {
        let old = &module.functions[name];
        let (func, facts) =
            search::stream_function(old, axes, cx.options.chunk, &mut module.resources)?;
        module.functions.insert(name.clone(), func);
        cx.notes.extend(facts.notes.iter().cloned());
        streamed.insert(name.clone(), facts);
    }

    // Rules make state for every value, also for those that were needed only for their shapes.
    drop_unread_variables(module);
    prune(module, Slots::Prune);

    let mut signatures = Vec::new();
    for signature in &module.signatures {
        if let Some(facts) = streamed.get(&signature.function) {
            signatures.push(describe(signature, &time_axes[&signature.function], facts));
        }
    }
    add_reset(module, own_resources);
    StreamInfo {
        signatures,
        state_bytes: 0,
        external_state: Vec::new(),
    }
    .attach(module);
    Ok(())
}

fn describe(signature: &Signature, axes: &TimeAxes, facts: &Streamed) -> StreamSignature {
    let mut inputs = Vec::new();
    for (name, axis) in signature.inputs.iter().zip(axes) {
        if let Some(axis) = *axis {
            inputs.push(StreamInput {
                name: name.clone(),
                axis,
            });
        }
    }

    let outputs = signature.outputs.iter().zip(&facts.outputs);
    StreamSignature {
        key: signature.key.clone(),
        chunk: facts.chunk,
        source_length: facts.source_length,
        inputs,
        outputs: outputs
            .map(|(name, &time)| StreamOutput {
                name: name.clone(),
                time,
            })
            .collect(),
    }
}

/// Names the variables that the pass has added after the model's own, and adds the signature that gives them their
/// first values again.
fn add_reset(module: &mut Module, own_resources: usize) {
    let mut added: BTreeSet<ResourceId> = BTreeSet::new();
    for func in module.functions.values() {
        for &op in &func[func.body].ops {
            if let Kind::State(_, id) = func[op].kind
                && id.as_u32() as usize >= own_resources
            {
                added.insert(id);
            }
        }
    }

    let taken: BTreeSet<Name> = module
        .resources
        .values()
        .take(own_resources)
        .map(|own| own.name.clone())
        .collect();
    let names = (0..)
        .map(|number| Name::from(format!("state_{number}")))
        .filter(|name| !taken.contains(name));
    let mut b = Builder::default();

    for (id, name) in added.into_iter().zip(names) {
        let resource = &mut module.resources[id];
        let ResourceKind::Variable {
            initial: Some(initial),
            ..
        } = &resource.kind
        else {
            unreachable!("the state of a stream is variables with first values")
        };

        b.origin = Origin::of_node(name.clone());
        let initial = b.literal(initial.clone());
        b.append(Kind::State(StateOp::Assign, id), &[initial], []);
        resource.name = name;
    }

    module.add_signature(RESET, b.finish(&[]), Vec::new());
    module.drop_unused_resources();
}
