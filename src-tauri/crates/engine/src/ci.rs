//! Drills in a build: several runs under one stop, the known findings, and the build's reports.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::ci::{Attempt, Changes, Known};
use drillbook_core::drill::Drill;
use drillbook_core::limits::KNOWN_BYTES;
use drillbook_core::run::StopCause;
use drillbook_core::text::decode_within;
use drillbook_report::document::markdown;
use drillbook_report::{ci, junit};
use drillbook_runner::RunControl;
use drillbook_runner::staging::CHECK;
use tokio_util::task::AbortOnDropHandle;

use crate::files::write_in_new_folder;
use crate::{Engine, Error, Result, home, random_id};

/// Runs that follow one another. A stop finds it even between two of them, and for as long as the
/// engine lasts, runs of one set-up share a baseline.
pub struct Series {
    control: Arc<RunControl>,
    relay: AbortOnDropHandle<()>,
}

impl Series {
    pub fn begin(engine: &Engine, first: &Drill) -> Result<Self> {
        let id = format!("{CHECK}folder-{}", random_id(5));
        let control = engine.active_runs().start(id, first)?;
        engine.0.session.baselines.get_or_init(Default::default);
        let (engine, watched) = (engine.clone(), control.clone());
        let relay = AbortOnDropHandle::new(tokio::spawn(async move {
            let cause = watched.pulled().await;
            loop {
                // Again and again, since the next run may be just starting.
                engine.stop_now(cause.clone());
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        }));
        Ok(Self { control, relay })
    }

    pub fn stop_cause(&self) -> Option<StopCause> {
        self.control.cause()
    }

    pub async fn end(self) {
        drop(self.relay);
        self.control.finish().await;
    }
}

/// Reads what `drillbook findings --json` printed, however a shell saved it.
pub fn read_known(path: &Path) -> Result<Known> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(KNOWN_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::io("read the known findings in", path, error))?;
    let known = decode_within(&bytes, KNOWN_BYTES).and_then(|text| {
        Known::parse(&text).map_err(|error| format!("is not a list of findings ({error})"))
    });
    known.map_err(|why| {
        let path = path.display();
        Error::bad_input(format!(
            "{path} {why}. Write it with `drillbook findings --json > {path}`."
        ))
    })
}

/// The findings of this data folder, as they now stand.
pub async fn known_here(engine: &Engine) -> Result<Known> {
    Ok(Known::of(&engine.folded().await?.findings.all))
}

/// `run` is a whole id.
pub async fn compare(engine: &Engine, run: &str, known: &Known) -> Result<Changes> {
    let (folded, today) = (engine.folded().await?, engine.now().date_naive());
    let compared = |run| known.compare(run, &folded.findings.all, today);
    Ok(folded.run(run).map(compared).unwrap_or_default())
}

pub fn write_junit(attempts: &[Attempt], path: &Path) -> Result<()> {
    write_in_new_folder(&home::locate()?, path, &junit::attempts(attempts))
}

pub fn write_summary(attempts: &[Attempt], path: &Path) -> Result<()> {
    let text = markdown::render(&ci::summary(attempts));
    write_in_new_folder(&home::locate()?, path, &text)
}
