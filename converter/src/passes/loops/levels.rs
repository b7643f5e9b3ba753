//! What LiteRT's copies of loop values cost, and so how deeply a loop is nested and how many rows each level holds.

use tflconv_schema::{DType, Dim};

/// Entering a nested loop makes LiteRT prepare its subgraphs again, which costs as much as copying this many bytes.
pub(super) const ENTRY_COST: f64 = 400_000.0;
/// What an open size of a row is taken to be.
const TYPICAL_SIZE: i64 = 2;

/// About how many bytes a row has.
pub(super) fn typical_bytes(dtype: DType, dims: &[Dim]) -> f64 {
    let sizes = dims
        .iter()
        .map(|dim| dim.known().unwrap_or(TYPICAL_SIZE) as f64);
    sizes.product::<f64>() * dtype.size().unwrap_or(1) as f64
}

/// Whether a loop had better log its writes to a list of `rows` than copy it in each of its `trips`. `None` is a
/// number that is not known. A log makes the loop's shapes dynamic, which costs as much as copying a small list.
pub(super) fn is_worth_logging(rows: Option<i64>, row_bytes: f64, trips: Option<i64>) -> bool {
    const FEW: i64 = 32;
    const SMALL: f64 = 200_000.0;
    let is_large = |rows: i64| rows > FEW && rows as f64 * row_bytes > SMALL;
    rows.is_none_or(is_large) && trips.is_none_or(|trips| trips > FEW)
}

/// One of the nested loops, from the inside out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Level {
    /// Has room for this many rows, a multiple of those of the level below.
    Fixed(i64),
    /// Grows, and hands its rows on after about the square root of those so far.
    Growing,
}

/// The nesting, of up to three levels, that copies the fewest bytes for `trips` rows.
pub(super) fn fixed_levels(trips: i64, row_bytes: f64) -> Vec<Level> {
    let factors = (2..=64).chain((80..=1024).step_by(16));
    let factors: Vec<i64> = factors.take_while(|&factor| factor < trips).collect();
    let room_for_all = |rows: i64| blocks(trips, rows) * rows;

    let mut candidates = vec![vec![trips]];
    for &inner in &factors {
        candidates.push(vec![inner, room_for_all(inner)]);
    }
    for &inner in &factors {
        for middle in factors.iter().map(|factor| inner * factor) {
            if middle < trips {
                candidates.push(vec![inner, middle, room_for_all(middle)]);
            }
        }
    }

    let priced = candidates
        .into_iter()
        .map(|rows| (cost(&rows, trips, row_bytes), rows));
    let (_, best) = priced
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("one level is always possible");
    best.into_iter().map(Level::Fixed).collect()
}

/// How many blocks of `rows` it takes to hold `trips`.
fn blocks(trips: i64, rows: i64) -> i64 {
    (trips + rows - 1) / rows
}

/// The bytes that levels of so many rows copy.
fn cost(levels: &[i64], trips: i64, row_bytes: f64) -> f64 {
    let mut bytes = 0.0;
    let mut writes = trips;
    for &rows in levels {
        let entries = blocks(trips, rows);
        // A write copies the buffer twice: into its result, and back into the loop's value.
        bytes += 2.0 * row_bytes * rows as f64 * writes as f64 + ENTRY_COST * entries as f64;
        writes = entries;
    }

    // Room to spare at the end takes a slice to remove.
    if levels.last() != Some(&trips) {
        bytes += 2.0 * row_bytes * trips as f64;
    }
    bytes
}

/// The nesting for an open number of rows.
pub(super) fn open_levels(row_bytes: f64) -> Vec<Level> {
    // At this size, filling a block costs as much as entering its loop.
    let block = (ENTRY_COST / (2.0 * row_bytes)).sqrt().clamp(4.0, 128.0);
    vec![Level::Fixed(block as i64), Level::Growing, Level::Growing]
}

#[cfg(test)]
mod tests {
    use super::Level::Fixed;
    use super::*;

    #[test]
    fn nesting_deepens_with_the_amount_of_data() {
        assert_eq!(fixed_levels(10, 32.0), [Fixed(10)]);
        assert_eq!(fixed_levels(64, 2048.0).len(), 2);
        assert_eq!(fixed_levels(4000, 1024.0).len(), 3);
    }
}
