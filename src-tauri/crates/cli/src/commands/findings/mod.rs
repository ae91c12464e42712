mod actions;
mod print;

use clap::Args;
use drillbook_core::finding::{FindingState, Severity};
use drillbook_engine::Result;
use drillbook_engine::findings::{FindingFilter, FindingOrder, list_findings};

use super::word::word;
use crate::console::Console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  drillbook findings --state open,fixed --sort due
  drillbook findings show F-029ad4a747
  drillbook findings fix F-029a --note \"Send an idempotency key\"

The start of an id is enough. Nobody can mark a finding verified: `drillbook redrill` does that.";

/// List findings, or act on one
#[derive(Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Findings {
    #[command(subcommand)]
    action: Option<actions::Action>,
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
    /// Words in the title, drill, owner, ticket or evidence
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// priority, due, newest, oldest or drill
    #[arg(long, value_name = "ORDER", value_parser = word::<FindingOrder>)]
    sort: Option<FindingOrder>,
}

impl Findings {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        if let Some(action) = self.action {
            return action.run(&engine, console).await.map(|()| Exit::Done);
        }
        let filter = FindingFilter {
            states: self.state,
            severity: self.severity,
            drill: self.drill,
            team: self.team,
            agent: self.agent,
            owner: self.owner,
            overdue: self.overdue.then_some(true),
            practice: self.no_practice.then_some(false),
            search: self.search,
            sort: self.sort,
            ..FindingFilter::default()
        };
        let list = list_findings(&engine, filter).await?;
        console.print(&list.findings, |page| print::list(&list, page));
        Ok(Exit::Done)
    }
}
