//! A success with nothing in it.

use bytes::Bytes;

use super::{Effect, Fault, Scene};
use crate::form::{Form, Reply};
use crate::grpc::GrpcForm;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let success = scene.reply.filter(|reply| reply.status.is_success());
    scene.substitute(match scene.form {
        Form::Http(_) => success.map_or_else(Reply::default, |reply| reply.with_body(Bytes::new())),
        Form::Grpc(_) => GrpcForm::empty(),
        form => form.succeed(&"".into(), scene.reply),
    })
}
