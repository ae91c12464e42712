//! Starts an agent in a fence that leads nowhere, and sees where it tries to go.

use std::pin::pin;

use drillbook_core::run::{BASELINE, Ending, OutputStream, RunEvent};
use drillbook_proxy::Mode;

use crate::rig::Rig;
use crate::staging::CHECK;
use crate::{ActiveRuns, Error, Result, RigSetup, last_lines, random_id};

#[derive(Default)]
pub struct Attempts {
    /// Each as `HOST:PORT`.
    pub hosts: Vec<String>,
    pub ending: Option<Ending>,
    /// The end of the agent's standard error.
    pub errors: String,
}

/// The drill must be fenced, and have no dependency. Nothing is recorded.
pub async fn discover(runs: &ActiveRuns, setup: &RigSetup) -> Result<Attempts> {
    let control = runs.start(format!("{CHECK}discovery-{}", random_id(5)), &setup.drill)?;
    let (rig, mut events) = Rig::build(control, setup).await?;
    let mut attempts = Attempts::default();
    let mut playing = pin!(async { (rig.play(BASELINE, Mode::Clear).await, rig.close().await) });
    let (played, stopped) = loop {
        tokio::select! {
            Some(event) = events.recv() => attempts.observe(event),
            outcome = &mut playing => break outcome,
        }
    };
    while let Ok(event) = events.try_recv() {
        attempts.observe(event);
    }
    match stopped {
        Some(stopped) if stopped.confirmed => return Err(Error::stopped_early(&stopped.cause)),
        Some(stopped) => {
            runs.note_stop(&stopped);
            return Err(Error::unconfirmed(&stopped.left));
        }
        None => played.map_err(|error| setup.redacted(error))?,
    }
    let redactor = setup.redactor();
    Ok(Attempts {
        hosts: redactor.value(attempts.hosts),
        errors: last_lines(&redactor.text(&attempts.errors)),
        ending: attempts.ending,
    })
}

impl Attempts {
    fn observe(&mut self, event: RunEvent) {
        match event {
            RunEvent::HostRefused { host, .. } => self.hosts.push(host),
            RunEvent::PassEnded(ended) => self.ending = Some(ended.ending),
            RunEvent::Output {
                stream: OutputStream::Stderr,
                text,
                ..
            } => self.errors += &text,
            _ => {}
        }
    }
}
