//! One dependency, as the proxy holds it.

mod egress;
pub mod listener;
mod outage;
mod servers;
pub mod tls;
mod upstream;

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use drillbook_core::drill::{Conditions, Dependency};
use drillbook_core::run::{MadeBy, StopSource};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use outage::{Outage, OutageKind};
pub use servers::{Server, Servers};
pub use upstream::{Socket, Upstream};

use crate::control::RunState;
use crate::http::{Routes, SentCall};
use crate::mcp::McpState;
use crate::stand_in::StandIn;
use crate::{SetupError, lock};

/// A dependency as one caller reaches it. Each caller has addresses of its own, and shares all else.
pub struct Link {
    pub made_by: Option<MadeBy>,
    shared: Arc<Shared>,
}

impl std::ops::Deref for Link {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

pub struct Shared {
    pub name: String,
    pub dependency: Dependency,
    pub run: Arc<RunState>,
    /// `None` on stdio.
    pub upstream: Option<Upstream>,
    /// It answers in the upstream's place, and the upstream is never contacted.
    pub stand_in: Option<StandIn>,
    pub servers: Servers,
    pub sent_calls: Mutex<Vec<Weak<SentCall>>>,
    pub routes: Routes,
    pub failed_when: Option<Conditions>,
    pub mcp: McpState,
    outage: watch::Sender<Option<Outage>>,
    /// Ends the connections that are open now.
    connections: Mutex<CancellationToken>,
}

impl Link {
    pub fn new(
        run: &Arc<RunState>,
        name: &str,
        dependency: Dependency,
        folder: &Path,
        made_by: Option<MadeBy>,
    ) -> Result<Self, SetupError> {
        let invalid = |cause| SetupError::Invalid(format!("`{name}` cannot be used: {cause}"));
        let failed_when = dependency
            .failed_when
            .as_ref()
            .filter(|values| !values.is_empty());
        let shared = Arc::new(Shared {
            name: name.into(),
            run: run.clone(),
            upstream: Upstream::of(&dependency, folder).map_err(invalid)?,
            stand_in: StandIn::of(&dependency).map_err(invalid)?,
            servers: Servers::default(),
            sent_calls: Mutex::default(),
            routes: Routes::of(&dependency).map_err(invalid)?,
            failed_when: failed_when
                .map(Conditions::new)
                .transpose()
                .map_err(invalid)?,
            mcp: McpState::default(),
            outage: watch::Sender::default(),
            connections: Mutex::default(),
            dependency,
        });
        Ok(Self { made_by, shared })
    }

    /// The same dependency, for another caller.
    pub fn reached_by(&self, made_by: MadeBy) -> Arc<Self> {
        Arc::new(Self {
            made_by: Some(made_by),
            shared: self.shared.clone(),
        })
    }

    /// Runs a connection until it ends, the dependency goes down or the stop is pulled.
    pub fn spawn_connection(&self, connection: impl Future<Output = ()> + Send + 'static) {
        let cut = self.next_cut();
        self.run.spawn(async move {
            cut.run_until_cancelled(connection).await;
        });
    }

    /// Fires when the connections that are open now must end.
    pub fn next_cut(&self) -> CancellationToken {
        lock(&self.connections).child_token()
    }

    /// As [`Self::next_cut`], but whatever that cut has ended already finds this one fired.
    pub fn cut_witness(&self) -> CancellationToken {
        lock(&self.connections).clone()
    }

    fn cut_connections(&self) {
        std::mem::take(&mut *lock(&self.connections)).cancel();
    }

    pub async fn preflight(&self) -> Result<(), SetupError> {
        self.bring_up().await?;
        match &self.upstream {
            Some(upstream) if !self.dependency.unused && self.stand_in.is_none() => {
                upstream.connect(self, tls::EITHER_HTTP).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Connects for the agent. A failure is reported here, as trouble or as a stop.
    pub async fn connect(&self) -> Option<Socket> {
        Some(self.connect_offering(&[tls::HTTP1]).await?.0)
    }

    /// The same, and whether TLS has agreed on HTTP/2.
    pub async fn connect_for_http2(&self) -> Option<(Socket, bool)> {
        self.connect_offering(tls::EITHER_HTTP).await
    }

    async fn connect_offering(&self, versions: &[&[u8]]) -> Option<(Socket, bool)> {
        let real = self.upstream.as_ref().filter(|_| self.stand_in.is_none());
        match real?.connect(self, versions).await {
            Ok(connected) => return Some(connected),
            Err(SetupError::Refused(detail)) => self.run.pull_stop(StopSource::Safety, detail),
            Err(SetupError::Stopped) => {}
            Err(error) => self.trouble(error.to_string()),
        }
        None
    }

    pub fn trouble(&self, message: String) {
        if self.outage().is_none() {
            self.run.pass().trouble(&self.name, message);
        }
    }

    /// Whether a rule must see each request to this dependency before it may pass.
    pub fn blocks_calls(&self) -> bool {
        self.run.forbidden.concern(&self.name)
    }
}
