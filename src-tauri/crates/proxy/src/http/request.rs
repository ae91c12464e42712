//! A request from the agent, read and screened before any of it is forwarded.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::redact::credentials_in;
use futures_util::StreamExt;
use futures_util::stream::{iter, unfold};
use http::header::{
    CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, EXPECT, HOST, ORIGIN,
    TRANSFER_ENCODING, UPGRADE,
};
use http::request::Parts;
use http::{HeaderMap, Method, Uri, Version};
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming};
use hyper::upgrade::OnUpgrade;
use tokio::time::Instant;

use super::HangUp;
use super::body::{self, Body, Collected, Trailers, next_chunk};
use crate::grpc;
use crate::link::Link;
use crate::wire::{Decoder, Overlap, text};

/// A request of a kind that may stay open while it is answered goes on after this long.
const TIME_TO_END: Duration = Duration::from_millis(500);
const AWS_EVENTS: &str = "application/vnd.amazon.eventstream";

pub struct Request {
    /// Already addressed to the upstream.
    pub head: Parts,
    /// The host by which the agent knows the proxy.
    pub proxy_host: String,
    /// The decoded body. `None` if it is too large, or cannot be decoded.
    pub content: Option<Bytes>,
    /// The body as it came, or its start.
    pub raw: Bytes,
    pub upgrade: Option<OnUpgrade>,
    rest: Option<Incoming>,
    trailers: Option<Trailers>,
}

impl Request {
    pub async fn read(link: &Link, request: http::Request<Incoming>) -> Result<Self, HangUp> {
        let (mut head, body) = request.into_parts();
        if head.method == Method::CONNECT {
            return Err(HangUp);
        }
        let proxy_host = address_to_upstream(link, &mut head)?;
        let upgrade = head.extensions.remove::<OnUpgrade>();
        let upgrade = upgrade.filter(|_| may_upgrade(&mut head));
        let collected = match head.version {
            Version::HTTP_2 => Box::pin(collect_from_stream(&head.headers, body)).await?,
            _ => body::collect(body, None).await?,
        };
        let decoded = Decoder::of(&head.headers).feed(&collected.bytes);

        let mut headers = Vec::with_capacity(512);
        headers.extend(
            head.uri
                .path_and_query()
                .map_or("", |target| target.as_str())
                .as_bytes(),
        );
        write_lines(&mut headers, &head.headers);
        if let Some(trailers) = &collected.trailers {
            write_lines(&mut headers, trailers);
        }
        let screen = |bytes: &[u8]| link.run.screen(&link.name, bytes);
        if !screen(&headers) || !screen(decoded.as_ref().unwrap_or(&collected.bytes)) {
            return Err(HangUp);
        }
        // Each gRPC message is compressed by itself, and can be read before the next has come.
        let is_grpc = is_grpc(&head);
        if is_grpc && !grpc::contents(&head.headers, &collected.bytes).all(|sent| screen(&sent)) {
            return Err(HangUp);
        }
        let is_read = !collected.is_oversized() && (is_grpc || collected.rest.is_none());
        let content = decoded.filter(|_| is_read);
        Ok(Self {
            head,
            proxy_host,
            content,
            raw: collected.bytes,
            upgrade,
            rest: collected.rest,
            trailers: collected.trailers,
        })
    }

    pub fn is_grpc(&self) -> bool {
        is_grpc(&self.head)
    }

    /// More of it is still to come.
    pub fn is_open(&self) -> bool {
        self.rest.is_some()
    }

    pub fn path(&self) -> &str {
        self.head.uri.path()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// The headers that the record keeps.
    pub fn kept_headers(&self, link: &Link) -> BTreeMap<String, String> {
        let (headers, named) = (&self.head.headers, link.run.named());
        let kept = headers
            .keys()
            .filter(|name| named.has_header(name.as_str()));
        kept.map(|name| {
            let values: Vec<_> = headers
                .get_all(name)
                .iter()
                .map(|value| text(value.as_bytes()))
                .collect();
            (name.to_string(), values.join(", "))
        })
        .collect()
    }

    pub fn credentials(&self) -> Vec<String> {
        credentials(&self.head.headers)
    }

    /// Puts `content` in the body's place, if it differs.
    pub fn rewrite(&mut self, content: Bytes) {
        if self
            .content
            .as_ref()
            .is_none_or(|original| *original == content)
        {
            return;
        }
        self.head.headers.remove(CONTENT_ENCODING);
        self.head.headers.remove(TRANSFER_ENCODING);
        self.head
            .headers
            .insert(CONTENT_LENGTH, content.len().into());
        (self.raw, self.content) = (content.clone(), Some(content));
    }

    /// Another request like this one, which must have been read whole.
    pub fn copy(&self) -> Self {
        Self {
            head: self.head.clone(),
            proxy_host: self.proxy_host.clone(),
            content: self.content.clone(),
            raw: self.raw.clone(),
            upgrade: None,
            rest: None,
            trailers: self.trailers.clone(),
        }
    }

    /// On HTTP/1.1, a client that is still sending would see an early answer as a broken connection.
    pub async fn discard(self) {
        if let Some(mut rest) = self.rest.filter(|_| self.head.version != Version::HTTP_2) {
            while let Ok(Some(_)) = next_chunk(&mut rest).await {}
        }
    }

    pub fn into_outgoing(self, link: &Arc<Link>) -> http::Request<Body> {
        let Some(rest) = self.rest else {
            let body = body::followed_by(body::whole(self.raw), self.trailers);
            return http::Request::from_parts(self.head, body);
        };
        let mut overlap = Overlap::default();
        overlap.with(&self.raw);
        let rest = unfold(
            (rest, overlap, link.clone()),
            async |(mut rest, mut overlap, link)| {
                let mut is_cleared = |frame: &Frame<Bytes>| {
                    let mut lines = Vec::new();
                    if let Some(trailers) = frame.trailers_ref() {
                        write_lines(&mut lines, trailers);
                    }
                    let bytes = frame.data_ref().map_or(&lines[..], |chunk| chunk);
                    link.run.screen(&link.name, overlap.with(bytes))
                };
                let frame = match rest.frame().await? {
                    Ok(frame) if is_cleared(&frame) => Ok(frame),
                    _ => Err(body::broken().await),
                };
                Some((frame, (rest, overlap, link)))
            },
        );
        let start = Some(self.raw).filter(|start| !start.is_empty());
        let frames = iter(start.map(Frame::data).map(Ok)).chain(rest);
        http::Request::from_parts(self.head, body::streamed(frames))
    }
}

/// What the redactor must learn from headers that the record does not keep.
pub fn credentials(headers: &HeaderMap) -> Vec<String> {
    let found = headers.iter().flat_map(|(name, value)| {
        credentials_in(
            name.as_str(),
            str::from_utf8(value.as_bytes()).unwrap_or_default(),
        )
    });
    found.collect()
}

fn is_grpc(head: &Parts) -> bool {
    head.version == Version::HTTP_2 && grpc::is_named_in(&head.headers)
}

/// On HTTP/2, an agent may wait for a reply before it sends the rest of its request.
async fn collect_from_stream(headers: &HeaderMap, body: Incoming) -> Result<Collected, HangUp> {
    let is_grpc = grpc::is_named_in(headers);
    let is_events = (headers.get(CONTENT_TYPE)).is_some_and(|kind| kind == AWS_EVENTS);
    let deadline = Instant::now() + TIME_TO_END;
    let may_pause = |so_far: &[u8]| is_events || (is_grpc && grpc::are_whole(so_far));
    body::collect_on(Vec::new(), body, |so_far| {
        may_pause(so_far).then_some(deadline)
    })
    .await
}

fn write_lines(lines: &mut Vec<u8>, headers: &HeaderMap) {
    for (name, value) in headers {
        for part in [b"\n", name.as_str().as_bytes(), b": ", value.as_bytes()] {
            lines.extend(part);
        }
    }
}

/// Whatever host the request names, it goes to the declared one. Returns the host that it named.
fn address_to_upstream(link: &Link, head: &mut Parts) -> Result<String, HangUp> {
    let upstream = link.upstream.as_ref().ok_or(HangUp)?;
    if head.uri.authority().is_some() {
        head.uri = head
            .uri
            .path_and_query()
            .cloned()
            .map(Uri::from)
            .unwrap_or_default();
    }
    let named = head.headers.get(HOST).and_then(|host| host.to_str().ok());
    let named = named.unwrap_or_default().to_owned();
    // A signature may cover the host exactly as the agent wrote it.
    if !upstream.is_own_host(&named) {
        head.headers.insert(HOST, upstream.host_header.clone());
    }
    if let Some(origin) = head.headers.get_mut(ORIGIN)
        && origin.as_bytes() == upstream.origin_at_proxy(&named).as_bytes()
    {
        *origin = upstream
            .url
            .origin()
            .ascii_serialization()
            .parse()
            .map_err(|_| HangUp)?;
    }
    // The proxy has asked for the body itself.
    head.headers.remove(EXPECT);
    Ok(named)
}

/// An offer to upgrade to HTTP/2 is withdrawn, since the calls after it would pass unread.
fn may_upgrade(head: &mut Parts) -> bool {
    let is_http2 = head
        .headers
        .get(UPGRADE)
        .is_some_and(|offer| offer == "h2c");
    if is_http2 {
        for name in [UPGRADE.as_str(), CONNECTION.as_str(), "http2-settings"] {
            head.headers.remove(name);
        }
    }
    !is_http2
}
