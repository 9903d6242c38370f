//! The `isotrope` command.

fn main() -> std::process::ExitCode {
    isotrope_cli::main(std::env::args_os()).into()
}
