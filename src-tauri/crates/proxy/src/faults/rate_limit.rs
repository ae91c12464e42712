//! A 429 that asks for a wait.

use drillbook_core::drill::Span;

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

const WAIT: Span = Span::from_millis(1_000);

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let wait = fault.retry_after.unwrap_or(WAIT);
    let words = format!("Rate limit exceeded. Please try again in {wait}.");
    scene.fail(ErrorReply {
        retry_after: Some(wait.duration()),
        ..ErrorReply::of_transport(429, message(fault, &words))
    })
}
