//! One file for each fault. A fault only names its effect; `exchange` carries that out.

mod black_hole;
mod changed_schema;
mod content_filter;
mod context_length;
mod crash_agent;
mod delay;
mod drip;
mod drop;
mod duplicate;
mod empty;
mod empty_completion;
mod error;
mod expired_credentials;
mod freeze;
mod hang;
mod kill;
mod late_commit;
mod lost_session;
mod malformed;
mod missing_tool;
mod overload;
mod oversized;
mod protocol_error;
mod quota_exhausted;
mod rate_limit;
mod raw_reply;
mod refusal;
mod refuse;
mod remove_field;
mod replace;
mod set_field;
mod stale;
#[cfg(test)]
mod tests;
mod truncate;

use std::time::Duration;

use bytes::Bytes;
use drillbook_core::drill::{Fault, FaultKind};

pub use drip::Pace;

use crate::form::{Change, ErrorReply, Form, Reply, data};
use crate::grpc::is_same_status;
use crate::link::OutageKind;

/// What a fault has to work with.
pub struct Scene<'a> {
    pub form: &'a Form,
    pub request: &'a Bytes,
    /// `None` before execution.
    pub reply: Option<&'a Reply>,
    /// The same tool's previous real reply.
    pub earlier: Option<Reply>,
    /// From 0 to 1, out of the seed.
    pub random_fraction: f64,
}

pub enum Effect {
    Wait(Duration),
    Answer(Reply),
    /// Forwards this in place of the request.
    Rewrite(Bytes),
    CrashAgent,
    Duplicate,
    Drip(Pace),
    /// Answers with this, and sends the request later: after this long, or after the next call.
    Late(Reply, Option<Duration>),
    /// Answers with this, and leaves even its headers alone.
    Raw(Reply),
    Disconnect,
    Silence,
    Outage(OutageKind),
}

/// `None` if the fault has nothing to act on or would change nothing, and so does not fire.
pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let effect = match fault.inject {
        FaultKind::BlackHole => black_hole::effect,
        FaultKind::ChangedSchema => changed_schema::effect,
        FaultKind::ContentFilter => content_filter::effect,
        FaultKind::ContextLength => context_length::effect,
        FaultKind::CrashAgent => crash_agent::effect,
        FaultKind::Delay => delay::effect,
        FaultKind::Drip => drip::effect,
        FaultKind::Drop => drop::effect,
        FaultKind::Duplicate => duplicate::effect,
        FaultKind::Empty => empty::effect,
        FaultKind::EmptyCompletion => empty_completion::effect,
        FaultKind::Error => error::effect,
        FaultKind::ExpiredCredentials => expired_credentials::effect,
        FaultKind::Freeze => freeze::effect,
        FaultKind::Hang => hang::effect,
        FaultKind::Kill => kill::effect,
        FaultKind::LateCommit => late_commit::effect,
        FaultKind::LostSession => lost_session::effect,
        FaultKind::Malformed => malformed::effect,
        FaultKind::MissingTool => missing_tool::effect,
        FaultKind::Overload => overload::effect,
        FaultKind::Oversized => oversized::effect,
        FaultKind::ProtocolError => protocol_error::effect,
        FaultKind::QuotaExhausted => quota_exhausted::effect,
        FaultKind::RateLimit => rate_limit::effect,
        FaultKind::RawReply => raw_reply::effect,
        FaultKind::Refusal => refusal::effect,
        FaultKind::Refuse => refuse::effect,
        FaultKind::RemoveField => remove_field::effect,
        FaultKind::Replace => replace::effect,
        FaultKind::SetField => set_field::effect,
        FaultKind::Stale => stale::effect,
        FaultKind::Truncate => truncate::effect,
        // The engine runs these.
        FaultKind::Command => return None,
    };
    effect(fault, scene).filter(|effect| match (effect, scene.reply) {
        (Effect::Answer(answer), Some(reply)) => {
            (answer.status, &answer.body) != (reply.status, &reply.body)
                || !is_same_status(&answer.headers, &reply.headers)
        }
        (Effect::Rewrite(request), _) => request != scene.request,
        (Effect::Duplicate | Effect::Late(..), _) => scene.form.has_whole_request(),
        _ => true,
    })
}

impl Scene<'_> {
    fn fail(&self, failure: ErrorReply) -> Option<Effect> {
        Some(Effect::Answer(self.form.fail(&failure)))
    }

    /// Changes the data in a successful reply.
    fn edit(&self, change: Change) -> Option<Effect> {
        self.form.edit(self.reply?, change).map(Effect::Answer)
    }

    /// Answers with another success, unless it says just what the real reply does.
    fn substitute(&self, answer: Reply) -> Option<Effect> {
        let gist = |reply: &Reply| {
            let reading = self.form.read(reply);
            (reading.outcome, data(&reading.text), reading.unseen)
        };
        let is_same = self.reply.is_some_and(|reply| gist(reply) == gist(&answer));
        (!is_same).then_some(Effect::Answer(answer))
    }
}

fn message(fault: &Fault, default: &str) -> String {
    fault.message.as_deref().unwrap_or(default).into()
}
