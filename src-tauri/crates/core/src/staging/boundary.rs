//! What an environment lets a drill reach.

use std::net::IpAddr;

use super::{Endpoint, HostPattern};
use crate::drill::{Environment, Protocol, Tier};

/// What a host is contacted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Model,
    Other,
}

impl From<Protocol> for Use {
    fn from(protocol: Protocol) -> Self {
        if protocol.is_model() {
            Self::Model
        } else {
            Self::Other
        }
    }
}

#[derive(Clone, Debug)]
pub struct Boundary {
    tier: Tier,
    hosts: Vec<HostPattern>,
    shared: Vec<HostPattern>,
    /// If an entry cannot be read, every host is refused.
    never: Result<Vec<HostPattern>, String>,
}

impl Boundary {
    pub fn new(environment: &Environment) -> Self {
        let readable = |list: &[String]| list.iter().filter_map(|host| host.parse().ok()).collect();
        Self {
            tier: environment.tier,
            hosts: readable(&environment.hosts),
            shared: readable(&environment.shared),
            never: environment.never.iter().map(|host| host.parse()).collect(),
        }
    }

    /// Why the host is allowed, or why not. `never` wins over every allowance.
    pub fn by_name(&self, endpoint: &Endpoint, purpose: Use) -> Result<String, String> {
        self.not_forbidden(endpoint)?;
        let host = &endpoint.host;
        let listed = |list: &[HostPattern]| list.iter().any(|pattern| pattern.allows(endpoint));
        if listed(&self.shared) {
            return match purpose {
                Use::Model => Ok(format!("{host} is a model API that also serves production")),
                Use::Other => Err(format!(
                    "{host} also serves production (`environment.shared`), which is allowed for model APIs only. Use a staging host."
                )),
            };
        }
        if listed(&self.hosts) {
            Ok(format!("{host} is listed in `environment.hosts`"))
        } else if endpoint.is_loopback() {
            Ok(format!(
                "{host} is this machine, but a port here can be forwarded to any other"
            ))
        } else {
            let or_shared = match purpose {
                Use::Model => "; if it also serves production, to `environment.shared`",
                Use::Other => "",
            };
            Err(format!(
                "{host} is not declared. If it is staging, add it to `environment.hosts`{or_shared}."
            ))
        }
    }

    /// The rules that no allowance overrides.
    pub fn not_forbidden(&self, endpoint: &Endpoint) -> Result<(), String> {
        let host = &endpoint.host;
        if let Some(pattern) = self
            .never
            .as_ref()?
            .iter()
            .find(|pattern| pattern.forbids_name(endpoint))
        {
            return Err(format!(
                "{host} matches `{pattern}` in `environment.never`. Use a staging host."
            ));
        }
        self.by_address(endpoint, &endpoint.fixed_addresses().unwrap_or_default())?;
        match endpoint
            .production_label()
            .filter(|_| self.tier != Tier::Production)
        {
            Some(label) => Err(format!(
                "{host} carries the production label `{label}`. Use a staging host."
            )),
            None => Ok(()),
        }
    }

    /// One forbidden address among those that a name resolves to refuses the name.
    pub fn by_address(&self, endpoint: &Endpoint, addresses: &[IpAddr]) -> Result<(), String> {
        let never = self.never.as_ref()?;
        for address in addresses {
            if let Some(pattern) = never
                .iter()
                .find(|pattern| pattern.forbids_address(*address, endpoint.port))
            {
                let host = &endpoint.host;
                let subject = if *host == address.to_string() {
                    host.clone()
                } else {
                    format!("{host} resolves to {address}, which")
                };
                return Err(format!(
                    "{subject} matches `{pattern}` in `environment.never`. Use a staging host."
                ));
            }
        }
        Ok(())
    }
}
