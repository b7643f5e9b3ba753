//! An op of a source format: a name and attributes, which only its lowering interprets.

use std::sync::Arc;

use bytes::Bytes;
use tflconv_schema::{DType, Shape};

use super::{Constant, Function, Name};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SourceOp {
    pub name: Name,
    /// Sorted by name. An attribute that has its default value may be absent.
    pub attrs: Vec<(Name, Attr)>,
    /// The op may change a variable, table or stack, so it is needed even if its results are not.
    pub has_effect: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Attr {
    Int(i64),
    Float(f32),
    Bool(bool),
    Text(Bytes),
    Type(DType),
    Shape(Box<Shape>),
    Tensor(Constant),
    Function(Name),
    List(Vec<Attr>),
    Lambda(Lambda),
    /// A value that the IR cannot hold, described for the message of any lowering that needs it.
    Opaque(Name),
}

/// A function that an op applies to elements, such as the comparison of a sort. It reads nothing from outside.
#[derive(Clone, Debug)]
pub(crate) struct Lambda(pub Arc<Function>);

impl Lambda {
    pub fn new(func: Function) -> Self {
        Self(Arc::new(func))
    }
}

impl PartialEq for Lambda {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl SourceOp {
    pub fn new<'a>(name: &str, attrs: impl IntoIterator<Item = (&'a str, Attr)>) -> Self {
        let mut attrs: Vec<(Name, Attr)> = attrs
            .into_iter()
            .map(|(key, attr)| (key.into(), attr))
            .collect();
        attrs.sort_by(|a, b| a.0.cmp(&b.0));
        Self {
            name: name.into(),
            attrs,
            has_effect: false,
        }
    }

    /// Whether this is a random op whose numbers are to be the same in every process.
    pub fn is_seeded(&self) -> bool {
        ["seed", "seed2"]
            .iter()
            .any(|name| self.attr(name).is_some_and(|seed| *seed != Attr::Int(0)))
    }

    /// Whether this is one of the author's checks, which fail the run.
    pub fn is_check(&self) -> bool {
        matches!(&*self.name, "Assert" | "CheckNumerics" | "CheckNumericsV2")
    }

    /// The functions that one of TensorFlow's `Xla` ops names for its lambdas.
    pub fn lambda_names(&self) -> impl Iterator<Item = &Name> {
        const KEYS: [&str; 6] = [
            "comparator",
            "computation",
            "reducer",
            "scatter",
            "select",
            "update_computation",
        ];
        let is_xla = self.name.starts_with("Xla");
        self.attrs.iter().filter_map(move |(key, attr)| match attr {
            Attr::Function(name) if is_xla && KEYS.contains(&&**key) => Some(name),
            _ => None,
        })
    }

    pub fn attr(&self, name: &str) -> Option<&Attr> {
        self.attrs
            .iter()
            .find(|(key, _)| **key == *name)
            .map(|(_, attr)| attr)
    }
}
