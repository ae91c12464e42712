//! Making stand-ins: `stand-in`, and the `--record` of `baseline` and `run`.

use std::path::{Path, PathBuf};

use clap::Args;
use drillbook_engine::stand_ins::{Recording, draft_from};
use drillbook_engine::{Engine, Result};

use crate::console::Console;
use crate::exit::Exit;

/// Print a first stand-in for an API or an MCP server that has no staging
#[derive(Args)]
#[command(after_help = "\
Examples:
  drillbook stand-in openapi.json > pay.yaml
  drillbook stand-in tools.json > desk.yaml")]
pub struct StandIn {
    /// An OpenAPI document, or what an MCP server answers to `tools/list`; JSON or YAML
    file: PathBuf,
}

impl StandIn {
    pub fn run(self, console: &Console) -> Result<Exit> {
        console.document(&draft_from(&self.file)?);
        Ok(Exit::Done)
    }
}

/// Starts to record, if `--record` named a folder.
pub(super) fn begin(
    engine: &Engine,
    drill: Option<&Path>,
    folder: Option<&Path>,
) -> Result<Option<Recording>> {
    let begin = |(drill, folder)| Recording::begin(engine, drill, folder);
    drill.zip(folder).map(begin).transpose()
}

pub(super) fn save(console: &Console, recording: Option<Recording>) -> Result<()> {
    for file in recording
        .map(Recording::save)
        .transpose()?
        .unwrap_or_default()
    {
        let (name, path) = (&file.dependency, file.path.display());
        console.tell(|page| {
            page.line(format!(
                "Recorded {name} in {path}. To play it back, name that file in its `stand_in`."
            ));
        });
        if file.left_out > 0 {
            console.warn(&format!(
                "{path} lacks {} of the replies of {name}, which were too large or not text. The stand-in will refuse those calls.",
                file.left_out
            ));
        }
    }
    Ok(())
}
