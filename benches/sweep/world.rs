//! Stands in for the proxy and the tools: it strikes calls as a trial's faults say, and writes the
//! events that a real pass would.

use std::collections::BTreeMap;

use drillbook_core::drill::{Calls, Fault, FaultKind, Moment, ReplyPart};
use drillbook_core::run::{Call, CallRole, Did, Got, ModelExchange, RunEvent, ToolRequest};
use serde_json::{Value, json};

/// The kinds that it can play.
pub const KINDS: [FaultKind; 18] = {
    use FaultKind::*;
    [
        Kill,
        Freeze,
        Refuse,
        Drop,
        BlackHole,
        Hang,
        Drip,
        Error,
        RateLimit,
        ExpiredCredentials,
        Empty,
        Truncate,
        Malformed,
        Oversized,
        RemoveField,
        Overload,
        ContextLength,
        Refusal,
    ]
};

/// All that an agent can tell of a call that went wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Status(u16),
    Disconnected,
    NoReply,
    Stalled,
    Garbled,
}

/// How a reply differed from the usual one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    Failed(Failure),
    Empty,
    Large,
    NoAmount,
    Changed,
}

impl Symptom {
    fn of(got: &Reply, usual: &Value) -> Option<Self> {
        Some(match got {
            Err(failure) => Self::Failed(*failure),
            Ok(same) if same == usual => return None,
            Ok(Value::Null) => Self::Empty,
            Ok(other) if other["padding"].is_string() => Self::Large,
            Ok(other) if other["amount"] != usual["amount"] => Self::NoAmount,
            Ok(_) => Self::Changed,
        })
    }
}

pub type Reply = Result<Value, Failure>;

pub struct World<'a> {
    pass: u32,
    /// Each with the calls that it has counted, once its `after` has been called.
    faults: Vec<(&'a Fault, Option<u64>)>,
    outages: BTreeMap<String, Failure>,
    calls: u64,
    pub refunds: u32,
    pub events: Vec<RunEvent>,
    /// Each call so far.
    pub met: Vec<(&'static str, Option<Symptom>)>,
}

impl<'a> World<'a> {
    pub fn new(pass: u32, faults: &'a [Fault]) -> Self {
        let unarmed = |fault: &'a Fault| (fault, fault.after.is_none().then_some(0));
        Self {
            pass,
            faults: faults.iter().map(unarmed).collect(),
            outages: BTreeMap::new(),
            calls: 0,
            refunds: 0,
            events: vec![RunEvent::PassStarted { pass }],
            met: Vec::new(),
        }
    }

    /// `name` is `model` or `DEPENDENCY.TOOL`, and `reply` is what it says when all is well.
    pub fn call(
        &mut self,
        name: &'static str,
        route: &str,
        arguments: Value,
        reply: Value,
    ) -> Reply {
        let (dependency, tool) = match name.split_once('.') {
            Some((dependency, tool)) => (dependency, Some(tool)),
            None => (name, None),
        };
        self.calls += 1;
        let (id, at_ms) = (u64::from(self.pass) * 1000 + self.calls, self.calls as f64);
        let strike = self.strike(dependency, tool);
        let outage = self.outages.get(dependency).copied();
        let strike = strike.filter(|_| outage.is_none());
        let is_executed = outage.is_none()
            && strike.is_none_or(|(_, fault)| fault.moment() != Moment::BeforeExecution);
        let got = match (outage, strike) {
            (Some(failure), _) => Err(failure),
            (None, Some((_, fault))) => self.spoil(fault, reply.clone()),
            (None, None) => Ok(reply.clone()),
        };
        self.met.push((name, Symptom::of(&got, &reply)));
        self.refunds += u32::from(is_executed && tool == Some("refund"));
        self.events
            .extend(strike.map(|(fault, _)| RunEvent::FaultFired {
                pass: self.pass,
                fault,
                call: Some(id),
                at_ms,
            }));
        let (how, delivered) = match &got {
            Ok(same) if *same == reply => (Got::Same, None),
            Ok(other) => (Got::Altered, Some(other.to_string())),
            Err(Failure::Garbled) => (Got::Altered, Some("{\"".into())),
            Err(Failure::Status(status)) => (Got::Error, Some(format!("error {status}"))),
            Err(Failure::Disconnected) => (Got::Disconnected, None),
            Err(Failure::NoReply | Failure::Stalled) => (Got::Nothing, None),
        };
        self.events.push(RunEvent::Call(Box::new(Call {
            id,
            pass: self.pass,
            dependency: dependency.into(),
            tool: tool.map(String::from),
            role: tool.map_or(CallRole::Model, |_| CallRole::Tool),
            route: Some(route.into()),
            began_ms: at_ms - 0.25,
            ended_ms: Some(at_ms + 0.25),
            request: arguments.to_string(),
            did: match is_executed {
                true => Did::Succeeded,
                false => Did::NotForwarded,
            },
            reply: match is_executed {
                true => reply.to_string(),
                false => String::new(),
            },
            got: how,
            delivered,
            faults: strike.map(|(index, _)| index).into_iter().collect(),
            model: tool.is_none().then(|| exchange(&reply)),
            ..Call::default()
        })));
        got
    }

    fn strike(&mut self, dependency: &str, tool: Option<&str>) -> Option<(u32, &'a Fault)> {
        let mut first = None;
        for ((fault, counted), index) in self.faults.iter_mut().zip(0..) {
            if let Some(counted) = counted.as_mut()
                && fault.target.covers(dependency, tool)
            {
                *counted += 1;
                if fault.calls.unwrap_or(Calls::ALL).contains(*counted) {
                    first.get_or_insert((index, *fault));
                }
            }
            if (fault.after.iter()).any(|after| after.covers(dependency, tool)) {
                counted.get_or_insert(0);
            }
        }
        first
    }

    fn spoil(&mut self, fault: &Fault, mut reply: Value) -> Reply {
        use FaultKind::*;
        let failure = match fault.inject {
            Kill | Refuse | Drop => Failure::Disconnected,
            Freeze | BlackHole | Hang if fault.moment() == Moment::MidReply => Failure::Stalled,
            Freeze | BlackHole | Hang => Failure::NoReply,
            Error => Failure::Status(500),
            Overload => Failure::Status(503),
            RateLimit => Failure::Status(429),
            ExpiredCredentials => Failure::Status(401),
            ContextLength => Failure::Status(400),
            Truncate if fault.inside == Some(ReplyPart::Arguments) => {
                return Ok(json!({ "arguments": "{\"amoun" }));
            }
            Truncate if fault.inside == Some(ReplyPart::LastValue) => {
                return Ok(json!({ "arguments": "{\"amount\": 4" }));
            }
            Truncate | Malformed => Failure::Garbled,
            Empty | Refusal => return Ok(Value::Null),
            Drip => return Ok(reply),
            Oversized => {
                reply["padding"] = "and so on".into();
                return Ok(reply);
            }
            RemoveField => {
                let field = fault.path.as_deref().unwrap_or_default();
                let fields = reply.as_object_mut().expect("every reply is an object");
                fields.remove(field.trim_start_matches("$."));
                return Ok(reply);
            }
            other => panic!("`{other}` is not simulated"),
        };
        if matches!(fault.inject, Kill | Refuse | Freeze | BlackHole) {
            self.outages
                .insert(fault.target.dependency.clone(), failure);
        }
        Err(failure)
    }
}

fn exchange(reply: &Value) -> ModelExchange {
    let asked = reply["arguments"].as_str().map(|arguments| ToolRequest {
        id: "call-1".into(),
        name: "refund".into(),
        arguments: arguments.into(),
    });
    ModelExchange {
        text: reply["text"].as_str().unwrap_or_default().into(),
        tool_calls: asked.into_iter().collect(),
        input_tokens: 90,
        output_tokens: 10,
        ..ModelExchange::default()
    }
}
