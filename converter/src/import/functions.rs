//! Imports some graphs and every function that they reach.

use std::collections::{BTreeMap, BTreeSet};

use super::control::{self, Outlined};
use super::graph::{Graph, Op};
use super::names::UniqueNames;
use super::reader::Reader;
use super::{effects, emit, legacy, link, references};
use crate::error::Result;
use crate::ir::{Function, Name};

pub(super) struct Imported {
    pub functions: BTreeMap<Name, Function>,
    /// The name that each root was given.
    pub roots: Vec<Name>,
    /// The functions that may change state.
    pub writers: BTreeSet<Name>,
    /// The kinds of checks and printing that were left out.
    pub dropped: BTreeSet<&'static str>,
}

pub(super) fn import(reader: &mut Reader, roots: Vec<(&str, Graph)>) -> Result<Imported> {
    let mut outlined = Outlined::new(UniqueNames::excluding(reader.function_names()));
    let mut functions = BTreeMap::new();
    let mut dropped = BTreeSet::new();
    let mut names = Vec::new();
    for (name, graph) in roots {
        let name = outlined.names.claim(name);
        outlined.functions.push((name.clone(), prepare(graph, reader, &mut dropped)?));
        names.push(name);
    }
    let mut reached = BTreeSet::new();
    let mut skipped_outputs = 0;
    while let Some((name, graph)) = outlined.functions.pop() {
        let ops = graph.nodes.values().filter_map(|node| node.op.as_tf());
        for callee in ops.flat_map(effects::callees) {
            if reader.has_function(callee) && reached.insert(callee.clone()) {
                let graph = reader.function(callee)?;
                outlined.functions.push((callee.clone(), prepare(graph, reader, &mut dropped)?));
            }
        }
        functions
            .insert(name, emit::function(&control::structure(graph, &mut outlined)?, &mut skipped_outputs)?);
    }
    let writers = link::link(&mut functions, &names, &outlined.repeated)?;
    Ok(Imported { functions, roots: names, writers, dropped })
}

/// The rewrites that follow edges into loops and branches, and so come before those are taken out.
fn prepare(graph: Graph, reader: &Reader, dropped: &mut BTreeSet<&'static str>) -> Result<Graph> {
    let graph = graph.sorted()?;
    for node in graph.nodes.values().filter(|node| matches!(node.op, Op::Inert | Op::Forward)) {
        dropped.extend(reader.decoder.dropped.get(&(graph.scope.clone(), node.name.clone())));
    }
    let mut graph = references::to_resources(legacy::upgrade(graph)?)?;
    effects::mark_unfamiliar_writers(&mut graph);
    Ok(graph)
}
