//! The commands that read runs from the record.

use clap::Args;
use drillbook_core::judge::Verdict;
use drillbook_core::run::{BASELINE, Purpose, ResultRow};
use drillbook_engine::program::{RunSearch, search_runs};
use drillbook_engine::run::view::{RunInput, RunView, get_run};
use drillbook_engine::sweep::get_sweep;
use drillbook_engine::{Error, Result};

use super::word::word;
use crate::console::Console;
use crate::debrief::Debrief;
use crate::exit::Exit;
use crate::page::{Tone, local};
use crate::rows::{RunRow, verdict_cell};
use crate::sweep_report::SweepReport;

/// List runs, newest first
#[derive(Args)]
#[command(
    after_help = "Examples:\n  drillbook runs\n  drillbook runs --drill refund-reply-lost --limit 5\n  drillbook runs --team payments --verdict broken"
)]
pub struct Runs {
    /// Only the runs of the drill with this id
    #[arg(long, value_name = "ID")]
    drill: Option<String>,
    /// held, broken, inconclusive or aborted
    #[arg(long, value_parser = word::<Verdict>)]
    verdict: Option<Verdict>,
    /// Only the runs that count in this team's figures
    #[arg(long)]
    team: Option<String>,
    /// Only the runs that count in this agent's figures
    #[arg(long)]
    agent: Option<String>,
    /// Only the conclusive runs of the last 12 weeks that had a checked-in observer
    #[arg(long, conflicts_with = "unattended")]
    observed: bool,
    /// Only those that had none
    #[arg(long)]
    unattended: bool,
    /// Only runs with these words in their id, title, drill, agent, owner or reason
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

impl Runs {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let Self {
            drill,
            verdict,
            team,
            agent,
            observed,
            unattended,
            search,
            limit,
        } = self;
        let observed = (observed || unattended).then_some(observed);
        let search = RunSearch {
            drill,
            verdict,
            team,
            agent,
            observed,
            words: search,
            limit,
            ..RunSearch::default()
        };
        let runs = search_runs(&console.engine().await?, search).await?;
        let rows: Vec<RunRow> = runs.iter().map(RunRow::from).collect();
        console.print(&rows, |page| {
            if rows.is_empty() {
                page.line("There are no such runs yet. `drillbook practice` makes a first one.");
                return;
            }
            let cells = rows.iter().map(|row| {
                let verdict = match (row.purpose, row.verdict) {
                    (Purpose::Baseline, Some(_)) => Tone::Faint.of("baseline only"),
                    (Purpose::Sweep, verdict) => verdict_cell(verdict, " (sweep)"),
                    (_, verdict) => verdict_cell(verdict, ""),
                };
                let drill = format!(
                    "{}{}",
                    row.drill,
                    if row.practice { " (practice)" } else { "" }
                );
                vec![
                    (&row.run).into(),
                    local(row.started).into(),
                    verdict,
                    drill.into(),
                ]
            });
            page.table(&["RUN", "STARTED", "VERDICT", "DRILL"], cells);
        });
        Ok(Exit::Done)
    }
}

/// Show a run: prediction beside reality, and the calls of one trial
#[derive(Args)]
#[command(
    after_help = "Examples:\n  drillbook show RUN\n  drillbook show RUN --trial 0     The baseline's calls\n  drillbook show RUN --from 201    The next 200 calls"
)]
pub struct Show {
    /// The run's id, or enough of its start to tell it from the others
    run: String,
    /// Show the calls of this trial; 0 is the baseline [default: the first that missed]
    #[arg(long, value_name = "N")]
    trial: Option<u32>,
    /// Show the trial's calls from this one on, 200 at a time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    from: u32,
}

/// A sweep's other trials had other faults, so nothing that they showed belongs beside this one's.
fn keep_only(pass: u32, view: &mut RunView) {
    let judgement = &mut view.judgement;
    judgement.trials.retain(|trial| trial.pass == pass);
    (judgement.blind_spots).retain(|spot| spot.passes.contains(&pass));
    (judgement.surprises).retain(|surprise| surprise.passes.contains(&pass));
    for surprise in &mut judgement.surprises {
        // A run keeps only the words and calls of the first trial that showed each.
        if surprise.passes[0] != pass {
            let (first, kind) = (surprise.passes[0], serde_json::json!(surprise.kind));
            let kind = kind.as_str().unwrap_or_default();
            let on = (surprise.tool.as_ref()).map_or(String::new(), |tool| format!(" on {tool}"));
            surprise.sentence = format!("`{kind}`{on}, a kind that trial {first} showed first");
            surprise.calls.clear();
        }
    }
    let drill = view.summary.drill.iter();
    view.results = Vec::from_iter(drill.flat_map(|drill| ResultRow::all(drill, judgement)));
}

impl Show {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let mut view = get_run(&engine, RunInput { run: self.run }).await?;
        let made = view.judgement.trials.len();
        if view.summary.opened.purpose == Purpose::Sweep {
            let run = view.summary.id.clone();
            let Some(trial) = self.trial else {
                if self.from > 1 {
                    return Err(Error::bad_input(
                        "A sweep's calls are shown for one trial. Add `--trial N`.",
                    ));
                }
                let report = SweepReport::of(&engine, run).await?;
                console.print(&report, |page| report.describe(page));
                return Ok(Exit::Done);
            };
            let mut sweep = get_sweep(&engine, RunInput { run }).await?;
            view.faults = sweep.faults.remove(&trial).unwrap_or_default();
            keep_only(trial, &mut view);
            for key in &sweep.result.trusted_keys {
                if key.passes.contains(&trial) {
                    let rests = format!(" Trial {trial} rests on that for {}.", key.tool);
                    view.judgement.reason += &rests;
                }
            }
        }
        if let Some(trial) = self.trial.filter(|&trial| trial as usize > made) {
            return Err(Error::bad_input(format!(
                "This run has no trial {trial}; it made {made}."
            )));
        }
        if self.trial == Some(BASELINE) && !view.summary.opened.baseline {
            return Err(Error::bad_input("This run has no baseline."));
        }
        let debrief = Debrief::with_calls(console, &engine, view, self.trial, self.from).await?;
        if u64::from(self.from) > debrief.calls_in_pass.max(1) {
            return Err(Error::bad_input(format!(
                "This trial has no call {}; it made {}.",
                self.from, debrief.calls_in_pass
            )));
        }
        console.print(&debrief, |page| debrief.describe(page));
        Ok(Exit::Done)
    }
}
