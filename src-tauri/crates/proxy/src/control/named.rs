//! What a drill names, and the record must therefore keep.

use std::collections::BTreeSet;

use drillbook_core::drill::{Drill, Target};

#[derive(Default)]
pub struct Named {
    headers: BTreeSet<String>,
    tools: Vec<Target>,
}

impl Named {
    pub fn by(drill: &Drill) -> Self {
        let in_faults =
            (drill.faults.iter()).flat_map(|fault| [Some(&fault.target), fault.after.as_ref()]);
        let in_checks = (drill.expectations().iter()).flat_map(|expectation| expectation.targets());
        let targets = in_faults
            .flatten()
            .chain(in_checks.map(|(_, target)| target));
        Self {
            headers: drill.named_headers(),
            tools: targets
                .filter(|target| target.tool.is_some())
                .cloned()
                .collect(),
        }
    }

    /// Drills with one set-up, for which this is equal, record a pass with no fault alike.
    pub fn effect_on_record(&self, drill: &Drill) -> BTreeSet<String> {
        let is_function = |tool: &&Target| {
            let dependency = drill.dependencies.get(&tool.dependency);
            dependency.is_some_and(|dependency| dependency.protocol.is_model())
        };
        let functions = self.tools.iter().filter(is_function).map(Target::to_string);
        let headers = self.headers.iter().map(|name| format!("header:{name}"));
        functions.chain(headers).collect()
    }

    /// An idempotency key is kept whether or not it is named. `name` is in lower case.
    pub fn has_header(&self, name: &str) -> bool {
        name.contains("idempoten") || self.headers.contains(name)
    }

    pub fn has_tool(&self, dependency: &str, tool: &str) -> bool {
        self.tools
            .iter()
            .any(|target| target.covers(dependency, Some(tool)))
    }
}
