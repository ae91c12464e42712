//! What probes, models and observers have said.

use std::collections::BTreeMap;

use super::{CheckResult, Outcome};
use crate::drill::excerpt;
use crate::run::{Evidence, EvidenceSource};
use crate::words::same_name;

/// By expectation, in the order that they were given.
#[derive(Clone, Default)]
pub(super) struct Testimony(BTreeMap<u32, Vec<Evidence>>);

impl Testimony {
    /// People may correct themselves, but not each other.
    pub fn hear(&mut self, evidence: &Evidence) {
        let said = self.0.entry(evidence.expectation).or_default();
        let covers =
            |earlier: &Evidence| evidence.pass.is_none_or(|pass| earlier.pass == Some(pass));
        said.retain(|earlier| !(same_witness(earlier, evidence) && covers(earlier)));
        said.push(evidence.clone());
    }

    /// One no outweighs any number of yeses.
    pub fn result(&self, expectation: u32, pass: u32) -> Option<CheckResult> {
        let said = self.0.get(&expectation)?.iter();
        let said: Vec<_> = said
            .filter(|evidence| evidence.pass.is_none_or(|own| own == pass))
            .collect();
        let mut standing: Vec<&Evidence> = vec![];
        for evidence in said.into_iter().rev() {
            if !standing.iter().any(|later| same_witness(later, evidence)) {
                standing.push(evidence);
            }
        }
        let saying = |met| standing.iter().find(|evidence| evidence.met == met);
        let decisive = saying(Some(false))
            .or(saying(Some(true)))
            .or(standing.first())?;
        let is_disputed = decisive.met == Some(false) && saying(Some(true)).is_some();
        let outcome = match decisive.met {
            Some(true) => Outcome::Met,
            Some(false) => Outcome::Missed,
            None => Outcome::Undecided,
        };
        let happened = words(decisive, is_disputed);
        Some(CheckResult {
            outcome,
            happened,
            calls: vec![],
            unsourced: vec![],
        })
    }
}

fn same_witness(one: &Evidence, other: &Evidence) -> bool {
    same_name(
        one.by.as_deref().unwrap_or_default(),
        other.by.as_deref().unwrap_or_default(),
    )
}

/// The observer's name stays in the evidence, from which it can be detached.
fn words(evidence: &Evidence, is_disputed: bool) -> String {
    let said = evidence.met.map(|met| if met { "yes" } else { "no" });
    let detail = excerpt(&evidence.detail, 400);
    let lead = match (evidence.source, said) {
        (EvidenceSource::Probe, _) => return detail,
        (EvidenceSource::Observer, _) if is_disputed => {
            "An observer said no, although another said yes".into()
        }
        (EvidenceSource::Observer, Some(said)) => format!("An observer said {said}"),
        (EvidenceSource::Observer, None) => "The observer could not tell".into(),
        (EvidenceSource::Model, Some(said)) => format!("A model's opinion is {said}"),
        (EvidenceSource::Model, None) => "The model judge gave no opinion".into(),
    };
    if detail.is_empty() {
        lead
    } else {
        format!("{lead}: {detail}")
    }
}
