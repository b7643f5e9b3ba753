//! One numbering for the values of all functions, since a variable joins values across them.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use crate::ir::{Module, Name, Value};

/// A value of any function of the float module.
pub(super) type Id = usize;

pub(super) struct Ids {
    functions: BTreeMap<Name, FunctionIds>,
    pub count: usize,
}

/// The ids of one function's values.
#[derive(Clone, Copy)]
pub(super) struct FunctionIds {
    first: Id,
    count: usize,
}

impl Ids {
    pub fn of(module: &Module) -> Self {
        let mut functions = BTreeMap::new();
        let mut first = 0;
        for (name, func) in &module.functions {
            let count = func.value_count();
            functions.insert(name.clone(), FunctionIds { first, count });
            first += count;
        }
        Self {
            functions,
            count: first,
        }
    }

    pub fn function(&self, name: &str) -> FunctionIds {
        self.functions[name]
    }
}

impl FunctionIds {
    /// `None` for a value that was added to a copy of the function.
    pub fn get(self, value: Value) -> Option<Id> {
        if value.index() < self.count {
            Some(self.first + value.index())
        } else {
            None
        }
    }

    pub fn of(self, value: Value) -> Id {
        self.get(value)
            .expect("the value is one of the float module")
    }

    /// All values, in the order of their ids.
    pub fn values(self) -> impl Iterator<Item = Value> {
        (0..self.count).map(Value::new)
    }
}
