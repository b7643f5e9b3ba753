//! The `tflrun` command.

fn main() -> std::process::ExitCode {
    tflconv::cli::tflrun::main(std::env::args_os().collect()).into()
}
