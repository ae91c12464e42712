//! What people say about a finding. None of it can make one verified: only runs do that.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{FindingState, Severity};
use crate::judge::SurpriseKind;

/// The entry's subject is the finding's id. `by` and `text` can be detached from the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FindingEvent {
    SurpriseRaised {
        run: String,
        surprise: SurpriseKind,
        tool: Option<String>,
        by: String,
    },
    /// `key` is the same whenever the same note is raised again.
    NoteRaised {
        run: String,
        key: String,
        by: String,
        text: String,
    },
    /// Each field that is given replaces the earlier value.
    Triaged {
        by: String,
        title: Option<String>,
        severity: Option<Severity>,
        owner: Option<String>,
        due: Option<NaiveDate>,
        ticket: Option<String>,
    },
    Commented {
        by: String,
        text: String,
    },
    FixRecorded {
        by: String,
        text: String,
        link: Option<String>,
    },
    /// Lets re-drills with these changes count. `setup` is their `Finding::approval_key`.
    ChangeApproved {
        by: String,
        text: String,
        setup: String,
        changes: Vec<String>,
    },
    /// An observer of a re-drill says whether what a note described is gone.
    RedrillAnswered {
        by: String,
        text: String,
        run: String,
        gone: bool,
    },
    RiskAccepted {
        by: String,
        text: String,
        until: NaiveDate,
    },
    PredictionRetired {
        by: String,
        text: String,
    },
    FindingReopened {
        by: String,
        text: String,
    },
}

impl FindingEvent {
    /// Why a finding in `state` cannot take this event.
    pub fn refusal(&self, state: FindingState) -> Option<&'static str> {
        use FindingState::{Fixed, Open, Retired, Verified};
        let changes_state = matches!(
            self,
            Self::FixRecorded { .. }
                | Self::ChangeApproved { .. }
                | Self::RiskAccepted { .. }
                | Self::PredictionRetired { .. }
        );
        match (self, state) {
            (_, Verified) if changes_state => Some("it is already verified"),
            (_, Retired) if changes_state => Some("it is retired, and must be reopened first"),
            (Self::FindingReopened { .. }, Open | Fixed) => Some("it is not closed"),
            (Self::FindingReopened { .. }, Verified) => {
                Some("only a run that shows the failure again reopens a verified finding")
            }
            _ => None,
        }
    }

    /// Who said it, and their words.
    pub fn said(&self) -> (&str, &str) {
        match self {
            Self::SurpriseRaised { by, .. } | Self::Triaged { by, .. } => (by, ""),
            Self::NoteRaised { by, text, .. }
            | Self::Commented { by, text }
            | Self::FixRecorded { by, text, .. }
            | Self::ChangeApproved { by, text, .. }
            | Self::RedrillAnswered { by, text, .. }
            | Self::RiskAccepted { by, text, .. }
            | Self::PredictionRetired { by, text }
            | Self::FindingReopened { by, text } => (by, text),
        }
    }
}
