//! A module, with what a report says of its ops and values.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tflconv_schema::model::Foreign;
use tflconv_schema::{Dim, TensorType};

use super::static_shapes::{self, Causes};
use crate::export::is_anonymous;
use crate::frontend::{tensorflow, tflite};
use crate::ir::{
    Constant, Function, Kind, Module, Name, OpId, Origin, RegionId, ResourceKind, StateOp, Type,
    Value,
};

#[derive(Default)]
pub(super) struct Graph {
    module: Module,
    constant_names: FxHashMap<Constant, String>,
    /// Why each node cannot be converted.
    refusals: BTreeMap<Origin, String>,
    /// By function.
    dynamic: BTreeMap<Name, Causes>,
    /// Old files do not tell an unknown rank from a scalar, and scalars are by far the more common.
    omits_ranks: bool,
}

/// One function of a [`Graph`].
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    graph: &'a Graph,
    pub name: &'a Name,
    pub func: &'a Function,
}

/// A constant, or a variable or table with its first contents.
pub(super) struct Stored<'a> {
    pub name: &'a str,
    pub contents: &'a Constant,
    may_change: bool,
}

impl Graph {
    pub fn new(module: Module) -> Self {
        Self {
            module,
            ..Self::default()
        }
    }

    pub fn of_file(file: tflite::File) -> Self {
        let mut graph = Self {
            constant_names: file.constant_names,
            omits_ranks: !file.declares_ranks,
            ..Self::new(file.module)
        };
        // The node that reads such a constant says more of it.
        graph.constant_names.retain(|_, name| !is_anonymous(name));

        for (name, func) in &mut graph.module.functions {
            // LiteRT knows nothing of what a subgraph is passed, so this comes before they are opened.
            let mut causes = static_shapes::of_closed(func);
            tflite::open_regions(func);
            static_shapes::add_control_flow(func, &mut causes);
            graph.dynamic.insert(name.clone(), causes);

            drop_unchanged_slots(func);
        }
        graph
    }

    /// Marks the nodes that are refused in `lowered`.
    pub fn mark_refusals_of(&mut self, lowered: &Module) {
        for func in lowered.functions.values() {
            for op in func.ops_in(func.body) {
                if let Kind::Refused(Some(error)) = &func[op].kind {
                    self.refusals
                        .insert(func[op].origin.clone(), error.to_string());
                }
            }
        }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn view(&self, name: &str) -> View<'_> {
        let (name, func) = self
            .module
            .functions
            .get_key_value(name)
            .expect("the module has the function");
        View {
            graph: self,
            name,
            func,
        }
    }

    /// All functions, those of the signatures first.
    pub fn views(&self) -> Vec<View<'_>> {
        let mut views: Vec<View> = self
            .module
            .functions
            .keys()
            .map(|name| self.view(name))
            .collect();
        let signatures = &self.module.signatures;
        views.sort_by_cached_key(|view| {
            signatures
                .iter()
                .position(|entry| entry.function == *view.name)
                .unwrap_or(usize::MAX)
        });
        views
    }

    /// All ops that are shown, each before those of its regions.
    pub fn ops(&self) -> Vec<(View<'_>, OpId)> {
        let mut ops = Vec::new();
        for view in self.views() {
            ops.extend(view.ops_in(view.func.body).into_iter().map(|op| (view, op)));
        }
        ops
    }
}

/// Leaves a loop the values that it changes. The others are read from outside by now.
fn drop_unchanged_slots(func: &mut Function) {
    for op in func.ops_in(func.body) {
        if let Some(parts) = func.as_loop(op) {
            let changes: Vec<bool> = parts
                .slots()
                .map(|slot| parts.body.args[slot] != parts.body.yields[slot])
                .collect();
            func.retain_slots(op, &changes);
        }
    }
}

impl<'a> View<'a> {
    pub fn ops_in(self, region: RegionId) -> Vec<OpId> {
        let mut ops = self.func.ops_in(region);
        ops.retain(|&op| self.is_shown(op));
        ops
    }

    /// The handle of a variable and the reads through it are no nodes, but stand for its contents.
    pub fn is_shown(self, op: OpId) -> bool {
        self.func[op]
            .results
            .first()
            .is_none_or(|&result| self.stored(result).is_none())
    }

    pub fn op_name(self, op: OpId) -> String {
        match &self.func[op].kind {
            Kind::Tf(op) | Kind::Onnx(op) | Kind::StableHlo(op) => op.name.to_string(),
            Kind::Tfl(op) | Kind::Quantized(op) => op.name().into(),
            Kind::Opaque(op) => op.name(),
            Kind::While if self.is_file() => "WHILE".into(),
            Kind::If if self.is_file() => "IF".into(),
            Kind::Call(_) if self.is_file() => "CALL_ONCE".into(),
            Kind::While => "While".into(),
            Kind::If => "If".into(),
            Kind::Call(_) => "Call".into(),
            Kind::List(op) => format!("List{op:?}"),
            Kind::State(op, _) => format!("Resource{op:?}"),
            Kind::Check(_) => "Check".into(),
            Kind::Refused(_) => "Unsupported".into(),
        }
    }

    fn is_file(self) -> bool {
        self.graph.dynamic.contains_key(self.name)
    }

    /// Why a node cannot be converted, or for a file why `tflrun` cannot run it.
    pub fn refusal(self, op: OpId) -> Option<String> {
        let op = &self.func[op];
        let Kind::Opaque(opaque) = &op.kind else {
            return if op.regions.is_empty() {
                self.graph.refusals.get(&op.origin).cloned()
            } else {
                None
            };
        };

        let name = opaque.name();
        Some(match opaque.foreign.as_ref()? {
            _ if tflite::is_flex(opaque) => format!(
                "the Flex operator {name} needs TensorFlow; converting the file may make builtins of it"
            ),
            _ if tflconv_schema::foreign::RUNNABLE.contains(&&*name) => return None,
            Foreign::Custom { .. } => format!("the custom operator {name} is not supported"),
            Foreign::Builtin { .. } => format!("the operator {name} is not supported"),
        })
    }

    /// Why LiteRT allocates the results of an operator during the run.
    pub fn dynamic(self, op: OpId) -> Option<&'a str> {
        Some(self.graph.dynamic.get(self.name)?.get(&op)?)
    }

    pub fn stored(self, value: Value) -> Option<Stored<'a>> {
        if let Some(contents) = self.func.constant(value) {
            let name = self
                .graph
                .constant_names
                .get(contents)
                .map(String::as_str)
                .unwrap_or_default();
            return Some(Stored {
                name,
                contents,
                may_change: false,
            });
        }

        let mut op = &self.func[self.func.producer(value)?];
        if tensorflow::reads_variable(&op.kind) {
            op = &self.func[self.func.producer(*op.operands.first()?)?];
        }
        let Kind::State(StateOp::Handle, id) = op.kind else {
            return None;
        };

        let resource = &self.graph.module.resources[id];
        let contents = match &resource.kind {
            ResourceKind::Variable { initial, .. } => initial.as_ref()?,
            ResourceKind::Table { entries, .. } => &entries.as_ref()?.1,
        };
        Some(Stored {
            name: &resource.name,
            contents,
            may_change: true,
        })
    }

    /// The key of an input, the name of a constant, or that of the node that gives the value.
    pub fn value_name(self, value: Value) -> &'a str {
        if let Some(stored) = self.stored(value) {
            return stored.name;
        }
        match self.func.producer(value) {
            Some(op) => self.func[op].origin.name(),
            None => self.input_key(value).unwrap_or_default(),
        }
    }

    pub fn input_key(self, value: Value) -> Option<&'a str> {
        let position = self.func[self.func.body]
            .args
            .iter()
            .position(|&argument| argument == value)?;
        let mut signatures = self.graph.module.signatures.iter();
        let signature = signatures.find(|signature| signature.function == *self.name)?;
        Some(&signature.inputs[position])
    }

    /// The type, if it is known, without scales or the numbers of symbols.
    pub fn type_text(self, value: Value) -> Option<String> {
        if let Some(stored) = self.stored(value) {
            return Some(stored.contents.tensor_type().to_string());
        }

        match self.func[value].ty.without_symbols() {
            Type::Unknown | Type::Refused => None,
            Type::Tensor(TensorType { dtype, shape: None }) if self.graph.omits_ranks => {
                Some(dtype.to_string())
            }
            Type::Tensor(ty) | Type::Quantized(ty, _) => Some(ty.to_string()),
            Type::List(mut list) => {
                let element = list.element.iter_mut().flatten().flatten();
                for dim in element.chain([&mut list.length]) {
                    *dim = Dim::without_symbol(*dim);
                }
                Some(Type::List(list).to_string())
            }
        }
    }
}

impl Stored<'_> {
    /// The elements, if they are few and stay as they are.
    pub fn elements(&self) -> Option<String> {
        // Several integers are a shape or the like, but several floats are just weights.
        let contents = self.contents;
        let max_count = if contents.dtype().is_float() { 1 } else { 6 };
        if self.may_change
            || contents.count() > max_count
            || contents.ty().quant_params().is_some()
            || contents.dtype().size().is_none()
        {
            return None;
        }

        let elements = contents.element_texts().join(",");
        Some(if contents.shape().is_empty() {
            elements
        } else {
            format!("[{elements}]")
        })
    }
}
