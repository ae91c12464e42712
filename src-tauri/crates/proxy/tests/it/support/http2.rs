//! An agent and an upstream that speak HTTP/2, frame by frame.

use std::io;

use bytes::Bytes;
use futures_util::stream::unfold;
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::{listener, soon};

pub type Body = BoxBody<Bytes, io::Error>;

/// Writes a body, which ends when this is dropped.
pub struct Writer(UnboundedSender<Frame<Bytes>>);

impl Writer {
    pub fn new() -> (Self, Body) {
        let (sender, frames) = unbounded_channel();
        let frames = unfold(frames, async |mut frames| {
            Some((Ok(frames.recv().await?), frames))
        });
        (Self(sender), StreamBody::new(frames).boxed())
    }

    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        let bytes = Bytes::copy_from_slice(bytes.as_ref());
        self.0.send(Frame::data(bytes)).ok();
    }

    pub fn end_with(self, trailers: &[(&'static str, &str)]) {
        self.0.send(Frame::trailers(headers(trailers))).ok();
    }
}

pub fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    let parsed = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    pairs.iter().map(parsed).collect()
}

/// A request that has reached the upstream.
pub struct Arrival {
    pub request: Request<Incoming>,
    pub reply: oneshot::Sender<Response<Body>>,
}

impl Arrival {
    pub fn begin_reply(self, with: &[(&'static str, &str)]) -> (Writer, Incoming) {
        let (writer, body) = Writer::new();
        let mut response = Response::new(body);
        *response.headers_mut() = headers(with);
        self.reply.send(response).ok();
        (writer, self.request.into_body())
    }
}

pub struct Upstream {
    pub url: String,
    pub arrivals: UnboundedReceiver<Arrival>,
}

impl Upstream {
    pub async fn start(speaks_http2: bool) -> Self {
        let ((listener, address), (arrived, arrivals)) = (listener().await, unbounded_channel());
        let service = service_fn(move |request| {
            let (reply, replied) = oneshot::channel();
            arrived.send(Arrival { request, reply }).ok();
            replied
        });
        let server = match speaks_http2 {
            true => Builder::new(TokioExecutor::new()).http2_only(),
            false => Builder::new(TokioExecutor::new()).http1_only(),
        };
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let serving = server.serve_connection(TokioIo::new(socket), service.clone());
                tokio::spawn(serving.into_owned());
            }
        });
        let url = format!("http://{address}");
        Self { url, arrivals }
    }

    pub async fn next(&mut self) -> Arrival {
        soon(self.arrivals.recv()).await.unwrap()
    }
}

/// One connection.
pub struct Agent(SendRequest<Body>);

pub type Asked = JoinHandle<hyper::Result<Response<Incoming>>>;

impl Agent {
    pub async fn connect(address: &str) -> Self {
        let socket = TcpStream::connect(address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        let opened = handshake(TokioExecutor::new(), TokioIo::new(socket)).await;
        let (sender, driver) = opened.unwrap();
        tokio::spawn(driver);
        Self(sender)
    }

    /// Begins a POST.
    pub fn open(&mut self, url: &str, with: &[(&'static str, &str)]) -> (Writer, Asked) {
        let (writer, body) = Writer::new();
        let mut request = Request::post(url).body(body).unwrap();
        *request.headers_mut() = headers(with);
        (writer, tokio::spawn(self.0.send_request(request)))
    }

    pub fn post(&mut self, url: &str) -> Asked {
        self.open(url, &[]).1
    }
}

pub async fn next_chunk(body: &mut Incoming) -> Bytes {
    let frame = soon(body.frame()).await.unwrap().unwrap();
    frame.into_data().unwrap()
}

/// The rest of a body, and its trailers. `None` if it breaks.
pub async fn rest(body: Incoming) -> Option<(Bytes, HeaderMap)> {
    let whole = soon(body.collect()).await.ok()?;
    let trailers = whole.trailers().cloned().unwrap_or_default();
    Some((whole.to_bytes(), trailers))
}

pub async fn head(asked: Asked) -> Option<Response<Incoming>> {
    soon(asked).await.unwrap().ok()
}

pub async fn reply(asked: Asked) -> Option<Bytes> {
    Some(rest(head(asked).await?.into_body()).await?.0)
}
