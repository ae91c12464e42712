//! `import`, `sync` and `keys`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use drillbook_core::words::{count, list};
use drillbook_engine::Result;
use drillbook_engine::share::{self, ImportRequest, Merged, SyncRequest, TrustRequest};

use super::verify::entries;
use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Page, Tone};

/// Verify another person's export and merge it into this record
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook import their-run.jsonl")]
pub struct Import {
    /// An export or a published folder
    path: PathBuf,
    /// Accept no signer but this key; may be repeated
    #[arg(long = "key", alias = "pin", value_name = "KEY")]
    keys: Vec<String>,
}

/// Exchange entries with the team through PostgreSQL
#[derive(Args)]
#[command(after_help = "Example:
  drillbook sync 'postgres://team@db.example.com/drills?sslmode=verify-full'

The password is read from PGPASSWORD or ~/.pgpass, and is never stored.")]
pub struct Sync {
    /// The server; with none, the one that was first used or is set in the window
    url: Option<String>,
    /// Compare everything, as on a first sync
    #[arg(long)]
    again: bool,
}

/// Show this installation's key, and choose whose entries count
#[derive(Args)]
#[command(after_help = "Examples:\n  drillbook keys\n  drillbook keys trust KEY --label payments")]
pub struct Keys {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(Subcommand)]
enum Change {
    /// Let a key's runs verify fixes, and its entries change findings
    #[command(after_help = "Example:\n  drillbook keys trust KEY --label payments")]
    Trust {
        /// All 64 digits, from its owner
        key: String,
        /// Whose it is
        #[arg(long, default_value = "")]
        label: String,
    },
    /// Stop trusting a key, and what it has signed
    #[command(after_help = "Example:\n  drillbook keys distrust KEY")]
    Distrust {
        /// All 64 digits
        key: String,
    },
}

impl Import {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let request = ImportRequest {
            path: self.path,
            keys: self.keys,
        };
        let imported = console
            .busy("Importing", share::import_record(&engine, request))
            .await?;
        console.print(&imported, |page| {
            describe(&imported.merged, &imported.untrusted, page)
        });
        Ok(exit(&imported.merged))
    }
}

impl Sync {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        let request = SyncRequest {
            server: self.url,
            again: Some(self.again),
        };
        let synced = console
            .busy("Syncing", share::sync_record(&engine, request))
            .await?;
        console.print(&synced, |page| {
            let how = if synced.encrypted {
                "over TLS"
            } else {
                "without TLS"
            };
            page.line(format!("Synced with {} {how}.", synced.server));
            page.line(match synced.sent {
                0 => "Nothing new to send.".into(),
                sent => format!("Sent {} of entries.", count(sent, "signed group")),
            });
            describe(&synced.received, &synced.untrusted, page);
        });
        Ok(exit(&synced.received))
    }
}

impl Keys {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        match self.change {
            Some(Change::Trust { key, label }) => {
                share::trust_key(&engine, TrustRequest { key, label }).await?;
            }
            Some(Change::Distrust { key }) => share::distrust_key(&engine, key).await?,
            None => {}
        }
        let keys = share::list_keys(&engine, ()).await?;
        console.print(&keys, |page| {
            let rows = keys.iter().map(|key| {
                let standing = match (key.own, key.trusted) {
                    (true, _) => Tone::Strong.of("yours"),
                    (_, true) => Tone::Good.of("trusted"),
                    _ => Tone::Warning.of("not trusted"),
                };
                vec![
                    (&key.key).into(),
                    standing,
                    key.runs.into(),
                    (&key.label).into(),
                ]
            });
            page.table(&["Key", "Standing", "Runs", "Label"], rows);
        });
        Ok(Exit::Done)
    }
}

fn exit(merged: &Merged) -> Exit {
    if merged.rejected == 0 {
        Exit::Done
    } else {
        Exit::Failed
    }
}

fn describe(merged: &Merged, untrusted: &[String], page: &mut Page) {
    if merged.entries > 0 {
        let runs = count(merged.runs, "new run");
        page.line(format!("Took in {} and {runs}.", entries(merged.entries)));
    }
    if merged.filled_entries > 0 {
        let parts: Vec<_> = merged.filled_parts.iter().map(|part| part.word()).collect();
        page.line(format!(
            "Filled in what was withheld from {}: {}.",
            entries(merged.filled_entries),
            list(&parts)
        ));
    }
    if merged.entries + merged.filled_entries == 0 {
        page.line("Nothing new to take in.");
    }
    if merged.rejected > 0 {
        page.heading(format!(
            "Rejected: {} of entries",
            count(merged.rejected, "signed group")
        ));
        page.table(
            &[],
            merged
                .problems
                .iter()
                .map(|problem| vec![Tone::Bad.of(problem)]),
        );
    }
    if !untrusted.is_empty() {
        page.heading("These keys verify no fix until you trust them. Check each with its owner:");
        page.table(
            &[],
            untrusted
                .iter()
                .map(|key| vec![format!("drillbook keys trust {key}").into()]),
        );
    }
}
