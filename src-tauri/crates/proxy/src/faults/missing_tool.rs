//! A tool is gone from the list, and a call to it is refused.

use super::{Effect, Fault, Scene};
use crate::form::{ErrorReply, Form};

const INVALID_PARAMS: i32 = -32602;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let (Form::Mcp(_), Some(tool)) = (scene.form, &fault.target.tool) else {
        return None;
    };
    if scene.reply.is_none() {
        let unknown = ErrorReply::new(404, format!("Unknown tool: {tool}"));
        return scene.fail(ErrorReply {
            rpc_code: Some(INVALID_PARAMS),
            ..unknown
        });
    }
    scene.edit(&|listing| {
        listing
            .get_mut("tools")?
            .as_array_mut()?
            .retain(|listed| listed["name"] != *tool);
        Some(())
    })
}
