//! Whether a drill's trials can run side by side. They can if none of them can touch another.

use serde::Serialize;

use super::placeholder::{Placeholder, fill_text};
use super::{Dependency, Drill, Expectation, FaultKind, Tier};
use crate::limits::JOBS;

impl Drill {
    /// Why `jobs` of its trials cannot run at once, with the fix.
    pub fn jobs_refusal(&self, jobs: u32) -> Option<String> {
        if !(1..=JOBS).contains(&jobs) {
            return Some(format!("A run has from 1 to {JOBS} jobs."));
        }
        let shared = self.shared_between_trials();
        (jobs > 1 && !shared.is_empty()).then(|| {
            format!(
                "This drill's trials cannot run side by side. {} Or run one trial at a time.",
                shared.join(" ")
            )
        })
    }

    /// A sentence or two for each thing through which one trial could change another.
    pub fn shared_between_trials(&self) -> Vec<String> {
        const OWN_PLACE: &str = "under `${scratch}`, or name it by `${pass.id}`.";
        let mut shared = Vec::new();
        if self.environment.tier != Tier::Staging {
            shared.push("Production meets one fault at a time. Drill staging.".into());
        }
        if self.agent.service.is_some() {
            shared.push("All trials would share the one `agent.service`. Let `agent.command` start the agent.".into());
        }
        for (name, dependency) in &self.dependencies {
            shared.extend(dependency.shared_between_trials(name));
        }
        if self.reset.as_ref().is_some_and(is_shared) {
            shared.push(format!(
                "The `reset` would undo the work of a trial that is still going. A stand-in needs none; keep anything else that it clears {OWN_PLACE}"
            ));
        }
        if self.agent.answer_file.as_ref().is_some_and(is_shared) {
            shared.push(format!(
                "All trials would write the one `agent.answer_file`. Put it {OWN_PLACE}"
            ));
        }
        for fault in &self.faults {
            if fault.inject == FaultKind::Command {
                shared.push(format!(
                    "The `command` fault on {} would strike every trial. Use a fault that the proxy makes.",
                    fault.target
                ));
            }
        }
        for (expectation, number) in self.expectations().iter().zip(1..) {
            if let Expectation::Probe(probe) = expectation
                && is_shared(&(&probe.command, &probe.url))
            {
                shared.push(format!(
                    "The `probe` of check {number} would see what other trials did. Keep what it reads {OWN_PLACE}"
                ));
            }
        }
        shared
    }
}

impl Dependency {
    fn shared_between_trials(&self, name: &str) -> Option<String> {
        let has_free_port = self.url.as_ref().is_some_and(|url| url.contains("${port}"));
        if !self.is_stand_in() && !self.protocol.is_model() {
            let fix = match self.can_have_stand_in() {
                true => "Give it a `stand_in`.",
                false => "Drillbook cannot play its protocol.",
            };
            Some(format!(
                "`{name}` is a real tool, which all trials would share. {fix}"
            ))
        } else if self.listen_address().is_ok_and(|at| at.port() != 0) {
            Some(format!(
                "Only one trial's proxy can have the `listen` address of `{name}`. Give the agent `${{{name}.url}}` instead."
            ))
        } else if !self.is_stand_in() && self.command.is_some() && !has_free_port {
            Some(format!(
                "Only one trial's `{name}` can have its fixed port. Write `${{port}}` in its `url` and `command`."
            ))
        } else {
            None
        }
    }
}

/// Whether it names nothing that is one trial's own.
fn is_shared(part: &impl Serialize) -> bool {
    let (mut json, mut is_own) = (serde_json::to_value(part).unwrap_or_default(), false);
    super::placeholder::each_text(&mut json, "", &mut |_, text| {
        fill_text(text, &mut |placeholder| {
            is_own |= matches!(placeholder, Placeholder::Scratch | Placeholder::PassId);
            None
        });
    });
    !is_own
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn drill(keys: Value) -> Drill {
        let mut drill = json!({
            "version": 1, "id": "d", "environment": {"tier": "staging"},
            "agent": {"command": ["agent"]},
            "dependencies": {
                "pay": {"protocol": "http", "stand_in": []},
                "model": {"protocol": "openai", "url": "http://localhost:8000"},
            },
        });
        let top = drill.as_object_mut().unwrap();
        top.extend(keys.as_object().cloned().unwrap());
        serde_json::from_value(drill).unwrap()
    }

    #[test]
    fn whatever_trials_would_share_is_refused_by_name() {
        let only = |dependency| json!({"dependencies": {"it": dependency}});
        let model = |url| only(json!({"protocol": "openai", "url": url, "command": ["serve"]}));
        let answer_in = |file| json!({"agent": {"command": ["agent"], "answer_file": file}});
        let probe = |file| json!({"hypothesis": {"statement": "s", "expect": [{"probe": {"command": ["cat", file]}}]}});
        let service = json!({"start": ["up"], "stop": ["down"], "alive": {"command": ["ping"]}});
        let command = json!({"target": "pay", "inject": "command", "run": ["a"], "undo": ["b"]});
        for (keys, named) in [
            (json!({}), None),
            (model("http://localhost:${port}"), None),
            (json!({"reset": ["rm", "${scratch}/ledger"]}), None),
            (answer_in("${pass.id}.txt"), None),
            (probe("${scratch}/ledger"), None),
            (model("http://localhost:8000"), Some("fixed port")),
            (json!({"reset": ["rm", "ledger"]}), Some("`reset`")),
            (answer_in("answer.txt"), Some("answer_file")),
            (probe("ledger"), Some("`probe` of check 1")),
            (json!({"faults": [command]}), Some("`command` fault on pay")),
            (
                json!({"environment": {"tier": "production"}}),
                Some("Production"),
            ),
            (
                json!({"agent": {"command": ["ask"], "service": service}}),
                Some("agent.service"),
            ),
            (
                only(json!({"protocol": "mcp", "command": ["serve"]})),
                Some("`it` is a real tool"),
            ),
            (
                only(json!({"protocol": "http", "stand_in": [], "listen": "8099"})),
                Some("`listen`"),
            ),
        ] {
            let drill = drill(keys);
            assert_eq!(drill.jobs_refusal(1), None);
            match (drill.jobs_refusal(2), named) {
                (Some(refusal), Some(named)) => assert!(refusal.contains(named), "{refusal}"),
                (refusal, named) => assert_eq!(refusal.as_deref(), named),
            }
        }
        for jobs in [0, JOBS + 1] {
            assert!(drill(json!({})).jobs_refusal(jobs).is_some());
        }
    }
}
