//! The macro that turns the table in `builtins.rs` into the `Op` enum and all that follows from it.

/// An operand of a row: a role, `Option<role>`, `Vec<role>`, or `Weights<axis of the channels>`.
macro_rules! operand {
    (@ $name:ident, $role:ident, $count:ident, $axis:expr) => {
        Operand { name: stringify!($name), role: Role::$role, count: Count::$count, channel_axis: $axis }
    };
    ($name:ident: Option<$role:ident>) => { operand!(@ $name, $role, Optional, None) };
    ($name:ident: Vec<$role:ident>) => { operand!(@ $name, $role, Any, None) };
    ($name:ident: Weights<$axis:literal>) => { operand!(@ $name, Weights, One, Some($axis)) };
    ($name:ident: $role:ident) => { operand!(@ $name, $role, One, None) };
}

/// One row reads `Variant(operands) [classes] OPTIONS = NAME(code), rule, versions { ... };`
///
/// - `OPTIONS` is nothing, `{ fields } in UnionMember(Table)`, or `-> field` for the declared
///   element type of the result.
/// - `rule` is a function from the operands to the types of the results. It may use the options.
/// - Each entry of `versions` is a number and the condition under which a file needs it. There, the
///   name of an operand is a `Declared`. The highest number that applies is written, or else 1.
macro_rules! builtins {
    ($(
        $(#[$doc:meta])*
        $variant:ident($($operand:ident: $role:ident $(<$parameter:tt>)?),* $(,)?)
        $([$($class:ident),*])?
        $({ $($field:ident: $ty:ty),* $(,)? } in $member:ident($table:ident))?
        $(-> $to:ident)?
        = $name:ident($code:literal), $rule:expr,
        versions { $($version:literal: $is_needed:expr),* $(,)? };
    )*) => {
        /// A builtin operator with its options.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Op {
            $($(#[$doc])* $variant $({ $($field: $ty),* })? $({ $to: DType })?,)*
        }

        /// For each variant of [`Op`], whether this build has it.
        #[allow(non_upper_case_globals, reason = "`match_linked` finds them by the variants' names")]
        pub mod linked {
            $(pub const $variant: bool = crate::linking::is_linked(stringify!($name));)*
        }

        /// An op with a NaN option differs from itself, which only keeps it from being shared.
        impl Eq for Op {}

        impl Hash for Op {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.code().hash(state);
                match self {$(
                    Self::$variant $({ $($field),* })? $({ $to })? => {
                        $($($field.hash_bits(state);)*)?
                        $($to.hash_bits(state);)?
                    }
                )*}
            }
        }

        impl Op {
            /// The names of all operators in the table.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// The name that LiteRT uses, such as `FULLY_CONNECTED`.
            pub fn name(&self) -> &'static str {
                Self::name_of(self.code()).expect("each row has a name")
            }

            pub fn code(&self) -> i32 {
                match self { $(Self::$variant { .. } => $code,)* }
            }

            /// What each operand is for, in order. A build leaves out the lists of the operators that
            /// it does not link, and has no shape rule that would accept them.
            pub fn operands(&self) -> &'static [Operand] {
                match self {
                    $(Self::$variant { .. } if linked::$variant => {
                        &[$(operand!($operand: $role $(<$parameter>)?)),*]
                    })*
                    _ => &[],
                }
            }

            pub fn is(&self, class: Class) -> bool {
                let classes: &[Class] = match self {
                    $(Self::$variant { .. } => &[$($(Class::$class),*)?],)*
                };
                classes.contains(&class)
            }

            #[allow(unused_variables, reason = "a rule reads only the options that shape the result")]
            pub(crate) fn apply_rule(&self, operands: Args) -> Inferred {
                match self {
                    $(Self::$variant $({ $($field),* })? $({ $to })? if linked::$variant => {
                        $($(let $field = $field.clone();)*)?
                        $(let $to = *$to;)?
                        rule($rule, operands)
                    })*
                    _ => Err(ShapeError(format!("this build lacks {}", self.name()))),
                }
            }

            /// The lowest version that takes these operands and options.
            #[allow(unused, reason = "few operands and options bear on the version")]
            pub fn version(&self, operands: &[Option<&crate::model::Tensor>]) -> i32 {
                let mut declared = (0..).map(|position| Declared::at(operands, position));
                let mut version = 1;
                match self.clone() {$(
                    Self::$variant $({ $($field),* })? $({ $to })? => {
                        $(let $operand = declared.next().expect("the range has no end");)*
                        $(if $is_needed {
                            version = version.max($version);
                        })*
                    }
                )*}
                version
            }

            /// The operator's `activation` option, if it has one.
            pub fn activation(&self) -> Option<Activation> {
                match self {$(
                    Self::$variant $({ $($field),* })? $({ $to: _ })? => {
                        None $($(.or($field.as_activation()))*)?
                    }
                )*}
            }

            /// The name and text of each option that does not have its default value.
            pub fn options_text(&self) -> Vec<(&'static str, String)> {
                let mut options = Vec::new();
                match self {$(
                    Self::$variant $({ $($field),* })? $({ $to })? => {
                        $(
                            let default = wire::$table::default();
                            $(if *$field != default.$field {
                                options.push((stringify!($field), $field.to_text()));
                            })*
                        )?
                        $(options.push((stringify!($to), $to.to_text()));)?
                    }
                )*}
                options
            }

            /// The inverse of [`Op::name`] and [`Op::options_text`].
            pub fn from_text(name: &str, options: &[(&str, &str)]) -> Option<Self> {
                let text = |key: &str| options.iter().find(|option| option.0 == key).map(|option| option.1);
                let (op, keys): (Self, &[&str]) = match name {
                    $(stringify!($name) => (
                        Self::$variant
                        $({ $($field: match text(stringify!($field)) {
                            Some(text) => OptionValue::from_text(text)?,
                            None => wire::$table::default().$field,
                        }),* })?
                        $({ $to: OptionValue::from_text(text(stringify!($to))?)? })?,
                        &[$($(stringify!($field)),*)? $(stringify!($to))?],
                    ),)*
                    _ => return None,
                };
                if options.iter().any(|(key, _)| !keys.contains(key)) {
                    return None;
                }
                Some(op)
            }

            /// The options of the row. [`Op::options_for`] adds those that follow from the
            /// operands.
            #[allow(clippy::needless_update, reason = "most tables have no others")]
            pub(crate) fn to_wire(&self) -> Option<wire::Options> {
                match self.clone() {
                    $($(Self::$variant { $($field),* } => {
                        let table = wire::$table { $($field,)* ..Default::default() };
                        Some(wire::Options::$member(Box::new(table)))
                    })?)*
                    _ => None,
                }
            }

            /// The name of the operator that has `code`.
            pub fn name_of(code: i32) -> Option<&'static str> {
                match code {
                    $($code => Some(stringify!($name)),)*
                    _ => None,
                }
            }

            /// `None` if no linked row has this code. Absent options, or another operator's, read
            /// as the defaults.
            pub(crate) fn from_wire(
                code: i32,
                options: Option<wire::OptionsRef>,
                result_type: DType,
            ) -> planus::Result<Option<Self>> {
                Ok(Some(match code {
                    $($code if linked::$variant => {
                        $(let wire::$table { $($field,)* .. } = match options {
                            Some(wire::OptionsRef::$member(table)) => table.try_into()?,
                            _ => wire::$table::default(),
                        };)?
                        $(let $to = result_type;)?
                        Self::$variant $({ $($field),* })? $({ $to })?
                    })*
                    _ => return Ok(None),
                }))
            }
        }
    };
}

pub(crate) use {builtins, operand};
