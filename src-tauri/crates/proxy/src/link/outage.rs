//! Faults that take a whole dependency down, and what brings it back.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::run::{BlindSpotKind, RunEvent};
use tokio::sync::oneshot;

use super::Link;
use crate::control::Pass;
use crate::exchange::Fate;

/// A kill that lasts no longer than this is a restart.
const INSTANT: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutageKind {
    Killed,
    Refusing,
    Frozen,
    BlackHole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outage {
    pub kind: OutageKind,
    pub fault: u32,
}

impl Link {
    pub fn outage(&self) -> Option<Outage> {
        *self.outage.borrow()
    }

    fn is_out(&self, kind: OutageKind) -> bool {
        self.outage().is_some_and(|outage| outage.kind == kind)
    }

    /// It takes no connections.
    pub fn is_down(&self) -> bool {
        self.is_out(OutageKind::Killed) || self.is_out(OutageKind::Refusing)
    }

    /// Notes that the agent made, or may make, attempts that cannot be recorded.
    pub fn lose_attempts(&self, pass: &Pass) {
        if !pass.over.is_cancelled() {
            pass.record(RunEvent::Unseen {
                pass: pass.number,
                spot: BlindSpotKind::LostAttempts,
                dependency: Some(self.name.clone()),
                detail: String::new(),
            });
        }
    }

    /// Resolves when the dependency is, or is no longer, in this kind of outage.
    pub async fn until_out(&self, kind: OutageKind, is_out: bool) {
        let is_so = |now: &Option<Outage>| now.is_some_and(|outage| outage.kind == kind) == is_out;
        self.outage.subscribe().wait_for(is_so).await.ok();
    }

    /// What becomes of traffic now. While the dependency is frozen, this waits.
    pub async fn passage(&self) -> Fate {
        loop {
            match self.outage().map(|outage| outage.kind) {
                None => return Fate::Pass,
                Some(OutageKind::Killed | OutageKind::Refusing) => return Fate::Disconnect,
                Some(OutageKind::BlackHole) => return Fate::Silence,
                Some(OutageKind::Frozen) => {
                    let pass = self.run.pass();
                    self.until_out(OutageKind::Frozen, false).await;
                    let is_over = pass.over.is_cancelled() || !pass.is_recorded();
                    if is_over || !self.run.gate.still_on().await {
                        return Fate::Disconnect;
                    }
                }
            }
        }
    }

    /// For bytes of a stream that is already open: whether they may go on, once they may.
    pub async fn lets_stream_flow(&self) -> bool {
        match self.passage().await {
            Fate::Pass => true,
            Fate::Silence => {
                self.until_out(OutageKind::BlackHole, false).await;
                false
            }
            _ => false,
        }
    }

    /// Takes the dependency down, and resolves once it is. A task of its own does the work, since
    /// the caller's connection is among those that are cut.
    pub async fn begin_outage(self: &Arc<Self>, pass: &Arc<Pass>, outage: Outage) {
        let (is_down, down) = oneshot::channel();
        let (link, owner) = (self.clone(), pass.clone());
        pass.outages.spawn(async move {
            let work = link.keep_down(&owner, outage, is_down);
            link.run.stopped.run_until_cancelled(work).await;
        });
        down.await.ok();
    }

    async fn keep_down(&self, pass: &Pass, outage: Outage, is_down: oneshot::Sender<()>) {
        // Calls in parallel may each bring an outage. The first stands.
        let is_first = self.outage.send_if_modified(|now| {
            let is_first = now.is_none() && !pass.over.is_cancelled();
            if is_first {
                *now = Some(outage);
            }
            is_first
        });
        if !is_first {
            return;
        }
        let ends_at = pass.triggers().ends_at(outage.fault);
        let is_instant = ends_at.is_some_and(|end| end <= pass.elapsed() + INSTANT);
        match outage.kind {
            OutageKind::Killed if is_instant => {
                self.restart(pass).await;
                return drop(is_down);
            }
            OutageKind::Killed => self.servers.kill_all().await,
            OutageKind::Frozen => self.servers.freeze_all().await,
            OutageKind::Refusing | OutageKind::BlackHole => {}
        }
        is_down.send(()).ok();
        if self.is_down() {
            self.cut_connections();
        }

        pass.over
            .run_until_cancelled(self.run_out(pass, outage.fault))
            .await;
        match outage.kind {
            OutageKind::Frozen => self.servers.thaw_all().await,
            OutageKind::Killed => {
                if let Err(error) = self.bring_up().await {
                    pass.trouble(&self.name, error.to_string());
                }
            }
            // What was swallowed is lost, so no connection of that time can go on.
            OutageKind::BlackHole => self.cut_connections(),
            OutageKind::Refusing => {}
        }
        self.outage.send_replace(None);
    }

    /// Connections break only once it is back, so that even a retry with no wait reaches it.
    async fn restart(&self, pass: &Pass) {
        self.servers.kill_all().await;
        if let Err(error) = self.bring_up().await {
            pass.trouble(&self.name, error.to_string());
        }
        self.outage.send_replace(None);
        self.cut_connections();
    }

    /// Resolves when the fault's time is up, its turn is over, or it is switched off.
    async fn run_out(&self, pass: &Pass, fault: u32) {
        let ends_at = pass.triggers().ends_at(fault);
        let time_is_up = async {
            match ends_at {
                Some(end) => tokio::time::sleep(end.saturating_sub(pass.elapsed())).await,
                None => pending().await,
            }
        };
        let mut switches = self.run.switches.subscribe();
        tokio::select! {
            () = time_is_up => {}
            () = pass.turn_is_over(fault) => {}
            _ = switches.wait_for(|switches| switches.get(&fault) == Some(&false)) => {}
        }
    }
}
