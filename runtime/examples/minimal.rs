//! Runs a model on zeros, and prints its outputs. It needs none of the optional kernels itself:
//!
//! ```sh
//! cargo run --profile small -p tflconv-runtime --no-default-features --example minimal -- lstm.tflite
//! ```

use tflconv_runtime::{Error, Interpreter, Model, TensorView};

fn main() -> Result<(), Error> {
    let model = Model::open(std::env::args_os().nth(1).unwrap_or_else(|| "model.tflite".into()))?;
    let mut interpreter = Interpreter::new(&model)?;
    let signature = interpreter.signature().clone();
    for input in &signature.inputs {
        let shape: Vec<usize> = input.shape.iter().flatten().map(|size| size.unwrap_or(1)).collect();
        interpreter.set_input(&input.name, TensorView::new(&shape, &vec![0f32; shape.iter().product()])?)?;
    }
    interpreter.invoke()?;
    for output in &signature.outputs {
        println!("{:?}: {:?}", output.name, interpreter.output(&output.name)?.elements::<f32>()?);
    }
    Ok(())
}
