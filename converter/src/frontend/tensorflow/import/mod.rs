//! Reads a TensorFlow model into the IR.
//!
//! ```text
//! source, text       the file, as a MetaGraphDef
//! reader, decode     its nodes, as a `Graph`, with what `registry` knows of their ops
//! ends               the inputs and outputs of each signature, and the graph between them
//! functions          for that graph and each function that it reaches:
//!   legacy             old ops become new ones
//!   references         reference variables become resources
//!   control            frames and Switch/Merge become functions, called by While, If and Case
//!   emit, link         the graph becomes a sequence of ops, less those that nothing needs
//! state              the values of variables and tables, from `checkpoint` and the initialisers
//! ```
//!
//! Nothing here judges an op that it need not understand: that is left until the op is known to be needed.

mod checkpoint;
mod control;
mod decode;
mod dtype;
mod effects;
mod emit;
mod flex;
mod functions;
mod graph;
mod keras;
mod legacy;
mod link;
mod object_graph;
mod proto;
mod reader;
mod references;
mod registry;
mod signature;
mod source;
mod state;
mod tensor;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

use tflconv_schema::TensorType;

use self::functions::Effects;
use self::graph::Port;
use self::reader::{FileGraph, Reader};
use self::source::Source;
use crate::Options;
use crate::error::Result;
use crate::frontend::names;
use crate::ir::{Function, Module, Name, Signature};

pub(crate) use flex::{FlexNode, FlexReader};
pub(crate) use source::map;
pub(crate) use state::tables::distinct as distinct_entries;

/// `notes` gets lines for the user about choices that were made for them.
pub(crate) fn import(path: &Path, options: &Options, notes: &mut Vec<String>) -> Result<Module> {
    let mut source = source::open(path, &options.tags)?;
    if let Some(given) = &options.checkpoint {
        source.replace_checkpoint(given, notes)?;
    }
    let graph = source.meta.graph_def.take().unwrap_or_default();
    let (reader, file) = Reader::new(graph).map_err(|error| error.within(path.display()))?;
    Importer {
        options,
        notes,
        source,
        reader,
        file,
    }
    .module()
}

struct Importer<'a> {
    options: &'a Options,
    notes: &'a mut Vec<String>,
    source: Source,
    reader: Reader,
    file: FileGraph,
}

impl Importer<'_> {
    fn module(mut self) -> Result<Module> {
        let entries = self.entries()?;
        let types = entries
            .iter()
            .map(|entry| self.input_types(entry))
            .collect::<Result<Vec<_>>>()?;
        let roots = entries.iter().map(|entry| {
            let feeds = signature::arguments(signature::ports(&entry.inputs));
            let name = if entries.len() == 1 {
                "main"
            } else {
                &entry.key
            };
            (
                name,
                signature::cut(
                    &self.file.graph,
                    feeds,
                    &signature::ports(&entry.outputs),
                    &entry.targets,
                ),
            )
        });
        let effects = if self.options.checks {
            Effects::All
        } else {
            Effects::AllButChecks
        };
        let imported = functions::import(&mut self.reader, roots.collect(), effects)?;
        self.notes.extend(
            imported
                .dropped
                .iter()
                .map(|kind| format!("{kind} nodes are dropped")),
        );

        let mut module = Module {
            functions: imported.functions,
            ..Module::default()
        };
        for ((entry, function), types) in entries.into_iter().zip(imported.roots).zip(types) {
            set_argument_types(
                module.functions.get_mut(&function).expect("roots are kept"),
                types,
            );
            let [inputs, outputs] = [entry.inputs, entry.outputs]
                .map(|ends| ends.into_iter().map(|end| end.name).collect());
            module.signatures.push(Signature {
                key: entry.key,
                function,
                inputs,
                outputs,
            });
        }
        if !self.has_custom_ends() && !self.source.meta.signature_def.is_empty() {
            signature::restore_authors_order(&mut module, &self.source)?;
        }
        self.add_resources(&mut module)?;
        if self.options.checkpoint.is_some() && module.resources.is_empty() {
            self.notes
                .push("the outputs use no variable, so nothing is read from --checkpoint".into());
        }

        module.sources = self.source.files;
        if let Some(prefix) = &self.source.checkpoint {
            module.sources.extend(checkpoint::files(prefix));
        }
        Ok(module)
    }

    /// A module that computes one tensor of the graph, to be asked about its type.
    fn probe(&mut self, inputs: &[Port], types: Vec<TensorType>, result: Port) -> Result<Module> {
        let graph = signature::cut(
            &self.file.graph,
            signature::arguments(inputs.iter().copied()),
            &[result],
            &[],
        );
        let mut imported = functions::import(
            &mut self.reader,
            vec![("main", graph)],
            Effects::OnResources,
        )?;
        let function = imported.roots.remove(0);
        set_argument_types(
            imported
                .functions
                .get_mut(&function)
                .expect("roots are kept"),
            types,
        );
        let signatures = vec![anonymous_signature(function, inputs.len(), 1)];
        let mut module = Module {
            functions: imported.functions,
            signatures,
            ..Module::default()
        };
        self.add_resources(&mut module)?;
        Ok(module)
    }
}

fn anonymous_signature(function: Name, inputs: usize, outputs: usize) -> Signature {
    let [inputs, outputs] =
        [inputs, outputs].map(|count| (0..count).map(|index| index.to_string()).collect());
    Signature {
        key: function.to_string(),
        function,
        inputs,
        outputs,
    }
}

fn set_argument_types(func: &mut Function, types: Vec<TensorType>) {
    for (argument, ty) in func[func.body].args.clone().into_iter().zip(types) {
        func[argument].ty = ty.into();
    }
}
