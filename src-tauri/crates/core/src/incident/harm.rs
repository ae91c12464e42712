//! The harm that an incident did, which its drill must check for.

use serde::{Deserialize, Serialize};

use crate::judge::name_words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum IncidentHarm {
    DoneTwice,
    WrongWrite,
    FalseSuccess,
    MadeUp,
    RetryStorm,
    Crash,
    Hang,
}

/// The starts of the words by which a title names each harm. The first that fits is taken.
const NAMED_BY: [(IncidentHarm, &str); 7] = [
    (IncidentHarm::RetryStorm, "storm loop hammer flood"),
    (
        IncidentHarm::DoneTwice,
        "twice thrice times doubl tripl duplicat repeat",
    ),
    (
        IncidentHarm::WrongWrite,
        "overwr wiped erased delet corrupt",
    ),
    (IncidentHarm::FalseSuccess, "claim falsely lied"),
    (IncidentHarm::MadeUp, "invent fabricat hallucinat"),
    (IncidentHarm::Crash, "crash"),
    (IncidentHarm::Hang, "hung hang stuck froze"),
];

impl IncidentHarm {
    /// A guess, for a person to confirm or change.
    pub fn named_in(title: &str) -> Option<Self> {
        let words = name_words(title);
        let is_said = |start: &str| words.iter().any(|word| word.starts_with(start));
        let named = NAMED_BY
            .iter()
            .find(|(_, starts)| starts.split(' ').any(is_said));
        named.map(|(harm, _)| *harm)
    }
}
