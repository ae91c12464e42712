//! MCP over Streamable HTTP, and over the legacy transport of a stream and an endpoint.

use std::sync::Arc;

use bytes::Bytes;
use drillbook_core::drill::Moment;
use http::response::Parts;
use http::{HeaderMap, Method, StatusCode};
use hyper::body::Incoming;

use super::form::{McpForm, session_not_found};
use super::inbound::{Inbound, Origin, Passage, as_copy};
use super::outbound::{Outbound, answer_by_status};
use super::relay::{self, Relay};
use super::scope::{Awaited, Scope};
use crate::exchange::{Exchange, Fate};
use crate::form::Reply;
use crate::http::body::{self, Collected, next_chunk};
use crate::http::{Connection, HangUp, Request, Response, respond};
use crate::link::Link;
use crate::lock;
use crate::outlet::{Outlet, write_out};
use crate::wire::{Decoder, Framing};

pub async fn handle(connection: &Connection, mut request: Request) -> Result<Response, HangUp> {
    let link = &connection.link;
    link.mcp.sign_in.see_request(&request);
    let session_id = request.header("mcp-session-id").map(str::to_owned);
    let endpoint = request
        .head
        .uri
        .path_and_query()
        .map_or("", |target| target.as_str());
    let session = link.mcp.known_session(endpoint);
    let session = session.or_else(|| Some(link.mcp.session(session_id.as_ref()?)));
    let legacy = session
        .as_ref()
        .and_then(|session| lock(&session.legacy_stream).clone());
    let is_post = request.head.method == Method::POST;
    let origin = Origin {
        link: link.clone(),
        scope: match &session {
            Some(session) if legacy.is_some() || !is_post => session.clone(),
            _ => Scope::of_post(session.clone()),
        },
        is_http: true,
        headers: request.kept_headers(link),
        credentials: request.credentials(),
        session: session.as_ref().map(|session| session.loss.clone()),
    };
    // A token request to the server's own authorization endpoint is no MCP message.
    let is_form = request
        .header("content-type")
        .is_some_and(|kind| kind.contains("form-urlencoded"))
        && !request.raw.contains(&b'{');
    let inbound = match &request.content {
        Some(_) if request.upgrade.is_some() => Inbound::unread(&origin, &Bytes::new()).await,
        Some(_) if is_form => Inbound::read(&origin, &Bytes::new()).await,
        Some(content) => Inbound::read(&origin, content).await,
        None => Inbound::unread(&origin, &request.raw).await,
    };
    if origin
        .session
        .as_ref()
        .is_some_and(|session| session.is_lost())
    {
        let form = McpForm {
            is_http: true,
            ..McpForm::default()
        };
        let reply = form.fail(&session_not_found());
        return Ok(respond::with(link, &inbound.refuse(&reply), reply, None));
    }

    let mut passage = inbound.strike().await;
    for (content, late) in std::mem::take(&mut passage.late) {
        let (own, mut request) = (Connection::new(link.clone()), request.copy());
        let scope = match legacy {
            Some(_) => origin.scope.clone(),
            None => Scope::of_post(None),
        };
        link.run.spawn(async move {
            if let Some(copy) = late.arrive().await {
                let (content, copy) = as_copy(&content, copy);
                request.rewrite(content);
                send_copy(&own, request, scope, copy).await;
            }
        });
    }
    // The server would turn away a request that came after its session's end.
    if request.head.method == Method::DELETE {
        link.run.pass().late.see_through(&link.name).await;
    }
    if passage.members.is_empty() && passage.is_changed || passage.is_disconnected {
        request.discard().await;
        return withhold(link, passage, legacy).await;
    }
    for (content, copy) in std::mem::take(&mut passage.copies) {
        let mut request = request.copy();
        request.rewrite(content);
        let scope = if legacy.is_some() {
            origin.scope.clone()
        } else {
            Scope::of_post(None)
        };
        send_copy(connection, request, scope, copy).await;
    }
    if passage.is_changed {
        request.rewrite(passage.content());
    }
    let (proxy_host, method) = (request.proxy_host.clone(), request.head.method.clone());
    let (head, body) = connection
        .send(request, &passage.forwarded)
        .await?
        .into_parts();
    link.mcp.sign_in.see_reply(link, &proxy_host, &head);
    if let Some(id) = session_id.filter(|_| method == Method::DELETE && head.status.is_success()) {
        link.mcp.end_session(&id);
    }

    let is_partly_held = !passage.answers.is_empty() || !passage.silenced.is_empty();
    if let Some(stream) = legacy {
        link.spawn_connection(relay::answer(
            passage.answers,
            true,
            Framing::Events,
            stream,
        ));
    } else if is_partly_held && head.status.is_success() {
        return Ok(merge(origin, passage, head, body));
    }
    if Framing::of(&head.headers) == Framing::Events {
        let body = Collected::unread(body);
        return Ok(stream(origin, head, body, (!is_post).then_some(proxy_host)));
    }
    whole(origin, &passage.forwarded, head, body).await
}

/// Answers a request of which nothing is forwarded.
async fn withhold(
    link: &Link,
    passage: Passage,
    legacy: Option<Outlet>,
) -> Result<Response, HangUp> {
    let Passage {
        mut answers,
        silenced,
        is_batch,
        is_disconnected,
        ..
    } = passage;
    let is_status =
        (answers.iter()).any(|(call, reply)| !reply.status.is_success() || call.is_raw());
    match legacy {
        Some(stream) if is_disconnected => stream.sever().await,
        _ if is_disconnected => {}
        Some(stream) if !is_status && link.outage().is_none() => {
            link.spawn_connection(relay::answer(answers, is_batch, Framing::Events, stream));
            return Ok(respond::response(
                StatusCode::ACCEPTED,
                HeaderMap::new(),
                body::whole(Bytes::new()),
            ));
        }
        _ if answers.is_empty() => return respond::instead(link, &silenced, Fate::Silence).await,
        _ => {
            answers.sort_by_key(|(_, reply)| reply.status.is_success());
            let bodies: Vec<_> = answers
                .iter()
                .map(|(_, reply)| reply.body.clone())
                .collect();
            let reply = answers[0]
                .1
                .with_body(super::message::join(&bodies, is_batch));
            let calls: Vec<_> = answers.into_iter().map(|(call, _)| call).collect();
            return Ok(respond::with(link, &calls, reply, None));
        }
    }
    Err(HangUp)
}

async fn send_copy(connection: &Connection, request: Request, scope: Arc<Scope>, copy: Awaited) {
    let calls = [copy.call.clone()];
    scope.expect(copy);
    if let Ok(response) = connection.send(request, &calls).await {
        let (head, body) = response.into_parts();
        let relay = Relay::new(
            &connection.link,
            scope,
            Framing::of(&head.headers),
            nowhere(&connection.link),
        );
        let body = Collected::unread(body);
        pump(relay, Decoder::of(&head.headers), body, None).await;
    }
}

/// A reply that is one JSON message or batch, or is no message at all.
async fn whole(
    origin: Origin,
    forwarded: &[Arc<Exchange>],
    mut head: Parts,
    body: Incoming,
) -> Result<Response, HangUp> {
    let (link, collected) = (&origin.link, body::collect(body, None).await);
    let (Ok(collected), true) = (collected, link.lets_stream_flow().await) else {
        return respond::instead(link, forwarded, Fate::Disconnect).await;
    };
    let content = Decoder::of(&head.headers).feed(&collected.bytes);
    let Some(content) = content.filter(|_| !collected.is_oversized()) else {
        return Ok(stream(origin, head, collected, None));
    };
    let outbound = Outbound::read(&origin.scope, &content);
    let reply = Reply {
        status: head.status,
        headers: std::mem::take(&mut head.headers),
        body: content,
    };
    let untouched = |reply: Reply, mut head: Parts| {
        head.headers = reply.headers;
        Response::from_parts(head, body::whole(collected.bytes))
    };
    if outbound.is_plain() {
        outbound.pass(&reply);
        let is_legacy = lock(&origin.scope.legacy_stream).is_some();
        if head.status != StatusCode::ACCEPTED && !(is_legacy && head.status.is_success()) {
            answer_by_status(&origin.scope, forwarded, &reply);
        }
        return Ok(untouched(reply, head));
    }
    let (step, calls) = outbound.strike(&reply).await;
    // The calls must not end with their POST's scope, before they are delivered.
    origin.scope.hand_over(&calls);
    match step {
        Fate::Pass if !calls.iter().any(|call| call.strikes_at(Moment::MidReply)) => {
            calls.iter().for_each(|call| call.delivered());
            Ok(untouched(reply, head))
        }
        Fate::Pass => Ok(respond::with(link, &calls, reply, None)),
        step => respond::instead(link, &calls, step).await,
    }
}

/// A reply that is relayed as it comes. `proxy_host` is given for a stream that a GET opened.
fn stream(
    origin: Origin,
    mut head: Parts,
    body: Collected,
    proxy_host: Option<String>,
) -> Response {
    let (link, (outlet, pieces)) = (&origin.link, Outlet::new());
    let (framing, decoder) = (Framing::of(&head.headers), Decoder::of(&head.headers));
    let may_change = framing == Framing::Events
        && (proxy_host.is_some()
            || origin
                .scope
                .all()
                .iter()
                .any(|awaited| awaited.call.holds_reply()));
    if may_change {
        respond::forget_encoding(&mut head.headers);
    }
    // Compressed bytes go on as they came, and a decoded copy is relayed to nobody.
    let (relayed, verbatim) = match may_change || decoder.is_identity() {
        true => (outlet, None),
        false => (nowhere(link), Some(outlet)),
    };
    let mut relay = Relay::new(link, origin.scope.clone(), framing, relayed);
    (relay.is_for_one_post, relay.proxy_host) = (proxy_host.is_none(), proxy_host);
    link.spawn_connection(pump(relay, decoder, body, verbatim));
    Response::from_parts(head, body::from_pieces(pieces))
}

/// A batch of which faults have answered or held some members. Only a stream can carry the rest
/// of the replies without them.
fn merge(origin: Origin, passage: Passage, head: Parts, body: Incoming) -> Response {
    let (outlet, pieces) = Outlet::new();
    let (framing, decoder) = (Framing::of(&head.headers), Decoder::of(&head.headers));
    let relay = Relay::new(
        &origin.link,
        origin.scope.clone(),
        Framing::Events,
        outlet.clone(),
    );
    origin.link.clone().spawn_connection(async move {
        relay::answer(passage.answers, true, Framing::Events, outlet.clone()).await;
        if framing == Framing::Events {
            pump(relay, decoder, Collected::unread(body), None).await;
        } else if let Ok(collected) = body::collect(body, None).await {
            let content = { decoder }
                .feed(&collected.bytes)
                .filter(|content| !content.is_empty());
            let bytes = content
                .map(|content| relay::frame(Framing::Events, &content, None))
                .unwrap_or_default();
            pump(relay, Decoder::Identity, Collected::whole(bytes), None).await;
        }
        if let Some(call) = passage.silenced.first() {
            call.keep_silent(&outlet).await;
        }
        drop(origin);
    });
    let Reply {
        status, headers, ..
    } = Reply::events(Bytes::new());
    respond::response(status, headers, body::from_pieces(pieces))
}

async fn pump(mut relay: Relay, mut decoder: Decoder, body: Collected, verbatim: Option<Outlet>) {
    let agent = verbatim.clone().unwrap_or_else(|| relay.outlet.clone());
    let (mut chunk, mut rest) = (body.bytes, body.rest);
    let is_clean = loop {
        let flows = match decoder.feed(&chunk) {
            Some(decoded) => relay.feed(decoded).await,
            None => {
                relay.skip();
                verbatim.is_some()
            }
        };
        if let Some(verbatim) = verbatim.as_ref().filter(|_| flows) {
            verbatim.send(chunk).await;
        }
        let Some(rest) = rest.as_mut().filter(|_| flows) else {
            break flows;
        };
        chunk = tokio::select! {
            biased;
            next = next_chunk(rest) => match next {
                Ok(Some(chunk)) => chunk,
                ending => break ending.is_ok(),
            },
            () = agent.closed() => return,
        };
    };
    relay.finish(is_clean).await;
    if !is_clean {
        agent.sever().await;
    }
}

fn nowhere(link: &Link) -> Outlet {
    let (outlet, pieces) = Outlet::new();
    link.run.spawn(async move {
        write_out(pieces, tokio::io::sink()).await;
    });
    outlet
}
