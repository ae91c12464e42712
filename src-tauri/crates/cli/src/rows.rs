//! A run, a trial and a call, each in one line.

use drillbook_core::clock::Timestamp;
use drillbook_core::judge::{Outcome, TrialResult, Verdict};
use drillbook_core::run::{BlindSpot, Call, Ending, Purpose, RunSummary};
use drillbook_core::words::{count, joined};
use serde::Serialize;

use crate::page::{Cell, Tone};

/// A run in a list.
#[derive(Serialize)]
pub struct RunRow {
    pub run: String,
    pub drill: String,
    pub title: String,
    pub purpose: Purpose,
    pub practice: bool,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// `None` while it is live.
    pub verdict: Option<Verdict>,
}

impl From<&RunSummary> for RunRow {
    fn from(run: &RunSummary) -> Self {
        Self {
            run: run.id.clone(),
            drill: run.opened.drill.clone(),
            title: run.opened.title.clone(),
            purpose: run.opened.purpose,
            practice: run.opened.practice,
            started: run.started,
            ended: run.ended,
            verdict: run.verdict(),
        }
    }
}

/// A few words on how an ended trial went.
pub fn trial_result(trial: &TrialResult) -> String {
    let with = |outcome| {
        trial
            .checks
            .iter()
            .filter(|check| check.outcome == outcome)
            .count()
    };
    let (met, missed, all) = (
        with(Outcome::Met),
        with(Outcome::Missed),
        trial.checks.len(),
    );
    match trial.ending {
        Some(Ending::Stopped) => "stopped".into(),
        _ if trial.fired.is_empty() => "no fault fired, so it does not count".into(),
        _ if !trial.counted => "does not count".into(),
        Some(Ending::Hung) => "the agent hung".into(),
        _ if missed > 0 => format!("missed {missed} of {}", count(all, "check")),
        _ => format!("met {met} of {}", count(all, "check")),
    }
}

pub fn verdict_cell(verdict: Option<Verdict>, suffix: &str) -> Cell {
    let tone = match verdict {
        Some(Verdict::Held) => Tone::Good,
        Some(Verdict::Broken) => Tone::Bad,
        _ => Tone::Warning,
    };
    // With no reason after it, "broken" alone would read as a damaged run.
    let subject = match verdict {
        Some(Verdict::Held | Verdict::Broken) if suffix != ":" => "prediction ",
        _ => "",
    };
    let word = verdict.map_or("live", Verdict::word);
    tone.of(format!("{subject}{word}{suffix}"))
}

pub fn call_row(call: &Call) -> Vec<Cell> {
    let words = call.words();
    let got = words.got.to_lowercase();
    let got = if call.faults.is_empty() || call.duplicate {
        got.into()
    } else {
        Tone::Warning.of(format!("{got} (fault)"))
    };
    let remark = words.remark.map(|remark| format!(" ({remark})"));
    vec![
        format!("  {:.2}s", call.began_ms / 1000.0).into(),
        (words.name + &remark.unwrap_or_default()).into(),
        words.outcome.to_lowercase().into(),
        got,
    ]
}

/// The expectations that it leaves undecided, then what was unseen and what would settle it.
pub fn blind_spot_row(spot: &BlindSpot) -> Vec<Cell> {
    let numbers = spot.expectations.iter().map(|index| index + 1);
    let reach = match spot.expectations.len() {
        0 => Tone::Faint.of("affects no check"),
        _ => Tone::Warning.of(format!("? check {}", joined(numbers, "and"))),
    };
    vec![reach, spot.message.as_str().into()]
}
