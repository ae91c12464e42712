//! A certificate made for one game day. Its key never leaves memory.

use std::net::IpAddr;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;

use crate::{Error, Result};

pub(super) struct Tls {
    pub acceptor: TlsAcceptor,
    pub fingerprint: String,
}

pub(super) fn self_signed(address: IpAddr) -> Result<Tls> {
    let made = rcgen::generate_simple_self_signed([address.to_string()]).map_err(Error::setup)?;
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum algorithms, but builds without CMake"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|builder| {
            builder
                .with_no_client_auth()
                .with_single_cert(vec![made.cert.der().clone()], key.into())
        })
        .map_err(Error::setup)?;
    Ok(Tls {
        acceptor: Arc::new(config).into(),
        fingerprint: fingerprint(made.cert.der()),
    })
}

/// As browsers show it.
pub(super) fn fingerprint(certificate: &[u8]) -> String {
    let bytes: Vec<_> = Sha256::digest(certificate)
        .iter()
        .map(|byte| format!("{byte:02X}"))
        .collect();
    bytes.join(":")
}
