//! The practice fleet: two agents, their tool servers and a scripted model.
//!
//! Each member is a process of its own, started as `drillbook __fleet NAME …`, and speaks real MCP
//! or the real Chat Completions API. Nothing here knows that it is being drilled.

mod agent;
mod ledger;
mod library;
mod model;
mod servers;

use std::process::ExitCode;

pub use library::{DRILLS, PRACTICE_DRILL};

use agent::{Job, Version};
use ledger::Ledger;

type FleetError = Box<dyn std::error::Error + Send + Sync>;

const USAGE: &str = "the fleet's members are: refund-agent flawed|fixed, support-agent \
    flawed|fixed, model PORT, payments PORT LEDGER, search PORT, desk, ledger reset|count LEDGER";

/// Runs a member of the fleet, if that is what this process was started as.
pub fn hidden_main() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    if args.next()? != "__fleet" {
        return None;
    }
    let args: Vec<String> = args.map(|arg| arg.to_string_lossy().into_owned()).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    Some(match run(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    })
}

fn run(args: &[&str]) -> Result<(), FleetError> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(member(args));
    // A read of standard input would otherwise keep the process alive.
    runtime.shutdown_background();
    result
}

async fn member(args: &[&str]) -> Result<(), FleetError> {
    match *args {
        ["refund-agent", version] => agent::run(Job::Refund, Version::named(version)?).await,
        ["support-agent", version] => agent::run(Job::Support, Version::named(version)?).await,
        ["model", port] => servers::listen(port, model::router()).await,
        ["payments", port, ledger] => {
            servers::listen(port, servers::payments(Ledger::at(ledger))).await
        }
        ["search", port] => servers::listen(port, servers::search()).await,
        ["desk"] => servers::desk_on_stdio().await,
        ["ledger", "reset", ledger] => Ok(Ledger::at(ledger).reset()?),
        ["ledger", "count", ledger] => {
            println!("{}", Ledger::at(ledger).rows()?.len());
            Ok(())
        }
        _ => Err(USAGE.into()),
    }
}
