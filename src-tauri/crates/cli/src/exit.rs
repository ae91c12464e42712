//! Exit codes. Scripts rely on them, so none ever changes its meaning.

use std::process::ExitCode;

use drillbook_core::judge::Verdict;
use drillbook_engine::ErrorCode;

pub const HELP: &str = "\
Exit codes:
  0  Done; for a run, the prediction held
  1  The prediction broke, a record failed to verify, or something is overdue
  2  Bad input, or the command could not be carried out
  3  The checklist refused; nothing was injected
  4  Inconclusive, or an unhealthy baseline
  5  Aborted
  6  A stop could not be confirmed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// The prediction broke, a record failed to verify, or something is overdue.
    Failed = 1,
    BadInput = 2,
    Refused = 3,
    Inconclusive = 4,
    Aborted = 5,
    StopUnconfirmed = 6,
}

impl Exit {
    /// The code for several runs together.
    pub fn gravest(exits: impl IntoIterator<Item = Self>) -> Self {
        let gravity = |exit: &Self| match exit {
            Self::Done => 0,
            Self::Inconclusive => 1,
            Self::Failed => 2,
            Self::Refused => 3,
            Self::BadInput => 4,
            Self::Aborted => 5,
            Self::StopUnconfirmed => 6,
        };
        exits.into_iter().max_by_key(gravity).unwrap_or(Self::Done)
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Held => Self::Done,
            Verdict::Broken => Self::Failed,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Aborted => Self::Aborted,
        }
    }
}

impl From<ErrorCode> for Exit {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::Unverified => Self::Failed,
            ErrorCode::Refused => Self::Refused,
            ErrorCode::Aborted => Self::Aborted,
            ErrorCode::StopUnconfirmed => Self::StopUnconfirmed,
            _ => Self::BadInput,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
