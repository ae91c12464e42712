//! End-to-end tests of the real `drillbook` executable.

#[path = "../support/mod.rs"]
mod support;
