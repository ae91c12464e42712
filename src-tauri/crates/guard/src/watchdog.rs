//! Tells a frozen peer from a slow one.
//!
//! Silence is counted in the watcher's own ticks, not by the clock, so a machine that sleeps or
//! stalls as a whole stops no run.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use crate::system::Process;

pub const TICK: Duration = Duration::from_millis(100);
/// Ticks of silence from a process that the system shows as stopped.
pub const FROZEN_TICKS: u32 = 7;
/// Ticks of silence from any other. It may only be starved, so it gets longer.
const SILENT_TICKS: u32 = 50;
/// After a beat that was answered, the guard cannot give up on the engine for this long.
pub const LEASE: Duration = Duration::from_millis(100 * (FROZEN_TICKS as u64 - 2));

pub struct Watchdog {
    peer: Process,
    silent: u32,
}

impl Watchdog {
    pub fn new(peer: Process) -> Self {
        Self { peer, silent: 0 }
    }

    pub fn heard(&mut self) {
        self.silent = 0;
    }

    /// What has become of the peer, if it is lost.
    pub fn tick(&mut self) -> Option<&'static str> {
        self.silent = self.silent.saturating_add(1);
        if self.silent >= FROZEN_TICKS && self.peer.is_frozen() {
            Some("was frozen")
        } else {
            (self.silent >= SILENT_TICKS).then_some("stopped answering")
        }
    }
}

/// A queue that yields a tick on time however busy it is.
pub struct Ticking<T> {
    inputs: Receiver<T>,
    due: Instant,
}

impl<T> Ticking<T> {
    pub fn new(inputs: Receiver<T>) -> Self {
        Self {
            inputs,
            due: Instant::now(),
        }
    }

    /// `None` is a tick.
    pub fn wait(&mut self) -> Option<T> {
        let left = self.due.checked_duration_since(Instant::now());
        let input = left.and_then(|left| self.inputs.recv_timeout(left).ok());
        if input.is_none() {
            self.due = Instant::now() + TICK;
        }
        input
    }
}
