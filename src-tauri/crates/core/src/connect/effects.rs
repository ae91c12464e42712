//! What a person says of tools whose names leave it open whether they write.

use serde::Deserialize;

use super::AgentMap;
use crate::drill::{Drill, Target};
use crate::suggest::did_you_mean;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct ConfirmedEffects {
    pub reads: Vec<Target>,
    pub writes: Vec<Target>,
}

impl ConfirmedEffects {
    /// Puts each tool in its dependency's `reads` or `writes`. Each must be one of the map's.
    pub fn declare(&self, drill: &mut Drill, map: &AgentMap) -> Result<(), String> {
        if let Some(both) = self.reads.iter().find(|tool| self.writes.contains(tool)) {
            return Err(format!(
                "`{both}` is given as a read and as a write. Choose one."
            ));
        }
        let tools = map.tools().map(|tool| &tool.target);
        let known: Vec<_> = tools.filter(|target| target.tool.is_some()).collect();
        for target in self.reads.iter().chain(&self.writes) {
            let dependency = drill.dependencies.get_mut(&target.dependency);
            let found = dependency.zip(target.tool.as_ref());
            let Some((dependency, tool)) = found.filter(|_| known.contains(&target)) else {
                let names: Vec<_> = known.iter().map(ToString::to_string).collect();
                let hint = did_you_mean(&target.to_string(), &names);
                return Err(format!("The agent has no tool `{target}`; {hint}"));
            };
            dependency.reads.retain(|name| name != tool);
            dependency.writes.retain(|name| name != tool);
            match self.reads.contains(target) {
                true => dependency.reads.push(tool.clone()),
                false => dependency.writes.push(tool.clone()),
            }
        }
        Ok(())
    }
}
