//! The variables that an agent's dependencies take from whoever runs them.

use std::cell::RefCell;

use serde::Serialize;

use super::remote::{host_part, with_host};
use super::{Connection, DependencyDraft, read_variables};
use crate::drill::placeholder::fill_text;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct NeededValue {
    pub name: String,
    /// The first that needs it.
    pub dependency: String,
    /// No host can be confirmed until it is known.
    pub names_host: bool,
    /// It stays out of the drill. A part of a host is written into it.
    pub is_secret: bool,
}

/// Those that have no default.
fn variables_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    fill_text(text, &mut |placeholder| {
        names.extend(placeholder.needed_variable().map(String::from));
        None
    });
    names
}

impl Connection {
    /// What a person gave for this variable.
    pub fn value_of(&self, name: &str) -> Option<String> {
        let typed = |value: &String| Some(value.trim().to_owned()).filter(|text| !text.is_empty());
        let pasted = || {
            read_variables(&self.variables)
                .ok()?
                .get(name)
                .and_then(typed)
        };
        (self.values.get(name).and_then(typed))
            .or_else(|| self.env.get(name).and_then(typed))
            .or_else(pasted)
            .filter(|value| !value.contains("${"))
    }

    /// Each variable that a dependency reads, whether or not it has a value yet.
    pub fn needed_values(&self) -> Vec<NeededValue> {
        let reads_config = self.hands_over_config();
        let mut needed: Vec<NeededValue> = Vec::new();
        let mut need = |link: &DependencyDraft, text: &str, names_host, is_secret| {
            for name in variables_in(text) {
                if needed.iter().all(|earlier| earlier.name != name) {
                    needed.push(NeededValue {
                        name,
                        dependency: link.name.clone(),
                        names_host,
                        is_secret,
                    });
                }
            }
        };
        for link in &self.links {
            for address in link.addresses() {
                let host = &address[host_part(address)];
                need(link, host, true, address.starts_with('$'));
            }
        }
        for link in &self.links {
            let has_env = reads_config || !link.command.trim().is_empty();
            let env = link.env.values().filter(|_| has_env);
            for text in [&link.address, &link.command, &link.cwd]
                .into_iter()
                .chain(env)
            {
                need(link, text, false, true);
            }
        }
        needed
    }

    /// Each variable in a dependency's host, with a default or without.
    pub fn host_variables(&self) -> Vec<String> {
        let names = RefCell::new(Vec::new());
        for address in self.links.iter().flat_map(DependencyDraft::addresses) {
            with_host(address, &|name| {
                names.borrow_mut().push(name.to_owned());
                None
            });
        }
        names.into_inner()
    }

    /// Refuses a dependency whose host nobody can have confirmed.
    pub(super) fn insist_hosts_are_known(&self, link: &DependencyDraft) -> Result<(), String> {
        for address in link.addresses() {
            let address = with_host(address, &|name| self.value_of(name));
            if let Some(name) = variables_in(&address[host_part(&address)]).first() {
                return Err(format!(
                    "The host of `{}` depends on {name}. Give that a value with no space or quote in it.",
                    link.name
                ));
            }
        }
        Ok(())
    }
}
