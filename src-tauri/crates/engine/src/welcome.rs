//! Where the window opens, and the start of the guided practice.

use drillbook_core::drill::Hypothesis;
use drillbook_store::RunFilter;
use serde::Serialize;

use crate::drills::DrillFile;
use crate::{Engine, Result, practice};

commands!(first_screen, begin_guided_practice);

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FirstScreen {
    Learn,
    Drills,
    Program,
}

pub async fn first_screen(engine: &Engine, (): ()) -> Result<FirstScreen> {
    let real = RunFilter {
        practice: Some(false),
        limit: Some(1),
        ..RunFilter::default()
    };
    Ok(if !engine.store().runs(&real).await?.is_empty() {
        FirstScreen::Program
    } else if engine.drill_folder().is_some() {
        FirstScreen::Drills
    } else {
        FirstScreen::Learn
    })
}

/// Resets the practice drill and leaves its statement for the team to write. Returns its path.
pub async fn begin_guided_practice(engine: &Engine, (): ()) -> Result<std::path::PathBuf> {
    let file = DrillFile::load(&practice::reset_practice(engine, ()).await?)?;
    file.save_hypothesis(&Hypothesis {
        statement: String::new(),
        ..file.written_hypothesis()
    })?;
    Ok(file.path)
}
