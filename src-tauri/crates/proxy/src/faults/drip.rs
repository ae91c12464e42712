//! A reply that comes a few bytes at a time, so that no read ever times out.

use std::time::Duration;

use super::{Effect, Fault, Scene};
use crate::form::Form;

const BYTES: usize = 16;
const EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Pace {
    pub bytes: usize,
    pub every: Duration,
}

/// Here the scene's `request` is the reply as it goes on the wire.
pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let pace = Pace {
        bytes: fault.bytes.map_or(BYTES, |bytes| bytes.max(1) as usize),
        every: fault.every.map_or(EVERY, |span| span.duration()),
    };
    // On TCP the pace holds for what comes later too.
    let is_slowed = scene.request.len() > pace.bytes || matches!(scene.form, Form::Tcp);
    is_slowed.then_some(Effect::Drip(pace))
}
