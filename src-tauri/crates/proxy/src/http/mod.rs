//! HTTP/1.1 and HTTP/2, for every protocol that runs on them.
//!
//! Each of the agent's connections has an upstream connection of its own, so that keep-alive,
//! upgrades and hang-ups mean what they would without the proxy.

mod abandoned;
pub mod body;
mod call;
mod connection;
mod cookies;
mod http2;
mod lingering;
mod multiplex;
mod request;
pub mod respond;
mod routes;
pub mod server;
mod signature;
mod stream;
mod tap;

use std::sync::Arc;

use drillbook_core::drill::Protocol;
use http::Version;
use hyper::body::Incoming;
use tokio::net::TcpStream;

pub use abandoned::SentCall;
pub use connection::Connection;
pub use request::Request;
pub use routes::Routes;

use crate::control::Valved;
use crate::link::Link;

pub type Response = http::Response<body::Body>;

/// Ends the agent's connection, or on HTTP/2 its stream, with no reply.
#[derive(Debug, thiserror::Error)]
#[error("hung up")]
pub struct HangUp;

pub async fn serve(link: Arc<Link>, socket: Valved<TcpStream>) {
    let connection = Arc::new(Connection::new(link.clone()));
    let answer = move |request| handle(connection.clone(), request);
    let socket = lingering::Lingering::from_agent(Box::new(socket), link.clone());
    server::serve(&link.run, Box::new(socket), Box::new(answer)).await;
}

pub fn handle(connection: Arc<Connection>, request: http::Request<Incoming>) -> server::Answer {
    match request.version() {
        Version::HTTP_2 => Box::pin(stream::handle(connection, request)),
        _ => Box::pin(answer(connection, request)),
    }
}

async fn answer(
    connection: Arc<Connection>,
    request: http::Request<Incoming>,
) -> Result<Response, HangUp> {
    let link = &connection.link;
    let request = Request::read(link, request).await?;
    match link.dependency.protocol {
        Protocol::Mcp => Box::pin(crate::mcp::http::handle(&connection, request)).await,
        _ => call::handle(&connection, request).await,
    }
}
