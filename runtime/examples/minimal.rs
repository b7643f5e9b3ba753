//! Runs a classifier on ones, and prints the class that it picks. `docs/interpreter.md` tells how
//! to build it with only the kernels that a model needs.

use tflconv_runtime::{Error, Interpreter, Model, TensorView};

fn main() -> Result<(), Error> {
    let path = std::env::args_os().nth(1).unwrap_or("model.tflite".into());
    let model = Model::open(path)?;
    let mut interpreter = Interpreter::new(&model)?;
    let signature = interpreter.signature().clone();

    for input in &signature.inputs {
        // An open size gets 1.
        let shape: Vec<usize> = input
            .shape
            .iter()
            .flatten()
            .map(|size| size.unwrap_or(1))
            .collect();
        let ones = vec![1f32; shape.iter().product()];
        interpreter.set_input(&input.name, TensorView::new(&shape, &ones)?)?;
    }

    interpreter.invoke()?;
    for output in &signature.outputs {
        let scores = interpreter.output(&output.name)?.elements::<f32>()?;
        if let Some(best) = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])) {
            println!("{}: class {best} of {}", output.name, scores.len());
        }
    }
    Ok(())
}
