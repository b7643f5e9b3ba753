//! Reads a TensorFlow model into the IR.
//!
//! ```text
//! source, text       the file, as a MetaGraphDef
//! reader, decode     its nodes, as a `Graph`, with what `registry` knows of their ops
//! signature          the inputs and outputs of each signature, and the graph between them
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
use self::graph::{NodeId, Port};
use self::reader::{FileGraph, Reader};
use self::signature::GraphSignature;
use self::source::Source;
use crate::Options;
use crate::error::Result;
use crate::frontend::names;
use crate::ir::{Module, Name, Signature};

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
    let importer = Importer {
        options,
        notes,
        source,
        reader,
        file,
        early_fillings: Vec::new(),
    };
    importer.module()
}

struct Importer<'a> {
    options: &'a Options,
    notes: &'a mut Vec<String>,
    source: Source,
    reader: Reader,
    file: FileGraph,
    /// The ops that signatures would run to fill a table, and that run with the init op instead.
    early_fillings: Vec<NodeId>,
}

impl Importer<'_> {
    fn module(mut self) -> Result<Module> {
        let signatures = self.signatures()?;
        let mut module = self.functions_of(signatures)?;
        if !self.is_cut() && !self.source.meta.signature_def.is_empty() {
            signature::restore_authors_order(&mut module, &self.source)?;
        }

        self.add_resources(&mut module)?;
        if self.options.checkpoint.is_some() && module.resources.is_empty() {
            let note = "the outputs use no variable, so nothing is read from --checkpoint";
            self.notes.push(note.into());
        }

        module.sources = self.source.files;
        if let Some(prefix) = &self.source.checkpoint {
            module.sources.extend(checkpoint::files(prefix));
        }
        Ok(module)
    }

    /// A module with a function for each signature, and all that those call, but without resources.
    fn functions_of(&mut self, signatures: Vec<GraphSignature>) -> Result<Module> {
        let mut input_types = Vec::new();
        let mut roots = Vec::new();
        for found in &signatures {
            input_types.push(self.input_types(found)?);

            let name = if signatures.len() == 1 {
                "main"
            } else {
                &found.key
            };
            roots.push((name, self.graph_of(found)));
        }

        let effects = if self.options.checks {
            Effects::All
        } else {
            Effects::AllButChecks
        };
        let imported = functions::import(&mut self.reader, roots, effects)?;
        for kind in imported.dropped {
            self.notes.push(format!("{kind} nodes are dropped"));
        }

        let mut module = Module {
            functions: imported.functions,
            ..Module::default()
        };
        for ((found, function), types) in
            signatures.into_iter().zip(imported.roots).zip(input_types)
        {
            set_argument_types(&mut module, &function, types);
            module.signatures.push(Signature {
                key: found.key,
                function,
                inputs: found.inputs.into_iter().map(|input| input.name).collect(),
                outputs: found
                    .outputs
                    .into_iter()
                    .map(|output| output.name)
                    .collect(),
            });
        }
        Ok(module)
    }

    /// A module that computes one tensor of the graph, to be asked about its type.
    fn probe(&mut self, inputs: &[Port], types: Vec<TensorType>, result: Port) -> Result<Module> {
        let feeds = signature::arguments(inputs);
        let roots = vec![(
            "main",
            signature::cut(&self.file.graph, feeds, &[result], &[]),
        )];
        let mut imported = functions::import(&mut self.reader, roots, Effects::OnResources)?;
        let function = imported.roots.remove(0);

        let mut module = Module {
            functions: imported.functions,
            ..Module::default()
        };
        set_argument_types(&mut module, &function, types);
        module
            .signatures
            .push(anonymous_signature(function, inputs.len(), 1));
        self.add_resources(&mut module)?;
        Ok(module)
    }
}

fn anonymous_signature(function: Name, inputs: usize, outputs: usize) -> Signature {
    let numbered = |count: usize| (0..count).map(|index| index.to_string()).collect();
    Signature {
        key: function.to_string(),
        function,
        inputs: numbered(inputs),
        outputs: numbered(outputs),
    }
}

fn set_argument_types(module: &mut Module, root: &Name, types: Vec<TensorType>) {
    let func = module.functions.get_mut(root).expect("roots are kept");
    for (argument, ty) in func[func.body].args.clone().into_iter().zip(types) {
        func[argument].ty = ty.into();
    }
}
