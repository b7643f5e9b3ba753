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
    definitions: Vec<Bytes>,
}

impl FileGraph {
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.names.get(name).copied()
    }

    /// The tensor that `node` or `node:index` names.
    pub fn port(&self, name: &str) -> Option<Port> {
        let (node, index) = split_index(name);
        Some(self.node(node)?.port(index))
    }

    /// The node as the file has it, with the attributes that its [`Op`] leaves out.
    pub fn definition(&self, node: NodeId) -> NodeDef {
        self.definitions
            .get(node.index())
            .and_then(|bytes| decode(bytes).ok())
            .unwrap_or_default()
    }
}

fn split_index(name: &str) -> (&str, usize) {
    let split = name
        .rsplit_once(':')
        .and_then(|(node, index)| Some((node, index.parse().ok()?)));
    split
        .filter(|(_, index)| *index < MAX_OUTPUTS)
        .unwrap_or((name, 0))
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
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

        for function in definition
            .library
            .into_iter()
            .flat_map(|library| library.function)
        {
            let name: Name = decode::<FunctionHeader>(&function)?
                .signature
                .unwrap_or_default()
                .name
                .into();
            let earlier = reader.functions.insert(name.clone(), function.clone());
            if earlier.is_some_and(|earlier| earlier != function) {
                reader.ambiguous.insert(name);
            }
        }

        let mut unlinked = Unlinked::default();
        reader.add_nodes(&mut unlinked, &definition.node)?;
        Ok((
            reader,
            FileGraph {
                graph: unlinked.graph,
                names: unlinked.names,
                definitions: definition.node,
            },
        ))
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

    fn read_function(&mut self, name: &Name, function: FunctionDef) -> Result<Graph> {
        let signature = function.signature.unwrap_or_default();
        let graph = Graph {
            scope: Some(name.clone()),
            argument_count: signature.input_arg.len(),
            ..Graph::default()
        };
        let mut unlinked = Unlinked {
            graph,
            ..Unlinked::default()
        };
        for (index, argument) in signature.input_arg.iter().enumerate() {
            let is_handle = dtype::from_code(argument.r#type) == Ok(DType::Resource);
            let node = unlinked.graph.add(
                &argument.name.as_str().into(),
                Op::Argument { index, is_handle },
                [],
            );
            unlinked
                .arguments
                .insert(unlinked.graph[node].name.clone(), node);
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
        let first = unlinked.graph.nodes.len();
        unlinked.graph.nodes.reserve_exact(definitions.len());
        unlinked.names.reserve(definitions.len());
        let mut inputs = Vec::new();
        let mut counts = Vec::with_capacity(definitions.len());
        for definition in definitions {
            let node: NodeDef = decode(definition)?;
            let name: Name = text(&node.name).into();
            let op = match self.functions.get_key_value(&*text(&node.op)) {
                Some((callee, _)) => {
                    unlinked
                        .direct_calls
                        .insert(unlinked.graph.nodes.next_key(), callee.clone());
                    self.called_directly.insert(callee.clone());
                    Op::tf("PartitionedCall", [("f", Attr::Function(callee.clone()))])
                }
                None => self.decoder.op(&node, &name, unlinked.graph.scope.as_ref()),
            };
            let id = unlinked.graph.add(&name, op, []);
            if unlinked.graph.scope.is_some() {
                unlinked.definitions[id] = registry::find(&text(&node.op));
            }
            ensure!(
                unlinked.names.insert(name.clone(), id).is_none(),
                "two nodes are named {name:?}"
            );
            counts.push(node.input.len());
            inputs.extend(node.input);
        }
        let mut inputs = inputs.into_iter();
        for (index, count) in counts.into_iter().enumerate() {
            let id = NodeId::new(first + index);
            for input in inputs.by_ref().take(count) {
                if let Some(source) = input.strip_prefix(b"^") {
                    let source = unlinked.control(&text(source));
                    unlinked.graph[id].controls.push(source);
                } else {
                    let source = self.port(unlinked, &text(&input));
                    unlinked.graph[id].inputs.push(source);
                }
            }
        }
        Ok(())
    }

    fn port(&mut self, unlinked: &mut Unlinked, name: &str) -> Port {
        self.find_port(unlinked, name)
            .unwrap_or_else(|| unlinked.missing(name).port(0))
    }

    fn find_port(&mut self, unlinked: &Unlinked, name: &str) -> Option<Port> {
        if let Some(argument) = unlinked.arguments.get(name) {
            return Some(argument.port(0));
        }
        let (rest, index) = split_index(name);
        let Some((node, output)) = rest
            .split_once(':')
            .filter(|_| unlinked.graph.scope.is_some())
        else {
            return Some(
                unlinked
                    .names
                    .get(rest)
                    .or_else(|| unlinked.arguments.get(rest))?
                    .port(index),
            );
        };
        let node = *unlinked.names.get(node)?;

        if let Some(callee) = unlinked.direct_calls.get(&node) {
            let position = self
                .signature(callee)?
                .output_arg
                .iter()
                .position(|arg| arg.name == output)?;
            // Each result of a function is a single tensor.
            return if index == 0 {
                Some(node.port(position))
            } else {
                None
            };
        }

        match unlinked.definitions[node] {
            Some(definition) => {
                Some(node.port(definition.position(&unlinked.graph[node].op, output, index)?))
            }
            // Such an op has no lowering either, so whatever reads it is refused under the op's name.
            None => Some(node.port(index)),
        }
    }

    fn signature(&mut self, function: &Name) -> Option<&OpDef> {
        if !self.signatures.contains_key(function) {
            let signature = decode::<FunctionDef>(self.functions.get(function)?)
                .ok()?
                .signature?;
            self.signatures.insert(function.clone(), signature);
        }
        self.signatures.get(function)
    }
}

impl Unlinked {
    fn control(&mut self, name: &str) -> NodeId {
        let found = self
            .names
            .get(name)
            .or_else(|| self.arguments.get(name))
            .copied();
        found.unwrap_or_else(|| self.missing(name))
    }

    /// Graphs that were edited by hand often have loose ends in parts that nothing needs.
    fn missing(&mut self, name: &str) -> NodeId {
        self.graph.add(&name.into(), Op::Missing, [])
    }
}
