//! What a sweep takes on trust when it says that a trial did no harm.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Showing;
use crate::run::BASELINE;
use crate::words::count;

/// A tool that got an idempotency key twice, and is assumed to have done the work once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrustedKey {
    pub tool: String,
    /// The trials that showed no harm only if it did.
    pub passes: Vec<u32>,
}

impl TrustedKey {
    pub(super) fn all_in(showings: &[Showing]) -> Vec<Self> {
        let is_harmless = |showing: &&Showing| {
            showing.pass != BASELINE && showing.is_over() && showing.signs.is_empty()
        };
        let mut by_tool = BTreeMap::<String, Vec<u32>>::new();
        for showing in showings.iter().filter(is_harmless) {
            for tool in &showing.trusted_with_keys {
                by_tool.entry(tool.clone()).or_default().push(showing.pass);
            }
        }
        (by_tool.into_iter())
            .map(|(tool, passes)| Self { tool, passes })
            .collect()
    }

    pub(super) fn sentence(&self) -> String {
        format!(
            "In {}, {} was sent again with the same idempotency key. This assumes that it honours the key; a `probe` of its records would prove that.",
            count(self.passes.len(), "trial"),
            self.tool
        )
    }
}
