//! An MCP call fails as a JSON-RPC error or an HTTP status, which the model may never be shown.

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

const INTERNAL_ERROR: i32 = -32603;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    scene.fail(ErrorReply {
        rpc_code: Some(fault.code.unwrap_or(INTERNAL_ERROR)),
        is_of_transport: fault.status.is_some(),
        ..ErrorReply::new(
            fault.status.unwrap_or(500),
            message(fault, "Internal error"),
        )
    })
}
