//! Text tests for passes.

use expect_test::Expect;

use crate::error::Result;
use crate::ir::{Module, text, verify};

/// What a pass returns: nothing, if it cannot fail.
pub(crate) trait Outcome {
    fn into_result(self) -> Result<()>;
}

impl Outcome for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Outcome for Result<()> {
    fn into_result(self) -> Result<()> {
        self
    }
}

/// Runs `pass` on the module in `input`, verifying before and after.
pub(crate) fn run<R: Outcome>(pass: impl Fn(&mut Module) -> R, input: &str) -> Result<Module> {
    let mut module = text::parse(input).unwrap();
    verify(&module).unwrap();
    pass(&mut module).into_result()?;
    verify(&module).unwrap();
    Ok(module)
}

/// Compares what `pass` makes of `input` with `expected`, and requires a second run to change nothing.
pub(crate) fn check<R: Outcome>(pass: impl Fn(&mut Module) -> R, input: &str, expected: Expect) {
    let once = check_once(&pass, input, expected);
    assert_eq!(run(pass, &once).unwrap().to_string(), once, "a second run changed the result");
}

/// As [`check`], for a pass that cannot run on its own output. Returns that output.
pub(crate) fn check_once<R: Outcome>(
    pass: impl Fn(&mut Module) -> R,
    input: &str,
    expected: Expect,
) -> String {
    let output = run(pass, input).unwrap().to_string();
    expected.assert_eq(&output);
    output
}

/// `pass`, followed by removing the ops that it left unused.
pub(crate) fn then_prune<R: Outcome>(pass: impl Fn(&mut Module) -> R) -> impl Fn(&mut Module) -> Result<()> {
    move |module| pass(module).into_result().map(|()| super::prune::prune(module, super::prune::Slots::Prune))
}
