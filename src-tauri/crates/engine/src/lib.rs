//! The one typed API that every front end calls.

#[macro_use]
pub mod api;

pub mod abort;
mod announce;
mod audience;
pub mod checklist;
pub mod ci;
pub mod comparison;
mod compat;
pub mod connect;
pub mod doctor;
pub mod drills;
mod error;
pub mod evidence;
pub mod files;
pub mod findings;
pub mod folds;
pub mod game_day;
mod game_day_record;
pub mod hold;
pub mod home;
mod http;
pub mod incidents;
pub mod notify;
pub mod observers;
pub mod practice;
pub mod production;
pub mod program;
mod recovery;
pub mod run;
mod secret_store;
pub mod settings;
pub mod share;
pub mod stand_ins;
mod stop;
pub mod sweep;
pub mod timeline;
mod typed;
mod webhook;
pub mod welcome;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use drillbook_core::clock::{Clock, SystemClock, Timestamp};
use drillbook_runner::{ActiveRuns, Baselines};
use drillbook_store::Store;

pub use compat::staging;
pub use drillbook_runner::random_id;
pub use drillbook_store::{CallQuery, RunFilter, on_long_wait};
pub use error::{Error, ErrorCode, Result};

/// Runs the guard, the stdio shim or the practice fleet, if that is what this process was started
/// as. Every executable calls this first, before any thread exists.
pub fn hidden_main() -> Option<ExitCode> {
    drillbook_guard::hidden_main()
        .or_else(drillbook_proxy::hidden_main)
        .or_else(drillbook_practice::hidden_main)
        .or_else(drillbook_runner::hidden_main)
        .or_else(webhook::hidden_main)
}

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    home: PathBuf,
    clock: Arc<dyn Clock>,
    store: Store,
    folds: folds::Folds,
    runs: ActiveRuns,
    secrets: secret_store::SecretStore,
    session: Session,
}

/// What lasts only as long as this process.
#[derive(Default)]
struct Session {
    checklists: checklist::OpenChecklists,
    audience: audience::Current,
    followers: run::view::Followers,
    early_listing: program::EarlyListing,
    team_server: share::ServerWithPassword,
    /// Set once runs are to share their baselines.
    baselines: OnceLock<Baselines>,
    /// Set once runs are to record stand-ins.
    tape: OnceLock<drillbook_core::stand_in::Tape>,
}

impl Engine {
    /// Opens the data folder, creating it on first use.
    pub async fn open(home: PathBuf) -> Result<Self> {
        Self::open_with(home, Arc::new(SystemClock)).await
    }

    pub async fn open_with(home: PathBuf, clock: Arc<dyn Clock>) -> Result<Self> {
        let home = home::create(&home)?;
        let store = Store::open(&home, clock.clone()).await?;
        let engine = Self(Arc::new(Shared {
            secrets: Default::default(),
            runs: ActiveRuns::new(home.clone()),
            home,
            clock,
            store,
            folds: Default::default(),
            session: Session::default(),
        }));
        recovery::begin(&engine).await;
        Ok(engine)
    }

    pub fn home(&self) -> &Path {
        &self.0.home
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub(crate) fn active_runs(&self) -> &ActiveRuns {
        &self.0.runs
    }

    pub(crate) fn secrets(&self) -> &secret_store::SecretStore {
        &self.0.secrets
    }

    pub fn now(&self) -> Timestamp {
        self.0.clock.now()
    }
}

/// A panic elsewhere must not take the stop with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
