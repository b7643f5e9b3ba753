//! Shorthands for the rows of the lowering tables.

/// The lowering of an op that is one builtin on the same operands.
macro_rules! builtin {
    ($op:expr) => {
        |node, b| b.emit_all($op, node.operands)
    };
}

/// The lowering of an op that is an elementwise formula in its operands.
macro_rules! formula {
    (|$($operand:ident),*| $formula:expr) => {
        |node, b| {
            let [$($operand),*] = node.inputs()?;
            $crate::frontend::lowering::one(b.compute($formula))
        }
    };
}

/// The lowering of an op that is a function of the builder and its operands, as in `recipe!(solve(a, y))`.
macro_rules! recipe {
    ($($path:ident)::+ ($($operand:ident),*)) => {
        |node, b| {
            let [$($operand),*] = node.inputs()?;
            $crate::frontend::lowering::one($($path)::+(b, $($operand),*))
        }
    };
}
