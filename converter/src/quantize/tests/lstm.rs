//! The fused LSTM on integers.

use super::*;

/// An LSTM of 4 units over 6 steps of 3 features, whose last output is the result.
fn lstm_loop() -> String {
    format!(
        "func @f(%x: f32[6,1,3]) {{
          %n, %y, %last = tfl.while(i32(0), f32[1,4](0.0), f32[1,4](0.0))
            cond(%k0: i32, %h0: f32[1,4], %c0: f32[1,4]) {{ %go = tfl.less(%k0, i32(6)); yield %go }}
            body(%k: i32, %h: f32[1,4], %c: f32[1,4]) {{
              %row = tfl.gather(%x, %k); %both = tfl.concatenation(%row, %h) {{axis = 1}}
              %z = tfl.fully_connected(%both, {}, f32[16](0.25))
              %i, %j, %f, %o = tfl.split(i32(1), %z) {{count = 4}}
              %forget = tfl.logistic(%f); %kept = tfl.mul(%c, %forget)
              %input = tfl.logistic(%i); %new = tfl.tanh(%j); %added = tfl.mul(%input, %new)
              %d = tfl.add(%kept, %added); %squashed = tfl.tanh(%d)
              %output = tfl.logistic(%o); %g = tfl.mul(%squashed, %output)
              %next = tfl.add(%k, i32(1))
              yield %next, %g, %d
            }}
          yield %y
        }}",
        weights(16, 7)
    )
}

#[test]
fn an_lstm_for_micro_is_fused_if_it_keeps_the_bound() {
    const FUSED: &str = "UNIDIRECTIONAL_SEQUENCE_LSTM";
    let shape = [6, 1, 3];
    let mut options = Options {
        target: Target::Micro,
        ..options(Quantization::Int8, &shape)
    };

    let fused = convert_within(0.03, &lstm_loop(), &shape, &options);
    let types = [
        [DType::I8; 9].as_slice(),
        &[DType::I32; 4],
        &[DType::I8, DType::I16],
    ];
    assert_eq!(fused.operand_types(FUSED), [types.concat()]);

    // Each call starts from zero.
    let x = noise(18, 1);
    let mut interpreter = Interpreter::new(&fused.load()).unwrap();
    for _ in 0..2 {
        let view = TensorView::new(&shape, &x).unwrap();
        interpreter.set_input("x", view).unwrap();
        interpreter.invoke().unwrap();
    }
    let again = interpreter.output("y").unwrap();
    assert_eq!(again.elements::<f32>().unwrap(), fused.run(&shape, &x));

    options.max_error = 1e-4;
    let exact = convert_within(1e-3, &lstm_loop(), &shape, &options);
    assert!(exact.operand_types(FUSED).is_empty());
}
