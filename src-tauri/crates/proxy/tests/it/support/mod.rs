//! A proxy in a trial, and the record that it writes.

pub mod http2;
pub mod mcp_server;
mod scripted;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use drillbook_core::checklist::Unlock;
use drillbook_core::drill::Drill;
use drillbook_core::run::{Call, CallRole, RunEvent, StopCause};
use drillbook_proxy::{BoxFuture, Gate, GateError, Mode, Proxy, ProxyConfig};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use mcp_server::StdioServers;
pub use scripted::*;

/// Long enough for a loaded machine. No test waits this long unless it fails.
const DEADLINE: Duration = Duration::from_secs(60);
pub const LIVE_KEY: &str = "a-live-key";

pub struct Rig {
    pub proxy: Proxy,
    pub servers: Arc<StdioServers>,
    pub drill: Drill,
    stops: Arc<Mutex<Vec<StopCause>>>,
    pub receiver: mpsc::Receiver<RunEvent>,
    pub events: Vec<RunEvent>,
}

/// Knows one name, `localhost`, and one credential.
struct Loopback;

impl Gate for Loopback {
    fn resolve<'a>(
        &'a self,
        _: &'a str,
        host: &'a str,
        port: u16,
    ) -> BoxFuture<'a, Result<Vec<SocketAddr>, GateError>> {
        Box::pin(async move {
            match host {
                "localhost" | "127.0.0.1" => Ok(vec![([127, 0, 0, 1], port).into()]),
                _ => Err(GateError::Refused(format!("{host} is not declared"))),
            }
        })
    }

    fn live_credential(&self, bytes: &[u8]) -> Option<String> {
        memchr::memmem::find(bytes, LIVE_KEY.as_bytes()).map(|_| "a test key".into())
    }
}

impl Rig {
    /// Trial 1 of a drill whose one dependency is named `dep`.
    pub async fn new(dependency: Value, faults: Value) -> Self {
        Self::of(json!({"dependencies": {"dep": dependency}, "faults": faults})).await
    }

    pub async fn of(drill: Value) -> Self {
        let rig = Self::idle(drill, 1 << 20).await;
        rig.begin(1, 7).await;
        rig
    }

    /// `depth` is how many events the record can be behind.
    pub async fn idle(mut drill: Value, depth: usize) -> Self {
        (drill["version"], drill["id"], drill["agent"]) = (json!(1), json!("test"), json!({}));
        drill["environment"] = json!({"tier": "staging"});
        let drill: Drill = serde_json::from_value(drill).unwrap();
        for fault in &drill.faults {
            assert_eq!(fault.flaws(&drill), []);
        }
        let (events, receiver) = mpsc::channel(depth);
        let (servers, stops) = (
            Arc::<StdioServers>::default(),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let seen = stops.clone();
        let config = ProxyConfig {
            dependencies: drill.dependencies.clone(),
            stop_when: drill.stop_when.clone(),
            folder: std::env::temp_dir(),
            events,
            launcher: servers.clone(),
            gate: Arc::new(Loopback),
            on_stop: Arc::new(move |cause| seen.lock().unwrap().push(cause)),
        };
        let proxy = Proxy::start(config).await.unwrap();
        Self {
            proxy,
            servers,
            drill,
            stops,
            receiver,
            events: Vec::new(),
        }
    }

    pub async fn begin(&self, pass: u32, seed: u32) {
        let unlock = Arc::new(Unlock::for_test(self.drill.clone()));
        self.proxy
            .begin_pass(pass, Mode::Inject { unlock, seed })
            .await
            .unwrap();
    }

    pub fn url(&self, path: &str) -> String {
        self.proxy.route("dep").unwrap().url.unwrap() + path
    }

    pub fn address(&self) -> String {
        self.proxy.route("dep").unwrap().address.unwrap()
    }

    pub async fn until(&mut self, is_wanted: impl Fn(&RunEvent) -> bool) {
        while !self.events.iter().any(&is_wanted) {
            self.events.push(soon(self.receiver.recv()).await.unwrap());
        }
    }

    /// New calls wait until the record has taken a large one.
    pub async fn take_large_call(&mut self) {
        self.until(|event| matches!(event, RunEvent::Call(call) if call.oversized && call.ended_ms.is_some())).await;
    }

    pub async fn fired(&mut self) {
        self.until(|event| matches!(event, RunEvent::FaultFired { .. }))
            .await;
    }

    pub async fn stop_cause(&self) -> StopCause {
        eventually(|| !self.stops.lock().unwrap().is_empty()).await;
        let stops = self.stops.lock().unwrap();
        assert_eq!(stops.len(), 1);
        stops[0].clone()
    }

    /// The same as [`Self::every_call`], without the plumbing that no fault struck.
    pub async fn calls(&mut self) -> Vec<Call> {
        let mut calls = self.every_call().await;
        calls.retain(|call| call.role != CallRole::Plumbing || !call.faults.is_empty());
        calls
    }

    /// Ends the pass, and returns its calls. Each must have ended exactly once, and last.
    pub async fn every_call(&mut self) -> Vec<Call> {
        soon(self.proxy.end_pass()).await;
        while let Ok(event) = self.receiver.try_recv() {
            self.events.push(event);
        }
        let mut calls = std::collections::BTreeMap::<u64, Call>::new();
        for event in &self.events {
            if let RunEvent::Call(call) = event {
                let earlier = calls.insert(call.id, (**call).clone());
                assert!(
                    earlier.is_none_or(|earlier| earlier.ended_ms.is_none()),
                    "{call:?} ended twice"
                );
            }
        }
        assert!(
            calls.values().all(|call| call.ended_ms.is_some()),
            "{calls:?}"
        );
        calls.into_values().collect()
    }

    pub fn firings(&self) -> usize {
        self.events
            .iter()
            .filter(|event| matches!(event, RunEvent::FaultFired { .. }))
            .count()
    }

    pub fn troubles(&self) -> Vec<&str> {
        let troubles = self.events.iter().filter_map(|event| match event {
            RunEvent::Trouble { message, .. } => Some(message.as_str()),
            _ => None,
        });
        troubles.collect()
    }
}

pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(DEADLINE, future)
        .await
        .expect("it should have happened by now")
}

pub async fn eventually(is_so: impl Fn() -> bool) {
    soon(async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    })
    .await;
}

pub async fn listener() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// Returns the server's url.
pub async fn serve(router: Router) -> String {
    let (listener, address) = listener().await;
    let router = router.layer(axum::extract::DefaultBodyLimit::disable());
    tokio::spawn(async { axum::serve(listener, router).await });
    format!("http://{address}")
}

/// Every request that reaches an upstream.
#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Vec<String>>>);

impl Ledger {
    /// Returns how many it holds now.
    pub fn add(&self, entry: impl Into<String>) -> usize {
        let mut entries = self.0.lock().unwrap();
        entries.push(entry.into());
        entries.len()
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// A plain HTTP service that numbers its replies. Its tool `refund` is `POST /refunds`.
pub async fn payments() -> (Value, Ledger) {
    let ledger = Ledger::default();
    let entries = ledger.clone();
    let reply = async move |body: String| {
        axum::Json(
            json!({"refund": entries.add(body), "note": "Paid in full.", "lines": [1, 2, 3]}),
        )
    };
    let url = serve(Router::new().fallback(reply)).await;
    (
        json!({"protocol": "http", "url": url, "tools": {"refund": "POST /refunds"}}),
        ledger,
    )
}

#[allow(deprecated, reason = "it is the provider that the proxy uses")]
pub fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn client() -> reqwest::Client {
    crypto().install_default().ok();
    let builder = reqwest::Client::builder()
        .no_proxy()
        .timeout(DEADLINE)
        .tls_certs_only([]);
    builder
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

pub async fn post(url: String, body: impl ToString) -> reqwest::Result<reqwest::Response> {
    client().post(url).body(body.to_string()).send().await
}

/// The body, and whether it ended cleanly.
pub async fn read(mut response: reqwest::Response) -> (String, bool) {
    let mut body = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) => body.extend(chunk),
            ending => return (String::from_utf8(body).unwrap(), ending.is_ok()),
        }
    }
}

/// The JSON in each event of a stream.
pub fn events(stream: &str) -> Vec<Value> {
    let data = stream
        .lines()
        .filter_map(|line| line.strip_prefix("data: "));
    data.filter_map(|data| serde_json::from_str(data).ok())
        .collect()
}
