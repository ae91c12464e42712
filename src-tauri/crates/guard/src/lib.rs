//! Starts and ends process trees, and is the dead-man switch.
//!
//! ```text
//! engine ⇄ guard ⇄ keeper → (init of a PID namespace) → agent → …
//!                ⇄ keeper → (init of a PID namespace) → tool server → …
//! ```
//!
//! The engine (`client`) and the guard (`server`) watch each other, and either finishes the stop
//! alone. A keeper holds one tree, and ends it when its line to the guard closes. No step of the
//! stop waits for the async runtime, the database or a write to disk.

mod abort;
pub mod apparmor;
mod client;
mod command;
mod fence;
mod hold;
mod keeper;
mod line;
mod member;
mod message;
mod registry;
mod server;
mod sockets;
mod stop;
mod sweep;
#[allow(unsafe_code)]
mod system;
mod watchdog;

use std::process::ExitCode;

pub use abort::{Aborted, abort_all};
pub use client::{Armed, Child, Custody, Guard, GuardConfig, Host, Spawn, StartError, Tree};
pub use command::{StopCommand, UserCommand, find_program};
pub use fence::{Cover, Inlet, NAME_SERVER, Taps};
pub use hold::{Hold, hold, place_hold, release_hold};
pub use member::{Activity, Member};
pub use message::{Exit, SpawnError};
pub use registry::{Abandoned, LiveRun, abandoned_runs, closing_runs, known_runs, live_runs};
pub use stop::{Requester, StopReport, StopRequest};
pub use system::hide_console;

const GUARD: &str = "__guard";
const KEEPER: &str = "__keeper";

/// Becomes the guard or a keeper if the arguments say so. Call it before any thread starts.
pub fn hidden_main() -> Option<ExitCode> {
    let result = match std::env::args_os().nth(1)?.to_str()? {
        GUARD => server::main(),
        KEEPER => keeper::main(),
        _ => return None,
    };
    Some(if result.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(2)
    })
}

/// A panic elsewhere must not take the stop with it.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn random_name() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
