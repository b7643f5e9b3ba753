//! Turns slices that cut a tensor into equal parts into one SPLIT, as the gates of a recurrent cell often are.

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op};

use crate::ir::{Constant, Function, Kind, OpId, Replacements, Value};

/// A tensor that is cut on an axis into a number of parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cut {
    x: Value,
    axis: usize,
    count: usize,
}

/// The cut of which `op` takes one part, and the position of that part.
fn part_of_cut(func: &Function, op: OpId) -> Option<(Cut, usize)> {
    let (Op::Slice, &[x, begin, _]) = func.builtin(*func[op].results.first()?)? else {
        return None;
    };
    let dims = |value: Value| func[value].ty.tensor()?.shape.as_ref();
    let whole = dims(x)?;
    let part = dims(func[op].results[0])?;
    let begin = func.constant(begin)?.integers()?;
    let mut axes = (0..whole.len()).filter(|&axis| whole[axis] != part[axis]);
    let (Some(axis), None) = (axes.next(), axes.next()) else {
        return None;
    };
    let size = whole[axis].known()?;
    let length = part[axis].known().filter(|&length| length > 0)?;
    let is_even =
        size % length == 0 && begin[axis] % length == 0 && (0..size).contains(&begin[axis]);
    is_even.then(|| {
        (
            Cut {
                x,
                axis,
                count: (size / length) as usize,
            },
            (begin[axis] / length) as usize,
        )
    })
}

pub(super) fn merge_slices(func: &mut Function) {
    let mut replacements = Replacements::default();
    for region in func.regions_in(func.body) {
        let mut taken = FxHashMap::<Cut, Vec<usize>>::default();
        for (cut, position) in func[region]
            .ops
            .iter()
            .filter_map(|&op| part_of_cut(func, op))
        {
            taken.entry(cut).or_default().push(position);
        }
        taken.retain(|cut, positions| {
            positions.sort_unstable();
            positions.iter().copied().eq(0..cut.count)
        });
        let mut splits = FxHashMap::default();
        for op in std::mem::take(&mut func[region].ops) {
            let Some((cut, position)) =
                part_of_cut(func, op).filter(|(cut, _)| taken.contains_key(cut))
            else {
                func[region].ops.push(op);
                continue;
            };
            let slice = func[op].results[0];
            let split = *splits.entry(cut).or_insert_with(|| {
                let axis =
                    func.add_constant(Constant::from_integers(DType::I32, &[], [cut.axis as i64]));
                let kind = Kind::Tfl(Op::Split {
                    count: cut.count as i32,
                });
                let types = vec![func[slice].ty.clone(); cut.count];
                func.append(region, kind, &[axis, cut.x], types, func[op].origin.clone())
            });
            replacements.insert(slice, func[split].results[position]);
        }
    }
    func.replace_uses(func.body, &replacements);
}
