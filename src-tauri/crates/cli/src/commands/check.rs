use std::path::PathBuf;

use clap::Args;
use drillbook_core::checklist::{Checklist, Step};
use drillbook_engine::Result;
use drillbook_engine::drills::{DrillFile, DrillView};
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::page::Tone;

/// Validate a drill; start nothing
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook check drills/refund-reply-lost.yaml")]
pub struct Check {
    /// The drill file
    file: PathBuf,
}

impl Check {
    pub fn run(self, console: &Console) -> Result<Exit> {
        let file = DrillFile::load(&self.file)?;
        let view = DrillView::from(file.shown()?);
        let refusals = Checklist::new(file.drill, &[]).refusals(chrono::Utc::now());
        let unwritten = refusals
            .into_iter()
            .filter(|refusal| refusal.step == Step::Hypothesis);
        let drill = &view.drill;
        let toothless = drill
            .hypothesis
            .iter()
            .filter(|hypothesis| !hypothesis.expect.is_empty());
        let toothless =
            toothless.flat_map(|hypothesis| hypothesis.cannot_fail(drill, &Default::default()));
        let mut warnings: Vec<String> = unwritten
            .map(|refusal| refusal.message)
            .chain(toothless)
            .collect();
        warnings.extend(drill.oauth_warnings());
        let value = json!({
            "valid": true,
            "drill": view.drill.id,
            "title": view.title,
            "faults": view.faults,
            "predictions": view.predictions,
            "warnings": warnings,
        });
        console.print(&value, |page| {
            page.words([
                Tone::Good.of("Valid:"),
                format!("{} ({})", view.title, view.drill.id).into(),
            ]);
            for (title, sentences) in [
                ("What will break", &view.faults),
                ("What you predict", &view.predictions),
                ("Before it can run", &warnings),
            ] {
                page.section(
                    title,
                    &[],
                    sentences.iter().map(|sentence| vec![sentence.into()]),
                );
            }
        });
        Ok(Exit::Done)
    }
}
