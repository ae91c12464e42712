//! Drills of agents and clients on real SDKs. `scripts/setup-subjects` installs them.

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod intercept;
mod proxy;
mod worked_example;
