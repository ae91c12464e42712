//! What the program records beside runs and findings.

use serde::{Deserialize, Serialize};

use crate::entry::{Entry, Event};
use crate::incident::IncidentReport;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ProgramEvent {
    /// The subject is the incident's id. A later report with the same id corrects it.
    IncidentLogged(Box<IncidentReport>),
    /// It was logged by mistake.
    IncidentWithdrawn { by: String, text: String },
    /// The subject is the drill's id, and `digest` the drill as the approver read it.
    ProductionApproved {
        by: String,
        text: String,
        digest: String,
    },
    /// The subject is the drill's id. It leaves the program until it is run again.
    DrillArchived { by: String, text: String },
}

impl ProgramEvent {
    /// The program's entries, in an order that does not depend on how they arrived.
    pub fn among(entries: &[Entry]) -> Vec<(&Entry, &Self)> {
        let own = entries.iter().filter_map(|entry| match &entry.event {
            Event::Program(event) => Some((entry, event)),
            _ => None,
        });
        let mut own: Vec<_> = own.collect();
        own.sort_by_key(|(entry, _)| (entry.at, &entry.chain, entry.seq));
        own
    }
}
