//! The proxy over loopback, between scripted clients and servers.

mod http;
mod mcp_http;
mod mcp_stdio;
mod model;
mod stop;
mod support;
mod tcp;
mod triggers;
