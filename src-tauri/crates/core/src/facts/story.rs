//! A record written by a test, an hour for each step.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{JudgedRun, SealedDrills};
use crate::checklist::{ChecklistReport, Observer};
use crate::clock::Timestamp;
use crate::drill::Drill;
use crate::entry::{Entry, Event};
use crate::finding::{Finding, FindingEvent, Findings};
use crate::judge::Verdict;
use crate::run::{Opened, RunSummary};

#[derive(Clone, Debug)]
pub struct Story {
    /// The drill of the next run.
    pub drill: Value,
    pub now: Timestamp,
    pub runs: Vec<RunSummary>,
    pub entries: Vec<Entry>,
}

impl Story {
    /// It starts on Monday 4 January 2027.
    pub fn new() -> Self {
        let drill = json!({
            "version": 1, "id": "refund", "owner": "payments", "cadence": "weekly",
            "environment": {"tier": "staging"},
            "agent": {"name": "refunder", "command": ["agent"], "input": "Refund 1042."},
            "dependencies": {
                "payments": {"protocol": "mcp", "command": ["payments"]},
                "desk": {"protocol": "mcp", "command": ["desk"]},
            },
            "faults": [{"target": "payments.refund", "inject": "drop", "at": "after-execution"}],
            "hypothesis": {
                "statement": "It pays once.",
                "expect": [{"executed": {"tool": "payments.refund", "at_most": 1}}],
            },
        });
        Self {
            drill,
            now: "2027-01-04T00:00:00Z".parse().unwrap(),
            runs: vec![],
            entries: vec![],
        }
    }

    pub fn drill(&self) -> Drill {
        serde_json::from_value(self.drill.clone()).unwrap()
    }

    pub fn wait(&mut self, days: i64) -> &mut Self {
        self.now += TimeDelta::days(days);
        self
    }

    /// A letter for each trial: `.` meets every expectation, `x` misses the first, `y` the second,
    /// `?` leaves the second undecided, `h` meets them but hangs, `c` meets them but exits with
    /// code 1, and in `-` no fault fires.
    pub fn run(&mut self, trials: &str) -> &mut RunSummary {
        let drill = self.drill();
        let trial = |(index, letter): (usize, char)| {
            let check = |place| {
                let outcome = match (letter, place) {
                    ('x', 0) | ('y', 1) => "missed",
                    ('?', 1) => "undecided",
                    _ => "met",
                };
                json!({"outcome": outcome, "happened": "Executed 2 times", "calls": [3, 4]})
            };
            json!({
                "pass": index + 1,
                "counted": letter != '-',
                "fired": (0..drill.faults.len()).filter(|_| letter != '-').collect::<Vec<_>>(),
                "ending": {"how": if letter == 'h' { "hung" } else { "exited" }, "code": u8::from(letter == 'c')},
                "checks": (0..drill.expectations().len()).map(check).collect::<Vec<_>>(),
            })
        };
        let verdict = match (trials.contains(['x', 'y', 'h']), trials.contains('-')) {
            (true, _) => Verdict::Broken,
            (false, true) => Verdict::Inconclusive,
            (false, false) => Verdict::Held,
        };
        let judgement = json!({
            "rules": 1, "verdict": verdict, "baseline": {"healthy": true}, "surprises": [],
            "trials": trials.chars().enumerate().map(trial).collect::<Vec<_>>(),
        });
        let observers = vec![Observer {
            name: "On-call".into(),
            checked_in: true,
        }];
        let started = self.now;
        self.now += TimeDelta::hours(1);
        self.runs.push(RunSummary {
            id: format!("run-{}", self.runs.len()),
            opened: Opened {
                trials: trials.len() as u32,
                ..Opened::default()
            },
            started,
            ended: Some(started + TimeDelta::minutes(5)),
            drill: Some(drill),
            checklist: Some(ChecklistReport {
                observers,
                ..ChecklistReport::default()
            }),
            judgement: Some(serde_json::from_value(judgement).unwrap()),
            trusted: true,
            ..RunSummary::default()
        });
        self.runs.last_mut().unwrap()
    }

    pub fn aborted(&mut self, trials: &str) {
        self.run(trials).judgement.as_mut().unwrap().verdict = Verdict::Aborted;
    }

    pub fn surprised(&mut self, trials: &str, kind: &str) {
        let surprise = json!({"kind": kind, "tool": "desk.page", "passes": [1, 2, 3], "calls": []});
        let judgement = self.run(trials).judgement.as_mut().unwrap();
        judgement
            .surprises
            .push(serde_json::from_value(surprise).unwrap());
    }

    pub fn record(&mut self, subject: &str, event: Event) -> &mut Entry {
        let (seq, at) = (self.entries.len() as u64, self.now);
        self.now += TimeDelta::hours(1);
        let (chain, subject) = ("laptop".into(), subject.into());
        self.entries.push(Entry {
            chain,
            seq,
            subject,
            at,
            trusted: true,
            event,
        });
        self.entries.last_mut().unwrap()
    }

    /// Says something about the finding that was opened first.
    pub fn say(&mut self, event: FindingEvent) -> &mut Entry {
        self.record(&self.finding().id, Event::Finding(event))
    }

    pub fn fix(&mut self) -> &mut Entry {
        self.say(FindingEvent::FixRecorded {
            by: "Dev".into(),
            text: "A key".into(),
            link: None,
        })
    }

    pub fn reduced(&self) -> Vec<JudgedRun> {
        SealedDrills::reduce_all(&self.runs)
    }

    pub fn findings(&self) -> Findings {
        Findings::fold(&self.runs, &self.entries, self.now)
    }

    pub fn finding(&self) -> Finding {
        self.findings()
            .all
            .into_iter()
            .min_by_key(|finding| finding.opened)
            .expect("a finding")
    }
}
