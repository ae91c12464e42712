//! The sweep: a search for the smallest failure that makes an agent do harm.
//!
//! A sweep is one run in which each trial has faults of its own. [`Search`] chooses them, and its
//! choices are recorded, so the verdict is a function of the events and not of the search.

mod event;
mod harm;
mod harm_drill;
mod menu;
mod other_sets;
mod result;
mod scope;
mod search;
mod trace;
mod trust;

pub use event::{Attempt, Estimate, PlannedCell, SavedDrill, SweepPlan};
pub use harm::{Showing, WATCHED};
pub use harm_drill::written_fault;
pub use result::{CellResult, CellState, Covered, SweepResult, SweptHarm};
pub use scope::{Shard, SweepScope};
pub use search::Search;
pub use trace::Trace;

pub(crate) use harm::{Sign, signs};
pub use other_sets::OtherSet;
pub(crate) use result::{Interruption, SweepLog};
pub use trust::TrustedKey;
