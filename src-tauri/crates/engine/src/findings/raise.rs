//! Turns a surprise, or what an observer noted, into a finding.

use drillbook_core::digest::keyed_digest;
use drillbook_core::facts::SurpriseKey;
use drillbook_core::finding::{Finding, FindingEvent, Subject};
use drillbook_core::words::count;
use serde::Deserialize;

use super::record;
use crate::typed::{optional, required};
use crate::{Engine, Error, Result};

/// Give either `surprise` or `note`.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct RaiseFinding {
    pub run: String,
    /// Indexes the run's surprises.
    pub surprise: Option<usize>,
    pub note: Option<String>,
    pub by: Option<String>,
}

/// Raising the same thing again returns the finding that it already has.
pub async fn raise_finding(engine: &Engine, input: RaiseFinding) -> Result<Finding> {
    let id = engine.store().find_run(&input.run).await?;
    let (summary, folded) = (engine.store().run(&id).await?, engine.folded().await?);
    let (run, judgement) = folded
        .run(&id)
        .zip(summary.and_then(|summary| summary.judgement))
        .ok_or_else(|| {
            Error::bad_input(format!(
                "Run {id} is live or is only a baseline. A finding needs a judged drill."
            ))
        })?;
    let by = optional("The name", input.by)?;
    let (subject, event) = match (input.surprise, input.note) {
        (Some(index), None) => {
            let has = count(judgement.surprises.len(), "surprise");
            let surprise = judgement.surprises.get(index);
            let key =
                surprise.map(|surprise| SurpriseKey::new(surprise.kind, surprise.tool.clone()));
            let key = key
                .filter(|key| run.surprise(key).is_some())
                .ok_or_else(|| {
                    Error::bad_input(format!(
                        "That is not a surprise in a counted trial; run {id} has {has}."
                    ))
                })?;
            let (surprise, tool) = (key.kind, key.tool.clone());
            (
                Subject::Surprise(key),
                FindingEvent::SurpriseRaised {
                    run: id,
                    surprise,
                    tool,
                    by,
                },
            )
        }
        (None, Some(note)) => {
            let text = required("The note", note)?;
            if run.counted == 0 {
                let message = format!(
                    "No fault fired in a whole trial of run {id}, so no re-drill could repeat it."
                );
                return Err(Error::bad_input(message));
            }
            // Keyed, because the key is published even where the note is not.
            let words: Vec<_> = text.split_whitespace().map(str::to_lowercase).collect();
            let key = keyed_digest(&engine.store().digest_key(), &words);
            (
                Subject::Note(key.clone()),
                FindingEvent::NoteRaised {
                    run: id,
                    key,
                    by,
                    text,
                },
            )
        }
        _ => return Err(Error::bad_input("Give either a surprise or a note.")),
    };
    let finding = subject.id(run);
    match folded.finding(&finding) {
        Ok(known) if known.evidence.iter().any(|sighting| sighting.run == run.id) => {
            Ok(known.clone())
        }
        _ => record(engine, &finding, event).await,
    }
}
