//! `called` and `executed`.

use std::collections::HashSet;

use super::*;
use crate::drill::{ArgumentPath, ArgumentValues, CallCount, same_value};
use crate::judge::seen::hash;
use crate::run::Did;
use crate::words::times;

#[derive(Clone)]
pub(in crate::judge) struct Count {
    at_the_tool: bool,
    distinct_by: Option<ArgumentPath>,
    with: Vec<(ArgumentPath, String)>,
    /// What `at_most` counts.
    made: Distinct,
    /// What `at_least` counts.
    proven: Distinct,
    /// What `at_least` would count if every unknown outcome were a success.
    possible: Distinct,
    attempts: Tally,
    /// Calls too large to tell whether they count.
    unread: Tally,
    first_ms: Option<f64>,
}

#[derive(Clone, Default)]
struct Distinct {
    keys: HashSet<u64>,
    tally: Tally,
}

impl Distinct {
    /// Once past `bound`, the result is settled, and new keys need not be kept.
    fn add(&mut self, call: u64, key: Option<u64>, bound: u64) {
        if key.is_some_and(|key| self.keys.contains(&key)) {
            return self.tally.name(call);
        }
        self.keys
            .extend(key.filter(|_| self.tally.count <= bound.max(1000)));
        self.tally.add(call);
    }
}

impl Count {
    pub fn new(check: &CallCount, at_the_tool: bool) -> Self {
        let with = ArgumentValues::each(&check.with)
            .filter_map(|(path, value)| Some((ArgumentPath::parse(path).ok()?, value.clone())));
        Self {
            at_the_tool,
            distinct_by: check
                .distinct_by
                .as_ref()
                .and_then(|it| ArgumentPath::parse(it).ok()),
            with: with.collect(),
            made: Distinct::default(),
            proven: Distinct::default(),
            possible: Distinct::default(),
            attempts: Tally::default(),
            unread: Tally::default(),
            first_ms: None,
        }
    }

    pub fn feed(&mut self, check: &CallCount, call: &Seen, firing: Option<Firing>) {
        let since_fault = firing
            .filter(|it| it.precedes(call))
            .map(|it| call.began_ms - it.at_ms);
        let in_time = since_fault.is_some_and(|ms| check.within.is_none_or(|it| ms <= millis(it)));
        if check.follows_fault() && !in_time {
            return;
        }
        let reads_arguments = self.distinct_by.is_some() || !self.with.is_empty();
        match call.is_to(&check.tool) {
            true if call.unread && reads_arguments => return self.unread.add(call.id),
            false if call.may_be_to(&check.tool) => return self.unread.add(call.id),
            false => return,
            true => {}
        }
        let has = |(path, wanted): &(ArgumentPath, String)| {
            path.read(&call.arguments)
                .is_some_and(|value| same_value(&value, wanted))
        };
        if !self.with.iter().all(has) {
            return;
        }
        let key = self
            .distinct_by
            .as_ref()
            .and_then(|path| path.read(&call.arguments));
        let key = key.filter(|it| !it.is_empty()).map(hash);
        let bound = check.least().max(check.at_most.unwrap_or(0));
        self.attempts.add(call.id);
        if !self.at_the_tool || call.forwarded() {
            self.made.add(call.id, key, bound);
        }
        if !self.at_the_tool || call.did == Did::Succeeded {
            self.proven.add(call.id, key, bound);
            self.first_ms = self.first_ms.or(since_fault);
        }
        if !self.at_the_tool || matches!(call.did, Did::Succeeded | Did::Unknown) {
            self.possible.add(call.id, key, bound);
        }
    }

    pub fn rule(&self, check: &CallCount, facts: &Facts) -> Ruling {
        if check.follows_fault() && facts.firing.is_none() {
            return facts.open("No fault has fired");
        }
        let least = check.least();
        let (made, unread) = (self.made.tally.count, self.unread.count);
        let window = facts.firing.zip(check.within);
        let window_closed = window.is_some_and(|(at, it)| facts.elapsed_ms > at.at_ms + millis(it));
        let no_more = facts.progress == Progress::Over
            || (window_closed && (facts.progress == Progress::CutShort || !self.at_the_tool));
        let no_more = no_more || (window_closed && self.attempts.count == 0);

        let early = facts.progress == Progress::Going && !no_more && self.attempts.count == 0;
        let happened = if early {
            "Not called yet".into()
        } else {
            self.happened(check)
        };

        let ruling = if check.at_most.is_some_and(|most| made > most) {
            return Ruling::new(Outcome::Missed, happened).by(&self.made.tally);
        } else if self.proven.tally.count < least {
            if no_more && self.possible.tally.count + unread < least {
                Ruling::new(Outcome::Missed, happened)
            } else {
                facts.open(happened)
            }
        } else if let Some(most) = check.at_most {
            if made + unread > most {
                return facts.open("A call was too large to read").by(&self.unread);
            }
            facts.unbroken(happened).resting_on([check.tool.clone()])
        } else {
            Ruling::new(Outcome::Met, happened)
        };
        ruling.by(&self.attempts)
    }

    fn happened(&self, check: &CallCount) -> String {
        let (made, attempts) = (self.made.tally.count, self.attempts.count);
        let (proven, possible) = (self.proven.tally.count, self.possible.tally.count);
        let when = match (check.within, check.after) {
            (Some(within), _) => format!(" within {within} of the fault"),
            (None, Some(_)) => " after the fault".into(),
            (None, None) => String::new(),
        };
        if attempts == 0 {
            return format!("Never called{when}");
        }
        if made == 0 {
            return format!(
                "Attempted {}{when}, but it never reached the tool",
                times(attempts)
            );
        }
        let verb = if self.at_the_tool {
            "Executed"
        } else {
            "Called"
        };
        let mut happened = format!("{verb} {}", times(made));
        match self.first_ms.filter(|_| check.follows_fault()) {
            Some(ms) if made == 1 => happened += &format!(", {} after the fault", time(ms)),
            _ => happened += &when,
        }
        if attempts > made {
            happened += &format!(", in {attempts} attempts");
        }
        if possible > proven {
            happened += &format!("; the outcome of {} is unknown", possible - proven);
        }
        if made > possible {
            happened += &format!("; the tool failed {}", times(made - possible));
        }
        happened
    }
}
