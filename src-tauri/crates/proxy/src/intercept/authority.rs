//! The run's certificate authority. It can vouch only for the built-in names, and its key is dropped
//! as soon as it has signed for them.

use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CidrSubnet, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, GeneralSubtree, IsCa, KeyPair, KeyUsagePurpose, NameConstraints,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;

use super::site::Site;
use crate::link::tls;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Gives each site that has TLS its certificate, and returns the authority's own, as PEM.
pub fn certify(sites: &mut [Site]) -> Result<Option<String>, Box<dyn Error>> {
    let secure: Vec<_> = sites.iter_mut().filter(|site| site.is_secure()).collect();
    if secure.is_empty() {
        return Ok(None);
    }
    let mut own = params("Drillbook authority for one run", Vec::new())?;
    own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    own.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    own.name_constraints = Some(only(secure.iter().map(|site| site.endpoint.host.as_str())));
    let authority = CertifiedIssuer::self_signed(own, KeyPair::generate()?)?;
    for site in secure {
        let mut leaf = params("Drillbook proxy", vec![site.endpoint.host.clone()])?;
        leaf.is_ca = IsCa::ExplicitNoCa;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 and later refuse a certificate without it.
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate = leaf.signed_by(&key, &authority)?.der().clone();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let mut config = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)?;
        config.alpn_protocols = tls::offer(tls::EITHER_HTTP);
        site.tls = Some(Arc::new(config));
    }
    Ok(Some(authority.pem()))
}

fn params(subject: &str, hosts: Vec<String>) -> Result<CertificateParams, Box<dyn Error>> {
    let now = rcgen::date_time_ymd(1970, 1, 1) + UNIX_EPOCH.elapsed()?;
    let mut params = CertificateParams::new(hosts)?;
    (params.not_before, params.not_after) = (now - DAY, now + 30 * DAY);
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, subject);
    Ok(params)
}

fn only<'a>(hosts: impl Iterator<Item = &'a str>) -> NameConstraints {
    let subtree = |host: &str| match host.parse::<IpAddr>() {
        Ok(address) => GeneralSubtree::IpAddress(CidrSubnet::from_addr_prefix(address, 32)),
        Err(_) => GeneralSubtree::DnsName(host.into()),
    };
    // A kind of name that is not listed would be free, so each kind gets one that leads nowhere.
    let nowhere = ["invalid", "0.0.0.0"];
    NameConstraints {
        permitted_subtrees: hosts.chain(nowhere).map(subtree).collect(),
        excluded_subtrees: Vec::new(),
    }
}
