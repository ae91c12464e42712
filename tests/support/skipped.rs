//! Says that a test, or a part of one, cannot run on this machine.

use std::io::Write;

/// It writes past the harness, which hides what `eprintln!` prints in a test that passes.
#[track_caller]
pub fn skipped(what: &str) {
    let line = format!("\nSKIPPED at {}: {what}\n", std::panic::Location::caller());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
