//! The commands that start an agent.

use std::path::PathBuf;

use clap::Args;
use drillbook_core::checklist::Observer;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::program::{write_junit, write_junit_failure};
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
  drillbook run refund.yaml --observer ci --trials 10 --junit drills.xml")]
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
    /// An observer who is here with you, and so is checked in; such a run meets the cadence
    #[arg(long, value_name = "NAME")]
    present: Vec<String>,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Who leads the run
    #[arg(long, value_name = "NAME")]
    facilitator: Option<String>,
    /// Repeat an earlier run's chances; `show --json` has its seed
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
}

impl Run {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let input = BeginChecklist {
            path: Some(self.file),
            trials: self.trials,
            ..Default::default()
        };
        self.occasion.drill(console, input).await
    }
}

impl Redrill {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let input = BeginChecklist {
            path: self.file,
            finding: Some(self.id),
            ..Default::default()
        };
        self.occasion.drill(console, input).await
    }
}

impl Occasion {
    async fn drill(self, console: &Console, input: BeginChecklist) -> Result<Exit> {
        let Some(junit) = self.junit.clone() else {
            let (engine, view) = self.attend(console, input).await?;
            return conclude(console, &engine, view).await;
        };
        let file = input.path.as_ref().map(|path| path.display().to_string());
        let name = input.finding.clone().or(file).unwrap_or_default();
        // Written first, so that a bad path injects nothing and a crash leaves no earlier pass.
        write_junit_failure(
            &name,
            "Drillbook ended before the run had a verdict.",
            &junit,
        )?;
        let attended = self.attend(console, input).await;
        let (engine, view) =
            attended.inspect_err(|error| _ = write_junit_failure(&name, &error.message, &junit))?;
        write_junit(&engine, &view.summary.id, &junit).await?;
        conclude(console, &engine, view).await
    }

    async fn attend(self, console: &Console, input: BeginChecklist) -> Result<(Engine, RunView)> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let input = BeginChecklist {
            facilitator: self.facilitator,
            seed: self.seed,
            ..input
        };
        let named = self.observers.into_iter().map(|name| Observer {
            name,
            checked_in: false,
        });
        let present = self.present.into_iter().map(|name| Observer {
            name,
            checked_in: true,
        });
        let observers: Vec<_> = named.chain(present).collect();
        let view = watch::drill(console, &engine, input, &observers).await?;
        Ok((engine, view))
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
        let started = console
            .busy("Checking staging", start_baseline(&engine, &self.file))
            .await?;
        let view = watch::follow(console, &engine, started).await?;
        conclude(console, &engine, view).await
    }
}

pub(super) async fn conclude(console: &Console, engine: &Engine, view: RunView) -> Result<Exit> {
    let debrief = Debrief::of(engine, view, None).await?;
    console.print(&debrief, |page| debrief.describe(page.line("")));
    Ok(debrief.exit())
}
