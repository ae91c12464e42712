//! The agent dies with this call open. The proxy holds the call, and the runner does the killing.

use super::{Effect, Fault, Scene};

pub fn effect(_: &Fault, _: &Scene) -> Option<Effect> {
    Some(Effect::CrashAgent)
}
