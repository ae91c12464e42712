//! What the next start does for a run whose engine died: it ends what is left, runs the undos that
//! were missed, and closes the run's record.

use std::sync::{Arc, Weak};
use std::time::Duration;

use drillbook_core::redact::Redactor;
use drillbook_core::run::{RunEvent, StopCause, StopSource, Stopped};
use drillbook_guard::Abandoned;

use crate::run::view::rejudge;
use crate::{Engine, Result, Shared};
use drillbook_runner::{abridged, outside_cause};

/// How often an open window looks for a run that has died in another process.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Never fails the start: what cannot be put right now is tried at the next.
pub(crate) async fn begin(engine: &Engine) {
    // `abort` returns before the verdict is stored, and the command that follows it expects one.
    while drillbook_guard::closing_runs(engine.home()) > 0 {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    recover_abandoned(engine).await;
    if let Err(error) = close_forgotten(engine).await {
        tracing::warn!(%error, "unfinished runs could not be closed");
    }
    tokio::spawn(keep_looking(Arc::downgrade(&engine.0)));
}

async fn keep_looking(engine: Weak<Shared>) {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let Some(engine) = engine.upgrade() else {
            return;
        };
        recover_abandoned(&Engine(engine)).await;
    }
}

async fn recover_abandoned(engine: &Engine) {
    let home = engine.home().to_owned();
    let cleaned = tokio::task::spawn_blocking(move || {
        let runs = drillbook_guard::abandoned_runs(&home).into_iter();
        if runs.len() > 0 {
            drillbook_runner::remove_abandoned_folders();
        }
        runs.map(|run| ((!run.was_tried()).then(|| clean_up(&run)), run))
            .collect::<Vec<_>>()
    });
    for (stopped, run) in cleaned.await.unwrap_or_default() {
        if let Some(stopped) = &stopped {
            let left = stopped
                .left
                .iter()
                .map(|thing| abridged(thing, &Redactor::for_this_process()));
            engine.active_runs().note_stop(&Stopped {
                left: left.collect(),
                ..stopped.clone()
            });
        }
        let unconfirmed = || Stopped {
            confirmed: false,
            left: run.owed(),
            ..engine_died()
        };
        match close(engine, &run.run, stopped.unwrap_or_else(unconfirmed)).await {
            Ok(()) => run.retire(),
            Err(error) => tracing::warn!(run = run.run, %error, "a run could not be closed"),
        }
    }
}

fn clean_up(run: &Abandoned) -> Stopped {
    let left = run.clean_up();
    let Some((request, report)) = run.stopped.clone() else {
        return Stopped {
            confirmed: left.is_empty(),
            left,
            ..engine_died()
        };
    };
    // Whatever the guard could not confirm stays in the record, though a second try may have.
    let left = if left.is_empty() { report.left } else { left };
    Stopped {
        cause: outside_cause(request),
        confirmed: left.is_empty(),
        took_ms: Some(report.took_ms),
        left,
    }
}

/// Runs with no verdict and no trace on the live list, as after a restore or a full disk.
async fn close_forgotten(engine: &Engine) -> Result<()> {
    // In this order, so that a run which starts meanwhile is not taken for dead.
    let unfinished = engine.store().unfinished().await?;
    let known = drillbook_guard::known_runs(engine.home());
    for run in unfinished.iter().filter(|run| !known.contains(run)) {
        let cause = StopCause::new(
            StopSource::RecordFailed,
            "The run ended before its record did",
        );
        close(
            engine,
            run,
            Stopped {
                cause,
                ..engine_died()
            },
        )
        .await?;
    }
    Ok(())
}

fn engine_died() -> Stopped {
    let cause = StopCause::new(
        StopSource::EngineLost,
        "Drillbook was killed, or the machine went down",
    );
    Stopped {
        cause,
        confirmed: true,
        took_ms: None,
        left: Vec::new(),
    }
}

async fn close(engine: &Engine, run: &str, mut stopped: Stopped) -> Result<()> {
    // A stop test leaves no record.
    let summary = engine.store().run(run).await?;
    let Some(summary) = summary.filter(|summary| summary.judgement.is_none()) else {
        return Ok(());
    };
    let redactor = summary
        .drill
        .as_ref()
        .map_or_else(Redactor::for_this_process, |drill| {
            engine.secrets().redactor(drill)
        });
    stopped
        .left
        .iter_mut()
        .for_each(|thing| *thing = abridged(thing, &redactor));
    let why = stopped.cause.detail.trim_end_matches('.');
    stopped.cause.detail =
        format!("{why}. More calls may have reached a tool than the record holds");
    let mut judge = rejudge(engine, run).await?;
    let stopped = RunEvent::Stopped(stopped);
    judge.observe(&stopped);
    let judged = RunEvent::Judged(Box::new(judge.judgement()));
    engine.store().close_run(run, vec![stopped, judged]).await?;
    tracing::warn!(run, "closed a run whose engine had died");
    Ok(())
}
