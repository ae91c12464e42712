//! A drill with what it needs from its surroundings.

use std::path::PathBuf;

use drillbook_core::connect::Secrets;
use drillbook_core::drill::Drill;
use drillbook_core::redact::{Redactor, inherited_variables};

use crate::Error;

#[derive(Clone)]
pub struct RigSetup {
    pub drill: Drill,
    /// The drill file's.
    pub folder: PathBuf,
    /// Values of variables that are not in this process's environment.
    pub secrets: Secrets,
}

impl RigSetup {
    pub fn redactor(&self) -> Redactor {
        redactor(&self.drill, &self.secrets)
    }

    /// Takes secrets out of an error that quotes a command or its output.
    pub(crate) fn redacted(&self, error: Error) -> Error {
        Error::new(error.kind, self.redactor().text(&error.message))
    }
}

/// Knows the secrets of the drill and of this process's environment, and `secrets`.
pub fn redactor(drill: &Drill, secrets: &Secrets) -> Redactor {
    // The redactor tells a secret by its variable's name.
    let named = secrets
        .0
        .iter()
        .map(|(name, value)| (format!("{name}_SECRET"), value.clone()));
    Redactor::new(drill, inherited_variables().chain(named))
}
