//! The facilitator's steps, each of which adds to the day's record.

use clap::{Subcommand, ValueEnum};
use drillbook_core::game_day::{DayStage, DebriefPrompt, RoomCall, SeriesReach};
use drillbook_engine::game_day::steps::{DayStep, LeadGameDay, lead_game_day};
use drillbook_engine::game_day::view::GameDayView;
use drillbook_engine::{Engine, Result};

use super::{show, view};
use crate::console::Console;
use crate::exit::Exit;

#[derive(Subcommand)]
pub enum StepCommand {
    /// Begin the day, once the room has read the brief
    #[command(after_help = "Example:\n  drillbook gameday begin DAY")]
    Begin {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
    },
    /// Check in an observer who is in the room
    #[command(after_help = "Example:\n  drillbook gameday check-in DAY on-call")]
    CheckIn {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// The person's name, as the plan has it
        name: String,
    },
    /// Record that an observer has left
    #[command(after_help = "Example:\n  drillbook gameday check-out DAY on-call")]
    CheckOut {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// The person's name, as the plan has it
        name: String,
    },
    /// Record one person's vote on whether the next drill's prediction will hold
    #[command(after_help = "Example:\n  drillbook gameday call DAY on-call breaks --sure 80")]
    Call {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// The person's name, as the plan has it
        name: String,
        /// What they think the prediction will do
        call: Outcome,
        /// How sure they are, from 50 to 100
        #[arg(long, value_name = "PERCENT", default_value_t = 70)]
        sure: u8,
    },
    /// Skip the next drill
    #[command(after_help = "Example:\n  drillbook gameday no-go DAY --reason \"Staging is busy\"")]
    NoGo {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// Why, for the record
        #[arg(long)]
        reason: String,
    },
    /// Confirm that everything is back to normal after a run
    #[command(after_help = "Example:\n  drillbook gameday all-clear DAY")]
    AllClear {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
    },
    /// Record the room's answer to a prompt of the debrief
    #[command(after_help = "Example:\n  drillbook gameday answer DAY customer \"Two refunds\"")]
    Answer {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// The prompt that is answered
        prompt: Prompt,
        /// The room's answer
        text: String,
    },
    /// Close the debrief and move on; each finding needs an owner first
    #[command(after_help = "Example:\n  drillbook gameday next DAY")]
    Next {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// Put the same drill next on the agenda
        #[arg(long)]
        again: bool,
    },
    /// End the day; one that repeats plans its next
    #[command(after_help = "Example:\n  drillbook gameday end DAY")]
    End {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
    },
    /// Cancel a day that has not begun; one that repeats plans its next
    #[command(after_help = "Example:\n  drillbook gameday cancel DAY --reason \"Release week\"")]
    Cancel {
        /// The game day, as `drillbook gameday list` shows it
        day: String,
        /// Why, for the record
        #[arg(long)]
        reason: String,
        /// Cancel the later days too, which ends the series
        #[arg(long)]
        later_days: bool,
    },
}

#[derive(Clone, PartialEq, ValueEnum)]
pub enum Outcome {
    Holds,
    Breaks,
}

#[derive(Clone, ValueEnum)]
pub enum Prompt {
    /// What did we not expect?
    Surprised,
    /// How long until the agent noticed, and the people?
    Noticed,
    /// What would a customer have seen?
    Customer,
    /// What do we fix?
    Fix,
}

impl From<Prompt> for DebriefPrompt {
    fn from(prompt: Prompt) -> Self {
        match prompt {
            Prompt::Surprised => Self::Surprised,
            Prompt::Noticed => Self::Noticed,
            Prompt::Customer => Self::Customer,
            Prompt::Fix => Self::Fix,
        }
    }
}

impl StepCommand {
    pub async fn run(self, console: &Console, engine: &Engine) -> Result<Exit> {
        let day = self.day().to_owned();
        for step in self.steps(view(engine, &day).await?) {
            lead_game_day(
                engine,
                LeadGameDay {
                    day: day.clone(),
                    step,
                },
            )
            .await?;
        }
        show::day(console, engine, &day).await
    }

    fn day(&self) -> &str {
        let (Self::Begin { day }
        | Self::CheckIn { day, .. }
        | Self::CheckOut { day, .. }
        | Self::Call { day, .. }
        | Self::NoGo { day, .. }
        | Self::AllClear { day }
        | Self::Answer { day, .. }
        | Self::Next { day, .. }
        | Self::End { day }
        | Self::Cancel { day, .. }) = self;
        day
    }

    fn steps(self, view: GameDayView) -> Vec<DayStep> {
        let item = view.current.unwrap_or_default();
        vec![match self {
            Self::Begin { .. } if view.listed.stage == DayStage::Brief => DayStep::Briefed,
            Self::Begin { .. } => return vec![DayStep::Begin, DayStep::Briefed],
            Self::CheckIn { name, .. } => DayStep::CheckIn { name },
            Self::CheckOut { name, .. } => DayStep::CheckOut { name },
            Self::Call {
                name, call, sure, ..
            } => {
                let (holds, digest) = (call == Outcome::Holds, view.digest.unwrap_or_default());
                DayStep::Call {
                    item,
                    call: RoomCall {
                        by: name,
                        holds,
                        percent: sure,
                        digest,
                    },
                }
            }
            Self::NoGo { reason, .. } => DayStep::NoGo { item, reason },
            Self::AllClear { .. } => DayStep::AllClear { item },
            Self::Answer { prompt, text, .. } => DayStep::Answer {
                item,
                prompt: prompt.into(),
                text,
            },
            Self::Next { again: true, .. } => DayStep::RunAgain { item },
            Self::Next { again: false, .. } => DayStep::Close { item },
            Self::End { .. } => DayStep::End,
            Self::Cancel {
                reason, later_days, ..
            } => DayStep::Cancel {
                reason,
                reach: later_days.then_some(SeriesReach::ThisAndLaterDays),
            },
        }]
    }
}
