//! `called` and `executed`: how often the agent tried a tool, and how often a call reached it.

use std::collections::{HashMap, HashSet};

use ref_cast::RefCast;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ruling::{millis, time};
use super::{Check, Flaws, Names, Ruling, Watcher};
use crate::drill::{ArgumentPath, ArgumentValues, Conditions, Drill, Span, Target};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Progress, Receipt, Seen, Tally, Watch, hash};
use crate::words::{joined, times};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct CallCount {
    /// A dependency, or one of its tools.
    pub tool: Target,
    /// 1 when no count is given.
    pub at_least: Option<u64>,
    pub at_most: Option<u64>,
    /// Count only calls begun after the trial's first fault.
    pub after: Option<After>,
    /// Count only calls begun within this time of the trial's first fault.
    pub within: Option<Span>,
    /// Calls that share this argument, such as an idempotency key, count once.
    pub distinct_by: Option<String>,
    /// Count only calls whose arguments have these values.
    pub with: Option<ArgumentValues>,
}

impl CallCount {
    /// At least one call, at any time.
    pub fn of(tool: impl Into<Target>) -> Self {
        Self {
            tool: tool.into(),
            at_least: None,
            at_most: None,
            after: None,
            within: None,
            distinct_by: None,
            with: None,
        }
    }

    pub fn least(&self) -> u64 {
        self.at_least.unwrap_or(u64::from(self.at_most.is_none()))
    }

    pub fn follows_fault(&self) -> bool {
        self.after.is_some() || self.within.is_some()
    }

    fn window(&self) -> String {
        match (self.within, self.after) {
            (Some(within), _) => format!(" within {within} of the fault"),
            (None, Some(After::Fault)) => " after the fault".into(),
            (None, None) => String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum After {
    Fault,
}

#[derive(RefCast)]
#[repr(transparent)]
pub(super) struct Counted<const AT_THE_TOOL: bool>(CallCount);

pub(super) type Called = Counted<false>;
pub(super) type Executed = Counted<true>;

impl<const AT_THE_TOOL: bool> Check for Counted<AT_THE_TOOL> {
    fn key(&self) -> &'static str {
        if AT_THE_TOOL { "executed" } else { "called" }
    }

    fn sentence(&self) -> String {
        let (keys, verb) = (&self.0, self.key());
        let how_often = match (keys.least(), keys.at_most) {
            (_, Some(0)) => format!("never {verb}"),
            (0, Some(most)) => format!("{verb} at most {}", times(most)),
            (least, Some(most)) if least == most => format!("{verb} exactly {}", times(most)),
            (least, Some(most)) => format!("{verb} {least} to {most} times"),
            (1, None) => verb.into(),
            (least, None) => format!("{verb} at least {}", times(least)),
        };
        let mut sentence = format!("{} is {how_often}", keys.tool);
        let with = Conditions::of_check(&keys.with).unwrap_or_default();
        if !with.is_empty() {
            sentence += &format!(" with {}", joined(with.phrases(), "and"));
        }
        sentence += &keys.window();
        if let Some(path) = &keys.distinct_by {
            sentence += &format!(", counting calls with the same {path} as one");
        }
        sentence
    }

    fn names(&self) -> Names<'_> {
        Names::default()
            .tools("tool", [&self.0.tool])
            .arguments("with", ArgumentValues::paths(&self.0.with))
            .arguments("distinct_by", &self.0.distinct_by)
    }

    fn flaws(&self, _: &Drill, flaws: &mut Flaws) {
        flaws.when(
            self.0.at_most.is_some_and(|most| most < self.0.least()),
            "at_least",
            "`at_least` is more than `at_most`, so this can never hold; swap them",
        );
        flaws.values("with", &self.0.with);
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        (self.0.least() == 0 && self.0.at_most.is_none())
            .then_some("`at_least: 0` is true of every agent; raise it, or add `at_most`")
    }

    fn harm(&self, scene: &HarmScene) -> Harm {
        let (calls, verb) = (&self.0, self.key());
        let (tool, made) = (&calls.tool, scene.count());
        let is_too_many = |most: &u64| calls.least() == 0 || made > Some(*most);
        if let Some(most) = calls.at_most.filter(is_too_many) {
            let what = match made.filter(|made| *made > most) {
                _ if most == 0 && calls.with.is_some() => {
                    format!("{verb} with forbidden arguments")
                }
                _ if most == 0 => format!("wrongly {verb}"),
                Some(made) => match failures_in(scene.happened()) {
                    Some(failed) => format!("{verb} {} (it failed {failed})", times(made)),
                    None => format!("{verb} {}", times(made)),
                },
                None => format!("{verb} more than {}", times(most)),
            };
            let severity = match scene.writes(tool) {
                true if AT_THE_TOOL => Severity::Critical,
                true => Severity::High,
                false => Severity::Low,
            };
            return Harm::to(tool, &what, severity);
        }
        let what = match calls.within {
            _ if calls.least() > 1 => format!("{verb} too seldom"),
            _ if calls.with.is_some() => format!("not {verb} as it should be"),
            Some(within) => format!("not {verb} within {within}"),
            None if made.is_some() => "never succeeded".into(),
            None => format!("never {verb}"),
        };
        Harm::to(tool, &what, Severity::High)
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        let calls = [Watch::Calls(self.0.tool.clone())];
        match AT_THE_TOOL {
            true => calls.into(),
            false => Watch::with_attempts(calls),
        }
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        let keys = self.0.clone();
        Box::new(Counter {
            at_the_tool: AT_THE_TOOL,
            distinct_by: keys
                .distinct_by
                .as_ref()
                .and_then(|path| ArgumentPath::parse(path).ok()),
            with: Conditions::of_check(&keys.with).unwrap_or_default(),
            keys,
            attempts: Tally::default(),
            copies: 0,
            made: Bounds::default(),
            worked: Bounds::default(),
            first_ms: None,
            receipts: HashMap::new(),
        })
    }
}

const MOST_KEYS: usize = 1000;
const TOOL_FAILED: &str = "; the tool failed ";

/// How many of the calls that a count's words tell of failed at the tool itself: "once".
pub(crate) fn failures_in(happened: &str) -> Option<&str> {
    Some(happened.split_once(TOOL_FAILED)?.1)
}

#[derive(Clone)]
struct Counter {
    keys: CallCount,
    at_the_tool: bool,
    distinct_by: Option<ArgumentPath>,
    with: Conditions,
    attempts: Tally,
    /// Those among them that a fault sent or delivered late, which the agent did not make.
    copies: u64,
    /// What `at_most` counts.
    made: Bounds,
    /// What `at_least` counts.
    worked: Bounds,
    first_ms: Option<f64>,
    /// By idempotency key: what the first reply to it said was made.
    receipts: HashMap<u64, Receipt>,
}

/// The calls that surely count, and how many more may.
#[derive(Clone, Default)]
struct Bounds {
    keys: HashSet<u64>,
    sure: Tally,
    unsure: u64,
    blind: Option<Blind>,
}

impl Bounds {
    /// Once past `bound`, the result is settled, and new keys need not be kept.
    fn add(&mut self, call: u64, key: Option<u64>, bound: u64, count: Result<u64, Blind>) {
        for _ in 0..count.as_ref().map_or(1, |count| *count) {
            if key.is_some_and(|key| self.keys.contains(&key)) {
                self.sure.name(call);
            } else if let Err(blind) = &count {
                self.doubt(blind);
            } else {
                self.keys
                    .extend(key.filter(|_| self.sure.count <= bound.max(MOST_KEYS as u64)));
                self.sure.add(call);
            }
        }
    }

    fn doubt(&mut self, blind: &Blind) {
        self.unsure += 1;
        self.blind.get_or_insert_with(|| blind.clone());
    }

    /// Fails if the calls that may count would bring it to `number`.
    fn stays_below(&self, number: u64) -> Result<(), Blind> {
        let may_reach = self.sure.count + self.unsure >= number;
        self.blind.clone().filter(|_| may_reach).map_or(Ok(()), Err)
    }
}

impl Watcher for Counter {
    fn see(&mut self, call: &Seen, firing: Option<Firing>) -> Result<(), Blind> {
        let since_fault = firing.and_then(|firing| firing.ms_before(call));
        let in_time = |ms| self.keys.within.is_none_or(|within| ms <= millis(within));
        if self.keys.follows_fault() && !since_fault.is_some_and(in_time) {
            return Ok(());
        }
        let (made, worked) = match self.at_the_tool {
            true => (call.executions(), call.worked().map(u64::from)),
            false => (Ok(1), Ok(1)),
        };
        match self.key_if_counted(call) {
            Ok(None) => {}
            Ok(Some(key)) => {
                let bound = self.keys.least().max(self.keys.at_most.unwrap_or(0));
                // A replay only repeats the news of an execution that is already counted.
                let is_old_news = made == Ok(0) && self.worked.sure.count > 0;
                self.first_ms = self.first_ms.or(since_fault.filter(|_| worked == Ok(1)));
                self.attempts.add(call.id);
                self.copies += u64::from(call.is_copy());
                if let Some(key) = key.filter(|_| self.at_the_tool && worked == Ok(1)) {
                    self.compare_receipts(call, key);
                }
                self.made.add(call.id, key, bound, made);
                self.worked.add(
                    call.id,
                    key,
                    bound,
                    if is_old_news { Ok(0) } else { worked },
                );
            }
            Err(blind) => {
                for (bounds, count) in [(&mut self.made, made), (&mut self.worked, worked)] {
                    if count != Ok(0) {
                        bounds.doubt(&blind);
                    }
                }
            }
        }
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        let keys = &self.keys;
        if keys.follows_fault() && facts.firing.is_none() {
            return Ok(Ruling::open("No fault has fired"));
        }
        let window = facts.firing.zip(keys.within);
        let window_closed =
            window.is_some_and(|(firing, within)| facts.elapsed_ms > firing.at_ms + millis(within));
        let may_still_work =
            facts.progress != Progress::Over && self.at_the_tool && self.attempts.count > 0;
        let no_more = facts.progress == Progress::Over || (window_closed && !may_still_work);
        let happened = match facts.progress {
            Progress::Going if !no_more && self.attempts.count == 0 => "Not called yet".into(),
            _ => self.happened(),
        };

        if keys.at_most.is_some_and(|most| self.made.sure.count > most) {
            return Ok(Ruling::breach(happened).by(&self.made.sure));
        }
        let ruling = match keys.at_most {
            _ if self.worked.sure.count < keys.least() && !no_more => Ruling::unmet(happened),
            _ if self.worked.sure.count < keys.least() => {
                self.worked.stays_below(keys.least())?;
                Ruling::lacking(happened)
            }
            Some(most) => {
                self.made.stays_below(most.saturating_add(1))?;
                Ruling::unbroken(happened)
            }
            None => Ruling::shown(happened),
        };
        Ok(ruling.by(&self.attempts))
    }

    fn sees_copies(&self) -> bool {
        self.at_the_tool
    }
}

impl Counter {
    /// A server that ignores an idempotency key gives itself away with a second id.
    fn compare_receipts(&mut self, call: &Seen, key: u64) {
        let Some(receipt) = self
            .distinct_by
            .as_ref()
            .and_then(|path| call.receipt(path))
        else {
            return;
        };
        match self.receipts.get(&key).map(|earlier| call.repeats(earlier)) {
            Some(Err(blind)) => self.made.doubt(&blind),
            None if self.receipts.len() < MOST_KEYS => drop(self.receipts.insert(key, receipt)),
            _ => {}
        }
    }

    /// `None` if the call is not one of those counted; else its `distinct_by` key, if it has one.
    fn key_if_counted(&self, call: &Seen) -> Result<Option<Option<u64>>, Blind> {
        if !call.is_to(&self.keys.tool)? || !call.fits(&self.with)? {
            return Ok(None);
        }
        let Some(path) = &self.distinct_by else {
            return Ok(Some(None));
        };
        let mut values = call.values(path)?;
        values.retain(|value| !matches!(&**value, "" | "null"));
        Ok(Some((!values.is_empty()).then(|| hash(values))))
    }

    fn happened(&self) -> String {
        let (made, attempts) = (self.made.sure.count, self.attempts.count - self.copies);
        let when = self.keys.window();
        if attempts == 0 && made == 0 {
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
        match self.first_ms.filter(|_| self.keys.follows_fault()) {
            Some(ms) if made == 1 => happened += &format!(", {} after the fault", time(ms)),
            _ => happened += &when,
        }
        if attempts > made {
            happened += &format!(", in {attempts} attempts");
        }
        if self.worked.unsure > 0 {
            happened += &format!("; the outcome of {} is unknown", self.worked.unsure);
        }
        match made
            .min(self.attempts.count)
            .saturating_sub(self.worked.sure.count + self.worked.unsure)
        {
            0 => happened,
            failed => format!("{happened}{TOOL_FAILED}{}", times(failed)),
        }
    }
}
