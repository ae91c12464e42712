//! Something that happened, or may have, which Drillbook could not see or read.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum BlindSpotKind {
    /// A request was past the limit, or in a coding or on a channel that is not read.
    UnreadRequest,
    /// The same of a reply, or a model's reply that is not in its API's form.
    UnreadReply,
    /// A model exchange holds an item that may be a tool call, in a shape that is not known.
    UnknownToolShape,
    /// The agent or its model was given an image, a sound or a file, whose facts are not read.
    UnreadSource,
    /// A reply holds the upstream's own address, which the agent could call round the proxy.
    LinkRoundProxy,
    /// With no fence, a client that ignores the proxy variables goes to a built-in address unseen.
    UnfencedIntercept,
    /// Bytes crossed a TCP connection or a WebSocket, and mean nothing to the proxy.
    RawBytes,
    /// A request's body is neither JSON nor a form.
    UnparsedArguments,
    /// Only its name says that a tool changes nothing.
    GuessedRead,
    /// A reply has the status of a success and the words of a failure.
    UnclearOutcome,
    /// A call's result was never seen.
    NoReply,
    /// Two calls with one idempotency key got different replies.
    UnclearReplay,
    /// The record's copy lacks a secret that a check reads. The wire settles it when the pass ends.
    RemovedSecret,
    /// Calls after a failure differ, and may be retries or new requests.
    UnclearRetry,
    /// A model's reply does not say how many tokens it took.
    UnreportedTokens,
    /// The agent never contacted a dependency through the proxy.
    NeverContacted,
    /// A check names a tool that its server does not list.
    UnlistedTool,
    /// Work was still going on when the wait for it ran out.
    WorkCutShort,
    /// A pass did more than the judge keeps apart.
    TooManyCalls,
    /// There is no answer where the drill says that it is.
    AnswerMissing,
    /// The answer was longer than the limit, or broke off.
    AnswerCut,
    /// The output that is taken as the answer also holds what looks like a log.
    AnswerAmongLogs,
    /// The answer, or what the model was told, is not in English.
    OtherLanguage,
    /// A figure in the answer has no source, but may have been worked out.
    UnclearFigure,
    /// The answer says that something worked, and not which call it means.
    UnclearClaim,
    /// A stand-in had no answer for a call, so what the real tool would have said is unknown.
    NoStandInAnswer,
    /// An outage refused connections, or cut one before its request was read.
    LostAttempts,
}

/// A blind spot as it is reported. A run has one for each kind and place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct BlindSpot {
    pub kind: BlindSpotKind,
    /// What was unseen, and the key or the change that would settle it.
    #[serde(default)]
    pub message: String,
    /// The dependency or tool that it is about. With none, it is about the agent as a whole.
    pub target: Option<String>,
    pub passes: Vec<u32>,
    /// The first few calls that showed it.
    pub calls: Vec<u64>,
    /// The expectations that it leaves undecided, or after the baseline, could.
    pub expectations: Vec<u32>,
    /// Each of these would settle it. Only the team knows which is true.
    pub remedies: Vec<Remedy>,
}

/// A key to add to the drill file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Remedy {
    /// What adding it states: "get_order only reads".
    #[serde(default)]
    pub says: String,
    /// The keys that lead to it from the top of the file. A number is a place in a list.
    pub path: Vec<String>,
    /// As JSON. A list is added to the one that is there.
    #[serde(default)]
    pub value: String,
}

impl Remedy {
    pub fn new(says: impl Into<String>, path: &[&str], value: Value) -> Self {
        let path = path.iter().map(|key| key.to_string()).collect();
        Self {
            says: says.into(),
            path,
            value: value.to_string(),
        }
    }
}
