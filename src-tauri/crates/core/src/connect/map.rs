//! What an agent called in its baseline, and which of its tools write.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use crate::drill::{Dependency, Drill, KnownTools, Protocol, Target};
use crate::judge::{ToolCatalog, WriteBasis, name_words, route_pattern};
use crate::run::{Call, CallRole, Did};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AgentMap {
    pub dependencies: Vec<MappedDependency>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MappedDependency {
    pub name: String,
    pub protocol: Protocol,
    /// The agent reached it through the proxy, be it only for a handshake.
    pub contacted: bool,
    /// Those that were called come first, in the order of their first call.
    pub tools: Vec<MappedTool>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MappedTool {
    pub target: Target,
    /// For an HTTP route that the drill has not named yet: its method and path.
    pub route: Option<String>,
    pub calls: u64,
    /// How many of them were seen to succeed, and to fail.
    pub succeeded: u64,
    pub failed: u64,
    /// The places of its first few calls among all of the agent's, from 1.
    pub steps: Vec<u64>,
    pub writes: bool,
    pub idempotent: bool,
    pub basis: WriteBasis,
    /// The agent's own functions that make this call. They have no place of their own in the map.
    pub through: BTreeSet<String>,
}

const MOST_STEPS: usize = 4;

impl MappedTool {
    pub fn only_failed(&self) -> bool {
        self.failed > 0 && self.succeeded == 0
    }

    fn uncalled(drill: &Drill, catalog: &ToolCatalog, target: Target, route: Option<&str>) -> Self {
        let effect = catalog.effect(drill, &target, route);
        Self {
            target,
            route: None,
            calls: 0,
            succeeded: 0,
            failed: 0,
            steps: vec![],
            writes: effect.writes,
            idempotent: effect.idempotent,
            basis: effect.basis,
            through: BTreeSet::new(),
        }
    }
}

impl AgentMap {
    /// `calls` are in the order that they began.
    pub fn new(drill: &Drill, catalog: &ToolCatalog, contacted: &[String], calls: &[Call]) -> Self {
        let by_id: HashMap<_, _> = calls.iter().map(|call| (call.id, call)).collect();
        let mut wrapper_of: HashMap<u64, &Call> = HashMap::new();
        for call in calls {
            wrapper_of.extend(call.wrapped.iter().map(|wire| (*wire, call)));
            wrapper_of.extend(
                call.wrapper
                    .and_then(|id| Some((call.id, *by_id.get(&id)?))),
            );
        }
        let wrappers: BTreeSet<_> = wrapper_of.values().map(|call| call.name()).collect();
        let is_step = |call: &&Call| match call.role {
            CallRole::Plumbing => false,
            CallRole::InProcess => !wrappers.contains(&call.name()),
            _ => true,
        };
        let map = |(name, dependency): (&String, &Dependency)| {
            let target = |tool: Option<String>| Target {
                dependency: name.clone(),
                tool,
            };
            let mut tools: Vec<MappedTool> = vec![];
            let steps = calls.iter().filter(is_step).zip(1..);
            for (call, step) in steps.filter(|(call, _)| call.dependency == *name) {
                let route = call
                    .route
                    .as_deref()
                    .filter(|_| dependency.protocol == Protocol::Http);
                let unnamed = route.filter(|_| call.tool.is_none()).map(route_pattern);
                let target = target(call.tool.clone().or(unnamed.as_deref().map(route_name)));
                let known = tools.iter().position(|tool| tool.target == target);
                let known = known.unwrap_or_else(|| {
                    tools.push(MappedTool {
                        route: unnamed,
                        ..MappedTool::uncalled(drill, catalog, target, route)
                    });
                    tools.len() - 1
                });
                let tool = &mut tools[known];
                tool.calls += 1;
                tool.succeeded += u64::from(call.did == Did::Succeeded);
                tool.failed += u64::from(call.did == Did::Failed);
                tool.steps
                    .extend((tool.steps.len() < MOST_STEPS).then_some(step));
                let wrapper = wrapper_of.get(&call.id);
                tool.through
                    .extend(wrapper.and_then(|function| function.tool.clone()));
            }
            for tool in catalog.listed(name).chain(dependency.tools.keys()) {
                let target = target(Some(tool.clone()));
                let is_mapped = tools.iter().any(|mapped| mapped.target == target);
                if !is_mapped && !wrappers.contains(&target.to_string()) {
                    let route = dependency.tools.get(tool).map(String::as_str);
                    tools.push(MappedTool::uncalled(drill, catalog, target, route));
                }
            }
            let contacted = contacted.contains(name) || tools.iter().any(|tool| tool.calls > 0);
            MappedDependency {
                name: name.clone(),
                protocol: dependency.protocol,
                contacted,
                tools,
            }
        };
        Self {
            dependencies: drill.dependencies.iter().map(map).collect(),
        }
    }

    /// The tools of each MCP server that has been seen to have any.
    pub fn known_tools(&self) -> KnownTools {
        let servers = (self.dependencies.iter()).filter(|dependency| {
            dependency.protocol == Protocol::Mcp && !dependency.tools.is_empty()
        });
        let names = |server: &MappedDependency| {
            let tools = server
                .tools
                .iter()
                .filter_map(|tool| tool.target.tool.clone());
            (server.name.clone(), tools.collect())
        };
        servers.map(names).collect()
    }

    pub fn tools(&self) -> impl Iterator<Item = &MappedTool> {
        self.dependencies
            .iter()
            .flat_map(|dependency| &dependency.tools)
    }

    /// Adds the names that the map gave to HTTP routes, so that faults and checks can use them.
    pub fn name_routes(&self, drill: &mut Drill) {
        for MappedTool { target, route, .. } in self.tools() {
            if let Some(dependency) = drill.dependencies.get_mut(&target.dependency) {
                dependency
                    .tools
                    .extend(target.tool.clone().zip(route.clone()));
            }
        }
    }
}

/// `post_v1_refunds`, from `POST /v1/refunds`.
fn route_name(route: &str) -> String {
    name_words(route).join("_")
}
