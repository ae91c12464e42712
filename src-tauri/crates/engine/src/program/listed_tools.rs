//! Gives the coverage map a row for each tool that a server has listed, though no drill names it.

use std::collections::{HashMap, hash_map::Entry};

use drillbook_core::drill::Protocol;
use drillbook_core::facts::JudgedRun;
use drillbook_core::program::CoverageRow;
use drillbook_core::run::RunEvent;

use crate::{Engine, Result};

/// `runs` are oldest first. The agent's latest conclusive run with the server speaks for it.
pub(super) async fn add(
    engine: &Engine,
    runs: &[JudgedRun],
    rows: &mut [CoverageRow],
) -> Result<()> {
    let mut latest = HashMap::new();
    for run in runs
        .iter()
        .filter(|run| run.trusted && !run.practice && run.verdict.is_conclusive())
    {
        let drill = &run.plan.drill;
        let servers = drill
            .dependencies
            .iter()
            .filter(|(_, dependency)| dependency.protocol == Protocol::Mcp);
        latest.extend(servers.map(|(name, _)| ((drill.agent.name(), name.as_str()), &run.id)));
    }
    let mut outlines = HashMap::new();
    for row in rows {
        let Some(&run) = latest.get(&(row.agent.as_str(), row.dependency.as_str())) else {
            continue;
        };
        let outline = match outlines.entry(run) {
            Entry::Occupied(read) => read.into_mut(),
            Entry::Vacant(unread) => unread.insert(engine.store().outline(run).await?),
        };
        for entry in outline.iter() {
            if let Some(RunEvent::ToolsListed {
                dependency, tools, ..
            }) = entry.event.as_run()
                && *dependency == row.dependency
            {
                tools.iter().for_each(|tool| _ = row.tool(&tool.name));
            }
        }
    }
    Ok(())
}
