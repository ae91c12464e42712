//! Amazon Bedrock's InvokeModel with Claude: Anthropic's messages, in Bedrock's errors and frames.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Method;
use serde_json::{Value, json};

use super::anthropic::Messages;
use super::bedrock_converse::{Converse, NamedEvents};
use crate::form::{ErrorReply, Reply};
use crate::model::content::set;
use crate::model::stream::StreamFormat;
use crate::model::{Api, Asked, Endpoint, Said};
use crate::wire::{Splitter, aws, json};

pub struct InvokeClaude;

impl Api for InvokeClaude {
    /// Other makers' models have bodies of their own. An ARN may not tell whose it is.
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        let (model, action) = path.rsplit_once("/model/")?.1.rsplit_once('/')?;
        let may_be_claude = model.contains("claude") || model.starts_with("arn");
        let is_invoked = matches!(action, "invoke" | "invoke-with-response-stream");
        (method == Method::POST && is_invoked && may_be_claude).then_some(Endpoint::Generate)
    }

    fn model(&self, path: &str, request: &Value) -> String {
        Converse.model(path, request)
    }

    fn wants_stream(&self, path: &str, request: &Value) -> bool {
        Converse.wants_stream(path, request)
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        &Chunks
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        Messages.read_request(request, asked);
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        Messages.read_reply(reply, said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        match event["type"].is_string() {
            true => Messages.read_event(event, said),
            false => Converse.read_event(event, said),
        }
    }

    fn answer(&self, model: &str, text: &str, is_refusal: bool) -> Value {
        Messages.answer(model, text, is_refusal)
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        Messages.events(answer)
    }

    fn mark_filtered(&self, message: &mut Value) {
        Messages.mark_filtered(message);
    }

    fn error(&self, failure: &ErrorReply) -> Reply {
        Converse.error(failure)
    }

    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        Converse.error_event(failure)
    }

    fn overload(&self) -> ErrorReply {
        Converse.overload()
    }

    fn context_too_long(&self) -> ErrorReply {
        Converse.context_too_long()
    }

    fn quota_exhausted(&self) -> ErrorReply {
        Converse.quota_exhausted()
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        Messages.retell(reply, text);
    }

    fn retell_events(&self, events: Vec<Value>, text: &str) -> Vec<Value> {
        Messages.retell_events(events, text)
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        Messages.end_early(reply, keeps_calls);
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool) {
        Messages.rewrite_result(carrier, text, is_error);
    }
}

/// Each `chunk` holds one of Anthropic's events in base64. An exception is read as in Converse.
struct Chunks;

fn chunk(frame: &[u8]) -> Option<(aws::Event<'_>, Value)> {
    let event = aws::Event::parse(frame).filter(|event| event.name() == "chunk")?;
    let payload = json::read(event.payload)?;
    Some((event, payload))
}

impl StreamFormat for Chunks {
    fn content_type(&self) -> &'static str {
        NamedEvents.content_type()
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        NamedEvents.splitter()
    }

    fn data<'a>(&self, frame: &'a [u8]) -> Cow<'a, [u8]> {
        let decoded = || {
            BASE64_STANDARD
                .decode(chunk(frame)?.1["bytes"].as_str()?)
                .ok()
        };
        decoded().map_or_else(|| NamedEvents.data(frame), Cow::Owned)
    }

    fn with_data(&self, frame: &[u8], data: &[u8]) -> Bytes {
        let Some((event, mut payload)) = chunk(frame) else {
            return NamedEvents.with_data(frame, data);
        };
        set(&mut payload, "bytes", BASE64_STANDARD.encode(data));
        event.with_payload(payload.to_string().as_bytes())
    }

    fn frame(&self, event: &Value) -> Bytes {
        NamedEvents.frame(&json!({"chunk": {"bytes": BASE64_STANDARD.encode(event.to_string())}}))
    }
}
