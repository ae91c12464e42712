//! Starts the drill's tool servers for the proxy, under the guard.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use drillbook_core::drill::placeholder::{Placeholder, fill_text};
use drillbook_core::drill::{Argv, Dependency};
use drillbook_guard::{Exit, Guard, Spawn, Tree};
use drillbook_proxy::{Control, Launcher, Process, Route};
use futures_util::future::BoxFuture;

pub(super) struct GuardedLauncher {
    pub guard: Guard,
    pub folder: PathBuf,
    pub dependencies: BTreeMap<String, Dependency>,
    /// Set once the proxy listens, for a server that calls another dependency.
    pub routes: Arc<OnceLock<BTreeMap<String, Route>>>,
}

impl GuardedLauncher {
    fn wired(&self, text: &str) -> String {
        fill_text(text, &mut |placeholder| {
            let Placeholder::Route { dependency, part } = placeholder else {
                return None;
            };
            self.routes.get()?.get(dependency)?.clone().part(part)
        })
    }
}

impl Launcher for GuardedLauncher {
    fn launch<'a>(
        &'a self,
        dependency: &'a str,
        command: &'a Argv,
        env: &'a BTreeMap<String, String>,
    ) -> BoxFuture<'a, Result<Process, String>> {
        Box::pin(async move {
            let own = self
                .dependencies
                .get(dependency)
                .and_then(|dependency| dependency.cwd.as_ref());
            let cwd = own.map_or(self.folder.clone(), |cwd| self.folder.join(cwd));
            let argv = command.iter().map(|word| self.wired(word)).collect();
            let env = (env.iter())
                .map(|(name, value)| (name.clone(), self.wired(value)))
                .collect();
            let spawn = Spawn {
                argv,
                cwd,
                env,
                ..Spawn::default()
            };
            let child = self
                .guard
                .spawn(spawn)
                .await
                .map_err(|error| error.to_string())?;
            let no_pipes = "it has no pipes";
            Ok(Process {
                stdin: Box::new(child.stdin.ok_or(no_pipes)?),
                stdout: Box::new(child.stdout.ok_or(no_pipes)?),
                stderr: Box::new(child.stderr.ok_or(no_pipes)?),
                control: Arc::new(ToolProcess(child.tree)),
            })
        })
    }
}

struct ToolProcess(Tree);

impl Control for ToolProcess {
    fn kill(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.0.kill_tree().await;
        })
    }

    fn freeze(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.0.freeze().await;
        })
    }

    fn thaw(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.0.thaw().await;
        })
    }

    fn exited(&self) -> BoxFuture<'_, String> {
        Box::pin(async { describe(self.0.wait().await) })
    }
}

pub(crate) fn describe(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exit code {code}"),
        Exit::Signal(signal) => format!("signal {signal}"),
        Exit::Stopped => "the stop".into(),
    }
}
