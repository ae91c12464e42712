use clap::Args;
use drillbook_core::checklist::Observer;
use drillbook_core::finding::FindingState;
use drillbook_core::judge::Verdict;
use drillbook_core::words::count;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::drills::PathInput;
use drillbook_engine::findings::{RecordFix, record_fix};
use drillbook_engine::practice::{apply_practice_fix, reset_practice};
use drillbook_engine::{Engine, Result};
use serde_json::json;

use crate::console::Console;
use crate::debrief::Debrief;
use crate::exit::Exit;
use crate::page::Tone;
use crate::signals::stop_on_signal;
use crate::watch;

const FIX: &str = "The agent no longer repeats a refund whose outcome it does not know.";

/// Go through the whole loop on the built-in practice fleet; it needs no key or network
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook practice")]
pub struct Practice {
    /// Who watches
    #[arg(long, value_name = "NAME", default_value = "the learner")]
    observer: String,
}

impl Practice {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let path = reset_practice(&engine, ()).await?;

        narrate(
            console,
            "1. The drill",
            "A real refund agent, on a scripted model, is about to lose a reply.",
        );
        let input = BeginChecklist {
            path: Some(path.clone()),
            ..Default::default()
        };
        let drilled = self.drill(console, &engine, input).await?;
        console.tell(|page| drilled.describe(page.line("")));

        let mut redrill = None;
        if drilled.row.verdict == Some(Verdict::Broken) {
            narrate(console, "2. The fix", FIX);
            apply_practice_fix(&engine, PathInput { path: path.clone() }).await?;
            let mut fixed = Vec::new();
            for finding in &drilled.findings {
                let (finding, by) = (finding.id.clone(), Some(self.observer.clone()));
                let fix = RecordFix {
                    finding,
                    note: FIX.into(),
                    link: None,
                    by,
                    also: None,
                };
                fixed.extend(record_fix(&engine, fix).await?);
            }
            let hardest = fixed
                .into_iter()
                .max_by_key(|finding| finding.progress.remaining);
            let trials = count(
                hardest
                    .as_ref()
                    .map_or(0, |finding| finding.progress.remaining),
                "clean trial",
            );
            narrate(
                console,
                "3. The re-drill",
                &format!(
                    "Nobody can mark a fix verified. That takes {trials} under the same fault."
                ),
            );
            let input = BeginChecklist {
                path: Some(path),
                finding: hardest.map(|finding| finding.id),
                ..Default::default()
            };
            redrill = Some(self.drill(console, &engine, input).await?);
        }

        let findings = crate::debrief::findings_of(&engine, &drilled.row.run).await?;
        let verified = findings
            .iter()
            .filter(|finding| finding.state == FindingState::Verified)
            .count();
        let completed = verified > 0 && verified == findings.len();
        let value = json!({
            "completed": completed,
            "run": drilled.row.run,
            "verdict": drilled.row.verdict,
            "redrill": redrill.as_ref().map(|redrill| &redrill.row),
            "findings": findings,
        });
        console.print(&value, |page| {
            redrill
                .iter()
                .for_each(|redrill| redrill.describe(page.line("")));
            if completed {
                let done = format!("{} found, fixed and verified.", count(verified, "gap"));
                page.line("")
                    .words([Tone::Good.of("That is the whole loop:"), done.into()]);
                page.line("Next, connect your own agent with `drillbook init`.");
            }
        });
        Ok(match redrill.unwrap_or(drilled).exit() {
            Exit::Done if !completed => Exit::Inconclusive,
            exit => exit,
        })
    }

    async fn drill(
        &self,
        console: &Console,
        engine: &Engine,
        input: BeginChecklist,
    ) -> Result<Debrief> {
        let observer = Observer {
            name: self.observer.clone(),
            checked_in: false,
        };
        let view = watch::drill(console, engine, input, &[observer]).await?;
        Debrief::of(console, engine, view).await
    }
}

fn narrate(console: &Console, title: &str, text: &str) {
    console.tell(|page| {
        page.line("").line(Tone::Strong.of(title)).line(text);
    });
}
