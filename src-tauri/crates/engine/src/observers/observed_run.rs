//! A run, cut down to what fits a phone.

use drillbook_core::drill::Expectation;
use drillbook_core::entry::Event;
use drillbook_core::judge::Verdict;
use drillbook_core::run::{Call, Note, RunEvent};
use drillbook_store::CallQuery;
use serde::Serialize;

use crate::findings::FindingName;
use crate::run::view::RunView;
use crate::{Engine, Result};

/// How many calls and notes are shown.
const LATEST: usize = 20;
const EXCERPT_LETTERS: usize = 240;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObservedRun {
    pub id: String,
    pub verdict: Option<Verdict>,
    /// Where a note begun now is pinned.
    pub now: Option<RunMoment>,
    /// Latest first, as are `notes`.
    pub calls: Vec<ObservedCall>,
    pub notes: Vec<Note>,
    pub questions: Vec<ObservedQuestion>,
    /// Findings from notes that this run re-drilled, which only its observers can verify.
    pub rechecks: Vec<FindingName>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunMoment {
    pub pass: u32,
    pub at_ms: f64,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObservedCall {
    pub id: u64,
    pub pass: u32,
    pub began_ms: f64,
    pub name: String,
    /// What the tool did.
    pub did: String,
    /// What the agent got, if a fault changed that.
    pub got: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObservedQuestion {
    pub expectation: u32,
    pub question: String,
    pub met: Option<bool>,
    pub by: Option<String>,
}

impl ObservedRun {
    pub(super) async fn read(engine: &Engine, run: &RunView) -> Result<Self> {
        let newest_first = || {
            run.outline
                .iter()
                .rev()
                .filter_map(|entry| match &entry.event {
                    Event::Run(event) => Some((entry.at, event)),
                    _ => None,
                })
        };
        let now = newest_first().find_map(|(at, event)| match *event {
            RunEvent::PassStarted { pass } if run.live => Some(RunMoment {
                pass,
                at_ms: (engine.now() - at).num_milliseconds() as f64,
            }),
            _ => None,
        });
        let notes = newest_first().filter_map(|(_, event)| match event {
            RunEvent::Note(note) => Some(note.clone()),
            _ => None,
        });
        let expectations = run
            .summary
            .drill
            .iter()
            .flat_map(|drill| drill.expectations());
        let questions = (0..)
            .zip(expectations)
            .filter_map(|(expectation, expected)| {
                let Expectation::Observer(check) = expected else {
                    return None;
                };
                let answer = newest_first().find_map(|(_, event)| match event {
                    RunEvent::Evidence(expected) if expected.expectation == expectation => {
                        Some(expected)
                    }
                    _ => None,
                });
                let (met, by) = answer
                    .map(|answer| (answer.met, answer.by.clone()))
                    .unwrap_or_default();
                Some(ObservedQuestion {
                    expectation,
                    question: check.question.clone(),
                    met,
                    by,
                })
            });
        let (notes, questions) = (notes.take(LATEST).collect(), questions.collect());
        let calls = latest_calls(engine, &run.summary.id).await?;
        let rechecks = if run.live {
            vec![]
        } else {
            rechecks(engine, &run.summary.id).await?
        };
        Ok(Self {
            id: run.summary.id.clone(),
            verdict: run.summary.verdict(),
            now,
            calls,
            notes,
            questions,
            rechecks,
        })
    }
}

async fn rechecks(engine: &Engine, run: &String) -> Result<Vec<FindingName>> {
    let folded = engine.folded().await?;
    let waiting = folded
        .findings
        .all
        .iter()
        .filter(|finding| finding.unanswered.contains(run));
    Ok(waiting
        .map(|finding| FindingName {
            id: finding.id.clone(),
            title: finding.title.clone(),
        })
        .collect())
}

async fn latest_calls(engine: &Engine, run: &str) -> Result<Vec<ObservedCall>> {
    let page = |offset: u64, limit: usize| CallQuery {
        offset: Some(offset as u32),
        limit: Some(limit as u32),
        without_history: Some(true),
        ..CallQuery::default()
    };
    let total = engine.store().calls(run, &page(0, 1)).await?.total;
    let last = page(total.saturating_sub(LATEST as u64), LATEST);
    Ok(engine
        .store()
        .calls(run, &last)
        .await?
        .calls
        .iter()
        .rev()
        .map(observed)
        .collect())
}

fn observed(call: &Call) -> ObservedCall {
    let words = call.words();
    let is_faulted = !call.faults.is_empty() && !call.duplicate;
    ObservedCall {
        id: call.id,
        pass: call.pass,
        began_ms: call.began_ms,
        name: match words.remark {
            Some(remark) => format!("{} ({remark})", words.name),
            None => words.name,
        },
        did: excerpt(&words.did),
        got: is_faulted.then(|| format!("Fault. The agent got: {}", words.got)),
    }
}

fn excerpt(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth(EXCERPT_LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
