//! Loops and branches. A value has one form on both sides of each boundary.

use tflconv_schema::model::Operator;

use super::{Form, Rewriter, planned};

impl Rewriter<'_> {
    /// Rewrites a condition, body or branch, so that it takes and gives the given forms.
    fn rewrite_region(&mut self, index: usize, arguments: &[Form], results: &[Form]) {
        let mut inner = Rewriter::new(self.others, index, self.store, self.plan, self.options);
        for (position, &form) in arguments.iter().enumerate() {
            inner.set_form(inner.graph.inputs[position], form);
        }
        inner.rewrite_operators();
        for (position, &form) in results.iter().enumerate() {
            inner.graph.outputs[position] = inner.convert(inner.graph.outputs[position], form);
        }
        inner.finish();
    }

    pub(super) fn rewrite_loop(&mut self, operator: &mut Operator, cond: usize, body: usize) {
        let mut forms = Vec::new();
        for (slot, init) in operator.inputs.iter_mut().flatten().enumerate() {
            let choice = self.choice(operator.outputs[slot]);
            let is_invariant = self.others[body].inputs[slot] == self.others[body].outputs[slot];
            let form = if is_invariant {
                self.moved_form(*init, choice.dtype)
            } else {
                planned(choice)
            };
            *init = self.read(*init, form);
            self.set_form(operator.outputs[slot], form);
            forms.push(form);
        }
        self.rewrite_region(cond, &forms, &[None]);
        self.rewrite_region(body, &forms, &forms);
    }

    pub(super) fn rewrite_branch(&mut self, operator: &mut Operator, branches: [usize; 2]) {
        let mut arguments = Vec::new();
        for (position, operand) in operator.inputs.iter_mut().flatten().skip(1).enumerate() {
            let argument = self.others[branches[0]].inputs[position];
            let form = self.moved_form(*operand, self.plan.choices[branches[0]][argument].dtype);
            *operand = self.read(*operand, form);
            arguments.push(form);
        }
        let results: Vec<Form> = operator
            .outputs
            .iter()
            .map(|&result| planned(self.choice(result)))
            .collect();
        operator
            .outputs
            .iter()
            .zip(&results)
            .for_each(|(&result, &form)| self.set_form(result, form));
        branches
            .into_iter()
            .for_each(|branch| self.rewrite_region(branch, &arguments, &results));
    }
}
