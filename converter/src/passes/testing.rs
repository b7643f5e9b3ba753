//! Text tests for passes.

use expect_test::Expect;

use crate::error::Result;
use crate::ir::{Constant, Def, Function, Kind, Module, Value, text, verify};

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
    assert_eq!(
        run(pass, &once).unwrap().to_string(),
        once,
        "a second run changed the result"
    );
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
pub(crate) fn then_prune<R: Outcome>(
    pass: impl Fn(&mut Module) -> R,
) -> impl Fn(&mut Module) -> Result<()> {
    move |module| {
        pass(module)
            .into_result()
            .map(|()| super::prune::prune(module, super::prune::Slots::Prune))
    }
}

/// Runs a function of builtins on the plain kernels.
pub(crate) fn evaluate(mut func: Function, arguments: &[Constant]) -> Vec<Constant> {
    let define = |func: &mut Function, values: Vec<Value>, data: &[Constant]| {
        values
            .into_iter()
            .zip(data)
            .for_each(|(value, data)| func[value].def = Def::Constant(data.clone().into()));
    };
    let read = |func: &Function, values: &[Value]| -> Vec<_> {
        values
            .iter()
            .map(|&value| func.constant(value).unwrap().clone())
            .collect()
    };
    let region = func[func.body].clone();
    define(&mut func, region.args, arguments);
    for op in region.ops {
        let Kind::Tfl(builtin) = &func[op].kind else {
            panic!("only builtins can be run")
        };
        let data = Constant::evaluate(builtin, &read(&func, &func[op].operands)).unwrap();
        let values = func[op].results.to_vec();
        define(&mut func, values, &data);
    }
    read(&func, &region.yields)
}

/// The constants in a list, in the text form.
pub(crate) fn constants(list: &str) -> Vec<Constant> {
    let module = text::parse(&format!("func @f() {{ yield {list} }}")).unwrap();
    evaluate(module.functions["f"].clone(), &[])
}
