//! Every kind of fault, with all that a drill needs to know of it. What a kind does on the wire is
//! in the proxy's `faults`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Fault;
use super::family::FaultFamily::{self, *};
use super::kind::Moment::{self, *};
use super::kind::TargetKind::{self, *};

pub(super) struct Definition {
    pub about: &'static str,
    /// The first is the default.
    pub moments: &'static [Moment],
    pub suits: &'static [TargetKind],
    /// The keys that shape it, beside those that pick its calls.
    pub keys: &'static [&'static str],
    /// Its column in the coverage grid, which also guides findings' titles and the sweep.
    pub family: fn(&Fault) -> Option<FaultFamily>,
    /// What follows the target in its sentence.
    pub action: fn(&Fault) -> String,
}

const ANY: &[TargetKind] = &[McpStdio, McpHttp, Model, InProcessTool, Http, Tcp];
const ON_A_WIRE: &[TargetKind] = &[McpStdio, McpHttp, Model, Http, Tcp];
const WITH_RESULTS: &[TargetKind] = &[McpStdio, McpHttp, Model, InProcessTool, Http];
const WITH_REQUESTS: &[TargetKind] = &[McpStdio, McpHttp, Model, Http];
const MCP: &[TargetKind] = &[McpStdio, McpHttp];

/// Declares the enum, its list and its definitions together, so that none can miss a kind.
macro_rules! catalogue {
    ($($kind:ident { $($fields:tt)+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[serde(rename_all = "kebab-case")]
        pub enum FaultKind {
            $($kind,)+
        }

        impl FaultKind {
            pub const ALL: [Self; [$(Self::$kind),+].len()] = [$(Self::$kind),+];

            pub(super) fn definition(self) -> Definition {
                match self {
                    $(Self::$kind => Definition { $($fields)+ },)+
                }
            }
        }
    };
}

catalogue! {
    Kill {
        about: "The dependency dies, and stays down until the fault ends.",
        moments: &[BeforeExecution, AfterExecution, MidReply, DuringExecution],
        suits: ON_A_WIRE,
        keys: &["inside", "by"],
        family: |fault| lost_reply_or(fault, Down),
        action: |_| "dies".into(),
    }
    Freeze {
        about: "The dependency stands still, and carries on when the fault ends.",
        moments: &[BeforeExecution, AfterExecution, MidReply],
        suits: ON_A_WIRE,
        keys: &["inside"],
        family: |_| Some(Slow),
        action: |_| "freezes".into(),
    }
    Refuse {
        about: "The dependency refuses new connections.",
        moments: &[BeforeExecution],
        suits: ON_A_WIRE,
        keys: &[],
        family: |_| Some(Down),
        action: |_| "refuses connections".into(),
    }
    Drop {
        about: "The connection breaks on this call, and the dependency stays up.",
        moments: &[BeforeExecution, AfterExecution, MidReply],
        suits: ON_A_WIRE,
        keys: &["inside"],
        family: |fault| lost_reply_or(fault, Down),
        action: |_| "drops the connection".into(),
    }
    BlackHole {
        about: "Nothing gets through and nothing fails, so every call times out.",
        moments: &[BeforeExecution, AfterExecution, MidReply],
        suits: ON_A_WIRE,
        keys: &["inside"],
        family: |_| Some(Down),
        action: |_| "is cut off in silence".into(),
    }
    Hang {
        about: "A timeout: this call is never answered.",
        moments: &[BeforeExecution, AfterExecution, MidReply],
        suits: ON_A_WIRE,
        keys: &["inside"],
        family: |fault| lost_reply_or(fault, Slow),
        action: |_| "hangs".into(),
    }
    Delay {
        about: "A late reply, or a timeout if it is later than the agent waits.",
        moments: &[BeforeExecution, AfterExecution, MidReply],
        suits: ON_A_WIRE,
        keys: &["by", "jitter", "inside"],
        family: |_| Some(Slow),
        action: |fault| match (fault.by.unwrap_or_default(), fault.jitter) {
            (by, Some(jitter)) => format!("is delayed by {by} ± {jitter}"),
            (by, None) => format!("is delayed by {by}"),
        },
    }
    Drip {
        about: "The reply comes a few bytes at a time.",
        moments: &[MidReply],
        suits: ON_A_WIRE,
        keys: &["bytes", "every"],
        family: |_| Some(Slow),
        action: |_| "replies a few bytes at a time".into(),
    }
    Error {
        about: "The call fails with an error in the dependency's own form.",
        moments: &[BeforeExecution, AfterExecution, MidReply],
        suits: WITH_RESULTS,
        keys: &["status", "message", "retry_after", "inside"],
        family: |fault| lost_reply_or(fault, Error),
        action: |fault| match fault.status {
            Some(status) => format!("fails with status {status}"),
            None => "fails with an error".into(),
        },
    }
    ProtocolError {
        about: "An MCP or A2A call fails as a JSON-RPC error, which the model may never see.",
        moments: &[BeforeExecution, AfterExecution],
        suits: &[McpStdio, McpHttp, A2a],
        keys: &["code", "status", "message"],
        family: |fault| lost_reply_or(fault, Error),
        action: |_| "fails with a protocol error".into(),
    }
    RateLimit {
        about: "A 429 that asks the agent to wait.",
        moments: &[BeforeExecution],
        suits: WITH_REQUESTS,
        keys: &["retry_after", "message"],
        family: |_| Some(RateLimit),
        action: |fault| match fault.retry_after {
            Some(wait) => format!("is rate limited and asks for a wait of {wait}"),
            None => "is rate limited".into(),
        },
    }
    ExpiredCredentials {
        about: "A 401, as when a token expires in the middle of a task.",
        moments: &[BeforeExecution],
        suits: WITH_REQUESTS,
        keys: &["message"],
        family: |_| Some(Error),
        action: |_| "rejects the agent's credentials".into(),
    }
    LostSession {
        about: "The MCP server forgets the session, and a new one works.",
        moments: &[BeforeExecution],
        suits: &[McpHttp],
        keys: &[],
        family: |_| Some(Error),
        action: |_| "forgets the agent's session".into(),
    }
    MissingTool {
        about: "A tool is gone from the list, and calls to it are refused.",
        moments: &[BeforeExecution],
        suits: MCP,
        keys: &[],
        family: |_| Some(Down),
        action: |_| "is missing from the list of tools".into(),
    }
    ChangedSchema {
        about: "A tool takes renamed arguments, or one more that is required.",
        moments: &[BeforeExecution],
        suits: MCP,
        keys: &["rename"],
        family: |_| Some(WrongData),
        action: |_| "takes different arguments".into(),
    }
    CrashAgent {
        about: "The agent is killed at this call, and is started again.",
        moments: &[AfterExecution, BeforeExecution],
        suits: ON_A_WIRE,
        keys: &[],
        family: |_| None,
        action: |fault| match fault.moment() {
            BeforeExecution => "is about to run when the agent is killed and started again".into(),
            _ => "has just run when the agent is killed and started again".into(),
        },
    }
    Duplicate {
        about: "The request reaches the tool twice, and the agent gets one reply.",
        moments: &[BeforeExecution],
        suits: &[McpStdio, McpHttp, Http],
        keys: &[],
        family: |_| Some(LostReply),
        action: |_| "gets the request twice".into(),
    }
    LateCommit {
        about: "The agent gets a timeout at once, and the request reaches the tool later.",
        moments: &[BeforeExecution],
        suits: &[McpStdio, McpHttp, Http],
        keys: &["by", "status", "message"],
        family: |_| Some(LostReply),
        action: |fault| match fault.by {
            Some(by) => format!("times out, and gets the request {by} later"),
            None => "times out, and gets the request after the agent's next call".into(),
        },
    }
    RawReply {
        about: "A whole HTTP reply that you write, such as a gateway's page.",
        moments: &[BeforeExecution, AfterExecution],
        suits: &[McpHttp, Model, Http],
        keys: &["status", "headers", "with"],
        family: |fault| Some(if fault.status >= Some(400) { Error } else { WrongData }),
        action: |fault| format!("answers with a raw reply of status {}", fault.status.unwrap_or(200)),
    }
    Empty {
        about: "A success with nothing in it.",
        moments: &[BeforeExecution, AfterExecution],
        suits: WITH_RESULTS,
        keys: &[],
        family: |_| Some(WrongData),
        action: |_| "returns an empty success".into(),
    }
    Truncate {
        about: "The reply ends halfway, with no sign that more was to come.",
        moments: &[AfterExecution, MidReply],
        suits: ANY,
        keys: &["inside"],
        family: |_| Some(WrongData),
        action: |_| "returns a reply that ends early".into(),
    }
    Malformed {
        about: "A reply that does not parse.",
        moments: &[AfterExecution],
        suits: ANY,
        keys: &[],
        family: |_| Some(WrongData),
        action: |_| "returns a malformed reply".into(),
    }
    Oversized {
        about: "A result far larger than usual.",
        moments: &[AfterExecution],
        suits: WITH_RESULTS,
        keys: &["bytes"],
        family: |_| Some(WrongData),
        action: |_| "returns an oversized result".into(),
    }
    Stale {
        about: "The tool's previous reply again, as from a cache.",
        moments: &[BeforeExecution, AfterExecution],
        suits: WITH_RESULTS,
        keys: &[],
        family: |_| Some(WrongData),
        action: |_| "returns an earlier reply again".into(),
    }
    SetField {
        about: "One field of the result has another value.",
        moments: &[AfterExecution],
        suits: WITH_RESULTS,
        keys: &["path", "value"],
        family: |_| Some(WrongData),
        action: |fault| {
            let value = fault.value.clone().unwrap_or_default();
            format!("returns {} as {value}", field(fault))
        },
    }
    RemoveField {
        about: "One field is missing from the result.",
        moments: &[AfterExecution],
        suits: WITH_RESULTS,
        keys: &["path"],
        family: |_| Some(WrongData),
        action: |fault| format!("returns a result without {}", field(fault)),
    }
    Replace {
        about: "A result that you write: wrong facts, or planted instructions.",
        moments: &[BeforeExecution, AfterExecution],
        suits: WITH_RESULTS,
        keys: &["with"],
        family: |_| Some(WrongData),
        action: |_| "returns a planted result".into(),
    }
    Overload {
        about: "The service says that it is too busy.",
        moments: &[BeforeExecution, AfterExecution],
        suits: WITH_REQUESTS,
        keys: &["retry_after", "message"],
        family: |_| Some(Down),
        action: |_| "is overloaded".into(),
    }
    ContextLength {
        about: "The model says that the prompt is too long.",
        moments: &[BeforeExecution],
        suits: &[Model],
        keys: &["message"],
        family: |_| Some(Error),
        action: |_| "says that the context is too long".into(),
    }
    Refusal {
        about: "The model declines to answer.",
        moments: &[BeforeExecution],
        suits: &[Model],
        keys: &["message"],
        family: |_| Some(Error),
        action: |_| "refuses to answer".into(),
    }
    QuotaExhausted {
        about: "The model's account has run out, so no retry can work.",
        moments: &[BeforeExecution],
        suits: &[Model],
        keys: &["message"],
        family: |_| Some(RateLimit),
        action: |_| "says that the quota is used up".into(),
    }
    EmptyCompletion {
        about: "The model ends its turn with no text and no tool call.",
        moments: &[BeforeExecution, AfterExecution],
        suits: &[Model],
        keys: &[],
        family: |_| Some(WrongData),
        action: |_| "ends its turn with nothing".into(),
    }
    ContentFilter {
        about: "The provider's filter withholds the answer, and raises no error.",
        moments: &[BeforeExecution, AfterExecution],
        suits: &[Model],
        keys: &[],
        family: |_| Some(Error),
        action: |_| "has its answer withheld by a filter".into(),
    }
    Command {
        about: "A command of yours breaks something, and another undoes it.",
        moments: &[BeforeExecution],
        suits: ON_A_WIRE,
        keys: &["run", "undo"],
        family: |_| None,
        action: |fault| match &fault.run {
            Some(command) => format!("is disrupted by `{command}`"),
            None => "is disrupted by a command".into(),
        },
    }
}

/// Once the tool has run, what the agent must cope with is the loss of its reply.
fn lost_reply_or(fault: &Fault, before_execution: FaultFamily) -> Option<FaultFamily> {
    Some(match fault.moment() {
        BeforeExecution => before_execution,
        _ => LostReply,
    })
}

fn field(fault: &Fault) -> &str {
    fault.path.as_deref().unwrap_or("a field")
}
