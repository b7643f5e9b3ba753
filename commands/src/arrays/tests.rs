use tflconv_runtime::Model;
use tflconv_schema::model as graph;

use super::*;

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [
        npy::MAGIC,
        &[1, 0, header.len() as u8, 0],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn only_array(bytes: &[u8]) -> Tensor {
    parse(bytes).unwrap().remove(0).1
}

/// The signature of a model that returns its input `x`, a vector of `dtype`.
fn signature(dtype: DType) -> Signature {
    struct NoBuffers;
    impl tflconv_schema::BufferSource for NoBuffers {
        fn sizes(&self) -> Vec<u64> {
            Vec::new()
        }
        fn write(&self, _: usize, _: &mut dyn Write) -> io::Result<()> {
            Ok(())
        }
    }
    let name = "x".into();
    let shape = vec![1];
    let open = vec![true];
    let x = graph::Tensor {
        name,
        dtype,
        shape,
        open,
        has_rank: true,
        buffer: None,
        quantization: None,
        is_variable: false,
        encoding: Default::default(),
    };
    let main = graph::Subgraph {
        tensors: vec![x],
        inputs: vec![0],
        outputs: vec![0],
        ..Default::default()
    };
    let mut file = Vec::new();
    tflconv_schema::write(
        &graph::Model {
            metadata: Vec::new(),
            subgraphs: vec![main],
            signatures: Vec::new(),
        },
        &NoBuffers,
        &mut file,
    )
    .unwrap();
    Model::from_bytes(&file).unwrap().signatures()[0].clone()
}

#[test]
fn big_endian_column_major_arrays_are_put_in_order() {
    let array = only_array(&npy(
        ">i2",
        "True",
        "(2, 3)",
        &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6],
    ));
    assert_eq!(
        (array.shape(), array.view().elements().unwrap()),
        (&[2, 3][..], &[1i16, 2, 3, 4, 5, 6][..])
    );
}

#[test]
fn a_unicode_scalar_becomes_utf8() {
    let array = only_array(&npy("<U2", "False", "()", &[0xe9, 0, 0, 0, 0, 0, 0, 0]));
    assert_eq!(
        (array.shape(), array.view().strings().unwrap()),
        (&[][..], vec!["é".as_bytes()])
    );
}

#[test]
fn an_archive_reads_back_and_no_damage_to_it_panics() {
    let words = Tensor::from_strings(&[2], &["up", ""]).unwrap();
    let mut file = Vec::new();
    archive(
        &mut file,
        &[
            ("ä/b:0", TensorView::new(&[], &[1.5f32]).unwrap()),
            ("words", words.view()),
        ],
    )
    .unwrap();
    let arrays = parse(&file).unwrap();
    assert_eq!(
        (&*arrays[0].0, arrays[0].1.bytes()),
        ("ä/b:0", &1.5f32.to_le_bytes()[..])
    );
    assert_eq!(arrays[1].1.bytes(), words.bytes());
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0x55;
        assert!(parse(&damaged).ok().is_none_or(|arrays| arrays.len() <= 2));
    }
}

#[test]
fn objects_and_short_data_are_refused() {
    let message = |bytes: Vec<u8>| parse(&bytes).unwrap_err().to_string();
    assert!(message(npy("|O", "False", "(1,)", &[])).contains("is not a number"));
    assert!(
        message(npy("<f4", "False", "(99999999999, 99999999999)", &[0; 4])).contains("cut short")
    );
}

#[test]
fn default_types_are_converted_only_if_the_values_fit() {
    let feed = |descr, data: [u8; 8], dtype| {
        inputs_for(
            &signature(dtype),
            parse(&npy(descr, "False", "(1,)", &data))?,
        )
    };
    assert_eq!(
        feed("<f8", 0.1f64.to_le_bytes(), DType::F32).unwrap()[0].bytes(),
        0.1f32.to_le_bytes()
    );
    assert_eq!(
        feed("<i8", 200i64.to_le_bytes(), DType::U8).unwrap()[0].bytes(),
        [200]
    );
    for (descr, data, dtype) in [
        ("<f8", 1e300f64.to_le_bytes(), DType::F32),
        ("<f8", 0.5f64.to_le_bytes(), DType::I32),
        ("<i8", (1i64 << 40).to_le_bytes(), DType::I32),
    ] {
        assert!(
            feed(descr, data, dtype)
                .unwrap_err()
                .to_string()
                .contains("do not fit")
        );
    }
}

#[test]
fn a_missing_input_is_told_with_what_the_model_expects() {
    let error = inputs_for(&signature(DType::F32), Vec::new()).unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"input "x" is missing: the model expects "x": f32[?], and was given []"#
    );
}
