//! Why passes could not be run. None of this says anything about the agent.

use std::path::Path;

use drillbook_core::run::StopCause;
use drillbook_guard::StartError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A missing command, a busy port, a dead upstream.
    Setup,
    /// A hold refuses new runs.
    Held,
    /// The stop was pulled first.
    Stopped,
    StopUnconfirmed,
    Io,
    Record,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The cause and the fix.
    pub message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }

    pub(crate) fn setup(message: impl ToString) -> Self {
        Self::new(ErrorKind::Setup, message)
    }

    /// `doing` completes "Cannot …", as in "write" or "read".
    pub(crate) fn io(doing: &str, path: &Path, error: std::io::Error) -> Self {
        let message = format!("Cannot {doing} {}: {error}", path.display());
        Self::new(ErrorKind::Io, message)
    }

    pub fn stopped_early(cause: &StopCause) -> Self {
        let why = cause.detail.trim_end_matches('.');
        let message = format!("Stopped before anything was injected. {why}.");
        Self::new(ErrorKind::Stopped, message)
    }

    /// `left` is what may still be running or changed.
    pub fn unconfirmed(left: &[String]) -> Self {
        let lines: String = left.iter().map(|thing| format!("\n- {thing}")).collect();
        let message = format!("THE STOP IS NOT CONFIRMED. Left behind:{lines}");
        Self::new(ErrorKind::StopUnconfirmed, message)
    }
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Held(_) => Self::new(ErrorKind::Held, error),
            _ => Self::setup(error),
        }
    }
}
