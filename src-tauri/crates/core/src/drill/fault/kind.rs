//! The kinds of fault, and what each one can be applied to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use FaultKind::*;
use Moment::*;

/// Declares the enum and its list together, so that neither can miss a kind.
macro_rules! kinds {
    ($($kind:ident,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[serde(rename_all = "kebab-case")]
        pub enum FaultKind {
            $($kind,)+
        }

        impl FaultKind {
            pub const ALL: [Self; [$($kind),+].len()] = [$($kind),+];
        }
    };
}

kinds! {
    Kill, Freeze, Refuse, Drop, BlackHole, Hang, Delay, Drip, Error, ProtocolError, RateLimit,
    ExpiredCredentials, LostSession, MissingTool, ChangedSchema, Duplicate, Empty, Truncate,
    Malformed, Oversized, Stale, SetField, RemoveField, Replace, Overload, ContextLength, Refusal,
    Command,
}

/// When in a call a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    BeforeExecution,
    AfterExecution,
    MidReply,
}

/// The part of a model's reply in which it is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ReplyPart {
    Text,
    Arguments,
}

/// What a fault's target is, as far as that decides which faults make sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    McpStdio,
    McpHttp,
    Model,
    InProcessTool,
    Http,
    Tcp,
}

impl FaultKind {
    /// The moments at which it can strike. The first is the default.
    pub fn moments(self) -> &'static [Moment] {
        match self {
            Kill | Freeze | Drop | BlackHole | Hang | Delay | Error => {
                &[BeforeExecution, AfterExecution, MidReply]
            }
            ProtocolError | Overload | Empty | Stale | Replace => {
                &[BeforeExecution, AfterExecution]
            }
            Refuse | RateLimit | ExpiredCredentials | LostSession | MissingTool | ChangedSchema
            | Duplicate | ContextLength | Refusal | Command => &[BeforeExecution],
            Malformed | Oversized | SetField | RemoveField => &[AfterExecution],
            Truncate => &[AfterExecution, MidReply],
            Drip => &[MidReply],
        }
    }

    pub(super) fn suits(self, subject: Subject) -> bool {
        use Subject::*;
        match self {
            Kill | Freeze | Refuse | Drop | BlackHole | Hang | Delay | Drip | Command => {
                subject != InProcessTool
            }
            Truncate | Malformed => true,
            Error | Empty | Oversized | Stale | SetField | RemoveField | Replace => subject != Tcp,
            RateLimit | ExpiredCredentials | Overload => !matches!(subject, Tcp | InProcessTool),
            ProtocolError | MissingTool | ChangedSchema => matches!(subject, McpStdio | McpHttp),
            LostSession => subject == McpHttp,
            Duplicate => matches!(subject, McpStdio | McpHttp | Http),
            ContextLength | Refusal => subject == Model,
        }
    }

    /// The keys that shape it, beside those that pick its calls.
    pub(super) fn options(self) -> &'static [&'static str] {
        match self {
            Delay => &["by", "jitter", "inside"],
            Drip => &["bytes", "every"],
            Error => &["status", "message", "retry_after", "inside"],
            ProtocolError => &["code", "status", "message"],
            RateLimit | Overload => &["retry_after", "message"],
            ExpiredCredentials | ContextLength | Refusal => &["message"],
            Kill | Freeze | Drop | BlackHole | Hang | Truncate => &["inside"],
            ChangedSchema => &["rename"],
            Oversized => &["bytes"],
            SetField => &["path", "value"],
            RemoveField => &["path"],
            Replace => &["with"],
            Command => &["run", "undo"],
            Refuse | LostSession | MissingTool | Duplicate | Empty | Malformed | Stale => &[],
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::McpStdio => "an MCP server on stdio",
            Self::McpHttp => "an MCP server",
            Self::Model => "a model API",
            Self::InProcessTool => "a tool inside the agent, seen only through the model",
            Self::Http => "an HTTP service",
            Self::Tcp => "a raw TCP service",
        })
    }
}
