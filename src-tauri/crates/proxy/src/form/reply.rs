//! A whole reply, and a failure that is yet to take a protocol's form.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde_json::Value;

use crate::wire::Framing;

const EVENT_STREAM: &str = "text/event-stream";

/// The body is never compressed. A transport with no status or headers ignores them.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Debug, Default)]
pub struct ErrorReply {
    pub status: u16,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// The provider's name for it, where the status does not imply it.
    pub provider_code: Option<&'static str>,
    /// For MCP: a JSON-RPC error, not a result that is marked as an error.
    pub rpc_code: Option<i32>,
    /// For MCP over HTTP: the request fails with `status`, and never becomes a message.
    pub is_of_transport: bool,
}

impl ErrorReply {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            ..Self::default()
        }
    }

    pub fn of_transport(status: u16, message: impl Into<String>) -> Self {
        Self {
            is_of_transport: true,
            ..Self::new(status, message)
        }
    }

    pub fn overload() -> Self {
        Self::of_transport(503, "The server is overloaded. Please try again later.")
    }
}

impl Reply {
    pub fn of_kind(kind: &'static str, body: impl Into<Bytes>) -> Self {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(kind))]);
        Self {
            status: StatusCode::OK,
            headers,
            body: body.into(),
        }
    }

    pub fn bare(body: Bytes) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }

    pub fn json(body: &Value) -> Self {
        Self::of_kind("application/json", body.to_string())
    }

    pub fn text(body: String) -> Self {
        Self::of_kind("text/plain; charset=utf-8", body)
    }

    /// As a drill writes one out. The body's kind gives the content type, unless `headers` do.
    pub fn written(
        status: StatusCode,
        headers: Option<&BTreeMap<String, String>>,
        body: Option<&Value>,
    ) -> Self {
        let mut reply = match body {
            None => Self::default(),
            Some(Value::String(text)) => Self::text(text.clone()),
            Some(json) => Self::json(json),
        };
        for (name, value) in headers.into_iter().flatten() {
            if let (Ok(name), Ok(value)) =
                (name.parse::<HeaderName>(), value.parse::<HeaderValue>())
            {
                reply.headers.insert(name, value);
            }
        }
        Self { status, ..reply }
    }

    pub fn events(body: impl Into<Bytes>) -> Self {
        Self::of_kind(EVENT_STREAM, body)
    }

    pub fn with_body(&self, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        let has_no_room = self.status == StatusCode::NO_CONTENT && !body.is_empty();
        let status = if has_no_room {
            StatusCode::OK
        } else {
            self.status
        };
        Self {
            status,
            headers: self.headers.clone(),
            body,
        }
    }

    /// With the failure's status, and the headers that go with it.
    pub fn failing(mut self, failure: &ErrorReply) -> Self {
        self.status =
            StatusCode::from_u16(failure.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if let Some(wait) = failure.retry_after {
            let millis = wait.as_millis() as u64;
            self.headers
                .insert(RETRY_AFTER, millis.div_ceil(1000).into());
            if !millis.is_multiple_of(1000) {
                self.headers.insert("retry-after-ms", millis.into());
            }
        }
        if self.status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static(r#"Bearer error="invalid_token""#);
            self.headers.insert(WWW_AUTHENTICATE, challenge);
        }
        self
    }
}

impl Framing {
    /// How a body with these headers divides into messages.
    pub fn of(headers: &HeaderMap) -> Self {
        let kind = headers
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default();
        let kind = kind.split(';').next().unwrap_or_default().trim();
        let is = |other: &str| kind.eq_ignore_ascii_case(other);
        if is(EVENT_STREAM) {
            Self::Events
        } else if is("application/x-ndjson") || is("application/jsonl") {
            Self::Lines
        } else {
            Self::Whole
        }
    }
}
