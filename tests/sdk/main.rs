//! Drills of agents and clients on real SDKs. `scripts/setup-subjects` installs them.

#[path = "../support/mod.rs"]
mod support;

mod proxy;
mod worked_example;
