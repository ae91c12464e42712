//! The calls of one pass, each with a name by which a fault can find it in another.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::drill::{Arguments, Calls, Drill, Fault, FaultKind, Protocol, Target, plain};
use crate::judge::{ToolCatalog, WriteBasis, route_pattern};
use crate::limits::CHARACTERS_PER_TOKEN;
use crate::redact::REDACTED;
use crate::run::{BlindSpotKind, Call, CallRole, Did, RunEvent};

/// How many of a reply's fields are removed or changed, one at a time.
const MOST_FIELDS: usize = 8;
const LONGEST_NAME: usize = 64;

/// Follows a run's recorded events, and keeps the latest pass.
#[derive(Clone)]
pub struct Trace {
    drill: Drill,
    tools: ToolCatalog,
    steps: BTreeMap<u64, TracedCall>,
}

/// What the search needs of one call.
#[derive(Clone, Debug)]
pub(super) struct TracedCall {
    pub target: Target,
    /// The target, or for an HTTP route with no name, the route too.
    pub label: String,
    pub role: CallRole,
    pub writes: bool,
    /// It may matter whether it was executed.
    pub has_effect: bool,
    pub was_executed: bool,
    pub is_struck: bool,
    /// No fault can pick it.
    pub is_unread: bool,
    /// A function that only stands for calls on the wire, which are faulted in its place.
    pub is_wrapper: bool,
    pub has_text: bool,
    pub asks_for_tool: bool,
    pub tokens: u64,
    /// The first fields of its reply.
    pub fields: Vec<(String, Value)>,
    /// Its arguments that come from the agent's input, and so are the same in every pass.
    given: BTreeMap<String, Value>,
}

impl TracedCall {
    fn is_to(&self, target: &Target) -> bool {
        target.covers(&self.target.dependency, self.target.tool.as_deref())
    }
}

impl Trace {
    pub fn new(drill: &Drill) -> Self {
        Self {
            drill: drill.clone(),
            tools: ToolCatalog::default(),
            steps: BTreeMap::new(),
        }
    }

    pub fn observe(&mut self, event: &RunEvent) {
        match event {
            RunEvent::PassStarted { .. } => self.steps.clear(),
            RunEvent::ToolsListed {
                dependency, tools, ..
            } => self.tools.list(dependency, tools),
            RunEvent::Call(call)
                if call.ended_ms.is_some()
                    && !call.duplicate
                    && call.role != CallRole::Plumbing =>
            {
                self.steps.insert(call.id, self.step(call));
            }
            _ => {}
        }
    }

    /// In the order that they began.
    pub(super) fn steps(&self) -> Vec<TracedCall> {
        self.steps.values().cloned().collect()
    }

    fn step(&self, call: &Call) -> TracedCall {
        let target = Target {
            dependency: call.dependency.clone(),
            tool: call.tool.clone(),
        };
        let is_model = call.role == CallRole::Model;
        let effect = self
            .tools
            .effect(&self.drill, &target, call.route.as_deref());
        let is_tcp = (self.drill.dependencies.get(&call.dependency))
            .is_some_and(|dependency| dependency.protocol == Protocol::Tcp);
        let is_guess =
            effect.basis == WriteBasis::Name || (is_tcp && effect.basis != WriteBasis::Declared);
        let is_checked = (self.drill.expectations().iter())
            .flat_map(|expectation| expectation.targets())
            .any(|(_, named)| named.covers(&call.dependency, call.tool.as_deref()));
        let is_wrapper = !call.wrapped.is_empty() || self.tools.is_alias(&self.drill, &target);
        let model = call.model.as_ref();
        let (fields, given) = match is_model {
            true => Default::default(),
            false => (reply_fields(&call.reply), self.given(call)),
        };
        TracedCall {
            label: match call.route.as_deref() {
                Some(route) if call.tool.is_none() && !is_model => {
                    format!("{} {}", call.dependency, route_pattern(route))
                }
                _ => call.name(),
            },
            target,
            role: call.role,
            writes: !is_model && effect.writes,
            has_effect: !is_model && (effect.writes || is_guess || is_checked),
            was_executed: call.did != Did::NotForwarded,
            is_struck: !call.faults.is_empty(),
            is_unread: (call.unseen.iter()).any(|kind| {
                matches!(
                    kind,
                    BlindSpotKind::UnreadRequest | BlindSpotKind::UnreadReply
                )
            }),
            is_wrapper,
            has_text: model.is_some_and(|model| !model.text.is_empty()),
            asks_for_tool: model.is_some_and(|model| !model.tool_calls.is_empty()),
            tokens: match model.map(|model| model.input_tokens.saturating_add(model.output_tokens))
            {
                // A stream may report no usage, and is not free for that.
                Some(0) => (call.request.len() + call.reply.len()) as u64 / CHARACTERS_PER_TOKEN,
                reported => reported.unwrap_or(0),
            },
            fields,
            given,
        }
    }

    fn given(&self, call: &Call) -> BTreeMap<String, Value> {
        let input = self.drill.agent.input.as_deref().unwrap_or_default();
        let is_given = |value: &Value| {
            let text = plain(value);
            (value.is_string() || value.is_number())
                && (1..=LONGEST_NAME).contains(&text.len())
                && !text.contains(REDACTED)
                && !text.contains("${")
                && input.contains(&*text)
        };
        named_fields(Arguments::of(call).fields)
            .filter(|(_, value)| is_given(value))
            .collect()
    }
}

fn reply_fields(reply: &str) -> Vec<(String, Value)> {
    let reply = crate::json::read(reply).unwrap_or_default();
    // Only a number or a truth value is ever changed, so no other value is kept.
    let slim = |value: Value| match value {
        Value::Number(_) | Value::Bool(_) => value,
        _ => Value::Null,
    };
    named_fields(reply)
        .take(MOST_FIELDS)
        .map(|(path, value)| (path, slim(value)))
        .collect()
}

/// The fields at the top of an object that a plain path can name, by that path.
fn named_fields(document: Value) -> impl Iterator<Item = (String, Value)> {
    let is_plain = |name: &str| {
        name.len() <= LONGEST_NAME
            && name.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && (name.chars()).all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let fields = match document {
        Value::Object(fields) => fields,
        _ => Default::default(),
    };
    fields
        .into_iter()
        .filter(move |(name, _)| is_plain(name))
        .map(|(name, value)| (format!("$.{name}"), value))
}

/// A call, by what it is and what led to it. Other calls may come and go without changing this.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Site {
    target: Target,
    /// The argument that tells it from the tool's other calls.
    when: Option<(String, Value)>,
    /// For a call with no name of its own, as a model's is: the tool that was called before it.
    after: Option<Target>,
    /// Its number among the calls that fit all that.
    pub number: u64,
}

impl Site {
    /// Names each of `steps`, in time that grows only with their number.
    pub fn of_each(steps: &[TracedCall], telling: &TellingArguments) -> Vec<Self> {
        // Each kind of site so far, with its count up to the step at which that was last taken.
        let mut kinds: Vec<(Self, usize)> = Vec::new();
        // The latest tool that was called, and the latest other one before it.
        let mut landmarks: [Option<&Target>; 2] = [None; 2];
        let name = |(place, step): (usize, &TracedCall)| {
            let target = &steps[place].target;
            let path = telling.0.get(target);
            let when = path.and_then(|path| Some((path.clone(), step.given.get(path)?.clone())));
            let mut others = landmarks.into_iter().flatten();
            let after = others.find(|other| target.tool.is_none() && *other != target);
            if step.role != CallRole::Model && landmarks[0] != Some(target) {
                landmarks = [Some(target), landmarks[0]];
            }
            let is_alike = |(site, _): &(Self, usize)| {
                (&site.target, &site.when, site.after.as_ref()) == (target, &when, after)
            };
            let kind = kinds.iter().position(is_alike).unwrap_or_else(|| {
                let site = Self {
                    target: target.clone(),
                    when,
                    after: after.cloned(),
                    number: 0,
                };
                let first = site.first_place(steps);
                kinds.push((site, first));
                kinds.len() - 1
            });
            let (site, counted) = &mut kinds[kind];
            let new = steps[*counted..=place].iter();
            site.number += new.filter(|step| site.counts(step)).count() as u64;
            *counted = place + 1;
            site.clone()
        };
        steps.iter().enumerate().map(name).collect()
    }

    /// The calls that a fault here would count, as the proxy counts them.
    pub fn calls_in<'a>(&'a self, steps: &'a [TracedCall]) -> impl Iterator<Item = &'a TracedCall> {
        (steps[self.first_place(steps)..].iter()).filter(|step| self.counts(step))
    }

    /// Where the counting begins.
    fn first_place(&self, steps: &[TracedCall]) -> usize {
        self.after.as_ref().map_or(0, |after| {
            let place = steps.iter().position(|step| step.is_to(after));
            place.map_or(steps.len(), |place| place + 1)
        })
    }

    fn counts(&self, step: &TracedCall) -> bool {
        step.is_to(&self.target)
            && (self.target.tool.is_some() || step.role != CallRole::InProcess)
            && (self.when.iter()).all(|(path, value)| step.given.get(path) == Some(value))
    }

    pub fn fault(&self, kind: FaultKind) -> Fault {
        Fault {
            calls: Some(Calls {
                first: self.number,
                last: self.number,
            }),
            when: self.when.clone().map(|condition| [condition].into()),
            after: self.after.clone(),
            ..Fault::new(self.target.clone(), kind)
        }
    }

    pub fn words(&self, label: &str) -> String {
        let mut words = label.to_owned();
        if let Some((path, value)) = &self.when {
            words += &format!(" for {} {}", path.trim_start_matches("$."), plain(value));
        }
        if let Some(after) = &self.after {
            words += &format!(" after {after}");
        }
        if self.number > 1 {
            words += &format!(", call {}", self.number);
        }
        words
    }
}

/// For each tool that the baseline called about several things, the argument that says which.
#[derive(Default)]
pub(super) struct TellingArguments(BTreeMap<Target, String>);

impl TellingArguments {
    pub fn of(baseline: &[TracedCall]) -> Self {
        let mut first_calls = BTreeMap::<&Target, &TracedCall>::new();
        let mut paths = BTreeMap::new();
        for step in baseline.iter().filter(|step| step.target.tool.is_some()) {
            let first = *first_calls.entry(&step.target).or_insert(step);
            let differs = |(path, value): &(&String, &Value)| {
                first.given.get(*path).is_some_and(|other| other != *value)
            };
            if let Some((path, _)) = step.given.iter().find(differs) {
                paths.entry(step.target.clone()).or_insert(path.clone());
            }
        }
        Self(paths)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn trace_of(calls: &[(usize, u8)]) -> Trace {
        let drill = json!({
            "version": 1, "id": "d", "environment": {"tier": "staging"}, "dependencies": {},
            "agent": {"command": ["agent"], "input": "Orders 1 and 2"},
        });
        let mut trace = Trace::new(&serde_json::from_value(drill).unwrap());
        let kinds = [
            ("model", CallRole::Model),
            ("model.add", CallRole::InProcess),
            ("pay.refund", CallRole::Tool),
            ("pay", CallRole::Tool),
            ("desk", CallRole::Tool),
        ];
        for ((kind, order), id) in calls.iter().zip(1..) {
            let Target { dependency, tool } = kinds[*kind].0.into();
            trace.observe(&RunEvent::Call(Box::new(Call {
                id,
                dependency,
                tool,
                role: kinds[*kind].1,
                request: json!({ "order": order }).to_string(),
                ended_ms: Some(1.0),
                ..Call::default()
            })));
        }
        trace
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(200))]

        #[test]
        fn a_fault_at_a_calls_site_picks_that_call(
            calls in prop::collection::vec((0..5usize, 0..4u8), 0..30),
        ) {
            let steps = trace_of(&calls).steps();
            let sites = Site::of_each(&steps, &TellingArguments::of(&steps));
            for (place, (step, site)) in steps.iter().zip(sites).enumerate() {
                let picked = site.calls_in(&steps).nth(site.number as usize - 1);
                prop_assert!(picked.is_some_and(|picked| std::ptr::eq(picked, step)));
                let landmark = steps[..place].iter().rfind(|earlier| {
                    earlier.role != CallRole::Model && earlier.target != step.target
                });
                let after = landmark.filter(|_| step.target.tool.is_none());
                prop_assert_eq!(site.after.as_ref(), after.map(|earlier| &earlier.target));
            }
        }
    }
}
