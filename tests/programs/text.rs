//! Writes nodes and functions in the text form of a GraphDef.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

/// An attribute's name, and its value in the text form.
pub type Attr<'a> = (&'a str, String);

/// The top-level graph, or the body of a function. A tensor is the string by which a node names it.
#[derive(Default)]
pub struct Nodes {
    is_function: bool,
    count: usize,
    pub text: String,
}

pub fn shape(sizes: &[i64]) -> String {
    sizes
        .iter()
        .map(|size| format!("dim {{ size: {size} }} "))
        .collect()
}

/// What a function calls the outputs of `op`, which must have a single group of them.
fn output_name(op: &str) -> &'static str {
    static NAMES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let lines =
            include_str!("../../converter/src/frontend/tensorflow/import/registry.txt").lines();
        let definitions = lines.filter_map(|line| line.split_once(' '));
        definitions
            .map(|(op, outputs)| (op.trim_end_matches('!'), outputs))
            .collect()
    });
    NAMES[op].split('*').next().unwrap()
}

impl Nodes {
    pub fn of_function() -> Self {
        Self {
            is_function: true,
            ..Self::default()
        }
    }

    pub fn named(&mut self, name: &str, op: &str, inputs: &[&str], attrs: &[Attr]) {
        let field = if self.is_function {
            "  node_def"
        } else {
            "node"
        };
        write!(
            self.text,
            "{field} {{ name: {name:?} op: {op:?} input: {inputs:?}"
        )
        .unwrap();
        attrs.iter().for_each(|(key, value)| {
            write!(self.text, " attr {{ key: {key:?} value {{ {value} }} }}").unwrap()
        });
        self.text.push_str(" }\n");
    }

    pub fn many(
        &mut self,
        op: &str,
        inputs: &[&str],
        attrs: &[Attr],
        results: usize,
    ) -> Vec<String> {
        self.count += 1;
        let name = format!("{}_{}", op.to_lowercase(), self.count);
        self.named(&name, op, inputs, attrs);
        let group = if self.is_function {
            format!(":{}", output_name(op))
        } else {
            String::new()
        };
        (0..results)
            .map(|index| format!("{name}{group}:{index}"))
            .collect()
    }

    pub fn with(&mut self, op: &str, inputs: &[&str], attrs: &[Attr]) -> String {
        self.many(op, inputs, attrs, 1).remove(0)
    }

    pub fn op(&mut self, op: &str, inputs: &[&str]) -> String {
        self.with(op, inputs, &[])
    }

    fn constant(&mut self, dtype: &str, sizes: &[i64], values: String) -> String {
        let value = format!(
            "tensor {{ dtype: {dtype} tensor_shape {{ {}}} {values} }}",
            shape(sizes)
        );
        self.with(
            "Const",
            &[],
            &[("dtype", format!("type: {dtype}")), ("value", value)],
        )
    }

    pub fn int(&mut self, value: i64) -> String {
        self.constant("DT_INT32", &[], format!("int_val: {value}"))
    }

    pub fn ints(&mut self, values: &[i64]) -> String {
        self.constant(
            "DT_INT32",
            &[values.len() as i64],
            format!("int_val: {values:?}"),
        )
    }

    pub fn floats(&mut self, sizes: &[i64], values: &[f32]) -> String {
        self.constant("DT_FLOAT", sizes, format!("float_val: {values:?}"))
    }

    /// `op(x, value)`
    pub fn by_int(&mut self, op: &str, x: &str, value: i64) -> String {
        let value = self.int(value);
        self.op(op, &[x, &value])
    }

    /// `x[index]`
    pub fn item(&mut self, x: &str, index: &str) -> String {
        let next = self.by_int("AddV2", index, 1);
        let [begin, end] =
            [index, &next].map(|bound| self.with("Pack", &[bound], &[("N", "i: 1".into())]));
        let step = self.ints(&[1]);
        self.with(
            "StridedSlice",
            &[x, &begin, &end, &step],
            &[("shrink_axis_mask", "i: 1".into())],
        )
    }

    /// `len(x)`
    pub fn length(&mut self, x: &str) -> String {
        let (shape, zero) = (self.op("Shape", &[x]), self.int(0));
        self.item(&shape, &zero)
    }

    /// `x` with one more row.
    pub fn append(&mut self, x: &str, row: &str) -> String {
        let row = self.by_int("ExpandDims", row, 0);
        let axis = self.int(0);
        self.with("ConcatV2", &[x, &row, &axis], &[("N", "i: 2".into())])
    }

    pub fn into_function(self, name: &str, arguments: &[&str], results: &[String]) -> String {
        let inputs: String = arguments
            .iter()
            .map(|name| format!("input_arg {{ name: {name:?} }} "))
            .collect();
        let outputs: String = (0..results.len())
            .map(|index| format!("output_arg {{ name: \"r{index}\" }} "))
            .collect();
        let returned = results
            .iter()
            .enumerate()
            .map(|(index, result)| format!("  ret {{ key: \"r{index}\" value: {result:?} }}\n"));
        let returned: String = returned.collect();
        format!(
            "function {{\n  signature {{ name: {name:?} {inputs}{outputs}}}\n{}{returned}}}\n",
            self.text
        )
    }
}
