//! Runs a model on real numbers, whether or not its ends are quantized.

use std::time::Duration;

use tflconv_runtime::{
    DType, InstructionSet, Interpreter, Model, Options, Signature, Tensor, TensorInfo, TensorView,
};

use super::Outcome;
use crate::arrays::cast;

pub type Outputs = Vec<(String, Tensor)>;

/// All runs share one interpreter, so that variables keep their values.
pub struct Runner {
    model: Model,
    interpreter: Interpreter,
}

impl Runner {
    /// On the kernels that `tflrun` uses.
    pub fn fast(model: &Model, timeout: Duration) -> Outcome<Self> {
        Self::new(model, None, timeout)
    }

    /// On the plain kernels, so that a fault in the others shows too.
    pub fn plain(model: &Model, timeout: Duration) -> Outcome<Self> {
        Self::new(model, Some(InstructionSet::Plain), timeout)
    }

    fn new(model: &Model, instruction_set: Option<InstructionSet>, timeout: Duration) -> Outcome<Self> {
        let mut options = Options::default();
        options.instruction_set = instruction_set;
        let mut interpreter = Interpreter::with_options(model, &options)?;
        interpreter.set_timeout(Some(timeout));
        Ok(Self { model: model.clone(), interpreter })
    }

    pub fn keys(&self) -> Vec<String> {
        self.model.signatures().iter().map(|signature| signature.key.clone()).collect()
    }

    /// A signature, or the default one, with floats for its quantized inputs.
    pub fn signature(&mut self, key: Option<&String>) -> Outcome<Signature> {
        key.map_or(Ok(()), |key| self.interpreter.select_signature(key))?;
        let mut signature = self.interpreter.signature().clone();
        for input in signature.inputs.iter_mut().filter(|input| quantization(input).is_some()) {
            input.dtype = DType::F32;
        }
        Ok(signature)
    }

    /// `inputs` are those of `signature`, which may belong to another model.
    pub fn run(&mut self, signature: &Signature, inputs: &[Tensor]) -> Outcome<Outputs> {
        self.interpreter.select_signature(&signature.key)?;
        let own = self.interpreter.signature().clone();
        for (TensorInfo { name, .. }, array) in signature.inputs.iter().zip(inputs) {
            let input = own.inputs.iter().find(|input| input.name == *name);
            let quantized = input.map(|input| quantized(array.view(), input)).transpose()?.flatten();
            self.interpreter.set_input(name, quantized.as_ref().unwrap_or(array).view())?;
        }
        self.interpreter.invoke()?;
        let output =
            |info: &TensorInfo| Ok((info.name.clone(), real(self.interpreter.output(&info.name)?, info)?));
        own.outputs.iter().map(output).collect()
    }
}

/// The scale and the zero point.
fn quantization(info: &TensorInfo) -> Option<(f32, f32)> {
    let (scale, zero_point) = info.quantization.filter(|_| info.dtype.is_integer())?;
    Some((scale, zero_point as f32))
}

fn quantized(array: TensorView, input: &TensorInfo) -> Outcome<Option<Tensor>> {
    let Some((scale, zero_point)) = quantization(input) else { return Ok(None) };
    let levels = 256f32.powi(input.dtype.size().unwrap_or(1) as i32);
    let lowest = if input.dtype.is_unsigned() { 0.0 } else { -levels / 2.0 };
    let store = |x: &f32| ((x / scale).round() + zero_point).clamp(lowest, lowest + levels - 1.0);
    let stored: Vec<f32> = array.elements()?.iter().map(store).collect();
    Ok(Some(cast(TensorView::new(array.shape(), &stored)?, input.dtype)?))
}

fn real(array: TensorView, output: &TensorInfo) -> Outcome<Tensor> {
    let Some((scale, zero_point)) = quantization(output) else {
        return Ok(Tensor::from_bytes(array.dtype(), array.shape(), array.bytes())?);
    };
    let stored = cast(array, DType::F32)?;
    let numbers = stored.view().elements::<f32>()?.iter().map(|x| (x - zero_point) * scale);
    Ok(Tensor::from_bytes(
        DType::F32,
        array.shape(),
        &numbers.flat_map(f32::to_le_bytes).collect::<Vec<_>>(),
    )?)
}
