//! From the results of the passes to the verdict. The first rule that matches wins.

use super::pass::PassResult;
use super::*;
use crate::run::{BlindSpot, BlindSpotKind, Ending};
use crate::words::count;

pub(super) fn judge<'a>(judge: &Judge, passes: impl Iterator<Item = &'a PassResult>) -> Judgement {
    let mut judgement = Judgement {
        rules: RULES,
        verdict: Verdict::Inconclusive,
        reason: String::new(),
        baseline: None,
        trials: vec![],
        surprises: vec![],
        rate: None,
        blind_spots: vec![],
        refused_hosts: judge.refused_hosts.iter().cloned().collect(),
        sweep: None,
    };
    let mut complete = true;
    let mut followed_work = BTreeMap::<u32, bool>::new();
    for result in passes {
        let Assessment {
            pass,
            unsure_of,
            surprises,
            ..
        } = &result.assessment;
        let trouble = judge.trouble.get(&Some(*pass));
        let (checks, blind_spots) = settle(judge, &result.assessment);
        complete &= result.complete;
        if *pass == BASELINE {
            let problem = trouble.or(result.unhealthy.as_ref()).cloned();
            judgement.baseline = Some(BaselineResult {
                healthy: problem.is_none(),
                warning: result.warning.clone().filter(|_| problem.is_none()),
                problem,
                blind_spots,
            });
            continue;
        }
        for (fault, worked) in &result.followed_work {
            *followed_work.entry(*fault).or_default() |= *worked;
        }
        judgement.trials.push(TrialResult {
            pass: *pass,
            counted: !result.fired.is_empty() && trouble.is_none(),
            fired: result.fired.clone(),
            called: result.called.clone(),
            ending: result.ending,
            checks,
            unsure_of: unsure_of.clone(),
        });
        if trouble.is_none() {
            surprises::merge(&mut judgement.surprises, surprises);
        }
        blind_spots
            .into_iter()
            .for_each(|spot| blind::merge(&mut judgement.blind_spots, spot));
    }
    if let Some(baseline) = judgement
        .baseline
        .as_ref()
        .filter(|_| judgement.trials.is_empty())
    {
        judgement.blind_spots.clone_from(&baseline.blind_spots);
    }
    judgement.rate = PassRate::of(&judgement.trials);
    let (verdict, reason) = verdict(judge, &judgement, complete, &followed_work);
    let mut reason = format!("{}.", reason.trim_end_matches('.'));
    if let Some(remark) = judge
        .drill
        .as_ref()
        .and_then(|drill| judge.switches.remark(drill))
    {
        reason = format!("{reason} {remark}");
    }
    Judgement {
        verdict,
        reason,
        ..judgement
    }
}

/// Adds what only the whole run knows: evidence, and whether the agent is wired to a dependency.
pub(super) fn settle(judge: &Judge, assessment: &Assessment) -> (Vec<CheckResult>, Vec<BlindSpot>) {
    let (mut checks, mut spots) = (assessment.checks.clone(), assessment.blind_spots.clone());
    let Some(drill) = &judge.drill else {
        return (checks, spots);
    };
    for ((check, expectation), index) in checks.iter_mut().zip(drill.expectations()).zip(0..) {
        if let Some(said) = judge.testimony.result(index, assessment.pass) {
            *check = said;
        }
        if check.outcome != Outcome::Met {
            continue;
        }
        let watches = expectation.check().watches(drill);
        if let Some(blind) = watches
            .iter()
            .find_map(|watch| unwired(judge, drill, watch))
        {
            blind::merge(
                &mut spots,
                blind.report(drill, assessment.pass, Some(index)),
            );
        }
        if let Some(spot) = spots.iter().find(|spot| spot.expectations.contains(&index)) {
            check.outcome = Outcome::Undecided;
            check.happened = spot.message.trim_end_matches('.').into();
        }
    }
    (checks, spots)
}

/// Why seeing no calls to what is watched does not show that there were none.
fn unwired(judge: &Judge, drill: &Drill, watch: &Watch) -> Option<Blind> {
    let Watch::Calls(target) = watch else {
        return None;
    };
    let name = &target.dependency;
    let is_unused = drill
        .dependencies
        .get(name)
        .is_some_and(|dependency| dependency.unused);
    let is_fenced = || drill.agent.fence && drill.unfenced_callers_of(name).next().is_none();
    if !is_unused && !judge.contacted.contains(name) && !is_fenced() {
        let dependency = Target {
            tool: None,
            ..target.clone()
        };
        return Some(Blind::new(BlindSpotKind::NeverContacted, Some(dependency)));
    }
    let unlisted = || Blind::new(BlindSpotKind::UnlistedTool, Some(target.clone()));
    judge.tools.lacks(target).then(unlisted)
}

fn verdict(
    judge: &Judge,
    judgement: &Judgement,
    complete: bool,
    followed_work: &BTreeMap<u32, bool>,
) -> (Verdict, String) {
    if let Some(stop) = &judge.stop {
        let detail = Some(stop.detail.clone()).filter(|detail| !detail.is_empty());
        return (
            Verdict::Aborted,
            detail.unwrap_or("The run was stopped".into()),
        );
    }
    if let Some(problem) = judgement
        .baseline
        .as_ref()
        .and_then(|baseline| baseline.problem.clone())
    {
        return (Verdict::Inconclusive, problem);
    }
    let counted = judgement
        .trials
        .iter()
        .filter(|trial| trial.counted)
        .count() as u64;
    let broke: Vec<_> = judgement
        .trials
        .iter()
        .filter(|trial| trial.broke())
        .collect();
    if let Some(first) = broke.first() {
        let how = match first.first(Outcome::Missed) {
            Some((index, check)) => describe(judge, index, check),
            None => "The agent hung until its timeout".into(),
        };
        let of = count(counted, "trial");
        return (
            Verdict::Broken,
            format!("{} of {of} broke the prediction. {how}", broke.len()),
        );
    }
    match doubt(judge, judgement, complete).or_else(|| unrehearsed(judge, followed_work)) {
        Some(doubt) => (Verdict::Inconclusive, doubt),
        None if counted == 1 => (Verdict::Held, "The trial met every check".into()),
        None => (
            Verdict::Held,
            format!("All {counted} trials met every check"),
        ),
    }
}

fn describe(judge: &Judge, index: usize, check: &CheckResult) -> String {
    let expectation = judge
        .drill
        .as_ref()
        .and_then(|drill| drill.expectations().get(index));
    let sentence = expectation.map(Expectation::sentence).unwrap_or_default();
    format!("Predicted: {sentence}. Seen: {}", check.happened)
}

/// Why a run that did not break cannot be said to have held.
fn doubt(judge: &Judge, judgement: &Judgement, complete: bool) -> Option<String> {
    if let Some(trouble) = judge.trouble.values().next() {
        return Some(format!("The set-up failed, not the agent: {trouble}"));
    }
    let Some(drill) = &judge.drill else {
        return Some("The run has not begun".into());
    };
    let (baseline, planned) = judge.plan.unwrap_or((drill.baseline, drill.trials));
    let trials = &judgement.trials;
    let over = trials.iter().filter(|trial| trial.is_over()).count();
    if trials.is_empty() {
        return Some("No trial was run, so nothing was put to the test".into());
    }
    if over < trials.len().max(planned as usize) {
        return Some(format!("Only {over} of {planned} trials ran to the end"));
    }
    let never_fired = |index: &u32| trials.iter().all(|trial| !trial.fired.contains(index));
    if let Some((fault, _)) = drill
        .faults
        .iter()
        .zip(0..)
        .find(|(_, index)| never_fired(index))
    {
        return Some(format!(
            "The fault on {} never fired, so it was not tested",
            fault.target
        ));
    }
    if let Some(trial) = trials.iter().find(|trial| !trial.counted) {
        return Some(format!(
            "No fault fired in trial {}, so it does not count",
            trial.pass
        ));
    }
    for trial in trials {
        if let Some((index, check)) = trial
            .first(Outcome::Undecided)
            .or(trial.first(Outcome::Waiting))
        {
            let why = describe(judge, index, check);
            return Some(format!("Trial {} is undecided. {why}", trial.pass));
        }
    }
    if drill.expectations().is_empty() {
        return Some("The drill predicts nothing".into());
    }
    let whole = complete && (!baseline || judgement.baseline.is_some());
    (!whole).then(|| "The record of this run is incomplete".into())
}

/// A fault that comes after the tool's work tests nothing where there was no work.
fn unrehearsed(judge: &Judge, followed_work: &BTreeMap<u32, bool>) -> Option<String> {
    let (index, _) = followed_work.iter().find(|(_, worked)| !**worked)?;
    let target = &judge.drill.as_ref()?.faults.get(*index as usize)?.target;
    Some(format!(
        "The fault on {target} is meant to follow its work, but struck only calls that had already failed, so it was not tested. Check that {target} works with no fault"
    ))
}

impl TrialResult {
    /// It counts, and missed an expectation or hung.
    pub fn broke(&self) -> bool {
        self.counted && (self.ending == Some(Ending::Hung) || self.first(Outcome::Missed).is_some())
    }

    /// It counts, ran to the end and met every check.
    pub fn passed(&self) -> bool {
        let all_met = self
            .checks
            .iter()
            .all(|check| check.outcome == Outcome::Met);
        self.counted && self.is_over() && !self.broke() && all_met
    }

    fn is_over(&self) -> bool {
        !matches!(self.ending, None | Some(Ending::Stopped))
    }

    fn first(&self, outcome: Outcome) -> Option<(usize, &CheckResult)> {
        self.checks
            .iter()
            .enumerate()
            .find(|(_, check)| check.outcome == outcome)
    }
}

impl PassRate {
    fn of(trials: &[TrialResult]) -> Option<Self> {
        let passed = trials.iter().filter(|trial| trial.passed()).count() as u32;
        let of = passed + trials.iter().filter(|trial| trial.broke()).count() as u32;
        (of > 0).then(|| Self::new(passed, of))
    }

    pub fn new(passed: u32, of: u32) -> Self {
        const Z: f64 = 1.959_964;
        let (yes, all) = (f64::from(passed), f64::from(of));
        let centre = (yes + Z * Z / 2.0) / (all + Z * Z);
        let reach = Z / (all + Z * Z) * (yes * (all - yes) / all + Z * Z / 4.0).sqrt();
        let percent = |share: f64| (share * 100.0).round() as u32;
        // No number of trials shows certainty, so rounding must not claim it.
        let low_percent = percent(centre - reach).min(99);
        Self {
            passed,
            of,
            low_percent,
            high_percent: percent(centre + reach).max(1),
        }
    }

    /// As [`Self::sentence`], and tells of those of the run's `trials` that it leaves out.
    pub fn sentence_among(self, trials: usize) -> String {
        match (trials as u64).saturating_sub(self.of.into()) {
            0 => self.sentence(),
            rest => format!(
                "{}. It leaves out {} that decided nothing",
                self.sentence(),
                count(rest, "trial")
            ),
        }
    }

    pub fn sentence(self) -> String {
        let Self {
            passed,
            of,
            low_percent,
            high_percent,
        } = self;
        let of = count(of, "trial");
        format!(
            "{passed} of {of} passed; the true rate is {low_percent}% to {high_percent}%, with 95% confidence"
        )
    }
}
