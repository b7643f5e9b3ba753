//! Turns slices that cut a tensor into equal parts into one SPLIT, as the gates of a recurrent cell often are.

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::{DType, Op};

use crate::ir::{Constant, Function, Kind, OpId, RegionId, Replacements, Value};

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
    let length = part[axis].known()?;
    let start = begin[axis];
    if length == 0 || size % length != 0 || start % length != 0 || !(0..size).contains(&start) {
        return None;
    }

    let count = (size / length) as usize;
    Some((Cut { x, axis, count }, (start / length) as usize))
}

/// The cuts of which `region` takes each part just once.
fn whole_cuts(func: &Function, region: RegionId) -> FxHashSet<Cut> {
    let mut taken = FxHashMap::<Cut, Vec<usize>>::default();
    for &op in &func[region].ops {
        if let Some((cut, position)) = part_of_cut(func, op) {
            taken.entry(cut).or_default().push(position);
        }
    }

    taken.retain(|cut, positions| {
        positions.sort_unstable();
        positions.iter().copied().eq(0..cut.count)
    });
    taken.into_keys().collect()
}

pub(super) fn merge_slices(func: &mut Function) {
    let mut replacements = Replacements::default();
    for region in func.regions_in(func.body) {
        let cuts = whole_cuts(func, region);
        let mut splits = FxHashMap::default();
        for op in std::mem::take(&mut func[region].ops) {
            match part_of_cut(func, op) {
                // The SPLIT takes the place of the first slice, before any reader.
                Some((cut, position)) if cuts.contains(&cut) => {
                    let split = *splits
                        .entry(cut)
                        .or_insert_with(|| append_split(func, region, cut, op));
                    replacements.insert(func[op].results[0], func[split].results[position]);
                }
                _ => func[region].ops.push(op),
            }
        }
    }
    func.replace_uses(func.body, &replacements);
}

/// `slice` takes one of the parts.
fn append_split(func: &mut Function, region: RegionId, cut: Cut, slice: OpId) -> OpId {
    let axis = func.add_constant(Constant::from_integers(DType::I32, &[], [cut.axis as i64]));
    let kind = Kind::Tfl(Op::Split {
        count: cut.count as i32,
    });
    let types = vec![func[func[slice].results[0]].ty.clone(); cut.count];
    func.append(
        region,
        kind,
        &[axis, cut.x],
        types,
        func[slice].origin.clone(),
    )
}
