//! An executable that is nothing but the guard's hidden subcommands.

use std::process::ExitCode;

fn main() -> ExitCode {
    drillbook_guard::hidden_main().unwrap_or(ExitCode::FAILURE)
}
