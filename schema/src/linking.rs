//! Leaves out of a build the operators that the environment variable `TFLCONV_OPERATORS` does not
//! list.

use crate::Op;

/// Names such as `FULLY_CONNECTED`, with commas or white space between. Without a list, all
/// operators are linked.
const LIST: Option<&str> = option_env!("TFLCONV_OPERATORS");

/// What fused activations, long sums and conversions are made of.
const ALWAYS: &str = "ADD QUANTIZE RELU RELU6 RELU_N1_TO_1 TANH";

/// Operators whose kernels use those of others.
const PARTS: &[(&str, &str)] = &[
    ("BIDIRECTIONAL_SEQUENCE_LSTM", "LOGISTIC"),
    ("Convolution2DTransposeBias", "TRANSPOSE_CONV"),
    ("LSTM", "LOGISTIC"),
    ("STABLEHLO_MAXIMUM", "MAXIMUM"),
    ("STABLEHLO_MINIMUM", "MINIMUM"),
    ("STABLEHLO_MULTIPLY", "MUL"),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", "LOGISTIC"),
];

const _: () = if let Some(list) = LIST {
    assert!(
        are_operators(list),
        "TFLCONV_OPERATORS has a name that is not that of a supported operator"
    );
};

/// A `match` on an [`Op`] that compiles an arm only if one of its operators is linked.
#[macro_export]
macro_rules! match_linked {
    (
        $op:expr;
        $($(#[$attribute:meta])* $($variant:ident $({ $($fields:tt)* })?)|+ $(if $guard:expr)? => $arm:expr,)*
        _ => $rest:expr,
    ) => {
        match $op {
            $($(#[$attribute])* $($crate::Op::$variant $({ $($fields)* })?)|+
                if const { $($crate::linked::$variant)||+ } $(&& $guard)? => $arm,)*
            _ => $rest,
        }
    };
}

// What follows runs at compile time, where there are no iterators and no `for`.

pub(crate) const fn is_linked(name: &str) -> bool {
    match LIST {
        Some(list) => is_needed(list, name),
        None => true,
    }
}

const fn is_needed(list: &str, name: &str) -> bool {
    let mut parts = PARTS;
    while let [(whole, its_parts), rest @ ..] = parts {
        if contains(list, whole) && contains(its_parts, name) {
            return true;
        }
        parts = rest;
    }
    contains(list, name) || contains(ALWAYS, name)
}

const fn are_operators(mut list: &str) -> bool {
    while let Some((name, rest)) = split_first(list) {
        if !is_among(Op::NAMES, name) && !is_among(crate::foreign::RUNNABLE, name) {
            return false;
        }
        list = rest;
    }
    true
}

const fn is_among(mut names: &[&str], name: &str) -> bool {
    while let [first, others @ ..] = names {
        if first.eq_ignore_ascii_case(name) {
            return true;
        }
        names = others;
    }
    false
}

const fn contains(mut list: &str, name: &str) -> bool {
    while let Some((first, rest)) = split_first(list) {
        if first.eq_ignore_ascii_case(name) {
            return true;
        }
        list = rest;
    }
    false
}

/// The first name, and the rest of the list.
const fn split_first(list: &str) -> Option<(&str, &str)> {
    let mut end = 0;
    while end < list.len()
        && list.as_bytes()[end] != b','
        && !list.as_bytes()[end].is_ascii_whitespace()
    {
        end += 1;
    }
    match end {
        0 if list.is_empty() => None,
        0 => split_first(list.split_at(1).1),
        _ => Some(list.split_at(end)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_links_its_operators_and_their_parts() {
        let list = " unidirectional_sequence_lstm,\n WHILE  LESS_EQUAL,";
        let linked: Vec<_> = Op::NAMES
            .iter()
            .copied()
            .filter(|name| is_needed(list, name) && !contains(ALWAYS, name))
            .collect();
        assert_eq!(
            linked,
            [
                "LOGISTIC",
                "LESS_EQUAL",
                "UNIDIRECTIONAL_SEQUENCE_LSTM",
                "WHILE"
            ]
        );
    }

    #[test]
    fn a_list_must_name_operators() {
        assert!(are_operators(ALWAYS));
        assert!(
            PARTS
                .iter()
                .all(|(whole, parts)| are_operators(whole) && are_operators(parts))
        );
        assert!(!are_operators("ADD,SOFT_MAX"));
    }
}
