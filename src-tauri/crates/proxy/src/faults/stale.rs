//! The tool's previous real reply again, as from a cache. The first call has none, and passes.

use super::{Effect, Fault, Scene};
use crate::form::{Form, data};

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let earlier = scene.earlier.as_ref()?;
    scene.substitute(match scene.form {
        Form::Mcp(form) => form.readdress(earlier),
        Form::A2a(form) => form.succeed(&data(&scene.form.read(earlier).text), scene.reply),
        // Of a reply that is not in the form asked for, only text can be given again.
        Form::Model(form) if form.streams(&earlier.headers) != form.is_stream => {
            let said = scene
                .form
                .read(earlier)
                .said
                .filter(|said| said.calls.is_empty())?;
            form.say(&said.text(), false)
        }
        _ => earlier.clone(),
    })
}
