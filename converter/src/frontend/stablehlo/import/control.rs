//! `while` and `case` as regions, and the regions of other ops as lambdas.

use tflconv_schema::{DType, Op, TensorType};

use super::Importer;
use crate::error::{Result, bail, ensure};
use crate::frontend::stablehlo::bytecode::{Block, Operation};
use crate::ir::{Attr, Constant, Function, Kind, Lambda, RegionId, Type, Value, Values};

impl<'a> Importer<'a> {
    pub(super) fn while_loop(
        &mut self,
        op: &'a Operation<'a>,
        inits: &[Value],
        types: Vec<TensorType>,
    ) -> Result<Values> {
        let [cond, body] = &op.regions[..] else {
            bail!("it needs a condition and a body")
        };
        ensure!(
            inits.len() == types.len(),
            "it needs as many results as operands"
        );

        let cond = self.region(&types, 1, |this, arguments| this.block(cond, arguments))?;
        let body = self.region(&types, types.len(), |this, arguments| {
            this.block(body, arguments)
        })?;
        Ok(self.append_with_regions(Kind::While, inits, types, [cond, body]))
    }

    pub(super) fn case(
        &mut self,
        op: &'a Operation<'a>,
        operands: &[Value],
        types: Vec<TensorType>,
    ) -> Result<Values> {
        let (&[index], [_, ..]) = (operands, &op.regions[..]) else {
            bail!("it needs an index and a branch")
        };

        // `lax.cond` makes an index of its condition.
        if let Some((_, [condition])) = self.made_by(index, "convert")
            && self.func[condition].ty == Type::Tensor(TensorType::new(DType::Bool, []))
            && let [otherwise, then] = &op.regions[..]
        {
            let then = self.region(&[], types.len(), |this, _| this.block(then, &[]))?;
            let otherwise = self.region(&[], types.len(), |this, _| this.block(otherwise, &[]))?;
            return Ok(self.append_with_regions(Kind::If, &[condition], types, [then, otherwise]));
        }

        // An index out of range picks the last branch; one that is too high gets there by itself.
        let is_negative = self.is_below(index, 0);
        let operands = [is_negative, self.int(op.regions.len()), index];
        let index = self.append(
            Kind::Tfl(Op::SelectV2),
            &operands,
            [TensorType::new(DType::I32, [])],
        )[0];
        self.choose(index, 0, &op.regions, &types)
    }

    /// A balanced tree of branches, which are numbered from `first`.
    fn choose(
        &mut self,
        index: Value,
        first: usize,
        branches: &'a [Block<'a>],
        types: &[TensorType],
    ) -> Result<Values> {
        if let [only] = branches {
            return self.block(only, &[]);
        }

        let (low, high) = branches.split_at(branches.len() / 2);
        let middle = first + low.len();
        let is_low = self.is_below(index, middle);
        let then = self.region(&[], types.len(), |this, _| {
            this.choose(index, first, low, types)
        })?;
        let otherwise = self.region(&[], types.len(), |this, _| {
            this.choose(index, middle, high, types)
        })?;
        Ok(self.append_with_regions(Kind::If, &[is_low], types.to_vec(), [then, otherwise]))
    }

    fn int(&mut self, value: usize) -> Value {
        self.func
            .add_constant(Constant::from_integers(DType::I32, &[], [value as i64]))
    }

    fn is_below(&mut self, index: Value, bound: usize) -> Value {
        let operands = [index, self.int(bound)];
        self.append(
            Kind::Tfl(Op::Less),
            &operands,
            [TensorType::new(DType::Bool, [])],
        )[0]
    }

    fn region(
        &mut self,
        arguments: &[TensorType],
        yield_count: usize,
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<Values>,
    ) -> Result<RegionId> {
        let region = self.func.add_region();
        let arguments = arguments
            .iter()
            .map(|ty| self.func.add_argument(region, ty.clone().into()));
        let arguments: Values = arguments.collect();

        let outer = std::mem::replace(&mut self.region, region);
        self.depth += 1;
        let yields = fill(self, &arguments);
        self.depth -= 1;
        self.region = outer;

        let yields = yields?;
        ensure!(
            yields.len() == yield_count,
            "a region returns {} values, and not {yield_count}",
            yields.len()
        );
        self.func[region].yields = yields.into_vec();
        Ok(region)
    }

    fn append_with_regions(
        &mut self,
        kind: Kind,
        operands: &[Value],
        types: Vec<TensorType>,
        regions: [RegionId; 2],
    ) -> Values {
        let results = self.append(kind, operands, types);
        let op = *self.func[self.region]
            .ops
            .last()
            .expect("an op was just added");
        self.func[op].regions = regions.into();
        results
    }

    /// A block as a function of its own, which can read only constants from outside.
    pub(super) fn lambda(&mut self, block: &'a Block<'a>) -> Result<Attr> {
        let mut lambda = Function::default();
        let body = lambda.body;
        let mut arguments = Values::new();
        for &(_, ty) in &block.arguments {
            arguments.push(lambda.add_argument(body, self.code.tensor_type(ty)?.into()));
        }

        // The importer writes to the lambda for a while.
        std::mem::swap(self.func, &mut lambda);
        let outer_region = std::mem::replace(&mut self.region, body);
        let outer_values = std::mem::take(&mut self.frame.values);
        let yields = self.block(block, &arguments);
        self.frame.values = outer_values;
        self.region = outer_region;
        std::mem::swap(self.func, &mut lambda);

        lambda[body].yields = yields?.into_vec();
        Ok(Attr::Lambda(Lambda::new(lambda)))
    }
}
