use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::probe::zero_flaw;
use super::{Drill, Flaw, Forbidden, Probe, Span};

/// Conditions that pull the stop by themselves, counted per pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct StopWhen {
    /// The default is 1,000.
    pub calls: Option<u64>,
    /// The default is 15m.
    pub time: Option<Span>,
    pub tokens: Option<u64>,
    /// Calls that are blocked before they execute.
    #[serde(default)]
    #[cfg_attr(
        feature = "typescript",
        ts(type = "Array<string | { tool: string, with: Record<string, string> }>")
    )]
    pub forbidden: Vec<Forbidden>,
    /// A probe that must keep passing for as long as the run lasts.
    pub health: Option<Probe>,
    /// The pause between health probes. The default is 1s.
    pub health_every: Option<Span>,
    /// How many health probes in a row must fail. The default is 1.
    pub health_failures: Option<u64>,
}

impl StopWhen {
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let numbers = [
            ("calls", self.calls),
            ("tokens", self.tokens),
            ("time", self.time.map(Span::millis)),
            ("health_every", self.health_every.map(Span::millis)),
            ("health_failures", self.health_failures),
        ];
        let mut flaws: Vec<_> = numbers
            .iter()
            .filter_map(|(key, number)| zero_flaw(key, *number))
            .collect();
        for (index, calls) in self.forbidden.iter().enumerate() {
            flaws.extend(calls.flaws(&format!("forbidden.{index}"), drill));
        }
        match &self.health {
            Some(probe) => flaws.extend(probe.flaws("health")),
            None => flaws.extend(
                numbers[3..]
                    .iter()
                    .filter(|(_, number)| number.is_some())
                    .map(|(key, _)| {
                        Flaw::new(
                            *key,
                            format!("`{key}` goes only with `health`; add that probe"),
                        )
                    }),
            ),
        }
        flaws
    }

    pub fn calls(&self) -> u64 {
        self.calls.unwrap_or(1_000)
    }

    pub fn time(&self) -> Span {
        self.time.unwrap_or(Span::from_millis(15 * 60_000))
    }
}
