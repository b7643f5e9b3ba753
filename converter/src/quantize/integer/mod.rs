//! Carries out a [`Plan`]: gives each result its grid, and converts each operand to the form that its reader takes.

mod control;
mod ends;
mod products;

use rustc_hash::FxHashMap;
use tflconv_schema::model::{Model, Operator, Subgraph};
use tflconv_schema::{DType, Op};

use super::edit::{Store, add_like, layer_name, push_unary};
use super::grid::{Grid, Span};
use super::kernels::{Kernel, fixed_grid, least_scale};
use super::plan::{Choice, Plan};
use super::weights::{Layout, on_grid};
use crate::Options;
use crate::ir::Constant;

/// How a tensor's values are stored: on a grid, or as they were in the float model.
type Form = Option<Grid>;

pub(super) fn to_integers(model: &mut Model, store: &mut Store, plan: &Plan, options: &Options) {
    let mut entries: Vec<usize> = model
        .signatures
        .iter()
        .map(|signature| signature.subgraph)
        .collect();
    entries.sort_unstable();
    entries.dedup();
    let calls = entries
        .iter()
        .flat_map(|&entry| &model.subgraphs[entry].operators);
    let initialiser = calls.into_iter().find_map(|operator| match operator.op {
        Op::CallOnce { subgraph } => Some(subgraph as usize),
        _ => None,
    });
    for entry in entries.into_iter().chain(initialiser) {
        let mut rewriter = Rewriter::new(&mut model.subgraphs, entry, store, plan, options);
        rewriter.take_inputs();
        rewriter.rewrite_operators();
        rewriter.give_outputs();
        rewriter.finish();
    }
}

/// Rewrites one subgraph, which it holds apart from the others meanwhile.
struct Rewriter<'a> {
    graph: Subgraph,
    index: usize,
    others: &'a mut [Subgraph],
    store: &'a mut Store,
    plan: &'a Plan,
    options: &'a Options,
    /// How many operators and outputs read each tensor.
    readers: Vec<usize>,
    /// The other forms that a tensor has been converted to.
    conversions: FxHashMap<usize, Vec<(Form, usize)>>,
    /// The bytes that stand for constant weights.
    weights: FxHashMap<(usize, Layout), usize>,
    /// The form of the variable behind each handle.
    variables: FxHashMap<usize, Form>,
}

fn planned(choice: &Choice) -> Form {
    choice.dtype.map(|dtype| Grid::covering(choice.span, dtype))
}

impl<'a> Rewriter<'a> {
    fn new(
        all: &'a mut [Subgraph],
        index: usize,
        store: &'a mut Store,
        plan: &'a Plan,
        options: &'a Options,
    ) -> Self {
        let graph = std::mem::take(&mut all[index]);
        let mut readers = vec![0; graph.tensors.len()];
        let operands = graph
            .operators
            .iter()
            .flat_map(|operator| operator.inputs.iter().flatten());
        operands
            .chain(&graph.outputs)
            .for_each(|&tensor| readers[tensor] += 1);
        Self {
            graph,
            index,
            others: all,
            store,
            plan,
            options,
            readers,
            conversions: FxHashMap::default(),
            weights: FxHashMap::default(),
            variables: FxHashMap::default(),
        }
    }

    fn finish(self) {
        self.others[self.index] = self.graph;
    }

    fn choice(&self, tensor: usize) -> &'a Choice {
        &self.plan.choices[self.index][tensor]
    }

    fn form(&self, tensor: usize) -> Form {
        let tensor = &self.graph.tensors[tensor];
        Some(Grid::of(tensor.dtype, tensor.quantization.as_ref()?))
    }

    fn set_form(&mut self, tensor: usize, form: Form) {
        if let Some(grid) = form {
            self.graph.tensors[tensor].dtype = grid.dtype;
            self.graph.tensors[tensor].quantization = Some(grid.quantization());
        }
    }

    /// Whether the tensor was an `f32` in the float model.
    fn is_real(&self, tensor: usize) -> bool {
        self.graph.tensors[tensor].dtype == DType::F32 || self.form(tensor).is_some()
    }

    /// A grid of `dtype` for a tensor: the one that it has, if that will do.
    fn grid_in(&self, tensor: usize, dtype: DType) -> Grid {
        match self.form(tensor) {
            Some(grid) if grid.dtype == dtype => grid,
            Some(grid) if grid.dtype == DType::I8 && grid.zero == 0 => Grid { dtype, ..grid },
            _ => Grid::covering(self.choice(tensor).span, dtype),
        }
    }

    /// The form in which a move of at most `dtype` takes its only operand. Widening would gain nothing.
    fn moved_form(&self, tensor: usize, dtype: Option<DType>) -> Form {
        let narrow = self.form(tensor).filter(|grid| grid.dtype == DType::I8);
        dtype.map(|dtype| narrow.unwrap_or_else(|| self.grid_in(tensor, dtype)))
    }

    /// The tensor in `form`, converted at most once.
    fn read(&mut self, tensor: usize, form: Form) -> usize {
        let mut known = self.conversions.get(&tensor).into_iter().flatten();
        if let Some(&(_, converted)) = known.find(|conversion| conversion.0 == form) {
            return converted;
        }
        let converted = self.convert(tensor, form);
        self.conversions
            .entry(tensor)
            .or_default()
            .push((form, converted));
        converted
    }

    /// As [`Rewriter::read`], for places where LiteRT cannot have one tensor twice.
    fn convert(&mut self, tensor: usize, form: Form) -> usize {
        if self.form(tensor) == form {
            return tensor;
        }
        if let (true, Some(grid)) = (self.choice(tensor).is_constant, form) {
            let stored = on_grid(&self.data(tensor), grid);
            return self.store.add(&mut self.graph, tensor, stored);
        }
        let converted = add_like(&mut self.graph, tensor);
        self.convert_into(tensor, converted, form);
        converted
    }

    fn convert_into(&mut self, tensor: usize, result: usize, form: Form) {
        self.set_form(result, form);
        if let (Some(from), Some(to)) = (self.form(tensor), form)
            && (from.dtype, to.dtype) == (DType::I8, DType::I16)
        {
            return self.widen(tensor, from, result, to);
        }
        push_unary(
            &mut self.graph,
            form.map_or(Op::Dequantize, |grid| Op::Quantize { to: grid.dtype }),
            tensor,
            result,
        );
    }

    /// TensorFlow 2.21 has no QUANTIZE from 8 to 16 bits. CAST keeps the integers, and ADD takes the zero point off.
    fn widen(&mut self, tensor: usize, from: Grid, result: usize, to: Grid) {
        let same_steps = Grid {
            dtype: DType::I16,
            zero: 0,
            ..from
        };
        if from.zero == 0 && to == same_steps {
            return push_unary(&mut self.graph, Op::Cast { to: DType::I16 }, tensor, result);
        }
        let shifted = add_like(&mut self.graph, tensor);
        self.set_form(shifted, Some(same_steps));
        push_unary(
            &mut self.graph,
            Op::Cast { to: DType::I16 },
            tensor,
            shifted,
        );
        let offset = Constant::from_floats(
            DType::F32,
            &[],
            [f64::from(-from.zero) * f64::from(from.scale)],
        );
        let offset = self
            .store
            .add(&mut self.graph, tensor, on_grid(&offset, same_steps));
        self.graph.operators.push(Operator::new(
            Op::ADD,
            vec![Some(shifted), Some(offset)],
            vec![result],
        ));
    }

    fn data(&self, constant: usize) -> Constant {
        let tensor = &self.graph.tensors[constant];
        self.store
            .data(tensor)
            .unwrap_or_else(|| Constant::from_floats(DType::F32, &tensor.shape, []))
    }

    fn rewrite_operators(&mut self) {
        for mut operator in std::mem::take(&mut self.graph.operators) {
            let dtype = operator
                .outputs
                .first()
                .and_then(|&result| self.choice(result).dtype);
            match (
                &operator.op,
                Kernel::of(&operator.op, self.options.target),
                dtype,
            ) {
                (Op::Quantize { .. }, ..) => {}
                (
                    &Op::While {
                        cond_subgraph,
                        body_subgraph,
                    },
                    ..,
                ) => {
                    self.rewrite_loop(
                        &mut operator,
                        cond_subgraph as usize,
                        body_subgraph as usize,
                    );
                }
                (
                    &Op::If {
                        then_subgraph,
                        else_subgraph,
                    },
                    ..,
                ) => {
                    self.rewrite_branch(
                        &mut operator,
                        [then_subgraph as usize, else_subgraph as usize],
                    );
                }
                (Op::VarHandle { name, .. }, ..) => {
                    self.variables.insert(
                        operator.outputs[0],
                        self.plan.variables.get(name).and_then(planned),
                    );
                }
                (Op::ReadVariable | Op::AssignVariable, ..) => {
                    let form = operator.inputs[0].and_then(|handle| self.variables[&handle]);
                    self.on_one_grid(&mut operator, form);
                }
                (_, Kernel::Shape, _) => {}
                (_, Kernel::Search, _) => {
                    let form = operator.inputs[0].and_then(|x| self.form(x));
                    self.on_one_grid(&mut operator, form.filter(|grid| grid.dtype == DType::I8));
                }
                (_, Kernel::Rounding, _) => {
                    self.round(&operator);
                    continue;
                }
                (_, Kernel::Float, _) | (_, _, None) => self.on_one_grid(&mut operator, None),
                (_, Kernel::Product(product), Some(dtype)) => {
                    self.multiply(&mut operator, product, dtype)
                }
                (_, Kernel::Move { .. }, Some(dtype)) => self.rewrite_move(&mut operator, dtype),
                (_, Kernel::Arithmetic { .. } | Kernel::Steep, Some(dtype)) => {
                    self.compute(&mut operator, dtype)
                }
            }
            self.graph.operators.push(operator);
        }
    }

    fn real_operands(&self, operator: &Operator) -> Vec<usize> {
        operator
            .inputs
            .iter()
            .flatten()
            .copied()
            .filter(|&tensor| self.is_real(tensor))
            .collect()
    }

    fn on_one_grid(&mut self, operator: &mut Operator, form: Form) {
        for operand in operator.inputs.iter_mut().flatten() {
            if self.is_real(*operand) {
                *operand = self.read(*operand, form);
            }
        }
        for &result in &operator.outputs {
            self.set_form(result, form.filter(|_| self.is_real(result)));
        }
    }

    fn rewrite_move(&mut self, operator: &mut Operator, dtype: DType) {
        let form = match (&operator.op, &self.real_operands(operator)[..]) {
            (Op::Gather { .. }, &[table])
                if self.choice(table).is_constant && dtype == DType::I8 =>
            {
                let bytes = self.constant_weights(operator, table, None, &[]);
                operator.inputs[0] = Some(bytes);
                return self.set_form(operator.outputs[0], self.form(bytes));
            }
            (_, &[operand]) if !self.choice(operand).is_constant => {
                self.moved_form(operand, Some(dtype))
            }
            _ => planned(self.choice(operator.outputs[0])),
        };
        self.on_one_grid(operator, form);
    }

    fn compute(&mut self, operator: &mut Operator, dtype: DType) {
        let grids: Vec<Grid> = self
            .real_operands(operator)
            .into_iter()
            .map(|x| self.grid_in(x, dtype))
            .collect();
        // The real operands come first.
        for (operand, &grid) in operator.inputs.iter_mut().flatten().zip(&grids) {
            *operand = self.read(*operand, Some(grid));
        }
        let finest = || {
            self.grid_in(operator.outputs[0], dtype)
                .at_least(least_scale(&operator.op, &grids))
        };
        self.give_result(
            operator,
            fixed_grid(&operator.op, dtype).unwrap_or_else(finest),
        );
    }

    fn give_result(&mut self, operator: &Operator, grid: Grid) {
        let result = operator.outputs[0];
        self.store.lose(
            layer_name(&self.graph, operator),
            grid.loss(self.choice(result).span),
        );
        self.set_form(result, Some(grid));
    }

    /// FAKE_QUANT becomes a real one, or nothing if the operator before it has rounded to that grid.
    fn round(&mut self, operator: &Operator) {
        let (Op::FakeQuant { min, max, .. }, &[Some(x)], &[result]) =
            (&operator.op, &operator.inputs[..], &operator.outputs[..])
        else {
            unreachable!("only FAKE_QUANT rounds")
        };
        let form = Some(Grid::covering(Span::between(*min, *max), DType::I8));
        let is_rounded = self.form(x) == form && self.readers[x] == 1;
        match self
            .graph
            .operators
            .iter_mut()
            .rfind(|producer| is_rounded && producer.outputs == [x])
        {
            Some(producer) => {
                producer.outputs[0] = result;
                self.set_form(result, form);
            }
            None => self.convert_into(x, result, form),
        }
    }
}
