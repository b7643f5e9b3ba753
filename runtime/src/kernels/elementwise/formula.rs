//! Several elementwise operators as one.

use smallvec::SmallVec;
use tflconv_schema::{Activation, Op};

use super::tiles::Pass;
use super::{Function, activation, function};
use crate::error::Result;
use crate::kernels::{Kernel, Node, Operand};
use crate::simd::Simd;
use crate::tensor::{Layout, element_size};

/// Variables are numbered: first the operands, then the result of each term.
pub(crate) type Variables = SmallVec<[usize; 3]>;

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub op: Op,
    pub arguments: Variables,
    /// Stands in for the function of `op`.
    #[cfg(feature = "quantized")]
    conversion: Option<crate::kernels::Conversion>,
}

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub(super) operands: usize,
    pub(super) terms: Vec<Term>,
    /// Distinct variables, none of them an operand.
    pub results: Variables,
}

impl Formula {
    pub fn new(operands: usize) -> Self {
        Self {
            operands,
            terms: Vec::new(),
            results: Variables::new(),
        }
    }

    /// Adds an operator, and returns the variable of its result.
    pub fn push(&mut self, op: &Op, arguments: Variables) -> usize {
        let mut op = op.clone();
        if op == Op::AddN && arguments.len() > 2 {
            let add = |sum, &next| self.push(&Op::ADD, Variables::from_slice(&[sum, next]));
            return arguments[1..].iter().fold(arguments[0], add);
        }

        // A fused activation becomes a term of its own.
        let fused = op
            .activation_mut()
            .and_then(|fused| activation(std::mem::replace(fused, Activation::None)));
        self.terms.push(Term {
            op,
            arguments,
            #[cfg(feature = "quantized")]
            conversion: None,
        });

        let result = self.operands + self.terms.len() - 1;
        match fused {
            Some(op) => self.push(&op, Variables::from_slice(&[result])),
            None => result,
        }
    }

    /// Adds a conversion, and returns the variable of its result.
    #[cfg(feature = "quantized")]
    pub fn convert(&mut self, conversion: crate::kernels::Conversion, argument: usize) -> usize {
        let arguments = Variables::from_slice(&[argument]);
        self.terms.push(Term {
            op: conversion.op(),
            arguments,
            conversion: Some(conversion),
        });
        self.operands + self.terms.len() - 1
    }

    /// The kernel for the operands of `node`, whose results it sets.
    pub fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let layouts = self.layouts(node)?;
        node.results = self
            .results
            .iter()
            .map(|&result| layouts[result].clone())
            .collect();
        self.compile(node, &layouts)
    }

    pub(super) fn kernel(&self, node: &Node) -> Result<Kernel> {
        self.compile(node, &self.layouts(node)?)
    }

    /// The layout of each variable.
    fn layouts(&self, node: &Node) -> Result<Vec<Layout>> {
        let mut layouts = Vec::with_capacity(self.operands + self.terms.len());
        layouts.extend(node.operands.iter().flatten().map(|x| Layout {
            dtype: x.dtype,
            shape: x.shape.into(),
        }));

        for Term { op, arguments, .. } in &self.terms {
            let operand = |&variable: &usize| {
                Some(Operand::plain(
                    layouts[variable].dtype,
                    &layouts[variable].shape,
                    &[],
                ))
            };
            let operands: SmallVec<[_; 3]> = arguments.iter().map(operand).collect();
            let mut term = Node::new(op, &operands, node.resources);
            term.infer(&[]).map_err(|error| {
                if self.terms.len() > 1 {
                    error.within(&op.name())
                } else {
                    error
                }
            })?;

            let layout = term.results.remove(0);
            drop(term);
            drop(operands);
            layouts.push(layout);
        }
        Ok(layouts)
    }

    fn compile(&self, node: &Node, layouts: &[Layout]) -> Result<Kernel> {
        let is_word = |layout: &Layout| layout.count() == 1 && element_size(layout.dtype) <= 8;
        if let [term] = &self.terms[..]
            && layouts.iter().all(is_word)
        {
            return term.function(layouts, None).map(Kernel::Scalar);
        }
        // Results of one shape share a pass. Nearly always, that is all of them.
        let mut passes = Vec::<Pass>::new();
        let shapes = || self.results.iter().map(|&result| &layouts[result].shape);
        for (index, shape) in shapes().enumerate() {
            if !shape.contains(&0) && shapes().take(index).all(|earlier| earlier != shape) {
                passes.push(Pass::new(self, layouts, shape, node)?);
            }
        }
        Kernel::of_many(move |x, y| {
            for pass in &mut passes {
                pass.run(x, y)?;
            }
            Ok(())
        })
    }
}

impl Term {
    pub fn function(&self, layouts: &[Layout], simd: Option<Simd>) -> Result<Box<dyn Function>> {
        #[cfg(feature = "quantized")]
        if let Some(conversion) = &self.conversion {
            return conversion.function(simd);
        }
        // A selection has its condition first.
        function(
            &self.op,
            layouts[self.arguments[self.arguments.len() - 1]].dtype,
            simd,
        )
    }
}
