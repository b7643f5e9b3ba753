//! A whole model: functions, the signatures that enter them, and the state that they share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bytes::Bytes;
use cranelift_entity::{PrimaryMap, entity_impl};
use tflconv_schema::{DType, TensorType};

use super::{Constant, Function, Kind, Name, Type};

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub functions: BTreeMap<Name, Function>,
    /// The first becomes subgraph 0.
    pub signatures: Vec<Signature>,
    pub resources: PrimaryMap<ResourceId, Resource>,
    /// The files and folders of the source, which no output may replace.
    pub sources: Vec<PathBuf>,
    pub attachments: Attachments,
    pub source_quantization: SourceQuantization,
}

/// What a source had quantized, where its front end gives floats that lie on the same levels. The stage
/// `quantize` makes integers of them again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum SourceQuantization {
    #[default]
    None,
    /// Weights, and the activations that a FAKE_QUANT rounds.
    Static,
    /// Weights, whose products quantize their other operand as they run.
    Dynamic,
}

/// What a source has beside its program, and the file keeps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attachments {
    pub metadata: Vec<(String, Bytes)>,
    /// The zip archive of labels and vocabularies that follows a file with metadata.
    pub archive: Option<Bytes>,
    /// By signature, the tensor names of its inputs and then its outputs, where those are not their keys.
    pub tensor_names: BTreeMap<String, [BTreeMap<String, String>; 2]>,
}

impl Module {
    /// Adds `func`, which has no arguments, and a signature that enters it.
    pub fn add_signature(&mut self, key: &str, func: Function, outputs: Vec<String>) {
        let mut name = String::from(key);
        while self.functions.contains_key(&*name) {
            name.push('_');
        }
        self.functions.insert(name.as_str().into(), func);
        self.signatures.push(Signature {
            key: key.into(),
            function: name.into(),
            inputs: Vec::new(),
            outputs,
        });
    }
    /// Forgets the variables and tables that no state op refers to.
    pub fn drop_unused_resources(&mut self) {
        let old = std::mem::take(&mut self.resources);
        let mut new_ids = BTreeMap::new();
        for func in self.functions.values_mut() {
            for op in func.ops_in(func.body) {
                if let Kind::State(_, id) = &mut func[op].kind {
                    *id = *new_ids
                        .entry(*id)
                        .or_insert_with(|| self.resources.push(old[*id].clone()));
                }
            }
        }
    }
}

/// An entry point, with a key for each argument and result of its function, in order.
///
/// The arguments of that function have tensor types, whose open dimensions are `Unknown`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signature {
    pub key: String,
    pub function: Name,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ResourceId(u32);
entity_impl!(ResourceId, "resource");

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    /// Unique in the module.
    pub name: Name,
    pub kind: ResourceKind,
}

impl Resource {
    /// The type of what a variable holds, which is quantized if its initial value is.
    pub fn value_type(&self) -> Option<Type> {
        let ResourceKind::Variable { ty, initial } = &self.kind else {
            return None;
        };
        Some(match initial {
            Some(initial) => initial.ty().with_shape(ty.shape.clone()),
            None => ty.clone().into(),
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) enum ResourceKind {
    /// Having no initial value is an error only if the variable may be read before it is assigned.
    Variable {
        ty: TensorType,
        initial: Option<Constant>,
    },
    /// A table that never changes: vectors of distinct keys and of their values, if it was filled.
    Table {
        value_type: DType,
        entries: Option<(Constant, Constant)>,
    },
}
