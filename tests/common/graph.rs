//! Nodes in the text form of a GraphDef.

/// `call` is the op and its inputs.
pub fn node(name: &str, call: &str, attrs: &[(&str, &str)]) -> String {
    let words: Vec<&str> = call.split(' ').collect();
    let attrs: String = attrs
        .iter()
        .map(|(key, value)| format!("attr {{ key: {key:?} value {{ {value} }} }}"))
        .collect();
    format!(
        "node {{ name: {name:?} op: {:?} input: {:?} {attrs} }}\n",
        words[0],
        &words[1..]
    )
}

pub fn shape(sizes: &[i64]) -> String {
    sizes
        .iter()
        .map(|size| format!("dim {{ size: {size} }}"))
        .collect()
}

/// A size of -1 is open.
pub fn input(name: &str, dtype: &str, sizes: &[i64]) -> String {
    node(
        name,
        "Placeholder",
        &[
            ("dtype", &format!("type: {dtype}")),
            ("shape", &format!("shape {{ {} }}", shape(sizes))),
        ],
    )
}

pub fn constant(name: &str, content: &str, sizes: &[i64]) -> String {
    node(
        name,
        "Const",
        &[(
            "value",
            &format!("tensor {{ {content} tensor_shape {{ {} }} }}", shape(sizes)),
        )],
    )
}
