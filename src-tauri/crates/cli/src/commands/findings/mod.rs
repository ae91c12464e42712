mod actions;
mod print;

use chrono::NaiveDate;
use clap::Args;
use drillbook_core::finding::{FindingState, Severity};
use drillbook_engine::findings::{FindingFilter, FindingOrder, list_findings};
use drillbook_engine::{Error, Result};

use super::word::word;
use crate::console::Console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  drillbook findings --state open,fixed --sort due
  drillbook findings show F-029ad4a747
  drillbook findings fix F-029a --note \"Send an idempotency key\"
  drillbook findings set P-51c3 --owner payments

Findings of one drill and fault are one problem, whose id (P-…) stands for them all.
The start of an id is enough. Nobody can mark a finding verified: `drillbook redrill` does that.";

/// List findings, or act on one
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Findings {
    #[command(subcommand)]
    action: Option<actions::Action>,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Args, Default, PartialEq)]
struct Filters {
    /// Only these: open, fixed, verified, accepted, retired
    #[arg(long, value_delimiter = ',', value_parser = word::<FindingState>)]
    state: Option<Vec<FindingState>>,
    /// critical, high, medium or low
    #[arg(long, value_parser = word::<Severity>)]
    severity: Option<Severity>,
    /// A drill's id
    #[arg(long)]
    drill: Option<String>,
    /// The drill's owner
    #[arg(long)]
    team: Option<String>,
    /// The agent's name
    #[arg(long)]
    agent: Option<String>,
    /// The finding's owner
    #[arg(long)]
    owner: Option<String>,
    /// Only those past their due date
    #[arg(long)]
    overdue: bool,
    /// Leave out the findings of practice runs
    #[arg(long)]
    no_practice: bool,
    /// Only those found on this day or later
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = actions::date)]
    since: Option<NaiveDate>,
    /// Only those found on this day or earlier
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = actions::date)]
    until: Option<NaiveDate>,
    /// Words in the title, prediction, drill, agent, owner, ticket or evidence
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// priority, due, newest, oldest or drill
    #[arg(long, value_name = "ORDER", value_parser = word::<FindingOrder>)]
    sort: Option<FindingOrder>,
}

impl From<Filters> for FindingFilter {
    fn from(filters: Filters) -> Self {
        Self {
            states: filters.state,
            severity: filters.severity,
            drill: filters.drill,
            team: filters.team,
            agent: filters.agent,
            owner: filters.owner,
            overdue: filters.overdue.then_some(true),
            practice: filters.no_practice.then_some(false),
            since: filters.since,
            until: filters.until,
            search: filters.search,
            sort: filters.sort,
            ..Self::default()
        }
    }
}

impl Findings {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        // clap's own rule for this would also refuse `findings --json show ID`.
        if self.action.is_some() && self.filters != Filters::default() {
            return Err(Error::bad_input(
                "The options before a subcommand only filter the list. Put its own after it.",
            ));
        }
        let engine = console.engine().await?;
        if let Some(action) = self.action {
            return action.run(&engine, console).await.map(|()| Exit::Done);
        }
        let list = list_findings(&engine, self.filters.into()).await?;
        console.print(&list.findings, |page| print::list(&list, page));
        Ok(Exit::Done)
    }
}
