//! Debrief answers that are still being typed. They outlast a restart, and are no part of the record.

use std::collections::BTreeMap;
use std::sync::Mutex;

use drillbook_core::game_day::DebriefPrompt;
use drillbook_core::limits::NOTE_BYTES;
use drillbook_core::redact::Redactor;
use serde::Deserialize;

use crate::{Engine, Error, Result, files, lock};

const FILE: &str = "answer-drafts.json";

/// Keeps two changes from each reading the file before the other has written it.
static CHANGING: Mutex<()> = Mutex::new(());

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AnswerDraft {
    pub day: String,
    pub item: u32,
    pub prompt: DebriefPrompt,
    pub text: String,
}

pub async fn draft_answer(engine: &Engine, draft: AnswerDraft) -> Result<()> {
    if draft.text.len() > NOTE_BYTES {
        return Err(Error::bad_input(format!(
            "Shorten the text to at most {NOTE_BYTES} bytes."
        )));
    }
    let text = Redactor::for_this_process().text(&draft.text);
    set(
        engine,
        key(&draft.day, draft.item, draft.prompt),
        Some(text),
    )
}

pub(super) fn draft(
    engine: &Engine,
    day: &str,
    item: u32,
    prompt: DebriefPrompt,
) -> Option<String> {
    all(engine).remove(&key(day, item, prompt))
}

pub(super) fn discard(engine: &Engine, day: &str, item: u32, prompt: DebriefPrompt) -> Result<()> {
    set(engine, key(day, item, prompt), None)
}

fn key(day: &str, item: u32, prompt: DebriefPrompt) -> String {
    format!("{day} {item} {prompt:?}")
}

fn all(engine: &Engine) -> BTreeMap<String, String> {
    let bytes = std::fs::read(engine.home().join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

fn set(engine: &Engine, key: String, text: Option<String>) -> Result<()> {
    let _changing = lock(&CHANGING);
    let mut drafts = all(engine);
    if drafts.remove(&key).is_none() && text.is_none() {
        return Ok(());
    }
    drafts.extend(text.map(|text| (key, text)));
    files::replace(
        &engine.home().join(FILE),
        serde_json::json!(drafts).to_string(),
    )
}
