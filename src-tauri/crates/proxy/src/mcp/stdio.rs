//! One stdio session: a shim on the agent's side, and a server process of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Semaphore;

use super::inbound::{Inbound, Origin, Passage, as_copy};
use super::message::{Message, with_id};
use super::relay::{self, Relay};
use super::scope::{Awaited, Scope, Via};
use crate::exchange::Exchange;
use crate::link::{Link, Server};
use crate::outlet::{Outlet, Turn, write_out};
use crate::tcp::read_chunk;
use crate::wire::{Frame, Framer, Framing, Overlap, Skim, Splitter};

/// How often a session whose agent has stopped sending looks whether it still owes a reply.
const LINGER: Duration = Duration::from_millis(500);
/// How much a fault may hold of what one session sends. Past that the agent's writes wait, as they
/// would on a full pipe.
const HELD_BYTES: usize = 2 * MESSAGE_BYTES;
/// What holding a message costs, however short it is.
const TASK_BYTES: usize = 8 * 1024;

#[derive(Clone)]
struct Session {
    origin: Origin,
    to_agent: Outlet,
    to_server: Outlet,
    room: Arc<Semaphore>,
}

/// A request that is too large to read, on its way through.
struct Oversized {
    passage: Passage,
    /// `None` if it is not forwarded.
    turn: Option<Turn>,
    skim: Skim,
    overlap: Overlap,
}

/// Retires the server however the session ends.
struct Retirement(Arc<Link>, Arc<Server>);

impl Drop for Retirement {
    fn drop(&mut self) {
        let (link, server) = (self.0.clone(), self.1.clone());
        server.orphan();
        self.0
            .run
            .spawn(async move { link.servers.retire(&server).await });
    }
}

pub async fn serve(link: Arc<Link>, socket: impl AsyncRead + AsyncWrite + Send + Unpin) {
    let (from_agent, socket) = tokio::io::split(link.run.valve.fit(socket));
    let ((to_agent, replies), (to_server, requests)) = (Outlet::new(), Outlet::new());
    let scope = Arc::new(Scope::default());
    let origin = Origin {
        link: link.clone(),
        scope: scope.clone(),
        is_http: false,
        session: None,
        headers: Default::default(),
        credentials: Vec::new(),
    };
    let session = Session {
        origin,
        to_agent: to_agent.clone(),
        to_server,
        room: Arc::new(Semaphore::new(HELD_BYTES)),
    };
    if link.is_down() {
        // With no server, the first request is still read, so that the attempt is recorded.
        drop(requests);
        tokio::select! {
            () = session.read_requests(from_agent) => {}
            _ = write_out(replies, socket) => {}
        }
        return;
    }
    let (server, stdin, stdout) = match link.launch().await {
        Ok(launched) => launched,
        Err(error) => return link.trouble(error.to_string()),
    };
    let _retirement = Retirement(link.clone(), server.clone());
    let agent_has_left = AtomicBool::new(false);

    let inward = async {
        let reading = async {
            session.read_requests(from_agent).await;
            agent_has_left.store(true, Ordering::Relaxed);
            link.run.pass().late.release(Some(&link.name), u64::MAX);
            server.orphan();
        };
        tokio::join!(reading, write_out(requests, link.run.valve.fit(stdin)));
        loop {
            tokio::time::sleep(LINGER).await;
            if scope.all().iter().all(|awaited| awaited.call.is_closed()) {
                break;
            }
        }
    };
    let outward = async {
        let relay = Relay::new(&link, scope.clone(), Framing::Lines, to_agent.clone());
        let has_spoken = read_replies(relay, stdout).await;
        if !agent_has_left.load(Ordering::Relaxed) {
            let awaited = scope.all();
            // Some servers exit on the probe for the newest protocol, and clients expect that.
            let was_probed = awaited
                .iter()
                .any(|awaited| awaited.call.tool.as_deref() == Some("server/discover"));
            if !has_spoken && !was_probed && link.outage().is_none() {
                let words = server.last_words().await;
                link.trouble(format!(
                    "`{}` ended before it answered anything {words}",
                    link.name
                ));
            }
            awaited
                .iter()
                .for_each(|awaited| awaited.call.disconnected());
        }
        to_agent.sever().await;
        std::future::pending::<()>().await;
    };
    tokio::select! {
        () = inward => {}
        () = outward => {}
        _ = write_out(replies, socket) => {}
    }
}

/// Returns whether the server wrote anything.
async fn read_replies(mut relay: Relay, mut stdout: impl AsyncRead + Unpin) -> bool {
    let mut has_spoken = false;
    while let Ok(Some(chunk)) = read_chunk(&mut stdout).await {
        has_spoken = true;
        if !relay.feed(chunk).await {
            break;
        }
    }
    relay.finish(true).await;
    has_spoken
}

impl Session {
    async fn read_requests(self, mut from: impl AsyncRead + Unpin) {
        let (mut framer, mut oversized) = (Framer::new(Framing::Lines), None);
        while let Ok(Some(mut chunk)) = read_chunk(&mut from).await {
            while let Some(frame) = framer.next(&mut chunk) {
                self.take(frame, &mut oversized).await;
            }
        }
        if let Some(frame) = framer.finish() {
            self.take(frame, &mut oversized).await;
        }
    }

    async fn take(&self, frame: Frame, oversized: &mut Option<Oversized>) {
        let link = &self.origin.link;
        let line = match frame {
            Frame::Message(line) => line,
            Frame::Part { bytes, is_last } => {
                return self.take_part(bytes, is_last, oversized).await;
            }
        };
        if !link.run.screen(&link.name, &line) {
            return;
        }
        // Requests keep their order, but one that a fault holds does not hold up the rest.
        let mut striking = Box::pin(Inbound::read(&self.origin, &line).await.strike());
        match (&mut striking).now_or_never() {
            Some(passage) => self.carry_out(passage, line).await,
            None => {
                let session = self.clone();
                let room = self
                    .room
                    .clone()
                    .acquire_many_owned(line.len().max(TASK_BYTES) as u32)
                    .await;
                link.spawn_connection(async move {
                    session.carry_out(striking.await, line).await;
                    drop(room);
                });
            }
        }
    }

    async fn carry_out(&self, mut passage: Passage, line: Bytes) {
        for (request, copy) in std::mem::take(&mut passage.copies) {
            self.send_copy(request, copy).await;
        }
        for (request, late) in std::mem::take(&mut passage.late) {
            // This keeps the server's input open, even if the agent leaves.
            let session = self.clone();
            self.origin.link.spawn_connection(async move {
                if let Some(copy) = late.arrive().await {
                    let (request, copy) = as_copy(&request, copy);
                    session.send_copy(request, copy).await;
                }
            });
        }
        let request = match passage.is_changed {
            false => Some(line),
            true if passage.members.is_empty() => None,
            true => Some(relay::frame(Framing::Lines, &passage.content(), None)),
        };
        if let Some(request) = request.filter(|_| !passage.is_disconnected) {
            let turn = self.to_server.turn().await;
            passage.is_disconnected = self.to_server.is_closed();
            if !passage.is_disconnected && passage.forwarded.iter().all(|call| call.forward()) {
                turn.send(self.for_server(request, &passage.forwarded))
                    .await;
            }
        }
        self.answer(passage).await;
    }

    async fn send_copy(&self, request: Bytes, copy: Awaited) {
        if copy.call.forward() {
            let calls = [copy.call.clone()];
            self.origin.scope.expect(copy);
            let line = relay::frame(Framing::Lines, &request, None);
            self.to_server.send(self.for_server(line, &calls)).await;
        }
    }

    /// The line itself, or a stand-in's reply to it, which its server only echoes.
    fn for_server(&self, line: Bytes, calls: &[Arc<Exchange>]) -> Bytes {
        let Some(stand_in) = &self.origin.link.stand_in else {
            return line;
        };
        let reply = super::played(stand_in, &line, calls);
        reply.map_or_else(Bytes::new, |reply| {
            relay::frame(Framing::Lines, &reply.body, None)
        })
    }

    async fn answer(&self, passage: Passage) {
        if passage.is_disconnected {
            self.to_agent.sever().await;
        } else if !passage.answers.is_empty() {
            let Passage {
                answers, is_batch, ..
            } = passage;
            let answering = relay::answer(answers, is_batch, Framing::Lines, self.to_agent.clone());
            self.origin.link.spawn_connection(answering);
        }
    }

    async fn take_part(&self, bytes: Bytes, is_last: bool, oversized: &mut Option<Oversized>) {
        let link = &self.origin.link;
        let mut request = match oversized.take() {
            Some(request) => request,
            None if !link.run.screen(&link.name, &bytes) => return,
            None => {
                let passage = Inbound::unread(&self.origin, &bytes).await.strike().await;
                let goes_on = !passage.members.is_empty()
                    && passage.forwarded.iter().all(|call| call.forward());
                let turn = if goes_on {
                    Some(self.to_server.turn().await)
                } else {
                    None
                };
                Oversized {
                    passage,
                    turn,
                    skim: Skim::default(),
                    overlap: Overlap::default(),
                }
            }
        };
        if !link.run.screen(&link.name, request.overlap.with(&bytes)) {
            return;
        }
        request.skim.feed(&bytes);
        // Some clients write the id last.
        let id = is_last
            .then(|| Message::parse(&request.skim.outline())?.id)
            .flatten();
        if let Some(id) = id {
            for call in request.passage.forwarded.iter().cloned() {
                self.origin.scope.expect(Awaited {
                    call,
                    id: id.clone(),
                    via: Via::Result,
                });
            }
            for (_, answer) in &mut request.passage.answers {
                answer.body = with_id(&answer.body, &id);
            }
        }
        if let Some(turn) = &request.turn {
            turn.send(bytes).await;
        }
        match is_last {
            true => self.answer(request.passage).await,
            false => *oversized = Some(request),
        }
    }
}
