use std::path::PathBuf;

use clap::Args;
use drillbook_engine::{Result, files, program};
use serde_json::json;

use super::status::Scope;
use crate::console::Console;
use crate::exit::Exit;

/// Write game days and drills' deadlines as a calendar file
#[derive(Args)]
#[command(
    after_help = "Example:\n  drillbook calendar drills/ --out drillbook.ics\n\nImport a newer file to update the events."
)]
pub struct Calendar {
    #[command(flatten)]
    scope: Scope,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Calendar {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let text = program::calendar_text(&engine, self.scope.into()).await?;
        match self.out {
            Some(path) => {
                files::write_report(engine.home(), &path, &text)?;
                let said = format!("Wrote {}.", path.display());
                console.print(&json!({ "path": path.to_string_lossy() }), |page| {
                    _ = page.line(said)
                });
            }
            None => console.document(&text),
        }
        Ok(Exit::Done)
    }
}
