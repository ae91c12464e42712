//! `drillbook sweep`: the search, watched from a terminal.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use drillbook_core::checklist::Observer;
use drillbook_core::drill::{FaultKind, Span};
use drillbook_core::run::RunEvent;
use drillbook_core::sweep::Shard;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::run::Started;
use drillbook_engine::run::view::RunInput;
use drillbook_engine::sweep::{SweepOptions, offer_sweep};
use drillbook_engine::{Engine, Result};

use super::word::word;
use crate::console::Console;
use crate::exit::Exit;
use crate::page::Tone;
use crate::signals::stop_on_signal;
use crate::sweep_report::SweepReport;
use crate::watch;

const REFRESH: Duration = Duration::from_millis(200);
const TRIALS_TO_A_LINE: u32 = 20;

/// Search for the smallest failure that makes the agent do harm, and write a drill for each harm
#[derive(Args)]
#[command(after_help = "\
Examples:
  drillbook sweep refund.yaml --observer on-call
  drillbook sweep refund.yaml --observer ci --budget 10m --shard 1/4 --out found")]
pub struct Sweep {
    /// A drill with no faults; its hypothesis holds what must be true whatever fails
    file: PathBuf,
    /// Who watches, and can pull the stop; at least one
    #[arg(long = "observer", value_name = "NAME")]
    observers: Vec<String>,
    /// An observer who is here with you, and so is checked in
    #[arg(long, value_name = "NAME")]
    present: Vec<String>,
    /// Start no trial after this long, such as 10m
    #[arg(long, value_name = "TIME")]
    budget: Option<Span>,
    /// Make at most this many trials, counting those that shrink a harm or repeat it
    #[arg(long, value_name = "N")]
    max_trials: Option<u32>,
    /// Run this many trials side by side; every tool must be a stand-in
    #[arg(long, value_name = "N")]
    jobs: Option<u32>,
    /// The most faults in one trial [default: 2]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Write the harms' drills in this folder [default: beside FILE]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Try only this part of the faults, such as 1/4
    #[arg(long, value_name = "N/OF")]
    shard: Option<Shard>,
    /// Try only these kinds of fault, such as drop,error
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = word::<FaultKind>)]
    inject: Vec<FaultKind>,
    /// Try these kinds as well as the usual ones, such as crash-agent,duplicate
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = word::<FaultKind>)]
    also: Vec<FaultKind>,
    /// Also try the faults that make a tool lie: replace, set-field and stale
    #[arg(long)]
    lies: bool,
    /// After each fault, try every fault on every later call; this takes many times as long
    #[arg(long)]
    every_pair: bool,
}

impl Sweep {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let input = BeginChecklist {
            path: Some(self.file),
            jobs: self.jobs,
            sweep: Some(SweepOptions {
                depth: self.depth,
                budget: self.budget,
                max_trials: self.max_trials,
                shard: self.shard,
                inject: Some(self.inject).filter(|kinds| !kinds.is_empty()),
                also: Some(self.also),
                lies: Some(self.lies),
                every_pair: Some(self.every_pair),
                out: self.out,
            }),
            ..Default::default()
        };
        let named = self.observers.into_iter().map(|name| (name, false));
        let present = self.present.into_iter().map(|name| (name, true));
        let observers: Vec<_> = named
            .chain(present)
            .map(|(name, checked_in)| Observer { name, checked_in })
            .collect();
        let started = watch::unlock(console, &engine, input, &observers).await?;
        let run = started.run.clone();
        follow(console, &engine, started).await?;
        let report = SweepReport::of(&engine, run).await?;
        console.print(&report, |page| report.describe(page.line("")));
        Ok(report.exit())
    }
}

/// After a baseline, says what a sweep of its drill would take, if there can be one.
pub(super) async fn offer(console: &Console, engine: &Engine, run: String) {
    if let Ok(Some(offer)) = offer_sweep(engine, RunInput { run }).await {
        let words = format!(
            "`drillbook sweep` can search for the failure. {}",
            offer.estimate
        );
        console.tell(|page| _ = page.line("").line(Tone::Faint.of(words)));
    }
}

/// Reads only what is new in the record, so that watching costs the same all the way.
async fn follow(console: &Console, engine: &Engine, started: Started) -> Result<()> {
    let run = started.run.clone();
    let mut progress = Progress::default();
    let watching = async {
        loop {
            tokio::time::sleep(REFRESH).await;
            progress.catch_up(console, engine, &run).await;
        }
    };
    tokio::select! {
        finished = console.busy("Sweeping", started.finished()) => finished?,
        () = watching => {}
    }
    progress.catch_up(console, engine, &run).await;
    Ok(())
}

#[derive(Default)]
struct Progress {
    next_entry: u64,
    planned: usize,
    done: usize,
}

impl Progress {
    async fn catch_up(&mut self, console: &Console, engine: &Engine, run: &str) {
        let reading = engine.store().replay(run, self.next_entry, |entry| {
            self.next_entry = entry.seq + 1;
            if let Some(line) = entry.event.as_run().and_then(|event| self.line(event)) {
                console.tell(|page| _ = page.line(Tone::Faint.of(line)));
            }
        });
        // A record that cannot be read fails the sweep itself, which says why.
        let _ = reading.await;
    }

    fn line(&mut self, event: &RunEvent) -> Option<String> {
        match event {
            RunEvent::SweepPlanned(plan) => {
                self.planned += plan.cells.len();
                self.done += plan.skipped.len();
                let estimate = plan.estimate?.sentence();
                Some(format!("Baseline: healthy enough to sweep. {estimate}"))
            }
            RunEvent::FaultsChosen(attempt) => {
                self.done += usize::from(attempt.cell.is_some());
                let (pass, left) = (attempt.pass, self.planned.saturating_sub(self.done));
                (pass % TRIALS_TO_A_LINE == 0)
                    .then(|| format!("Trial {pass}; about {left} fault sets to go"))
            }
            RunEvent::HarmSaved(saved) => Some(format!("Found a harm: {}", saved.path)),
            _ => None,
        }
    }
}
