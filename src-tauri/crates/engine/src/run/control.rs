//! What people do to a run: start a baseline, stop it, switch a fault, add a note.

use std::path::{Path, PathBuf};

use drillbook_core::checklist::{Checklist, Step};
use drillbook_core::drill::Tier;
use drillbook_core::entry::Event;
use drillbook_core::limits::NOTE_BYTES;
use drillbook_core::run::{Note, Opened, Purpose, RunEvent, StopCause, StopSource};
use drillbook_core::stand_in::Tape;
use serde::Deserialize;

use super::{NewRun, Started, opening};
use crate::{Engine, Error, ErrorCode, Result};

commands!(run_baseline, stop, switch_fault, add_note);

impl Engine {
    /// Adds to a run's record: through its own writer while this process runs it, else beside it.
    pub(crate) async fn add_to_run(&self, run: &str, event: RunEvent) -> Result<()> {
        if let Some(writer) = self.active_runs().writer(run)
            && writer.send(event.clone()).await.is_ok()
        {
            return Ok(());
        }
        let summary = super::view::summary(self, run).await?;
        let events = match &summary.drill {
            Some(drill) => self.secrets().redactor(drill).event(event),
            None => vec![event],
        };
        for event in events {
            self.store().append(&summary.id, Event::Run(event)).await?;
        }
        Ok(())
    }
}

/// The staging check, then one pass with no fault.
pub async fn start_baseline(engine: &Engine, path: &Path) -> Result<Started> {
    start_taped_baseline(engine, path, None).await
}

pub(crate) async fn start_taped_baseline(
    engine: &Engine,
    path: &Path,
    tape: Option<Tape>,
) -> Result<Started> {
    let file = engine.load_drill(path)?;
    if file.drill.environment.tier == Tier::Production {
        let message =
            "A baseline on its own runs in staging only. Set `environment.tier: staging`.";
        return Err(Error::new(ErrorCode::Refused, message));
    }
    let control = engine
        .active_runs()
        .start(engine.new_run_id(), &file.drill)?;
    let mut checklist = Checklist::new(file.drill.clone(), &[]);
    let staging = async { Ok::<_, Error>(super::staging_evidence(engine, &file).await) };
    checklist.record_staging(&file.drill, control.unless_stopped(staging).await?);
    super::insist(checklist.refusals(engine.now()), |step| {
        step == Step::Staging
    })?;
    let opened = Opened {
        purpose: Purpose::Baseline,
        baseline: true,
        trials: 0,
        ..opening(engine, &file)
    };
    super::start(
        engine,
        control,
        NewRun {
            file,
            opened,
            unlock: None,
            sweep: None,
            pace_ms: None,
            tape,
        },
    )
    .await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunBaseline {
    pub path: PathBuf,
}

/// Starts a baseline, and returns its run's id.
pub async fn run_baseline(engine: &Engine, input: RunBaseline) -> Result<String> {
    Ok(start_baseline(engine, &input.path).await?.run)
}

/// The window's stop button.
pub async fn stop(engine: &Engine, (): ()) -> Result<()> {
    engine
        .stop_all(StopCause::new(
            StopSource::Button,
            "The stop button was pressed",
        ))
        .await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SwitchFault {
    pub run: String,
    /// Indexes the drill's faults.
    pub fault: u32,
    pub on: bool,
}

pub async fn switch_fault(engine: &Engine, input: SwitchFault) -> Result<()> {
    let elsewhere = || {
        Error::bad_input("Faults can be switched only during a run, in the window that started it.")
    };
    let run = engine.store().run(&input.run).await?;
    if run.is_some_and(|run| run.opened.purpose == Purpose::Sweep) {
        let message = "A sweep's faults have no switch. To end them, pull the stop.";
        return Err(Error::bad_input(message));
    }
    let control = engine.active_runs().get(&input.run);
    control
        .and_then(|control| control.switch_fault(input.fault, input.on))
        .ok_or_else(elsewhere)
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AddNote {
    pub run: String,
    pub note: Note,
}

pub async fn add_note(engine: &Engine, AddNote { run, note }: AddNote) -> Result<()> {
    if note.text.trim().is_empty() {
        return Err(Error::bad_input("The note is empty. Write what you saw."));
    }
    if note.text.len() + note.by.len() > NOTE_BYTES {
        let limit = NOTE_BYTES / 1024;
        return Err(Error::bad_input(format!(
            "The note is longer than {limit} KiB. Split it."
        )));
    }
    engine.add_to_run(&run, RunEvent::Note(note)).await
}
