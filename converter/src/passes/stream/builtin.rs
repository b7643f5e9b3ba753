//! What is done for every builtin around its rule: its shapes at the probes, and its elements where those are known.

use std::rc::Rc;

use tflconv_schema::{Class, DType, Op};

use super::fact::{AtProbe, Fact, Form, Known, Probed, Recipe, Sizes};
use super::rules::Call;
use super::walk::Walk;
use crate::error::{OrRefuse, Result, bail, ensure};

impl Walk<'_> {
    /// Applies a builtin to operands of any form.
    pub(super) fn builtin(&mut self, op: &Op, operands: &[Fact]) -> Result<Vec<Fact>> {
        if let Some(values) = operands
            .iter()
            .map(Fact::as_whole)
            .collect::<Option<Vec<_>>>()
        {
            let results = self.b.emit_all(op.clone(), &values)?;
            return Ok(results
                .into_iter()
                .map(|value| self.derived(value, operands))
                .collect());
        }

        let with_table = self.with_endless_table(op, operands);
        let operands = with_table.as_deref().unwrap_or(operands);
        let types = self.infer(op, operands)?;
        if op.is(Class::Measures) {
            return Ok(vec![self.measure(op, &operands[0].ty, &types[0])]);
        }
        let known = known_results(op, operands, &types);
        let has_fixed_sizes = types.iter().all(|ty| ty.growing_axes().is_empty());
        if has_fixed_sizes && let Some(facts) = self.size_arithmetic(op, operands, &known) {
            return Ok(facts);
        }

        // Arithmetic on a summary may need the length, as a mean does that is written out.
        let is_sizeless =
            |fact: &Fact| matches!(fact.form, Form::Length(_)) || fact.as_whole().is_some();
        if has_fixed_sizes && operands.iter().all(is_sizeless) {
            let operands = operands
                .iter()
                .map(|fact| self.as_of_now(fact))
                .collect::<Result<Vec<_>>>()?;
            return self.builtin(op, &operands);
        }

        let forms = match self.rule(Call {
            op,
            operands,
            results: &types,
        }) {
            Ok(forms) => forms,
            // A mask or a table of indices need not stream, as its reader can examine it at the probes.
            Err(error) if known.iter().all(Option::is_some) => {
                self.amendment = None;
                vec![Form::Length(error.within(&self.b.origin)); types.len()]
            }
            Err(error) => return Err(error),
        };

        let mut facts = Vec::new();
        for ((form, ty), known) in forms.into_iter().zip(types).zip(known) {
            if let Form::Frames(frames) = form {
                self.require_frames(ty.sizes()[frames.axis] / frames.groups)?;
                ensure!(
                    !ty.sizes().contains(&0),
                    "its frames are empty; if an input has an open size, give it with --input-shape"
                );
            }
            facts.push(Fact { form, ty, known });
        }
        Ok(facts)
    }

    /// The types of a builtin's results in the whole-sequence model.
    fn infer(&mut self, op: &Op, operands: &[Fact]) -> Result<Vec<Probed>> {
        ensure!(
            operands.iter().all(|fact| !fact.ty.shapes.is_empty()),
            "the size of an operand depends on the data"
        );

        let mut results: Vec<(DType, Vec<Sizes>)> = Vec::new();
        for (probe, length) in self.plan.lengths().into_iter().enumerate() {
            let types = match op
                .infer(&AtProbe {
                    op,
                    operands,
                    probe,
                })
                .or_refuse()
            {
                Ok(types) => types,
                Err(error) => {
                    self.ask_for_whole_rows(op, operands)?;
                    bail!(
                        "{} does not take an input of every length; with {length} frames, {error}",
                        op.name()
                    )
                }
            };

            results.resize(types.len(), (DType::F32, Vec::new()));
            for (result, ty) in results.iter_mut().zip(types) {
                let Some(sizes) = ty.sizes() else {
                    bail!(
                        "the size of the result of {} depends on the data",
                        op.name()
                    )
                };
                result.0 = ty.dtype;
                result
                    .1
                    .push(sizes.into_iter().map(|size| size as i64).collect());
            }
        }
        Ok(results
            .into_iter()
            .map(|(dtype, shapes)| Probed {
                dtype,
                shapes: shapes.into(),
            })
            .collect())
    }
}

/// The elements of each result, if those of all operands are known.
fn known_results(op: &Op, operands: &[Fact], types: &[Probed]) -> Vec<Option<Rc<Known>>> {
    let Some(operands) = operands
        .iter()
        .map(|fact| fact.known.clone())
        .collect::<Option<Vec<_>>>()
    else {
        return vec![None; types.len()];
    };
    let recipe = |(result, ty): (usize, &Probed)| Recipe {
        op: op.clone(),
        operands: operands.clone(),
        result,
        ty: ty.clone(),
    };
    types
        .iter()
        .enumerate()
        .map(|result| Some(Known::computed(recipe(result))))
        .collect()
}
