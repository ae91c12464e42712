//! Where an agent tries to go, seen without letting it get there.

use drillbook_core::connect::DependencyDraft;
use drillbook_core::drill::HAS_FENCE;
use drillbook_core::drill::placeholder::{Placeholder, fill_all};
use drillbook_core::run::Ending;
use drillbook_guard::{Guard, GuardConfig, Host};
use drillbook_runner::RigSetup;
use drillbook_runner::staging::{CHECK, try_fence};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::describe::{ConnectAgent, existing};
use crate::{Engine, Error, Result};

commands!(discover_hosts, fence_problem, links_for_hosts);

/// Why no agent can be fenced on this machine. A fence is built once, to see.
pub async fn fence_problem(engine: &Engine, (): ()) -> Result<Option<String>> {
    static PROBLEM: OnceCell<Option<String>> = OnceCell::const_new();
    let try_one = || async {
        if !HAS_FENCE {
            return Ok(Some("the fence needs Linux".to_owned()));
        }
        let config = GuardConfig {
            home: engine.home().into(),
            run: format!("{CHECK}{}", crate::random_id(5)),
        };
        let guard = Guard::start_despite_hold(Host::default(), config).map_err(Error::setup)?;
        let tried = try_fence(&guard).await;
        guard.stop().await;
        Ok::<_, Error>(tried.err())
    };
    PROBLEM.get_or_try_init(try_one).await.cloned()
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Discovery {
    /// Each as `HOST:PORT`.
    pub hosts: Vec<String>,
    pub ending: Option<Ending>,
    /// The end of the agent's standard error.
    pub errors: String,
}

/// Starts the agent once, in a fence with nothing in it.
pub async fn discover_hosts(engine: &Engine, input: ConnectAgent) -> Result<Discovery> {
    if !HAS_FENCE {
        return Err(Error::setup(
            "Discovery needs the fence, and so Linux. Name the agent's dependencies yourself.",
        ));
    }
    let folder = existing(&input.folder)?;
    let secrets = engine.secrets().get(&folder);
    let drill = input.connection.alone().map_err(Error::bad_input)?;
    let drill = fill_all(&drill, &mut |placeholder| match placeholder {
        Placeholder::Variable { name, default } => (secrets.0.get(name).cloned())
            .or_else(|| std::env::var(name).ok())
            .or(default.map(str::to_owned)),
        _ => None,
    });
    let setup = RigSetup {
        drill: drill.map_err(|error| Error::bad_input(error.to_string()))?,
        folder,
        secrets,
    };
    let attempts = drillbook_runner::discover(engine.active_runs(), &setup).await?;
    Ok(Discovery {
        hosts: attempts.hosts,
        ending: attempts.ending,
        errors: attempts.errors,
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LinksForHosts {
    /// Each as `HOST:PORT`.
    pub hosts: Vec<String>,
    /// The dependencies that there are already.
    pub links: Vec<DependencyDraft>,
}

/// A dependency to offer for each host that none has built in yet.
pub async fn links_for_hosts(_: &Engine, input: LinksForHosts) -> Result<Vec<DependencyDraft>> {
    let (known, mut links) = (input.links.len(), input.links);
    for host in &input.hosts {
        let link = DependencyDraft::built_into_agent(host, &links);
        let is_new =
            |link: &DependencyDraft| links.iter().all(|other| other.built_in != link.built_in);
        let link = link.filter(is_new);
        links.extend(link);
    }
    Ok(links.split_off(known))
}
