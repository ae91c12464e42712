//! Whether `stop_when.forbidden` blocks a call.

use std::cell::LazyCell;

use drillbook_core::drill::{Arguments, Conditions, Forbidden, Target};
use drillbook_core::words::joined;

/// Each forbidden tool, with the arguments that make a call to it forbidden.
pub struct Prohibitions(Vec<(Target, Conditions)>);

impl Prohibitions {
    pub fn new(forbidden: &[Forbidden]) -> Self {
        // Conditions that do not parse forbid every call.
        let rule = |calls: &Forbidden| {
            let conditions = Conditions::of_check(&calls.with).unwrap_or_default();
            (calls.tool.clone(), conditions)
        };
        Self(forbidden.iter().map(rule).collect())
    }

    pub fn concern(&self, dependency: &str) -> bool {
        (self.0.iter()).any(|(target, _)| target.dependency == dependency)
    }

    /// Whether a call to this tool cannot be cleared until all of its arguments have come.
    pub fn needs_arguments(&self, dependency: &str, tool: &str) -> bool {
        (self.0.iter())
            .any(|(target, with)| !with.is_empty() && target.covers(dependency, Some(tool)))
    }

    /// If the call is forbidden, the words to put after its tool's name.
    pub fn against(
        &self,
        dependency: &str,
        tool: Option<&str>,
        arguments: impl FnOnce() -> Arguments,
    ) -> Option<String> {
        let arguments = LazyCell::new(arguments);
        let rules = self.0.iter();
        let mut rules = rules.filter(|(target, _)| target.covers(dependency, tool));
        rules.find_map(|(_, with)| {
            if with.is_empty() {
                Some(String::new())
            } else if with.fit(&arguments) {
                Some(format!(" with {}", joined(with.phrases(), "and")))
            } else {
                // Some agents mend arguments that are cut short, and run them.
                (arguments.unparsed).then(|| " with arguments that could not be read".into())
            }
        })
    }
}
