//! Drills, the checklist, verdicts, findings and cadence, with no I/O.

pub mod answer;
pub mod cadence;
pub mod checklist;
mod checks;
pub mod ci;
pub mod clock;
mod compat;
pub mod connect;
pub mod digest;
pub mod drill;
pub mod entry;
pub mod facts;
pub mod finding;
#[cfg(test)]
mod fuzz;
pub mod game_day;
pub mod grounding;
pub mod incident;
pub mod json;
pub mod judge;
pub mod language;
pub mod limits;
pub mod production;
pub mod program;
pub mod redact;
pub mod run;
pub mod staging;
pub mod stand_in;
pub mod suggest;
pub mod sweep;
pub mod text;
pub mod words;
pub mod yaml;
