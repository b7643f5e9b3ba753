//! The passes on a decoder's cache: what is left of the loop, and that it computes the same.

use expect_test::expect;
use tflconv_runtime::{Interpreter, Model, TensorView};

use crate::context::Context;
use crate::export::export;
use crate::{Options, pipeline};

/// The operators of the loop's body, and its result. The last steps write beyond the cache.
fn decode(reorder: &str, optimize: bool) -> (String, Vec<f32>) {
    let text = format!(
        r#"signature "serving_default" = @f("x") -> ("y")
        func @f(%x: f32[2,3,2,1]) {{
          %k, %last = tfl.while(i32(0), %x)
            cond(%k, %pair) {{ %go = tfl.less(%k, i32(4)); yield %go }}
            body(%k, %pair) {{
              %keys, %values = tfl.unpack(%pair) {{count = 2, axis = 0}}
              %key = tfl.sum(%values, i32[1](1)) {{keep_dims = true}}
              %all_keys = tfl.concatenation(%keys, %key) {{axis = 1}}
              %value = tfl.mean(%all_keys, i32[1](1)) {{keep_dims = true}}
              %all_values = tfl.concatenation(%values, %value) {{axis = 1}}
              %both = tfl.pack(%all_keys, %all_values) {{count = 2, axis = 0}}
              {reorder}
              %newest = tfl.slice(%all, i32[4](0, 0, 2, 0), i32[4](2, 3, 1, 1))
              %kept = tfl.slice(%all, i32[4](0), i32[4](2, 3, 2, 1))
              %start = tfl.mul(i32[4](0, 0, 1, 0), %k)
              %written = tfl.dynamic_update_slice(%kept, %newest, %start)
              %next = tfl.add(%k, i32(1))
              yield %next, %written }}
          yield %last }}"#
    );
    let options = Options {
        optimize,
        ..Options::default()
    };
    let module = pipeline::compile_text(&text, &mut Context::new(&options)).unwrap();
    let (model, buffers) = export(&module).unwrap();
    let mut file = Vec::new();
    tflconv_schema::write(&model, &buffers, &mut file).unwrap();

    let mut interpreter = Interpreter::new(&Model::from_bytes(&file).unwrap()).unwrap();
    let x: Vec<f32> = (0..12).map(|at| (at * at) as f32).collect();
    interpreter
        .set_input("x", TensorView::new(&[2, 3, 2, 1], &x).unwrap())
        .unwrap();
    interpreter.invoke().unwrap();

    let body = model.subgraphs.last().unwrap().operators.iter();
    let names: Vec<_> = body.map(|operator| operator.op.name()).collect();
    (
        names.join(" "),
        interpreter
            .output("y")
            .unwrap()
            .elements()
            .unwrap()
            .to_vec(),
    )
}

#[test]
fn a_greedy_search_neither_unpacks_nor_joins_its_cache() {
    let reorder = "%all = tfl.reshape(%both, i32[4](2, 3, 3, 1))";
    let (body, result) = decode(reorder, true);
    expect!["SLICE SUM DYNAMIC_UPDATE_SLICE MEAN DYNAMIC_UPDATE_SLICE MUL ADD SLICE GATHER SLICE MINIMUM DYNAMIC_UPDATE_SLICE DYNAMIC_UPDATE_SLICE"].assert_eq(&body);
    assert_eq!(result, decode(reorder, false).1);
}

#[test]
fn a_beam_search_only_gathers_it() {
    let reorder = "%wide = tfl.reshape(%both, i32[5](2, 1, 3, 3, 1))
        %turned = tfl.transpose(%wide, i32[5](1, 2, 3, 4, 0))
        %picked = tfl.gather(%turned, i32[1,3](2, 0, 0)) {axis = 1, batch_dims = 1}
        %back = tfl.transpose(%picked, i32[5](4, 0, 1, 2, 3))
        %all = tfl.reshape(%back, i32[4](2, 3, 3, 1))";
    let (body, result) = decode(reorder, true);
    expect!["SLICE SUM DYNAMIC_UPDATE_SLICE MEAN DYNAMIC_UPDATE_SLICE MUL ADD RESHAPE GATHER RESHAPE SLICE GATHER RESHAPE GATHER RESHAPE SLICE MINIMUM DYNAMIC_UPDATE_SLICE DYNAMIC_UPDATE_SLICE"].assert_eq(&body);
    assert_eq!(result, decode(reorder, false).1);
}
