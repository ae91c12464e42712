//! One of the agent's connections to a built-in address. Its requests may be for several
//! dependencies.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use http::Version;
use hyper::body::Incoming;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::site::Site;
use crate::control::RunState;
use crate::http::server::{self, Answer};
use crate::http::{Connection, HangUp, handle};
use crate::link::Socket;
use crate::lock;

#[derive(Default)]
pub struct Visit {
    upstreams: Mutex<HashMap<String, Arc<Connection>>>,
    /// Fires when the dependency of the latest request goes down.
    cut: watch::Sender<CancellationToken>,
}

impl Visit {
    pub fn serve(
        run: &Arc<RunState>,
        socket: Socket,
        answer: impl Fn(Arc<Self>, http::Request<Incoming>) -> Answer + Send + 'static,
    ) -> BoxFuture<'static, ()> {
        let visit = Arc::new(Self::default());
        let mut cuts = visit.cut.subscribe();
        let is_cut = async move {
            loop {
                let cut = cuts.borrow_and_update().clone();
                tokio::select! {
                    () = cut.cancelled() => return,
                    Ok(()) = cuts.changed() => {}
                }
            }
        };
        let answer = move |request| answer(visit.clone(), request);
        let serving = server::serve(run, socket, Box::new(answer));
        Box::pin(async move {
            tokio::select! {
                () = is_cut => {}
                () = serving => {}
            }
        })
    }

    pub fn answer(
        self: Arc<Self>,
        site: Arc<Site>,
        mut request: http::Request<Incoming>,
    ) -> Answer {
        Box::pin(async move {
            let (link, path) = site.route(request.uri().path());
            if path != request.uri().path() {
                let query = request.uri().query().map(|query| format!("?{query}"));
                let target = format!("{path}{}", query.unwrap_or_default());
                *request.uri_mut() = target.parse().map_err(|_| HangUp)?;
            }
            // Streams to another dependency may be under way, so each is then cut by itself.
            if request.version() != Version::HTTP_2 || !site.is_shared() {
                self.cut.send_replace(link.next_cut());
            }
            let upstream = lock(&self.upstreams)
                .entry(link.name.clone())
                .or_insert_with(|| Arc::new(Connection::new(link.clone())))
                .clone();
            handle(upstream, request).await
        })
    }
}
