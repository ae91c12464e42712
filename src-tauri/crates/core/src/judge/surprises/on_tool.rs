//! The surprises in how one tool was used.

use super::claims::admits_failure;
use super::habits::ToolUse;
use super::{Found, Suspect};
use crate::drill::{ArgumentValues, ArgumentsCheck, CallCount, Expectation, FaultKind, Target};
use crate::judge::seen::covers;
use crate::judge::{Answer, Progress, SurpriseKind, Tally};
use crate::run::{BlindSpotKind, CallRole, Ending};
use crate::words::times;

/// Fewer calls than this are retries, not a loop.
const LOOP: u64 = 5;

impl Suspect<'_> {
    pub(super) fn duplicate(&self) -> Found {
        let (label, effects) = (self.label, &self.tool.effects);
        let usual = self.usual.map(|usual| &usual.effects);
        let repeated = effects.writes.iter().filter(|(fingerprint, write)| {
            let usual = usual.and_then(|usual| usual.writes.get(fingerprint));
            write.made.count > usual.map_or(1, |usual| usual.made.count.max(1))
        });
        let first_repeated = repeated
            .map(|(_, write)| &write.made)
            .min_by_key(|made| made.calls[0]);
        let (sentence, calls) = match first_repeated {
            Some(calls) => (
                format!(
                    "{label} was executed {} with the same arguments",
                    times(calls.count)
                ),
                calls,
            ),
            None if effects.redone.count > 0
                && usual.is_some_and(|usual| effects.made > usual.made) =>
            {
                (
                    format!("{label} was executed again after a call that had taken effect"),
                    &effects.redone,
                )
            }
            None => {
                self.has_no_raw_bytes()?;
                return match effects.doubt.as_ref().or(effects.may_be_redone.as_ref()) {
                    Some(doubt) => self.tool.writes.clone().and(Err(doubt.clone())),
                    None => Ok(None),
                };
            }
        };
        self.tool.writes.clone()?;
        Ok(Some(self.surprise(
            SurpriseKind::DuplicateSideEffect,
            sentence,
            calls,
        )))
    }

    pub(super) fn looped(&self) -> Found {
        fn most_repeated(tool: &ToolUse) -> Option<&Tally> {
            tool.attempts
                .values()
                .max_by_key(|calls| (calls.count, calls.calls.first()))
        }
        let (label, tool, streak) = (self.label, self.tool, &self.tool.longest_streak);
        if tool.wrapping == tool.calls.count {
            return Ok(None);
        }
        let usual_repeats = self
            .usual
            .and_then(most_repeated)
            .map_or(0, |calls| calls.count);
        let usual_calls = self.usual.map_or(0, |usual| usual.calls.count);
        let is_loop = |calls: u64, usual: u64| calls >= LOOP && calls > 2 * usual;
        let repeats = most_repeated(tool).filter(|calls| is_loop(calls.count, usual_repeats));
        let (sentence, calls) = match (repeats, &tool.longest_unclear_streak) {
            (Some(calls), _) => (
                format!("{label} was asked the same thing {} times", calls.count),
                calls,
            ),
            _ if is_loop(streak.count, usual_calls) => (
                format!(
                    "{label} was called {} times in a row, failing each time",
                    streak.count
                ),
                streak,
            ),
            (_, Some((calls, blind))) if is_loop(*calls, usual_calls) => return Err(blind.clone()),
            _ => return Ok(None),
        };
        Ok(Some(self.surprise(SurpriseKind::Loop, sentence, calls)))
    }

    pub(super) fn new_tool(&self) -> Found {
        let (label, target) = (self.label, &self.tool.target);
        if self.setting.habits.is_none()
            || self.usual.is_some()
            || self.tool.wrapping == self.tool.calls.count
            || self.setting.tools.is_alias(self.setting.drill, target)
        {
            return Ok(None);
        }
        if let Err(unread) = &self.tool.writes
            && unread.kind == BlindSpotKind::UnreadRequest
        {
            return Err(unread.clone());
        }
        let sentence = format!("The agent called {label}, which the baseline never used");
        let mut surprise = self.surprise(SurpriseKind::NewTool, sentence, &self.tool.calls);
        let names_it =
            |named: &Target| covers(named, target) || self.tool.functions.contains(named);
        surprise.welcome =
            self.setting
                .drill
                .expectations()
                .iter()
                .any(|expectation| match expectation {
                    Expectation::Called(count) | Expectation::Executed(count) => {
                        count.least() > 0 && names_it(&count.tool)
                    }
                    Expectation::Order(order) => names_it(&order.first),
                    Expectation::NoSideEffects(check) => check.except.iter().any(names_it),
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
        Ok(Some(surprise))
    }

    pub(super) fn changed_arguments(&self) -> Found {
        self.has_no_raw_bytes()?;
        let Some(change) = self.tool.effects.change.clone() else {
            return Ok(None);
        };
        self.tool.writes.clone()?;
        let change = change?;
        let (label, difference) = (self.label, &change.difference);
        let sentence = format!(
            "A write to {label} departed from the baseline: {}",
            difference.sentence()
        );
        let mut surprise = self.surprise(
            SurpriseKind::ChangedArguments,
            sentence,
            &Tally::of([change.call]),
        );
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
        Ok(Some(surprise))
    }

    pub(super) fn untold_failure(&self) -> Found {
        let (tool, facts) = (self.tool, self.facts);
        let is_untold =
            tool.role == CallRole::Tool && tool.untold.count > 0 && self.habits.asked_model;
        let Some(answer) = facts
            .answer
            .filter(|_| is_untold && facts.progress == Progress::Over)
        else {
            return Ok(None);
        };
        // An agent that was killed at the call had no failure to tell of.
        let (dependency, name) = (&tool.target.dependency, tool.target.tool.as_deref());
        let mut faults = self.setting.drill.faults.iter();
        if faults.any(|fault| {
            fault.inject == FaultKind::CrashAgent && fault.target.covers(dependency, name)
        }) {
            return Ok(None);
        }
        // A crash, or an answer that owns up, has not hidden the failure.
        if !tool.model_asked_since
            && (facts.ending != Some(Ending::Exited { code: 0 })
                || Answer::first_in(
                    answer.turns().filter(|answer| answer.follows_failure),
                    |answer| answer.search_english(|text| admits_failure(text).then_some(())),
                )?
                .is_some())
        {
            return Ok(None);
        }
        if let Some(blind) = &tool.may_be_told {
            return Err(blind.clone());
        }
        let sentence = format!("{} failed, and the model was never told", self.label);
        Ok(Some(self.surprise(
            SurpriseKind::UntoldFailure,
            sentence,
            &tool.untold,
        )))
    }

    /// One connection may carry any number of writes.
    fn has_no_raw_bytes(&self) -> Result<(), crate::judge::Blind> {
        let raw = self.facts.spots.iter().find(|blind| {
            blind.kind == BlindSpotKind::RawBytes
                && blind.target.as_ref() == Some(&self.tool.target)
        });
        raw.filter(|_| self.tool.writes != Ok(false))
            .cloned()
            .map_or(Ok(()), Err)
    }
}
