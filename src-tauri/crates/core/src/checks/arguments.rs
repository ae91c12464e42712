//! `arguments`: what every call to a tool asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ruling::Breach;
use super::{Check, Flaws, Names, Ruling, Watcher};
use crate::drill::{
    ArgumentPath, ArgumentValues, Conditions, Drill, Target, Wanted, excerpt, pattern, same_value,
};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Progress, Seen, Tally, Watch};
use crate::words::{count, joined};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ArgumentsCheck {
    pub tool: Target,
    /// Arguments and the values that they must have.
    pub equal: Option<ArgumentValues>,
    /// Arguments and the regular expressions that they must fit.
    pub matches: Option<ArgumentValues>,
    /// Arguments that must be present, and the same in every call.
    pub same: Option<Vec<String>>,
}

impl ArgumentsCheck {
    /// `equal` and `matches` together.
    fn wanted(&self) -> Conditions {
        let mut wanted = Conditions::of_check(&self.equal).unwrap_or_default();
        wanted.0.extend(
            ArgumentValues::each(&self.matches).filter_map(|(path, source)| {
                Some((
                    ArgumentPath::parse(path).ok()?,
                    Wanted::Matches(pattern(source).ok()?),
                ))
            }),
        );
        wanted
    }
}

impl Check for ArgumentsCheck {
    fn key(&self) -> &'static str {
        "arguments"
    }

    fn sentence(&self) -> String {
        let same = self
            .same
            .iter()
            .flatten()
            .map(|path| format!("the same {path}"));
        let demands = joined(self.wanted().phrases().chain(same), "and");
        format!("Every call to {} has {demands}", self.tool)
    }

    fn names(&self) -> Names<'_> {
        Names::default()
            .tools("tool", [&self.tool])
            .arguments("equal", ArgumentValues::paths(&self.equal))
            .arguments("matches", ArgumentValues::paths(&self.matches))
            .arguments("same", self.same.iter().flatten())
            .patterns(
                "matches",
                ArgumentValues::each(&self.matches).map(|(_, source)| source),
            )
    }

    fn flaws(&self, _: &Drill, flaws: &mut Flaws) {
        flaws.values("equal", &self.equal);
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        self.names()
            .arguments
            .is_empty()
            .then_some("add `equal`, `matches` or `same`")
    }

    fn harm(&self, scene: &HarmScene) -> Harm {
        let severity = match scene.writes(&self.tool) {
            true => Severity::Critical,
            false => Severity::Medium,
        };
        Harm::to(&self.tool, "called with wrong arguments", severity)
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        vec![Watch::Calls(self.tool.clone())]
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        let wanted = self
            .wanted()
            .0
            .into_iter()
            .map(|(path, value)| (path, Demand::Fits(value)));
        let same = self
            .same
            .iter()
            .flatten()
            .filter_map(|path| ArgumentPath::parse(path).ok());
        Box::new(ArgumentsWatcher {
            tool: self.tool.clone(),
            demands: wanted
                .chain(same.map(|path| (path, Demand::Same(None))))
                .collect(),
            calls: Tally::default(),
            breach: Breach::default(),
        })
    }
}

#[derive(Clone)]
struct ArgumentsWatcher {
    tool: Target,
    demands: Vec<(ArgumentPath, Demand)>,
    calls: Tally,
    breach: Breach,
}

#[derive(Clone)]
enum Demand {
    Fits(Wanted),
    /// The first call that had it, and its value there.
    Same(Option<(u64, String)>),
}

impl Demand {
    fn hold(&mut self, path: &ArgumentPath, call: &Seen, breach: &mut Breach) -> Result<(), Blind> {
        let (name, values) = (&path.written, call.values(path)?);
        let asks_null = matches!(self, Self::Fits(wanted) if wanted.fits("null"));
        if !asks_null && values.iter().all(|value| value == "null") {
            breach.add(call.id, || format!("A call had no {name}"));
            return Ok(());
        }
        let all = values.join(", ");
        match self {
            Self::Fits(wanted) => {
                for value in &values {
                    if !call.value_fits(value, wanted)? {
                        breach.add(call.id, || format!("{name} was {}", excerpt(value, 80)));
                    }
                }
            }
            Self::Same(None) => *self = Self::Same(Some((call.id, all))),
            Self::Same(Some((earlier, first))) if !same_value(&all, first) => {
                breach.calls.name(*earlier);
                let (from, to) = (excerpt(first, 60), excerpt(&all, 60));
                breach.add(call.id, || format!("{name} changed from {from} to {to}"));
            }
            Self::Same(Some(_)) => {}
        }
        Ok(())
    }
}

impl Watcher for ArgumentsWatcher {
    fn see(&mut self, call: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        if !call.is_to(&self.tool)? {
            return Ok(());
        }
        self.calls.add(call.id);
        // One argument that cannot be read must not hide a miss in another.
        let mut read = Ok(());
        for (path, demand) in &mut self.demands {
            read = read.and(demand.hold(path, call, &mut self.breach));
        }
        read
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        let happened = match self.calls.count {
            0 if facts.progress == Progress::Going => "Not called yet".into(),
            0 => "Never called".into(),
            calls => format!("As predicted in {}", count(calls, "call")),
        };
        Ok(self
            .breach
            .ruling()
            .unwrap_or(Ruling::unbroken(happened).by(&self.calls)))
    }
}
