use std::path::PathBuf;

use clap::{Args, Subcommand};
use drillbook_core::checklist::Observer;
use drillbook_engine::Result;
use drillbook_engine::production::{
    ApproveProduction, ReadinessInput, approve_production, production_readiness,
};

use crate::console::Console;
use crate::exit::Exit;
use crate::page::Tone;

const EXAMPLES: &str = "\
Examples:
  drillbook production check refund-production.yaml --facilitator sre-lead
  drillbook production approve refund-production.yaml --by head-of-payments";

/// Show what a run in production still needs, or sign for one
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Production {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List each condition; exit 3 if one is not met
    #[command(after_help = EXAMPLES)]
    Check {
        /// The drill file
        file: PathBuf,
        /// Who will lead the run
        #[arg(long, value_name = "NAME")]
        facilitator: Option<String>,
        /// An observer who will be in the room
        #[arg(long, value_name = "NAME")]
        present: Vec<String>,
    },
    /// As the approver, sign for one run of the drill as it now stands, within 24 hours
    #[command(after_help = EXAMPLES)]
    Approve {
        /// The drill file
        file: PathBuf,
        /// Someone other than the facilitator
        #[arg(long, value_name = "NAME")]
        by: String,
        /// Why, for the record
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Production {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        match self.action {
            Action::Approve { file, by, reason } => {
                let input = ApproveProduction {
                    path: file,
                    by,
                    reason,
                    digest: None,
                };
                let readiness = approve_production(&engine, input).await?;
                let said = format!(
                    "Signed for one run of {} in production, within 24 hours.",
                    readiness.drill
                );
                console.print(&readiness, |page| _ = page.line(said));
                Ok(Exit::Done)
            }
            Action::Check {
                file,
                facilitator,
                present,
            } => {
                let observers = present.into_iter().map(|name| Observer {
                    name,
                    checked_in: true,
                });
                let input = ReadinessInput {
                    path: file,
                    facilitator,
                    observers: Some(observers.collect()),
                };
                let readiness = production_readiness(&engine, input).await?;
                console.print(&readiness, |page| {
                    let rows = readiness.conditions.iter().map(|condition| {
                        let mark = condition
                            .lacks
                            .as_ref()
                            .map_or(Tone::Good.of("met"), |_| Tone::Bad.of("missing"));
                        vec![mark, (&condition.sentence).into()]
                    });
                    let state = if readiness.ready {
                        "has earned"
                    } else {
                        "has not yet earned"
                    };
                    page.heading(format!("{} {state} a run in production", readiness.drill))
                        .table(&[], rows);
                });
                Ok(if readiness.ready {
                    Exit::Done
                } else {
                    Exit::Refused
                })
            }
        }
    }
}
