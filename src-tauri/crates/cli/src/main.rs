//! The command line. Every rule is the engine's; this parses arguments and prints.

mod commands;
mod console;
mod conversation;
mod debrief;
mod exit;
mod gate;
mod page;
mod rows;
mod signals;
mod sweep_report;
mod watch;

use std::process::ExitCode;

use drillbook_engine::{Error, Result};
use tokio::runtime::Builder;

use crate::commands::{Cli, Command};
use crate::console::Console;
use crate::exit::Exit;

/// Each call is put together on one thread and freed on another, which glibc's allocator does slowly.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if let Some(code) = drillbook_engine::hidden_main() {
        return code;
    }
    let (console, outcome) = match Cli::read() {
        Ok(cli) => {
            let console = Console::new(cli.json);
            let outcome = run(cli, &console);
            (console, outcome)
        }
        Err(usage)
            if usage.use_stderr() && std::env::args_os().any(|argument| argument == "--json") =>
        {
            let message = usage.to_string();
            let message = message.trim().trim_start_matches("error: ");
            (Console::new(true), Err(Error::bad_input(message)))
        }
        Err(usage) if usage.use_stderr() && std::env::args_os().nth(1) == Some("abort".into()) => {
            let _ = usage.print();
            Console::new(false)
                .warn("Nothing was stopped. Plain `drillbook abort` stops every run.");
            return Exit::BadInput.into();
        }
        Err(usage) => usage.exit(),
    };
    outcome.unwrap_or_else(|error| console.fail(&error)).into()
}

fn run(cli: Cli, console: &Console) -> Result<Exit> {
    let mut runtime = match cli.command {
        // A stop does not wait for threads that it has no work for.
        Command::Abort(_) => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    let runtime = runtime.enable_all().build().map_err(Error::setup)?;
    drillbook_engine::on_long_wait(|sentence| Console::new(false).warn(sentence));
    let command = Box::pin(cli.command.run(console));
    let outcome = runtime.block_on(signals::outlive_size_limit(console, command));
    // A lookup or a read that is still blocked must not keep the command from ending.
    runtime.shutdown_background();
    outcome
}
