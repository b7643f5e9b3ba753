//! The inputs and outputs of a signature. Unsigned bytes are only ever converted, from and to signed ones.

use tflconv_schema::DType;

use super::convert::convert;
use super::integers::Rewriter;
use crate::EndType;

impl Rewriter<'_> {
    pub fn take_inputs(&mut self) {
        let body = self.float.body;
        for &input in &self.float[body].args {
            if !self.is_real(input) {
                continue;
            }

            let signed = self.params_in(input, DType::I8);
            match self.options.input_type {
                EndType::Float32 => {}
                EndType::Int8 => self.set_params(input, Some(signed)),
                EndType::Uint8 => {
                    self.set_params(input, Some(signed.with_sign_of(DType::U8)));
                    let converted = convert(self.func, body, input, Some(signed));
                    self.conversions.substitute(input, converted);
                }
            }
        }
    }

    pub fn give_outputs(&mut self) {
        let body = self.float.body;
        for (position, &output) in self.float[body].yields.iter().enumerate() {
            if !self.is_real(output) {
                continue;
            }

            let signed = self.params_in(output, DType::I8);
            self.func[body].yields[position] = match self.options.output_type {
                EndType::Float32 => self.read(output, None),
                EndType::Int8 => self.read(output, Some(signed)),
                EndType::Uint8 => {
                    let bytes = self.read(output, Some(signed));
                    convert(self.func, body, bytes, Some(signed.with_sign_of(DType::U8)))
                }
            };
        }
    }
}
