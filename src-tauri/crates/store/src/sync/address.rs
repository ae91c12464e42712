//! A PostgreSQL address, kept apart from its password.

use std::fmt;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::{Error, Result};

#[derive(Clone)]
pub struct ServerAddress {
    /// Without the password, so it is safe to store and to show.
    public: String,
    pub(super) options: PgConnectOptions,
}

impl ServerAddress {
    /// With no password here or in the address, `PGPASSWORD` and `~/.pgpass` are read.
    pub fn parse(address: &str, password: Option<&str>) -> Result<Self> {
        // The cause is left out, since it may quote the password.
        let unreadable = || {
            let form = "postgres://USER@HOST/DATABASE?sslmode=verify-full";
            Error::Refused(format!(
                "this is not a PostgreSQL address; write one like `{form}`"
            ))
        };
        let mut url = Url::parse(address.trim()).map_err(|_| unreadable())?;
        let has_stray_password = url.fragment().is_some() || url.path().contains('@');
        if !["postgres", "postgresql"].contains(&url.scheme()) || has_stray_password {
            return Err(unreadable());
        }
        let mut options = PgConnectOptions::from_url(&url).map_err(|_| unreadable())?;
        if let Some(password) = password.filter(|password| !password.is_empty()) {
            options = options.password(password);
        }
        let _ = url.set_password(None);
        if url.query_pairs().any(|(name, _)| name.contains("password")) {
            let rest = url
                .query_pairs()
                .into_owned()
                .filter(|(name, _)| !name.contains("password"));
            let rest: Vec<_> = rest.collect();
            url.query_pairs_mut().clear().extend_pairs(rest);
        }
        let options = with_roots(options, &url)?
            .application_name("drillbook")
            // A pooler refuses this parameter, and hands a named statement to whoever comes next.
            .extra_float_digits(None)
            .statement_cache_capacity(0)
            .disable_statement_logging();
        Ok(Self {
            public: url.as_str().trim_end_matches('?').into(),
            options,
        })
    }
}

/// Gives `sslrootcert` the meaning that it has in libpq, where the driver takes it only as a file.
fn with_roots(options: PgConnectOptions, url: &Url) -> Result<PgConnectOptions> {
    let setting = |keys: &[&str], variable: &str| {
        let in_url = url.query_pairs().filter(|(key, _)| keys.contains(&&**key));
        let in_url = in_url.last().map(|(_, value)| value.into_owned());
        in_url.or_else(|| std::env::var(variable).ok())
    };
    let roots = setting(&["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT");
    let has_mode = setting(&["sslmode", "ssl-mode"], "PGSSLMODE").is_some();
    match (roots.as_deref(), options.get_ssl_mode()) {
        (None | Some(""), _) => Ok(options),
        // The driver always trusts the system's roots, so there is nothing to add to them.
        (Some("system"), mode) if !has_mode || matches!(mode, PgSslMode::VerifyFull) => Ok(options
            .ssl_mode(PgSslMode::VerifyFull)
            .ssl_root_cert_from_pem(Vec::new())),
        (Some("system"), _) => Err(Error::Refused(
            "`sslrootcert=system` proves nothing unless the host's name is checked; use `sslmode=verify-full`".into(),
        )),
        (Some(_), PgSslMode::Require) => Ok(options.ssl_mode(PgSslMode::VerifyCa)),
        (Some(_), _) => Ok(options),
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.public)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_is_never_shown() {
        for address in [
            "postgres://team:hush@db/drills",
            "postgres://team@db/drills?password=hush",
        ] {
            let shown = ServerAddress::parse(address, None).unwrap().to_string();
            assert_eq!(shown, "postgres://team@db/drills");
        }
        for wrong in [
            "mysql://team:hush@db",
            "postgres://team:12/hush@db",
            "team:hush@db",
        ] {
            assert!(
                !ServerAddress::parse(wrong, None)
                    .err()
                    .unwrap()
                    .to_string()
                    .contains("hush")
            );
        }
    }
}
