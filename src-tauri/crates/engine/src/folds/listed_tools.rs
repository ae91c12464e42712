//! The tools that each agent's servers have listed, which the coverage map shows though no drill
//! names them.

use std::collections::{BTreeMap, HashSet};

use drillbook_core::drill::Protocol;
use drillbook_core::facts::JudgedRun;
use drillbook_core::program::CoverageRow;
use drillbook_core::run::RunEvent;
use drillbook_store::Store;
use serde::{Deserialize, Serialize};

use crate::Result;

/// By agent, and then by server. The agent's latest conclusive run with the server speaks for it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ListedTools(BTreeMap<String, BTreeMap<String, Listed>>);

#[derive(Clone, Serialize, Deserialize)]
struct Listed {
    run: String,
    /// `None` if the run could not be read, which must not keep findings from showing.
    tools: Option<Vec<String>>,
}

impl ListedTools {
    /// Opens only the runs that have changed, or now speak for a server. `runs` are oldest first.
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
        for ((agent, server), run) in latest {
            let listed = match self.of(agent, server) {
                Some(known) if known.run == *run && !changed.contains(run) => known.clone(),
                _ => Listed {
                    run: run.clone(),
                    tools: read(store, run, server).await.ok(),
                },
            };
            let servers = fresh.0.entry(agent.into()).or_default();
            servers.insert(server.into(), listed);
        }
        fresh
    }

    pub(crate) async fn add_to(&self, store: &Store, rows: &mut [CoverageRow]) -> Result<()> {
        for row in rows {
            let Some(Listed { run, tools }) = self.of(&row.agent, &row.dependency) else {
                continue;
            };
            let tools = match tools {
                Some(tools) => tools,
                None => &read(store, run, &row.dependency).await?,
            };
            tools.iter().for_each(|tool| _ = row.tool(tool));
        }
        Ok(())
    }

    fn of(&self, agent: &str, server: &str) -> Option<&Listed> {
        self.0.get(agent)?.get(server)
    }
}

async fn read(store: &Store, run: &str, server: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in store.outline(run).await? {
        if let Some(RunEvent::ToolsListed {
            dependency, tools, ..
        }) = entry.event.as_run()
            && dependency == server
        {
            names.extend(tools.iter().map(|tool| tool.name.clone()));
        }
    }
    // Each pass lists them again.
    names.sort();
    names.dedup();
    Ok(names)
}
