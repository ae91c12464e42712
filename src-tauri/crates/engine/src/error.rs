//! Failures, with a code for programs and a sentence for people.

use drillbook_core::checklist::Refusal;
use drillbook_core::yaml::Problem;
use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadInput,
    InvalidDrill,
    NotFound,
    /// The file was edited elsewhere since it was shown.
    Conflict,
    /// The checklist or a hold refused; nothing was injected.
    Refused,
    /// A missing command, a busy port, a dead upstream.
    Setup,
    /// Stopped before a run began.
    Aborted,
    StopUnconfirmed,
    Io,
    Record,
    DiskFull,
    /// The data was written by a newer Drillbook.
    NewerVersion,
    RecordDamaged,
    /// Entries from outside did not verify.
    Unverified,
    Network,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[error("{message}")]
#[cfg_attr(feature = "typescript", ts(rename = "ApiError"))]
pub struct Error {
    pub code: ErrorCode,
    /// The cause and the fix.
    pub message: String,
    /// For `invalid_drill`: each problem, with its line.
    pub problems: Vec<Problem>,
    /// For `refused`: each step that refused.
    pub refusals: Vec<Refusal>,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            problems: vec![],
            refusals: vec![],
        }
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::BadInput, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn setup(message: impl ToString) -> Self {
        Self::new(ErrorCode::Setup, message.to_string())
    }

    /// `doing` completes "Cannot …", as in "write" or "read".
    pub fn io(doing: &str, path: &std::path::Path, error: std::io::Error) -> Self {
        Self::new(
            ErrorCode::Io,
            format!("Cannot {doing} {}: {error}", path.display()),
        )
    }
}

fn lines(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join("\n")
}

impl From<Vec<Problem>> for Error {
    fn from(problems: Vec<Problem>) -> Self {
        let message = lines(problems.iter().map(Problem::to_string));
        Self {
            problems,
            ..Self::new(ErrorCode::InvalidDrill, message)
        }
    }
}

impl From<Vec<Refusal>> for Error {
    fn from(refusals: Vec<Refusal>) -> Self {
        let message = lines(refusals.iter().map(Refusal::to_string));
        Self {
            refusals,
            ..Self::new(ErrorCode::Refused, message)
        }
    }
}

impl From<drillbook_store::Error> for Error {
    fn from(error: drillbook_store::Error) -> Self {
        use drillbook_store::Error as Store;
        let code = match &error {
            Store::DiskFull => ErrorCode::DiskFull,
            Store::Newer(_) => ErrorCode::NewerVersion,
            Store::Damaged(_) => ErrorCode::RecordDamaged,
            Store::Unverified(_) => ErrorCode::Unverified,
            Store::NotFound(_) => ErrorCode::NotFound,
            Store::Refused(_) => ErrorCode::BadInput,
            Store::Server(_) => ErrorCode::Network,
            Store::File { .. } => ErrorCode::Io,
            _ => ErrorCode::Record,
        };
        Self::new(code, error.to_string())
    }
}

impl From<drillbook_runner::Error> for Error {
    fn from(error: drillbook_runner::Error) -> Self {
        use drillbook_runner::ErrorKind;
        let code = match error.kind {
            ErrorKind::Setup => ErrorCode::Setup,
            ErrorKind::Held => ErrorCode::Refused,
            ErrorKind::Stopped => ErrorCode::Aborted,
            ErrorKind::StopUnconfirmed => ErrorCode::StopUnconfirmed,
            ErrorKind::Io => ErrorCode::Io,
            ErrorKind::Record => ErrorCode::Record,
        };
        Self::new(code, error.message)
    }
}

impl From<drillbook_guard::StartError> for Error {
    fn from(error: drillbook_guard::StartError) -> Self {
        drillbook_runner::Error::from(error).into()
    }
}
