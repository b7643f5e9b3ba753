//! Finds where the size behind a symbol can be read.

use rustc_hash::FxHashMap;
use tflconv_schema::Dim;

use super::{Function, OpId, RegionId, Value};

#[derive(Clone, Copy)]
pub(crate) enum Size {
    Known(i64),
    /// As that of a tensor on an axis.
    Like(Value, usize),
}

/// The symbols of the tensors that are visible at some point of a function.
#[derive(Default)]
pub(crate) struct VisibleSizes(FxHashMap<u32, Size>);

impl VisibleSizes {
    /// `None` if one of the sizes cannot be had here.
    pub fn of(&self, dims: &[Dim]) -> Option<Vec<Size>> {
        let size = |dim: &Dim| match dim {
            Dim::Known(size) => Some(Size::Known(*size)),
            Dim::Symbol(symbol) => self.0.get(symbol).copied(),
            Dim::Unknown => None,
        };
        dims.iter().map(size).collect()
    }

    /// Shows `visit` each op of `func` with the sizes that are visible just before it.
    pub fn walk(func: &Function, mut visit: impl FnMut(OpId, &Self)) {
        Self::default().region(func, func.body, &mut visit);
    }

    fn region(&mut self, func: &Function, region: RegionId, visit: &mut dyn FnMut(OpId, &Self)) {
        let mut own = Vec::new();
        self.add(func, &func[region].args, &mut own);
        for &op in &func[region].ops {
            visit(op, self);
            for &inner in &func[op].regions {
                self.region(func, inner, visit);
            }
            self.add(func, &func[op].results, &mut own);
        }

        // What the region has defined is not visible after it.
        for symbol in own {
            self.0.remove(&symbol);
        }
    }

    fn add(&mut self, func: &Function, values: &[Value], added: &mut Vec<u32>) {
        for &value in values {
            let dims = func[value]
                .ty
                .tensor()
                .into_iter()
                .flat_map(|ty| ty.shape.iter().flatten());
            for (axis, dim) in dims.enumerate() {
                if let Dim::Symbol(symbol) = *dim {
                    self.0.entry(symbol).or_insert_with(|| {
                        added.push(symbol);
                        Size::Like(value, axis)
                    });
                }
            }
        }
    }
}
