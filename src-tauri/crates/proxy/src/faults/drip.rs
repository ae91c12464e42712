//! A reply that comes a few bytes at a time, so that no read ever times out.

use std::time::Duration;

use super::{Effect, Fault, Scene};

const BYTES: usize = 16;
const EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Pace {
    pub bytes: usize,
    pub every: Duration,
}

pub fn effect(fault: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Drip(Pace {
        bytes: fault.bytes.map_or(BYTES, |bytes| bytes.max(1) as usize),
        every: fault.every.map_or(EVERY, |span| span.duration()),
    }))
}
