//! The stop and the staging check, on the real executable.
//!
//! A test signals only the `drillbook` that it started, and that process's descendants. How long
//! each stop takes is measured by `scripts/bench-stop`, not here.
#![cfg(target_os = "linux")]

mod callers;
mod command_faults;
mod conditions;
mod frozen_engine;
mod intercept;
mod jobs;
mod machines;
mod scene;
mod service;
mod staging;
mod stop;
mod upstream_tls;
