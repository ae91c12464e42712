//! The upstream connection that belongs to one of the agent's.

use std::sync::{Arc, Mutex};

use http::StatusCode;
use http::header::LOCATION;
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;

use super::abandoned::{LatestCalls, ListeningSocket};
use super::body::Body;
use super::{HangUp, Request, cookies};
use crate::exchange::Exchange;
use crate::link::Link;
use crate::{lock, tcp};

pub struct Connection {
    pub link: Arc<Link>,
    upstream: Mutex<Option<(SendRequest<Body>, LatestCalls)>>,
}

impl Connection {
    pub fn new(link: Arc<Link>) -> Self {
        Self {
            link,
            upstream: Mutex::default(),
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
            None => {
                self.exchange(request.into_outgoing(&self.link), calls)
                    .await
            }
        };
        let Some(mut response) = response else {
            calls.iter().for_each(|call| call.disconnected());
            return Err(HangUp);
        };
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

    async fn exchange(
        &self,
        mut request: http::Request<Body>,
        calls: &[Arc<Exchange>],
    ) -> Option<http::Response<Incoming>> {
        let mut kept = lock(&self.upstream).take();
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
                    *lock(&self.upstream) = Some((upstream, latest_calls));
                    return Some(response);
                }
                // Only a request of which no byte was written is tried again.
                Err(mut error) => request = error.take_message().filter(|_| !is_fresh)?,
            }
        }
    }

    async fn connect(&self) -> Option<(SendRequest<Body>, LatestCalls)> {
        let (socket, calls) = (self.link.connect().await?, LatestCalls::default());
        let socket = TokioIo::new(ListeningSocket::new(
            socket,
            self.link.clone(),
            calls.clone(),
        ));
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
