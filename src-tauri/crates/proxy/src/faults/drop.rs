//! The connection breaks on this call. The dependency stays up.

use super::{Effect, Fault, Scene};

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Disconnect)
}
