//! Reads a file into the IR as it is: every operator stays, and has the types that the file declares.
//!
//! A subgraph that a WHILE or an IF runs becomes a region, once for each operator that runs it. Any
//! other becomes a function.

mod operators;
mod regions;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::model::{Model, Subgraph};

use super::signatures;
use crate::archive;
use crate::error::{Error, Result, bail};
use crate::frontend::cut::TensorNames;
use crate::frontend::names::UniqueNames;
use crate::ir::{Constant, Function, Module, Name, Signature};

/// Regions may hold this many tensors and operators, and `GROWTH` more for each in the file.
const ALLOWANCE: usize = 1 << 16;
const GROWTH: usize = 16;

#[derive(Default)]
pub(crate) struct File {
    pub module: Module,
    pub size: usize,
    /// Old files leave `has_rank` unset on every tensor.
    pub declares_ranks: bool,
    /// By function.
    pub tensor_names: BTreeMap<Name, TensorNames>,
    /// The names that several tensors of a function have.
    pub ambiguous_names: BTreeSet<(Name, String)>,
    pub constant_names: FxHashMap<Constant, String>,
    /// The functions for subgraphs that no signature runs.
    pub unreached: Vec<Name>,
    /// Why the module, though it describes the file, does not compute the same.
    pub obstacles: Vec<Error>,
}

pub(crate) fn import(bytes: &Bytes) -> Result<File> {
    let (model, buffers) =
        tflconv_schema::read(bytes).map_err(|error| Error::new(error.to_string()))?;
    let mut importer = Importer {
        model: &model,
        buffers: &buffers,
        bytes,
        file: File {
            size: bytes.len(),
            ..File::default()
        },
        function_names: UniqueNames::default(),
        functions: FxHashMap::default(),
        pending: Vec::new(),
        reached: vec![false; model.subgraphs.len()],
        states: FxHashSet::default(),
        room: ALLOWANCE + GROWTH * model.subgraphs.iter().map(weight).sum::<usize>(),
    };

    importer.signatures()?;
    importer.unreached_subgraphs()?;

    let mut file = importer.file;
    file.declares_ranks = model
        .subgraphs
        .iter()
        .flat_map(|graph| &graph.tensors)
        .any(|tensor| tensor.has_rank);
    for (name, buffer) in &model.metadata {
        let data = buffer.map(|buffer| bytes.slice(buffers[buffer].clone()));
        file.module
            .attachments
            .metadata
            .push((name.clone(), data.unwrap_or_default()));
    }
    match archive::find(bytes) {
        Ok(archive) => file.module.attachments.archive = archive,
        Err(error) => file.obstacles.push(error),
    }
    Ok(file)
}

fn weight(graph: &Subgraph) -> usize {
    1 + graph.tensors.len() + graph.operators.len()
}

struct Importer<'a> {
    model: &'a Model,
    buffers: &'a [Range<usize>],
    bytes: &'a Bytes,
    file: File,
    function_names: UniqueNames,
    /// The function of each subgraph that an operator calls, and those that are still to be read.
    functions: FxHashMap<usize, Name>,
    pending: Vec<usize>,
    reached: Vec<bool>,
    /// The subgraph and the index of each tensor in which an operator keeps its state.
    states: FxHashSet<(usize, usize)>,
    /// How many more tensors and operators may be read.
    room: usize,
}

impl<'a> Importer<'a> {
    fn signatures(&mut self) -> Result<()> {
        let mut functions = FxHashMap::default();
        for signature in signatures::complete(self.model)? {
            let names = signatures::tensor_names(self.model, &signature);
            self.file
                .module
                .attachments
                .tensor_names
                .insert(signature.key.clone(), names);

            let (inputs, _): (Vec<_>, Vec<_>) = signature.inputs.into_iter().unzip();
            let (outputs, results): (Vec<_>, Vec<_>) = signature.outputs.into_iter().unzip();

            // Signatures share a function unless they take different results from their subgraph.
            let key = (signature.subgraph, results);
            if !functions.contains_key(&key) {
                let name = self.name_of(signature.subgraph);
                self.function(&name, signature.subgraph, &key.1)?;
                functions.insert(key.clone(), name);
            }

            let function = functions[&key].clone();
            self.file.module.signatures.push(Signature {
                key: signature.key,
                function,
                inputs,
                outputs,
            });
        }
        self.called_functions()
    }

    fn unreached_subgraphs(&mut self) -> Result<()> {
        for index in 0..self.reached.len() {
            if !self.reached[index] {
                let name = self.callee(index as i32)?;
                self.file.unreached.push(name);
                self.called_functions()?;
            }
        }
        Ok(())
    }

    fn name_of(&mut self, subgraph: usize) -> Name {
        match &*self.model.subgraphs[subgraph].name {
            "" => self.function_names.claim("main"),
            name => self.function_names.claim(name),
        }
    }

    fn subgraph(&self, index: i32) -> Result<&'a Subgraph> {
        match self.model.subgraphs.get(index as usize) {
            Some(graph) => Ok(graph),
            None => bail!("an operator runs subgraph {index}, which the file lacks"),
        }
    }

    /// The name of the function for a subgraph, which is read later.
    fn callee(&mut self, index: i32) -> Result<Name> {
        self.subgraph(index)?;
        let index = index as usize;
        if !self.functions.contains_key(&index) {
            let name = self.name_of(index);
            self.functions.insert(index, name);
            self.pending.push(index);
        }
        Ok(self.functions[&index].clone())
    }

    fn called_functions(&mut self) -> Result<()> {
        while let Some(index) = self.pending.pop() {
            let name = self.functions[&index].clone();
            self.function(&name, index, &self.model.subgraphs[index].outputs)?;
        }
        Ok(())
    }

    fn function(&mut self, name: &Name, subgraph: usize, results: &[usize]) -> Result<()> {
        let mut func = Function::default();
        let body = func.body;
        let scope = self.fill(&mut func, body, subgraph as i32, results, 0)?;

        let mut names = TensorNames::new();
        for (tensor, value) in scope.graph.tensors.iter().zip(scope.values) {
            let Some(value) = value else { continue };
            if names
                .insert(tensor.name.clone(), value)
                .is_some_and(|other| other != value)
            {
                self.file
                    .ambiguous_names
                    .insert((name.clone(), tensor.name.clone()));
            }
        }
        self.file.tensor_names.insert(name.clone(), names);
        self.file.module.functions.insert(name.clone(), func);
        Ok(())
    }
}
