//! A run in production must be earned in staging.

#[cfg(test)]
mod tests;

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;

use crate::checklist::Observer;
use crate::clock::Timestamp;
use crate::digest::digest;
use crate::drill::{Drill, Tier};
use crate::entry::Entry;
use crate::facts::{JudgedRun, SealedDrill};
use crate::finding::{Finding, FindingState, Findings};
use crate::judge::Verdict;
use crate::program::{CadenceState, ProgramEvent, Schedule};
use crate::words::{count, list, same_name};

const CLEAN_RUNS: usize = 3;
pub const APPROVAL_LASTS: TimeDelta = TimeDelta::hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ProductionNeed {
    OptIn,
    Findings,
    CleanRuns,
    Cadence,
    Approver,
    Observer,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ProductionCondition {
    pub need: ProductionNeed,
    /// In a few words, what is missing. `None` once it is met.
    pub lacks: Option<String>,
    /// How it is met, or the cause and the fix.
    pub sentence: String,
}

impl ProductionNeed {
    fn met(self, sentence: impl Into<String>) -> ProductionCondition {
        ProductionCondition {
            need: self,
            lacks: None,
            sentence: sentence.into(),
        }
    }

    fn lacks(self, brief: impl Into<String>, sentence: impl Into<String>) -> ProductionCondition {
        ProductionCondition {
            need: self,
            lacks: Some(brief.into()),
            sentence: sentence.into(),
        }
    }
}

/// A wish to run a drill in production.
pub struct Request<'a> {
    /// The drill as it would be sealed.
    pub plan: &'a SealedDrill,
    pub opted_in: bool,
    pub facilitator: Option<&'a str>,
    pub observers: &'a [Observer],
}

/// How a drill stood against every condition. Only [`Request::review`] makes one, and a checklist
/// unlocks no drill for production without one that lacks nothing.
#[derive(Clone, Debug)]
pub struct ProductionReview {
    drill: String,
    conditions: Vec<ProductionCondition>,
}

impl ProductionReview {
    pub(crate) fn is_of(&self, drill: &Drill) -> bool {
        self.drill == drill.id
    }

    /// A sentence for each condition that is not met.
    pub(crate) fn unmet(&self) -> impl Iterator<Item = &str> {
        let unmet = self
            .conditions
            .iter()
            .filter(|condition| condition.lacks.is_some());
        unmet.map(|condition| condition.sentence.as_str())
    }

    pub fn into_conditions(self) -> Vec<ProductionCondition> {
        self.conditions
    }
}

impl Request<'_> {
    pub fn review(
        &self,
        runs: &[JudgedRun],
        findings: &Findings,
        entries: &[Entry],
        now: Timestamp,
    ) -> ProductionReview {
        ProductionReview {
            drill: self.plan.drill.id.clone(),
            conditions: self.conditions(runs, findings, entries, now),
        }
    }

    /// What an approver signs. Any edit to the drill changes it.
    pub fn digest(&self) -> String {
        digest(&self.plan.drill)
    }

    /// Every condition, met or not.
    pub fn conditions(
        &self,
        runs: &[JudgedRun],
        findings: &Findings,
        entries: &[Entry],
        now: Timestamp,
    ) -> Vec<ProductionCondition> {
        let (drill, today) = (&self.plan.drill, now.date_naive());
        let own = |run: &&JudgedRun| {
            run.trusted && !run.practice && run.swept.is_none() && run.plan.drill.id == drill.id
        };
        let mut runs: Vec<_> = runs.iter().filter(own).collect();
        runs.sort_by_key(|run| (run.ended, &run.id));
        let findings: Vec<_> = findings
            .all
            .iter()
            .filter(|finding| !finding.practice && finding.drill == drill.id)
            .collect();
        let since = runs.first().map_or(today, |run| run.ended.date_naive());
        let schedule = Schedule::of(drill, &runs, since, today);

        let mut conditions = vec![self.opt_in()];
        conditions.extend(earned(Some(self.plan), &runs, &findings, &schedule, today));
        conditions.push(self.approver(entries, runs.last().map(|run| run.ended), now));
        conditions.push(self.observer());
        conditions
    }

    fn opt_in(&self) -> ProductionCondition {
        if self.opted_in {
            return ProductionNeed::OptIn.met("This workspace allows runs in production.");
        }
        let sentence = "This workspace has not opted in to runs in production. Allow them in the program's settings, or with `drillbook settings --production on`.";
        ProductionNeed::OptIn.lacks("not opted in", sentence)
    }

    /// A signature serves one run: it must be newer than the drill's last.
    fn approver(
        &self,
        entries: &[Entry],
        last_run: Option<Timestamp>,
        now: Timestamp,
    ) -> ProductionCondition {
        let need = ProductionNeed::Approver;
        let Some(facilitator) = self.facilitator.filter(|name| !name.trim().is_empty()) else {
            let sentence =
                "Name the facilitator, so that the approver is known to be someone else.";
            return need.lacks("no facilitator", sentence);
        };
        let (wanted, fresh) = (self.digest(), now - APPROVAL_LASTS..=now);
        let signers = ProgramEvent::among(entries)
            .into_iter()
            .filter_map(|(entry, event)| {
                let ProgramEvent::ProductionApproved { by, digest, .. } = event else {
                    return None;
                };
                let stands =
                    entry.trusted && fresh.contains(&entry.at) && Some(entry.at) > last_run;
                (stands && *digest == wanted).then_some(by)
            });
        let signers: Vec<_> = signers.collect();
        match signers.iter().rfind(|by| !same_name(by, facilitator)) {
            Some(_) => need.met("An approver other than the facilitator has signed."),
            None if signers.is_empty() => need.lacks(
                "no approver",
                "An approver must sign the drill as it now stands (`drillbook production approve`). A signature serves one run, within 24 hours.",
            ),
            None => need.lacks("no approver", "The approver must be someone other than the facilitator."),
        }
    }

    fn observer(&self) -> ProductionCondition {
        if self.observers.iter().any(|observer| observer.checked_in) {
            return ProductionNeed::Observer.met("An observer is checked in.");
        }
        let sentence = "An observer must be checked in; naming one is not enough. On the command line, that is `--present NAME`.";
        ProductionNeed::Observer.lacks("no observer", sentence)
    }
}

/// The conditions that rest on one drill's record. `runs` are its trusted ones, oldest first.
pub(crate) fn earned(
    plan: Option<&SealedDrill>,
    runs: &[&JudgedRun],
    findings: &[&Finding],
    schedule: &Schedule,
    today: NaiveDate,
) -> [ProductionCondition; 3] {
    let staging = runs
        .iter()
        .rev()
        .filter(|run| run.plan.drill.environment.tier == Tier::Staging);
    let latest: Vec<_> = staging.take(CLEAN_RUNS).copied().collect();
    [
        verified(findings),
        clean_runs(plan, &latest),
        on_cadence(schedule, &latest, today),
    ]
}

fn verified(findings: &[&Finding]) -> ProductionCondition {
    let unverified = findings
        .iter()
        .filter(|finding| finding.state != FindingState::Verified);
    let named: Vec<_> = unverified
        .clone()
        .take(3)
        .map(|finding| format!("{} is {}", finding.id, finding.state.word()))
        .collect();
    match unverified.count() {
        0 => ProductionNeed::Findings.met("No finding of this drill is unverified."),
        number => {
            let brief = count(number, "unverified finding");
            let sentence = format!(
                "This drill has {brief} ({}). Only a verified fix counts.",
                list(&named)
            );
            ProductionNeed::Findings.lacks(brief, sentence)
        }
    }
}

/// `latest` is newest first.
fn clean_runs(plan: Option<&SealedDrill>, latest: &[&JudgedRun]) -> ProductionCondition {
    let flaw = |index: usize| {
        let Some((run, plan)) = latest.get(index).zip(plan) else {
            return Some(format!("it has had only {}", count(index, "staging run")));
        };
        let day = |run: &JudgedRun| run.ended.date_naive();
        let flaw = if run.verdict != Verdict::Held {
            format!("was {}", run.verdict.word())
        } else if !run.plan.drill.stand_ins().is_empty() {
            "used a stand-in, which shows nothing about the real tool".into()
        } else if run.plan.faults != plan.faults {
            "had other faults".into()
        } else if run.plan.hypothesis != plan.hypothesis {
            "had another prediction".into()
        } else if run.unwelcome > 0 {
            "had a surprise".into()
        } else if latest[..index].iter().any(|newer| day(newer) == day(run)) {
            "was on the same day as the next".into()
        } else {
            return None;
        };
        Some(format!("run {} {flaw}", run.id))
    };
    let rule = "The last three staging runs must have held, with these faults and this prediction, with no surprise, on different days";
    match (0..CLEAN_RUNS).find_map(|index| Some((index, flaw(index)?))) {
        Some((clean, flaw)) => ProductionNeed::CleanRuns.lacks(
            format!("{clean} of {CLEAN_RUNS} staging runs held with no surprise"),
            format!("{rule}; {flaw}."),
        ),
        None => ProductionNeed::CleanRuns
            .met("The last three staging runs held with no surprise, on different days."),
    }
}

fn on_cadence(schedule: &Schedule, latest: &[&JudgedRun], today: NaiveDate) -> ProductionCondition {
    let need = ProductionNeed::Cadence;
    let Some(cadence) = &schedule.cadence else {
        return need.lacks(
            "no cadence",
            "The drill has no cadence to keep. Give it a `cadence`.",
        );
    };
    // From today back through the three runs, no step may be longer than the cadence.
    let days = latest.iter().map(|run| run.ended.date_naive());
    let days: Vec<_> = std::iter::once(today).chain(days).collect();
    let lapsed = |pair: &[_]| {
        cadence
            .deadlines(pair[1])
            .next()
            .is_none_or(|due| due < pair[0])
    };
    match schedule.state {
        CadenceState::Overdue => need.lacks("overdue", "The drill is overdue. Run it in staging."),
        CadenceState::NotYetMet | CadenceState::Unscheduled => need.lacks(
            "cadence not met",
            "No run has met the drill's cadence: that takes a conclusive run with a checked-in observer.",
        ),
        CadenceState::OnCadence if days.windows(2).any(lapsed) => need.lacks(
            "cadence lapsed",
            format!("The last three staging runs were not all within the cadence ({cadence}). Run it in staging again."),
        ),
        CadenceState::OnCadence => need.met(format!("The drill keeps its cadence ({cadence}).")),
    }
}
