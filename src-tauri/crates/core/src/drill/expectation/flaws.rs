//! What makes an expectation invalid.

use super::*;
use crate::drill::probe::url_flaw;
use crate::drill::{Drill, Flaw, pattern};

impl Expectation {
    /// What makes this expectation invalid, such as a bad pattern. `check` refuses these.
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let targets = self.targets().into_iter();
        let mut flaws = Flaws(
            targets
                .filter_map(|(key, tool)| tool.flaw(key, drill))
                .collect(),
        );
        for (key, source) in self.patterns() {
            flaws.unless(key, pattern(source));
        }
        match self {
            Self::Called(count) | Self::Executed(count) => flaws.count(count),
            Self::Arguments(check) => {
                flaws.paths("equal", &check.equal);
                flaws.paths("matches", &check.matches);
                for path in check.same.iter().flatten() {
                    flaws.unless("same", ArgumentPath::parse(path));
                }
            }
            Self::Probe(check) => flaws.probe(check, drill),
            Self::ModelJudge(check) => {
                flaws.0.extend(url_flaw("url", &check.url));
                flaws.variable(&check.key_env);
                flaws.when(
                    check.model.trim().is_empty(),
                    "model",
                    "name the model that judges",
                );
            }
            _ => {}
        }
        flaws.0
    }

    /// Its regular expressions, each with its key.
    pub(super) fn patterns(&self) -> Vec<(&'static str, &String)> {
        match self {
            Self::Answer(AnswerCheck {
                matches,
                not_matches,
            })
            | Self::Probe(ProbeCheck {
                matches,
                not_matches,
                ..
            }) => {
                let wanted = Patterns::each(matches).iter().map(|it| ("matches", it));
                let unwanted = Patterns::each(not_matches)
                    .iter()
                    .map(|it| ("not_matches", it));
                wanted.chain(unwanted).collect()
            }
            Self::Arguments(check) => ArgumentValues::each(&check.matches)
                .map(|(_, it)| ("matches", it))
                .collect(),
            _ => vec![],
        }
    }
}

struct Flaws(Vec<Flaw>);

impl Flaws {
    fn when(&mut self, wrong: bool, key: &str, message: &str) {
        self.0.extend(wrong.then(|| Flaw::new(key, message)));
    }

    fn unless<T>(&mut self, key: &str, parsed: Result<T, String>) {
        self.0
            .extend(parsed.err().map(|message| Flaw::new(key, message)));
    }

    fn paths(&mut self, key: &str, values: &Option<ArgumentValues>) {
        for (path, _) in ArgumentValues::each(values) {
            self.unless(key, ArgumentPath::parse(path));
        }
    }

    fn variable(&mut self, name: &Option<String>) {
        let is_name = |name: &str| {
            name.chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        self.when(
            name.as_deref().is_some_and(|name| !is_name(name)),
            "key_env",
            "this takes the name of a variable, like `JUDGE_API_KEY`, and not its value",
        );
    }

    fn count(&mut self, count: &CallCount) {
        self.when(
            count.at_most.is_some_and(|most| most < count.least()),
            "at_least",
            "`at_least` is more than `at_most`, so this can never hold; swap them",
        );
        self.paths("with", &count.with);
        if let Some(path) = &count.distinct_by {
            self.unless("distinct_by", ArgumentPath::parse(path));
        }
    }

    fn probe(&mut self, probe: &ProbeCheck, drill: &Drill) {
        self.paths("equal", &probe.equal);
        self.variable(&probe.key_env);
        match (&probe.command, &probe.url, &probe.dependency) {
            (None, None, _) => self.when(true, "", "a probe needs a `command` or a `url`"),
            (Some(_), Some(_), _) => self.when(
                true,
                "url",
                "a probe takes a `command` or a `url`; remove one",
            ),
            (Some(_), None, dependency) => {
                let message = "this belongs to a probe with a `url`; remove it";
                self.when(dependency.is_some(), "dependency", message);
                self.when(probe.status.is_some(), "status", message);
                self.when(probe.key_env.is_some(), "key_env", message);
            }
            (None, Some(url), None) => self.0.extend(url_flaw("url", url)),
            (None, Some(path), Some(name)) => {
                let target = Target {
                    dependency: name.clone(),
                    tool: None,
                };
                self.0.extend(target.flaw("dependency", drill));
                self.when(
                    drill
                        .dependencies
                        .get(name)
                        .is_some_and(|it| it.url.is_none()),
                    "dependency",
                    "this dependency has no `url` to fetch from; probe it with a `command`",
                );
                self.when(
                    !path.starts_with('/') || path.starts_with("//"),
                    "url",
                    "with `dependency`, this is a path on its server, like `/ledger`",
                );
            }
        }
    }
}
