//! Sparse constants, which store only the elements that are not zero, or the blocks that hold them.
//!
//! The elements are the leaves of a tree with one level for each axis, and then one for each axis of
//! a block. A dense level has all its indices under each node, and a compressed one lists them.

#[derive(Clone, Debug, PartialEq)]
pub struct Sparsity {
    /// The axis that each level walks. Those of a block are numbered on from the tensor's.
    pub order: Vec<usize>,
    /// For each axis of a block, the axis of the tensor that it divides.
    pub blocked_axes: Vec<usize>,
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    Dense {
        size: usize,
    },
    /// The indices under node `n` of the level above are `indices[starts[n]..starts[n + 1]]`.
    Compressed {
        starts: Vec<usize>,
        indices: Vec<usize>,
    },
}

impl Sparsity {
    /// All elements of a tensor of `shape`, each of `width` bytes, or `None` if the encoding does not fit them.
    pub fn densify(&self, shape: &[usize], width: usize, stored: &[u8]) -> Option<Vec<u8>> {
        let count = shape
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size))?;
        let positions = self.positions(shape, count)?;
        if stored.len() < positions.len() * width {
            return None;
        }

        let mut dense = vec![0; count.checked_mul(width)?];
        for (position, element) in positions.into_iter().zip(stored.chunks_exact(width)) {
            dense[position * width..][..width].copy_from_slice(element);
        }
        Some(dense)
    }

    /// Where each stored element lies among the `count` elements of the dense tensor.
    fn positions(&self, shape: &[usize], count: usize) -> Option<Vec<usize>> {
        let axes = self.sizes_and_strides(shape)?;
        let mut nodes = vec![0];
        for (level, &axis) in self.levels.iter().zip(&self.order) {
            let (size, stride) = axes[axis];
            let mut children = Vec::new();
            for (node, &position) in nodes.iter().enumerate() {
                match level {
                    Level::Dense { size: found } if *found != size => return None,
                    Level::Dense { .. } => {
                        children.extend((0..size).map(|index| position + index * stride))
                    }
                    Level::Compressed { starts, indices } => {
                        let own = indices.get(*starts.get(node)?..*starts.get(node + 1)?)?;
                        if own.iter().any(|&index| index >= size) {
                            return None;
                        }
                        children.extend(own.iter().map(|index| position + index * stride));
                    }
                }
                if children.len() > count {
                    return None;
                }
            }
            nodes = children;
        }
        Some(nodes)
    }

    /// For the axes of the tensor, counted in blocks, and then for those of a block.
    fn sizes_and_strides(&self, shape: &[usize]) -> Option<Vec<(usize, usize)>> {
        let mut sorted = self.order.clone();
        sorted.sort_unstable();
        let is_permutation = sorted
            .into_iter()
            .eq(0..shape.len() + self.blocked_axes.len());
        if !is_permutation || self.levels.len() != self.order.len() || shape.contains(&0) {
            return None;
        }

        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
        let mut axes: Vec<_> = (0..shape.len())
            .map(|axis| (shape[axis], stride(axis)))
            .collect();
        for &axis in &self.blocked_axes {
            let level = self.order.iter().position(|&walked| walked == axes.len())?;
            let Level::Dense { size: block @ 1.. } = self.levels[level] else {
                return None;
            };
            let (size, stride) = *axes.get(axis)?;
            if size % block != 0 {
                return None;
            }
            axes[axis] = (size / block, stride * block);
            axes.push((block, stride));
        }
        Some(axes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks_of_two(indices: Vec<usize>) -> Sparsity {
        let columns = Level::Compressed {
            starts: vec![0, 1, 1, 3],
            indices,
        };
        Sparsity {
            order: vec![0, 1, 2],
            blocked_axes: vec![1],
            levels: vec![Level::Dense { size: 3 }, columns, Level::Dense { size: 2 }],
        }
    }

    #[test]
    fn blocks_land_in_their_rows() {
        let dense = blocks_of_two(vec![1, 0, 1]).densify(&[3, 4], 1, &[1, 2, 3, 4, 5, 6]);
        assert_eq!(dense.unwrap(), [0, 0, 1, 2, 0, 0, 0, 0, 3, 4, 5, 6]);
    }

    #[test]
    fn an_index_beyond_its_axis_is_refused() {
        assert_eq!(
            blocks_of_two(vec![2, 0, 1]).densify(&[3, 4], 1, &[0; 6]),
            None
        );
    }
}
