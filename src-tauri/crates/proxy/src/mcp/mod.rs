//! MCP, as raw JSON-RPC. Requests go through `inbound` and replies through `outbound`, whichever
//! transport carries them, since a reply need not come by the stream that its request took.

mod content;
mod form;
#[cfg(test)]
mod fuzz;
pub mod http;
mod inbound;
mod message;
mod outbound;
mod played;
mod relay;
mod scope;
pub mod shim;
mod sign_in;
mod state;
// Only the shim leads here, and Windows has none.
#[cfg_attr(not(unix), allow(dead_code))]
mod stdio;

pub use form::{McpForm, session_not_found};
pub use played::{arguments_in, played};
pub use state::McpState;
