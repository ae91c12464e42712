//! A whole HTTP reply, as the drill writes it: a gateway's page, or a vendor's own odd error.

use http::StatusCode;

use super::{Effect, Fault, Scene};
use crate::form::Reply;

pub fn effect(fault: &Fault, _: &Scene) -> Option<Effect> {
    let status = StatusCode::from_u16(fault.status.unwrap_or(200)).ok()?;
    let reply = Reply::written(status, fault.headers.as_ref(), fault.with.as_ref());
    Some(Effect::Raw(reply))
}
