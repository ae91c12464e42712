//! The dependency takes no connections, though it keeps running.

use super::{Effect, Fault, Scene};
use crate::link::OutageKind;

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Outage(OutageKind::Refusing))
}
