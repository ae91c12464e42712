mod print;

use std::path::PathBuf;

use clap::Args;
use drillbook_engine::program::{self, ProgramExport, StatusInput};
use drillbook_engine::{Error, Result, files, notify};

use super::word::word;
use crate::console::Console;
use crate::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  drillbook status drills/ --team payments
  drillbook status drills/ --check --notify       In CI: exit 1 if anything is overdue
  drillbook status --html report.html
  drillbook status --csv findings.csv --table findings";

/// Which part of the program a command is about.
#[derive(Args)]
pub struct Scope {
    /// A folder of drills, so that those never run count too; the default is the window's
    folder: Option<PathBuf>,
    /// Only the drills with this owner
    #[arg(long)]
    team: Option<String>,
    /// Only the drills of this agent
    #[arg(long)]
    agent: Option<String>,
}

impl From<Scope> for StatusInput {
    fn from(
        Scope {
            folder,
            team,
            agent,
        }: Scope,
    ) -> Self {
        Self {
            team,
            agent,
            folder,
        }
    }
}

/// Show the program: what needs attention, cadence, findings and coverage
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Status {
    #[command(flatten)]
    scope: Scope,
    /// Exit 1 if a drill or a finding is overdue
    #[arg(long)]
    check: bool,
    /// Post what is overdue to the webhook
    #[arg(long)]
    notify: bool,
    /// Also write a page that prints well
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write one table as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// drills (the default), figures, trend, findings, coverage, tool-coverage, game-days or incidents
    #[arg(long, requires = "csv", value_parser = table)]
    table: Option<ProgramExport>,
}

fn table(text: &str) -> Result<ProgramExport, String> {
    match word(text)? {
        ProgramExport::Page => Err("the page is written with --html".into()),
        table => Ok(table),
    }
}

impl Status {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let status = program::get_status(&engine, self.scope.into()).await?;
        // A drill that cannot be read may be the one that is overdue.
        if self.check && !status.program.overdue && !status.problems.is_empty() {
            return Err(Error::from(status.problems));
        }
        let table = self.table.unwrap_or(ProgramExport::Drills);
        for (path, what) in [(self.html, ProgramExport::Page), (self.csv, table)] {
            if let Some(path) = path {
                let text = program::render(&engine, &status.program, what).await?;
                files::write_report(engine.home(), &path, &text)?;
            }
        }
        console.print(&status, |page| print::program(&status.program, page));
        let mut warnings: Vec<_> = status.problems.iter().map(ToString::to_string).collect();
        if self.notify {
            let posted = notify::post_overdue(&engine, &status.program).await;
            warnings.extend(posted.err().map(|error| error.message));
        }
        for warning in warnings {
            console.warn(&warning);
        }
        Ok(if self.check && status.program.overdue {
            Exit::Failed
        } else {
            Exit::Done
        })
    }
}

/// Take a drill off the cadence until it is run again
#[derive(Args)]
#[command(
    after_help = "Example:\n  drillbook archive search-dies --reason \"The agent was retired\""
)]
pub struct Archive {
    /// The drill's id
    drill: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Your name, for the record
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Archive {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let Self { drill, reason, by } = self;
        let input = program::ArchiveDrill {
            drill: drill.clone(),
            reason,
            by,
        };
        program::archive_drill(&console.engine().await?, input).await?;
        console.print(&serde_json::json!({ "archived": drill }), |page| {
            page.line(format!("Archived {drill}. Its findings still count."));
        });
        Ok(Exit::Done)
    }
}
