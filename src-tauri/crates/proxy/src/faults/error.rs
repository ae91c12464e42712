//! A failure in the protocol's own form. A model's stream can carry one after it has begun.

use drillbook_core::drill::Moment;
use http::StatusCode;

use super::{Effect, Fault, Scene, message};
use crate::form::{ErrorReply, Form};

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let status = fault.status.unwrap_or(500);
    let reason = StatusCode::from_u16(status)
        .ok()
        .and_then(|status| status.canonical_reason());
    let failure = ErrorReply {
        retry_after: fault.retry_after.map(|span| span.duration()),
        ..ErrorReply::new(
            status,
            message(fault, &format!("{status} {}", reason.unwrap_or("Error"))),
        )
    };
    let reply = match (scene.form, scene.reply) {
        (Form::Model(form), Some(stream))
            if fault.moment() == Moment::MidReply
                && stream.status.is_success()
                && form.streams(&stream.headers) =>
        {
            let head = form.draft(stream)?.cut(fault.inside)?.head;
            let frames = [head, form.api.error_event(&failure)].concat();
            stream.with_body(form.api.stream_format().close(frames.into()))
        }
        _ => scene.form.fail(&failure),
    };
    Some(Effect::Answer(reply))
}
