//! Reads a GraphDef and the functions of its library as graphs, which means resolving the names of inputs.

use std::borrow::Cow;

use bytes::Bytes;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::DType;

use super::decode::Decoder;
use super::graph::{Graph, NodeId, Op, Port};
use super::proto::{FunctionDef, FunctionHeader, GraphDef, NodeDef, OpDef, decode};
use super::registry::Definition;
use super::{dtype, effects, registry};
use crate::error::{Result, bail, ensure};
use crate::ir::{Attr, Name};

/// More outputs than any node has. Each up to the last one used takes memory.
const MAX_OUTPUTS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Reader {
    pub decoder: Decoder,
    /// Functions stay encoded until they are called: most of a SavedModel's library is for training.
    functions: FxHashMap<Name, Bytes>,
    signatures: FxHashMap<Name, OpDef>,
    /// The functions that the library defines twice, in different ways.
    ambiguous: FxHashSet<Name>,
    /// The functions whose name is the op of some node.
    called_directly: FxHashSet<Name>,
}

/// The top-level graph, whole and in the order of the file.
pub(super) struct FileGraph {
    pub graph: Graph,
    names: FxHashMap<Name, NodeId>,
    definitions: SecondaryMap<NodeId, Bytes>,
    /// The nodes that inlining has taken out of functions.
    pub inner: Vec<InnerNode>,
}

pub(super) struct InnerNode {
    pub id: NodeId,
    /// The names of the calls that lead to it, and its own, with slashes between them.
    pub path: String,
    /// The name of its function, a slash, and its own.
    pub in_function: String,
}

impl FileGraph {
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.names.get(name).copied()
    }

    /// The tensor that `node` or `node:index` names, if that is one.
    pub fn port(&self, name: &str) -> Option<Port> {
        let (node, index) = split_index(name);
        if let Some(node) = self.node(node) {
            return Some(node.port(index));
        }
        match self.inner_nodes(name)[..] {
            [only] => Some(only.id.port(index)),
            _ => None,
        }
    }

    /// The nodes in functions that a tensor's name may mean: those that have just this name, or else those whose
    /// path ends with it.
    pub fn inner_nodes(&self, name: &str) -> Vec<&InnerNode> {
        let (name, _) = split_index(name);
        let ends_path = |node: &&InnerNode| {
            let start = node.path.strip_suffix(name);
            start.is_some_and(|start| start.is_empty() || start.ends_with('/'))
                || node.in_function == name
        };

        let mut found: Vec<&InnerNode> = self.inner.iter().filter(ends_path).collect();
        let has_name = |node: &&InnerNode| *self.graph[node.id].name == *name;
        if found.iter().any(has_name) {
            found.retain(has_name);
        }
        found
    }

    pub fn set_definition(&mut self, node: NodeId, definition: Bytes) {
        self.definitions[node] = definition;
    }

    /// The node as the file has it, with the attributes that its [`Op`] leaves out.
    pub fn definition(&self, node: NodeId) -> NodeDef {
        decode(&self.definitions[node]).unwrap_or_default()
    }
}

/// The node and the output of `node:index`. Without an index, that is the first output.
fn split_index(name: &str) -> (&str, usize) {
    if let Some((node, index)) = name.rsplit_once(':')
        && let Ok(index @ ..MAX_OUTPUTS) = index.parse()
    {
        return (node, index);
    }
    (name, 0)
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// A graph whose inputs are being resolved.
#[derive(Default)]
struct Unlinked {
    graph: Graph,
    names: FxHashMap<Name, NodeId>,
    /// Apart from `names`, because a node may have the name of an argument.
    arguments: FxHashMap<Name, NodeId>,
    /// The nodes whose op is the name of a function. Their outputs bear the names of its results.
    direct_calls: FxHashMap<NodeId, Name>,
    /// For the other nodes of a function, the op as the file has it.
    definitions: SecondaryMap<NodeId, Option<Definition>>,
}

impl Reader {
    pub fn new(definition: GraphDef) -> Result<(Self, FileGraph)> {
        let mut reader = Self::default();
        reader.decoder.producer = match definition.versions {
            Some(versions) => versions.producer,
            None => definition.version,
        };

        for function in definition.library.unwrap_or_default().function {
            let header: FunctionHeader = decode(&function)?;
            let name: Name = header.signature.unwrap_or_default().name.into();
            let earlier = reader.functions.insert(name.clone(), function.clone());
            if earlier.is_some_and(|earlier| earlier != function) {
                reader.ambiguous.insert(name);
            }
        }

        let mut unlinked = Unlinked::default();
        reader.add_nodes(&mut unlinked, &definition.node)?;
        let file = FileGraph {
            graph: unlinked.graph,
            names: unlinked.names,
            definitions: (0..).map(NodeId::new).zip(definition.node).collect(),
            inner: Vec::new(),
        };
        Ok((reader, file))
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn function_names(&self) -> impl Iterator<Item = Name> {
        self.functions.keys().cloned()
    }

    pub fn function(&mut self, name: &Name) -> Result<Graph> {
        let Some(bytes) = self.functions.get(name) else {
            bail!("the function {name:?} is not in the file")
        };
        ensure!(
            !self.ambiguous.contains(name),
            "the file has two different functions named {name:?}"
        );
        self.read_function(name, decode(bytes)?)
            .map_err(|error| error.within(format_args!("function {name:?}")))
    }

    /// The encoded nodes of a function. In its graph they follow the arguments, in this order.
    pub fn definitions_in(&self, name: &Name) -> Result<Vec<Bytes>> {
        let function: FunctionDef = decode(&self.functions[name])?;
        Ok(function.node_def)
    }

    fn read_function(&mut self, name: &Name, function: FunctionDef) -> Result<Graph> {
        let signature = function.signature.unwrap_or_default();
        let mut unlinked = Unlinked::default();
        unlinked.graph.scope = Some(name.clone());
        unlinked.graph.argument_count = signature.input_arg.len();

        for (index, argument) in signature.input_arg.iter().enumerate() {
            let name: Name = argument.name.as_str().into();
            let is_handle = dtype::from_code(argument.r#type) == Ok(DType::Resource);
            let node = unlinked
                .graph
                .add(&name, Op::Argument { index, is_handle }, []);
            unlinked.arguments.insert(name, node);
        }
        self.add_nodes(&mut unlinked, &function.node_def)?;

        let returned: FxHashMap<&str, &str> = function
            .ret
            .iter()
            .map(|ret| (&*ret.key, &*ret.value))
            .collect();
        for output in &signature.output_arg {
            let Some(source) = returned.get(&*output.name) else {
                bail!("the result {:?} has no value", output.name)
            };
            let port = self.port(&mut unlinked, source);
            unlinked.graph.results.push(port);
        }
        for target in &function.control_ret {
            let node = unlinked.control(&target.value);
            unlinked.graph.targets.push(node);
        }

        // TensorFlow prunes the body of a call, loop or branch op, but runs every effect of a direct call.
        if self.called_directly.contains(name) {
            effects::await_all(&mut unlinked.graph);
        }
        Ok(unlinked.graph)
    }

    fn add_nodes(&mut self, unlinked: &mut Unlinked, definitions: &[Bytes]) -> Result<()> {
        unlinked.graph.nodes.reserve_exact(definitions.len());
        unlinked.names.reserve(definitions.len());

        // An input may name a later node, so all nodes are added before any is linked.
        let mut edges = Vec::new();
        for definition in definitions {
            let node: NodeDef = decode(definition)?;
            let id = self.add_node(unlinked, &node)?;
            edges.extend(node.input.into_iter().map(|input| (id, input)));
        }

        for (id, input) in edges {
            if let Some(source) = input.strip_prefix(b"^") {
                let source = unlinked.control(&text(source));
                unlinked.graph[id].controls.push(source);
            } else {
                let source = self.port(unlinked, &text(&input));
                unlinked.graph[id].inputs.push(source);
            }
        }
        Ok(())
    }

    fn add_node(&mut self, unlinked: &mut Unlinked, node: &NodeDef) -> Result<NodeId> {
        let id = unlinked.graph.nodes.next_key();
        let name: Name = text(&node.name).into();
        let op_name = text(&node.op);
        let is_new = unlinked.names.insert(name.clone(), id).is_none();
        ensure!(is_new, "two nodes are named {name:?}");

        let op = if let Some((callee, _)) = self.functions.get_key_value(&*op_name) {
            unlinked.direct_calls.insert(id, callee.clone());
            self.called_directly.insert(callee.clone());
            Op::tf("PartitionedCall", [("f", Attr::Function(callee.clone()))])
        } else {
            self.decoder.op(node, &name, unlinked.graph.scope.as_ref())
        };

        // Only the inputs in a function refer to outputs by name.
        if unlinked.graph.scope.is_some() {
            unlinked.definitions[id] = registry::find(&op_name);
        }
        Ok(unlinked.graph.add(&name, op, []))
    }

    fn port(&mut self, unlinked: &mut Unlinked, name: &str) -> Port {
        self.find_port(unlinked, name)
            .unwrap_or_else(|| unlinked.missing(name).port(0))
    }

    /// A name is an argument, `node` or `node:index`, or in a function also `node:output:index`.
    fn find_port(&mut self, unlinked: &Unlinked, name: &str) -> Option<Port> {
        if let Some(argument) = unlinked.arguments.get(name) {
            return Some(argument.port(0));
        }

        let (rest, index) = split_index(name);
        if unlinked.graph.scope.is_some()
            && let Some((node, output)) = rest.split_once(':')
        {
            let node = *unlinked.names.get(node)?;
            return Some(node.port(self.position(unlinked, node, output, index)?));
        }
        Some(unlinked.node(rest)?.port(index))
    }

    /// Where `output:index` stands among all outputs of a node in a function.
    fn position(
        &mut self,
        unlinked: &Unlinked,
        node: NodeId,
        output: &str,
        index: usize,
    ) -> Option<usize> {
        if let Some(callee) = unlinked.direct_calls.get(&node) {
            // Each result of a function is a single tensor.
            if index > 0 {
                return None;
            }
            let results = &self.signature(callee)?.output_arg;
            return results.iter().position(|result| result.name == output);
        }

        match unlinked.definitions[node] {
            Some(definition) => definition.position(&unlinked.graph[node].op, output, index),
            // Such an op has no lowering either, so whatever reads it is refused under the op's name.
            None => Some(index),
        }
    }

    fn signature(&mut self, name: &Name) -> Option<&OpDef> {
        if !self.signatures.contains_key(name) {
            let function: FunctionDef = decode(self.functions.get(name)?).ok()?;
            self.signatures.insert(name.clone(), function.signature?);
        }
        self.signatures.get(name)
    }
}

impl Unlinked {
    fn node(&self, name: &str) -> Option<NodeId> {
        self.names.get(name).or(self.arguments.get(name)).copied()
    }

    fn control(&mut self, name: &str) -> NodeId {
        self.node(name).unwrap_or_else(|| self.missing(name))
    }

    /// Graphs that were edited by hand often have loose ends in parts that nothing needs.
    fn missing(&mut self, name: &str) -> NodeId {
        self.graph.add(&name.into(), Op::Missing, [])
    }
}
