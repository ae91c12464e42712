//! Writes stand-ins: from what the real dependencies answered in a run, or from a description.

use std::io::Read;
use std::path::{Path, PathBuf};

use drillbook_core::drill::Drill;
use drillbook_core::limits::{DESCRIPTION_BYTES, FILE_BYTES};
use drillbook_core::stand_in::{Tape, draft, read, to_yaml};
use serde::{Deserialize, Serialize};

use crate::drills::DrillFile;
use crate::files::{check_destination, read_text, write_shared};
use crate::run::control::start_taped_baseline;
use crate::run::view::{RunInput, get_run};
use crate::{Engine, Error, Result};

commands!(read_stand_in, record_stand_ins);

const RECORDED: &str = "A stand-in that Drillbook recorded. The first entry that fits a call answers it.\nThe secrets that Drillbook recognised are removed; read it before you commit it.";
const DRAFTED: &str = "A stand-in that Drillbook drafted. The first entry that fits a call answers it.\nIts replies are only examples, and one that says FILL IN answers nothing until you write it.";

/// Keeps what the real dependencies answer.
pub struct Recording {
    tape: Tape,
    folder: PathBuf,
    file: DrillFile,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct StandInFile {
    pub dependency: String,
    pub path: PathBuf,
    pub entries: usize,
    /// Replies that it does not hold, since they were too large or not text.
    pub left_out: u32,
}

impl Recording {
    /// Covers each run of this process from now on.
    pub fn begin(engine: &Engine, drill: &Path, folder: &Path) -> Result<Self> {
        let mut recording = Self::prepare(engine, drill, folder)?;
        recording.tape = engine.0.session.tape.get_or_init(Tape::default).clone();
        Ok(recording)
    }

    /// Refuses a folder that cannot take the files, before a run is spent on them.
    fn prepare(engine: &Engine, drill: &Path, folder: &Path) -> Result<Self> {
        let file = engine.load_drill(drill)?;
        std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, error))?;
        for name in file.drill.dependencies.keys() {
            let path = folder.join(format!("{name}.yaml"));
            check_destination(engine.home(), &path)?;
            if path == drill
                || read_text(&path)
                    .is_ok_and(|text| Drill::is_meant(&text) && !text.starts_with("# A stand-in"))
            {
                return Err(Error::bad_input(format!(
                    "{} is a drill, which the recording of `{name}` would replace. Record into another folder.",
                    path.display()
                )));
            }
        }
        Ok(Self {
            tape: Tape::default(),
            folder: folder.into(),
            file,
        })
    }

    pub fn save(self) -> Result<Vec<StandInFile>> {
        let drill = &self.file.drill;
        let redactor = crate::run::setup(drill, &self.file).redactor();
        let mut written = Vec::new();
        for (dependency, mut recorded) in self.tape.take(drill, redactor) {
            let path = self.folder.join(format!("{dependency}.yaml"));
            // Nothing real answered, which is no reason to lose what someone wrote or recorded.
            if path.exists()
                && (drill.dependencies[&dependency].is_stand_in() || recorded.entries.is_empty())
            {
                continue;
            }
            let mut text = to_yaml(RECORDED, &recorded.entries);
            while text.len() > FILE_BYTES {
                let kept = recorded.entries.len() * 3 / 4;
                recorded.left_out += recorded.entries.split_off(kept).len() as u32;
                text = to_yaml(RECORDED, &recorded.entries);
            }
            write_shared(&path, &text)?;
            written.push(StandInFile {
                dependency,
                path,
                entries: recorded.entries.len(),
                left_out: recorded.left_out,
            });
        }
        Ok(written)
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RecordStandIns {
    /// The drill file.
    pub path: PathBuf,
    /// From the drill's folder.
    pub folder: PathBuf,
}

/// Runs a baseline on the real dependencies, and writes a stand-in for each.
pub async fn record_stand_ins(engine: &Engine, input: RecordStandIns) -> Result<Vec<StandInFile>> {
    let folder = engine.load_drill(&input.path)?.folder().join(&input.folder);
    let recording = Recording::prepare(engine, &input.path, &folder)?;
    let started = start_taped_baseline(engine, &input.path, Some(recording.tape.clone())).await?;
    let run = started.run.clone();
    started.finished().await?;
    let judgement = get_run(engine, RunInput { run }).await?.judgement;
    match judgement.baseline.is_some_and(|baseline| baseline.healthy) {
        true => recording.save(),
        false => Err(Error::setup(format!(
            "Nothing was recorded, since the agent did not do its task. {}",
            judgement.reason
        ))),
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReadStandIn {
    pub path: PathBuf,
}

/// The entries that a file holds, or a draft of them if it is a description.
pub async fn read_stand_in(_: &Engine, ReadStandIn { path }: ReadStandIn) -> Result<String> {
    let written = read_text(&path).ok();
    match written.as_deref().map(read) {
        Some(Ok(_)) => Ok(written.unwrap_or_default()),
        Some(Err(why)) => draft_from(&path).map_err(|error| {
            Error::bad_input(format!("{} Nor is it a stand-in: {why}.", error.message))
        }),
        None => draft_from(&path),
    }
}

/// The text of a stand-in for what an OpenAPI document, or a saved list of MCP tools, describes.
pub fn draft_from(description: &Path) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(description)
        .and_then(|file| {
            file.take(DESCRIPTION_BYTES as u64 + 1)
                .read_to_string(&mut text)
        })
        .map_err(|error| Error::io("read", description, error))?;
    let entries = match text.len() > DESCRIPTION_BYTES {
        true => Err(format!(
            "is over the limit of {} MiB",
            DESCRIPTION_BYTES >> 20
        )),
        false => draft(&text),
    };
    let entries =
        entries.map_err(|why| Error::bad_input(format!("{} {why}.", description.display())))?;
    Ok(to_yaml(DRAFTED, &entries))
}
