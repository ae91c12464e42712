//! Before the day: the plan and the preflight.

use chrono::NaiveDateTime;
use clap::Args;
use drillbook_core::game_day::{AgendaItem, GameDayPlan, SeriesReach, Watcher};
use drillbook_engine::game_day::plan::{PlanGameDay, plan_game_day, preflight_game_day};
use drillbook_engine::game_day::{DayInput, load};
use drillbook_engine::{Engine, Result};

use super::show;
use crate::console::Console;
use crate::exit::Exit;
use crate::page::Tone;
use crate::signals::stop_on_signal;

/// Plan a game day, or change a plan
#[derive(Args)]
#[command(after_help = "\
Examples:
  drillbook gameday plan Refunds --at \"2027-01-12 14:00\" --zone Europe/Berlin --repeats monthly \\
      --drill refund.yaml --facilitator lead --observer \"on-call: the ledger\"
  drillbook gameday plan --change DAY --at \"2027-01-13 10:00\"")]
pub struct PlanCommand {
    /// What the game day is called
    #[arg(required_unless_present = "change")]
    title: Option<String>,
    /// Change this day's plan; what is not given stays
    #[arg(long, value_name = "DAY")]
    change: Option<String>,
    /// Change that day alone, and leave the later days of its series as they were
    #[arg(long, requires = "change", conflicts_with_all = ["later_days", "repeats"])]
    only_this_day: bool,
    /// Move and change the later days of its series too
    #[arg(long, requires = "change")]
    later_days: bool,
    /// The date and time in its zone
    #[arg(long, value_name = "TIME", value_parser = wall_time, required_unless_present = "change")]
    at: Option<NaiveDateTime>,
    /// A time zone, such as Europe/Berlin or UTC
    #[arg(long, required_unless_present = "change")]
    zone: Option<String>,
    /// How long it lasts [default: 60]
    #[arg(long)]
    minutes: Option<u32>,
    /// weekly, "every 2 weeks", monthly, quarterly or a recurrence rule; "" ends a series with this day
    #[arg(long, value_name = "CADENCE")]
    repeats: Option<String>,
    /// Why this game day; it opens the brief
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,
    /// A drill for the agenda; repeat it for more
    #[arg(long = "drill", value_name = "FILE")]
    drills: Vec<String>,
    /// A finding to re-drill, after the drills; repeat it for more
    #[arg(long = "redrill", value_name = "FINDING")]
    redrills: Vec<String>,
    /// Who leads the day
    #[arg(long, value_name = "NAME", required_unless_present = "change")]
    facilitator: Option<String>,
    /// The stop operator, who stays ready to stop a run [default: the facilitator]
    #[arg(long, value_name = "NAME")]
    stop_holder: Option<String>,
    /// Who takes the notes
    #[arg(long, value_name = "NAME")]
    scribe: Option<String>,
    /// An observer, and after a colon what they watch; repeat it for more
    #[arg(long = "observer", value_name = "NAME[: WHAT]", value_parser = watcher)]
    observers: Vec<Watcher>,
}

fn wall_time(text: &str) -> Result<NaiveDateTime, &'static str> {
    NaiveDateTime::parse_from_str(&text.replace('T', " "), "%Y-%m-%d %H:%M")
        .map_err(|_| "write a date and a 24-hour time, such as \"2027-01-12 14:00\"")
}

fn watcher(text: &str) -> Result<Watcher, &'static str> {
    let (name, watches) = text.split_once(':').unwrap_or((text, ""));
    Ok(Watcher {
        name: name.into(),
        watches: watches.into(),
    })
}

impl PlanCommand {
    pub async fn run(self, console: &Console, engine: &Engine) -> Result<Exit> {
        let old = match &self.change {
            Some(day) => load(engine, day).await?.plan,
            None => GameDayPlan {
                minutes: 60,
                stop_holder: self.facilitator.clone().unwrap_or_default(),
                ..GameDayPlan::default()
            },
        };
        let drills = self.drills.into_iter().map(|path| AgendaItem {
            path,
            ..AgendaItem::default()
        });
        let redrills = self.redrills.into_iter();
        let redrills = redrills.map(|id| AgendaItem {
            finding: Some(id),
            ..AgendaItem::default()
        });
        let agenda: Vec<_> = drills.chain(redrills).collect();
        let plan = GameDayPlan {
            title: self.title.unwrap_or(old.title),
            starts: self.at.unwrap_or(old.starts),
            zone: self.zone.unwrap_or(old.zone),
            minutes: self.minutes.unwrap_or(old.minutes),
            repeats: self.repeats.or(old.repeats),
            purpose: self.purpose.unwrap_or(old.purpose),
            agenda: if agenda.is_empty() {
                old.agenda
            } else {
                agenda
            },
            facilitator: self.facilitator.unwrap_or(old.facilitator),
            stop_holder: self.stop_holder.unwrap_or(old.stop_holder),
            scribe: self.scribe.or(old.scribe),
            observers: if self.observers.is_empty() {
                old.observers
            } else {
                self.observers
            },
        };
        let reach = match (self.only_this_day, self.later_days) {
            (true, _) => Some(SeriesReach::ThisDay),
            (_, true) => Some(SeriesReach::ThisAndLaterDays),
            _ => None,
        };
        let day = plan_game_day(
            engine,
            PlanGameDay {
                day: self.change,
                plan,
                reach,
            },
        )
        .await?;
        show::day(console, engine, &day).await
    }
}

pub async fn preflight(console: &Console, engine: &Engine, day: String) -> Result<Exit> {
    stop_on_signal(engine)?;
    let checking = preflight_game_day(engine, DayInput { day });
    let items = console
        .busy("Taking each drill through its checklist", checking)
        .await?;
    console.print(&items, |page| {
        for item in &items {
            let (mark, state) = match item.problems.is_empty() {
                true => (Tone::Good.of("✓"), "ready"),
                false => (Tone::Bad.of("✗"), "would be refused"),
            };
            page.words([
                mark,
                format!("{}. {}: {state}", item.item + 1, item.title).into(),
            ]);
            page.table(
                &[],
                item.problems.iter().map(|problem| vec![problem.into()]),
            );
        }
    });
    Ok(if items.iter().all(|item| item.problems.is_empty()) {
        Exit::Done
    } else {
        Exit::Refused
    })
}
