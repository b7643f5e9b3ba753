//! Imports some graphs and every function that they reach.

use std::collections::{BTreeMap, BTreeSet};

use super::control::{self, Outlined};
use super::graph::{Graph, NodeId, Op};
use super::names::UniqueNames;
use super::reader::Reader;
use super::{effects, emit, legacy, link, references};
use crate::error::{Result, bail};
use crate::ir::{Function, Name, SourceOp};

pub(super) struct Imported {
    pub functions: BTreeMap<Name, Function>,
    /// The name that each root was given.
    pub roots: Vec<Name>,
    /// The functions that may change state.
    pub writers: BTreeSet<Name>,
    /// The kinds of printing that were left out.
    pub dropped: BTreeSet<&'static str>,
}

/// Which effects of the graphs matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effects {
    /// For a signature, which has to do all that its source does.
    All,
    /// The same, less the author's checks.
    AllButChecks,
    /// For a graph that runs during the conversion, only to find values.
    OnResources,
}

pub(super) fn import(
    reader: &mut Reader,
    roots: Vec<(&str, Graph)>,
    wanted: Effects,
) -> Result<Imported> {
    let mut outlined = Outlined::new(UniqueNames::excluding(reader.function_names()));
    let mut dropped = BTreeSet::new();
    let mut root_names = Vec::new();
    for (name, graph) in roots {
        let name = outlined.names.claim(name);
        let graph = prepare(graph, reader, wanted, &mut dropped)?;
        outlined.functions.push((name.clone(), graph));
        root_names.push(name);
    }

    // Each graph adds to the work both the functions that it calls, and those made of its loops and branches.
    let mut functions = BTreeMap::new();
    let mut reached = BTreeSet::new();
    let mut skipped_outputs = 0;
    while let Some((name, graph)) = outlined.functions.pop() {
        let ops = graph.nodes.values().filter_map(|node| node.op.as_tf());
        for callee in ops.flat_map(effects::functions) {
            if reader.has_function(callee) && reached.insert(callee.clone()) {
                let graph = prepare(reader.function(callee)?, reader, wanted, &mut dropped)?;
                outlined.functions.push((callee.clone(), graph));
            }
        }

        let graph = control::structure(graph, &mut outlined)?;
        functions.insert(name, emit::function(&graph, &mut skipped_outputs)?);
    }

    let writers = link::link(&mut functions, &root_names, &outlined.repeated)?;
    Ok(Imported {
        functions,
        roots: root_names,
        writers,
        dropped,
    })
}

/// The rewrites that follow edges into loops and branches, and so come before those are taken out.
fn prepare(
    graph: Graph,
    reader: &Reader,
    wanted: Effects,
    dropped: &mut BTreeSet<&'static str>,
) -> Result<Graph> {
    let mut graph = graph.sorted()?;
    check_control_inputs(&graph)?;

    for node in graph.nodes.values_mut() {
        if wanted != Effects::All && node.op.as_tf().is_some_and(SourceOp::is_check) {
            node.op = Op::Forward;
        }
        // The decoder saw all printing, but only what is needed deserves a note.
        if matches!(node.op, Op::Inert | Op::Forward) {
            let key = (graph.scope.clone(), node.name.clone());
            dropped.extend(reader.decoder.dropped.get(&key));
        }
    }

    let graph = legacy::upgrade(graph)?;
    let mut graph = references::to_resources(graph)?;
    effects::mark_unfamiliar_writers(&mut graph);
    if wanted != Effects::OnResources {
        effects::mark_possible_effects(&mut graph);
    }
    Ok(graph)
}

/// A node that has to run and is not in the file may have been an assignment.
fn check_control_inputs(graph: &Graph) -> Result<()> {
    let is_missing = |id: &&NodeId| matches!(graph[**id].op, Op::Missing);

    for (id, node) in &graph.nodes {
        if let Some(&source) = node.controls.iter().find(is_missing) {
            bail!(
                "{}: the control input {:?} is not in the graph",
                graph.origin(id),
                graph[source].name
            );
        }
    }

    if let Some(&target) = graph.targets.iter().find(is_missing) {
        bail!(
            "{} has to run, but is not in the graph",
            graph.origin(target)
        );
    }
    Ok(())
}
