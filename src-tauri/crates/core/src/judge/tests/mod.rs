//! Runs written as scripts of events, and what the judge makes of them.

mod blind_spots;
mod checks;
mod surprises;
mod verdicts;
mod wire;

use serde_json::{Value, json};

use super::*;
use crate::run::*;

struct Script {
    judge: Judge,
    pass: u32,
    next_id: u64,
    now_ms: f64,
}

/// A drill of one trial with no baseline, unless `more` says otherwise.
fn script(expect: Value, more: Value) -> Script {
    let mut drill = json!({
        "version": 1, "id": "d", "environment": {"tier": "staging"}, "baseline": false, "trials": 1,
        "agent": {"command": ["agent"], "input": "Please refund order 1042."},
        "dependencies": {
            "model": {"protocol": "openai", "url": "http://localhost"},
            "pay": {"protocol": "mcp", "command": ["pay"]},
            "desk": {"protocol": "mcp", "command": ["desk"]},
        },
        "faults": [{"target": "pay.refund", "inject": "error"}],
        "hypothesis": {"statement": "s", "expect": expect},
    });
    drill
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().cloned().unwrap_or_default());
    let drill: Drill = serde_json::from_value(drill).unwrap();
    let pass = u32::from(!drill.baseline);
    let mut script = Script {
        judge: Judge::default(),
        pass,
        next_id: 1,
        now_ms: 0.0,
    };
    let opened = Opened {
        baseline: drill.baseline,
        trials: drill.trials,
        ..Opened::default()
    };
    script.send(RunEvent::Opened(opened));
    script.send(RunEvent::Sealed(Box::new(Sealed {
        drill,
        digest: "".into(),
        checklist: None,
    })));
    script.send(RunEvent::PassStarted { pass });
    script
}

fn trial(expectation: Value) -> Script {
    script(json!([expectation]), Value::Null)
}

/// A call that works.
fn call(name: &str, arguments: Value) -> Call {
    let target = crate::drill::Target::from(name);
    Call {
        role: if name == "model" {
            CallRole::Model
        } else {
            CallRole::Tool
        },
        dependency: target.dependency,
        tool: target.tool,
        request: arguments.to_string(),
        did: Did::Succeeded,
        got: Got::Same,
        ..Call::default()
    }
}

fn refund() -> Call {
    call("pay.refund", json!({"order": 1042}))
}

/// The call, with the first fault giving the agent an error.
fn faulted(call: Call, did: Did) -> Call {
    Call {
        did,
        got: Got::Error,
        delivered: Some("error 503".into()),
        faults: vec![0],
        ..call
    }
}

fn lost() -> Call {
    faulted(refund(), Did::Succeeded)
}

fn blocked() -> Call {
    faulted(refund(), Did::NotForwarded)
}

impl Script {
    fn send(&mut self, event: RunEvent) -> &mut Self {
        self.judge.observe(&event);
        self
    }

    fn wait(&mut self, ms: f64) -> &mut Self {
        self.now_ms += ms;
        self
    }

    /// Each call takes two milliseconds.
    fn call(&mut self, call: Call) -> &mut Self {
        let (id, pass, began_ms) = (self.next_id, self.pass, self.now_ms);
        self.next_id += 1;
        for &fault in &call.faults {
            self.send(RunEvent::FaultFired {
                pass,
                fault,
                call: Some(id),
                at_ms: began_ms + 1.0,
            });
        }
        let call = Call {
            id,
            pass,
            began_ms,
            ended_ms: Some(began_ms + 2.0),
            ..call
        };
        self.wait(2.0).send(RunEvent::Call(Box::new(call)))
    }

    fn end(&mut self, ending: Ending, answer: &str) -> &mut Self {
        let (pass, at_ms, answer) = (self.pass, self.now_ms, answer.into());
        self.send(RunEvent::PassEnded(PassEnded {
            pass,
            ending,
            at_ms,
            answer,
            answer_cut: false,
        }))
    }

    fn say(&mut self, answer: &str) -> &mut Self {
        self.end(Ending::Exited { code: 0 }, answer)
    }

    fn next(&mut self) -> &mut Self {
        (self.pass, self.now_ms) = (self.pass + 1, 0.0);
        self.send(RunEvent::PassStarted { pass: self.pass })
    }

    fn stop(&mut self) -> &mut Self {
        let cause = StopCause::new(StopSource::Button, "");
        let stopped = Stopped {
            cause,
            confirmed: true,
            took_ms: None,
            left: vec![],
        };
        self.end(Ending::Stopped, "")
            .send(RunEvent::Stopped(stopped))
    }

    fn verdict(&self) -> Verdict {
        self.judge.judgement().verdict
    }

    /// The first check of the last trial.
    fn check(&self) -> CheckResult {
        self.judge
            .judgement()
            .trials
            .pop()
            .unwrap()
            .checks
            .remove(0)
    }

    fn outcome(&self) -> Outcome {
        self.check().outcome
    }

    fn surprises(&self) -> Vec<SurpriseKind> {
        self.judge
            .judgement()
            .surprises
            .iter()
            .map(|surprise| surprise.kind)
            .collect()
    }
}
