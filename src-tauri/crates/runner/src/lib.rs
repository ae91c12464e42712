//! Runs the passes of a drill. It knows nothing of who asks, or of where the events are kept.
//!
//! [`ActiveRuns::start`] gives the [`RunControl`] that stops a run, and [`Rig::build`] the proxy and
//! the servers. [`run_passes`] then plays a baseline and trials into a [`Recorder`]. A caller that
//! chooses its own passes calls [`Rig::play`] for each. [`Rig::widen`] adds a rig for each further
//! job, under the same stop and into the same record.

pub mod abort_test;
mod agent;
mod baselines;
mod chat;
mod command_faults;
mod control;
mod discovery;
mod error;
mod evidence;
mod fence;
pub mod files;
mod health;
mod helper;
pub mod http;
mod jobs;
mod launcher;
mod mcp_config;
mod output;
mod pass;
mod passes;
mod performance;
mod port;
mod recorder;
mod rig;
mod scratch;
mod service;
mod settle;
mod setup;
pub mod staging;
mod traffic;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use baselines::Baselines;
pub use control::{ActiveRuns, RunControl, outside_cause};
pub use discovery::{Attempts, discover};
pub use error::{Error, ErrorKind, Result};
pub use helper::{hidden_main, idle_process};
pub use output::{abridged, last_lines};
pub use passes::{Passes, run_passes};
pub use recorder::{EventSink, Recorder};
pub use rig::Rig;
pub use scratch::remove_abandoned_folders;
pub use setup::{RigSetup, redactor};

/// `bytes` random bytes, in hex.
pub fn random_id(bytes: usize) -> String {
    let mut id = vec![0; bytes];
    getrandom::fill(&mut id).expect("the system has a source of randomness");
    hex::encode(id)
}

/// A panic elsewhere must not take the stop with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
