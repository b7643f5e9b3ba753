//! Several operators as one step.
//!
//! A group is formed by declared shapes, which do not bind a run. So it keeps its members, and runs
//! them one by one if its shortcut cannot take the shapes that come.

use smallvec::SmallVec;
use tflconv_schema::{Op, linked};

use super::elementwise::Variables;
use super::{Args, Kernel, Node, Operand, Prepare};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::tensor::Layout;

/// A builtin with one result. Any operand that shapes this must be constant.
pub(crate) struct Member {
    pub op: Op,
    pub prepare: Prepare,
    pub arguments: Variables,
}

/// Makes one kernel for all members, unless their shapes forbid it. No variable is empty.
pub(crate) type Shortcut = fn(&Parts) -> Result<Option<Kernel>>;

/// Variables are numbered: first the operands, then the result of each member.
pub(crate) struct Group {
    /// What a profile calls it.
    pub name: &'static str,
    pub members: Vec<Member>,
    pub results: Variables,
    pub shortcut: Shortcut,
}

impl Group {
    /// A build for dense layers alone does without groups, whose code would be a fiftieth of it and
    /// save a hundredth of the time.
    pub const IS_LINKED: bool = linked::BatchMatMul || linked::Conv2d || linked::Mean;

    /// Sets the node's results.
    pub fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let mut parts = Parts {
            node,
            group: self,
            layouts: Vec::new(),
        };
        for operand in node.operands {
            let Operand { dtype, shape, .. } =
                operand.unwrap_or(Operand::plain(crate::DType::F32, &[], &[]));
            parts.layouts.push(Layout::new(dtype, shape)?);
        }
        for member in 0..self.members.len() {
            let layout = parts.with_node(member, &[], |node| Ok(node.results[0].clone()))?;
            parts.layouts.push(layout);
        }

        let mut shortcut = None;
        if parts.layouts.iter().all(|layout| layout.count() > 0) {
            shortcut = (self.shortcut)(&parts)?;
        }
        let kernel = match shortcut {
            Some(kernel) => kernel,
            None => parts.one_by_one()?,
        };

        let layouts = parts.layouts;
        node.results = self
            .results
            .iter()
            .map(|&result| layouts[result].clone())
            .collect();
        Ok(kernel)
    }
}

/// A group with the layout of each variable.
pub(crate) struct Parts<'a, 'operands> {
    pub(super) node: &'a Node<'operands>,
    pub(super) group: &'a Group,
    layouts: Vec<Layout>,
}

impl Parts<'_, '_> {
    pub(super) fn count(&self) -> usize {
        self.group.members.len()
    }

    pub(super) fn op(&self, member: usize) -> &Op {
        &self.group.members[member].op
    }

    pub(super) fn arguments(&self, member: usize) -> &[usize] {
        &self.group.members[member].arguments
    }

    pub(super) fn is_operand(&self, variable: usize) -> bool {
        variable < self.node.operands.len()
    }

    pub(super) fn layout(&self, variable: usize) -> &Layout {
        &self.layouts[variable]
    }

    pub(super) fn result(&self, member: usize) -> &Layout {
        self.layout(self.node.operands.len() + member)
    }

    /// Calls `work` on a member as a node of its own. `data` stands in for that of its first operands.
    pub(super) fn with_node<T>(
        &self,
        member: usize,
        data: &[&[u8]],
        work: impl FnOnce(&Node) -> Result<T>,
    ) -> Result<T> {
        let mut operands = SmallVec::<[_; 4]>::new();
        for (position, &variable) in self.arguments(member).iter().enumerate() {
            let Layout { dtype, shape } = self.layout(variable);
            operands.push(
                match (data.get(position), self.node.operands.get(variable)) {
                    (None, Some(&operand)) => operand,
                    (bytes, _) => Some(Operand::plain(
                        *dtype,
                        shape,
                        bytes.copied().unwrap_or_default(),
                    )),
                },
            );
        }

        let op = self.op(member);
        let mut node = Node::new(op, &operands, self.node.resources);
        node.claimed = self.node.claimed.clone();
        let outcome = node.infer(&[]).and_then(|()| work(&node));
        self.node.claimed.set(node.claimed.get());
        outcome.map_err(|error| error.within(&op.name()))
    }

    /// The kernel that a member would have by itself.
    pub(super) fn kernel(&self, member: usize, data: &[&[u8]]) -> Result<Kernel> {
        if self.result(member).count() == 0 {
            return Kernel::nothing();
        }
        self.with_node(member, data, self.group.members[member].prepare)
    }

    fn one_by_one(&self) -> Result<Kernel> {
        let mut steps = Vec::new();
        let mut buffers = Vec::new();
        for member in 0..self.count() {
            steps.push((
                self.kernel(member, &[])?,
                Variables::from_slice(self.arguments(member)),
            ));
            buffers.push(self.node.scratch::<u8>(self.result(member).byte_count())?);
        }
        let first = self.node.operands.len();
        let results = self.group.results.clone();

        Kernel::of_many(move |x, y| {
            for (member, (kernel, arguments)) in steps.iter_mut().enumerate() {
                let (earlier, rest): (&mut [Buffer], _) = buffers.split_at_mut(member);
                let bytes = |&variable: &usize| match variable.checked_sub(first) {
                    Some(member) => &earlier[member][..],
                    None => x.bytes(variable),
                };
                let operands: SmallVec<[_; 8]> = arguments.iter().map(bytes).collect();
                kernel.run_into(Args::new(&operands, x.workers), &mut [&mut rest[0]])?;
            }

            for (y, result) in y.iter_mut().zip(&results) {
                y.copy_from_slice(&buffers[result - first]);
            }
            Ok(())
        })
    }
}
