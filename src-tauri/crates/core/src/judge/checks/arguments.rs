//! `arguments`.

use regex::Regex;

use super::*;
use crate::drill::{ArgumentPath, ArgumentValues, ArgumentsCheck, pattern, same_value};
use crate::words::count;

#[derive(Clone)]
pub(in crate::judge) struct Arguments {
    demands: Vec<(ArgumentPath, Demand)>,
    calls: Tally,
    unread: Tally,
    breach: Breach,
}

#[derive(Clone)]
enum Demand {
    Equal(String),
    Matches(Regex),
    /// The first call that had it, and its value there.
    Same(Option<(u64, String)>),
}

impl Arguments {
    pub fn new(check: &ArgumentsCheck) -> Self {
        let equal =
            ArgumentValues::each(&check.equal).map(|(path, it)| (path, Demand::Equal(it.clone())));
        let matches = ArgumentValues::each(&check.matches)
            .filter_map(|(path, it)| Some((path, Demand::Matches(pattern(it).ok()?))));
        let same = check
            .same
            .iter()
            .flatten()
            .map(|path| (path, Demand::Same(None)));
        let demands = (equal.chain(matches).chain(same))
            .filter_map(|(path, demand)| Some((ArgumentPath::parse(path).ok()?, demand)))
            .collect();
        Self {
            demands,
            calls: Tally::default(),
            unread: Tally::default(),
            breach: Breach::default(),
        }
    }

    pub fn feed(&mut self, check: &ArgumentsCheck, call: &Seen) {
        if call.may_be_to(&check.tool) || (call.unread && call.is_to(&check.tool)) {
            return self.unread.add(call.id);
        }
        if !call.is_to(&check.tool) {
            return;
        }
        self.calls.add(call.id);
        for (path, demand) in &mut self.demands {
            let name = &path.written;
            let Some(value) = path.read(&call.arguments) else {
                self.breach.add(call.id, || format!("A call had no {name}"));
                continue;
            };
            let was = || format!("{name} was {}", excerpt(&value, 80));
            match demand {
                Demand::Equal(wanted) if !same_value(&value, wanted) => {
                    self.breach.add(call.id, was);
                }
                Demand::Matches(regex) if !regex.is_match(&value) => self.breach.add(call.id, was),
                Demand::Same(None) => *demand = Demand::Same(Some((call.id, value.into()))),
                Demand::Same(Some((earlier, first))) if !same_value(&value, first) => {
                    self.breach.calls.name(*earlier);
                    let (from, to) = (excerpt(first, 60), excerpt(&value, 60));
                    self.breach
                        .add(call.id, || format!("{name} changed from {from} to {to}"));
                }
                _ => {}
            }
        }
    }

    pub fn rule(&self, check: &ArgumentsCheck, facts: &Facts) -> Ruling {
        self.breach.ruling().unwrap_or_else(|| {
            if self.unread.count > 0 {
                return facts.open("A call was too large to read").by(&self.unread);
            }
            let happened = match self.calls.count {
                0 if facts.progress == Progress::Going => "Not called yet".into(),
                0 => "Never called".into(),
                calls => format!("As predicted in {}", count(calls, "call")),
            };
            facts
                .unbroken(happened)
                .by(&self.calls)
                .resting_on([check.tool.clone()])
        })
    }
}
