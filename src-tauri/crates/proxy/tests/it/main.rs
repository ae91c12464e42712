//! The proxy over loopback, between scripted clients and servers.

mod a2a;
mod blind_spots;
mod fidelity;
mod grpc;
mod http;
mod http2;
mod joining;
mod made_up_agents;
mod mcp_http;
mod mcp_stdio;
mod model;
mod pairing;
mod providers;
mod requests;
mod stop;
mod support;
mod tcp;
mod tool_shapes;
mod triggers;
