//! Seeded random programs of nested loops, branches and lists, as text GraphDefs.
//!
//! A program takes `n: i32`, `h: f32[batch, 4]` and `xs: f32[length, batch, 4]`, where `length` is at least 1.
//! Only integers steer it, so rounding cannot change its course. Each element of a list is written once, as
//! TF1 requires. Output names and type attributes are those that tflconv needs, not all that TensorFlow would.

use crate::text::{Attr, Nodes, shape};

pub const WIDTH: usize = 4;
const MAX_DEPTH: usize = 3;

pub struct Program {
    pub text: String,
    /// `None` if it is open.
    pub batch: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A small scalar that is not negative.
    Int,
    /// Like `h`.
    State,
    /// Like `xs`, and short enough to loop over.
    Rows,
    /// Like `xs`, but loops make it grow.
    Pile,
    List,
}

const TENSORS: [Kind; 4] = [Kind::Int, Kind::State, Kind::Rows, Kind::Pile];

type Value = (Kind, String);

/// A function in the making, with at least one value of each kind of tensor.
#[derive(Default)]
struct Scope {
    nodes: Nodes,
    values: Vec<Value>,
    depth: usize,
}

impl Scope {
    /// The first `own` arguments change from call to call, and the others are captures.
    fn of_function(operands: &[Value], own: usize, depth: usize) -> Self {
        let name = |index| format!("{}{index}", if index < own { "value" } else { "captured" });
        let values = operands
            .iter()
            .enumerate()
            .map(|(index, (kind, _))| (*kind, name(index)))
            .collect();
        Self {
            nodes: Nodes::of_function(),
            values,
            depth,
        }
    }
}

fn names(values: &[Value]) -> Vec<&str> {
    values.iter().map(|(_, name)| name.as_str()).collect()
}

fn element_dtype() -> [Attr<'static>; 1] {
    [("element_dtype", "type: DT_FLOAT".into())]
}

struct Generator {
    state: u64,
    batch: i64,
    functions: Vec<String>,
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        let batch = [Some(1), None, Some(2)][seed as usize % 3];
        let mut generator = Generator {
            state: seed,
            batch: batch.map_or(-1, |size| size as i64),
            functions: Vec::new(),
        };
        Self {
            text: generator.main(),
            batch,
        }
    }
}

impl Generator {
    /// SplitMix64, written out so that a seed means the same program for good.
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn one_of<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// A value of the kind, more likely a recent one.
    fn pick(&mut self, scope: &Scope, kind: Kind) -> String {
        let all: Vec<&Value> = scope
            .values
            .iter()
            .filter(|value| value.0 == kind)
            .collect();
        all[self.below(all.len()).max(self.below(all.len()))]
            .1
            .clone()
    }

    fn some_values(&mut self, scope: &Scope) -> Vec<Value> {
        let kinds = [
            Kind::State,
            Kind::State,
            Kind::State,
            Kind::Int,
            Kind::Int,
            Kind::Rows,
            Kind::Pile,
        ];
        let kinds: Vec<Kind> = (0..1 + self.below(4))
            .map(|_| self.one_of(&kinds))
            .collect();
        kinds
            .into_iter()
            .map(|kind| (kind, self.pick(scope, kind)))
            .collect()
    }

    fn captures(&mut self, scope: &Scope) -> [Value; 4] {
        TENSORS.map(|kind| (kind, self.pick(scope, kind)))
    }

    fn main(&mut self) -> String {
        let mut scope = Scope::default();
        let sizes = [-1, self.batch, WIDTH as i64];
        for (name, dtype, sizes) in [
            ("n", "INT32", &[][..]),
            ("h", "FLOAT", &sizes[1..]),
            ("xs", "FLOAT", &sizes),
        ] {
            let attrs = [
                ("dtype", format!("type: DT_{dtype}")),
                ("shape", format!("shape {{ {}}}", shape(sizes))),
            ];
            scope.nodes.named(name, "Placeholder", &[], &attrs);
        }
        scope.values = TENSORS
            .into_iter()
            .zip(["n", "h", "xs", "xs"].map(String::from))
            .collect();
        self.statements(&mut scope);
        self.repetition(&mut scope);
        self.statements(&mut scope);
        let mut outputs = self.some_values(&scope);
        outputs.extend(scope.values.iter().rev().take(2).cloned());
        for (index, (_, tensor)) in outputs.iter().enumerate() {
            scope
                .nodes
                .named(&format!("y{index}"), "Identity", &[tensor], &[]);
        }
        // What is dead would otherwise be taken for an output.
        let dead: Vec<String> = names(&scope.values)
            .iter()
            .map(|name| format!("^{}", name.split(':').next().unwrap()))
            .collect();
        scope.nodes.named(
            "dead",
            "NoOp",
            &dead.iter().map(String::as_str).collect::<Vec<_>>(),
            &[],
        );
        format!(
            "{}library {{\n{}}}\nversions {{ producer: 2000 }}\n",
            scope.nodes.text,
            self.functions.concat()
        )
    }

    fn statements(&mut self, scope: &mut Scope) {
        for _ in 0..1 + self.below(4) {
            let value = match self.below(if scope.depth < MAX_DEPTH {
                14 + 4 * scope.depth
            } else {
                1
            }) {
                1 | 2 => return self.repetition(scope),
                3 | 4 => {
                    let results = self.branch(scope, None);
                    scope.values.extend(results);
                    continue;
                }
                _ if self.below(4) == 0 => (Kind::Int, self.integer(scope)),
                _ => (Kind::State, self.state(scope)),
            };
            scope.values.push(value);
        }
    }

    fn integer(&mut self, scope: &mut Scope) -> String {
        let [a, b, pile] = [Kind::Int, Kind::Int, Kind::Pile].map(|kind| self.pick(scope, kind));
        let result = match self.below(5) {
            0 => return scope.nodes.int(self.below(4) as i64),
            1 => scope.nodes.length(&pile),
            2 => scope.nodes.by_int("AddV2", &a, 1),
            _ => scope
                .nodes
                .op(self.one_of(&["AddV2", "Sub", "Mul", "Maximum"]), &[&a, &b]),
        };
        scope.nodes.by_int("FloorMod", &result, 7)
    }

    fn weights(&mut self, nodes: &mut Nodes, rank: usize) -> String {
        let values: Vec<f32> = (0..WIDTH.pow(rank as u32))
            .map(|_| (self.below(101) as f32 - 50.0) / 100.0)
            .collect();
        nodes.floats(&vec![WIDTH as i64; rank], &values)
    }

    fn dense(&mut self, nodes: &mut Nodes, x: &str) -> String {
        let kernel = self.weights(nodes, 2);
        let bias = self.weights(nodes, 1);
        let product = nodes.op("MatMul", &[x, &kernel]);
        if self.below(2) == 0 {
            product
        } else {
            nodes.op("BiasAdd", &[&product, &bias])
        }
    }

    fn squashed(&mut self, nodes: &mut Nodes, x: &str) -> String {
        nodes.op(self.one_of(&["Tanh", "Tanh", "Sigmoid"]), &[x])
    }

    fn state(&mut self, scope: &mut Scope) -> String {
        let rows = self.one_of(&[Kind::Rows, Kind::Pile]);
        let [a, b, k, rows] =
            [Kind::State, Kind::State, Kind::Int, rows].map(|kind| self.pick(scope, kind));
        let nodes = &mut scope.nodes;
        let term = match self.below(8) {
            0 => return nodes.op(self.one_of(&["Sin", "Neg", "Relu", "ZerosLike"]), &[&a]),
            1 => {
                let length = nodes.length(&rows);
                let index = nodes.op("FloorMod", &[&k, &length]);
                return nodes.item(&rows, &index);
            }
            2 => nodes.by_int("Mean", &rows, 0),
            3 => nodes.with(
                "Cast",
                &[&k],
                &[
                    ("SrcT", "type: DT_INT32".into()),
                    ("DstT", "type: DT_FLOAT".into()),
                ],
            ),
            4 => b,
            _ => self.dense(nodes, &b),
        };
        let result = nodes.op(self.one_of(&["AddV2", "Sub", "Mul"]), &[&a, &term]);
        self.squashed(nodes, &result)
    }

    /// A result that may be new, another's, or an argument.
    fn result(&mut self, scope: &mut Scope, kind: Kind) -> String {
        let old = self.pick(scope, kind);
        match (kind, self.below(3)) {
            (Kind::State, 0 | 1) => self.state(scope),
            (Kind::Int, 0) => self.integer(scope),
            (Kind::Pile, 0 | 1) => scope.nodes.append(&old, &self.pick(scope, Kind::State)),
            _ => old,
        }
    }

    fn define(&mut self, role: &str, scope: Scope, arguments: usize, results: &[String]) -> String {
        let name = format!("{role}_{}", self.functions.len());
        self.functions.push(scope.nodes.into_function(
            &name,
            &names(&scope.values[..arguments]),
            results,
        ));
        format!("func {{ name: {name:?} }}")
    }

    /// An If or a Case. With a list and an index, each branch writes that element, and the list is the last result.
    fn branch(&mut self, scope: &mut Scope, write: Option<[Value; 2]>) -> Vec<Value> {
        let mut kinds: Vec<Kind> = self
            .some_values(scope)
            .into_iter()
            .map(|value| value.0)
            .collect();
        let operands: Vec<Value> = write
            .iter()
            .flatten()
            .cloned()
            .chain(self.captures(scope))
            .collect();
        let ways = self.one_of(&[2, 2, 2, 3]);
        let mut functions = Vec::new();
        for _ in 0..ways {
            let mut inner = Scope::of_function(&operands, 0, scope.depth + 1);
            if self.below(4) > 0 {
                self.statements(&mut inner);
            }
            let mut results: Vec<String> = kinds
                .iter()
                .map(|&kind| self.result(&mut inner, kind))
                .collect();
            if write.is_some() {
                let element = self.pick(&inner, Kind::State);
                results.push(inner.nodes.with(
                    "TensorListSetItem",
                    &["captured0", "captured1", &element],
                    &element_dtype(),
                ));
            }
            functions.push(self.define("branch", inner, operands.len(), &results));
        }
        kinds.extend(write.map(|_| Kind::List));
        let k = self.pick(scope, Kind::Int);
        let (op, selector, attrs) = if let [then, otherwise] = &functions[..] {
            let test = scope.nodes.by_int(
                self.one_of(&["Less", "Greater", "NotEqual"]),
                &k,
                1 + self.below(3) as i64,
            );
            (
                "If",
                test,
                vec![
                    ("then_branch", then.clone()),
                    ("else_branch", otherwise.clone()),
                ],
            )
        } else {
            (
                "Case",
                scope.nodes.by_int("Sub", &k, 1),
                vec![("branches", format!("list {{ {} }}", functions.join(" ")))],
            )
        };
        let results = scope.nodes.many(
            op,
            &[&[selector.as_str()], &names(&operands)[..]].concat(),
            &attrs,
            kinds.len(),
        );
        kinds.into_iter().zip(results).collect()
    }

    /// A counted loop, which may read the rows of a tensor and may fill a list.
    ///
    /// Its values are the counter, the list that it fills and some others. It captures its bound and the rows.
    fn repetition(&mut self, scope: &mut Scope) {
        let reads = self.below(2) == 0;
        let writes = self.below(2) == 0;
        let [rows, k] = [Kind::Rows, Kind::Int].map(|kind| self.pick(scope, kind));
        let mut bound = if reads {
            scope.nodes.length(&rows)
        } else {
            scope.nodes.by_int("FloorMod", &k, 4)
        };
        // An empty list cannot be stacked if the shape of its elements is open.
        let may_be_empty = writes && !reads && self.batch > 0;
        if writes && !reads && !may_be_empty {
            bound = scope.nodes.by_int("AddV2", &bound, 1);
        }
        let element_shape = scope.nodes.ints(&[self.batch, WIDTH as i64]);
        let mut operands = vec![(Kind::Int, scope.nodes.int(0))];
        if writes {
            operands.push((
                Kind::List,
                scope.nodes.with(
                    "TensorListReserve",
                    &[&element_shape, &bound],
                    &element_dtype(),
                ),
            ));
        }
        operands.extend(self.some_values(scope));
        let own = operands.len();
        operands.push((Kind::Int, bound));
        operands.push(match self.below(2) {
            0 if reads => (
                Kind::List,
                scope.nodes.with(
                    "TensorListFromTensor",
                    &[&rows, &element_shape],
                    &element_dtype(),
                ),
            ),
            _ => (Kind::Rows, rows),
        });
        operands.extend(self.captures(scope));

        let mut cond = Scope::of_function(&operands, own, scope.depth + 1);
        let mut test = cond.nodes.op("Less", &["value0", &cond.values[own].1]);
        if !writes && self.below(4) == 0 {
            self.statements(&mut cond);
            let goes_on = cond
                .nodes
                .by_int("NotEqual", &self.pick(&cond, Kind::Int), 2);
            test = cond.nodes.op("LogicalAnd", &[&test, &goes_on]);
        }
        let cond = self.define("cond", cond, operands.len(), &[test]);
        let body = self.body(
            Scope::of_function(&operands, own, scope.depth + 1),
            own,
            reads,
        );
        let results = scope.nodes.many(
            "While",
            &names(&operands),
            &[("cond", cond), ("body", body)],
            own,
        );
        let mut results: Vec<Value> = operands.iter().map(|value| value.0).zip(results).collect();
        if writes {
            let mut stack = scope.nodes.with(
                "TensorListStack",
                &[&results.remove(1).1, &element_shape],
                &element_dtype(),
            );
            if may_be_empty {
                stack = scope.nodes.append(&stack, &self.pick(scope, Kind::State));
            }
            results.push(match self.below(4) {
                0 => {
                    let bounds = [-1, 0, 1].map(|bound| scope.nodes.ints(&[bound]));
                    let inputs = [&stack, &bounds[0], &bounds[1], &bounds[2]].map(String::as_str);
                    (
                        Kind::State,
                        scope.nodes.with(
                            "StridedSlice",
                            &inputs,
                            &[("shrink_axis_mask", "i: 1".into())],
                        ),
                    )
                }
                _ => (Kind::Rows, stack),
            });
        }
        scope.values.extend(results);
    }

    fn body(&mut self, mut body: Scope, own: usize, reads: bool) -> String {
        let arguments = body.values.clone();
        let mut results = vec![body.nodes.by_int("AddV2", "value0", 1)];
        let backwards = body.nodes.op("Sub", &[&arguments[own].1, &results[0]]);
        let indices = ["value0", "value0", &backwards];
        if reads {
            let (index, (kind, rows)) = (self.one_of(&indices), &arguments[own + 1]);
            let element_shape = body.nodes.ints(&[self.batch, WIDTH as i64]);
            let row = match kind {
                Kind::List => body.nodes.with(
                    "TensorListGetItem",
                    &[rows, index, &element_shape],
                    &element_dtype(),
                ),
                _ => body.nodes.item(rows, index),
            };
            let state = self.pick(&body, Kind::State);
            let [input, recurrent] = [&row, &state].map(|x| self.dense(&mut body.nodes, x));
            let sum = body.nodes.op("AddV2", &[&input, &recurrent]);
            let next = self.squashed(&mut body.nodes, &sum);
            body.values.push((Kind::State, next));
        }
        if !reads || self.below(2) == 0 {
            self.statements(&mut body);
        }
        for (kind, argument) in &arguments[1..own] {
            let index = self.one_of(&indices);
            let result = match (kind, self.below(6)) {
                (Kind::List, 0) => {
                    let write = [(Kind::List, argument.clone()), (Kind::Int, index.into())];
                    self.branch(&mut body, Some(write)).pop().unwrap().1
                }
                (Kind::List, _) => {
                    let element = self.pick(&body, Kind::State);
                    body.nodes.with(
                        "TensorListSetItem",
                        &[argument, index, &element],
                        &element_dtype(),
                    )
                }
                (_, 0) => argument.clone(),
                _ => self.result(&mut body, *kind),
            };
            if *kind != Kind::List {
                body.values.push((*kind, result.clone()));
            }
            results.push(result);
        }
        results.extend(arguments[own..].iter().map(|value| value.1.clone()));
        self.define("body", body, arguments.len(), &results)
    }
}
