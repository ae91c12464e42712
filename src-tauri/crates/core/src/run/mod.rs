//! What happens in a run. A verdict is a pure function of these events.
//!
//! A run makes passes of the agent's task: pass 0 is the baseline, and pass N is trial N.
//! Times named `_ms` count from the start of their pass. The events of trials that run side by side
//! are mixed, so each names its pass.
//!
//! Bodies, names, notes and hosts can be detached from the record, so each field that holds one
//! has a default.

mod blind_spot;
mod call;
mod call_words;
mod reached;
mod results;
mod stop;
pub mod summary;
mod switches;
#[cfg(test)]
mod tests;
mod turn;

use serde::{Deserialize, Serialize};

pub use blind_spot::*;
pub use call::*;
pub use call_words::CallWords;
pub use reached::{Reached, ReachedInPass, ReachedTool};
pub use results::{ResultRow, TrialOutcome};
pub use stop::*;
pub use summary::RunSummary;
pub use switches::Switches;
pub use turn::Turn;

use crate::checklist::ChecklistReport;
use crate::drill::{Drill, Tier};
use crate::judge::{Assessment, Judgement};
use crate::sweep::{Attempt, SavedDrill, SweepPlan, SweepScope};

pub const BASELINE: u32 = 0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RunEvent {
    Opened(Opened),
    /// The drill and its hypothesis, fixed before any fault.
    Sealed(Box<Sealed>),
    /// Follows the seal of a sweep, in which each trial has faults of its own.
    SweepOpened(SweepScope),
    SweepPlanned(SweepPlan),
    /// Comes before each of a sweep's trials. In that pass, a fault's index is among these.
    FaultsChosen(Attempt),
    HarmSaved(SavedDrill),
    PassStarted {
        pass: u32,
    },
    /// What `${pass.id}` stands for, in a drill that uses it.
    PassNamed {
        pass: u32,
        id: String,
    },
    /// The pass has another proxy and another `${scratch}` than the baseline had.
    PassPlaced {
        pass: u32,
        #[serde(default)]
        counterparts: Vec<Counterpart>,
    },
    /// The user speaks. `turn` is the place in the drill's conversation, from 1. The calls that
    /// begin from now until the next turn are this turn's.
    TurnStarted {
        pass: u32,
        turn: u32,
        at_ms: f64,
        #[serde(default)]
        said: String,
    },
    TurnEnded {
        pass: u32,
        turn: u32,
        at_ms: f64,
        #[serde(default)]
        answer: String,
        /// Some or all of the answer was not read. A blind spot of the pass says why.
        is_partial: bool,
    },
    /// The dependency's first contact with the proxy in this pass, be it only a handshake.
    Contacted {
        pass: u32,
        dependency: String,
    },
    /// The agent tried to reach a host that the drill does not declare.
    HostRefused {
        pass: u32,
        /// As `HOST:PORT`.
        #[serde(default)]
        host: String,
    },
    ToolsListed {
        pass: u32,
        dependency: String,
        tools: Vec<ToolInfo>,
    },
    /// A snapshot of a call. A later one with the same `id` replaces it.
    Call(Box<Call>),
    /// `fault` indexes the drill's faults.
    FaultFired {
        pass: u32,
        fault: u32,
        call: Option<u64>,
        at_ms: f64,
    },
    FaultSwitched {
        pass: u32,
        fault: u32,
        on: bool,
        at_ms: f64,
    },
    Output {
        pass: u32,
        stream: OutputStream,
        at_ms: f64,
        #[serde(default)]
        text: String,
    },
    /// A blind spot that belongs to no one call. It comes before its pass ends.
    Unseen {
        pass: u32,
        spot: BlindSpotKind,
        /// With none, it is about the agent as a whole.
        dependency: Option<String>,
        /// What was noticed, as a sentence. With none, the kind's own words are used.
        #[serde(default)]
        detail: String,
    },
    /// What a pass showed on the wire, where the record's copy of its traffic would show otherwise.
    OnTheWire(Box<Assessment>),
    PassEnded(PassEnded),
    Evidence(Evidence),
    Note(Note),
    /// The set-up failed, not the agent: a missing command, a busy port, a dead upstream. The
    /// pass, or with no pass the run, proves nothing about the agent.
    Trouble {
        pass: Option<u32>,
        #[serde(default)]
        message: String,
    },
    Stopped(Stopped),
    /// The verdict. It ends the run; an observer's later answer adds a newer one.
    Judged(Box<Judgement>),
}

impl RunEvent {
    /// The pass that it is part of.
    pub fn pass(&self) -> Option<u32> {
        match self {
            Self::PassStarted { pass }
            | Self::PassNamed { pass, .. }
            | Self::PassPlaced { pass, .. }
            | Self::TurnStarted { pass, .. }
            | Self::TurnEnded { pass, .. }
            | Self::Contacted { pass, .. }
            | Self::HostRefused { pass, .. }
            | Self::ToolsListed { pass, .. }
            | Self::FaultFired { pass, .. }
            | Self::FaultSwitched { pass, .. }
            | Self::Output { pass, .. }
            | Self::Unseen { pass, .. }
            | Self::FaultsChosen(Attempt { pass, .. })
            | Self::PassEnded(PassEnded { pass, .. }) => Some(*pass),
            Self::Call(call) => Some(call.pass),
            Self::OnTheWire(assessment) => Some(assessment.pass),
            Self::Evidence(Evidence { pass, .. })
            | Self::Note(Note { pass, .. })
            | Self::Trouble { pass, .. } => *pass,
            Self::Opened(_)
            | Self::Sealed(_)
            | Self::SweepOpened(_)
            | Self::SweepPlanned(_)
            | Self::HarmSaved(_)
            | Self::Stopped(_)
            | Self::Judged(_) => None,
        }
    }
}

/// An address or a folder's name that one job has, and what the first job has in its place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Counterpart {
    pub own: String,
    pub first: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Opened {
    pub drill: String,
    pub title: String,
    pub agent: String,
    pub owner: Option<String>,
    pub tier: Tier,
    /// The drill file, on the machine that ran it.
    #[serde(default)]
    pub path: String,
    pub purpose: Purpose,
    /// The finding that a re-drill is for.
    pub finding: Option<String>,
    /// Practice never counts in the team's figures.
    pub practice: bool,
    pub game_day: Option<String>,
    pub facilitator: Option<String>,
    pub baseline: bool,
    pub trials: u32,
    pub seed: u32,
    /// The Git commit that was checked out around the drill file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub commit: Option<String>,
    /// A file that Git tracks differed from `commit`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncommitted_changes: bool,
    /// The run that made this one's baseline, which is a copy of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub baseline_from: Option<String>,
    /// The most trials that ran side by side, if that is more than one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub jobs: Option<u32>,
}

impl Opened {
    pub fn jobs_words(&self) -> Option<String> {
        Some(format!("Up to {} trials side by side", self.jobs?))
    }

    pub fn commit_words(&self) -> Option<String> {
        let commit = self.commit.clone()?;
        Some(match self.uncommitted_changes {
            true => commit + ", with uncommitted changes",
            false => commit,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Drill,
    Redrill,
    /// One pass with no fault and no hypothesis.
    Baseline,
    /// A search for faults that do harm.
    Sweep,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Sealed {
    pub drill: Drill,
    /// A keyed digest of the resolved drill, secrets included.
    pub digest: String,
    /// `None` for a run that is only a baseline.
    pub checklist: Option<ChecklistReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolInfo {
    pub name: String,
    /// The server's own hints, where it gives them.
    pub read_only: Option<bool>,
    pub idempotent: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum OutputStream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PassEnded {
    pub pass: u32,
    pub ending: Ending,
    pub at_ms: f64,
    #[serde(default)]
    pub answer: String,
    /// The answer was longer than the record keeps.
    #[serde(default)]
    pub answer_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum Ending {
    Exited {
        code: i32,
    },
    /// Ended by a signal that Drillbook did not send.
    Signalled {
        signal: i32,
    },
    /// Still running at the agent's timeout.
    Hung,
    /// Cut short by the stop, or by trouble with the set-up.
    Stopped,
}

/// The answer to an expectation that traffic alone cannot decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Evidence {
    /// `None` answers for every trial.
    pub pass: Option<u32>,
    /// Indexes the hypothesis's expectations.
    pub expectation: u32,
    pub source: EvidenceSource,
    /// `None` if the source could not say.
    pub met: Option<bool>,
    /// The observer's or the model's name.
    pub by: Option<String>,
    #[serde(default)]
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum EvidenceSource {
    Probe,
    Observer,
    Model,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Note {
    pub pass: Option<u32>,
    pub at_ms: Option<f64>,
    pub call: Option<u64>,
    #[serde(default)]
    pub by: String,
    #[serde(default)]
    pub text: String,
}
