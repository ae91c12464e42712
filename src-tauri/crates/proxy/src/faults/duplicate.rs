//! The request reaches the tool twice. The agent gets one reply.

use super::{Effect, Fault, Scene};

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Duplicate)
}
