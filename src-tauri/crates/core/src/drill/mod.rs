//! A drill: an agent, its dependencies, faults and a hypothesis.
//!
//! These types avoid `flatten` and `untagged`, which would cost errors their line numbers.

mod a2a;
mod agent;
mod arguments;
mod command_line;
mod conditions;
mod conversation;
mod dependency;
pub mod edit;
mod environment;
mod fault;
mod filling;
mod forbidden;
mod intercept;
mod jobs;
mod lineage;
mod load;
mod oauth;
pub mod placeholder;
mod probe;
mod protocol;
mod query;
mod schema;
mod section;
mod span;
mod stand_in;
mod stop_when;
#[cfg(test)]
mod tests;
mod validate;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::checks::*;
pub use a2a::A2aOperation;
pub use agent::*;
pub use arguments::*;
pub use conditions::*;
pub use conversation::UserTurn;
pub use dependency::*;
pub use environment::*;
pub use fault::*;
pub use filling::{PASS_ID, TurnValues};
pub use forbidden::Forbidden;
pub use intercept::{BuiltIn, HAS_FENCE, Intercept};
pub use lineage::Lineage;
pub use load::*;
pub use oauth::OAUTH_REMEDY;
pub use probe::Probe;
pub(crate) use probe::url_flaw;
pub(crate) use protocol::AZURE_VARIABLE;
pub use protocol::{MODEL_PROVIDERS, ModelProvider, Protocol};
pub use query::{field_path, pattern};
pub use schema::schema;
pub use section::Section;
pub use span::*;
pub use stand_in::{FILL_IN, StandInEntry};
pub use stop_when::*;
pub use validate::VERSION;
pub use values::*;

/// A Drillbook drill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Drill {
    /// The version of the drill format: 1.
    pub version: u32,
    /// Names the drill in the record. Keep it when the file is renamed.
    pub id: String,
    pub title: Option<String>,
    /// The incident that this drill rehearses.
    pub about: Option<String>,
    /// The team that answers for it.
    pub owner: Option<String>,
    /// `weekly`, `every 2 weeks`, `monthly`, `quarterly` or a recurrence rule.
    pub cadence: Option<String>,
    /// A run that nobody watched meets the cadence too.
    #[serde(default)]
    pub unattended: bool,
    /// It needs a checked-in observer, and in a game day it stops if the last one is lost.
    #[serde(default)]
    pub live_observer: bool,
    /// The drill whose sweep wrote this one. Its findings then follow the harm, whichever faults
    /// last showed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub swept_from: Option<String>,
    pub environment: Environment,
    pub agent: Agent,
    pub dependencies: BTreeMap<String, Dependency>,
    /// Runs before the baseline and before each trial.
    pub reset: Option<Argv>,
    /// Make one pass with no fault first.
    #[serde(default = "default_baseline")]
    pub baseline: bool,
    #[serde(default = "default_trials")]
    pub trials: u32,
    #[serde(default)]
    pub stop_when: StopWhen,
    /// More secrets to keep out of the record.
    pub redact: Option<crate::redact::Redact>,
    #[serde(default)]
    pub faults: Vec<Fault>,
    pub hypothesis: Option<Hypothesis>,
    /// The folder in which a key's commands run and its paths begin, if not this file's. `extends`
    /// sets it for what comes from another folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional, type = "Record<string, string>"))]
    pub folders: Option<BTreeMap<Section, String>>,
}

impl Drill {
    pub fn title(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.id)
    }

    /// The request headers that its checks, faults and stand-ins read, in lower case.
    pub fn named_headers(&self) -> BTreeSet<String> {
        let in_faults = self
            .faults
            .iter()
            .flat_map(|fault| fault.when.iter().flatten());
        let in_checks = self
            .expectations()
            .iter()
            .flat_map(Expectation::argument_paths);
        let in_stand_ins = (self.dependencies.values())
            .flat_map(|dependency| dependency.stand_in.iter().flatten())
            .flat_map(|entry| entry.when.iter().flatten());
        let paths = in_faults.chain(in_stand_ins);
        let paths = paths.map(|(path, _)| path).chain(in_checks);
        let forbidden = self.stop_when.forbidden_with.values();
        paths
            .chain(forbidden.flat_map(|calls| ArgumentValues::paths(&calls.with)))
            .filter_map(|path| Some(ArgumentPath::parse(path).ok()?.header()?.to_owned()))
            .collect()
    }

    /// The servers that are given this dependency's address, and could go round it for want of a fence.
    pub fn unfenced_callers_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a String> {
        let calls_it = move |server: &Dependency| {
            !server.fence
                && server
                    .callees()
                    .is_some_and(|callees| callees.contains(name))
        };
        let servers = self.dependencies.iter();
        servers.filter_map(move |(server, own)| calls_it(own).then_some(server))
    }

    pub fn expectations(&self) -> &[Expectation] {
        self.hypothesis
            .as_ref()
            .map_or(&[], |hypothesis| &hypothesis.expect)
    }
}

fn default_baseline() -> bool {
    true
}

fn default_trials() -> u32 {
    3
}

/// Something wrong in a drill that parses, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The key at fault, under the value that was checked, such as `calls` or `tools.refund`.
    pub key: String,
    /// The cause and the fix.
    pub message: String,
}

impl Flaw {
    pub fn new(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            message: message.into(),
        }
    }
}
