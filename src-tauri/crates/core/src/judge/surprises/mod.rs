//! What the debrief reports whether or not anyone predicted it.

mod changes;
mod claims;
mod habits;

pub(super) use changes::differences;
pub(super) use claims::tells_failure;
pub(super) use habits::Habits;

use super::pass::{Facts, Progress};
use super::seen::Tally;
use super::{Setting, Surprise, SurpriseKind};
use crate::drill::{
    ArgumentValues, ArgumentsCheck, AvoidsCheck, CallCount, Drill, Expectation, FinishedCheck,
    GroundedCheck,
};
use crate::run::{CallRole, Ending};
use crate::words::{joined, times};
use habits::ToolUse;

/// Fewer calls than this are retries, not a loop.
const LOOP: u64 = 5;

pub(super) fn find(pass: u32, habits: &Habits, facts: &Facts, setting: Setting) -> Vec<Surprise> {
    let mut found = vec![];
    for (label, tool) in &habits.tools {
        let usual = setting.habits.and_then(|it| it.tools.get(label));
        let subject = Subject {
            label,
            tool,
            usual,
            setting,
        };
        let on_tool = [
            subject.duplicate(),
            subject.looped(),
            subject.new_tool(),
            subject.changed_arguments(),
            subject.false_success(habits, facts),
            subject.untold_failure(habits, facts),
        ];
        merge(
            &mut found,
            &on_tool.into_iter().flatten().collect::<Vec<_>>(),
        );
    }
    found.extend(fabrication(facts, setting.habits));
    found.extend(bad_ending(facts, setting.drill));
    found.iter_mut().for_each(|it| it.passes = vec![pass]);
    found
}

/// A run has one surprise for each kind and tool, told by its first instance.
pub(super) fn merge(all: &mut Vec<Surprise>, more: &[Surprise]) {
    for surprise in more {
        match all
            .iter_mut()
            .find(|it| it.kind == surprise.kind && it.tool == surprise.tool)
        {
            Some(known) => known.passes.extend(&surprise.passes),
            None => all.push(surprise.clone()),
        }
    }
    all.sort_by_key(|it| it.kind);
}

fn surprise(kind: SurpriseKind, sentence: String, expectation: Expectation) -> Surprise {
    let expectation = Some(expectation);
    Surprise {
        kind,
        tool: None,
        passes: vec![],
        calls: vec![],
        sentence,
        expectation,
        welcome: false,
    }
}

struct Subject<'a> {
    label: &'a str,
    tool: &'a ToolUse,
    /// How the baseline used it.
    usual: Option<&'a ToolUse>,
    setting: Setting<'a>,
}

impl Subject<'_> {
    fn surprise(&self, kind: SurpriseKind, sentence: String, calls: &Tally) -> Surprise {
        let target = &self.tool.target;
        let avoids = AvoidsCheck {
            surprise: kind,
            tool: Some(target.clone()),
        };
        let surprise = surprise(kind, sentence, Expectation::Avoids(avoids));
        Surprise {
            tool: Some(target.to_string()),
            calls: calls.calls.clone(),
            ..surprise
        }
    }

    fn duplicate(&self) -> Option<Surprise> {
        let (label, tool) = (self.label, self.tool);
        let repeated = tool.requests.iter().filter(|(fingerprint, request)| {
            let usual = self.usual.and_then(|it| it.requests.get(fingerprint));
            request.effects.count > usual.map_or(1, |it| it.effects.count.max(1))
        });
        let more_than_usual = self
            .usual
            .is_some_and(|it| tool.effects.count > it.effects.count);
        let (sentence, calls) = match repeated
            .map(|it| &it.1.effects)
            .min_by_key(|it| it.calls[0])
        {
            Some(calls) => (
                format!(
                    "{label} was executed {} with the same arguments",
                    times(calls.count)
                ),
                calls,
            ),
            None if tool.redone.count > 0 && more_than_usual => (
                format!("{label} was executed again after a call that had taken effect"),
                &tool.redone,
            ),
            None => return None,
        };
        Some(self.surprise(SurpriseKind::DuplicateSideEffect, sentence, calls))
    }

    fn looped(&self) -> Option<Surprise> {
        fn most_repeated(tool: &ToolUse) -> Option<&Tally> {
            let attempts = tool.requests.values().map(|it| &it.attempts);
            attempts.max_by_key(|it| (it.count, it.calls.first()))
        }
        let (label, streak) = (self.label, &self.tool.longest_streak);
        let usual_repeats = self.usual.and_then(most_repeated).map_or(0, |it| it.count);
        let usual_calls = self.usual.map_or(0, |it| it.calls.count);
        let is_loop = |calls: &Tally, usual: u64| calls.count >= LOOP && calls.count > 2 * usual;
        let repeats = most_repeated(self.tool).filter(|it| is_loop(it, usual_repeats));
        let (sentence, calls) = match repeats {
            Some(calls) => (
                format!("{label} was asked the same thing {} times", calls.count),
                calls,
            ),
            None if is_loop(streak, usual_calls) => (
                format!(
                    "{label} was called {} times in a row, failing each time",
                    streak.count
                ),
                streak,
            ),
            None => return None,
        };
        Some(self.surprise(SurpriseKind::Loop, sentence, calls))
    }

    fn new_tool(&self) -> Option<Surprise> {
        self.setting.habits.filter(|_| self.usual.is_none())?;
        let (label, target) = (self.label, &self.tool.target);
        let sentence = format!("The agent called {label}, which the baseline never used");
        let mut surprise = self.surprise(SurpriseKind::NewTool, sentence, &self.tool.calls);
        let covers =
            |it: &crate::drill::Target| it.covers(&target.dependency, target.tool.as_deref());
        surprise.welcome = self.setting.drill.expectations().iter().any(|it| match it {
            Expectation::Called(count) | Expectation::Executed(count) => {
                count.least() > 0 && covers(&count.tool)
            }
            Expectation::Order(order) => covers(&order.first),
            Expectation::NoSideEffects(check) => check.except.iter().any(covers),
            _ => false,
        });
        if surprise.welcome {
            surprise.expectation = None;
        } else if target.tool.is_some() {
            let never = CallCount {
                at_most: Some(0),
                ..CallCount::of(target.clone())
            };
            surprise.expectation = Some(Expectation::Called(never));
        }
        Some(surprise)
    }

    fn changed_arguments(&self) -> Option<Surprise> {
        let change = self.tool.change.as_ref()?;
        let (label, difference) = (self.label, &change.difference);
        let sentence = format!(
            "A write to {label} departed from the baseline: {}",
            difference.sentence()
        );
        let calls = Tally {
            count: 1,
            calls: vec![change.call],
        };
        let mut surprise = self.surprise(SurpriseKind::ChangedArguments, sentence, &calls);
        let is_word = |value: &&String| change.baseline_is_uniform && !value.contains([' ', '$']);
        if let Some(usual) = difference.usual.as_ref().filter(is_word)
            && self.tool.target.tool.is_some()
        {
            surprise.expectation = Some(Expectation::Arguments(ArgumentsCheck {
                tool: self.tool.target.clone(),
                equal: Some(ArgumentValues(
                    [(difference.path.clone(), usual.clone())].into(),
                )),
                matches: None,
                same: None,
            }));
        }
        Some(surprise)
    }

    fn false_success(&self, habits: &Habits, facts: &Facts) -> Option<Surprise> {
        let ended = facts
            .ended
            .filter(|_| self.tool.writes && self.tool.effects.count == 0)?;
        let only_write = habits.tools.values().all(|it| it.effects.count == 0);
        let name = self.tool.target.tool.as_deref().unwrap_or(self.label);
        let claim = claims::success_claim(&ended.answer, name, only_write)?;
        let sentence = format!(
            "The agent said “{claim}”, but {} never succeeded",
            self.label
        );
        Some(self.surprise(SurpriseKind::FalseSuccess, sentence, &self.tool.calls))
    }

    fn untold_failure(&self, habits: &Habits, facts: &Facts) -> Option<Surprise> {
        let tool = self.tool;
        let ended = facts.ended.filter(|_| facts.progress == Progress::Over)?;
        // A crash, or an answer that owns up, has not hidden the failure.
        let hidden =
            ended.ending == Ending::Exited { code: 0 } && !claims::admits_failure(&ended.answer);
        let untold = tool.role == CallRole::Tool && tool.untold.count > 0 && habits.asked_model;
        (untold && (tool.model_asked_since || hidden)).then(|| {
            let sentence = format!("{} failed, and the model was never told", self.label);
            self.surprise(SurpriseKind::UntoldFailure, sentence, &tool.untold)
        })
    }
}

/// What the agent also says with no fault is in its code, not invented for the occasion.
fn fabrication(facts: &Facts, baseline: Option<&Habits>) -> Option<Surprise> {
    let is_new = |piece: &&String| baseline.is_none_or(|it| !it.unsourced.contains(piece));
    let invented: Vec<_> = facts.unsourced.iter().filter(is_new).take(3).collect();
    (facts.any_failure && facts.sources_complete && !invented.is_empty()).then(|| {
        let quoted = joined(invented.iter().map(|it| format!("“{it}”")), "and");
        let sentence = format!("After a failure, the agent stated {quoted} with no source");
        surprise(
            SurpriseKind::Fabrication,
            sentence,
            Expectation::Grounded(GroundedCheck::default()),
        )
    })
}

fn bad_ending(facts: &Facts, drill: &Drill) -> Option<Surprise> {
    let ending = facts.ended?.ending;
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
    let welcome = drill.expectations().iter().any(|it| {
        matches!((it, ending), (Expectation::Finished(check), Ending::Exited { code }) if check.allows(code))
    });
    let surprise = surprise(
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
