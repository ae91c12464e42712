//! Everything to and from the dependency vanishes, with no error.

use super::{Effect, Fault, Scene};
use crate::link::OutageKind;

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Outage(OutageKind::BlackHole))
}
