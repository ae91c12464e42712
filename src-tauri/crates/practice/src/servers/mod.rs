//! The fleet's MCP servers.

mod desk;
mod payments;
mod search;

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, ServiceExt};
use tokio::net::TcpListener;

use crate::FleetError;
use crate::ledger::Ledger;

pub async fn listen(port: &str, router: Router) -> Result<(), FleetError> {
    let port: u16 = port
        .parse()
        .map_err(|_| format!("`{port}` is not a port number"))?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .map_err(|error| format!("cannot listen on port {port}: {error}"))?;
    Ok(axum::serve(listener, router).await?)
}

pub fn payments(ledger: Ledger) -> Router {
    over_http(payments::Payments { ledger })
}

pub fn search() -> Router {
    over_http(search::Search)
}

pub async fn desk_on_stdio() -> Result<(), FleetError> {
    desk::Desk::default()
        .serve(rmcp::transport::stdio())
        .await?
        .waiting()
        .await?;
    Ok(())
}

fn over_http(server: impl ServerHandler + Clone) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    Router::new().route_service("/mcp", service)
}
