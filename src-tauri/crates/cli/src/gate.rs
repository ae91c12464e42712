//! What a build asks of its runs: to be set beside the known findings, and to leave reports.

use std::path::PathBuf;

use clap::Args;
use drillbook_core::ci::{Attempt, Changes, Known};
use drillbook_engine::run::view::RunView;
use drillbook_engine::{Engine, Result, ci};
use serde::Serialize;

use crate::console::Console;
use crate::debrief::Debrief;
use crate::exit::Exit;
use crate::page::{Page, Tone};

#[derive(Args)]
pub struct GateOptions {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write Markdown for a pull request: what is new, known and fixed
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Do not fail on findings that are open, accepted or retired in this output of `findings --json`
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
}

pub struct Gate {
    options: GateOptions,
    known: Known,
    /// One for each file, so that the reports are whole at any moment.
    attempts: Vec<Attempt>,
}

/// A run as `run FILE` prints it.
#[derive(Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub debrief: Debrief,
    /// Only with `--known`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

impl Gate {
    /// Writes the reports at once, so that a bad path injects nothing and a crash leaves no earlier
    /// build's pass.
    pub fn open(options: GateOptions, files: Vec<String>, skipped: &[String]) -> Result<Self> {
        let pending = files.into_iter().map(|file| Attempt::Failed {
            file,
            why: "Drillbook ended before the run had a verdict.".into(),
        });
        let skipped = skipped.iter().map(|file| Attempt::Skipped {
            file: file.clone(),
            why: "It is not a drill with faults.".into(),
        });
        let mut gate = Self {
            options,
            known: Known::default(),
            attempts: pending.chain(skipped).collect(),
        };
        let known = gate.options.known.as_deref().map(ci::read_known);
        gate.write()?;
        if let Some(known) = known {
            gate.known = known.inspect_err(|error| gate.fail_from(0, &error.message))?;
        }
        Ok(gate)
    }

    /// With no `--known`, a summary goes by what the data folder held before the first run.
    pub async fn look_back(&mut self, engine: &Engine) -> Result<()> {
        if self.options.known.is_none() && self.options.summary.is_some() {
            self.known = ci::known_here(engine).await?;
        }
        Ok(())
    }

    /// `place` is the file's among those given to [`Self::open`].
    pub async fn judge(
        &mut self,
        place: usize,
        console: &Console,
        engine: &Engine,
        view: RunView,
    ) -> Result<Judged> {
        let changes = ci::compare(engine, &view.summary.id, &self.known).await?;
        self.attempts[place] = Attempt::Ran {
            summary: view.summary.clone().into(),
            changes: changes.clone(),
        };
        Ok(Judged {
            debrief: Debrief::of(console, engine, view).await?,
            changes: self.options.known.is_some().then_some(changes),
        })
    }

    pub fn fail(&mut self, place: usize, message: &str) {
        if let Attempt::Failed { why, .. } = &mut self.attempts[place] {
            message.clone_into(why);
        }
    }

    /// No file from `place` on will run. The reports say why, if they can be written.
    pub fn fail_from(&mut self, place: usize, message: &str) {
        (place..self.attempts.len()).for_each(|place| self.fail(place, message));
        let _ = self.write();
    }

    pub fn write(&self) -> Result<()> {
        if let Some(path) = &self.options.junit {
            ci::write_junit(&self.attempts, path)?;
        }
        if let Some(path) = &self.options.summary {
            ci::write_summary(&self.attempts, path)?;
        }
        Ok(())
    }
}

impl Judged {
    pub fn is_excused(&self) -> bool {
        let verdict = self.debrief.row.verdict;
        (self.changes.as_ref()).is_some_and(|changes| changes.excuses(verdict))
    }

    pub fn exit(&self) -> Exit {
        match self.debrief.exit() {
            Exit::Failed if self.is_excused() => Exit::Done,
            exit => exit,
        }
    }

    pub fn describe(&self, page: &mut Page) {
        self.debrief.describe(page.line(""));
        let Some(changes) = &self.changes else { return };
        let lists = [
            (Tone::Bad, "fails the build", &changes.new),
            (Tone::Warning, "known", &changes.known),
            (Tone::Good, "not seen", &changes.fixed),
        ];
        let rows = lists.into_iter().flat_map(|(tone, word, list)| {
            list.iter().map(move |change| {
                vec![
                    tone.of(word),
                    (&change.id).into(),
                    Tone::Faint.of(&change.standing),
                    (&change.title).into(),
                ]
            })
        });
        page.section("Beside the known findings", &[], rows);
        if self.is_excused() {
            page.line("Each finding was known, so this run does not fail the build.");
        }
    }
}
