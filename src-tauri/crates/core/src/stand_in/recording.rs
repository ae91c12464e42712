//! From what real tools answered to the shortest list of entries that answers alike.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::entry_for;
use crate::digest::digest;
use crate::drill::{Dependency, Drill, StandInEntry, Target};
use crate::judge::ToolCatalog;
use crate::limits::RECORDING_BYTES;
use crate::redact::Redactor;
use crate::run::{Call, CallRole, ModelExchange, RunEvent};

/// One real reply, with its secrets still in it.
#[derive(Clone, Debug, Default)]
pub struct Taped {
    /// Its `reply` is the text of the answer, and its `model` the whole conversation so far.
    pub call: Call,
    /// The status and headers. If it has a `reply` or a `result`, the text is JSON for that key.
    pub answer: StandInEntry,
    /// For a model: a digest of what is asked for beside the conversation.
    pub setting: String,
}

/// Collects the replies of a run. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Tape(Arc<Mutex<Reel>>);

#[derive(Default)]
struct Reel {
    replies: Vec<Taped>,
    bytes: usize,
    /// By dependency.
    left_out: BTreeMap<String, u32>,
}

/// One dependency's part of a tape.
#[derive(Debug, Default)]
pub struct Recorded {
    pub entries: Vec<StandInEntry>,
    /// Replies that a file cannot hold.
    pub left_out: u32,
}

/// What a played-back model must have been asked, for a recorded reply to be its answer.
pub fn conversation_digest(setting: &str, conversation: &ModelExchange) -> String {
    // A stand-in may spell a tool's JSON in another way than the tool did.
    let spelled = |text: &str| crate::json::read(text).map_or(text.into(), |json| json.to_string());
    let prompts: Vec<_> = conversation
        .prompts
        .iter()
        .map(|text| spelled(text))
        .collect();
    let told: Vec<_> = (conversation.told.iter())
        .map(|result| (&result.name, spelled(&result.text), result.is_error))
        .collect();
    digest(&(setting, prompts, told))[..16].into()
}

impl Tape {
    fn reel(&self) -> MutexGuard<'_, Reel> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, taped: Taped) {
        let mut reel = self.reel();
        let told = taped.call.model.iter().flat_map(|model| {
            let results = model.told.iter().map(|result| result.text.len());
            results.chain(model.prompts.iter().map(String::len))
        });
        reel.bytes += size_of::<Taped>() + taped.call.request.len() + taped.call.reply.len();
        reel.bytes += told.sum::<usize>();
        match reel.bytes <= RECORDING_BYTES {
            true => reel.replies.push(taped),
            false => *reel.left_out.entry(taped.call.dependency).or_default() += 1,
        }
    }

    pub fn leave_out(&self, dependency: &str) {
        *self.reel().left_out.entry(dependency.into()).or_default() += 1;
    }

    /// Empties the tape into entries, by dependency.
    pub fn take(&self, drill: &Drill, mut redactor: Redactor) -> BTreeMap<String, Recorded> {
        let Reel {
            replies, left_out, ..
        } = std::mem::take(&mut *self.reel());
        let mut redacted = |call: Call| match redactor.event(RunEvent::Call(call.into())).pop() {
            Some(RunEvent::Call(call)) if !call.oversized => Some(*call),
            _ => None,
        };
        // A secret that only a later call shows to be one must leave the earlier ones too.
        for taped in &replies {
            redacted(taped.call.clone());
        }
        let replies: Vec<_> = (replies.into_iter())
            .map(|taped| (redacted(taped.call.clone()), taped))
            .collect();
        let one = |(name, dependency): (&String, &Dependency)| {
            let mut left_out = left_out.get(name).copied().unwrap_or_default();
            let mut heard = Vec::new();
            for (call, taped) in replies
                .iter()
                .filter(|(_, taped)| taped.call.dependency == *name)
            {
                match call
                    .as_ref()
                    .and_then(|call| Heard::of(call, taped, drill, &redactor))
                {
                    Some(one) => heard.push(one),
                    None => left_out += 1,
                }
            }
            let entries = dependency
                .stand_in
                .clone()
                .unwrap_or_else(|| entries(&heard));
            (name.clone(), Recorded { entries, left_out })
        };
        let playable =
            (drill.dependencies.iter()).filter(|(_, dependency)| dependency.can_have_stand_in());
        playable.map(one).collect()
    }
}

/// A call and its reply, with no secrets.
struct Heard {
    pass: u32,
    question: StandInEntry,
    answer: StandInEntry,
    writes: bool,
    /// Asked again, it is answered as before.
    is_steady: bool,
}

impl Heard {
    fn of(call: &Call, taped: &Taped, drill: &Drill, redactor: &Redactor) -> Option<Self> {
        let mut answer = taped.answer.clone();
        for value in answer.headers.iter_mut().flat_map(BTreeMap::values_mut) {
            *value = redactor.text(value);
        }
        match answer.reply.as_mut().or(answer.result.as_mut()) {
            Some(json) => *json = serde_json::from_str(&call.reply).ok()?,
            None => answer.reply = (!call.reply.is_empty()).then(|| Value::from(&*call.reply)),
        }
        let question = match &call.model {
            Some(model) => StandInEntry {
                conversation: Some(conversation_digest(&taped.setting, model)),
                ..StandInEntry::default()
            },
            None => entry_for(call, drill.dependencies.get(&call.dependency)?),
        };
        let target = Target {
            dependency: call.dependency.clone(),
            tool: call.tool.clone(),
        };
        let effect = ToolCatalog::default().effect(drill, &target, call.route.as_deref());
        Some(Self {
            pass: call.pass,
            question,
            answer,
            writes: effect.writes && call.role == CallRole::Tool,
            is_steady: call.role != CallRole::Tool,
        })
    }

    fn name(&self) -> Option<&String> {
        self.question.tool.as_ref().or(self.question.route.as_ref())
    }
}

/// The answers that one question got, in order, while one write was the latest.
struct Series<'a> {
    question: &'a StandInEntry,
    after: Option<&'a String>,
    answers: Vec<&'a StandInEntry>,
    /// How often it has been asked in the pass that is being read.
    asked: usize,
}

fn entries(heard: &[Heard]) -> Vec<StandInEntry> {
    let mut all: Vec<Series> = Vec::new();
    for pass in heard.chunk_by(|one, next| one.pass == next.pass) {
        let mut latest_write = None;
        all.iter_mut().for_each(|series| series.asked = 0);
        for one in pass {
            let (question, after) = (
                &one.question,
                latest_write.filter(|_| !one.writes && !one.is_steady),
            );
            let is_its = |series: &Series| series.question == question && series.after == after;
            let place = all.iter().position(is_its).unwrap_or_else(|| {
                all.push(Series {
                    question,
                    after,
                    answers: Vec::new(),
                    asked: 0,
                });
                all.len() - 1
            });
            let series = &mut all[place];
            // An earlier pass has the first word, and a later one adds only where it got further.
            if series.asked == series.answers.len() {
                series.answers.push(&one.answer);
            }
            series.asked += usize::from(!one.is_steady);
            if one.writes {
                latest_write = one.name();
            }
        }
    }
    let mut questions: Vec<&StandInEntry> = Vec::new();
    for series in &all {
        if !questions.contains(&series.question) {
            questions.push(series.question);
        }
    }
    // An entry that asks for less must not answer in the place of one that asks for more.
    questions
        .sort_by_key(|question| std::cmp::Reverse(question.when.as_ref().map_or(0, BTreeMap::len)));
    let mut entries = Vec::new();
    for question in questions {
        let mut own: Vec<_> = all
            .iter()
            .filter(|series| series.question == question)
            .collect();
        own.sort_by_key(|series| series.after.is_some());
        own.dedup_by(|later, earlier| {
            (later.answers.iter()).all(|answer| Some(answer) == earlier.answers.last())
        });
        for (place, series) in own.into_iter().enumerate().rev() {
            entries.extend(series.entries(series.after.filter(|_| place > 0)));
        }
    }
    entries
}

impl Series<'_> {
    fn entries(&self, after: Option<&String>) -> Vec<StandInEntry> {
        let entry = |same: &[&StandInEntry]| StandInEntry {
            after: after.cloned(),
            times: Some(same.len() as u32),
            status: same[0].status,
            headers: same[0].headers.clone(),
            reply: same[0].reply.clone(),
            result: same[0].result.clone(),
            ..self.question.clone()
        };
        let mut entries: Vec<_> = self
            .answers
            .chunk_by(|one, next| one == next)
            .map(entry)
            .collect();
        if let Some(last) = entries.last_mut() {
            last.times = None;
        }
        entries
    }
}
