//! The rules that a drill must meet once it parses.

use super::filling::KEPT;
use super::placeholder::{Placeholder, each_text, fill_text};
use super::{Drill, Flaw, Protocol};
use crate::cadence::Cadence;
use crate::limits::TRIALS;
use crate::suggest::did_you_mean;

pub const VERSION: u32 = 1;

impl Drill {
    /// Everything wrong with the drill. Each flaw's key is a path from the top of the file.
    pub fn flaws(&self) -> Vec<Flaw> {
        super::query::with_bounded_patterns(|| self.each_flaw())
    }

    fn each_flaw(&self) -> Vec<Flaw> {
        let mut flaws = self.own_flaws();
        let mut add = |path: &str, found: Vec<Flaw>| {
            flaws.extend(found.into_iter().map(|flaw| Flaw {
                key: format!("{path}.{}", flaw.key),
                ..flaw
            }));
        };
        add("environment", self.environment.flaws(self));
        add("agent", self.agent.flaws(self));
        for (name, dependency) in &self.dependencies {
            add(&format!("dependencies.{name}"), dependency.flaws());
        }
        add("stop_when", self.stop_when.flaws(self));
        for (index, fault) in self.faults.iter().enumerate() {
            add(&format!("faults.{index}"), fault.flaws(self));
        }
        for (index, expectation) in self.expectations().iter().enumerate() {
            add(
                &format!("hypothesis.expect.{index}"),
                expectation.flaws(self),
            );
        }
        add(
            "redact",
            self.redact.iter().flat_map(|rules| rules.flaws()).collect(),
        );
        flaws.extend(self.intercept_flaws());
        flaws.extend(self.placeholder_flaws());
        flaws
    }

    fn own_flaws(&self) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        if !is_name(&self.id, "-_.") {
            let message = "an id is up to 100 letters, digits, `-`, `_` and `.`; write one like `refund-reply-lost`";
            flaws.push(Flaw::new("id", message));
        }
        if !(1..=TRIALS).contains(&self.trials) {
            flaws.push(Flaw::new(
                "trials",
                format!("`trials` must be from 1 to the limit of {TRIALS}"),
            ));
        }
        if let Some(Err(message)) = self.cadence.as_deref().map(str::parse::<Cadence>) {
            flaws.push(Flaw::new("cadence", message));
        }
        if self.dependencies.is_empty() {
            let message = "a drill needs a dependency to break; add the agent's tools and model";
            flaws.push(Flaw::new("dependencies", message));
        }
        for name in self.dependencies.keys() {
            let message = if name.eq_ignore_ascii_case("env") {
                "`env` is kept for `${env.NAME}`; give this dependency another name".into()
            } else if !is_name(name, "-_") {
                format!("`{name}` cannot name a dependency; use letters, digits, `-` and `_`")
            } else {
                continue;
            };
            flaws.push(Flaw::new(format!("dependencies.{name}"), message));
        }
        flaws
    }

    fn placeholder_flaws(&self) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        let mut json = serde_json::to_value(self).unwrap_or_default();
        each_text(&mut json, "", &mut |path, text| {
            fill_text(text, &mut |placeholder| {
                flaws.extend(
                    self.misuse(path, placeholder)
                        .map(|problem| Flaw::new(path, problem)),
                );
                None
            });
        });
        flaws
    }

    fn misuse(&self, path: &str, placeholder: Placeholder) -> Option<String> {
        let top = path.split('.').next().unwrap_or(path);
        match placeholder {
            _ if ["title", "about"].contains(&top) || path.ends_with(".statement") => None,
            _ if top == "dependencies" && path.contains(".stand_in.") => None,
            Placeholder::Port if top != "dependencies" => {
                Some("`${port}` works only in a dependency; use `${NAME.url}` here".into())
            }
            Placeholder::PassId => super::filling::pass_id_misuse(path),
            Placeholder::Turn | Placeholder::History if top == "agent" && self.agent.prompt.is_some() && !path.starts_with("agent.conversation") => {
                Some("with `prompt`, the program is started once, before any turn; remove this, or `prompt`".into())
            }
            Placeholder::Route { dependency: KEPT, part } if top == "agent" && (!self.dependencies.contains_key(KEPT) || self.agent.keeps(part)) => {
                self.agent.kept_misuse(path, part)
            }
            Placeholder::Route { dependency, part } if top == "agent" && path != "agent.input" => {
                self.route_misuse(dependency, &part.to_lowercase())
            }
            Placeholder::Route { dependency, part }
                if self.dependencies.contains_key(dependency)
                    && is_given_to_other(path, dependency) =>
            {
                self.route_misuse(dependency, &part.to_lowercase())
            }
            Placeholder::Route { dependency, part }
                if self.dependencies.contains_key(dependency) =>
            {
                Some(format!(
                    "`${{{dependency}.{part}}}` is the proxy, which only the agent may call; use it in `agent.command` or `agent.env`, or in those of another dependency"
                ))
            }
            _ => None,
        }
    }

    fn route_misuse(&self, name: &str, part: &str) -> Option<String> {
        let Some(dependency) = self.dependencies.get(name) else {
            let hint = did_you_mean(name, self.dependencies.keys());
            return Some(format!(
                "`{name}` is not one of this drill's dependencies; {hint}"
            ));
        };
        let parts: &[&str] = match dependency.protocol {
            _ if dependency.is_stdio() => &["command"],
            Protocol::Tcp => &["address"],
            Protocol::Mcp if dependency.is_stand_in() => &["url", "address", "command"],
            _ => &["url", "address"],
        };
        (!parts.contains(&part))
            .then(|| format!("`{name}` has no `{part}`; write `${{{name}.{}}}`", parts[0]))
    }
}

/// Whether `path` is in the `command` or `env` of a dependency other than `name`.
fn is_given_to_other(path: &str, name: &str) -> bool {
    let steps: Vec<_> = path.splitn(4, '.').collect();
    matches!(steps[..], ["dependencies", other, "command" | "env", ..] if other != name)
}

fn is_name(text: &str, marks: &str) -> bool {
    text.len() <= 100
        && text.starts_with(char::is_alphanumeric)
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || marks.contains(c))
}
