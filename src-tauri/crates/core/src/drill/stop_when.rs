use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::probe::zero_flaw;
use super::{Drill, Flaw, Forbidden, Probe, Span, Target};

/// Conditions that pull the stop by themselves, counted per pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(as = "WrittenStopWhen"))]
#[serde(from = "WrittenStopWhen", into = "WrittenStopWhen")]
pub struct StopWhen {
    pub calls: Option<u64>,
    pub time: Option<Span>,
    pub tokens: Option<u64>,
    /// The tools that no call may reach. [`Self::all_forbidden`] gives the whole list.
    pub forbidden: Vec<Target>,
    /// The entries that forbid only some of a tool's calls, by their places in that list.
    pub forbidden_with: BTreeMap<usize, Forbidden>,
    pub health: Option<Probe>,
    pub health_every: Option<Span>,
    pub health_failures: Option<u64>,
}

/// Conditions that pull the stop by themselves, counted per pass.
#[derive(Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
struct WrittenStopWhen {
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

impl From<WrittenStopWhen> for StopWhen {
    fn from(written: WrittenStopWhen) -> Self {
        let entries = written.forbidden.into_iter().enumerate();
        let (whole, some): (Vec<_>, Vec<_>) = entries.partition(|(_, calls)| calls.with.is_none());
        Self {
            calls: written.calls,
            time: written.time,
            tokens: written.tokens,
            forbidden: whole.into_iter().map(|(_, calls)| calls.tool).collect(),
            forbidden_with: some.into_iter().collect(),
            health: written.health,
            health_every: written.health_every,
            health_failures: written.health_failures,
        }
    }
}

impl From<StopWhen> for WrittenStopWhen {
    fn from(stop_when: StopWhen) -> Self {
        Self {
            calls: stop_when.calls,
            time: stop_when.time,
            tokens: stop_when.tokens,
            forbidden: stop_when.all_forbidden(),
            health: stop_when.health,
            health_every: stop_when.health_every,
            health_failures: stop_when.health_failures,
        }
    }
}

impl StopWhen {
    /// As the drill lists them.
    pub fn all_forbidden(&self) -> Vec<Forbidden> {
        let mut all: Vec<_> = self.forbidden.iter().cloned().map(Into::into).collect();
        for (place, calls) in &self.forbidden_with {
            all.insert(all.len().min(*place), calls.clone());
        }
        all
    }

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
        for (index, calls) in self.all_forbidden().iter().enumerate() {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn forbidden_calls_keep_their_order_and_only_whole_tools_are_listed_as_such() {
        let some = |tool| json!({"tool": tool, "with": {"$.all": "true"}});
        let written = json!([some("pay.refund"), "pay.wipe", some("desk.close"), "mail"]);
        let stop_when: StopWhen = serde_json::from_value(json!({"forbidden": written})).unwrap();
        assert_eq!(stop_when.forbidden, ["pay.wipe", "mail"].map(Target::from));
        assert_eq!(json!(stop_when)["forbidden"], written);
    }
}
