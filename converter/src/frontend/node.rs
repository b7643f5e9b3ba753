//! A source's op as its lowering sees it.

use std::cell::RefCell;

use tflconv_schema::{DType, Shape};

use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Attr, Constant, Lambda, SourceOp, Value};

/// The attribute that holds the version of an op's meaning, in formats that have one.
pub(crate) const OPSET: &str = "_opset";

/// The attribute that lists the positions of optional inputs that are left out, and so have no operand.
pub(crate) const ABSENT: &str = "_absent";

pub(crate) struct Node<'a> {
    op: &'a SourceOp,
    /// The lowered operands.
    pub operands: &'a [Value],
    /// How many of its results are read.
    pub result_count: usize,
    read: RefCell<Vec<&'static str>>,
}

impl<'a> Node<'a> {
    pub fn new(op: &'a SourceOp, operands: &'a [Value], result_count: usize) -> Self {
        Self {
            op,
            operands,
            result_count,
            read: RefCell::default(),
        }
    }

    /// The name of the op, for lowerings that serve several.
    pub fn op(&self) -> &str {
        &self.op.name
    }

    pub fn inputs<const N: usize>(&self) -> Result<[Value; N]> {
        self.operands.try_into().map_err(|_| {
            Error::new(format!(
                "it has {} inputs, but needs {N}",
                self.operands.len()
            ))
        })
    }

    /// The first `N` inputs, which are required, and the `M` optional ones that may follow.
    pub fn inputs_and_options<const N: usize, const M: usize>(
        &self,
    ) -> Result<([Value; N], [Option<Value>; M])> {
        let mut inputs: Vec<Option<Value>> = self.operands.iter().copied().map(Some).collect();
        for position in self.attr_or::<Vec<i64>>(ABSENT, Vec::new())? {
            inputs.insert(inputs.len().min(position as usize), None);
        }
        ensure!(
            inputs.len() <= N + M,
            "it has {} inputs, but takes at most {}",
            inputs.len(),
            N + M
        );
        inputs.resize(N + M, None);

        if let Some(position) = inputs[..N].iter().position(Option::is_none) {
            bail!("input {position} is missing");
        }
        Ok((
            std::array::from_fn(|index| self.operands[index]),
            std::array::from_fn(|index| inputs[N + index]),
        ))
    }

    pub fn opset(&self) -> Result<i64> {
        self.attr(OPSET)
    }

    /// An integer attribute that stands for a boolean.
    pub fn flag(&self, name: &'static str, default: bool) -> Result<bool> {
        Ok(self.attr_or(name, i64::from(default))? != 0)
    }

    pub fn attr<T: FromAttr<'a>>(&self, name: &'static str) -> Result<T> {
        self.optional(name)?
            .ok_or_else(|| Error::new(format!("the attribute {name} is missing")))
    }

    /// An attribute that has a default value, which files are free to leave out.
    pub fn attr_or<T: FromAttr<'a>>(&self, name: &'static str, default: T) -> Result<T> {
        Ok(self.optional(name)?.unwrap_or(default))
    }

    pub fn optional<T: FromAttr<'a>>(&self, name: &'static str) -> Result<Option<T>> {
        self.ignore(&[name]);
        let Some(attr) = self.op.attr(name) else {
            return Ok(None);
        };
        T::from_attr(attr)
            .map(Some)
            .ok_or_else(|| Error::new(format!("{name} = {attr} is not supported")))
    }

    /// The entry of `choices` that a string attribute names. The first is its default.
    pub fn choice<T: Copy>(&self, name: &'static str, choices: &[(&'a str, T)]) -> Result<T> {
        let found = self.attr_or(name, choices[0].0)?;
        match choices.iter().find(|choice| choice.0 == found) {
            Some(choice) => Ok(choice.1),
            None => {
                let supported: Vec<_> = choices.iter().map(|choice| choice.0).collect();
                bail!(
                    "{name} = {found:?} is not supported, only {}",
                    supported.join(", ")
                )
            }
        }
    }

    /// Declares that these attributes cannot change the result.
    pub fn ignore(&self, names: &[&'static str]) {
        self.read.borrow_mut().extend(names);
    }

    /// An attribute that the lowering did not ask for might change the result, so it is an error. Types and
    /// the operand count `N` merely describe the operands.
    pub fn check_all_attributes_read(&self) -> Result<()> {
        let describes_operands = |name: &str, attr: &Attr| match attr {
            Attr::List(items) => {
                !items.is_empty() && items.iter().all(|item| matches!(item, Attr::Type(_)))
            }
            _ => name == "N" || matches!(attr, Attr::Type(_)),
        };
        self.ignore(&[OPSET, ABSENT]);
        let read = self.read.borrow();
        match self
            .op
            .attrs
            .iter()
            .find(|(name, attr)| !read.contains(&&**name) && !describes_operands(name, attr))
        {
            Some((name, attr)) => bail!("the attribute {name} = {attr} is not supported"),
            None => Ok(()),
        }
    }
}

/// A type that an attribute can be read as.
pub(crate) trait FromAttr<'a>: Sized {
    fn from_attr(attr: &'a Attr) -> Option<Self>;
}

macro_rules! from_attr {
    ($($ty:ty: $pattern:pat => $value:expr;)*) => {$(
        impl<'a> FromAttr<'a> for $ty {
            fn from_attr(attr: &'a Attr) -> Option<Self> {
                if let $pattern = attr { $value } else { None }
            }
        }
    )*};
}

from_attr! {
    bool: Attr::Bool(value) => Some(*value);
    i64: Attr::Int(value) => Some(*value);
    i32: Attr::Int(value) => (*value).try_into().ok();
    f32: Attr::Float(value) => Some(*value);
    DType: Attr::Type(dtype) => Some(*dtype);
    &'a Lambda: Attr::Lambda(lambda) => Some(lambda);
    &'a [u8]: Attr::Text(bytes) => Some(&bytes[..]);
    Constant: Attr::Tensor(tensor) => Some(tensor.clone());
    Shape: Attr::Shape(shape) => Some((**shape).clone());
    &'a str: Attr::Text(text) => str::from_utf8(text).ok();
}

impl<'a, T: FromAttr<'a>> FromAttr<'a> for Vec<T> {
    fn from_attr(attr: &'a Attr) -> Option<Self> {
        if let Attr::List(items) = attr {
            items.iter().map(T::from_attr).collect()
        } else {
            None
        }
    }
}
