//! `drillbook gameday`: each step of a game day is a subcommand, so that none has to prompt.

mod go;
mod plan;
mod show;
mod step;

use clap::{Args, Subcommand};
use drillbook_engine::game_day::DayInput;
use drillbook_engine::game_day::plan::get_game_day_brief;
use drillbook_engine::game_day::view::{GameDayView, get_game_day};
use drillbook_engine::{Engine, Result};

use crate::console::Console;
use crate::exit::Exit;

/// Plan a game day, and lead a room through it
#[derive(Args)]
#[command(after_help = "\
Example:
  drillbook gameday plan Refunds --at \"2027-01-12 14:00\" --zone Europe/Berlin \\
      --drill refund.yaml --facilitator lead --observer \"on-call: the ledger\"
  drillbook gameday preflight DAY
  drillbook gameday begin DAY
  drillbook gameday call DAY on-call breaks --sure 80
  drillbook gameday go DAY
  drillbook gameday all-clear DAY
  drillbook gameday answer DAY surprised \"It retried at once\"
  drillbook gameday next DAY
  drillbook gameday end DAY")]
pub struct Gameday {
    #[command(subcommand)]
    action: Action,
}

#[derive(Args)]
struct Day {
    /// The game day, as `drillbook gameday list` shows it
    #[arg(value_name = "DAY")]
    id: String,
}

#[derive(Subcommand)]
enum Action {
    Plan(Box<plan::PlanCommand>),
    /// List the game days
    #[command(after_help = "Example:\n  drillbook gameday list")]
    List,
    /// Show where a game day stands, and what the room has said
    #[command(after_help = "Example:\n  drillbook gameday show DAY")]
    Show(Day),
    /// Print the brief to send ahead
    #[command(after_help = "Example:\n  drillbook gameday brief DAY > brief.txt")]
    Brief(Day),
    /// Show what would fail the checklist; starts each agent, injects nothing
    #[command(after_help = "Example:\n  drillbook gameday preflight DAY")]
    Preflight(Day),
    Serve(go::Serve),
    /// Walk the next drill's checklist, then run it
    #[command(after_help = "Example:\n  drillbook gameday go DAY")]
    Go(Day),
    #[command(flatten)]
    Step(step::StepCommand),
}

impl Gameday {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = &console.engine().await?;
        match self.action {
            Action::Plan(plan) => plan.run(console, engine).await,
            Action::List => show::list(console, engine).await,
            Action::Show(day) => show::day(console, engine, &day.id).await,
            Action::Brief(day) => {
                let brief = get_game_day_brief(engine, DayInput { day: day.id }).await?;
                console.print(&brief, |page| {
                    page.line(brief.trim_end());
                });
                Ok(Exit::Done)
            }
            Action::Preflight(day) => plan::preflight(console, engine, day.id).await,
            Action::Serve(serve) => serve.run(console, engine).await,
            Action::Go(day) => go::go(console, engine, day.id).await,
            Action::Step(step) => step.run(console, engine).await,
        }
    }
}

async fn view(engine: &Engine, day: &str) -> Result<GameDayView> {
    get_game_day(engine, DayInput { day: day.into() }).await
}
