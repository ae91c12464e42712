//! A call that is one request and one reply: plain HTTP, or a model API.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::drill::Moment;
use drillbook_core::limits::BODY_BYTES;
use drillbook_core::run::{CallRole, ModelExchange};
use http::{Method, StatusCode};
use hyper::body::Incoming;
use serde_json::Value;

use super::body::{self, Collected};
use super::{Connection, HangUp, Request, Response, respond, tap};
use crate::exchange::{Attempt, Exchange, Step};
use crate::form::{Form, Reply};
use crate::link::Link;
use crate::model::{Api, ModelForm};
use crate::wire::{Decoder, Framing, text};

/// A plain HTTP stream may never end, so a fault acts on what has come by this time.
const PATIENCE: Duration = Duration::from_secs(2);

pub async fn handle(connection: &Connection, mut request: Request) -> Result<Response, HangUp> {
    let call = admit(&connection.link, &mut request).await;
    let calls = std::slice::from_ref(&call);
    match call.before(&mut Bytes::new()).await {
        Step::Pass => {}
        step => {
            request.discard().await;
            return respond::instead(&connection.link, calls, step).await;
        }
    }
    if let Some(copy) = call.copy() {
        Box::pin(send_copy(connection, request.copy(), copy)).await;
    }
    let response = connection.send(request, calls).await?;
    // A whole reply may ask for a forbidden tool, which shows only once all of it is read.
    let is_whole = matches!(&call.form, Form::Model(form) if !form.is_stream);
    if call.holds_reply() || (is_whole && call.link.blocks_calls()) {
        return Box::pin(hold(call, response)).await;
    }
    let (head, body) = response.into_parts();
    Ok(tap::watch(
        call,
        head,
        Collected {
            bytes: Bytes::new(),
            rest: Some(body),
        },
    ))
}

async fn admit(link: &Arc<Link>, request: &mut Request) -> Arc<Exchange> {
    let (protocol, method, path) = (
        link.dependency.protocol,
        &request.head.method,
        request.path(),
    );
    let shown = request.content.as_ref().unwrap_or(&request.raw);
    let mut attempt = Attempt {
        tool: link.routes.tool(method, path),
        route: Some(format!("{method} {path}")),
        request: match &request.content {
            Some(content) if content.is_empty() => {
                request.head.uri.query().unwrap_or_default().into()
            }
            Some(content) => text(content),
            None => text(&shown[..shown.len().min(BODY_BYTES)]),
        },
        is_sdk_retry: request
            .header("x-stainless-retry-count")
            .is_some_and(|count| count != "0"),
        is_unread: request.content.is_none(),
        ..Attempt::default()
    };
    if !protocol.is_model() {
        return Exchange::admit(link, Form::Http(protocol), attempt).await;
    }

    // What a model says over a WebSocket is not read.
    attempt.is_unread |= request.upgrade.is_some();
    let is_listing = matches!(*method, Method::GET | Method::HEAD | Method::OPTIONS);
    if (is_listing && !attempt.is_unread) || path.ends_with("/count_tokens") {
        (attempt.role, attempt.tool) = (CallRole::Plumbing, attempt.route.clone());
        return Exchange::admit(link, Form::Http(protocol), attempt).await;
    }
    attempt.role = CallRole::Model;
    let Some(api) = Api::at(protocol, path) else {
        return Exchange::admit(link, Form::Http(protocol), attempt).await;
    };
    let json: Value = serde_json::from_str(&attempt.request).unwrap_or_default();
    let asked = api.dialect().read_request(&json);
    attempt.model = Some(ModelExchange {
        prompts: asked.prompts,
        ..ModelExchange::default()
    });
    let call = Exchange::admit(link, Form::Model(ModelForm::of(api, &json)), attempt).await;
    if !asked.results.is_empty()
        && let Some(faulted) = call
            .pass
            .in_process
            .carry(&call, api, json, asked.results)
            .await
    {
        request.rewrite(faulted);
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
        let body = Decoder::of(&head.headers)
            .feed(&collected.bytes)
            .unwrap_or_default();
        copy.observe(copy.form.read(&Reply {
            status: head.status,
            headers: head.headers,
            body,
        }));
    }
}

/// Reads the whole reply, so that a fault can act on it.
async fn hold(call: Arc<Exchange>, response: http::Response<Incoming>) -> Result<Response, HangUp> {
    let (head, body) = response.into_parts();
    let mut decoder = Decoder::of(&head.headers);
    let may_be_endless = matches!(call.form, Form::Http(_))
        && Framing::of(&head.headers) != Framing::Whole
        && decoder.is_identity();
    let collecting = body::collect(body, may_be_endless.then_some(PATIENCE));
    let Some(Ok(collected)) = call.pass.over.run_until_cancelled(collecting).await else {
        call.disconnected();
        return Err(HangUp);
    };
    let Some(body) = decoder
        .feed(&collected.bytes)
        .filter(|_| !collected.is_oversized())
    else {
        return Ok(tap::watch(call, head, collected));
    };
    let reply = Reply {
        status: head.status,
        headers: head.headers.clone(),
        body,
    };
    let calls = std::slice::from_ref(&call);
    match call.after(&reply).await {
        Step::Pass
            if head.status == StatusCode::SWITCHING_PROTOCOLS
                || (collected.rest.is_none() && !call.strikes_at(Moment::MidReply)) =>
        {
            call.delivered();
            Ok(Response::from_parts(head, body::whole(collected.bytes)))
        }
        Step::Pass => Ok(respond::with(&call.link, calls, reply, collected.rest)),
        step => respond::instead(&call.link, calls, step).await,
    }
}
