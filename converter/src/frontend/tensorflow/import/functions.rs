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
    let mut functions = BTreeMap::new();
    let mut dropped = BTreeSet::new();
    let mut names = Vec::new();
    for (name, graph) in roots {
        let name = outlined.names.claim(name);
        outlined
            .functions
            .push((name.clone(), prepare(graph, reader, wanted, &mut dropped)?));
        names.push(name);
    }
    let mut reached = BTreeSet::new();
    let mut skipped_outputs = 0;
    while let Some((name, graph)) = outlined.functions.pop() {
        let ops = graph.nodes.values().filter_map(|node| node.op.as_tf());
        for callee in ops.flat_map(effects::callees) {
            if reader.has_function(callee) && reached.insert(callee.clone()) {
                let graph = reader.function(callee)?;
                outlined.functions.push((
                    callee.clone(),
                    prepare(graph, reader, wanted, &mut dropped)?,
                ));
            }
        }
        functions.insert(
            name,
            emit::function(
                &control::structure(graph, &mut outlined)?,
                &mut skipped_outputs,
            )?,
        );
    }
    let writers = link::link(&mut functions, &names, &outlined.repeated)?;
    Ok(Imported {
        functions,
        roots: names,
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
    if wanted != Effects::All {
        for node in graph
            .nodes
            .values_mut()
            .filter(|node| node.op.as_tf().is_some_and(SourceOp::is_check))
        {
            node.op = Op::Forward;
        }
    }
    for node in graph
        .nodes
        .values()
        .filter(|node| matches!(node.op, Op::Inert | Op::Forward))
    {
        dropped.extend(
            reader
                .decoder
                .dropped
                .get(&(graph.scope.clone(), node.name.clone())),
        );
    }
    let mut graph = references::to_resources(legacy::upgrade(graph)?)?;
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
