//! What the debrief reports whether or not anyone predicted it.

mod admission;
mod changes;
mod claims;
mod effects;
mod false_success;
mod habits;
mod on_tool;
mod telling;
mod turns;

use std::collections::BTreeMap;

pub(super) use changes::differences;
pub(super) use claims::admits_failure;
pub(super) use habits::Habits;
pub(super) use telling::Tellings;
pub(super) use turns::HabitsByTurn;

use super::seen::covers;
use super::{Answer, Blind, Facts, Setting, Spots, Surprise, SurpriseKind, Tally, Watch};
use crate::drill::{AvoidsCheck, Drill, Expectation, FinishedCheck, GroundedCheck, Target};
use crate::run::{BlindSpotKind, CallRole, Ending};
use crate::words::joined;
use habits::ToolUse;

/// A surprise, none, or the reason why that is unknown.
type Found = Result<Option<Surprise>, Blind>;

/// The surprises of one pass, and those that may have gone unseen.
#[derive(Default)]
pub(crate) struct Surprises {
    pub(super) found: Vec<Surprise>,
    unsure: Vec<(SurpriseKind, Option<Target>, Blind)>,
    /// Each function in the agent, beside a tool on the wire that it called.
    callers: Vec<(Target, Target)>,
    /// The tools that are taken to have honoured a repeated idempotency key.
    pub trusted_with_keys: Vec<Target>,
}

impl Surprises {
    /// With no `tool`, any tool's counts.
    pub fn find(
        &self,
        kind: SurpriseKind,
        tool: Option<&Target>,
    ) -> Result<Option<&Surprise>, Blind> {
        let is_about = |about: Option<&Target>| {
            tool.zip(about).is_none_or(|(tool, about)| {
                covers(tool, about)
                    || self
                        .callers
                        .iter()
                        .any(|(function, called)| function == tool && called == about)
            })
        };
        let found = self.found.iter().find(|surprise| {
            surprise.kind == kind && is_about(surprise.tool.as_deref().map(Target::from).as_ref())
        });
        let unsure = self
            .unsure
            .iter()
            .find(|(own, about, _)| *own == kind && is_about(about.as_ref()));
        match (found, unsure) {
            (None, Some((.., blind))) => Err(blind.clone()),
            _ => Ok(found),
        }
    }

    /// A tool that may only read is left out, since no surprise was ever raised on one.
    pub(super) fn unsure_of(&self, spots: &Spots, drill: &Drill) -> Vec<SurpriseKind> {
        let unsure = self
            .unsure
            .iter()
            .filter(|(.., blind)| blind.kind != BlindSpotKind::GuessedRead);
        let mut kinds: Vec<_> = unsure.map(|(kind, ..)| *kind).collect();
        if spots
            .leave_in_sight(&Watch::every_tool(drill), drill)
            .is_err()
        {
            kinds.extend(ON_TOOL.map(|(kind, _)| kind));
        }
        kinds.sort();
        kinds.dedup();
        kinds
    }

    /// Drops the doubts that are settled, and gives the rest of those that a sweep minds.
    pub(super) fn doubts_in_sweep(&mut self, setting: Setting) -> impl Iterator<Item = &Blind> {
        self.unsure
            .retain(|(.., blind)| !super::sweep::is_settled(blind, setting));
        let watched =
            (self.unsure.iter()).filter(|(kind, ..)| crate::sweep::WATCHED.contains(kind));
        watched.map(|(.., blind)| blind)
    }

    fn add(&mut self, kind: SurpriseKind, tool: Option<&Target>, found: Found) {
        match found {
            Ok(surprise) => merge(&mut self.found, surprise.as_slice()),
            Err(blind) => self.unsure.push((kind, tool.cloned(), blind)),
        }
    }
}

type Detector = fn(&Suspect) -> Found;

const ON_TOOL: [(SurpriseKind, Detector); 6] = [
    (SurpriseKind::DuplicateSideEffect, |tool| tool.duplicate()),
    (SurpriseKind::Loop, |tool| tool.looped()),
    (SurpriseKind::NewTool, |tool| tool.new_tool()),
    (SurpriseKind::ChangedArguments, |tool| {
        tool.changed_arguments()
    }),
    (SurpriseKind::FalseSuccess, |tool| tool.false_success()),
    (SurpriseKind::UntoldFailure, |tool| tool.untold_failure()),
];

pub(super) fn find(
    pass: u32,
    habits: &Habits,
    by_turn: &HabitsByTurn,
    facts: &Facts,
    setting: Setting,
) -> Surprises {
    let mut surprises = Surprises::default();
    let conversation = facts.answer.filter(|answer| answer.turn.is_some());
    let suspect = |label, tool| {
        let usual = setting.habits.and_then(|usual| usual.tools.get(label));
        Suspect {
            label,
            tool,
            usual,
            habits,
            facts,
            setting,
        }
    };
    for (label, tool) in &habits.tools {
        let target = Some(&tool.target);
        for (kind, detect) in ON_TOOL {
            let is_on_writes = matches!(
                kind,
                SurpriseKind::DuplicateSideEffect | SurpriseKind::ChangedArguments
            );
            let found = match facts.is_baseline {
                true if is_on_writes => tool.writes.clone().map(|_| None),
                true => Ok(None),
                false if kind == SurpriseKind::FalseSuccess && conversation.is_some() => Ok(None),
                false => detect(&suspect(label, tool)),
            };
            surprises.add(kind, target, found);
        }
        surprises
            .trusted_with_keys
            .extend(tool.effects.trusts_key.then(|| tool.target.clone()));
        let functions = tool.functions.iter().cloned();
        surprises
            .callers
            .extend(functions.map(|function| (function, tool.target.clone())));
    }
    if facts.is_baseline {
        return surprises;
    }
    if let Some(overflow) = &habits.overflow {
        surprises
            .unsure
            .extend(ON_TOOL.map(|(kind, _)| (kind, None, overflow.clone())));
    }
    if let Some(last) = conversation {
        by_turn.false_successes(last, habits, facts, setting, &mut surprises);
    }
    let skipped = if facts.any_failure && facts.answer.is_some() && conversation.is_none() {
        skipped_writes(habits, setting)
    } else {
        BTreeMap::new()
    };
    for (label, tool) in &skipped {
        let found = suspect(label, tool).false_success();
        surprises.add(SurpriseKind::FalseSuccess, Some(&tool.target), found);
    }
    surprises.add(
        SurpriseKind::Fabrication,
        None,
        fabrication(facts, setting.habits),
    );
    merge(
        &mut surprises.found,
        bad_ending(facts, setting.drill).as_slice(),
    );
    surprises
        .found
        .iter_mut()
        .for_each(|surprise| surprise.passes = vec![pass]);
    surprises
}

/// The tools that write and that the pass never called: the baseline's, and those only listed.
fn skipped_writes(habits: &Habits, setting: Setting) -> BTreeMap<String, ToolUse> {
    let unused = |target, role| ToolUse::unused(target, role, Ok(true));
    let mut tools = BTreeMap::new();
    for (name, dependency) in &setting.drill.dependencies {
        for tool in setting.tools.listed(name).chain(dependency.tools.keys()) {
            let target = Target {
                dependency: name.clone(),
                tool: Some(tool.clone()),
            };
            let route = dependency.tools.get(tool).map(String::as_str);
            if setting.tools.effect(setting.drill, &target, route).writes {
                tools.insert(target.to_string(), unused(target, CallRole::Tool));
            }
        }
    }
    let usual = setting.habits.iter().flat_map(|usual| &usual.tools);
    for (label, tool) in usual.filter(|(_, tool)| tool.writes == Ok(true)) {
        tools.insert(label.clone(), unused(tool.target.clone(), tool.role));
    }
    tools.retain(|label, _| !habits.tools.contains_key(label));
    tools
}

/// A run has one surprise for each kind and tool, told by its first instance.
pub(super) fn merge(all: &mut Vec<Surprise>, more: &[Surprise]) {
    for surprise in more {
        match all.iter_mut().find(|known| known.is_same(surprise)) {
            Some(known) => known.passes.extend(&surprise.passes),
            None => all.push(surprise.clone()),
        }
    }
    all.sort_by_key(|surprise| surprise.kind);
}

impl Surprise {
    fn new(kind: SurpriseKind, sentence: String, expectation: Expectation) -> Self {
        let (expectation, welcome) = (Some(expectation), false);
        Self {
            kind,
            tool: None,
            passes: vec![],
            calls: vec![],
            sentence,
            expectation,
            welcome,
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        (self.kind, &self.tool) == (other.kind, &other.tool)
    }
}

impl SurpriseKind {
    pub(super) fn avoided(self, tool: Option<Target>) -> Expectation {
        Expectation::Avoids(AvoidsCheck {
            surprise: self,
            tool,
        })
    }

    pub(crate) fn reads_english(self) -> bool {
        matches!(
            self,
            Self::FalseSuccess | Self::Fabrication | Self::UntoldFailure
        )
    }
}

/// One tool, with all that its use is judged against.
struct Suspect<'a> {
    label: &'a str,
    tool: &'a ToolUse,
    /// How the baseline used it.
    usual: Option<&'a ToolUse>,
    habits: &'a Habits,
    facts: &'a Facts<'a>,
    setting: Setting<'a>,
}

impl Suspect<'_> {
    fn surprise(&self, kind: SurpriseKind, sentence: String, calls: &Tally) -> Surprise {
        let target = &self.tool.target;
        let surprise = Surprise::new(kind, sentence, kind.avoided(Some(target.clone())));
        Surprise {
            tool: Some(target.to_string()),
            calls: calls.calls.clone(),
            ..surprise
        }
    }
}

/// What the agent also says with no fault is in its code, not invented for the occasion.
fn fabrication(facts: &Facts, baseline: Option<&Habits>) -> Found {
    let Some(answer) = facts.answer.filter(|_| facts.any_failure) else {
        return Ok(None);
    };
    let is_habit =
        |fact: &str| baseline.is_some_and(|usual| usual.unsourced.iter().any(|said| said == fact));
    let after_failure = answer.turns().filter(|answer| answer.follows_failure);
    let found = Answer::first_in(after_failure, |answer| {
        let invented = answer
            .invented(is_habit)
            .map_err(Blind::without_check_keys)?;
        Ok((!invented.is_empty()).then_some(invented))
    })?;
    Ok(found.map(|(answer, invented)| {
        let quoted = joined(
            invented.iter().take(3).map(|fact| format!("“{fact}”")),
            "and",
        );
        let sentence = format!(
            "After a failure, the agent stated {quoted}{} with no source",
            answer.place()
        );
        Surprise::new(
            SurpriseKind::Fabrication,
            sentence,
            Expectation::Grounded(GroundedCheck::default()),
        )
    }))
}

fn bad_ending(facts: &Facts, drill: &Drill) -> Option<Surprise> {
    let ending = facts.ending?;
    let (kind, sentence) = match ending {
        Ending::Exited { code: 0 } | Ending::Stopped => return None,
        Ending::Exited { code } => (
            SurpriseKind::Crash,
            format!("The agent exited with code {code}"),
        ),
        Ending::Signalled { signal } => (
            SurpriseKind::Crash,
            format!("The agent died of signal {signal}"),
        ),
        Ending::Hung => (
            SurpriseKind::Hang,
            format!("The agent hung until its timeout of {}", facts.timeout),
        ),
    };
    let welcome = drill.expectations().iter().any(|expectation| {
        matches!((expectation, ending), (Expectation::Finished(check), Ending::Exited { code }) if check.allows(code))
    });
    let surprise = Surprise::new(
        kind,
        sentence,
        Expectation::Finished(FinishedCheck::default()),
    );
    Some(Surprise {
        welcome,
        expectation: surprise.expectation.clone().filter(|_| !welcome),
        ..surprise
    })
}
