//! The handle that the engine holds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use drillbook_core::drill::Drill;
use drillbook_core::run::{MadeBy, RunEvent};
use futures_util::future::{BoxFuture, join_all, try_join_all};
use tokio_util::sync::CancellationToken;

use crate::control::{Lanes, Pass, RunState};
use crate::entrances::{self, Entrances, Shims};
use crate::http::SentCall;
use crate::intercept::Intercepts;
use crate::link::{Link, listener};
use crate::{Mode, ProxyConfig, Route, SetupError, lock};

/// How often a call that is still open is shown to the record.
const SNAPSHOT_EVERY: Duration = Duration::from_millis(25);

/// Cheap to clone. Dropping the last clone stops it.
///
/// Its large futures are boxed, so that they are compiled here and not again in each caller.
#[derive(Clone)]
pub struct Proxy(Arc<Inner>, Intercepts);

/// What is going on at the tools in this pass.
pub struct Work {
    /// How many calls the pass has had.
    pub calls_made: u64,
    /// The names of the calls that will get further by themselves.
    pub in_progress: BTreeSet<String>,
    /// How long ago a tool last let go of an abandoned call without answering it.
    pub out_of_sight_for: Option<Duration>,
}

struct Inner {
    run: Arc<RunState>,
    links: BTreeMap<String, (Arc<Link>, Route)>,
    /// By the server that they are for.
    entrances: BTreeMap<String, Arc<Entrances>>,
    shims: Shims,
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.run.stop();
        // Open calls and their pass refer to each other.
        self.run
            .replace_pass(Pass::idle(&self.run.pass()))
            .close_calls();
        self.links().for_each(|link| link.mcp.forget_everything());
    }
}

impl Inner {
    /// Calls that a tool has not answered, unless a fault has it cut off.
    fn at_tools(&self) -> Vec<Arc<SentCall>> {
        let mut calls = Vec::new();
        for link in self.links().filter(|link| link.outage().is_none()) {
            calls.extend(lock(&link.sent_calls).iter().filter_map(Weak::upgrade));
        }
        calls.retain(|call| call.is_at_tool());
        calls
    }

    fn open_entrances(
        &mut self,
        server: String,
        callees: &BTreeSet<String>,
        intercepts: &Intercepts,
    ) -> Result<(), SetupError> {
        let others = self.links.iter().filter(|(name, _)| **name != server);
        let others: Vec<_> = others
            .map(|(_, (link, _))| link.reached_by(MadeBy::Dependency(server.clone())))
            .collect();
        let mut links = BTreeMap::new();
        for link in others.iter().filter(|link| callees.contains(&link.name)) {
            let route = entrances::open(link, &mut self.shims)?;
            links.insert(link.name.clone(), (link.clone(), route));
        }
        let own = self.links[&server].0.upstream.as_ref();
        let own_port = own.and_then(|upstream| upstream.url.port_or_known_default());
        let intercepts = intercepts.for_server(&others, own_port)?;
        let entrances = Arc::new(Entrances { links, intercepts });
        self.entrances.insert(server, entrances);
        Ok(())
    }

    fn links(&self) -> impl Iterator<Item = &Arc<Link>> {
        self.links.values().map(|(link, _)| link)
    }
}

impl Proxy {
    /// Listens for each dependency. It starts no server and contacts no upstream.
    pub async fn start(config: ProxyConfig) -> Result<Self, SetupError> {
        Self::listen(config, Arc::default())
    }

    /// Another proxy for the same run. It shares nothing with this one but the numbering of calls.
    pub async fn start_beside(&self, config: ProxyConfig) -> Result<Self, SetupError> {
        Self::listen(config, self.0.run.last_call.clone())
    }

    fn listen(config: ProxyConfig, last_call: Arc<AtomicU64>) -> Result<Self, SetupError> {
        listener::allow_many_connections();
        let run = RunState::start(&config, last_call);
        let mut inner = Inner {
            run: run.clone(),
            links: BTreeMap::new(),
            entrances: BTreeMap::new(),
            shims: Shims::default(),
        };
        let callers: Vec<_> = (config.dependencies.iter())
            .filter_map(|(name, dependency)| Some((name.clone(), dependency.callees()?)))
            .collect();
        for (name, dependency) in config.dependencies {
            let made_by = (!callers.is_empty()).then_some(MadeBy::Agent);
            let link = Arc::new(Link::new(&run, &name, dependency, &config.folder, made_by)?);
            let is_fixed = (link.dependency.listen_address()).is_ok_and(|at| at.port() != 0);
            let public = match is_fixed && !callers.is_empty() {
                true => link.reached_by(MadeBy::Unknown),
                false => link.clone(),
            };
            let route = entrances::open(&public, &mut inner.shims)?;
            inner.links.insert(name, (link, route));
        }
        let ticking = run.clone();
        run.spawn(async move {
            loop {
                tokio::time::sleep(SNAPSHOT_EVERY).await;
                ticking.outbox.drained().await;
                ticking.pass().show_open_calls();
            }
        });
        let intercepts = Intercepts::new(&run, inner.links())?;
        for (server, callees) in callers {
            inner.open_entrances(server, &callees, &intercepts)?;
        }
        Ok(Self(Arc::new(inner), intercepts))
    }

    /// Has the connections that come from now on carried side by side.
    pub fn spread_over(&self, lanes: Arc<Lanes>) {
        let _ = self.0.run.lanes.set(lanes);
    }

    /// The addresses that are built into the agent.
    pub fn intercepts(&self) -> &Intercepts {
        &self.1
    }

    pub fn route(&self, name: &str) -> Option<Route> {
        self.0.links.get(name).map(|(_, route)| route.clone())
    }

    /// Those of each server that may call the proxy. They are weak, since the proxy holds the
    /// launcher that needs them.
    pub fn entrances(&self) -> BTreeMap<String, Weak<Entrances>> {
        let all = self.0.entrances.iter();
        all.map(|(server, own)| (server.clone(), Arc::downgrade(own)))
            .collect()
    }

    /// Makes the record keep the headers and the functions that `drill` names, in every pass. A
    /// pass that injects does so by itself.
    pub fn keep_what_is_named(&self, drill: &Drill) {
        self.0.run.keep_what_is_named(drill);
    }

    /// Keeps new calls' ids above that of a call which the record has from elsewhere.
    pub fn number_calls_after(&self, id: u64) {
        let last_call = &self.0.run.last_call;
        last_call.fetch_max(id, std::sync::atomic::Ordering::Relaxed);
    }

    /// Also serves the dependency on `listener`, such as one inside the agent's fence.
    pub fn serve_on(
        &self,
        name: &str,
        listener: std::net::TcpListener,
    ) -> Result<CancellationToken, SetupError> {
        let unknown = || SetupError::Invalid(format!("`{name}` is not a dependency"));
        listener::serve_on(&self.0.links.get(name).ok_or_else(unknown)?.0, listener)
    }

    /// Starts the servers that listen, and connects once to each upstream that is to be used.
    pub fn preflight(&self) -> BoxFuture<'_, Result<(), SetupError>> {
        Box::pin(async move {
            let checks = try_join_all(self.0.links().map(|link| link.preflight()));
            self.0
                .run
                .stopped
                .run_until_cancelled(checks)
                .await
                .ok_or(SetupError::Stopped)??;
            Ok(())
        })
    }

    /// Between passes, traffic flows and is not recorded.
    pub fn begin_pass(&self, pass: u32, mode: Mode) -> BoxFuture<'_, Result<(), SetupError>> {
        Box::pin(async move {
            let run = &self.0.run;
            if run.pass().is_recorded() {
                self.end_pass().await;
            }
            let servers = try_join_all(self.0.links().map(|link| link.bring_up()));
            run.stopped
                .run_until_cancelled(servers)
                .await
                .ok_or(SetupError::Stopped)??;
            run.replace_pass(Pass::new(run, pass, &mode)).close_calls();
            Ok(())
        })
    }

    /// Records that the user speaks, once what the last turn's faults took down is back.
    pub async fn begin_turn(&self, turn: u32, said: String) {
        let pass = self.0.run.pass();
        pass.triggers().turn = Some(turn);
        pass.next_turn.notify_waiters();
        let is_overdue = |link: &Arc<Link>| {
            link.outage()
                .is_some_and(|outage| pass.triggers().is_out_of_turn(outage.fault))
        };
        while self.0.links().any(is_overdue) && pass.sleep(Duration::from_millis(5)).await {}
        let at_ms = pass.elapsed_ms();
        pass.record(RunEvent::TurnStarted {
            pass: pass.number,
            turn,
            at_ms,
            said,
        });
    }

    /// Adds to the pass's record, behind every event of the proxy's that is still waiting.
    pub fn record(&self, event: RunEvent) {
        self.0.run.pass().record(event);
    }

    /// Resolves once a `crash-agent` fault holds a call in this pass.
    pub async fn crash_due(&self) {
        let due = self.0.run.pass().crash.due.clone();
        due.cancelled().await;
    }

    /// The agent is dead, so the call that was held for its crash can end.
    pub fn crash_done(&self) {
        self.0.run.pass().crash.done.cancel();
    }

    /// The time since the latest pass began.
    pub fn elapsed_ms(&self) -> f64 {
        self.0.run.pass().elapsed_ms()
    }

    pub fn work(&self) -> Work {
        let pass = self.0.run.pass();
        // In the order that a call goes through these states, so that none slips between them.
        let mut in_progress = BTreeSet::from_iter(pass.calls_in_progress());
        let at_tools = self
            .0
            .at_tools()
            .into_iter()
            .filter(|call| Arc::ptr_eq(&call.pass, &pass));
        in_progress.extend(at_tools.map(|call| call.name.clone()));
        Work {
            in_progress,
            out_of_sight_for: pass.out_of_sight_for(),
            calls_made: pass.calls.load(Ordering::Relaxed),
        }
    }

    /// The names of the requests that `late-commit` faults have yet to see answered, and whether one
    /// of them waits for its `by`.
    pub fn late_requests(&self) -> (BTreeSet<String>, bool) {
        let pass = self.0.run.pass();
        (pass.late.names(), pass.late.has_timed())
    }

    /// The agent has ended, so those that wait for its next call go now.
    pub fn release_late_requests(&self) {
        self.0.run.pass().late.release(None, u64::MAX);
    }

    /// Puts what the real dependencies answer on `tape`. Each reply is then read whole first.
    pub fn record_onto(&self, tape: drillbook_core::stand_in::Tape) {
        let _ = self.0.run.tape.set(tape);
    }

    /// The names of the calls, of any pass, that the agent hung up on and a tool still has.
    pub fn abandoned_calls(&self) -> BTreeSet<String> {
        let calls = self.0.at_tools().into_iter();
        let abandoned = calls.filter(|call| call.is_abandoned.load(Ordering::Relaxed));
        abandoned.map(|call| call.name.clone()).collect()
    }

    /// Resolves with the name of the first call that the canary holds.
    pub async fn canary_fired(&self) -> String {
        let mut held = self.0.run.canary.subscribe();
        let held = held
            .wait_for(Option::is_some)
            .await
            .expect("the run outlives this borrow");
        held.clone().unwrap_or_default()
    }

    /// Discards held calls, lifts every fault and brings killed servers back. When it returns,
    /// each call's last snapshot has been sent.
    pub fn end_pass(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let run = &self.0.run;
            for link in self.0.links() {
                link.mcp.sign_in.report(link);
            }
            let pass = run.replace_pass(Pass::idle(&run.pass()));
            pass.over.cancel();
            for link in self.0.links() {
                link.mcp.forget_calls();
            }
            pass.wind_down().await;
            let settling = join_all(self.0.links().map(|link| link.servers.end_orphans()));
            run.stopped.run_until_cancelled(settling).await;
            run.outbox.drained().await;
        })
    }

    /// Switches a declared fault, by its index, for the rest of the run.
    pub fn switch(&self, fault: u32, on: bool) {
        self.0.run.switch(fault, on);
    }

    /// Once this returns, no byte leaves the proxy in either direction. It waits for no task,
    /// queue or peer, and may be called from any thread.
    pub fn stop(&self) {
        self.0.run.stop();
    }

    /// Stops, sends the last events, ends the servers and frees the ports.
    pub fn shutdown(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            self.stop();
            self.end_pass().await;
            join_all(self.0.links().map(|link| link.servers.kill_all())).await;
            self.0.run.tasks_ended().await;
        })
    }
}
