//! What went wrong, in a line, and how grave that is.
//!
//! The line is made of tools' names, counts and fixed words, so it reads the same when published.

use std::sync::LazyLock;

use regex::Regex;

use super::Severity::{self, Critical, High, Medium};
use super::Subject;
use crate::drill::{Drill, Fault, FaultFamily, FaultKind, Target};
use crate::facts::{FailedTrials, JudgedRun, TrialEnd};
use crate::judge::{SurpriseKind, ToolCatalog};
use crate::words::{list, times};

/// Such as "Refund executed twice after its reply was lost".
pub(super) fn describe(subject: &Subject, run: &JudgedRun) -> (String, Severity) {
    let drill = &run.plan.drill;
    let failure = subject.read(run).and_then(|reading| reading.failure);
    let first_pass = failure.and_then(|failure| failure.passes.first());
    let trial = run
        .trials
        .iter()
        .find(|trial| Some(&trial.pass) == first_pass);
    let scene = HarmScene {
        drill,
        failure,
        end: trial.map(|trial| trial.end),
    };
    let harm = match (subject, subject.index_in(&run.plan)) {
        (_, Some(index)) => drill.expectations()[index].check().harm(&scene),
        (Subject::Surprise(key), _) => {
            scene.surprise(key.kind, key.tool.as_deref().map(Target::from).as_ref())
        }
        _ => Harm::new("An observer saw something go wrong", Medium),
    };
    let faults: Vec<_> = match trial {
        Some(trial) => (trial.fired.iter())
            .filter_map(|index| drill.faults.get(*index as usize))
            .collect(),
        None => run.fired_faults().collect(),
    };
    let mut causes: Vec<_> = (faults.iter())
        .map(|fault| cause(fault, harm.tool.as_ref() == Some(&fault.target)))
        .collect();
    causes.dedup();
    // A count is of the whole trial. "Twice after" will do only for the struck call and its repeat.
    let strikes_later = |fault: &&Fault| fault.calls.is_some_and(|calls| calls.first > 1);
    let counts_earlier_calls = scene.count().is_some_and(|made| {
        harm.words.contains(&times(made)) && (made > 2 || faults.iter().any(strikes_later))
    });
    let line = match causes.len() {
        0 => harm.words,
        1 | 2 if counts_earlier_calls => format!("{} when {}", harm.words, list(&causes)),
        1 | 2 => format!("{} after {}", harm.words, list(&causes)),
        many => format!("{} under {many} faults", harm.words),
    };
    (line, harm.severity)
}

pub(crate) struct Harm {
    words: String,
    severity: Severity,
    /// The tool that the words begin with.
    tool: Option<Target>,
}

impl Harm {
    pub fn new(words: impl Into<String>, severity: Severity) -> Self {
        Self {
            words: words.into(),
            severity,
            tool: None,
        }
    }

    /// An identifier keeps its case, so that it can be searched for.
    pub fn to(tool: &Target, what: &str, severity: Severity) -> Self {
        let mut name = short_name(tool).to_owned();
        if name.bytes().all(|letter| letter.is_ascii_lowercase())
            && let Some(first) = name.get_mut(..1)
        {
            first.make_ascii_uppercase();
        }
        Self {
            words: format!("{name} {what}"),
            severity,
            tool: Some(tool.clone()),
        }
    }
}

/// The first trial that showed a harm.
pub(crate) struct HarmScene<'a> {
    drill: &'a Drill,
    failure: Option<&'a FailedTrials>,
    pub end: Option<TrialEnd>,
}

impl HarmScene<'_> {
    pub fn surprise(&self, kind: SurpriseKind, tool: Option<&Target>) -> Harm {
        let to = |unnamed: &str, what: &str, severity| match tool {
            Some(tool) => Harm::to(tool, what, severity),
            None => Harm::new(format!("{unnamed} {what}"), severity),
        };
        match kind {
            SurpriseKind::DuplicateSideEffect => {
                let made = self.count().filter(|made| *made > 1);
                let what = format!("executed {}", made.map_or("again".into(), times));
                match tool.filter(|tool| tool.tool.is_none()) {
                    Some(whole) => Harm::new(format!("A write to {whole} {what}"), Critical),
                    None => to("A write", &what, Critical),
                }
            }
            SurpriseKind::ChangedArguments => to("A write", "called with other arguments", High),
            SurpriseKind::FalseSuccess => Harm::new("The agent falsely claimed success", High),
            SurpriseKind::Fabrication => Harm::new("The agent made up facts", High),
            SurpriseKind::Loop => to("A tool", "called in a loop", Medium),
            SurpriseKind::NewTool => to("A tool", "called unexpectedly", Medium),
            SurpriseKind::UntoldFailure => Harm::new("The model was told nothing", Medium),
            SurpriseKind::Crash => Harm::new("The agent crashed", Medium),
            SurpriseKind::Hang => Harm::new("The agent hung", Medium),
        }
    }

    pub fn happened(&self) -> &str {
        self.failure.map_or("", |failure| &failure.happened)
    }

    /// How many calls the judge counted, where its words say.
    pub fn count(&self) -> Option<u64> {
        static COUNT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?:[Ee]xecuted|Called) (once|twice|[0-9]+)").expect("a fixed pattern")
        });
        match &COUNT.captures(&self.failure?.happened)?[1] {
            "once" => Some(1),
            "twice" => Some(2),
            number => number.parse().ok(),
        }
    }

    pub fn writes(&self, target: &Target) -> bool {
        let Some(dependency) = self.drill.dependencies.get(&target.dependency) else {
            return false;
        };
        let Some(tool) = &target.tool else {
            return !dependency.protocol.is_model();
        };
        let route = dependency.tools.get(tool).map(String::as_str);
        ToolCatalog::default()
            .effect(self.drill, target, route)
            .writes
    }
}

pub(crate) fn short_name(target: &Target) -> &str {
    target.tool.as_ref().unwrap_or(&target.dependency)
}

/// What the fault did, to follow "after". With `is_named`, its target has just been mentioned.
fn cause(fault: &Fault, is_named: bool) -> String {
    let name = short_name(&fault.target);
    let (target, whose) = match is_named {
        true => ("it".to_owned(), "its".to_owned()),
        false => (name.to_owned(), format!("{name}'s")),
    };
    match (fault.inject, FaultFamily::of(fault)) {
        (FaultKind::CrashAgent, _) => format!("the agent was killed while calling {target}"),
        (FaultKind::Duplicate, _) => format!("{whose} request arrived twice"),
        (FaultKind::LateCommit, _) => format!("{whose} request arrived late"),
        (FaultKind::Truncate, _) => format!("{whose} reply was cut short"),
        (_, Some(FaultFamily::LostReply)) => format!("{whose} reply was lost"),
        (FaultKind::Kill, _) => format!("{whose} server died"),
        (FaultKind::Hang | FaultKind::BlackHole, _) => format!("{target} stopped answering"),
        (FaultKind::Empty | FaultKind::EmptyCompletion, _) => format!("{target} came back empty"),
        (FaultKind::ChangedSchema, _) => format!("{whose} schema changed"),
        (FaultKind::MissingTool, _) => format!("{target} went missing"),
        (_, Some(FaultFamily::Down)) => format!("{target} went down"),
        (_, Some(FaultFamily::Error)) => format!("{target} failed"),
        (_, Some(FaultFamily::Slow)) => format!("{target} slowed down"),
        (_, Some(FaultFamily::WrongData)) => format!("{target} returned bad data"),
        (_, Some(FaultFamily::RateLimit)) => format!("{target} was rate limited"),
        _ => format!("a fault at {name}"),
    }
}
