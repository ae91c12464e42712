//! Lets in only requests that were meant for this server, from its own page.

use std::net::SocketAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub address: SocketAddr,
    pub tls: bool,
}

impl Origin {
    pub fn url(&self) -> String {
        self.url_of(&self.address.to_string())
    }

    fn url_of(&self, host: &str) -> String {
        let (scheme, default_port) = if self.tls {
            ("https", ":443")
        } else {
            ("http", ":80")
        };
        format!(
            "{scheme}://{}",
            host.strip_suffix(default_port).unwrap_or(host)
        )
    }

    /// A wrong Host is a name that was rebound to this address; a wrong Origin, another site's page.
    fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(host) = headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok())
        else {
            return false;
        };
        let asked = self.url_of(host);
        let localhost = self.url_of(&format!("localhost:{}", self.address.port()));
        let ours = asked == self.url() || (self.address.ip().is_loopback() && asked == localhost);
        ours && headers
            .get_all(header::ORIGIN)
            .iter()
            .all(|origin| *origin == asked)
    }
}

pub(super) async fn admit(State(ours): State<Origin>, request: Request, next: Next) -> Response {
    let mut response = if ours.admits(request.headers()) {
        next.run(request).await
    } else {
        (
            StatusCode::FORBIDDEN,
            "Open the link exactly as the facilitator gave it.",
        )
            .into_response()
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
