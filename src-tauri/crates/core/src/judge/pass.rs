//! One pass of the agent's task, as it goes.

use std::collections::{BTreeMap, BTreeSet};

use super::assessment::{Assessment, Watchers};
use super::calls::HeldCalls;
use super::conversation::Conversation;
use super::surprises::{Habits, Surprises, Tellings};
use super::{Answer, Blind, Facts, Firing, Progress, Seen, Setting, Spots, SurpriseKind, baseline};
use crate::answer;
use crate::drill::{AvoidsCheck, Expectation, Target};
use crate::grounding::Sources;
use crate::run::{BASELINE, BlindSpotKind, Call, Ending, PassEnded, RunEvent, Turn};

/// With more to read than this, an answer is grounded only if the hypothesis asks.
const UNASKED_SOURCE_BYTES: usize = 512 * 1024;

#[derive(Clone)]
pub(super) struct Pass {
    pub number: u32,
    ended: Option<Ended>,
    held: HeldCalls,
    /// They have seen the calls that are no longer held.
    watchers: Watchers,
    spots: Spots,
    fired: BTreeSet<u32>,
    first_firing: Option<Firing>,
    latest_ms: f64,
    any_failure: bool,
    /// When the first call that went wrong began.
    first_failure_ms: f64,
    tellings: Tellings,
    conversation: Conversation,
    sources: Sources,
    /// The first thing that the agent was given and that was not read.
    unread_source: Option<Blind>,
    /// What the pass showed before the record's copy lost its secrets and its ends.
    on_the_wire: Option<Assessment>,
}

#[derive(Clone)]
struct Ended {
    ending: Ending,
    at_ms: f64,
    answer: Answer,
    /// The answer as it would be if what look like log lines are no part of it.
    without_logs: Option<(Answer, Blind)>,
}

#[derive(Clone)]
pub(super) struct PassResult {
    pub ending: Option<Ending>,
    pub fired: Vec<u32>,
    /// For each fault that struck once the tool had run: whether the tool may ever have done its work.
    pub followed_work: BTreeMap<u32, bool>,
    pub called: Option<Vec<String>>,
    pub assessment: Assessment,
    /// Why it would not do as a baseline.
    pub unhealthy: Option<String>,
    /// What is amiss in it as a baseline, short of that.
    pub warning: Option<String>,
    /// The last snapshot of every call is in the record.
    pub complete: bool,
}

impl Pass {
    pub fn new(number: u32, setting: Setting) -> Self {
        let mut sources = Sources::default();
        sources.add(setting.drill.agent.input.as_deref().unwrap_or_default());
        let request = setting.drill.agent.request.as_ref();
        if let Some(body) = request.and_then(|request| request.body.as_ref()) {
            sources.add(&body.to_string());
        }
        let wrappers = setting.habits.map(|usual| usual.wrappers.clone());
        Self {
            number,
            ended: None,
            held: HeldCalls::new(wrappers.unwrap_or_default()),
            watchers: Watchers::new(setting.drill.expectations()),
            spots: Spots::of_setup(setting.drill),
            fired: BTreeSet::new(),
            first_firing: (number == BASELINE).then_some(Firing::AT_THE_START),
            latest_ms: 0.0,
            any_failure: false,
            first_failure_ms: f64::INFINITY,
            tellings: Tellings::default(),
            conversation: Conversation::default(),
            sources,
            unread_source: None,
            on_the_wire: None,
        }
    }

    pub fn is_going(&self) -> bool {
        self.ended.is_none()
    }

    pub fn observe(&mut self, event: &RunEvent, setting: Setting) {
        self.conversation
            .observe(self.number, event, &mut self.sources);
        match event {
            RunEvent::Call(call) if call.pass == self.number => {
                let call = self.conversation.comparable(call);
                self.call(&call, setting);
            }
            &RunEvent::TurnStarted {
                pass, turn, at_ms, ..
            } if pass == self.number => {
                self.watchers.habits_by_turn.begin(turn, at_ms);
            }
            &RunEvent::FaultFired {
                pass,
                fault,
                call,
                at_ms,
            } if pass == self.number => {
                self.fired.insert(fault);
                self.latest_ms = self.latest_ms.max(at_ms);
                if self.first_firing.is_none_or(|first| at_ms < first.at_ms) {
                    self.first_firing = Some(Firing { at_ms, call });
                }
            }
            RunEvent::Unseen {
                pass,
                spot,
                dependency,
                detail,
            } if *pass == self.number => {
                let target = dependency.clone().map(|dependency| Target {
                    dependency,
                    tool: None,
                });
                self.spots.add(Blind::new(*spot, target).detail(detail));
            }
            RunEvent::OnTheWire(assessment) if assessment.pass == self.number => {
                self.on_the_wire = Some((**assessment).clone());
            }
            RunEvent::PassEnded(ended) if ended.pass == self.number => self.end(ended, setting),
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, setting: Setting) {
        let mut seen = Seen::of(call, setting);
        self.latest_ms = self.latest_ms.max(call.ended_ms.unwrap_or(call.began_ms));
        if self.any_failure {
            seen.tells_failure = self.tellings.tell_failure(call, &seen, setting.drill);
        }
        if seen.went_wrong() != Ok(false) {
            self.any_failure = true;
            self.first_failure_ms = self.first_failure_ms.min(call.began_ms);
        }
        if call.ended_ms.is_some() {
            self.spots.add_call(call, &seen, setting.drill);
            self.conversation.add_sources(call, &mut self.sources);
            if self.unread_source.is_none() {
                self.unread_source =
                    unread_source(call, self.sources.is_complete()).map(|kind| seen.blind(kind));
            }
        }
        self.held.add(call, seen);
        while let Some(oldest) = self.held.let_go() {
            self.watchers.see(&oldest, self.first_firing, setting);
        }
    }

    fn excuse_stop(&mut self, at_ms: f64) {
        let first_cut_ms = self.held.excuse_stop(at_ms);
        if first_cut_ms.is_some_and(|cut_ms| cut_ms <= self.first_failure_ms) {
            let failure = self.held.iter().find(|call| call.went_wrong() != Ok(false));
            self.any_failure = failure.is_some();
            self.first_failure_ms = failure.map_or(f64::INFINITY, |call| call.began_ms);
        }
    }

    fn end(&mut self, ended: &PassEnded, setting: Setting) {
        use BlindSpotKind::{
            AnswerAmongLogs, AnswerCut, AnswerMissing, LinkRoundProxy, TooManyCalls,
        };
        if ended.ending == Ending::Stopped {
            self.excuse_stop(ended.at_ms);
        }
        if ended.answer_cut {
            self.spots.add(Blind::new(AnswerCut, None));
        }
        let grounds = |expectation: &Expectation| {
            matches!(
                expectation,
                Expectation::Grounded(_)
                    | Expectation::Avoids(AvoidsCheck {
                        surprise: SurpriseKind::Fabrication,
                        ..
                    })
            )
        };
        let is_cheap = self.sources.bytes() <= UNASKED_SOURCE_BYTES;
        let is_reviewed = setting.drill.expectations().iter().any(grounds)
            || (is_cheap && (self.any_failure || self.number == BASELINE));
        let agent = &setting.drill.agent;
        let may_answer_elsewhere = ended.ending == Ending::Exited { code: 0 }
            && agent.answer_file.is_none()
            && !setting.habits.is_some_and(|usual| usual.answered);
        let turns = &self.conversation.turns;
        let failed_in = Turn::place_at(turns, self.first_failure_ms);
        let read_turn = |place: usize, text: String| {
            let review = is_reviewed.then(|| self.sources.review_in_turn(place, &text));
            let is_silent = may_answer_elsewhere && text.trim().is_empty();
            let turn = turns.get(place);
            let gap = self.spots.find(&[AnswerMissing, AnswerCut]);
            let mut answer = Answer::new(
                text,
                gap.filter(|_| turn.is_none_or(|turn| turn.is_partial))
                    .cloned(),
                is_silent,
                review.ok_or_else(|| Blind::new(TooManyCalls, None)),
                self.unread_source
                    .as_ref()
                    .or(self
                        .spots
                        .find(&[LinkRoundProxy, BlindSpotKind::UnfencedIntercept]))
                    .cloned(),
            );
            answer.turn = turn.map(|turn| turn.turn);
            answer.follows_failure = self.any_failure && place >= failed_in;
            answer
        };
        let read = |pick: fn(&str) -> String| {
            let last = turns.len().saturating_sub(1);
            let mut answer = read_turn(last, pick(&ended.answer));
            for (place, turn) in turns[..last].iter().enumerate() {
                let text = pick(turn.answer.as_deref().unwrap_or_default());
                answer.earlier.push(read_turn(place, text));
            }
            answer
        };
        let answer = read(|text| text.to_owned());
        let without_logs = self.spots.find(&[AnswerAmongLogs]).map(|logs| {
            let logs = logs.clone().remedies(answer::suggest(&ended.answer));
            (read(answer::without_logs), logs)
        });
        if let Some((_, logs)) = &without_logs {
            self.spots.replace(logs.clone());
        }
        self.ended = Some(Ended {
            ending: ended.ending,
            at_ms: ended.at_ms,
            answer,
            without_logs,
        });
    }

    pub fn result(&self, setting: Setting, stopped: bool) -> (PassResult, Habits) {
        let mut watchers = self.watchers.clone();
        self.held
            .iter()
            .for_each(|call| watchers.see(call, self.first_firing, setting));
        let ended = self.ended.as_ref();
        let ending = ended
            .map(|ended| ended.ending)
            .or(stopped.then_some(Ending::Stopped));
        let facts = Facts {
            progress: match ending {
                None => Progress::Going,
                Some(Ending::Stopped) => Progress::CutShort,
                Some(_) => Progress::Over,
            },
            ending,
            elapsed_ms: ended.map_or(self.latest_ms, |ended| ended.at_ms),
            firing: self.first_firing,
            timeout: setting.drill.agent.timeout(),
            is_baseline: self.number == BASELINE,
            surprises: &Surprises::default(),
            any_failure: self.any_failure,
            answer: ended.map(|ended| &ended.answer),
            spots: &self.spots,
        };
        let assess = |facts| watchers.assess(self.number, facts, setting);
        let assessment = match (
            &self.on_the_wire,
            ended.and_then(|ended| ended.without_logs.as_ref()),
        ) {
            (Some(on_the_wire), _) => on_the_wire.clone(),
            (None, Some((answer, logs))) => assess(facts).agreed_with(
                assess(Facts {
                    answer: Some(answer),
                    ..facts
                }),
                logs,
                setting,
            ),
            (None, None) => assess(facts),
        };
        let by_turn = watchers.habits_by_turn;
        let mut habits = watchers.habits;
        habits.by_turn = by_turn;
        habits.wrappers.clone_from(&self.held.wrappers);
        let answers = || facts.answer.into_iter().flat_map(Answer::turns);
        habits.answered = answers().any(|answer| !answer.is_empty());
        habits.unsourced = answers().flat_map(Answer::unsourced).collect();
        let result = PassResult {
            ending,
            fired: self.fired.iter().copied().collect(),
            followed_work: watchers.followed_work,
            called: habits.called(),
            assessment,
            unhealthy: facts
                .is_baseline
                .then(|| baseline::problem(ending, &habits, setting.drill))
                .flatten(),
            warning: (facts.is_baseline)
                .then(|| baseline::warning(&habits))
                .flatten(),
            complete: self.held.iter().all(|call| call.ended_ms.is_some()),
        };
        (result, habits)
    }
}

fn unread_source(call: &Call, sources_are_complete: bool) -> Option<BlindSpotKind> {
    use BlindSpotKind::{RawBytes, TooManyCalls, UnreadReply, UnreadRequest, UnreadSource};
    if call.unseen.contains(&RawBytes) && !call.received().is_empty() {
        return Some(RawBytes);
    }
    let unread = call
        .unseen
        .iter()
        .find(|kind| [UnreadReply, UnreadRequest, UnreadSource].contains(kind));
    let cause = if call.oversized {
        UnreadReply
    } else {
        TooManyCalls
    };
    (!sources_are_complete).then(|| unread.copied().unwrap_or(cause))
}
