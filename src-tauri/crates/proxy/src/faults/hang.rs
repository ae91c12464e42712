//! A timeout: no reply, ever.

use super::{Effect, Fault, Scene};

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Silence)
}
