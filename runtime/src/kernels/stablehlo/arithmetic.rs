//! Functions of two elements, which stand alone or are the body of a scatter or a reduction.

use tflconv_schema::model::{Model, Tensor};
use tflconv_schema::{Activation, DType, Op};

use crate::error::{Result, ensure, error};
use crate::kernels::elementwise::{self, Function, Word};
use crate::kernels::{Declared, ForeignKernel, Kernel, Node, select};
use crate::program::declared;
use crate::tensor::{Layout, element_size};

pub(super) enum Combiner {
    Builtin(Op),
    Bits(Bits),
}

#[derive(Clone, Copy)]
pub(super) enum Bits {
    And,
    Or,
    ShiftLeft,
}

/// A body may hold either spelling of an operator.
fn named(name: &str) -> Option<Combiner> {
    Some(match name {
        "STABLEHLO_ADD" | "ADD" => Combiner::Builtin(Op::ADD),
        "STABLEHLO_MULTIPLY" | "MUL" => Combiner::Builtin(Op::MUL),
        "STABLEHLO_MAXIMUM" | "MAXIMUM" => Combiner::Builtin(Op::Maximum),
        "STABLEHLO_MINIMUM" | "MINIMUM" => Combiner::Builtin(Op::Minimum),
        "STABLEHLO_AND" | "LOGICAL_AND" => Combiner::Bits(Bits::And),
        "STABLEHLO_OR" | "LOGICAL_OR" => Combiner::Bits(Bits::Or),
        "STABLEHLO_SHIFT_LEFT" => Combiner::Bits(Bits::ShiftLeft),
        _ => return None,
    })
}

pub(super) fn is_elementwise(name: &str) -> bool {
    named(name).is_some()
}

impl Combiner {
    /// The operator `name`, on the elements of `result`.
    pub fn new(name: &str, result: &Tensor) -> Result<Self> {
        let dtype = result.dtype;
        ensure!(
            declared(result).quantization.is_none(),
            Unsupported,
            "this quantized form is not supported"
        );

        match named(name) {
            // On booleans, StableHLO's sum is a disjunction and its product a conjunction.
            Some(Self::Builtin(Op::ADD)) if dtype == DType::Bool => Ok(Self::Bits(Bits::Or)),
            Some(Self::Builtin(Op::MUL)) if dtype == DType::Bool => Ok(Self::Bits(Bits::And)),
            Some(Self::Builtin(op)) => {
                select(&op, &[Some(Declared::plain(dtype)); 2])?;
                Ok(Self::Builtin(op))
            }
            Some(Self::Bits(Bits::ShiftLeft)) if !dtype.is_integer() => {
                Err(error!(Unsupported, "it cannot shift {dtype}"))
            }
            Some(bits) if dtype.is_integer() || dtype == DType::Bool => Ok(bits),
            _ => Err(error!(Unsupported, "{name} cannot combine {dtype}")),
        }
    }

    /// What the subgraph `body` does with an old and a new element, or `None` if it gives the new one.
    pub fn of_body(model: &Model, body: i32, result: &Tensor) -> Result<Option<Self>> {
        let Some(graph) = model.subgraphs.get(body as usize) else {
            return Err(error!(
                InvalidModel,
                "it calls a subgraph that does not exist"
            ));
        };

        match (&graph.inputs[..], &graph.operators[..]) {
            (&[_, new], []) if graph.outputs == [new] => return Ok(None),
            (&[old, new], [operator]) if operator.outputs == graph.outputs => {
                let name = operator.name();
                let [old, new] = [Some(old), Some(new)];
                let commutes = name != "STABLEHLO_SHIFT_LEFT";
                let takes_both =
                    operator.inputs == [old, new] || commutes && operator.inputs == [new, old];
                if takes_both && matches!(operator.op.activation(), None | Some(Activation::None)) {
                    return Self::new(&name, result).map(Some);
                }
            }
            _ => {}
        }
        Err(error!(
            Unsupported,
            "its body is more than one operator on its two arguments"
        ))
    }

    /// The function on the elements of operand 0.
    pub fn function(&self, node: &Node) -> Result<Box<dyn Function>> {
        let dtype = node.dtype(0);
        match self {
            Self::Builtin(op) => elementwise::function(op, dtype, node.resources.simd),
            &Self::Bits(bits) => Ok(Box::new(Bitwise {
                bits,
                size: element_size(dtype),
            })),
        }
    }
}

impl ForeignKernel for Combiner {
    fn name(&self) -> &'static str {
        "(StableHLO elementwise)"
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        ensure!(
            node.shape(0) == node.shape(1),
            Operator,
            "its operands differ in shape"
        );
        node.results
            .push(Layout::new(node.dtype(0), node.shape(0))?);

        let function = self.function(node)?;
        Kernel::of(move |x, y| function.apply([x.bytes(0), x.bytes(1), &[]], y))
    }
}

/// On integers of `size` bytes.
struct Bitwise {
    bits: Bits,
    size: usize,
}

impl Function for Bitwise {
    fn apply(&self, [a, b, _]: [&[u8]; 3], y: &mut [u8]) -> Result {
        let pairs = a.chunks_exact(self.size).zip(b.chunks_exact(self.size));
        for (y, (a, b)) in y.chunks_exact_mut(self.size).zip(pairs) {
            y.copy_from_slice(a);
            combine(self, y, b)?;
        }
        Ok(())
    }

    fn apply_once(&self, a: Word, b: Word, _: Word, y: &mut Word) -> Result {
        *y = match self.bits {
            Bits::And => a & b,
            Bits::Or => a | b,
            Bits::ShiftLeft if b < Word::BITS.into() => a << b,
            Bits::ShiftLeft => 0,
        };
        Ok(())
    }
}

/// Replaces the element `old` with the function of it and `new`. Each fits a word.
pub(super) fn combine(function: &dyn Function, old: &mut [u8], new: &[u8]) -> Result {
    let word = |element: &[u8]| {
        element
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | Word::from(byte))
    };

    let mut result = 0;
    function.apply_once(word(old), word(new), 0, &mut result)?;
    old.copy_from_slice(&result.to_le_bytes()[..old.len()]);
    Ok(())
}

/// Whether the index of a STABLEHLO_CASE is below this. A negative one is not: it picks the last branch.
pub(crate) struct IsBelow(pub usize);

impl ForeignKernel for IsBelow {
    fn name(&self) -> &'static str {
        "STABLEHLO_CASE"
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        ensure!(node.count(0) == 1, Operator, "its index must be a scalar");
        node.results.push(Layout::new(DType::Bool, &[])?);

        let limit = self.0;
        Kernel::of(move |x, y: &mut [u8]| {
            y[0] = u8::from((x.get::<u32>(0)[0] as usize) < limit);
            Ok(())
        })
    }
}
