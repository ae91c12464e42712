//! A2A 1.0 and 0.3, over JSON-RPC and REST: calls to another agent.

pub mod card;
mod form;
mod request;
mod task;

pub use form::{A2aForm, Dialect};
pub use request::recognise;
