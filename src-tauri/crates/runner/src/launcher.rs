//! Starts the drill's tool servers for the proxy, under the guard.

use std::collections::BTreeMap;
use std::io;
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use drillbook_core::drill::placeholder::{Placeholder, fill_text};
use drillbook_core::drill::{Argv, Dependency};
use drillbook_guard::{Exit, Guard, Inlet, Spawn, Tree};
use drillbook_proxy::{Control, Entrances, Launcher, Process};
use futures_util::future::BoxFuture;

use crate::fence::ServerFence;

pub(super) struct GuardedLauncher {
    pub guard: Guard,
    pub folder: PathBuf,
    pub dependencies: BTreeMap<String, Dependency>,
    /// Set once the proxy listens, for a server that calls another dependency.
    pub entrances: Arc<OnceLock<BTreeMap<String, Weak<Entrances>>>>,
}

fn wired(text: &str, entrances: Option<&Entrances>) -> String {
    fill_text(text, &mut |placeholder| {
        let Placeholder::Route { dependency, part } = placeholder else {
            return None;
        };
        entrances?.route(dependency)?.part(part)
    })
}

impl Launcher for GuardedLauncher {
    fn launch<'a>(
        &'a self,
        dependency: &'a str,
        command: &'a Argv,
        env: &'a BTreeMap<String, String>,
    ) -> BoxFuture<'a, Result<Process, String>> {
        Box::pin(async move {
            let server = self
                .dependencies
                .get(dependency)
                .ok_or("it is not declared")?;
            let entrances = self.entrances.get();
            let entrances = entrances.and_then(|all| all.get(dependency)?.upgrade());
            let entrances = entrances.as_deref();
            let mut spawn = Spawn {
                argv: command.iter().map(|word| wired(word, entrances)).collect(),
                cwd: (server.cwd.as_ref()).map_or(self.folder.clone(), |own| self.folder.join(own)),
                env: (env.iter())
                    .map(|(name, value)| (name.clone(), wired(value, entrances)))
                    .collect(),
                has_inlet: !server.is_stdio(),
                ..Spawn::default()
            };
            let unfenced = |error: io::Error| format!("its fence could not be built: {error}");
            let mut fence = match (server.fence, entrances) {
                (false, _) => None,
                (true, None) => return Err("the run has ended".into()),
                (true, Some(entrances)) => Some(
                    ServerFence::around(entrances, &mut spawn)
                        .await
                        .map_err(unfenced)?,
                ),
            };
            let child = self
                .guard
                .spawn(spawn)
                .await
                .map_err(|error| error.to_string())?;
            if let (Some(fence), Some(entrances)) = (&mut fence, entrances) {
                let opened = fence.open(entrances, child.listeners, child.taps);
                opened.map_err(unfenced)?;
            }
            let no_pipes = "it has no pipes";
            Ok(Process {
                stdin: Box::new(child.stdin.ok_or(no_pipes)?),
                stdout: Box::new(child.stdout.ok_or(no_pipes)?),
                stderr: Box::new(child.stderr.ok_or(no_pipes)?),
                control: Arc::new(ToolProcess {
                    tree: child.tree,
                    inlet: child.inlet.map(Arc::new),
                    fence: Mutex::new(fence),
                }),
            })
        })
    }
}

struct ToolProcess {
    tree: Tree,
    inlet: Option<Arc<Inlet>>,
    fence: Mutex<Option<ServerFence>>,
}

impl Control for ToolProcess {
    fn kill(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.tree.kill_tree().await;
            crate::lock(&self.fence).take();
        })
    }

    fn freeze(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.tree.freeze().await;
        })
    }

    fn thaw(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.tree.thaw().await;
        })
    }

    fn exited(&self) -> BoxFuture<'_, String> {
        Box::pin(async { describe(self.tree.wait().await) })
    }

    fn socket_inside(&self) -> BoxFuture<'_, io::Result<TcpStream>> {
        Box::pin(async {
            let inlet = self.inlet.clone().ok_or(io::ErrorKind::NotConnected)?;
            tokio::task::spawn_blocking(move || inlet.socket()).await?
        })
    }
}

pub(crate) fn describe(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exit code {code}"),
        Exit::Signal(signal) => format!("signal {signal}"),
        Exit::Stopped => "the stop".into(),
    }
}
