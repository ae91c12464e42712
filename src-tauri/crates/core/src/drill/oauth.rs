//! An MCP client asks for an OAuth token only if it has reached the server at the server's own
//! address.

use url::Url;

use super::placeholder::is_unread;
use super::{Dependency, Drill, Intercept, Protocol};

/// What a person can do about a client that would not sign in.
pub const OAUTH_REMEDY: &str = "Give the agent the address in `url` and set `intercept: true` on \
    the dependency, or give the agent a bearer token";

impl Drill {
    /// The MCP servers that the agent seems meant to sign in to, and could not.
    pub fn oauth_warnings(&self) -> Vec<String> {
        let mut variables = self.agent.env.keys();
        let Some(secret) = variables.find(|name| name.to_uppercase().contains("CLIENT_SECRET"))
        else {
            return Vec::new();
        };
        let moved = (self.dependencies.iter()).filter(|(_, server)| server.is_moved_mcp_server());
        let warning = |name| {
            format!(
                "If `{secret}` is for OAuth with `{name}`, the agent will not sign in, since it \
                 reaches that server at another address than its own. {OAUTH_REMEDY}."
            )
        };
        moved.map(|(name, _)| warning(name)).collect()
    }
}

impl Dependency {
    fn is_moved_mcp_server(&self) -> bool {
        let Some(url) = &self.url else {
            return false;
        };
        let origin = |address: &str| Url::parse(address.trim()).map(|url| url.origin());
        let is_moved = match &self.intercept {
            None => true,
            Some(Intercept::Same(is_same)) => !is_same,
            Some(Intercept::Address(built_in)) => {
                !is_unread(url) && !is_unread(built_in) && origin(url) != origin(built_in)
            }
        };
        is_moved && self.protocol == Protocol::Mcp && !self.is_stand_in()
    }
}
