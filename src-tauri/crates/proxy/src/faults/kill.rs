//! The dependency dies. A process that Drillbook started is really killed; any other is cut off.

use super::{Effect, Fault, Scene};
use crate::link::OutageKind;

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::Outage(OutageKind::Killed))
}
