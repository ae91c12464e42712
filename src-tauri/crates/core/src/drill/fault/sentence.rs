//! A fault in plain words.

use super::{Fault, Moment, ReplyPart};
use crate::drill::{Calls, Wanted};

impl Fault {
    /// What the agent will meet, such as "payments.issue_refund drops the connection after it
    /// has run, on call 1".
    pub fn sentence(&self) -> String {
        let mut clauses = vec![format!(
            "{} {}{}",
            self.target,
            (self.inject.definition().action)(self),
            self.timing()
        )];
        clauses.extend(self.triggers());
        clauses.join(", ")
    }

    fn timing(&self) -> &'static str {
        match (self.inside, self.moment()) {
            (Some(ReplyPart::Text), _) => " in the middle of the text",
            (Some(ReplyPart::Arguments), _) => " in the middle of a tool call's arguments",
            (Some(ReplyPart::LastValue), _) => " inside the last value of a tool call",
            _ if self.inject.moments()[0] != Moment::BeforeExecution => "",
            (_, Moment::BeforeExecution) => "",
            (_, Moment::AfterExecution) => " after it has run",
            (_, Moment::DuringExecution) => " while it is running",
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
                    .map(|(path, value)| match Wanted::new(value) {
                        Ok(Wanted::Same(_)) | Err(_) => format!("{path} is {value}"),
                        Ok(Wanted::Matches(pattern)) => format!("{path} matches /{pattern}/"),
                        Ok(negated) => format!("{path} is {negated}"),
                    })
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
            self.turn.map(|turn| format!("in turn {turn}")),
            self.from.map(|span| format!("from {span} into the trial")),
            self.manual.then(|| "once it is switched on".into()),
            self.lasts.map(|span| format!("for {span}")),
        ];
        clauses.into_iter().flatten().collect()
    }
}
