//! The text of constants, types and attributes, in both directions.

use std::fmt::{self, Display};
use std::sync::Arc;

use tflconv_schema::model::QuantParams;
use tflconv_schema::{DType, Dim, Shape, TensorType};

use super::lexer::{Lexer, is_word_byte};
use crate::error::Result;
use crate::ir::{Attr, Constant, Lambda, ListType, Type};

/// Items with commas between.
pub(super) fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", text.as_ref().escape_ascii())
}

pub(super) fn symbol(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(is_word_byte);
    if is_word {
        format!("@{name}")
    } else {
        format!("@{}", quoted(name))
    }
}

impl Constant {
    /// The text of each element, or of each part of a complex one.
    pub fn element_texts(&self) -> Vec<String> {
        let floats = || self.floats().into_iter().flatten();
        match (self.dtype(), self.integers()) {
            (DType::String, _) => self.strings().into_iter().flatten().map(quoted).collect(),
            (DType::I4, _) => self.nibbles().iter().map(i8::to_string).collect(),
            (DType::Bool, Some(values)) => values
                .iter()
                .map(|&value| (value != 0).to_string())
                .collect(),
            (_, Some(values)) => values.iter().map(i64::to_string).collect(),
            (DType::F64 | DType::C128, _) => floats().map(|value| format!("{value:?}")).collect(),
            _ => floats()
                .map(|value| format!("{:?}", value as f32))
                .collect(),
        }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let elements = self.splat().as_ref().unwrap_or(self).element_texts();
        write!(f, "{}({})", self.ty(), listed(elements))
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Bool(value) => value.fmt(f),
            Self::Text(text) => quoted(text).fmt(f),
            Self::Type(dtype) => dtype.fmt(f),
            Self::Shape(shape) => match &**shape {
                Some(dims) => write!(f, "shape[{}]", listed(dims).replace(' ', "")),
                None => f.write_str("shape[*]"),
            },
            Self::Tensor(constant) => constant.fmt(f),
            Self::Function(name) => symbol(name).fmt(f),
            Self::List(items) => write!(f, "[{}]", listed(items)),
            Self::Lambda(Lambda(func)) => {
                let ops = func[func.body]
                    .ops
                    .iter()
                    .filter_map(|&op| func[op].kind.as_source());
                let names: Vec<&str> = ops.map(|op| &*op.name).collect();
                write!(f, "opaque {}", quoted(&*names.join(" ")))
            }
            Self::Opaque(what) => write!(f, "opaque {}", quoted(&**what)),
        }
    }
}

impl Lexer<'_> {
    fn dim(&mut self) -> Result<Dim> {
        let token = self.take()?;
        let dim = match token.strip_prefix('?') {
            Some("") => Some(Dim::Unknown),
            Some(symbol) => symbol.parse().ok().map(Dim::Symbol),
            None => token
                .parse::<u32>()
                .ok()
                .map(|size| Dim::Known(size.into())),
        };
        dim.ok_or_else(|| self.error(format_args!("expected a size, found {token}")))
    }

    /// The rest of a shape, after its opening bracket.
    fn dims(&mut self) -> Result<Shape> {
        if self.eat("*") {
            self.expect("]").map(|()| None)
        } else {
            Ok(Some(self.until("]", Self::dim)?.into()))
        }
    }

    fn shape(&mut self) -> Result<Shape> {
        if self.eat("[") {
            self.dims()
        } else {
            Ok(Some(Default::default()))
        }
    }

    pub fn tensor_type(&mut self) -> Result<TensorType> {
        Ok(TensorType {
            dtype: self.parsed("an element type")?,
            shape: self.shape()?,
        })
    }

    pub fn ty(&mut self) -> Result<Type> {
        if self.eat("refused") {
            return Ok(Type::Refused);
        }
        if !self.eat("list") {
            let tensor = self.tensor_type()?;
            return Ok(match self.quant_params()? {
                Some(params) => Type::Quantized(tensor, params),
                None => Type::Tensor(tensor),
            });
        }

        self.expect("<")?;
        let length = self.dim()?;
        let dtype = self.parsed("an element type")?;
        let element = match self.eat("[") {
            true if self.eat("unset") => self.expect("]").map(|()| None)?,
            true => Some(self.dims()?),
            false => Some(Some(Default::default())),
        };
        self.expect(">")?;
        Ok(Type::List(ListType {
            dtype,
            length,
            element,
        }))
    }

    fn quant_params(&mut self) -> Result<Option<Arc<QuantParams>>> {
        if !self.eat("<") {
            return Ok(None);
        }

        let block = if self.eat("block") {
            Some(self.parsed("the size of a block")?)
        } else {
            None
        };
        let axis = if self.eat("axis") {
            self.parsed("an axis")?
        } else {
            0
        };
        let pairs = self.until(">", |lexer| {
            let scale: f32 = lexer.parsed("a scale")?;
            lexer.expect(":")?;
            Ok((scale, lexer.parsed::<i64>("a zero point")?))
        })?;
        let (scales, mut zero_points): (_, Vec<_>) = pairs.into_iter().unzip();
        if block.is_some() {
            zero_points.dedup();
        }
        Ok(Some(Arc::new(QuantParams {
            scales,
            zero_points,
            axis,
            block,
        })))
    }

    pub fn constant(&mut self) -> Result<Constant> {
        let ty = self.tensor_type()?;
        let quant_params = self.quant_params()?;
        Ok(self.elements(ty)?.with_quant_params(quant_params))
    }

    fn elements(&mut self, ty: TensorType) -> Result<Constant> {
        let dtype = ty.dtype;
        let sizes = ty
            .sizes()
            .ok_or_else(|| self.error("a constant needs a known shape"))?;
        self.expect("(")?;
        if dtype == DType::I4 {
            let levels = self.until(")", |lexer| lexer.parsed("an integer"))?;
            return Constant::from_nibbles(&sizes, &levels).map_err(|error| self.error(error));
        }
        let flat = self.vector_of(dtype)?;

        // A single element fills the tensor.
        let whole = if flat.count() == 1 {
            flat.repeated(&sizes)
        } else {
            Constant::from_bytes(dtype, &sizes, flat.bytes())
        };
        whole.map_err(|error| self.error(error))
    }

    /// The elements up to the closing parenthesis.
    fn vector_of(&mut self, dtype: DType) -> Result<Constant> {
        if dtype == DType::String {
            let strings = self.until(")", Self::bytes)?;
            return Constant::from_strings(&[strings.len()], &strings);
        }
        if dtype == DType::Bool {
            let values = self.until(")", |lexer| lexer.parsed::<bool>("true or false"))?;
            return Ok(Constant::from_integers(
                dtype,
                &[values.len()],
                values.into_iter().map(i64::from),
            ));
        }
        if dtype.is_integer() {
            let values = self.until(")", |lexer| lexer.parsed("an integer"))?;
            return Ok(Constant::from_integers(dtype, &[values.len()], values));
        }

        let values: Vec<f64> = self.until(")", |lexer| lexer.parsed("a number"))?;
        let parts = if dtype.is_complex() { 2 } else { 1 };
        if dtype.size().is_none() || !values.len().is_multiple_of(parts) {
            return Err(self.error(format_args!("these are no elements of {dtype}")));
        }
        Ok(Constant::from_floats(
            dtype,
            &[values.len() / parts],
            values,
        ))
    }

    pub fn attr(&mut self) -> Result<Attr> {
        if self.eat("[") {
            self.until("]", Self::single_attr).map(Attr::List)
        } else {
            self.single_attr()
        }
    }

    fn single_attr(&mut self) -> Result<Attr> {
        let token = self.peek();
        Ok(match token {
            "@" => Attr::Function(self.symbol()?.into()),
            "true" | "false" => Attr::Bool(self.parsed("a bool")?),
            _ if self.eat("shape") => Attr::Shape(Box::new(self.shape()?)),
            _ if self.eat("opaque") => Attr::Opaque(self.string()?.into()),
            _ if token.starts_with('"') => Attr::Text(self.bytes()?.into()),
            _ if token.parse::<i64>().is_ok() => Attr::Int(self.parsed("an integer")?),
            _ if token.parse::<f32>().is_ok() => Attr::Float(self.parsed("a number")?),
            _ => match self.tensor_type()? {
                ty if self.peek() == "(" => Attr::Tensor(self.elements(ty)?),
                ty => Attr::Type(ty.dtype),
            },
        })
    }
}
