//! How weights are stored: their types, scales and sharing.

use super::*;

#[test]
fn int16_is_finer_and_int4_smaller() {
    use DType::{F32, I4, I8, I16};
    let func = format!(
        "func @f(%x: f32[2,32]) {{ %h = tfl.fully_connected(%x, {}); %y = tfl.tanh(%h); yield %y }}",
        weights(32, 32)
    );
    let fine = convert_within(
        0.01,
        &func,
        &[2, 32],
        &options(Quantization::Int16, &[2, 32]),
    );
    assert_eq!(fine.operand_types("FULLY_CONNECTED"), [[I16, I8]]);
    assert_eq!(fine.operand_types("TANH"), [[I16]]);

    let bounded = |max_error| Options {
        max_error,
        ..options(Quantization::Int4, &[2, 32])
    };
    let small = convert_within(0.12, &func, &[2, 32], &bounded(0.2));
    assert_eq!(small.operand_types("FULLY_CONNECTED"), [[F32, I4]]);
    let wider = convert_within(0.02, &func, &[2, 32], &bounded(0.02));
    assert_eq!(wider.operand_types("FULLY_CONNECTED"), [[F32, I8]]);
}

#[test]
fn an_old_runtime_gets_one_scale_for_a_dense_layer() {
    let func = format!(
        "func @f(%x: f32[2,32]) {{ %y = tfl.fully_connected(%x, {}); yield %y }}",
        weights(32, 32)
    );
    let needed = |oldest_runtime| {
        let options = Options {
            oldest_runtime,
            ..options(Quantization::Dynamic, &[2, 32])
        };
        let converted = convert_within(0.02, &func, &[2, 32], &options);
        crate::target::needed_release(&converted.model)
            .0
            .to_string()
    };
    assert_eq!(needed(None), "2.17");
    assert_eq!(needed("2.14".parse().ok()), "2.3");
}

#[test]
fn bytes_are_widened_before_a_loop() {
    let matrices = weights(64, 32).replace("[64,32]", "[2,32,32]");
    let func = format!(
        "func @f(%x: f32[2,1,32]) {{ %n, %y = tfl.while(i32(0), %x)
          cond(%k, %h) {{ %go = tfl.less(%k, i32(2)); yield %go }}
          body(%k, %h) {{ %l = tfl.add(%k, i32(1)); %g = tfl.batch_matmul(%h, {matrices}); yield %l, %g }}
          yield %y }}"
    );
    let options = Options {
        optimize: false,
        ..options(Quantization::Dynamic, &[2, 1, 32])
    };
    let text = convert_within(0.02, &func, &[2, 1, 32], &options).text;
    assert!(text.find("tfl.dequantize").unwrap() < text.find("tfl.while").unwrap());
}

#[test]
fn a_tied_output_layer_shares_the_bytes_of_its_table() {
    let func = format!(
        "func @f(%x: i32[1]) {{ %w = {}; %columns = tfl.transpose(%w, i32[2](1, 0))
          %n, %y = tfl.while(i32(0), %x)
          cond(%k, %id) {{ %go = tfl.less(%k, i32(9)); yield %go }}
          body(%k, %id) {{ %l = tfl.add(%k, i32(1)); %row = tfl.gather(%w, %id)
            %logits = tfl.batch_matmul(%row, %columns); %next = tfl.arg_min(%logits, i32(1)) {{index_type = i32}}
            yield %l, %next }}
          yield %y }}",
        weights(128, 64)
    );
    let options = Options {
        quantization: Quantization::Dynamic,
        ..Options::default()
    };
    let converted = convert(&func, &options).unwrap();

    let mut sizes = converted.buffers.sizes();
    sizes.retain(|&size| size > 1024);
    assert_eq!(sizes, [128 * 64]);
    assert!(converted.operand_types("BATCH_MATMUL").is_empty());
}

#[test]
fn a_large_input_that_meets_a_narrow_column_drowns_nothing() {
    // As in GPT-2's output layer. The softmax cancels what all logits have in common.
    let mut values = noise(128 * 32, 3);
    for row in values.chunks_mut(32) {
        row[5] = 0.5 + row[5] / 200.0;
    }
    let values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
    let table = format!("f32[128,32]({})", values.join(", "));
    let gains = format!("f32[32]({}300.0{})", "0.3, ".repeat(5), ", 0.3".repeat(26));
    let func = format!(
        "func @f(%x: f32[2,32]) {{ %id = tfl.arg_max(%x, i32(1)) {{index_type = i32}}
            %row = tfl.gather({table}, %id); %sum = tfl.add(%x, %row); %h = tfl.mul(%sum, {gains})
            %logits = tfl.fully_connected(%h, {table}); %y = tfl.softmax(%logits) {{beta = 1.0}}; yield %y }}"
    );

    let options = Options {
        quantization: Quantization::Dynamic,
        ..Options::default()
    };
    let converted = convert_within(0.05, &func, &[2, 32], &options);
    let sizes = converted.buffers.sizes();
    assert_eq!(
        sizes.iter().filter(|&&size| size >= 128 * 32).count(),
        1,
        "the table is stored once"
    );
}

#[test]
fn blocks_survive_the_text_form_and_the_file_and_need_a_new_runtime() {
    let func = format!(
        "func @f(%x: f32[2,64]) {{ %y = tfl.fully_connected(%x, {}); yield %y }}",
        weights(8, 64)
    );
    let block = |oldest_runtime| {
        let options = Options {
            quantization: Quantization::Int4,
            oldest_runtime,
            ..Options::default()
        };
        let converted = convert_within(0.12, &func, &[2, 64], &options);
        assert_eq!(
            crate::ir::text::parse(&converted.text).unwrap().to_string(),
            converted.text
        );

        let (read, _) = tflconv_schema::read(converted.load().bytes()).unwrap();
        let [written, read] = [&converted.model, &read].map(|model| {
            let mut tensors = model.subgraphs[0].tensors.iter();
            tensors
                .find_map(|tensor| tensor.quantization.clone())
                .unwrap()
        });
        assert_eq!(written, read);
        read.block
    };
    assert_eq!(block(None), Some(32));
    assert_eq!(block(Some(crate::Release::new(17))), None);
}

#[test]
fn weights_shrink_in_every_subgraph_and_are_stored_once() {
    use DType::{F16, F32, I8};
    let shape = [20, 1, 32];
    let halves = convert_within(
        0.002,
        &recurrent(),
        &shape,
        &options(Quantization::Float16, &shape),
    );
    assert_eq!(halves.operand_types("DEQUANTIZE"), [[F16]; 2]);
    let bytes = convert_within(
        0.04,
        &recurrent(),
        &shape,
        &options(Quantization::Dynamic, &shape),
    );
    assert_eq!(bytes.operand_types("FULLY_CONNECTED"), [[F32, I8]; 3]);
    for (converted, size) in [(halves, 2048), (bytes, 1024)] {
        let sizes = converted.buffers.sizes();
        assert_eq!(
            sizes
                .into_iter()
                .filter(|&size| size >= 1024)
                .collect::<Vec<_>>(),
            [size]
        );
    }
}

#[test]
fn float16_widens_in_the_region_that_reads() {
    let func = "func @f(%x: f32[1,128]) { %y = tfl.while(%x)
        cond(%a) { %low = tfl.less(%a, f32[1,128](9.0)); %go = tfl.reduce_all(%low, i32[2](0, 1)); yield %go }
        body(%a) { %b = tfl.fully_connected(%a, f32[128,128](0.5)); yield %b }
        yield %y }";
    let options = Options {
        quantization: Quantization::Float16,
        ..Options::default()
    };
    check(
        func,
        &options,
        expect![[r#"
        func @f(%0: f32[1,128]) {
          %1: f32[1,128] = tfl.while(%0)
            cond(%2: f32[1,128]) {
              %3: bool[1,128] = tfl.less(%2, f32(9.0))
              %4: bool = tfl.reduce_all(%3, i32[2](0, 1))
              yield %4
            }
            body(%5: f32[1,128]) {
              %6: f32[128,128] = tfl.dequantize(f16[128,128](0.5))
              %7: f32[1,128] = tfl.fully_connected(%5, %6)
              yield %7
            }
          yield %1
        }
    "#]],
    );
}

#[test]
fn dynamic_weights_are_read_as_bytes_and_tables_widened_by_the_row() {
    let func = "func @f(%x: i32[3]) { %rows = tfl.gather(f32[16,256](0.25), %x); yield %rows }";
    let table = format!("f32[2,256]({})", ["127.0, -1.0"; 256].join(", "));
    let func = func.replace("f32[16,256](0.25)", &table).replace(
        "yield %rows",
        "%y = tfl.fully_connected(%rows, f32[2,256](254.0)); yield %y",
    );
    let options = Options {
        quantization: Quantization::Dynamic,
        ..Options::default()
    };
    let text = convert(&func, &options).unwrap().text;
    let text = text.replace(&["127, -1"; 256].join(", "), "127, -1, ...");
    expect![[r#"
        signature "serving_default" = @f("x") -> ("y")

        func @f(%0: i32[3]) {
          %c0 = i8[2,256]<1.0:0>(127, -1, ...)
          %1: i8[3,256]<1.0:0> = tfl.gather(%c0, %0)
          %2: f32[3,256] = tfl.dequantize(%1)
          %3: f32[3,1] = tfl.gather(f32[2,1](1.0), %0)
          %4: f32[3,256] = tfl.mul(%2, %3)
          %5: f32[3,2] = tfl.fully_connected(%4, i8[2,256]<axis 0, 2.0:0, 2.0:0>(127)) {asymmetric_inputs = true}
          yield %5
        }
    "#]].assert_eq(&text);
}
