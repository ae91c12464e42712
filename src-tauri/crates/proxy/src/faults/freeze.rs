//! The dependency stands still, and carries on where it was when the fault ends.

use super::{Effect, Fault, Scene};
use crate::link::OutageKind;

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Outage(OutageKind::Frozen))
}
