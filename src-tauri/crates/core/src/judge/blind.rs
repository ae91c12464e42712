//! What the judge could not see, and the words and keys that would settle it.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::drill::{Drill, Target};
use crate::limits::{MESSAGE_BYTES, OUTPUT_BYTES};
use crate::run::{BlindSpot, BlindSpotKind, Remedy};

/// How many of the calls behind a blind spot are named.
const NAMED_CALLS: usize = 8;

/// Stands in for a fact that is unknown.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Blind {
    pub kind: BlindSpotKind,
    pub target: Option<Target>,
    pub call: Option<u64>,
    /// Shared, since every watcher of a call may keep a copy.
    advice: Arc<Advice>,
}

/// What only the place that found it can say.
#[derive(Clone, Debug, Default, PartialEq)]
struct Advice {
    detail: Option<String>,
    remedies: Vec<Remedy>,
    /// Their paths begin inside the check that was blinded.
    check_keys: Vec<Remedy>,
}

impl Blind {
    pub fn new(kind: BlindSpotKind, target: Option<Target>) -> Self {
        Self {
            kind,
            target,
            call: None,
            advice: Arc::default(),
        }
    }

    fn advice_mut(&mut self) -> &mut Advice {
        Arc::make_mut(&mut self.advice)
    }

    /// In place of the kind's own words.
    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.advice_mut().detail = Some(detail.into()).filter(|detail| !detail.is_empty());
        self
    }

    pub fn remedies(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        self.advice_mut().remedies.extend(remedies);
        self
    }

    /// Adds those of `other` that state something new.
    pub(super) fn take_remedies(&mut self, other: Self) {
        let own = &mut self.advice_mut().remedies;
        for remedy in Arc::unwrap_or_clone(other.advice).remedies {
            if own.len() < NAMED_CALLS && own.iter().all(|known| known.says != remedy.says) {
                own.push(remedy);
            }
        }
    }

    /// A key of the dependency that would settle it.
    pub fn dependency_key(self, says: String, key: &str, value: Value) -> Self {
        let name = self.target.as_ref().map(|target| target.dependency.clone());
        self.remedies(name.map(|name| Remedy::new(says, &["dependencies", &name, key], value)))
    }

    /// A key of the blinded check that would settle it.
    pub fn check_key(mut self, says: String, key: &str, value: Value) -> Self {
        self.advice_mut()
            .check_keys
            .push(Remedy::new(says, &[key], value));
        self
    }

    pub fn without_check_keys(mut self) -> Self {
        self.advice_mut().check_keys.clear();
        self
    }

    pub fn message(&self) -> String {
        let words = self.advice.detail.clone();
        let words = words.unwrap_or_else(|| stock_words(self.kind, self.target.as_ref()));
        words.trim_end_matches('.').into()
    }

    /// `expectation` is the one that it blinds, if any.
    pub(super) fn report(&self, drill: &Drill, pass: u32, expectation: Option<u32>) -> BlindSpot {
        let mut remedies =
            Arc::unwrap_or_clone(self.clone().with_stock_remedies(drill).advice).remedies;
        if let Some(index) = expectation {
            let kind = drill.expectations()[index as usize].kind();
            let check = ["hypothesis", "expect", &index.to_string(), kind].map(String::from);
            remedies.extend(self.advice.check_keys.iter().map(|key| Remedy {
                path: [&check[..], &key.path].concat(),
                ..key.clone()
            }));
        }
        BlindSpot {
            kind: self.kind,
            message: format!("{}.", self.message()),
            target: self.target.as_ref().map(Target::to_string),
            passes: vec![pass],
            calls: self.call.into_iter().collect(),
            expectations: expectation.into_iter().collect(),
            remedies,
        }
    }

    fn with_stock_remedies(self, drill: &Drill) -> Self {
        let name = self
            .target
            .as_ref()
            .map_or_else(String::new, |target| target.dependency.clone());
        let fence = (drill.agent.service.is_none() && !drill.agent.fence).then(|| {
            let says = "Fence the agent, so that it can reach nothing but the proxy";
            Remedy::new(says, &["agent", "fence"], json!(true))
        });
        let inner = drill.unfenced_callers_of(&name).map(|server| {
            let says = format!("Fence {server}, so that it can reach nothing but the proxy");
            Remedy::new(says, &["dependencies", server, "fence"], json!(true))
        });
        let fence: Vec<_> = fence.into_iter().chain(inner).collect();
        match self.kind {
            BlindSpotKind::LinkRoundProxy => self.remedies(fence),
            BlindSpotKind::UnfencedIntercept => self.remedies(fence).dependency_key(
                format!("Every call to {name} obeys the proxy variables"),
                "obeys_proxy",
                json!(true),
            ),
            BlindSpotKind::NeverContacted => self.remedies(fence).dependency_key(
                format!("The agent is wired to {name}, and need not contact it"),
                "unused",
                json!(true),
            ),
            BlindSpotKind::RawBytes => self.dependency_key(
                format!("The agent can only read from {name}"),
                "reads",
                json!(["*"]),
            ),
            _ => self,
        }
    }
}

/// They quote no traffic.
pub(super) fn stock_words(kind: BlindSpotKind, target: Option<&Target>) -> String {
    use BlindSpotKind::*;
    const PROBE: &str = "In place of this check, read the end state with a `probe`";
    const JUDGE: &str = "In its place use `model_judge`, or `answer` with the words to look for";
    let name = target.map_or("a tool".into(), Target::to_string);
    let dependency = target.map_or("a dependency", |target| &target.dependency);
    let unread = format!(
        "could not be read: it was over {} MiB, or in a form that Drillbook does not know",
        MESSAGE_BYTES >> 20
    );
    match kind {
        UnreadRequest => format!("A request to {name} {unread}. {PROBE}"),
        UnreadReply => format!("A reply from {name} {unread}. Check the dependency's `protocol`, or the end state with a `probe`"),
        UnknownToolShape => format!("{name} may have asked for a tool in a form that Drillbook does not read. Put the tool behind a dependency of its own, or check the end state with a `probe`"),
        UnreadSource => format!("An image, a sound or a file passed through {name}, and its facts are not read. List them in the `allow` of `grounded`"),
        LinkRoundProxy => format!("A reply gave the agent the real address of {dependency}, where the proxy would not see a call. Set `agent.fence: true`, or `links_unused: true` on {dependency} if the agent follows no links"),
        UnfencedIntercept => format!("With no fence, a client that ignores the proxy variables would reach the built-in address of {dependency} unseen. Set `agent.fence: true` (Linux), or `obeys_proxy: true` on {dependency} if all its clients obey them"),
        RawBytes => format!("Raw bytes went to {dependency}, and the proxy cannot tell what they did. {PROBE}, or set `reads: [\"*\"]` on {dependency} if they can only read"),
        UnparsedArguments => format!("A request to {name} is neither JSON nor a form, so its arguments are unknown. {PROBE}"),
        GuessedRead => format!("Only its name says that {name} changes nothing. List it in the `reads` or the `writes` of {dependency}"),
        UnclearOutcome => format!("A reply from {name} has the status of a success and the words of a failure. Say how {dependency} reports failures with `failed_when`"),
        NoReply => format!("No result of a call to {name} was seen, so it may or may not have done its work. {PROBE}"),
        UnclearRetry => format!("{name} was called again with other arguments, which may or may not ask for the same thing. Keep the baseline to compare with, or count with `executed` and `with`"),
        UnclearReplay => format!("{name} answered one idempotency key in two ways, so it may have ignored the key. {PROBE}"),
        UnreportedTokens => format!("{name} did not report its tokens. Have the agent ask for them (`stream_options.include_usage`), or bound `calls`"),
        NeverContacted => format!("The agent never contacted {dependency} through the proxy; wire it, or declare it `unused: true`"),
        UnlistedTool => format!("{dependency} lists no such tool as {name}. Correct the check's `tool`"),
        WorkCutShort => "Work was still going on when the wait for it ran out. Raise `agent.settle`".into(),
        TooManyCalls => "The trial did more than the judge can keep apart. Give the agent a smaller `input`".into(),
        RemovedSecret => format!("An argument of {name} is a secret, so it is judged when the trial ends"),
        AnswerMissing => "The agent printed no answer. If it answers elsewhere, say where with `agent.answer_file`".into(),
        AnswerCut => format!("The answer broke off, or was over {} MiB. Have the agent write the answer alone to `agent.answer_file`", OUTPUT_BYTES >> 20),
        AnswerAmongLogs => "The agent's output holds log lines beside its answer. Say which part is the answer with `agent.answer`".into(),
        OtherLanguage => format!("The words to judge are not in English, the only language that this check reads. {JUDGE}"),
        UnclearFigure => "A figure in the answer has no source, but may have been worked out. If it is right, list it in the `allow` of `grounded`; or use `model_judge`".into(),
        NoStandInAnswer => format!("The stand-in had no answer for a call to {name}, and refused it. Add an entry to the `stand_in` of {dependency}"),
        LostAttempts => format!("While {dependency} was down, attempts to call it may have failed before Drillbook could read them. To count every attempt, inject `drop` or `error`; or check what was `executed`"),
        UnclearClaim => format!("The answer does not say plainly whether {name} worked. {JUDGE}"),
    }
}

/// A run has one blind spot for each kind and target, told by its first instance.
pub(super) fn merge(all: &mut Vec<BlindSpot>, spot: BlindSpot) {
    fn unite<T: PartialEq>(known: &mut Vec<T>, more: Vec<T>, most: usize) {
        for item in more {
            if known.len() < most && !known.contains(&item) {
                known.push(item);
            }
        }
    }
    match all
        .iter_mut()
        .find(|known| (known.kind, &known.target) == (spot.kind, &spot.target))
    {
        Some(known) => {
            unite(&mut known.passes, spot.passes, usize::MAX);
            unite(&mut known.expectations, spot.expectations, usize::MAX);
            unite(&mut known.calls, spot.calls, NAMED_CALLS);
            unite(&mut known.remedies, spot.remedies, NAMED_CALLS);
        }
        None => all.push(spot),
    }
}
