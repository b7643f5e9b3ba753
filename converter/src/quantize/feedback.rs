//! Rounds a matrix so that the errors in a row cancel on the inputs that it is likely to meet.
//!
//! In a loop, the errors of the weights come back in every iteration. Training moves weights along their inputs,
//! so `WᵀW` resembles the inputs' covariance `C`, and no samples are needed. With `C = LLᵀ`, errors `e` cost
//! `|Lᵀe|²`. Going from the last weight to the first, each is rounded so that its term of that is least.

/// Columns are treated in groups, which keeps the work linear in the size of the matrix.
const GROUP: usize = 128;
/// The covariance is estimated from at most so many rows.
const SAMPLED_ROWS: usize = 512;
/// What is added to its diagonal, as a share of the mean there. It bounds the harm where the guess is wrong.
const DAMPING: f32 = 0.3;

/// The levels of a matrix that has `width` columns, and a scale for each row.
pub(super) fn round(weights: &[f32], width: usize, scale_of: impl Fn(usize) -> f32) -> Vec<i8> {
    let mut levels = vec![0; weights.len()];
    for first in (0..width).step_by(GROUP) {
        let columns = first..width.min(first + GROUP);
        let rows = weights.chunks(width).map(|row| &row[columns.clone()]);
        let factor = cholesky(covariance(rows.clone(), columns.len()));
        for (index, (row, levels)) in rows.zip(levels.chunks_mut(width)).enumerate() {
            round_row(row, scale_of(index), &factor, &mut levels[columns.clone()]);
        }
    }
    levels
}

fn add_multiple(sums: &mut [f32], factor: f32, terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}

/// The lower triangle, row by row.
fn covariance<'a>(rows: impl ExactSizeIterator<Item = &'a [f32]>, size: usize) -> Vec<Vec<f32>> {
    let mut matrix: Vec<Vec<f32>> = (1..=size).map(|length| vec![0.0; length]).collect();
    let stride = rows.len().div_ceil(SAMPLED_ROWS);
    for row in rows.step_by(stride) {
        for (sums, &weight) in matrix.iter_mut().zip(row) {
            add_multiple(sums, weight, row);
        }
    }

    // The least float keeps a matrix of zeros positive definite.
    let mean = (0..size).map(|index| matrix[index][index]).sum::<f32>() / size as f32;
    for (index, row) in matrix.iter_mut().enumerate() {
        row[index] += DAMPING * mean + f32::MIN_POSITIVE;
    }
    matrix
}

/// The lower triangle `L` for which `LLᵀ` is the matrix.
fn cholesky(mut matrix: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    for row in 0..matrix.len() {
        for column in 0..=row {
            let known: f32 = matrix[row][..column]
                .iter()
                .zip(&matrix[column])
                .map(|(a, b)| a * b)
                .sum();
            let rest = matrix[row][column] - known;
            matrix[row][column] = if row == column {
                rest.sqrt()
            } else {
                rest / matrix[column][column]
            };
        }
    }
    matrix
}

fn round_row(row: &[f32], scale: f32, factor: &[Vec<f32>], levels: &mut [i8]) {
    // What the errors so far add to each term.
    let mut terms = [0.0; GROUP];
    for column in (0..row.len()).rev() {
        let exact = row[column] / scale;
        // The covariance of huge weights overflows.
        let shift = terms[column] / factor[column][column];
        let shift = if shift.is_finite() { shift } else { 0.0 };

        let level = (exact - shift).round().clamp(-127.0, 127.0);
        add_multiple(&mut terms, level - exact, &factor[column]);
        levels[column] = level as i8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_cancel_along_the_direction_of_the_weights() {
        let levels = round(&[10.4; 20], 20, |_| 1.0);
        let sum: i32 = levels.iter().map(|&level| i32::from(level)).sum();
        assert!(
            (sum - 208).abs() <= 1,
            "rounding each on its own gives 200, and this {sum}"
        );
    }

    #[test]
    fn weights_on_the_grid_stay() {
        assert_eq!(
            round(&[1.0, -2.0, 0.0, 6.0], 2, |row| [1.0, 2.0][row]),
            [1, -2, 0, 3]
        );
        assert_eq!(round(&[0.0; 4], 2, |_| 1.0), [0; 4]);
    }
}
