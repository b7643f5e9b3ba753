//! The `tflconv` command.

fn main() -> std::process::ExitCode {
    tflconv_commands::tflconv::main(std::env::args_os().collect()).into()
}
