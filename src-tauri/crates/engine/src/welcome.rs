//! Where the window opens, and the start of the guided practice.

use std::path::PathBuf;

use drillbook_core::drill::edit::with_value;
use drillbook_practice::{DRILLS, PRACTICE_DRILL};
use drillbook_store::RunFilter;
use serde::Serialize;
use serde_json::json;

use crate::{Engine, Result, practice};

commands!(first_screen, practice_progress, begin_guided_practice);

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

/// Where the guided practice was left.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PracticeProgress {
    pub path: PathBuf,
    /// Its latest run that has ended.
    pub run: Option<String>,
}

/// `None` if there is nothing to resume.
pub async fn practice_progress(engine: &Engine, (): ()) -> Result<Option<PracticeProgress>> {
    let Ok(file) = engine.glance_at_drill(&engine.practice_folder()?.join(PRACTICE_DRILL)) else {
        return Ok(None);
    };
    let run = latest_practice(engine, &file.drill.id).await?;
    let untouched = DRILLS.iter().any(|(_, text)| *text == file.text)
        || file.written_hypothesis().statement.is_empty();
    let path = file.path;
    Ok((run.is_some() || !untouched).then_some(PracticeProgress { path, run }))
}

async fn latest_practice(engine: &Engine, drill: &str) -> Result<Option<String>> {
    let folded = engine.folded().await?;
    let mut latest_first = folded.runs.iter().rev();
    let run = latest_first.find(|run| run.practice && run.plan.drill.id == drill);
    Ok(run.map(|run| run.id.clone()))
}

/// Resets the practice drill and leaves its statement for the team to write. Returns its path.
pub async fn begin_guided_practice(engine: &Engine, (): ()) -> Result<PathBuf> {
    let file = engine.load_drill(&practice::reset_practice(engine, ()).await?)?;
    // Under an id that has run, the flawed agent would read as a regression of the earlier fix.
    let (mut id, mut number) = (file.drill.id.clone(), 1);
    while latest_practice(engine, &id).await?.is_some() {
        number += 1;
        id = format!("{}-{number}", file.drill.id);
    }
    let edited = with_value(&file.text, &["id"], Some(&json!(id)))
        .and_then(|text| with_value(&text, &["hypothesis", "statement"], Some(&json!(""))));
    file.save_checked(edited)?;
    Ok(file.path)
}
