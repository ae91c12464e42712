//! `backup`, `restore` and `prune`.

use std::path::PathBuf;

use clap::Args;
use drillbook_core::words::count;
use drillbook_engine::share::{self, PruneRequest};
use drillbook_engine::{Result, home};
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;

/// Copy the record to a new file, even while it is in use
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook backup record-2027-01.db")]
pub struct Backup {
    /// The file to create. The signing key is not in it
    file: PathBuf,
}

/// Replace the record with a backup; the one replaced is kept
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook restore record-2027-01.db")]
pub struct Restore {
    /// A file made by `drillbook backup`
    file: PathBuf,
}

/// Delete the bodies of old runs; verdicts and signatures stay
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook prune --older-than 90d --dry-run")]
pub struct Prune {
    /// Such as 90d or 12w
    #[arg(long, value_name = "AGE", value_parser = days)]
    older_than: u32,
    /// Say what would go, and delete nothing
    #[arg(long)]
    dry_run: bool,
}

fn days(text: &str) -> Result<u32, String> {
    let (number, unit) = text.split_at(
        text.find(|letter: char| !letter.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let scale = match unit.trim() {
        "d" | "day" | "days" => Some(1),
        "w" | "week" | "weeks" => Some(7),
        _ => None,
    };
    let days = number
        .parse()
        .ok()
        .zip(scale)
        .and_then(|(number, scale)| u32::checked_mul(number, scale));
    days.ok_or_else(|| "write days or weeks, such as `90d` or `12w`".into())
}

impl Backup {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        console
            .busy("Copying", share::backup_record(&engine, self.file.clone()))
            .await?;
        let file = self.file.to_string_lossy();
        console.print(&json!({ "backup": file }), |page| {
            page.line(format!("Backed up the record to {file}."));
        });
        Ok(Exit::Done)
    }
}

impl Restore {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let home = home::locate()?;
        let restored = console
            .busy("Restoring", share::restore_into(&home, &self.file))
            .await?;
        console.print(&restored, |page| {
            page.line(format!("Restored {}.", count(restored.runs, "run")));
            page.line(format!(
                "The record that it replaced is {}.",
                restored.previous.display()
            ));
        });
        Ok(Exit::Done)
    }
}

impl Prune {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let request = PruneRequest {
            days: self.older_than,
            dry_run: self.dry_run,
        };
        let pruned = console
            .busy("Pruning", share::prune_record(&engine, request))
            .await?;
        console.print(&pruned, |page| {
            let verb = if self.dry_run {
                "Would delete"
            } else {
                "Deleted"
            };
            let size = indicatif::DecimalBytes(pruned.bytes);
            page.line(format!(
                "{verb} the bodies of {} ({size}).",
                count(pruned.runs, "run")
            ));
        });
        Ok(Exit::Done)
    }
}
