//! `probe`: the end state, read by a command or an HTTP request after each trial.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Flaws, Names, Patterns, Ruling, Watcher};
use crate::drill::{ArgumentValues, Arguments, Argv, Conditions, Drill, Span, Target, url_flaw};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Seen, Watch};
use crate::run::EvidenceSource;
use crate::words::joined;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ProbeCheck {
    /// The end state in words: "the ledger has one row".
    pub that: Option<String>,
    /// Must exit 0. Its standard output is what the patterns read.
    pub command: Option<Argv>,
    /// Fetched with GET. With `dependency`, a path on that dependency's own server.
    pub url: Option<String>,
    pub dependency: Option<String>,
    /// The variable that holds a bearer token for `url`.
    pub key_env: Option<String>,
    /// The status that `url` must give. The default is any 2xx.
    pub status: Option<u16>,
    pub matches: Option<Patterns>,
    pub not_matches: Option<Patterns>,
    /// Paths in a JSON reply, and the values that they must have.
    pub equal: Option<ArgumentValues>,
    /// The default is 10s.
    pub timeout: Option<Span>,
}

impl ProbeCheck {
    /// Whether the probe's output is as predicted.
    pub fn accepts(&self, output: &str) -> bool {
        let document = Arguments::from(crate::json::read(output).unwrap_or_default());
        Patterns::misfit(&self.matches, &self.not_matches, output).is_none()
            && Conditions::of_check(&self.equal).is_ok_and(|values| values.fit(&document))
    }
}

impl Check for ProbeCheck {
    fn key(&self) -> &'static str {
        "probe"
    }

    fn sentence(&self) -> String {
        if let Some(that) = &self.that {
            return format!("After the trial, {}", that.trim().trim_end_matches('.'));
        }
        let (subject, success) = match (&self.command, self.status) {
            (Some(command), _) => (format!("`{command}`"), "succeeds".into()),
            (None, status) => (
                [&self.dependency, &self.url]
                    .into_iter()
                    .flatten()
                    .cloned()
                    .collect(),
                status.map_or("answers".into(), |status| format!("answers {status}")),
            ),
        };
        let values = Conditions::of_check(&self.equal).unwrap_or_default();
        let demands = std::iter::once(success)
            .chain(Patterns::phrases(&self.matches, &self.not_matches))
            .chain(values.phrases().map(|value| format!("gives {value}")));
        format!("After the trial, {subject} {}", joined(demands, "and"))
    }

    fn names(&self) -> Names<'_> {
        Names::default()
            .arguments("equal", ArgumentValues::paths(&self.equal))
            .patterns("matches", Patterns::each(&self.matches))
            .patterns("not_matches", Patterns::each(&self.not_matches))
    }

    fn flaws(&self, drill: &Drill, flaws: &mut Flaws) {
        flaws.values("equal", &self.equal);
        flaws.key_variable(&self.key_env);
        match (&self.command, &self.url, &self.dependency) {
            (None, None, _) => flaws.when(true, "", "a probe needs a `command` or a `url`"),
            (Some(_), Some(_), _) => flaws.when(
                true,
                "url",
                "a probe takes a `command` or a `url`; remove one",
            ),
            (Some(_), None, dependency) => {
                let message = "this belongs to a probe with a `url`; remove it";
                flaws.when(dependency.is_some(), "dependency", message);
                flaws.when(self.status.is_some(), "status", message);
                flaws.when(self.key_env.is_some(), "key_env", message);
            }
            (None, Some(url), None) => flaws.0.extend(url_flaw("url", url)),
            (None, Some(path), Some(name)) => {
                let target = Target {
                    dependency: name.clone(),
                    tool: None,
                };
                flaws.0.extend(target.flaw("dependency", drill));
                let server = drill.dependencies.get(name);
                flaws.when(
                    server.is_some_and(|server| server.is_stand_in()),
                    "dependency",
                    "a stand-in has no end state to fetch; count its calls with `executed`",
                );
                flaws.when(
                    server.is_some_and(|server| server.fence && !server.is_stand_in()),
                    "dependency",
                    "only the proxy can reach a fenced server; probe its files with a `command`",
                );
                flaws.when(
                    server.is_some_and(|server| server.url.is_none() && !server.is_stand_in()),
                    "dependency",
                    "this dependency has no `url` to fetch from; probe it with a `command`",
                );
                flaws.when(
                    !path.starts_with('/') || path.starts_with("//"),
                    "url",
                    "with `dependency`, this is a path on its server, like `/ledger`",
                );
            }
        }
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        Harm::new("The end state was wrong", Severity::High)
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        vec![Watch::EndOfWork]
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(self.clone())
    }

    fn source(&self) -> Option<EvidenceSource> {
        Some(EvidenceSource::Probe)
    }
}

impl Watcher for ProbeCheck {
    fn see(&mut self, _: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        Ok(Ruling::after_the_trial(facts.progress))
    }
}
