//! A streamed Keras LSTM, through the commands and the library.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::path::Path;
use std::process::Command;

use tflconv::runtime::{Interpreter, Model, TensorView};
use tflconv_commands::arrays;

const TFLCONV: &str = env!("CARGO_BIN_EXE_tflconv");
const TFLRUN: &str = env!("CARGO_BIN_EXE_tflrun");
const LSTM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/models/lstm");

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both methods pass their arguments on to the system's allocator.
#[allow(unsafe_code, reason = "an allocator cannot be written without")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs a command in `folder`, requires its exit code, and returns all that it printed.
#[track_caller]
fn run(folder: &Path, program: &str, arguments: &str, code: i32) -> String {
    let arguments = arguments
        .split(' ')
        .map(|argument| argument.replace("LSTM", LSTM));
    let output = Command::new(program)
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{printed}");
    printed
}

#[test]
fn the_commands_stream_describe_and_verify() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let (_, frames) = arrays::read(&Path::new(LSTM).join("in0.npz"))
        .unwrap()
        .remove(0);
    let (_, wanted) = arrays::read(&Path::new(LSTM).join("out0.npz"))
        .unwrap()
        .remove(0);
    let convert = format!(
        "LSTM -o live.tflite --stream frames=1 --input-shape frames={},?,8",
        frames.shape()[0]
    );

    for flags in ["", " --external-state"] {
        let summary = run(folder, TFLCONV, &format!("{convert}{flags}"), 0);
        let report = run(folder, TFLCONV, "inspect live.tflite", 0);
        for text in [summary, report] {
            assert!(
                text.contains("scores is the answer for all frames so far")
                    && text.contains("of state"),
                "{text}"
            );
        }

        run(
            folder,
            TFLRUN,
            "live.tflite --stream -i LSTM/in0.npz -o out.npz",
            0,
        );
        let (_, found) = arrays::read(&folder.join("out.npz")).unwrap().remove(0);
        assert_eq!(found.shape(), wanted.shape());
        let [found, wanted] =
            [&found, &wanted].map(|tensor| tensor.view().elements::<f32>().unwrap());
        assert!(
            found
                .iter()
                .zip(wanted)
                .all(|(found, wanted)| (found - wanted).abs() < 1e-5)
        );

        assert!(run(folder, TFLCONV, "verify LSTM live.tflite", 0).contains("results agree"));
        run(
            folder,
            TFLCONV,
            "verify LSTM live.tflite -i LSTM/in0.npz --expect LSTM/out1.npz",
            1,
        );
    }
}

#[test]
fn what_cannot_be_fed_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(run(folder, TFLCONV, "LSTM --stream x=1", 1).contains(r#"the inputs are ["frames"]"#));
    assert!(run(folder, TFLCONV, "LSTM --stream frames=3", 1).contains("no axis 3"));
    assert!(
        run(folder, TFLCONV, "LSTM --stream frames=1 --chunk 0", 1).contains("--chunk must be")
    );
    assert!(run(folder, TFLCONV, "LSTM --external-state", 1).contains("no variable"));

    run(folder, TFLCONV, "LSTM -o whole.tflite", 0);
    assert!(
        run(folder, TFLRUN, "whole.tflite --stream -i LSTM/in0.npz", 1)
            .contains("not converted with --stream")
    );
    run(
        folder,
        TFLCONV,
        "LSTM -o live.tflite --stream frames=1 --chunk 100",
        0,
    );
    assert!(
        run(folder, TFLRUN, "live.tflite --stream -i LSTM/in0.npz", 1).contains("100 at a time")
    );
}

#[test]
fn a_call_allocates_nothing() {
    for chunk in [1, 4] {
        let mut options = tflconv::Options::default();
        options.stream.push(("frames".into(), 1));
        options.chunk = Some(chunk);
        let mut file = Vec::new();
        tflconv::convert(LSTM, &options)
            .unwrap()
            .write(&mut file)
            .unwrap();

        let mut interpreter = Interpreter::new(&Model::from_bytes(&file).unwrap()).unwrap();
        let shape = [1, chunk, 8];
        let frames = vec![0.5f32; 8 * chunk];
        let mut allocations_in = |calls: usize| {
            let before = ALLOCATIONS.get();
            for _ in 0..calls {
                interpreter
                    .set_input("frames", TensorView::new(&shape, &frames).unwrap())
                    .unwrap();
                interpreter.invoke().unwrap();
                interpreter.output("scores").unwrap();
            }
            ALLOCATIONS.get() - before
        };
        assert!(allocations_in(2) > 0);
        assert_eq!(allocations_in(50), 0);
    }
}
