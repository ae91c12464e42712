//! A call in words. The window, the observer's page, the command line and reports all use these.

use serde::Serialize;

use super::{BlindSpotKind, Call, CallRole, Did, Got, MadeBy};

/// How much of a reply fits on one line.
const LINE_BYTES: usize = 300;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallWords {
    /// The tool, or the route of a request that has no name.
    pub name: String,
    /// What sets it apart from a plain attempt by the agent, and who made it if that needs saying.
    pub remark: Option<String>,
    /// What the tool did, with nothing that it said.
    pub outcome: String,
    /// What the tool did, with the start of its reply.
    pub did: String,
    /// What the agent got.
    pub got: String,
    /// What the record lacks of it, and how it counts, as sentences.
    pub caveats: Vec<String>,
}

impl Call {
    pub fn words(&self) -> CallWords {
        CallWords {
            name: match (&self.route, &self.tool, self.role) {
                (Some(route), None, CallRole::Tool) if !crate::entry::is_withheld(route) => {
                    format!("{} {route}", self.dependency)
                }
                _ => self.name(),
            },
            remark: self.remark(),
            outcome: self.outcome().into(),
            did: self.did_in_words(),
            got: self.got_in_words(),
            caveats: self.caveats(),
        }
    }

    /// A function in the agent whose calls on the wire are recorded too. The action counts there.
    pub fn is_counted_at_the_wire(&self) -> bool {
        !self.wrapped.is_empty()
    }

    /// The call as it stood at a moment of its pass, so that a replay gives nothing away early.
    pub fn as_of(self, ms: f64) -> Self {
        if self.ended_ms.is_some_and(|ended| ended <= ms) {
            return self;
        }
        Self {
            did: if self.forwarded() {
                Did::Unknown
            } else {
                Did::NotForwarded
            },
            ended_ms: None,
            got: Got::Nothing,
            reply: String::new(),
            delivered: None,
            model: None,
            replayed: false,
            ..self
        }
    }

    /// Whether it holds this lower-case text, as it was sent or as a table shows it.
    pub fn mentions(&self, lower_case: &str) -> bool {
        let has = |text: &str| text.to_lowercase().contains(lower_case);
        let words = self.words();
        let shown = [&words.name, &words.outcome, &words.did, &words.got];
        let mut bodies = [&self.request, &self.reply]
            .into_iter()
            .chain(&self.delivered);
        let others = self
            .route
            .iter()
            .chain(&self.query)
            .chain(self.headers.values());
        shown
            .into_iter()
            .chain(&words.remark)
            .chain(others)
            .any(|text| has(text))
            || bodies.any(|body| has(body) || has(&on_one_line(body)))
    }

    fn remark(&self) -> Option<String> {
        let maker = match &self.made_by {
            _ if self.duplicate && !self.late => None,
            None => None,
            Some(MadeBy::Agent) => Some("by the agent".to_owned()),
            Some(MadeBy::Dependency(name)) => Some(format!("by {name}")),
            Some(MadeBy::Unknown) => Some("caller unknown".to_owned()),
        };
        match (self.peculiarity(), maker) {
            (Some(peculiarity), Some(maker)) => Some(format!("{peculiarity}, {maker}")),
            (peculiarity, maker) => peculiarity.map(Into::into).or(maker),
        }
    }

    fn peculiarity(&self) -> Option<&'static str> {
        if self.duplicate && self.late {
            Some("arrived late")
        } else if self.duplicate {
            Some("Drillbook's copy")
        } else if self.is_counted_at_the_wire() {
            Some(match self.made_by {
                None => "function in the agent",
                Some(_) => "function",
            })
        } else {
            self.sdk_retry.then_some("SDK retry")
        }
    }

    /// Nothing shows that it ran but the model's request for it, and any result that was reported.
    fn is_seen_only_through_model(&self) -> bool {
        self.role == CallRole::InProcess && !self.is_counted_at_the_wire()
    }

    fn outcome(&self) -> &'static str {
        let is_hearsay = self.is_seen_only_through_model();
        match (self.did, self.ended_ms) {
            (Did::NotForwarded, None) if self.is_cut_off => "Not known whether it was reached",
            (Did::Unknown, None) if is_hearsay && !self.is_cut_off => "Asked for…",
            (Did::Unknown, _) if is_hearsay => "Asked for; not seen to run",
            (Did::Succeeded, _) if is_hearsay => "A result was reported",
            (Did::NotForwarded, _) if self.late && !self.duplicate => "Held back, to arrive late",
            (Did::NotForwarded, None) => "Not reached yet",
            (Did::NotForwarded, Some(_)) => "Never reached",
            (Did::Unknown, None) if !self.is_cut_off => "Working…",
            (Did::Unknown, _) => "Reached; its outcome is unknown",
            (Did::Failed, _) => "Failed",
            (Did::Succeeded, _) if self.replayed => "Repeated an earlier reply",
            (Did::Succeeded, _) => "Succeeded",
        }
    }

    fn did_in_words(&self) -> String {
        let start = |text: &str| on_one_line(&text[..text.floor_char_boundary(LINE_BYTES)]);
        let mut said = vec![];
        if let (Some(model), Did::Succeeded) = (&self.model, self.did) {
            let asked: Vec<_> = model.tool_calls.iter().map(|tool| &*tool.name).collect();
            said.extend((!model.text.is_empty()).then(|| format!("“{}”", start(&model.text))));
            said.extend((!asked.is_empty()).then(|| format!("Asked for {}", asked.join(", "))));
        }
        let said = if said.is_empty() {
            start(&self.reply)
        } else {
            said.join(" ")
        };
        match self.did {
            Did::Succeeded if !said.is_empty() && !self.replayed => said,
            Did::Succeeded | Did::Failed if !said.is_empty() => {
                format!("{}: {said}", self.outcome())
            }
            _ => self.outcome().into(),
        }
    }

    fn got_in_words(&self) -> String {
        match (self.got, self.status) {
            _ if self.duplicate && self.late => "Nothing; it had timed out",
            _ if self.duplicate => "Not the agent's call",
            (Got::Error, Some(status @ 400..)) => return format!("Error {status}"),
            (Got::Nothing, _) if self.is_cut_off => "Not recorded",
            (Got::Nothing, _) if self.ended_ms.is_none() => "Waiting…",
            (Got::Nothing, _) if self.role == CallRole::InProcess && self.forwarded() => {
                "No result was seen"
            }
            (got, _) => got.words(),
        }
        .into()
    }

    fn caveats(&self) -> Vec<String> {
        let own = [
            (
                self.late && !self.duplicate,
                "Drillbook held this request back. If it reached the tool later, that is a call of its own, marked as having arrived late.",
            ),
            (
                self.late && self.duplicate,
                "This is a request that the agent made earlier, and was told had timed out. It reached the tool only now.",
            ),
            (
                self.duplicate && !self.late,
                "Drillbook sent this copy of the agent's request, and kept its reply from the agent.",
            ),
            (
                self.is_counted_at_the_wire(),
                "This function in the agent made its own call through Drillbook. The two are one action, which is counted at that call.",
            ),
            (
                self.wrapper.is_some(),
                "A function in the agent made this call. The two are one action, which is counted here.",
            ),
            (
                self.replayed,
                "The tool said that it only repeated its reply to an earlier call with the same key.",
            ),
            (
                self.oversized,
                "It passed through whole, but was too large for the record to keep whole.",
            ),
            (
                self.is_cut_off,
                "The record broke off while this call was open, so how it ended is not known.",
            ),
        ];
        let own = own
            .into_iter()
            .filter_map(|(applies, sentence)| applies.then_some(sentence));
        let mut caveats: Vec<_> = own.chain(self.unseen.iter().copied().map(unseen)).collect();
        caveats.dedup();
        let maker = match &self.made_by {
            Some(MadeBy::Dependency(name)) => Some(format!(
                "This call came from {name}, which the drill started. Here, “the agent” stands for {name}."
            )),
            Some(MadeBy::Unknown) => Some(
                "Who made this call is not known: it came to a fixed `listen` address, which any process could use.".to_owned(),
            ),
            Some(MadeBy::Agent) | None => None,
        };
        maker
            .into_iter()
            .chain(caveats.into_iter().map(Into::into))
            .collect()
    }
}

impl Got {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Same => "The same",
            Self::Error => "An error",
            Self::Altered => "An altered reply",
            Self::Disconnected => "A broken connection",
            Self::Nothing => "No reply",
        }
    }
}

fn unseen(spot: BlindSpotKind) -> &'static str {
    match spot {
        BlindSpotKind::UnreadRequest => "Drillbook could not read the request.",
        BlindSpotKind::UnreadReply => "Drillbook could not read the reply.",
        BlindSpotKind::UnknownToolShape => {
            "It may hold a tool call in a form that Drillbook does not know."
        }
        BlindSpotKind::UnreadSource => {
            "It holds an image, a sound or a file, which Drillbook does not read."
        }
        BlindSpotKind::LinkRoundProxy => {
            "The reply holds the tool's own address, which the agent could call unseen."
        }
        BlindSpotKind::NoStandInAnswer => "The stand-in had no answer for it, and refused it.",
        BlindSpotKind::RawBytes => "Drillbook passed these bytes on without understanding them.",
        _ => "Drillbook could not make out all of it. The debrief says what that leaves undecided.",
    }
}

/// For reading across a room: JSON loses its outer braces and its quotes, even if it is cut short.
fn on_one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let opening = line.trim_start_matches(['[', ' ']).strip_prefix('{');
    if !opening.is_some_and(|rest| rest.trim_start().starts_with('"')) {
        return line;
    }
    let inner = match line.strip_prefix('{') {
        Some(inner) => inner.strip_suffix('}').unwrap_or(inner),
        None => &line,
    };
    let (mut plain, mut quoted) = (String::new(), false);
    let mut letters = inner.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => quoted = !quoted,
            '\\' if quoted => plain.extend([letter].into_iter().chain(letters.next())),
            ',' | ':' if !quoted => {
                letters.next_if_eq(&' ');
                plain.extend([letter, ' ']);
            }
            _ => plain.push(letter),
        }
    }
    plain.trim().into()
}
