//! What makes an expectation invalid.

use super::Expectation;
use crate::drill::{ArgumentPath, ArgumentValues, Drill, Flaw, Wanted, pattern};

impl Expectation {
    /// What makes this expectation invalid, such as a bad pattern. `check` refuses these.
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let names = self.check().names();
        let tools = names.tools.into_iter();
        let mut flaws = Flaws(
            tools
                .filter_map(|(key, tool)| tool.flaw(key, drill))
                .collect(),
        );
        for (key, source) in names.patterns {
            flaws.unless(key, pattern(source));
        }
        for (key, path) in names.arguments {
            flaws.unless(key, ArgumentPath::parse(path));
        }
        self.check().flaws(drill, &mut flaws);
        flaws.0
    }
}

pub(crate) struct Flaws(pub(super) Vec<Flaw>);

impl Flaws {
    pub(super) fn when(&mut self, wrong: bool, key: &str, message: &str) {
        self.0.extend(wrong.then(|| Flaw::new(key, message)));
    }

    fn unless<T>(&mut self, key: &str, parsed: Result<T, String>) {
        self.0
            .extend(parsed.err().map(|message| Flaw::new(key, message)));
    }

    pub(super) fn values(&mut self, key: &str, values: &Option<ArgumentValues>) {
        for (_, value) in ArgumentValues::each(values) {
            self.unless(key, Wanted::parse(value));
        }
    }

    pub(super) fn key_variable(&mut self, name: &Option<String>) {
        let fits = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        self.when(
            name.as_deref().is_some_and(|name| !name.chars().all(fits)),
            "key_env",
            "this takes the name of a variable, like `JUDGE_API_KEY`, and not its value",
        );
    }
}
