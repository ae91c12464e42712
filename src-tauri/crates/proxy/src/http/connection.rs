//! The upstream connections that belong to one of the agent's. That is one, unless the agent
//! sends HTTP/2 streams side by side to an upstream that speaks only HTTP/1.1.

use std::sync::{Arc, Mutex};

use http::header::LOCATION;
use http::{StatusCode, Version};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;

use super::abandoned::{LatestCalls, listening};
use super::body::Body;
use super::multiplex::{Carrier, Multiplex, was_not_taken};
use super::request::credentials;
use super::{HangUp, Request, cookies, http2};
use crate::exchange::Exchange;
use crate::link::{Link, Socket};
use crate::model::ParsedRequest;
use crate::{lock, tcp};

/// For a stream that the upstream turns away unread, as it does when it retires a connection.
const TRIES: u32 = 3;

type Http1 = (SendRequest<Body>, LatestCalls);

pub struct Connection {
    pub link: Arc<Link>,
    /// The latest long request to a model, which the next is likely to repeat.
    pub last_turn: Mutex<Option<Box<ParsedRequest>>>,
    kept: Mutex<Vec<Http1>>,
    multiplex: Multiplex,
}

impl Connection {
    pub fn new(link: Arc<Link>) -> Self {
        Self {
            link,
            last_turn: Mutex::default(),
            kept: Mutex::default(),
            multiplex: Multiplex::default(),
        }
    }

    /// Forwards a request that carries `calls`, and returns the head of the reply.
    pub async fn send(
        &self,
        mut request: Request,
        calls: &[Arc<Exchange>],
    ) -> Result<http::Response<Incoming>, HangUp> {
        let (proxy_host, upgrade) = (
            std::mem::take(&mut request.proxy_host),
            request.upgrade.take(),
        );
        let response = match &self.link.stand_in {
            Some(stand_in) => {
                Box::pin(crate::stand_in::respond(
                    stand_in, &self.link, request, calls,
                ))
                .await
            }
            None if request.head.version == Version::HTTP_2 => {
                Box::pin(self.exchange_on_stream(request, &proxy_host, calls)).await
            }
            None => {
                let kept = lock(&self.kept).pop();
                self.exchange(request.into_outgoing(&self.link), kept, calls)
                    .await
            }
        };
        let Some(mut response) = response else {
            calls.iter().for_each(|call| call.disconnected());
            return Err(HangUp);
        };
        let given = credentials(response.headers());
        for call in calls.iter().filter(|_| !given.is_empty()) {
            call.edit(|call| call.credentials.extend_from_slice(&given));
        }
        if let (Some(location), Some(upstream)) = (
            response.headers_mut().get_mut(LOCATION),
            &self.link.upstream,
        ) && let Some(at_proxy) = location
            .to_str()
            .ok()
            .and_then(|address| upstream.readdress(address, &proxy_host))
        {
            *location = at_proxy.parse().map_err(|_| HangUp)?;
        }
        if let Some(upstream) = &self.link.upstream {
            let at_proxy = || upstream.origin_at_proxy(&proxy_host);
            cookies::readdress(response.headers_mut(), &upstream.url, at_proxy);
        }
        if let Some(agent) =
            upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS)
        {
            self.tunnel(agent, hyper::upgrade::on(&mut response), calls.first());
        }
        Ok(response)
    }

    async fn exchange_on_stream(
        &self,
        mut request: Request,
        proxy_host: &str,
        calls: &[Arc<Exchange>],
    ) -> Option<http::Response<Incoming>> {
        let (link, is_grpc) = (&self.link, request.is_grpc());
        let upstream = link.upstream.as_ref()?;
        // An agent that uses HTTP/2 with no TLS knows that its server speaks it.
        let is_expected = is_grpc || upstream.origin_at_proxy(proxy_host).starts_with("http:");
        let mut tries = 0;
        let socket = loop {
            let mut sender = match self.multiplex.carrier(link, is_expected).await? {
                Carrier::Http2(sender) => sender,
                Carrier::Http1(socket) => break socket,
            };
            tries += 1;
            let spare = (!request.is_open() && tries < TRIES).then(|| request.copy());
            let mut outgoing = request.into_outgoing(link);
            http2::name_authority(&mut outgoing, upstream.url.scheme())?;
            if !calls.iter().all(|call| call.forward()) {
                return None;
            }
            if !outgoing.method().is_safe() {
                calls.iter().for_each(|call| call.sent_on_stream());
            }
            match sender.try_send_request(outgoing).await {
                Ok(response) => return Some(response),
                Err(error) if was_not_taken(&error) => request = spare?,
                Err(_) => return None,
            }
            self.multiplex.forget().await;
        };
        if is_grpc {
            link.trouble(format!(
                "the agent calls `{}` by gRPC, but {} does not speak HTTP/2; correct its `url`",
                link.name, upstream.authority
            ));
            return None;
        }
        let mut request = request.into_outgoing(link);
        http2::downgrade(&mut request);
        let kept = match socket {
            Some(socket) => Some(self.open(socket).await?),
            None => self.take_idle(),
        };
        self.exchange(request, kept, calls).await
    }

    /// One that is still carrying another stream's reply would keep this one waiting.
    fn take_idle(&self) -> Option<Http1> {
        let mut kept = lock(&self.kept);
        kept.retain(|(upstream, _)| !upstream.is_closed());
        let idle = kept.iter().position(|(upstream, _)| upstream.is_ready())?;
        Some(kept.swap_remove(idle))
    }

    async fn exchange(
        &self,
        mut request: http::Request<Body>,
        mut kept: Option<Http1>,
        calls: &[Arc<Exchange>],
    ) -> Option<http::Response<Incoming>> {
        loop {
            let is_fresh = kept.is_none();
            let (mut upstream, latest_calls) = match kept.take() {
                Some(upstream) => upstream,
                None => Box::pin(self.connect()).await?,
            };
            if upstream.ready().await.is_err() && !is_fresh {
                continue;
            }
            if !calls.iter().all(|call| call.forward()) {
                return None;
            }
            // A read that nobody waits for changes nothing, and may never end.
            let is_work = !request.method().is_safe();
            let sent = calls
                .iter()
                .filter(|_| is_work)
                .filter_map(|call| call.sent());
            let sent = sent.collect();
            *lock(&latest_calls) = sent;
            match upstream.try_send_request(request).await {
                Ok(response) => {
                    lock(&self.kept).push((upstream, latest_calls));
                    return Some(response);
                }
                // Only a request of which no byte was written is tried again.
                Err(mut error) => request = error.take_message().filter(|_| !is_fresh)?,
            }
        }
    }

    async fn connect(&self) -> Option<Http1> {
        self.open(self.link.connect().await?).await
    }

    async fn open(&self, socket: Socket) -> Option<Http1> {
        let calls = LatestCalls::default();
        let socket = TokioIo::new(listening(socket, self.link.clone(), calls.clone()));
        let (sender, driver) = Builder::new()
            .preserve_header_case(true)
            .handshake(socket)
            .await
            .ok()?;
        self.link.spawn_connection(async move {
            if let Err(error) = driver.with_upgrades().await {
                tracing::trace!(%error, "a connection to an upstream ended");
            }
        });
        Some((sender, calls))
    }

    fn tunnel(&self, agent: OnUpgrade, upstream: OnUpgrade, call: Option<&Arc<Exchange>>) {
        let (link, tool) = (self.link.clone(), call.and_then(|call| call.tool.clone()));
        self.link.spawn_connection(async move {
            if let Ok((agent, upstream)) = tokio::try_join!(agent, upstream) {
                tcp::tunnel(&link, tool, TokioIo::new(agent), TokioIo::new(upstream)).await;
            }
        });
    }
}
