//! A late reply.

use super::{Effect, Fault, Scene};

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let by = fault.by.unwrap_or_default().duration();
    let jitter = fault.jitter.unwrap_or_default().duration();
    Some(Effect::Wait(
        (by + jitter.mul_f64(2.0 * scene.random_fraction)).saturating_sub(jitter),
    ))
}
