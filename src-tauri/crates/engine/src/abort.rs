//! Stopping the runs of other processes. None of this opens the record.

use std::cell::LazyCell;
use std::path::Path;
use std::time::{Duration, Instant};

use drillbook_core::redact::Redactor;
use drillbook_core::run::{StopCause, Stopped};
use drillbook_runner::abridged;
use serde::Serialize;

use crate::{Engine, Error, Result};
use drillbook_runner::staging::CHECK;

#[derive(Clone, Debug, Serialize)]
pub struct Aborted {
    pub run: String,
    pub confirmed: bool,
    pub took_ms: f64,
    /// What may still be running or changed.
    pub left: Vec<String>,
}

/// Stops every live run of the data folder, and returns when each is confirmed or given up on.
pub async fn abort_all(home: &Path, why: &str) -> Result<Vec<Aborted>> {
    let (folder, why) = (home.to_owned(), why.to_owned());
    let aborted = tokio::task::spawn_blocking(move || abort_all_blocking(&folder, &why));
    aborted.await.map_err(|error| unlisted(home, &error))?
}

/// As [`abort_all`], for a caller with nothing else to do.
pub fn abort_all_blocking(home: &Path, why: &str) -> Result<Vec<Aborted>> {
    let aborted = drillbook_guard::abort_all(home, why).map_err(|error| unlisted(home, &error))?;
    let redactor = LazyCell::new(Redactor::for_this_process);
    let view = |drillbook_guard::Aborted { run, report }| Aborted {
        run,
        confirmed: report.confirmed,
        took_ms: report.took_ms,
        left: report
            .left
            .iter()
            .map(|thing| abridged(thing, &redactor))
            .collect(),
    };
    Ok(aborted.into_iter().map(view).collect())
}

fn unlisted(home: &Path, error: &dyn std::fmt::Display) -> Error {
    let home = home.display();
    unconfirmed(&[format!("the live runs in {home} cannot be listed: {error}")])
}

/// Waits for the stopped runs to store their verdicts. A frozen engine or a locked record cannot.
pub async fn await_records(home: &Path, runs: &[Aborted], patience: Duration) {
    let began = Instant::now();
    let is_stopped =
        |live: &drillbook_guard::LiveRun| runs.iter().any(|stopped| stopped.run == live.run);
    while drillbook_guard::live_runs(home).iter().any(is_stopped) && began.elapsed() < patience {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

pub const HOW_TO_SETTLE: &str = "`drillbook abort` tries its undo again. Once you have put it right by hand, run `drillbook abort --forget-undos`.";

/// The undos of past runs that have not succeeded.
pub fn owed_undos(home: &Path) -> Vec<String> {
    let describe = |run: &drillbook_guard::Abandoned| -> Vec<String> {
        run.owed()
            .iter()
            .map(|owed| format!("From run {}, {owed}", run.run))
            .collect()
    };
    drillbook_guard::abandoned_runs(home)
        .iter()
        .flat_map(describe)
        .collect()
}

pub fn forget_undos(home: &Path) {
    drillbook_guard::abandoned_runs(home)
        .iter()
        .for_each(drillbook_guard::Abandoned::forgive);
}

/// An error that names what is left, unless every stop was confirmed.
pub fn insist_confirmed(aborted: &[Aborted]) -> Result<()> {
    let left: Vec<_> = aborted.iter().flat_map(|run| run.left.clone()).collect();
    if left.is_empty() {
        Ok(())
    } else {
        Err(unconfirmed(&left))
    }
}

pub(crate) fn unconfirmed(left: &[String]) -> Error {
    drillbook_runner::Error::unconfirmed(left).into()
}

impl Engine {
    /// The runs and stop tests that any process has going in this data folder.
    pub fn live_runs(&self) -> Vec<String> {
        let all = drillbook_guard::live_runs(self.home())
            .into_iter()
            .map(|live| live.run);
        all.filter(|run| !run.starts_with(CHECK)).collect()
    }

    /// Stops the data folder's runs, whichever process has them.
    pub async fn stop_others(&self, cause: StopCause) -> Result<()> {
        let left = match abort_all(self.home(), &cause.detail).await {
            Ok(aborted) => aborted.into_iter().flat_map(|run| run.left).collect(),
            Err(unknown) => vec![unknown.message],
        };
        if left.is_empty() {
            return Ok(());
        }
        let error = unconfirmed(&left);
        // The window's alarm reads this, whichever way the stop was pulled.
        self.active_runs().note_stop(&Stopped {
            cause,
            confirmed: false,
            took_ms: None,
            left,
        });
        Err(error)
    }
}
