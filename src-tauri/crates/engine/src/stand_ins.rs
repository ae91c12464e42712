//! Writes stand-ins: from what the real dependencies answered in a run, or from a description.

use std::io::Read;
use std::path::{Path, PathBuf};

use drillbook_core::drill::Drill;
use drillbook_core::limits::{DESCRIPTION_BYTES, FILE_BYTES};
use drillbook_core::stand_in::{Tape, draft, to_yaml};
use serde::Serialize;

use crate::drills::DrillFile;
use crate::files::{check_destination, read_text, write_shared};
use crate::{Engine, Error, Result};

const RECORDED: &str = "A stand-in that Drillbook recorded. The first entry that fits a call answers it.\nThe secrets that Drillbook recognised are removed; read it before you commit it.";
const DRAFTED: &str = "A stand-in that Drillbook drafted. The first entry that fits a call answers it.\nIts replies are only examples, and one that says FILL IN answers nothing until you write it.";

/// Keeps what the real dependencies answer in this process's runs.
pub struct Recording {
    tape: Tape,
    folder: PathBuf,
    file: DrillFile,
}

#[derive(Debug, Serialize)]
pub struct StandInFile {
    pub dependency: String,
    pub path: PathBuf,
    pub entries: usize,
    /// Replies that it does not hold, since they were too large or not text.
    pub left_out: u32,
}

impl Recording {
    /// Refuses a folder that cannot take the files, before a run is spent on them.
    pub fn begin(engine: &Engine, drill: &Path, folder: &Path) -> Result<Self> {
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
                    "{} is a drill, which the recording of `{name}` would replace. Give `--record` another folder.",
                    path.display()
                )));
            }
        }
        Ok(Self {
            tape: engine.0.session.tape.get_or_init(Tape::default).clone(),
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
