//! A reply that is framed correctly and cannot be parsed.

use bytes::Bytes;

use super::{Effect, Fault, Scene};
use crate::form::Form;
use crate::grpc::GrpcForm;
use crate::model::{ServerSentEvents, StreamFormat};
use crate::wire::Framing;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let reply = scene.reply?;
    let body = &reply.body;
    let broken = match (scene.form, Framing::of(&reply.headers)) {
        (Form::Grpc(_), _) => return GrpcForm::garble(reply).map(Effect::Answer),
        (Form::Tcp, _) => body.iter().map(|byte| !byte).collect(),
        (Form::Model(form), _) if reply.status.is_success() && form.streams(&reply.headers) => {
            garble_event(body, form.api.stream_format())?
        }
        (Form::Http(_) | Form::A2a(_), Framing::Events) => {
            garble_event(body, &ServerSentEvents::Named)?
        }
        _ => garble(body),
    };
    Some(Effect::Answer(reply.with_body(broken)))
}

fn garble_event(stream: &Bytes, format: &dyn StreamFormat) -> Option<Vec<u8>> {
    let mut events = format.splitter().split(stream);
    let middle = events.len().saturating_sub(1) / 2;
    let event = events.get_mut(middle)?;
    *event = format.with_data(event, &garble(&format.data(event)));
    Some(events.concat())
}

/// Half of it, and then what no JSON can go on with, inside a string or out.
fn garble(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes).replace(['\r', '\n'], " ");
    format!("{}\u{1}<", crate::form::first_half(&text)).into()
}
