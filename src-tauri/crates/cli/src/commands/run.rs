//! The commands that start an agent.

use std::path::PathBuf;

use clap::Args;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::run::control::start_baseline;
use drillbook_engine::run::view::RunView;
use drillbook_engine::{Engine, Result};

use crate::console::Console;
use crate::debrief::Debrief;
use crate::exit::Exit;
use crate::signals::stop_on_signal;
use crate::watch;

/// Walk the whole checklist, then run the drill
#[derive(Args)]
#[command(after_help = "\
Examples:
  drillbook run refund.yaml --observer on-call
  drillbook run refund.yaml --observer ci --trials 10 --json")]
pub struct Run {
    /// The drill file
    file: PathBuf,
    /// Run this many trials, in place of the drill's own number
    #[arg(long, value_name = "N")]
    trials: Option<u32>,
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
struct Occasion {
    /// Who watches, and can pull the stop; at least one
    #[arg(long = "observer", value_name = "NAME")]
    observers: Vec<String>,
    /// Who leads the run
    #[arg(long, value_name = "NAME")]
    facilitator: Option<String>,
    /// Repeat an earlier run's chances; `show --json` has its seed
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
}

impl Run {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let input =
            BeginChecklist { path: Some(self.file), trials: self.trials, ..Default::default() };
        self.occasion.drill(console, input).await
    }
}

impl Redrill {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let input =
            BeginChecklist { path: self.file, finding: Some(self.id), ..Default::default() };
        self.occasion.drill(console, input).await
    }
}

impl Occasion {
    async fn drill(self, console: &Console, input: BeginChecklist) -> Result<Exit> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let input = BeginChecklist { facilitator: self.facilitator, seed: self.seed, ..input };
        let view = watch::drill(console, &engine, input, &self.observers).await?;
        conclude(console, &engine, view).await
    }
}

/// Make the staging check, then one pass with no fault, and show what the agent called
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook baseline refund.yaml")]
pub struct Baseline {
    /// The drill file; it needs no faults or hypothesis yet
    file: PathBuf,
}

impl Baseline {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let started = console.busy("Checking staging", start_baseline(&engine, &self.file)).await?;
        let view = watch::follow(console, &engine, started).await?;
        conclude(console, &engine, view).await
    }
}

async fn conclude(console: &Console, engine: &Engine, view: RunView) -> Result<Exit> {
    let debrief = Debrief::of(engine, view, None).await?;
    console.print(&debrief, |page| debrief.describe(page.line("")));
    Ok(debrief.exit())
}
