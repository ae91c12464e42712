//! `run FOLDER`: each drill in turn, under one stop, with one result.

use std::path::{Path, PathBuf};

use drillbook_core::drill::Drill;
use drillbook_core::words::count;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::ci::Series;
use drillbook_engine::drills::{Runnable, runnable_in};
use drillbook_engine::{Engine, Error, Result};
use serde::Serialize;

use super::run::{Attendance, Occasion};
use crate::console::Console;
use crate::exit::Exit;
use crate::gate::{Gate, Judged};
use crate::page::{Page, Tone};
use crate::rows::verdict_cell;

#[derive(Default, Serialize)]
struct Outcome {
    runs: Vec<FileOutcome>,
    /// The files with no faults.
    skipped: Vec<String>,
    /// The drills that a stop came before.
    not_run: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum FileOutcome {
    Ran(Box<Judged>),
    Failed { file: String, error: Error },
}

pub async fn run(
    console: &Console,
    folder: &Path,
    trials: Option<u32>,
    Occasion { attendance, gate }: Occasion,
) -> Result<Exit> {
    let Runnable { drills, skipped } = match find(folder) {
        Ok(found) => found,
        Err(error) => {
            Gate::open(gate, vec![name(folder)], &[])?.fail_from(0, &error.message);
            return Err(error);
        }
    };
    let files: Vec<_> = drills.iter().map(|(path, _)| name(path)).collect();
    let mut outcome = Outcome {
        skipped: skipped.iter().map(|path| name(path)).collect(),
        ..Outcome::default()
    };
    let mut gate = Gate::open(gate, files.clone(), &outcome.skipped)?;
    let begun = begin(console, &mut gate, &drills).await;
    let (engine, series) = begun.inspect_err(|error| gate.fail_from(0, &error.message))?;
    let is_stopped = || series.as_ref().and_then(Series::stop_cause).is_some();

    for (place, (path, drill)) in drills.into_iter().enumerate() {
        if is_stopped() || outcome.runs.last().is_some_and(FileOutcome::is_stop) {
            outcome.not_run = files[place..].to_vec();
            gate.fail_from(place, "The drills were stopped before this one began.");
            break;
        }
        let file = files[place].clone();
        console.tell(|page| {
            page.line("")
                .heading(format!("{} of {}: {file}", place + 1, files.len()));
        });
        let input = drill.map(|_| BeginChecklist {
            path: Some(path),
            trials,
            ..Default::default()
        });
        let ran = async {
            let view = attendance.attend(console, &engine, input?).await?;
            gate.judge(place, console, &engine, view).await
        };
        outcome.runs.push(match ran.await {
            Ok(judged) => FileOutcome::Ran(judged.into()),
            Err(error) => {
                console.explain(&error);
                gate.fail(place, &error.message);
                FileOutcome::Failed { file, error }
            }
        });
        // A job that is killed keeps what it has found. The last writing is the one that must work.
        let _ = gate.write();
    }
    if let Some(series) = series {
        series.end().await;
    }
    let unwritten = gate.write().inspect_err(|error| console.explain(error));
    console.print(&outcome, |page| outcome.describe(page));
    let exits = outcome.runs.iter().map(FileOutcome::exit);
    let exits = exits.chain(unwritten.err().map(|error| error.code.into()));
    let cut_short = (!outcome.not_run.is_empty()).then_some(Exit::Aborted);
    Ok(Exit::gravest(exits.chain(cut_short)))
}

fn name(path: &Path) -> String {
    path.display().to_string()
}

/// A build that drills nothing must not pass.
fn find(folder: &Path) -> Result<Runnable> {
    let found = runnable_in(folder)?;
    if found.drills.is_empty() {
        let skipped = found.skipped.iter().take(20);
        let skipped: String = skipped
            .map(|path| format!("\nSkipped {}.", path.display()))
            .collect();
        return Err(Error::bad_input(format!(
            "{} holds no drill with `faults`. Name the folder that has the drills.{skipped}",
            folder.display()
        )));
    }
    Ok(found)
}

async fn begin(
    console: &Console,
    gate: &mut Gate,
    drills: &[(PathBuf, Result<Drill>)],
) -> Result<(Engine, Option<Series>)> {
    let engine = Attendance::open(console, gate).await?;
    let first = drills.iter().find_map(|(_, drill)| drill.as_ref().ok());
    let series = first
        .map(|drill| Series::begin(&engine, drill))
        .transpose()?;
    Ok((engine, series))
}

impl FileOutcome {
    fn exit(&self) -> Exit {
        match self {
            Self::Ran(judged) => judged.exit(),
            Self::Failed { error, .. } => error.code.into(),
        }
    }

    fn is_stop(&self) -> bool {
        matches!(self.exit(), Exit::Aborted | Exit::StopUnconfirmed)
    }
}

impl Outcome {
    fn describe(&self, page: &mut Page) {
        let mut rows = Vec::new();
        for outcome in &self.runs {
            rows.push(match outcome {
                FileOutcome::Ran(judged) => {
                    if judged.exit() != Exit::Done {
                        judged.describe(page);
                    }
                    let row = &judged.debrief.row;
                    let known = if judged.is_excused() {
                        ", as known"
                    } else {
                        ""
                    };
                    vec![
                        verdict_cell(row.verdict, known),
                        (&row.title).into(),
                        Tone::Faint.of(&row.run),
                    ]
                }
                FileOutcome::Failed { file, error } => vec![
                    Tone::Bad.of("no verdict"),
                    file.into(),
                    error.message.lines().next().unwrap_or_default().into(),
                ],
            });
        }
        for (files, word, why) in [
            (&self.not_run, "not run", "A stop came first"),
            (&self.skipped, "skipped", "It is not a drill with faults"),
        ] {
            let row = |file: &String| vec![Tone::Faint.of(word), file.into(), Tone::Faint.of(why)];
            rows.extend(files.iter().map(row));
        }
        let drills = count(self.runs.len() + self.not_run.len(), "drill");
        page.line("").section(&drills, &[], rows.into_iter());
    }
}
