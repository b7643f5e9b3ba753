//! Damages the MLIR bytecode in a text graph that `scripts/record_jax.py` wrote, where each byte is an octal escape.

use fastrand::Rng;

const START: &str = r#"key: "module" value { s: ""#;

pub fn mutate(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let (before, rest) = str::from_utf8(file).ok()?.split_once(START)?;
    let (escapes, after) = rest.split_once('"')?;
    let octals = escapes.split('\\').skip(1);
    let mut module: Vec<u8> = octals
        .map(|digits| u8::from_str_radix(digits, 8).ok())
        .collect::<Option<_>>()?;

    if rng.u8(..10) == 0 {
        module = super::bytes(&module, rng)?;
    } else {
        // Most bytes are a whole number, which their lowest bit shows. Keeping that keeps all lengths right.
        let byte = super::pick_mut(&mut module, rng)?;
        let number = super::number((*byte >> 1).into(), rng) as u8;
        *byte = number << 1 | *byte & 1;
    }

    let escapes: String = module.iter().map(|byte| format!("\\{byte:03o}")).collect();
    Some(format!("{before}{START}{escapes}\"{after}").into())
}
