//! Notices an agent that is asked to sign in and never does, where the proxy's address is the
//! likely cause. Some clients do not mind the address, so being asked is not enough.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use drillbook_core::drill::OAUTH_REMEDY;
use http::StatusCode;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::response::Parts;

use crate::http::Request;
use crate::link::Link;

#[derive(Default)]
pub struct SignIn {
    was_asked_elsewhere: AtomicBool,
    has_credentials: AtomicBool,
}

impl SignIn {
    pub fn see_request(&self, request: &Request) {
        if request.head.headers.contains_key(AUTHORIZATION) {
            self.has_credentials.store(true, Relaxed);
        }
    }

    pub fn see_reply(&self, link: &Link, proxy_host: &str, head: &Parts) {
        let is_challenge = head.status == StatusCode::UNAUTHORIZED
            && (head.headers.get_all(WWW_AUTHENTICATE).iter())
                .any(|asked| asked.as_bytes().to_ascii_lowercase().starts_with(b"bearer"));
        let upstream = link.upstream.as_ref().filter(|_| is_challenge);
        if upstream.is_some_and(|upstream| !upstream.is_own_host(proxy_host)) {
            self.was_asked_elsewhere.store(true, Relaxed);
        }
    }

    /// At the end of a pass.
    pub fn report(&self, link: &Link) {
        if self.was_asked_elsewhere.swap(false, Relaxed) && !self.has_credentials.load(Relaxed) {
            let name = &link.name;
            link.trouble(format!(
                "`{name}` asked the agent to sign in with OAuth, and it never did. An MCP client \
                 will not, when it reaches a server at another address than the server's own. \
                 {OAUTH_REMEDY}"
            ));
        }
    }
}
