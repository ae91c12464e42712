//! The staging check's rules: which hosts a drill may reach, and which credentials it may carry.
//!
//! Nothing here looks a name up. The engine does that, and only for a host that passed by name.

mod boundary;
mod credentials;
mod host;
mod review;
#[cfg(test)]
mod tests;

pub use boundary::{Boundary, Use};
pub use credentials::LiveCredentials;
pub use host::{Endpoint, HostPattern};
pub use review::{Destination, destinations, review, says_staging};
