//! TLS with an upstream: whom to trust, and which certificate to show.

use std::path::Path;
use std::sync::Arc;

use drillbook_core::drill::Dependency;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_rustls::TlsConnector;

pub const HTTP1: &[u8] = b"http/1.1";
pub const HTTP2: &[u8] = b"h2";
pub const EITHER_HTTP: &[&[u8]] = &[HTTP2, HTTP1];

pub fn offer(versions: &[&[u8]]) -> Vec<Vec<u8>> {
    versions.iter().map(|version| version.to_vec()).collect()
}

pub fn provider() -> Arc<CryptoProvider> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but needs no CMake to build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    Arc::new(provider)
}

pub fn connector(dependency: &Dependency, folder: &Path) -> Result<TlsConnector, String> {
    let builder = rustls::ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let builder = match &dependency.ca {
        Some(file) => builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(NamedRoots::read(&folder.join(file))?)),
        None => builder.with_platform_verifier().map_err(|error| {
            format!("the system's root certificates cannot be read ({error}); give a `ca`")
        })?,
    };
    let config = match &dependency.client_certificate {
        Some(file) => {
            let chain = certificates("client_certificate", &folder.join(file))?;
            let key_file = folder.join(dependency.client_key.as_ref().unwrap_or(file));
            let key = PrivateKeyDer::from_pem_file(&key_file).map_err(|error| {
                let file = key_file.display();
                format!("no key can be read from {file} ({error}); name an unencrypted PEM key in `client_key`")
            })?;
            (builder.with_client_auth_cert(chain, key)).map_err(|error| {
                format!("its key does not suit its `client_certificate`: {error}")
            })?
        }
        None => builder.with_no_client_auth(),
    };
    Ok(Arc::new(config).into())
}

fn certificates(key: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let file = path.display();
    let found = CertificateDer::pem_file_iter(path)
        .map_err(|error| format!("its `{key}`, {file}, cannot be read: {error}"))?;
    Some(Vec::from_iter(found.map_while(Result::ok)))
        .filter(|found| !found.is_empty())
        .ok_or_else(|| format!("its `{key}`, {file}, holds no PEM certificate"))
}

/// Trusts what the certificates of a `ca` have signed, and those certificates themselves. The one
/// that `openssl req -x509` makes calls itself an authority, which the usual rules refuse in a server.
#[derive(Debug)]
struct NamedRoots {
    named: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl NamedRoots {
    fn read(path: &Path) -> Result<Self, String> {
        let named = certificates("ca", path)?;
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(named.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider())
            .build()
            .map_err(|error| format!("its `ca`, {}, is unusable: {error}", path.display()))?;
        Ok(Self { named, usual })
    }
}

impl ServerCertVerifier for NamedRoots {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{NotValidForNameContext, Other};
        let is_named = self.named.iter().any(|named| named[..] == shown[..]);
        match self.usual.verify_server_cert(shown, chain, name, ocsp, now) {
            // Its dates are checked first, and fail with errors of their own.
            Err(Error::InvalidCertificate(Other(_))) if is_named => {}
            verdict => return verdict,
        }
        match verify_server_name(&ParsedCertificate::try_from(shown)?, name) {
            // It lists no host, so it is known by its bytes alone.
            Err(Error::InvalidCertificate(NotValidForNameContext { presented, .. }))
                if presented.is_empty() => {}
            verdict => verdict?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, shown, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, shown, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
