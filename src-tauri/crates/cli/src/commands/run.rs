//! The commands that start an agent.

use std::path::{Path, PathBuf};

use clap::Args;
use drillbook_core::checklist::Observer;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::run::control::start_baseline;
use drillbook_engine::run::view::RunView;
use drillbook_engine::{Engine, Error, Result};

use super::{run_folder, stand_in};
use crate::console::Console;
use crate::debrief::Debrief;
use crate::exit::Exit;
use crate::gate::{Gate, GateOptions};
use crate::signals::stop_on_signal;
use crate::watch;

/// Walk the whole checklist, then run the drill, or each drill in a folder
#[derive(Args)]
#[command(after_help = "\
Examples:
  drillbook run refund.yaml --observer on-call
  drillbook run refund.yaml --observer ci --trials 10 --junit drills.xml
  drillbook run drills --observer ci --known known.json --summary summary.md")]
pub struct RunCommand {
    /// The drill file, or a folder of them
    file: PathBuf,
    /// Run this many trials, in place of the drill's own number
    #[arg(long, value_name = "N")]
    trials: Option<u32>,
    /// Write what each real dependency answers to DIR/NAME.yaml, as a stand-in
    #[arg(long, value_name = "DIR", conflicts_with = "jobs")]
    record: Option<PathBuf>,
    #[command(flatten)]
    occasion: Occasion,
}

/// Run a finding's drill for as many trials as its fix still needs
#[derive(Args)]
#[command(after_help = "\
Example:
  drillbook findings fix ID --note \"Added an idempotency key\"
  drillbook redrill ID --observer on-call")]
pub struct Redrill {
    /// The finding, as `drillbook findings` lists it
    id: String,
    /// The drill file, if it has moved since it found the finding
    #[arg(long)]
    file: Option<PathBuf>,
    #[command(flatten)]
    occasion: Occasion,
}

#[derive(Args)]
pub(super) struct Occasion {
    #[command(flatten)]
    pub attendance: Attendance,
    #[command(flatten)]
    pub gate: GateOptions,
}

#[derive(Args)]
pub(super) struct Attendance {
    /// Who watches, and can pull the stop; at least one
    #[arg(long = "observer", value_name = "NAME")]
    observers: Vec<String>,
    /// An observer who is here with you, and so is checked in; such a run meets the cadence
    #[arg(long, value_name = "NAME")]
    present: Vec<String>,
    /// Who leads the run
    #[arg(long, value_name = "NAME")]
    facilitator: Option<String>,
    /// Repeat an earlier run's chances; `show --json` has its seed
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Run this many trials side by side; every tool must be a stand-in
    #[arg(long, value_name = "N")]
    jobs: Option<u32>,
}

impl RunCommand {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        if self.file.is_dir() {
            if self.record.is_some() {
                return Err(Error::bad_input(
                    "`--record` takes one drill at a time. Name a drill file.",
                ));
            }
            return run_folder::run(console, &self.file, self.trials, self.occasion).await;
        }
        let input = BeginChecklist {
            path: Some(self.file),
            trials: self.trials,
            ..Default::default()
        };
        self.occasion
            .drill(console, input, self.record.as_deref())
            .await
    }
}

impl Redrill {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let input = BeginChecklist {
            path: self.file,
            finding: Some(self.id),
            ..Default::default()
        };
        self.occasion.drill(console, input, None).await
    }
}

impl Occasion {
    async fn drill(
        self,
        console: &Console,
        input: BeginChecklist,
        record: Option<&Path>,
    ) -> Result<Exit> {
        let Self { attendance, gate } = self;
        let file = input.path.as_ref().map(|path| path.display().to_string());
        let name = input.finding.clone().or(file).unwrap_or_default();
        let mut gate = Gate::open(gate, vec![name], &[])?;
        let ran = async {
            let engine = Attendance::open(console, &mut gate).await?;
            let recording = stand_in::begin(&engine, input.path.as_deref(), record)?;
            let view = attendance.attend(console, &engine, input).await?;
            stand_in::save(console, recording)?;
            gate.judge(0, console, &engine, view).await
        };
        let judged = ran.await;
        let judged = judged.inspect_err(|error| gate.fail_from(0, &error.message))?;
        gate.write()?;
        console.print(&judged, |page| judged.describe(page));
        Ok(judged.exit())
    }
}

impl Attendance {
    /// The engine, ready for the first run.
    pub async fn open(console: &Console, gate: &mut Gate) -> Result<Engine> {
        let engine = console.engine().await?;
        gate.look_back(&engine).await?;
        stop_on_signal(&engine)?;
        Ok(engine)
    }

    pub async fn attend(
        &self,
        console: &Console,
        engine: &Engine,
        input: BeginChecklist,
    ) -> Result<RunView> {
        let input = BeginChecklist {
            facilitator: self.facilitator.clone(),
            seed: self.seed,
            jobs: self.jobs,
            ..input
        };
        let observer = |name: &String, checked_in| Observer {
            name: name.clone(),
            checked_in,
        };
        let named = self.observers.iter().map(|name| observer(name, false));
        let present = self.present.iter().map(|name| observer(name, true));
        let observers: Vec<_> = named.chain(present).collect();
        watch::drill(console, engine, input, &observers).await
    }
}

/// Make the staging check, then run the agent once with no fault, and show what the agent called
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook baseline refund.yaml")]
pub struct Baseline {
    /// The drill file; it needs no faults or prediction yet
    file: PathBuf,
    /// Write what each real dependency answers to DIR/NAME.yaml, as a stand-in
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

impl Baseline {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let recording = stand_in::begin(&engine, Some(&self.file), self.record.as_deref())?;
        let started = console
            .busy("Checking staging", start_baseline(&engine, &self.file))
            .await?;
        let view = watch::follow(console, &engine, started).await?;
        stand_in::save(console, recording)?;
        let run = view.summary.id.clone();
        let exit = conclude(console, &engine, view).await?;
        super::sweep::offer(console, &engine, run).await;
        Ok(exit)
    }
}

pub(super) async fn conclude(console: &Console, engine: &Engine, view: RunView) -> Result<Exit> {
    let debrief = Debrief::of(console, engine, view).await?;
    console.print(&debrief, |page| debrief.describe(page.line("")));
    Ok(debrief.exit())
}
