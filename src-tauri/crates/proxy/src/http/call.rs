//! A call that is one request and one reply: plain HTTP, gRPC, A2A or a model API.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::drill::{Moment, Protocol};
use drillbook_core::run::{BlindSpotKind, CallRole, ModelExchange};
use http::{HeaderMap, Method, StatusCode};
use hyper::body::Incoming;

use super::body::{self, Collected};
use super::signature::BrokenSignature;
use super::{Connection, HangUp, Request, Response, respond, tap};
use crate::a2a::{self, card};
use crate::exchange::{Attempt, Exchange, Fate};
use crate::form::{Form, Reply};
use crate::grpc;
use crate::lock;
use crate::model::{Asked, Endpoint, ModelForm, ParsedRequest, providers};
use crate::wire::{Decoder, Framing, json, text};

/// A plain HTTP or gRPC stream may never end, so a fault acts on what has come by this time.
const PATIENCE: Duration = Duration::from_secs(2);

pub async fn handle(connection: &Connection, mut request: Request) -> Result<Response, HangUp> {
    let sent = request.raw.clone();
    let call = admit(connection, &mut request).await;
    let calls = std::slice::from_ref(&call);
    match call.before(&mut Bytes::new()).await {
        Fate::Pass => {}
        step => return Box::pin(withhold(connection, request, call, step)).await,
    }
    if let Some(copy) = call.copy() {
        Box::pin(send_copy(connection, request.copy(), copy)).await;
    }
    let signature = BrokenSignature::of(&request, &sent);
    let card_host = card::is_asked_for(&call.form).then(|| request.proxy_host.clone());
    let response = connection.send(request, calls).await?;
    let (link, status) = (&call.link, response.status());
    if let Some(why) =
        signature.and_then(|broken| broken.explain(&link.name, status, response.headers()))
    {
        link.trouble(why);
    }
    // A whole reply may ask for a forbidden tool, which shows only once all of it is read.
    let is_whole = matches!(&call.form, Form::Model(form) if !form.is_stream);
    if call.holds_reply() || card_host.is_some() || (is_whole && call.link.blocks_calls()) {
        return Box::pin(hold(call, response, card_host)).await;
    }
    let (head, body) = response.into_parts();
    Ok(tap::watch(call, head, Collected::unread(body)))
}

/// Answers a request that a fault keeps from the tool, or delivers only later.
async fn withhold(
    connection: &Connection,
    request: Request,
    call: Arc<Exchange>,
    step: Fate,
) -> Result<Response, HangUp> {
    if let Some(late) = call.take_late() {
        let (own, request) = (Connection::new(call.link.clone()), request.copy());
        call.link.run.spawn(async move {
            if let Some(copy) = late.arrive().await {
                send_copy(&own, request, copy).await;
            }
        });
    }
    request.discard().await;
    respond::instead(&connection.link, &[call], step).await
}

async fn admit(connection: &Connection, request: &mut Request) -> Arc<Exchange> {
    let link = &connection.link;
    if request.is_grpc() {
        return Box::pin(grpc::admit(link, request)).await;
    }
    let (protocol, method, path) = (
        link.dependency.protocol,
        &request.head.method,
        request.path(),
    );
    let query = request.head.uri.query().map(str::to_owned);
    let (shown, query) = match request.content.as_ref().unwrap_or(&request.raw) {
        body if body.is_empty() => (query.unwrap_or_default(), None),
        body => (text(body), query),
    };
    let mut attempt = Attempt {
        tool: link.routes.tool(method, path),
        route: Some(format!("{method} {path}")),
        request: shown,
        query,
        headers: request.kept_headers(link),
        credentials: request.credentials(),
        is_sdk_retry: request
            .header("x-stainless-retry-count")
            .is_some_and(|count| count != "0"),
        is_unread: request.content.is_none(),
        ..Attempt::default()
    };
    if protocol == Protocol::A2a {
        let form = a2a::recognise(request, &mut attempt).map_or(Form::Http(protocol), Form::A2a);
        return Exchange::admit(link, form, attempt).await;
    }
    if !protocol.is_model() {
        return Exchange::admit(link, Form::Http(protocol), attempt).await;
    }

    // What a model says over a WebSocket is not read.
    attempt.is_unread |= request.upgrade.is_some();
    let known = providers::at(protocol, method, path).filter(|_| request.upgrade.is_none());
    let is_plumbing = match known {
        Some((_, endpoint)) => matches!(endpoint, Endpoint::Plumbing | Endpoint::Poll),
        None => {
            matches!(*method, Method::GET | Method::HEAD | Method::OPTIONS) && !attempt.is_unread
        }
    };
    attempt.role = CallRole::Model;
    if is_plumbing {
        (attempt.role, attempt.tool) = (CallRole::Plumbing, attempt.route.clone());
    }
    attempt.is_opaque = known.is_none() && !is_plumbing && *method != Method::DELETE;
    let api = match known {
        Some((api, Endpoint::Generate)) => {
            let query = request.head.uri.query().unwrap_or_default();
            api.variant(path, query).unwrap_or(api)
        }
        Some((api, Endpoint::Poll)) => {
            let form = ModelForm {
                is_poll: true,
                ..ModelForm::of(api, path, &Default::default())
            };
            attempt.model = Some(ModelExchange::default());
            return Exchange::admit(link, Form::Model(form), attempt).await;
        }
        _ => return Exchange::admit(link, Form::Http(protocol), attempt).await,
    };
    let earlier = lock(&connection.last_turn).take().map(|earlier| *earlier);
    let mut parsed = ParsedRequest::of(request.content.as_ref().unwrap_or(&request.raw), earlier);
    let body = &mut parsed.body;
    let mut asked = Asked::default();
    api.read_request(body, &mut asked);
    attempt.unseen = asked.unseen;
    attempt.model = Some(ModelExchange {
        prompts: asked.prompts,
        ..ModelExchange::default()
    });
    let form = Form::Model(ModelForm::of(api, path, body));
    let pass = link.run.pass();
    pass.functions.open_answered(&pass, link, &asked.results);
    let call = Exchange::admit(link, form, attempt).await;
    let functions = &call.pass.functions;
    if !functions.carry(&call, api, body, asked.results).await {
        *lock(&connection.last_turn) = parsed.is_worth_keeping().then(|| parsed.into());
    } else if let Some(original) = &request.content {
        let rewritten = json::rewrite(&text(original), body);
        call.rewritten_as(Some(rewritten.clone()));
        request.rewrite(rewritten.into());
    }
    call
}

/// The copy goes first, so the agent gets what the tool makes of a repeat.
async fn send_copy(connection: &Connection, request: Request, copy: Arc<Exchange>) {
    let Ok(response) = connection.send(request, std::slice::from_ref(&copy)).await else {
        return;
    };
    let (head, body) = response.into_parts();
    if let Ok(collected) = body::collect(body, Some(PATIENCE)).await {
        let body = Decoder::of(&head.headers).feed(&collected.bytes);
        if body.is_none() {
            copy.note(BlindSpotKind::UnreadReply);
        }
        copy.observe(copy.form.read(&Reply {
            status: head.status,
            headers: with_status(head.headers, collected.trailers.as_deref()),
            body: body.unwrap_or_default(),
        }));
    }
}

/// Reads the whole reply, so that a fault can act on it, or a card be led to `card_host`.
async fn hold(
    call: Arc<Exchange>,
    response: http::Response<Incoming>,
    card_host: Option<String>,
) -> Result<Response, HangUp> {
    let (head, body) = response.into_parts();
    let mut decoder = Decoder::of(&head.headers);
    let may_be_endless = match call.form {
        Form::Http(_) => Framing::of(&head.headers) != Framing::Whole && decoder.is_identity(),
        Form::Grpc(_) => true,
        _ => false,
    };
    let collecting = body::collect(body, may_be_endless.then_some(PATIENCE));
    let Some(Ok(mut collected)) = call.pass.over.run_until_cancelled(collecting).await else {
        call.disconnected();
        return Err(HangUp);
    };
    let trailers = collected.trailers.take();
    let headers = with_status(head.headers.clone(), trailers.as_deref());
    let passed = |response: Response| Ok(response.map(|body| body::followed_by(body, trailers)));
    let Some(body) = decoder
        .feed(&collected.bytes)
        .filter(|_| !collected.is_oversized())
    else {
        return passed(tap::watch(call, head, collected));
    };
    let reply = Reply {
        status: head.status,
        headers,
        body,
    };
    let card = card_host.and_then(|host| card::lead_back(&call, &reply, &host));
    let (is_untouched, reply) = (card.is_none(), card.unwrap_or(reply));
    // What comes after this is passed on unread.
    if collected.rest.is_some() {
        call.note(BlindSpotKind::UnreadReply);
    }
    let calls = std::slice::from_ref(&call);
    match call.after(&reply).await {
        Fate::Pass
            if head.status == StatusCode::SWITCHING_PROTOCOLS
                || (is_untouched
                    && collected.rest.is_none()
                    && !call.strikes_at(Moment::MidReply)) =>
        {
            call.delivered();
            passed(Response::from_parts(head, body::whole(collected.bytes)))
        }
        Fate::Pass => passed(respond::with(&call.link, calls, reply, collected.rest)),
        step => respond::instead(&call.link, calls, step).await,
    }
}

/// A reply that is read whole has its gRPC status among its headers.
fn with_status(mut headers: HeaderMap, trailers: Option<&HeaderMap>) -> HeaderMap {
    if let Some(trailers) = trailers.filter(|_| grpc::is_named_in(&headers)) {
        grpc::copy_status(trailers, &mut headers);
    }
    headers
}
