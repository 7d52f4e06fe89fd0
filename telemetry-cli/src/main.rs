//! The `telemetry` program.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    telemetry_cli::main()
}
