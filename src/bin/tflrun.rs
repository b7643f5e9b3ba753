//! The `tflrun` command.

fn main() -> std::process::ExitCode {
    tflconv_commands::tflrun::main(std::env::args_os().collect()).into()
}
