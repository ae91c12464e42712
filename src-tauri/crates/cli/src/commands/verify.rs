use std::path::PathBuf;

use clap::Args;
use drillbook_core::words::{count, list};
use drillbook_engine::Result;
use drillbook_engine::share::{Recomputed, Verification, verify_path, verify_record};
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Page, Tone};

const RUNS_LISTED: usize = 20;

/// Check that an export or a published folder is as it was signed
#[derive(Args)]
#[command(after_help = "Examples:
  drillbook verify run.jsonl
  drillbook verify site --key \"$(cat team.pub)\"
  drillbook verify                              This data folder's own record")]
pub struct Verify {
    /// An export or a published folder
    path: Option<PathBuf>,
    /// Accept no signer but this key; may be repeated
    #[arg(long = "key", alias = "pin", value_name = "KEY", requires = "path")]
    keys: Vec<String>,
}

impl Verify {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let verification = match &self.path {
            Some(path) => {
                console
                    .busy("Verifying", verify_path(path, &self.keys))
                    .await?
            }
            None => {
                console
                    .busy("Verifying", verify_record(&console.engine().await?, None))
                    .await?
            }
        };
        let mut value = json!(verification);
        value["verified"] = true.into();
        console.print(&value, |page| {
            describe(&verification, !self.keys.is_empty(), page)
        });
        Ok(Exit::Done)
    }
}

pub fn entries(number: u64) -> String {
    if number == 1 {
        "1 entry".into()
    } else {
        format!("{number} entries")
    }
}

fn describe(verified: &Verification, pinned: bool, page: &mut Page) {
    let size = format!(
        "{} and {}.",
        entries(verified.entries),
        count(verified.runs.len(), "run")
    );
    page.words([Tone::Good.of("Verified:"), size.into()]);
    let signers = verified
        .signers
        .iter()
        .map(|key| vec!["Signed by".into(), key.into()]);
    let exporter = verified
        .exporter
        .iter()
        .filter(|key| verified.signers != [key.as_str()]);
    page.table(
        &[],
        signers.chain(exporter.map(|key| vec!["Exported by".into(), key.into()])),
    );
    let withheld: Vec<_> = verified.withheld.iter().map(|part| part.word()).collect();
    if !withheld.is_empty() {
        page.line(format!(
            "Withheld, with their digests in place: {}.",
            list(&withheld)
        ));
    }
    if !verified.runs.is_empty() {
        let rows = verified.runs.iter().take(RUNS_LISTED).map(|run| {
            let how = match run.recomputed {
                Recomputed::Yes if run.judged_on_the_wire > 0 => {
                    "recomputed, with results that were judged before secrets were removed or bodies cut"
                }
                Recomputed::Yes => "recomputed from its entries",
                Recomputed::NoVerdict => "the run has no verdict",
                Recomputed::PartsWithheld => "as signed; what it was judged from is withheld",
                Recomputed::OtherRules => "as signed; judged by another version's rules",
            };
            let verdict = run.verdict.map_or("none", |verdict| verdict.word());
            vec![
                (&run.run).into(),
                (&run.drill).into(),
                verdict.into(),
                Tone::Faint.of(how),
            ]
        });
        page.heading("Verdicts").table(&[], rows);
    }
    if verified.runs.len() > RUNS_LISTED {
        page.line(format!(
            "  and {} more; --json lists all",
            verified.runs.len() - RUNS_LISTED
        ));
    }
    if verified.exporter.is_some() && !pinned {
        page.line("")
            .line(Tone::Faint.of("Anyone can make a key. Pin the one you expect with --key."));
    }
}
