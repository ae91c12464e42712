//! The practice drills: the library, copied into the data folder so that it can be edited.

use std::path::PathBuf;

use drillbook_practice::{DRILLS, PRACTICE_DRILL};
use serde::Serialize;

use crate::drills::{DrillFile, PathInput};
use crate::{Engine, Error, Result, files};

commands!(reset_practice, practice_state, apply_practice_fix);

/// The last word of a practice agent's command picks its version.
const FLAWED: &str = "flawed";
const FIXED: &str = "fixed";

/// Puts the guided practice drill back as it came, with the flawed agent, and returns its path.
pub async fn reset_practice(engine: &Engine, (): ()) -> Result<PathBuf> {
    let path = engine.practice_folder()?.join(PRACTICE_DRILL);
    for (_, text) in DRILLS.iter().filter(|(name, _)| *name == PRACTICE_DRILL) {
        files::replace(&path, text)?;
    }
    Ok(path)
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PracticeState {
    /// The drill starts the fixed version of its agent.
    pub fixed: bool,
}

pub async fn practice_state(engine: &Engine, input: PathInput) -> Result<PracticeState> {
    let file = practice_file(engine, input)?;
    let fixed = file
        .drill
        .agent
        .command
        .iter()
        .flat_map(|argv| argv.iter())
        .any(|word| word == FIXED);
    Ok(PracticeState { fixed })
}

/// Changes a practice drill to start the fixed version of its agent.
pub async fn apply_practice_fix(engine: &Engine, input: PathInput) -> Result<()> {
    let file = practice_file(engine, input)?;
    let fix = |line: &str| match line.contains("command:") {
        true => line.replace(FLAWED, FIXED),
        false => line.into(),
    };
    file.save(&file.text.split_inclusive('\n').map(fix).collect::<String>())
}

fn practice_file(engine: &Engine, PathInput { path }: PathInput) -> Result<DrillFile> {
    if !engine.is_practice(&path) {
        return Err(Error::bad_input(
            "Only a practice drill has a ready-made fix.",
        ));
    }
    engine.load_drill(&path)
}
