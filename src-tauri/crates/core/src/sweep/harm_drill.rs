//! A harm as an ordinary drill, and the sweep's trials of it as a run of that drill.

use std::collections::BTreeMap;
use std::path::Path;

use heck::ToKebabCase;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::SweptHarm;
use crate::digest::digest;
use crate::drill::{Drill, Expectation, Fault, Hypothesis, Section};
use crate::facts::SealedDrills;
use crate::finding::Subject;
use crate::judge::{CheckResult, Judgement, Outcome, TrialResult, Verdict};
use crate::run::{Opened, Purpose, RunSummary};
use crate::yaml;

/// It rests on the check alone, so the same harm has the same id whichever faults showed it.
pub(super) fn id(swept: &Drill, check: &Expectation) -> String {
    let kind = match check {
        Expectation::Avoids(avoids) => format!("{:?}", avoids.surprise),
        other => other.kind().into(),
    };
    let targets = check.targets();
    let tool = targets.first().map_or("", |(_, target)| {
        target.tool.as_ref().unwrap_or(&target.dependency).as_str()
    });
    let words = format!("{kind} {tool}").replace(|letter: char| !letter.is_ascii(), " ");
    let start = &swept.id[..swept.id.floor_char_boundary(50)];
    let mark = digest(&(&swept.id, check));
    format!("{start}-{:.40}-{}", words.to_kebab_case(), &mark[..6])
}

/// The fault with no key that is unset.
pub fn written_fault(fault: &Fault) -> Value {
    let mut written = json!(fault);
    if let Value::Object(keys) = &mut written {
        keys.retain(|key, value| !value.is_null() && (key == "value" || *value != false));
    }
    if let Some(calls) = fault.calls.filter(|calls| calls.first == calls.last) {
        written["calls"] = calls.first.into();
    }
    written
}

/// All else comes from the swept file, so no secret is copied and a fix to the agent is made once.
#[derive(PartialEq, Serialize, Deserialize)]
struct HarmFile {
    version: u32,
    id: String,
    title: String,
    about: String,
    swept_from: String,
    extends: String,
    folders: Option<BTreeMap<Section, String>>,
    faults: Vec<Fault>,
    hypothesis: Hypothesis,
}

fn about(swept: &Drill) -> String {
    format!(
        "A sweep of {} found this, and the first check catches it.",
        swept.id
    )
}

impl SweptHarm {
    /// What its file reads as. `swept` is the drill that was swept.
    pub fn as_drill(&self, swept: &Drill) -> Drill {
        let saved = self.saved.as_ref();
        Drill {
            id: self.drill.clone(),
            title: Some(self.title.clone()),
            about: Some(about(swept)),
            cadence: None,
            swept_from: Some(swept.id.clone()),
            baseline: true,
            faults: self.faults.clone(),
            hypothesis: Some(self.hypothesis(swept)),
            folders: saved.and_then(|saved| saved.folders.clone()),
            ..swept.clone()
        }
    }

    fn hypothesis(&self, swept: &Drill) -> Hypothesis {
        let all = swept.expectations();
        let kept = self
            .kept
            .iter()
            .filter_map(|index| all.get(*index as usize));
        let statement = swept.hypothesis.as_ref().map(|sealed| &sealed.statement);
        Hypothesis {
            statement: statement.cloned().unwrap_or_default(),
            expect: std::iter::once(&self.check).chain(kept).cloned().collect(),
        }
    }

    /// The text of its drill. `sealed` is the swept drill as the record has it, `shown` is the same
    /// with its variables unread, and `extends` is the path of its file from the new one's folder.
    pub fn as_text(&self, sealed: &Drill, shown: &Drill, extends: &str) -> Result<String, String> {
        // A probe's command must run where it did in the sweep.
        let swept_folder = Path::new(extends).with_file_name("");
        let folder = shown.folder_of(Section::Hypothesis, &swept_folder);
        let has_probe =
            (shown.expectations().iter()).any(|check| matches!(check, Expectation::Probe(_)));
        let folder =
            Some(folder.display().to_string()).filter(|folder| has_probe && !folder.is_empty());
        let mut expectations = sealed.expectations().iter();
        let place = expectations.position(|expectation| *expectation == self.check);
        let written = place.and_then(|place| shown.expectations().get(place));
        let harm = Self {
            check: written.unwrap_or(&self.check).clone(),
            ..self.clone()
        };
        let file = yaml::minimal(&HarmFile {
            version: sealed.version,
            id: self.drill.clone(),
            title: self.title.clone(),
            about: about(sealed),
            swept_from: sealed.id.clone(),
            extends: extends.into(),
            folders: folder.map(|folder| [(Section::Hypothesis, folder)].into()),
            faults: self.faults.clone(),
            hypothesis: harm.hypothesis(shown),
        });
        let file = file.map_err(|mistake| mistake.message)?;
        let keys = (file.fields().iter()).map(|field| yaml::block(&field.key, &field.node, 0));
        let not_inherited = [
            sealed.cadence.is_some().then_some("cadence: null\n"),
            (!sealed.baseline).then_some("baseline: true\n"),
        ];
        let not_inherited = not_inherited.into_iter().flatten().map(String::from);
        Ok(keys.chain(not_inherited).collect())
    }

    /// The sweep's trials of these faults, as a run of the harm's own drill. `sweep` gives all but
    /// the drill and the judgement.
    pub(crate) fn as_run(
        &self,
        sweep: &RunSummary,
        swept: &Drill,
        judgement: &Judgement,
    ) -> RunSummary {
        let saved = self.saved.as_ref();
        let drill = self.as_drill(swept);
        let trials = judgement.trials.iter();
        let own = trials.filter(|trial| self.trials.contains(&trial.pass));
        let judgement = Judgement {
            rules: judgement.rules,
            verdict: Verdict::Broken,
            reason: String::new(),
            baseline: judgement.baseline.clone(),
            trials: own.map(|trial| self.as_trial(trial, swept)).collect(),
            surprises: vec![],
            rate: None,
            blind_spots: vec![],
            refused_hosts: vec![],
            sweep: None,
        };
        RunSummary {
            id: sweep.id.clone(),
            opened: Opened {
                purpose: Purpose::Drill,
                path: saved.map(|saved| saved.path.clone()).unwrap_or_default(),
                trials: drill.trials,
                ..sweep.opened.clone()
            },
            started: sweep.started,
            ended: sweep.ended.or(Some(sweep.started)),
            drill: Some(drill),
            judgement: Some(judgement),
            local: sweep.local,
            trusted: sweep.trusted,
            ..RunSummary::default()
        }
    }

    fn as_trial(&self, trial: &TrialResult, swept: &Drill) -> TrialResult {
        let mut expectations = swept.expectations().iter();
        let place = expectations.position(|expectation| *expectation == self.check);
        let recorded = place.and_then(|place| trial.checks.get(place));
        let outcome = match recorded {
            _ if self.passes.contains(&trial.pass) => Outcome::Missed,
            Some(check) => check.outcome,
            None if trial.unsure_of.is_empty() => Outcome::Met,
            None => Outcome::Undecided,
        };
        let catching = CheckResult {
            outcome,
            happened: self.happened.clone(),
            calls: self.calls.clone(),
            unsourced: vec![],
        };
        let kept = (self.kept.iter()).filter_map(|index| trial.checks.get(*index as usize));
        TrialResult {
            fired: (0..self.faults.len() as u32).collect(),
            checks: std::iter::once(catching).chain(kept.cloned()).collect(),
            ..trial.clone()
        }
    }

    /// In the words of its finding.
    pub(super) fn headline(&self, swept: &Drill, judgement: &Judgement) -> String {
        let summary = self.as_run(&RunSummary::default(), swept, judgement);
        let run = SealedDrills::default().reduce(&summary);
        run.map_or_else(String::new, |run| {
            Subject::Expectation(digest(&self.check)).harm_in(&run)
        })
    }
}
