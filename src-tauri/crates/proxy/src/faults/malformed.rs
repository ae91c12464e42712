//! A reply that is framed correctly and cannot be parsed.

use super::{Effect, Fault, Scene};
use crate::form::Form;
use crate::wire::Framing;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let reply = scene.reply?;
    let body = &reply.body;
    let broken = match (scene.form, Framing::of(&reply.headers)) {
        (Form::Tcp, _) => body.iter().map(|byte| !byte).collect(),
        (Form::Model(_) | Form::Http(_), Framing::Events) => {
            let mut events = Framing::Events.split(body);
            let middle = events.len().saturating_sub(1) / 2;
            let event = events.get_mut(middle)?;
            *event = crate::wire::sse::with_data(event, &garble(&crate::wire::sse::data(event)));
            events.concat()
        }
        _ => garble(body),
    };
    Some(Effect::Answer(reply.with_body(broken)))
}

/// Half of it, and then what no JSON can go on with, inside a string or out.
fn garble(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes).replace(['\r', '\n'], " ");
    format!("{}\u{1}<", crate::form::first_half(&text)).into()
}
