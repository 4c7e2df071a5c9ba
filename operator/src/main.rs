//! The `keyq` command.

fn main() -> std::process::ExitCode {
    keyq_operator::Operator::new().main()
}
