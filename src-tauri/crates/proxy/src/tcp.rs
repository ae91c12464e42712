//! Raw TCP. A call is a connection, or the part of a pooled one that falls in a pass.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::{Bytes, BytesMut};
use drillbook_core::drill::{Moment, Protocol};
use drillbook_core::run::{BlindSpotKind, CallRole, Did, Got};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::control::Valved;
use crate::exchange::{Attempt, Exchange, Fate};
use crate::form::{Form, Reply};
use crate::link::Link;
use crate::lock;
use crate::outlet::{Outlet, write_out};
use crate::wire::{Overlap, text};

const CHUNK_BYTES: usize = 16 * 1024;
/// How much of each direction the record keeps.
const KEPT_BYTES: usize = 4 * 1024;

struct Conversation {
    link: Arc<Link>,
    call: Mutex<Arc<Exchange>>,
    /// A server's greeting is not the reply to anything.
    has_agent_spoken: AtomicBool,
}

pub async fn read_chunk(from: &mut (impl AsyncRead + Unpin)) -> std::io::Result<Option<Bytes>> {
    let mut buffer = BytesMut::with_capacity(CHUNK_BYTES);
    Ok((from.read_buf(&mut buffer).await? > 0).then(|| buffer.freeze()))
}

pub async fn serve(link: Arc<Link>, socket: Valved<TcpStream>) {
    let (mut from_agent, to_agent) = tokio::io::split(socket);
    let call = Exchange::admit(&link, Form::Tcp, Attempt::default()).await;
    if !may_go_on(&call, call.before(&mut Bytes::new()).await, &mut from_agent).await {
        return;
    }
    let Some(upstream) = link.connect().await.filter(|_| call.forward()) else {
        return call.disconnected();
    };
    let (from_upstream, to_upstream) = tokio::io::split(upstream);
    let conversation = Conversation {
        link,
        call: Mutex::new(call),
        has_agent_spoken: AtomicBool::new(false),
    };
    let (outlet, pieces) = Outlet::new();
    let requests = async {
        // An agent that has finished sending may still be listening.
        if conversation
            .requests(from_agent, to_upstream)
            .await
            .is_some()
        {
            std::future::pending::<()>().await;
        }
    };
    let replies = async {
        tokio::join!(
            conversation.replies(from_upstream, outlet),
            write_out(pieces, to_agent)
        )
    };
    tokio::select! {
        () = requests => {}
        _ = replies => {}
    }
}

async fn may_go_on(call: &Exchange, step: Fate, from_agent: &mut (impl AsyncRead + Unpin)) -> bool {
    if matches!(step, Fate::Silence) {
        let mut nowhere = tokio::io::sink();
        call.pass
            .over
            .run_until_cancelled(tokio::io::copy(from_agent, &mut nowhere))
            .await;
    }
    matches!(step, Fate::Pass)
}

fn keep(kept: &mut String, chunk: &[u8]) {
    kept.push_str(&text(
        &chunk[..chunk.len().min(KEPT_BYTES.saturating_sub(kept.len()))],
    ));
}

impl Conversation {
    fn call(&self) -> Arc<Exchange> {
        lock(&self.call).clone()
    }

    async fn requests(
        &self,
        mut from: impl AsyncRead + Unpin,
        mut to: impl AsyncWrite + Unpin,
    ) -> Option<()> {
        let mut overlap = Overlap::default();
        while let Some(mut chunk) = read_chunk(&mut from).await.ok()? {
            if !self.link.run.screen(&self.link.name, overlap.with(&chunk)) {
                return None;
            }
            if !Arc::ptr_eq(&self.call().pass, &self.link.run.pass()) {
                let call = Exchange::admit(&self.link, Form::Tcp, Attempt::default()).await;
                *lock(&self.call) = call;
            }
            let call = self.call();
            call.edit(|call| keep(&mut call.request, &chunk));
            call.arm_again(&text(&chunk));
            let step = call.before(&mut chunk).await;
            if !may_go_on(&call, step, &mut from).await || !call.forward() {
                return None;
            }
            call.note(BlindSpotKind::RawBytes);
            self.has_agent_spoken.store(true, Ordering::Relaxed);
            to.write_all(&chunk).await.ok()?;
        }
        to.shutdown().await.ok()
    }

    async fn replies(&self, mut from: impl AsyncRead + Unpin, outlet: Outlet) -> Option<()> {
        loop {
            let chunk = read_chunk(&mut from).await;
            let call = self.call();
            let (Ok(chunk), true) = (chunk, self.link.lets_stream_flow().await) else {
                call.disconnected();
                return None;
            };
            let chunk = chunk?;
            let is_reply = self.has_agent_spoken.load(Ordering::Relaxed);
            if is_reply && call.strikes_at(Moment::AfterExecution) {
                match call.after(&Reply::bare(chunk.clone())).await {
                    Fate::Pass => {}
                    // What follows a damaged reply would make no sense, so it is the last.
                    Fate::Answer(reply) => {
                        return call.deliver(reply.body, &outlet).await.then_some(());
                    }
                    Fate::Silence => {
                        call.edit(|call| call.got = Got::Nothing);
                        call.keep_silent(&outlet).await;
                        return None;
                    }
                    Fate::Disconnect => return None,
                }
            } else {
                call.edit(|call| {
                    call.did = Did::Succeeded;
                    keep(&mut call.reply, &chunk);
                });
            }
            let turn = outlet.turn().await;
            let rest = call.strike_midway(chunk, &turn, &outlet).await?;
            let last = call.send_all_but_last(rest, &turn, &outlet).await?;
            call.edit(|call| call.got = Got::Same);
            turn.send(last).await.then_some(())?;
        }
    }
}

/// Joins the two ends of an upgraded HTTP connection. Its call is in the pass in which it opened,
/// and it is a call again in each later pass in which the agent sends on it.
pub async fn tunnel(
    link: &Arc<Link>,
    tool: Option<String>,
    agent: impl AsyncRead + AsyncWrite,
    upstream: impl AsyncRead + AsyncWrite,
) {
    async fn pipe(
        link: &Link,
        mut from: impl AsyncRead + Unpin,
        mut to: impl AsyncWrite + Unpin,
        mut may_send: impl FnMut() -> bool,
    ) -> std::io::Result<()> {
        while let Some(chunk) = read_chunk(&mut from).await? {
            if !link.lets_stream_flow().await || !may_send() {
                return Err(std::io::ErrorKind::ConnectionAborted.into());
            }
            to.write_all(&chunk).await?;
            to.flush().await?;
        }
        to.shutdown().await
    }
    let mut last_pass = link.run.pass();
    let record_in_new_pass = || {
        let pass = link.run.pass();
        if Arc::ptr_eq(&pass, &std::mem::replace(&mut last_pass, pass.clone())) {
            return true;
        }
        let mut attempt = Attempt {
            tool: tool.clone(),
            ..Attempt::default()
        };
        attempt.unseen.insert(BlindSpotKind::RawBytes);
        if link.dependency.protocol != Protocol::Http {
            attempt
                .unseen
                .extend([BlindSpotKind::UnreadRequest, BlindSpotKind::UnreadReply]);
        }
        if link.dependency.protocol.is_model() {
            attempt.role = CallRole::Model;
        }
        // No fault can act on it here, so none may count it.
        attempt.has_run = Some(Did::NotForwarded);
        let call = Exchange::admit_to(&pass, link, Form::Tcp, attempt);
        call.edit(|call| call.got = Got::Same);
        !pass.is_canary && call.forward()
    };
    let (from_agent, to_agent) = tokio::io::split(agent);
    let (from_upstream, to_upstream) = tokio::io::split(upstream);
    tokio::try_join!(
        pipe(link, from_agent, to_upstream, record_in_new_pass),
        pipe(link, from_upstream, to_agent, || true)
    )
    .ok();
}
