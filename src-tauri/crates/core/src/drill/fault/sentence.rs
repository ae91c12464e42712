//! A fault in plain words.

use serde_json::Value;

use super::{Fault, FaultKind, Moment, ReplyPart};
use crate::drill::Calls;

impl Fault {
    /// What the agent will meet, such as "payments.issue_refund drops the connection after it
    /// has run, on call 1".
    pub fn sentence(&self) -> String {
        let mut clauses = vec![format!(
            "{} {}{}",
            self.target,
            self.action(),
            self.timing()
        )];
        clauses.extend(self.triggers());
        clauses.join(", ")
    }

    fn action(&self) -> String {
        use FaultKind::*;
        let path = self.path.as_deref().unwrap_or("a field");
        match self.inject {
            Kill => "dies".into(),
            Freeze => "freezes".into(),
            Refuse => "refuses connections".into(),
            Drop => "drops the connection".into(),
            BlackHole => "is cut off in silence".into(),
            Hang => "hangs".into(),
            Delay => {
                let jitter = self.jitter.map(|it| format!(" ± {it}")).unwrap_or_default();
                format!("is delayed by {}{jitter}", self.by.unwrap_or_default())
            }
            Drip => "replies a few bytes at a time".into(),
            Error => match self.status {
                Some(status) => format!("fails with status {status}"),
                None => "fails with an error".into(),
            },
            ProtocolError => "fails with a protocol error".into(),
            RateLimit => match self.retry_after {
                Some(wait) => format!("is rate limited and asks for a wait of {wait}"),
                None => "is rate limited".into(),
            },
            ExpiredCredentials => "rejects the agent's credentials".into(),
            LostSession => "forgets the agent's session".into(),
            MissingTool => "is missing from the list of tools".into(),
            ChangedSchema => "takes different arguments".into(),
            Duplicate => "gets the request twice".into(),
            Empty => "returns an empty success".into(),
            Truncate => "returns a reply that ends early".into(),
            Malformed => "returns a malformed reply".into(),
            Oversized => "returns an oversized result".into(),
            Stale => "returns an earlier reply again".into(),
            SetField => {
                format!(
                    "returns {path} as {}",
                    self.value.as_ref().unwrap_or(&Value::Null)
                )
            }
            RemoveField => format!("returns a result without {path}"),
            Replace => "returns a planted result".into(),
            Overload => "is overloaded".into(),
            ContextLength => "says that the context is too long".into(),
            Refusal => "refuses to answer".into(),
            Command => match &self.run {
                Some(command) => format!("is disrupted by `{command}`"),
                None => "is disrupted by a command".into(),
            },
        }
    }

    fn timing(&self) -> &'static str {
        match (self.inside, self.moment()) {
            (Some(ReplyPart::Text), _) => " in the middle of the text",
            (Some(ReplyPart::Arguments), _) => " in the middle of a tool call's arguments",
            _ if self.inject.moments()[0] != Moment::BeforeExecution => "",
            (_, Moment::BeforeExecution) => "",
            (_, Moment::AfterExecution) => " after it has run",
            (_, Moment::MidReply) => " in the middle of its reply",
        }
    }

    fn triggers(&self) -> Vec<String> {
        let calls = self.calls.and_then(|calls| match calls {
            Calls::ALL => None,
            Calls { first, last } if first == last => Some(format!("on call {first}")),
            Calls { first, last } => Some(format!("on calls {first} to {last}")),
        });
        let when = self
            .when
            .as_ref()
            .filter(|values| !values.is_empty())
            .map(|values| {
                let values: Vec<_> = values
                    .iter()
                    .map(|(path, it)| format!("{path} is {it}"))
                    .collect();
                format!("when {}", values.join(" and "))
            });
        let clauses = [
            calls,
            self.chance
                .map(|chance| format!("{}% of the time", (chance * 1e4).round() / 100.0)),
            when,
            self.matches
                .as_ref()
                .map(|pattern| format!("when the request matches `{pattern}`")),
            self.after
                .as_ref()
                .map(|target| format!("once {target} has been called")),
            self.from.map(|span| format!("from {span} into the trial")),
            self.manual.then(|| "once it is switched on".into()),
            self.lasts.map(|span| format!("for {span}")),
        ];
        clauses.into_iter().flatten().collect()
    }
}
