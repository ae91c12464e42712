//! The MCP server has forgotten the session. It stays forgotten, and a new one works.

use super::{Effect, Fault, Scene};
use crate::form::Form;
use crate::mcp::session_not_found;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let Form::Mcp(form) = scene.form else {
        return None;
    };
    form.session.as_ref()?.lose();
    scene.fail(session_not_found())
}
