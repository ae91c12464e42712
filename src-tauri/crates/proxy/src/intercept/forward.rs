//! The proxy that `HTTPS_PROXY` names for an agent with no fence. It leads to the built-in addresses,
//! and nowhere else.

use std::sync::Arc;

use drillbook_core::staging::Endpoint;
use http::header::PROXY_AUTHORIZATION;
use http::{HeaderMap, Method, StatusCode, Uri};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::Intercepts;
use super::refusals::Refusals;
use super::visit::Visit;
use crate::http::server::Answer;
use crate::http::{HangUp, body, respond};
use crate::link::listener;

struct Forward {
    intercepts: Intercepts,
    refusals: Refusals,
}

pub async fn accept(intercepts: Intercepts, listener: TcpListener) {
    let run = intercepts.run.clone();
    let forward = Arc::new(Forward {
        refusals: Refusals::new(&run, intercepts.tenant),
        intercepts,
    });
    loop {
        let socket = listener::next(&listener, |error| {
            let message = format!("the proxy cannot accept connections: {error}");
            run.pass().trouble("", message);
        });
        let forward = forward.clone();
        let answer = move |visit, request| forward.answer(visit, request);
        run.take_connection(socket.await, |socket| {
            run.spawn(Visit::serve(&run, Box::new(socket), answer));
        });
    }
}

impl Forward {
    fn answer(&self, visit: Arc<Visit>, mut request: http::Request<Incoming>) -> Answer {
        let Some(wanted) = endpoint_of(request.uri()) else {
            return Box::pin(async { Err(HangUp) });
        };
        let mut sites = self.intercepts.sites.iter();
        let Some(site) = sites.find(|site| site.endpoint == wanted).cloned() else {
            self.refusals.record(&wanted.host, wanted.port);
            let why = "Drillbook refused this host, which the drill does not declare.\n";
            return reply(StatusCode::FORBIDDEN, why);
        };
        if request.method() != Method::CONNECT {
            request.headers_mut().remove("proxy-connection");
            request.headers_mut().remove(PROXY_AUTHORIZATION);
            return visit.answer(site, request);
        }
        let tunnel = hyper::upgrade::on(request);
        self.intercepts.run.spawn(async move {
            if let Ok(tunnel) = tunnel.await {
                site.serve(Box::new(TokioIo::new(tunnel))).await;
            }
        });
        reply(StatusCode::OK, "")
    }
}

fn endpoint_of(target: &Uri) -> Option<Endpoint> {
    let usual = match target.scheme_str() {
        Some("http") => 80,
        _ => 443,
    };
    Endpoint::new(target.host()?, target.port_u16().unwrap_or(usual))
}

fn reply(status: StatusCode, text: &'static str) -> Answer {
    let response = respond::response(status, HeaderMap::new(), body::whole(text.into()));
    Box::pin(async { Ok(response) })
}
