//! An AWS signature (SigV4) covers a request's host and body, so the proxy can break it. A
//! stand-in that checks none works all the same, which is why only a refusal is reported.

use http::header::HOST;
use http::{HeaderMap, StatusCode};

use super::Request;

/// What the proxy changed in a signed request.
pub enum BrokenSignature {
    Host,
    Body,
}

impl BrokenSignature {
    /// `sent` is the body as the agent sent it.
    pub fn of(request: &Request, sent: &[u8]) -> Option<Self> {
        request.header("authorization")?.strip_prefix("AWS4-")?;
        match request.header(HOST.as_str()) == Some(request.proxy_host.as_str()) {
            true => (request.raw != sent).then_some(Self::Body),
            false => Some(Self::Host),
        }
    }

    /// The cause and the fix, if the reply refuses the signature.
    pub fn explain(&self, name: &str, status: StatusCode, headers: &HeaderMap) -> Option<String> {
        let error = headers.get("x-amzn-errortype")?.to_str().ok()?;
        let (cause, fix) = match self {
            Self::Host => (
                "the agent signed it for another host than that of its `url`",
                "Give the agent that very address, and set `intercept: true` on it",
            ),
            Self::Body => (
                "a fault on a tool inside the agent changed the body that the agent had signed",
                "Fault that tool where it calls a dependency",
            ),
        };
        (status == StatusCode::FORBIDDEN && error.contains("Signature")).then(|| {
            format!(
                "`{name}` refused a request's AWS signature (SigV4), because {cause}. {fix}. For \
                 Bedrock, an API key in AWS_BEARER_TOKEN_BEDROCK also works, since it signs nothing"
            )
        })
    }
}
