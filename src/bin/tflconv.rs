//! The `tflconv` command.

fn main() -> std::process::ExitCode {
    tflconv::cli::tflconv::main(std::env::args_os().collect()).into()
}
