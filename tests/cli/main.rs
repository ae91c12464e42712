//! End-to-end tests of the real `drillbook` executable.

#[path = "../support/mod.rs"]
mod support;

mod checklist;
mod project;
mod runs;
mod terminal;
