//! The proxy that this machine's own `HTTPS_PROXY` names, for upstreams that lie beyond it.

use std::error::Error;

use drillbook_core::staging::Endpoint;
use http::Uri;
use http::header::{HOST, PROXY_AUTHORIZATION};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use url::Url;

use super::Socket;
use crate::control::Valve;
use crate::http::body;

pub struct Egress {
    proxy: Intercept,
    /// The upstream, as `HOST:PORT`.
    target: String,
}

impl Egress {
    /// `None` unless the variables send this `https` address through a proxy. Loopback never goes.
    pub fn to(url: &Url) -> Option<Self> {
        let is_remote = !Endpoint::parse(url.as_str())?.is_loopback();
        if url.scheme() != "https" || !is_remote {
            return None;
        }
        let target = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
        let address: Uri = format!("https://{target}").parse().ok()?;
        let proxy = Matcher::from_env().intercept(&address)?;
        Some(Self { proxy, target })
    }

    pub async fn tunnel(&self, valve: &Valve) -> Result<Socket, Box<dyn Error + Send + Sync>> {
        let proxy = self.proxy.uri();
        if proxy.scheme_str() != Some("http") {
            return Err("only an `http://` proxy can be used".into());
        }
        let host = proxy.host().unwrap_or_default().trim_matches(['[', ']']);
        let socket = TcpStream::connect((host, proxy.port_u16().unwrap_or(80))).await?;
        socket.set_nodelay(true).ok();
        let mut request = http::Request::connect(&self.target).header(HOST, &self.target);
        if let Some(credentials) = self.proxy.basic_auth() {
            request = request.header(PROXY_AUTHORIZATION, credentials);
        }
        let request = request.body(body::whole("".into()))?;
        let socket = TokioIo::new(valve.fit_upstream(socket).await?);
        let (mut sender, driver) = hyper::client::conn::http1::handshake(socket).await?;
        let opening = async move {
            let response = sender.send_request(request).await?;
            if !response.status().is_success() {
                return Err(format!("it answered {}", response.status()).into());
            }
            Ok::<_, Box<dyn Error + Send + Sync>>(hyper::upgrade::on(response).await?)
        };
        let (tunnel, _) = tokio::join!(opening, driver.with_upgrades());
        Ok(Box::new(TokioIo::new(tunnel?)))
    }
}
