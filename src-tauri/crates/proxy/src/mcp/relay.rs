//! Carries a stream of the server's messages to the agent.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use drillbook_core::run::Got;
use tokio_util::task::TaskTracker;

use super::outbound::Outbound;
use super::scope::Scope;
use crate::exchange::{Exchange, Fate, deliver_together};
use crate::form::Reply;
use crate::link::Link;
use crate::lock;
use crate::outlet::{Outlet, Turn};
use crate::wire::{Frame, Framer, Framing, Skim, Splitter, sse, text};

pub struct Relay {
    link: Arc<Link>,
    scope: Arc<Scope>,
    pub outlet: Outlet,
    framing: Framing,
    framer: Framer,
    /// The stream answers one POST, so a call that hangs may keep it open.
    pub is_for_one_post: bool,
    /// Set where the stream may be the legacy transport's.
    pub proxy_host: Option<String>,
    legacy_endpoint: Option<String>,
    oversized: Option<(Turn, Skim)>,
    /// Faulted replies, which must not hold up the others.
    late: TaskTracker,
}

/// A message as `framing` carries it. `like` is the frame whose place it takes.
pub fn frame(framing: Framing, message: &[u8], like: Option<&[u8]>) -> Bytes {
    match framing {
        Framing::Events => sse::with_data(like.unwrap_or(b"event: message\n"), message),
        Framing::Lines => [message.trim_ascii_end(), b"\n"].concat().into(),
        Framing::Whole => Bytes::copy_from_slice(message),
    }
}

/// Delivers the answers that faults gave before execution.
pub async fn answer(
    answers: Vec<(Arc<Exchange>, Reply)>,
    is_batch: bool,
    framing: Framing,
    outlet: Outlet,
) {
    if !answers.is_empty() {
        let (calls, bodies): (Vec<_>, Vec<_>) = answers
            .into_iter()
            .map(|(call, reply)| (call, reply.body))
            .unzip();
        let wire = frame(framing, &super::message::join(&bodies, is_batch), None);
        deliver_together(&calls, wire, &outlet).await;
    }
}

impl Relay {
    pub fn new(link: &Arc<Link>, scope: Arc<Scope>, framing: Framing, outlet: Outlet) -> Self {
        Self {
            link: link.clone(),
            scope,
            outlet,
            framing,
            framer: Framer::new(framing),
            is_for_one_post: false,
            proxy_host: None,
            legacy_endpoint: None,
            oversized: None,
            late: TaskTracker::new(),
        }
    }

    /// Returns whether the stream can go on.
    pub async fn feed(&mut self, mut chunk: Bytes) -> bool {
        if !self.link.lets_stream_flow().await {
            return false;
        }
        while let Some(frame) = self.framer.next(&mut chunk) {
            self.relay(frame).await;
        }
        !self.outlet.is_closed()
    }

    /// Some of the stream could not be decoded, and may hold any awaited reply.
    pub fn skip(&self) {
        self.scope.note_unread();
    }

    /// Ends the stream, once the late replies are out. `is_clean` is how the server ended it.
    pub async fn finish(mut self, is_clean: bool) {
        if let Some(frame) = self.framer.finish().filter(|_| is_clean) {
            self.relay(frame).await;
        }
        self.oversized = None;
        self.late.close();
        self.late.wait().await;
        if !is_clean {
            for awaited in self.scope.all().iter().filter(|_| self.is_for_one_post) {
                awaited.call.edit(|call| call.got = Got::Disconnected);
            }
            self.outlet.sever().await;
        }
    }

    async fn relay(&mut self, frame: Frame) {
        match frame {
            Frame::Message(message) => self.relay_message(message).await,
            Frame::Part { bytes, is_last } => {
                let (turn, mut skim) = match self.oversized.take() {
                    Some(begun) => begun,
                    None => (self.outlet.turn().await, Skim::default()),
                };
                skim.feed(&bytes);
                if is_last {
                    Outbound::pass_unread(&self.scope, skim.outline());
                }
                turn.send(bytes).await;
                self.oversized = (!is_last).then_some((turn, skim));
            }
        }
    }

    async fn relay_message(&mut self, mut raw: Bytes) {
        let mut content = raw.clone();
        if self.framing == Framing::Events {
            content = sse::data(&raw).into_owned().into();
            if sse::has_id(&raw) {
                self.scope.is_resumable.store(true, Ordering::Relaxed);
            }
            if sse::name(&raw) == Some(b"endpoint") {
                raw = self
                    .adopt_endpoint(&raw, text(&content).trim())
                    .unwrap_or(raw);
            }
        }
        let outbound = Outbound::read(&self.scope, &content);
        if outbound.is_plain() {
            let turn = self.outlet.turn().await;
            outbound.pass(&Reply::default());
            turn.send(raw).await;
            return;
        }
        let (framing, outlet, may_hang) = (self.framing, self.outlet.clone(), self.is_for_one_post);
        self.link
            .spawn_connection(self.late.track_future(async move {
                let (step, calls) = outbound.strike(&Reply::default()).await;
                match step {
                    Fate::Pass => drop(deliver_together(&calls, raw, &outlet).await),
                    Fate::Answer(reply) => {
                        deliver_together(&calls, frame(framing, &reply.body, Some(&raw)), &outlet)
                            .await;
                    }
                    Fate::Silence => {
                        if let Some(call) = calls.first().filter(|_| may_hang) {
                            call.keep_silent(&outlet).await;
                        }
                    }
                    Fate::Disconnect => {
                        calls.iter().for_each(|call| call.disconnected());
                        outlet.sever().await;
                    }
                }
            }));
    }

    /// Ties the POSTs to `endpoint` to this stream. Returns the event, if it must be rewritten to
    /// point at the proxy.
    fn adopt_endpoint(&mut self, event: &[u8], endpoint: &str) -> Option<Bytes> {
        let (proxy_host, upstream) = (self.proxy_host.as_ref()?, self.link.upstream.as_ref()?);
        let url = upstream.url.join(endpoint).ok()?;
        let key = url[url::Position::BeforePath..url::Position::AfterQuery].to_owned();
        *lock(&self.scope.legacy_stream) = Some(self.outlet.clone());
        self.link.mcp.add_session(key.clone(), self.scope.clone());
        self.legacy_endpoint = Some(key);
        Some(sse::with_data(
            event,
            upstream.readdress(endpoint, proxy_host)?.as_bytes(),
        ))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some(endpoint) = &self.legacy_endpoint {
            lock(&self.scope.legacy_stream).take();
            self.link.mcp.end_session(endpoint);
        }
    }
}
