//! Connect your agent: describe it, watch a baseline, pick a drill and write its prediction.

mod code;
pub mod describe;
pub mod discover;
pub mod editor;
pub mod prediction;
pub mod propose;
pub mod secrets;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use drillbook_core::drill::{Drill, Surroundings, edit};

use crate::drills::DrillFile;
use crate::files::read_text;
use crate::{Engine, Error, Result};

/// Starts a file that only says how to reach an agent. Drillbook replaces such a file, and no
/// other, for as long as nobody has edited it.
const DRAFT: &str =
    "# How Drillbook reaches this agent. `drillbook init --from` this file proposes drills.\n";

/// The drill with every `${env.NAME}` unread, so that it can be written again.
fn as_written(engine: &Engine, path: &Path) -> Result<DrillFile> {
    let file = engine.glance_at_drill(path)?;
    let environment_file = |name: &str| read_text(&file.folder().join(name));
    let around = Surroundings {
        variables: None,
        environment_file: &environment_file,
    };
    let drill = Drill::load(&path.display().to_string(), &file.text, around)?;
    Ok(DrillFile {
        drill,
        ..file.clone()
    })
}

fn draft_text(drill: &Drill) -> Result<String> {
    Ok(DRAFT.to_owned() + &edit::to_yaml(drill).map_err(Error::bad_input)?)
}

fn is_untouched_draft(engine: &Engine, path: &Path) -> bool {
    as_written(engine, path).is_ok_and(|file| {
        file.drill.faults.is_empty() && draft_text(&file.drill).is_ok_and(|text| text == file.text)
    })
}

/// Writes `ID.yaml`, or if that is taken, `ID-2.yaml` with an id to match. Nothing is overwritten.
fn write_new(
    folder: &Path,
    drill: &Drill,
    text: impl Fn(&Drill) -> Result<String>,
) -> Result<PathBuf> {
    for number in 1.. {
        let id = if number == 1 {
            drill.id.clone()
        } else {
            format!("{}-{number}", drill.id)
        };
        let path = folder.join(format!("{id}.yaml"));
        let text = text(&Drill {
            id,
            ..drill.clone()
        })?;
        match std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()))
        {
            Ok(()) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(Error::io("write", &path, error)),
        }
    }
    unreachable!("some number is free")
}
