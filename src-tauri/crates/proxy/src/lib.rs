//! The recording fault proxy.
//!
//! Each dependency has a `link`. A protocol module (such as `http` or `mcp`) turns the traffic on it
//! into `exchange`s, which are recorded, and on which `faults` act in the protocol's own `form`.

mod a2a;
mod config;
mod control;
mod entrances;
mod exchange;
mod faults;
mod form;
mod functions;
mod grpc;
mod http;
mod intercept;
mod link;
mod mcp;
mod model;
mod outlet;
mod proxy;
mod stand_in;
mod tcp;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use config::*;
pub use control::Lanes;
pub use control::Named;
pub use entrances::Entrances;
pub use futures_util::future::BoxFuture;
pub use intercept::{Interception, Intercepts};
pub use mcp::shim::{SUBCOMMAND as SHIM_SUBCOMMAND, hidden_main};
pub use proxy::{Proxy, Work};

/// A panic in one call must not jam the others, or the stop.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
