//! The `mendov` program.

fn main() -> std::process::ExitCode {
    mendov_cli::main(std::env::args_os()).into()
}
