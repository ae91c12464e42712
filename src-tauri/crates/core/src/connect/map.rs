//! What an agent called in its baseline, and which of its tools write.

use serde::Serialize;

use crate::drill::{Drill, Protocol, Target};
use crate::judge::{ToolCatalog, WriteBasis, name_words, route_pattern};
use crate::run::{Call, CallRole};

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
    /// The places of its first few calls among all of the agent's, from 1.
    pub steps: Vec<u64>,
    pub writes: bool,
    pub idempotent: bool,
    pub basis: WriteBasis,
}

const MOST_STEPS: usize = 4;

impl AgentMap {
    /// `calls` are in the order that they began.
    pub fn new(drill: &Drill, catalog: &ToolCatalog, contacted: &[String], calls: &[Call]) -> Self {
        let unused = |target: Target, route: Option<&str>| {
            let effect = catalog.effect(drill, &target, route);
            let (writes, idempotent, basis) = (effect.writes, effect.idempotent, effect.basis);
            MappedTool {
                target,
                route: None,
                calls: 0,
                steps: vec![],
                writes,
                idempotent,
                basis,
            }
        };
        let map = |(name, dependency): (&String, &crate::drill::Dependency)| {
            let target = |tool: Option<String>| Target {
                dependency: name.clone(),
                tool,
            };
            let mut tools: Vec<MappedTool> = vec![];
            let steps = calls
                .iter()
                .filter(|it| it.role != CallRole::Plumbing)
                .zip(1..);
            for (call, step) in steps.filter(|(it, _)| it.dependency == *name) {
                let route = call
                    .route
                    .as_deref()
                    .filter(|_| dependency.protocol == Protocol::Http);
                let unnamed = route.filter(|_| call.tool.is_none()).map(route_pattern);
                let tool = call.tool.clone().or(unnamed.as_deref().map(route_name));
                let known = tools
                    .iter()
                    .position(|it| it.target.tool == tool)
                    .unwrap_or_else(|| {
                        let mapped = unused(target(call.tool.clone()), route);
                        tools.push(MappedTool {
                            target: target(tool),
                            route: unnamed,
                            ..mapped
                        });
                        tools.len() - 1
                    });
                let tool = &mut tools[known];
                tool.calls += 1;
                tool.steps
                    .extend((tool.steps.len() < MOST_STEPS).then_some(step));
            }
            for tool in catalog.listed(name).chain(dependency.tools.keys()) {
                if tools.iter().all(|it| it.target.tool.as_ref() != Some(tool)) {
                    let route = dependency.tools.get(tool).map(String::as_str);
                    tools.push(unused(target(Some(tool.clone())), route));
                }
            }
            let contacted = contacted.contains(name) || tools.iter().any(|it| it.calls > 0);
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

    pub fn tools(&self) -> impl Iterator<Item = &MappedTool> {
        self.dependencies.iter().flat_map(|it| &it.tools)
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
