//! Greedy selection of boxes that do not overlap, with hard or Gaussian suppression.

use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::{Kernel, Node};

/// Intersection over union. A box is two opposite corners, in either order.
fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let sorted = |[y0, x0, y1, x1]: [f32; 4]| [y0.min(y1), x0.min(x1), y0.max(y1), x0.max(x1)];
    let area = |[y0, x0, y1, x1]: [f32; 4]| (y1 - y0).max(0.0) * (x1 - x0).max(0.0);
    let a = sorted(a);
    let b = sorted(b);
    let shared = area([
        a[0].max(b[0]),
        a[1].max(b[1]),
        a[2].min(b[2]),
        a[3].min(b[3]),
    ]);
    if area(a) > 0.0 && area(b) > 0.0 {
        shared / (area(a) + area(b) - shared)
    } else {
        0.0
    }
}

pub fn suppression(node: &Node) -> Result<Kernel> {
    ensure!(
        (3..node.operands.len()).all(|at| node.count(at) == 1),
        Operator,
        "its thresholds must be scalars"
    );

    let limit = node.result()[0];
    let mut scratch = node.scratch::<f32>(node.count(1))?;

    Kernel::of_many(move |x, y| {
        let boxes = x.get::<[f32; 4]>(0);
        let scores = cast_mut::<f32>(&mut scratch);
        let [most_overlap, least_score, sigma] =
            [3, 4, 5].map(|at| x.get(at).first().copied().unwrap_or(0.0f32));

        scores.copy_from_slice(x.get(1));
        for y in y.iter_mut() {
            y.fill(0);
        }

        let mut count = 0;
        while count < limit {
            let candidates = scores
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, score)| score > least_score);
            let Some((pick, score)) =
                candidates.reduce(|best, next| if next.1 > best.1 { next } else { best })
            else {
                break;
            };

            cast_mut(y[0])[count] = pick as i32;
            if let [_, picked_scores, _] = y {
                cast_mut(picked_scores)[count] = score;
            }

            // NaN exceeds no threshold, so it takes a box out for good.
            scores[pick] = f32::NAN;
            for (score, &other) in scores
                .iter_mut()
                .zip(boxes)
                .filter(|(score, _)| **score > least_score)
            {
                match overlap(boxes[pick], other) {
                    overlap if overlap >= most_overlap => *score = f32::NAN,
                    overlap if sigma > 0.0 => {
                        *score *= libm::expf(-0.5 / sigma * overlap * overlap)
                    }
                    _ => {}
                }
            }

            count += 1;
            x.workers.poll()?;
        }
        cast_mut(y[y.len() - 1])[0] = count as i32;
        Ok(())
    })
}
