//! Operators that scatter, search or sort.

mod scatter;
mod search;
mod suppression;

use tflconv_schema::Op;

pub(super) use {scatter::*, search::*, suppression::*};

use super::Node;
use super::number::{Number, integer_at, with_number};
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};

/// The leading size of a result that depends on the data.
pub(super) fn size_from_data(node: &Node) -> Result<usize> {
    match node.op {
        Op::Where => {
            with_number!(node.dtype(0), T => Ok(node.consult::<T>(0).iter().filter(|&&x| x != T::ZERO).count()))
        }
        Op::Unique { .. } => {
            let mut scratch = node.scratch::<[usize; 2]>(node.count(0))?;
            Ok(
                Order::of(node.dtype(0))?
                    .first_occurrences(node.consult(0), cast_mut(&mut scratch)),
            )
        }
        Op::SegmentSum => {
            // The ids are sorted, so the last is the greatest.
            let last = match node.count(1) {
                0 => -1,
                count => integer_at(node.dtype(1), node.consult(1), count - 1),
            };
            ensure!(
                (-1..i32::MAX.into()).contains(&last),
                Operator,
                "the last segment id is {last}"
            );
            Ok((last + 1) as usize)
        }
        _ => unreachable!("the shape rules of the others leave no size open"),
    }
}
