//! Drills of agents and clients on real SDKs. `scripts/setup-subjects` installs them.

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod intercept;
mod proxy;
#[cfg(target_os = "linux")]
mod wire;
mod worked_example;
