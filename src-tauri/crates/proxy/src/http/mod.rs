//! HTTP/1.1, for every protocol that runs on it.
//!
//! Each of the agent's connections has an upstream connection of its own, so that keep-alive,
//! upgrades and hang-ups mean what they would without the proxy.

mod abandoned;
pub mod body;
mod call;
mod connection;
mod cookies;
mod request;
pub mod respond;
mod routes;
mod signature;
mod tap;

use std::sync::Arc;

use drillbook_core::drill::Protocol;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

pub use abandoned::SentCall;
pub use connection::Connection;
pub use request::Request;
pub use routes::Routes;

use crate::control::Valved;
use crate::link::Link;

pub type Response = http::Response<body::Body>;

/// Ends the agent's connection with no reply.
#[derive(Debug, thiserror::Error)]
#[error("hung up")]
pub struct HangUp;

pub async fn serve(link: Arc<Link>, socket: Valved<TcpStream>) {
    let connection = Arc::new(Connection::new(link));
    let service = service_fn(|request| Box::pin(handle(connection.clone(), request)));
    if let Err(error) = server()
        .serve_connection(TokioIo::new(socket), service)
        .with_upgrades()
        .await
    {
        tracing::trace!(%error, "a connection from the agent ended");
    }
}

pub fn server() -> http1::Builder {
    let mut server = http1::Builder::new();
    server.preserve_header_case(true).auto_date_header(false);
    server
}

pub async fn handle(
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
