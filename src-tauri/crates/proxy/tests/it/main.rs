//! The proxy over loopback, between scripted clients and servers.

mod blind_spots;
mod fidelity;
mod http;
mod joining;
mod made_up_agents;
mod mcp_http;
mod mcp_stdio;
mod model;
mod requests;
mod stop;
mod support;
mod tcp;
mod tool_shapes;
mod triggers;
