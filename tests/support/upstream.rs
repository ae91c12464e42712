//! A loopback HTTP service that keeps each request it gets, and a drill whose agent calls it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::response::IntoResponse;
use tokio::net::TcpSocket;

const COMPLETION: &str = r#"{"choices":[{"message":{"role":"assistant","content":"Hello."}}]}"#;
/// Only its headers show that its body holds secrets.
const SIGNED_IN: ([(&str, &str); 2], &str) = (
    [
        ("x-session-token", "hh52Nq81TbXe4410c"),
        ("set-cookie", "JSESSIONID=wv63Ks09PdLy2287f; Path=/"),
    ],
    "Welcome back, hh52Nq81TbXe4410c of wv63Ks09PdLy2287f",
);

/// An address that refuses connections. The socket is bound and does not listen, so no other test
/// can be given the port while it is held.
pub fn dead_address() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

pub struct Upstream {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Upstream {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let (address, requests) = (
            listener.local_addr().unwrap(),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let seen = requests.clone();
        let app = axum::Router::new().fallback(async move |request: Request| {
            seen.lock()
                .unwrap()
                .push(format!("{} {}", request.method(), request.uri()));
            match request.uri().path() {
                path if path.ends_with("/chat/completions") => {
                    ([("content-type", "application/json")], COMPLETION).into_response()
                }
                "/sign-in" => SIGNED_IN.into_response(),
                _ => r#"{"ok":true}"#.into_response(),
            }
        });
        runtime.spawn(async { axum::serve(listener, app).await });
        Self {
            address,
            requests,
            _runtime: runtime,
        }
    }

    /// Such as `POST /refunds`.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// A drill whose agent is the shell script `agent`, in which `refund` makes one call. The reply
    /// to the first refund is lost, and the prediction is that there is no second one.
    pub fn drill(&self, agent: &str) -> String {
        let script = format!("refund() {{ curl -sf -X POST \"$PAY/refunds\"; }}; {agent}");
        format!(
            "version: 1
id: refund
environment:
  tier: staging
agent:
  command: [sh, -c, {script:?}]
  env:
    PAY: ${{pay.url}}
dependencies:
  pay:
    protocol: http
    url: http://{}
    tools: {{ refund: POST /refunds }}
trials: 2
faults:
  - target: pay.refund
    inject: error
    at: after-execution
    calls: 1
hypothesis:
  statement: It does not pay twice.
  expect:
    - executed: {{ tool: pay.refund, at_most: 1 }}
",
            self.address
        )
    }
}
