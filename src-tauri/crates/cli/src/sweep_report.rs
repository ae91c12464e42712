//! A sweep's result: its harms, and what it did and did not try, for people and as JSON.

use std::collections::BTreeMap;

use drillbook_core::drill::FaultKind;
use drillbook_core::judge::Verdict;
use drillbook_core::run::{BlindSpot, Stopped};
use drillbook_core::sweep::{CellState, Estimate, SweepScope, TrustedKey, written_fault};
use drillbook_core::words::{count, joined};
use drillbook_engine::run::view::RunInput;
use drillbook_engine::sweep::{HarmView, SweepView, get_sweep};
use drillbook_engine::{Engine, Result};
use serde::Serialize;
use serde_json::Value;

use crate::debrief::describe_stop;
use crate::exit::Exit;
use crate::page::{Page, Tone, local};
use crate::rows::{RunRow, verdict_cell};

/// More than a terminal can usefully show; `--json` has them all.
const CALLS_SHOWN: usize = 12;
const OTHER_SETS_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct SweepReport {
    sweep: String,
    #[serde(flatten)]
    row: RunRow,
    reason: String,
    /// The dependencies that Drillbook played.
    stand_ins: Vec<String>,
    #[serde(skip)]
    stand_in_words: Option<String>,
    scope: SweepScope,
    estimate: Option<Estimate>,
    trials: usize,
    /// The most trials that ran side by side.
    jobs: u32,
    #[serde(skip)]
    jobs_words: Option<String>,
    tried: u32,
    untried: u32,
    skipped: u32,
    unsure: u32,
    harms: Vec<Harm>,
    not_tried: Vec<NotTried>,
    /// The kinds of fault that it was not unlocked for.
    left_out: Vec<FaultKind>,
    trusted_keys: Vec<TrustedKey>,
    blind_spots: Vec<BlindSpot>,
    stopped: Option<Stopped>,
}

#[derive(Serialize)]
struct Harm {
    title: String,
    faults: Vec<Value>,
    #[serde(skip)]
    sentences: Vec<String>,
    /// `None` only if Drillbook died before it could write the file, or could not write it.
    drill: Option<String>,
    finding: Option<String>,
    prediction: String,
    happened: String,
    /// It showed in `passes`, out of this many trials with its faults.
    trials: usize,
    passes: Vec<u32>,
    minimal: bool,
    /// How many fault sets showed it.
    sets: u32,
    others: Vec<OtherFaults>,
}

/// Another fault set that showed a harm.
#[derive(Serialize)]
struct OtherFaults {
    trial: u32,
    faults: Vec<String>,
    happened: String,
}

#[derive(Serialize)]
struct NotTried {
    call: String,
    /// The faults that lead to the call.
    after: Vec<String>,
    faults: Vec<String>,
}

impl SweepReport {
    pub async fn of(engine: &Engine, run: String) -> Result<Self> {
        let view = get_sweep(engine, RunInput { run }).await?;
        let not_tried = not_tried(&view);
        let SweepView {
            run,
            result,
            harms,
            left_out,
            faults,
            ..
        } = view;
        Ok(Self {
            sweep: run.summary.id.clone(),
            row: (&run.summary).into(),
            reason: run.judgement.reason,
            stand_ins: run
                .summary
                .drill
                .iter()
                .flat_map(|drill| drill.stand_ins())
                .collect(),
            stand_in_words: run.stand_ins,
            scope: result.scope,
            estimate: result.estimate,
            trials: run.judgement.trials.len(),
            jobs: run.summary.opened.jobs.unwrap_or(1),
            jobs_words: run.summary.opened.jobs_words(),
            tried: result.tried,
            untried: result.untried,
            skipped: result.skipped,
            unsure: result.unsure,
            harms: (harms.into_iter())
                .map(|harm| Harm::new(harm, &faults))
                .collect(),
            not_tried,
            left_out,
            trusted_keys: result.trusted_keys,
            blind_spots: run.judgement.blind_spots,
            stopped: run.summary.stopped,
        })
    }

    pub fn exit(&self) -> Exit {
        match &self.stopped {
            Some(stopped) if !stopped.confirmed => Exit::StopUnconfirmed,
            _ => self.row.verdict.unwrap_or(Verdict::Inconclusive).into(),
        }
    }

    pub fn describe(&self, page: &mut Page) {
        page.heading(&self.row.title).line(Tone::Faint.of(format!(
            "Sweep {} · {} · {}",
            self.sweep,
            local(self.row.started),
            count(self.trials, "trial")
        )));
        if let Some(words) = &self.jobs_words {
            page.line(Tone::Faint.of(words));
        }
        if let Some(words) = &self.stand_in_words {
            page.line(Tone::Warning.of(words));
        }
        for harm in &self.harms {
            harm.describe(page, &self.sweep);
        }
        let calls = self.not_tried.iter().take(CALLS_SHOWN).map(|call| {
            let after = call.after.iter().map(|fault| format!("once {fault}"));
            vec![
                (&call.call).into(),
                count(call.faults.len(), "fault").into(),
                Tone::Faint.of(after.collect::<Vec<_>>().join("; ")),
            ]
        });
        page.section("Not tried", &[], calls);
        if self.not_tried.len() > CALLS_SHOWN {
            let more = count(self.not_tried.len() - CALLS_SHOWN, "more call");
            page.line(format!("  … and {more}, which `--json` lists."));
        }
        let unseen = (self.blind_spots.iter()).map(|spot| vec![(&spot.message).into()]);
        page.section("What Drillbook could not see", &[], unseen);
        page.line("").words([
            verdict_cell(self.row.verdict, ":"),
            self.reason.as_str().into(),
        ]);
        if self.skipped > 0 {
            page.line(Tone::Faint.of(format!(
                "It skipped {} that had nothing to act on, or that the agent treats as one that was tried.",
                count(self.skipped, "more fault set")
            )));
        }
        page.line(Tone::Faint.of(format!(
            "It left out every fault of these kinds: {}.",
            joined(&self.left_out, "and")
        )));
        if let Some(stopped) = &self.stopped {
            describe_stop(stopped, page);
        }
    }
}

impl Harm {
    fn new(view: HarmView, faults_by_pass: &BTreeMap<u32, Vec<String>>) -> Self {
        let harm = view.harm;
        let others = harm.others.into_iter().map(|other| OtherFaults {
            trial: other.pass,
            faults: faults_by_pass.get(&other.pass).cloned().unwrap_or_default(),
            happened: other.happened,
        });
        Self {
            title: harm.title,
            faults: harm.faults.iter().map(written_fault).collect(),
            sentences: view.faults,
            drill: harm.saved.map(|saved| saved.path),
            finding: view.finding.map(|finding| finding.id),
            prediction: view.prediction,
            happened: harm.happened,
            trials: harm.trials.len(),
            passes: harm.passes,
            minimal: harm.is_minimal,
            sets: harm.sets,
            others: others.collect(),
        }
    }

    fn describe(&self, page: &mut Page, sweep: &str) {
        page.line("")
            .words([Tone::Bad.of("✗"), Tone::Strong.of(&self.title)]);
        let rate = format!(
            "In {} of {}",
            self.passes.len(),
            count(self.trials, "trial")
        );
        let unshrunk = "The sweep ended before it had tried fewer faults";
        let trial =
            (self.passes.first()).map(|pass| format!("drillbook show {sweep} --trial {pass}"));
        let faults = (self.sentences.iter()).map(|fault| ("Fault", Some(fault.clone())));
        let facts = faults.chain([
            ("Seen", Some(self.happened.clone())),
            ("Rate", Some(rate)),
            ("Note", (!self.minimal).then(|| unshrunk.into())),
            ("Calls", trial),
            ("Drill", self.drill.clone()),
            ("Finding", self.finding.clone()),
        ]);
        let rows = facts.filter_map(|(name, fact)| Some(vec![Tone::Faint.of(name), fact?.into()]));
        page.table(&[], rows);
        self.describe_others(page);
    }

    fn describe_others(&self, page: &mut Page) {
        if self.others.is_empty() {
            return;
        }
        page.line(format!(
            "  {} showed it too. A fix for one may leave the others, so sweep again after it.",
            count(self.others.len(), "other fault set")
        ));
        for other in self.others.iter().take(OTHER_SETS_SHOWN) {
            let (trial, faults) = (other.trial, other.faults.join("; and "));
            page.line(format!(
                "    Trial {trial}: {faults}. Seen: {}",
                other.happened
            ));
        }
        if self.others.len() > OTHER_SETS_SHOWN {
            let more = self.others.len() - OTHER_SETS_SHOWN;
            page.line(format!("    … and {more} more, which `--json` lists."));
        }
    }
}

fn not_tried(view: &SweepView) -> Vec<NotTried> {
    let mut calls = BTreeMap::<_, Vec<String>>::new();
    for (cell, result) in view.cells.iter().zip(&view.result.cells) {
        if let CellState::Untried | CellState::Running | CellState::NotFired = result.state {
            let fault = format!("{} {}", cell.inject, cell.variant);
            let faults = calls.entry((cell.parent, &cell.call)).or_default();
            faults.push(fault.trim_end().into());
        }
    }
    let faults_of = |cell: u32| {
        view.faults
            .get(&view.result.cells.get(cell as usize)?.pass?)
    };
    let describe = |((parent, call), faults): ((Option<u32>, &String), Vec<String>)| NotTried {
        call: call.clone(),
        after: parent.and_then(faults_of).cloned().unwrap_or_default(),
        faults,
    };
    calls.into_iter().map(describe).collect()
}
