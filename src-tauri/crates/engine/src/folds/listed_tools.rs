//! The tools that each agent's servers have listed, which the coverage map shows though no drill
//! names them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use drillbook_core::drill::Protocol;
use drillbook_core::facts::JudgedRun;
use drillbook_core::program::CoverageRow;
use drillbook_core::run::RunEvent;
use drillbook_store::Store;
use serde::{Deserialize, Serialize};

use crate::Result;

type ToolsByServer = BTreeMap<String, BTreeSet<String>>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ListedTools {
    /// By agent and then by server, the latest conclusive run with the two.
    latest: BTreeMap<String, BTreeMap<String, String>>,
    /// A run that could not be read is left out, since it must not keep findings from showing.
    by_run: BTreeMap<String, ToolsByServer>,
}

impl ListedTools {
    /// Opens only the runs that have changed, or have become the latest. `runs` are oldest first.
    pub(super) async fn caught_up(
        &self,
        store: &Store,
        runs: &[JudgedRun],
        changed: &HashSet<String>,
    ) -> Self {
        let mut latest = BTreeMap::new();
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
        let mut fresh = Self::default();
        for ((agent, server), &run) in &latest {
            let servers = fresh.latest.entry(agent.to_string()).or_default();
            servers.insert(server.to_string(), run.clone());
        }
        for run in BTreeSet::from_iter(latest.into_values()) {
            let tools = match self.by_run.get(run) {
                Some(known) if !changed.contains(run) => Some(known.clone()),
                _ => read(store, run).await.ok(),
            };
            fresh.by_run.extend(tools.map(|tools| (run.clone(), tools)));
        }
        fresh
    }

    pub(crate) async fn add_to(&self, store: &Store, rows: &mut [CoverageRow]) -> Result<()> {
        for row in rows {
            let servers = self.latest.get(&row.agent);
            let Some(run) = servers.and_then(|servers| servers.get(&row.dependency)) else {
                continue;
            };
            let listed = match self.by_run.get(run) {
                Some(listed) => listed,
                None => &read(store, run).await?,
            };
            for tool in listed.get(&row.dependency).into_iter().flatten() {
                row.tool(tool);
            }
        }
        Ok(())
    }
}

async fn read(store: &Store, run: &str) -> Result<ToolsByServer> {
    let mut listed = ToolsByServer::new();
    for entry in store.outline(run).await? {
        if let Some(RunEvent::ToolsListed {
            dependency, tools, ..
        }) = entry.event.as_run()
        {
            let names = tools.iter().map(|tool| tool.name.clone());
            listed.entry(dependency.clone()).or_default().extend(names);
        }
    }
    Ok(listed)
}
