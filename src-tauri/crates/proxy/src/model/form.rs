//! The form of the replies to one model request.

use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use serde_json::Value;

use super::Api;
use super::draft::Draft;
use crate::form::Reply;

#[derive(Clone)]
pub struct ModelForm {
    pub api: &'static dyn Api,
    pub model: String,
    /// The request asks for a stream.
    pub is_stream: bool,
    /// The request only fetches the reply to an earlier one.
    pub is_poll: bool,
}

impl ModelForm {
    pub fn of(api: &'static dyn Api, path: &str, request: &Value) -> Self {
        Self {
            api,
            model: api.model(path, request),
            is_stream: api.wants_stream(path, request),
            is_poll: false,
        }
    }

    /// Whether a successful reply is a stream. SDKs go by what they asked for, so a server can
    /// get away with a wrong content type.
    pub fn streams(&self, headers: &HeaderMap) -> bool {
        let kind = headers
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok());
        let kind = kind.unwrap_or_default().to_ascii_lowercase();
        kind.starts_with(self.api.stream_format().content_type())
            || (self.is_stream && !kind.contains("json"))
    }

    /// `None` for an error, which is not in the form of a reply.
    pub fn draft(&self, reply: &Reply) -> Option<Draft> {
        let is_stream = self.streams(&reply.headers);
        (reply.status.is_success()).then(|| Draft::open(self.api, &reply.body, is_stream))
    }

    pub fn draft_of_stream(&self, stream: &Bytes) -> Draft {
        Draft::open(self.api, stream, true)
    }

    /// A reply of text alone, made from nothing.
    pub fn say(&self, text: &str, is_refusal: bool) -> Reply {
        self.reply(self.api.answer(&self.model, text, is_refusal), |_| {})
    }

    /// A reply with nothing in it. `mark` changes it, or each of its events.
    pub fn say_nothing(&self, mark: impl Fn(&mut Value)) -> Reply {
        self.reply(self.api.empty_answer(&self.model), mark)
    }

    fn reply(&self, mut answer: Value, mark: impl Fn(&mut Value)) -> Reply {
        if !self.is_stream {
            mark(&mut answer);
            return Reply::json(&answer);
        }
        let format = self.api.stream_format();
        let mut events = self.api.events(&answer);
        events.iter_mut().for_each(mark);
        let mut frames: Vec<_> = events.iter().map(|event| format.frame(event)).collect();
        frames.extend(
            format
                .terminator()
                .map(|data| format.with_data(b"", data.as_bytes())),
        );
        self.stream(format.close(frames.concat().into()))
    }

    pub fn stream(&self, body: Bytes) -> Reply {
        Reply::of_kind(self.api.stream_format().content_type(), body)
    }
}
