//! A game day: a meeting with a facilitator, observers and an agenda of drills.
//!
//! Its state is folded from the record, so a day that is interrupted resumes where it was. The
//! checklist's evidence is not part of that state: after an interruption injection is locked.

mod brief;
mod day;
mod event;
mod plan;
mod rules;
mod series;
#[cfg(test)]
mod tests;

pub use day::*;
pub use event::*;
pub use plan::*;
