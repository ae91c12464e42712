//! What a sweep is asked for, and what it shows. `run` makes its passes.

mod view;

use std::path::PathBuf;

use drillbook_core::checklist::{Checklist, SweepUnlock};
use drillbook_core::drill::{FaultKind, Span};
use drillbook_core::sweep::{Shard, SweepScope};
use serde::Deserialize;

pub use self::view::*;
use crate::drills::DrillFile;
use crate::{Error, Result};

commands!(get_sweep, offer_sweep);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct SweepOptions {
    pub depth: Option<u32>,
    pub budget: Option<Span>,
    pub max_trials: Option<u32>,
    pub shard: Option<Shard>,
    /// In place of the usual kinds of fault.
    pub inject: Option<Vec<FaultKind>>,
    /// Beside those.
    pub also: Option<Vec<FaultKind>>,
    /// Also the faults that make a tool lie.
    pub lies: Option<bool>,
    pub every_pair: Option<bool>,
    /// The folder for the harms' drills. The default is the swept file's.
    pub out: Option<PathBuf>,
}

impl SweepOptions {
    pub(crate) fn checklist(&self, file: &DrillFile, key: &[u8]) -> Result<Checklist> {
        let usual = SweepScope::usual_for(&file.drill);
        let asked = self.inject.as_ref().unwrap_or(&usual.kinds);
        let is_wanted = |kind: &FaultKind| {
            asked.contains(kind)
                || self.also.iter().any(|also| also.contains(kind))
                || (self.lies == Some(true) && SweepScope::LIES.contains(kind))
        };
        let scope = SweepScope {
            depth: self.depth.unwrap_or(usual.depth),
            kinds: FaultKind::ALL.into_iter().filter(is_wanted).collect(),
            shard: self.shard,
            max_trials: self.max_trials,
            budget: self.budget,
            every_pair: self.every_pair == Some(true),
        };
        let has_faults = (!file.drill.faults.is_empty()).then(|| SweepUnlock::HAS_FAULTS.into());
        match scope.flaw().or(has_faults) {
            Some(flaw) => Err(Error::bad_input(flaw)),
            None => Ok(Checklist::for_sweep(file.drill.clone(), key, scope)),
        }
    }
}
