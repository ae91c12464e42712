//! The staging check again, for each connection and request of a run.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};

use drillbook_core::drill::Drill;
use drillbook_core::staging::{Endpoint, HostPattern, LiveCredentials, Use};
use drillbook_proxy::{Custody, Gate, GateError};
use futures_util::future::BoxFuture;
use tokio::net::TcpStream;

use super::{Reach, Unreached};
use crate::control::RunControl;

struct StagingGate {
    reach: Reach,
    purposes: BTreeMap<String, Use>,
    credentials: LiveCredentials,
    /// `never` has addresses that only a lookup can rule out.
    needs_lookups: bool,
    /// Weak, since a guard that is kept alive keeps its run on the live list.
    control: Weak<RunControl>,
}

pub(crate) fn gate(drill: &Drill, control: Weak<RunControl>) -> Arc<dyn Gate> {
    let purposes = drill
        .dependencies
        .iter()
        .map(|(name, dependency)| (name.clone(), dependency.protocol.into()));
    let needs_lookup = |entry: &String| {
        entry
            .parse()
            .is_ok_and(|entry: HostPattern| entry.needs_lookup())
    };
    Arc::new(StagingGate {
        needs_lookups: drill.environment.never.iter().any(needs_lookup),
        reach: Reach::new(&drill.environment),
        purposes: purposes.collect(),
        credentials: LiveCredentials::new(&drill.environment),
        control,
    })
}

impl Gate for StagingGate {
    fn resolve<'a>(
        &'a self,
        dependency: &'a str,
        host: &'a str,
        port: u16,
    ) -> BoxFuture<'a, Result<Vec<SocketAddr>, GateError>> {
        Box::pin(async move {
            let purpose = self.purposes.get(dependency).copied().unwrap_or(Use::Other);
            let to = Endpoint::new(host, port)
                .ok_or_else(|| GateError::Refused(format!("`{host}` is not a host")))?;
            self.reach
                .addresses(&to, purpose)
                .await
                .map_err(|why| match why {
                    Unreached::Refused(why) => GateError::Refused(why),
                    Unreached::Unresolved(why) => GateError::Unresolved(why),
                })
        })
    }

    fn allows_unresolved(&self) -> bool {
        !self.needs_lookups
    }

    fn still_on(&self) -> BoxFuture<'_, bool> {
        Box::pin(async {
            let Some(control) = self.control.upgrade() else {
                return false;
            };
            control.guard.still_on().await
        })
    }

    fn is_surely_on(&self) -> bool {
        let control = self.control.upgrade();
        control.is_some_and(|control| control.guard.is_surely_on())
    }

    fn entrust<'a>(&'a self, socket: &'a TcpStream) -> BoxFuture<'a, io::Result<Custody>> {
        Box::pin(async {
            let stopped = || io::Error::other("the run was stopped");
            let control = self.control.upgrade().ok_or_else(stopped)?;
            let custody = control.guard.entrust(socket).await?;
            Ok(Box::new(custody.ok_or_else(stopped)?) as Custody)
        })
    }

    fn live_credential(&self, bytes: &[u8]) -> Option<String> {
        self.credentials.find(bytes)
    }
}
