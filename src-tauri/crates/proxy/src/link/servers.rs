//! The server processes that the proxy starts for a dependency.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use super::Link;
use crate::{Control, Process, SetupError, lock};

const TIME_TO_LISTEN: Duration = Duration::from_secs(60);
/// MCP clients give a server about this long to exit once its input is closed.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);
const LOG_TAIL_BYTES: usize = 2048;

type Stdin = Box<dyn AsyncWrite + Send + Unpin>;
type Stdout = Box<dyn AsyncRead + Send + Unpin>;

#[derive(Default)]
pub struct Servers {
    running: Mutex<Vec<Arc<Server>>>,
    /// The server that listens. Its input stays open, since some take its end as a signal.
    listening: tokio::sync::Mutex<Option<(Arc<Server>, Stdin)>>,
}

pub struct Server {
    control: Arc<dyn Control>,
    log_tail: Mutex<Vec<u8>>,
    log_readers: TaskTracker,
    /// The agent's session with it has ended.
    is_orphan: AtomicBool,
}

impl Servers {
    fn all(&self) -> Vec<Arc<Server>> {
        lock(&self.running).clone()
    }

    /// Connects to the server that listens inside a fence.
    pub async fn dial_inside(&self, addresses: &[SocketAddr]) -> Result<TcpStream, String> {
        let server = self.all().pop().ok_or("it is not running")?;
        let address = addresses.iter().find(|address| address.is_ipv4());
        let address = address.ok_or("a fenced server must listen on IPv4")?;
        let socket = server.control.socket_inside().await;
        let socket = TcpSocket::from_std_stream(socket.map_err(|error| error.to_string())?);
        let connected = socket.connect(*address).await;
        connected.map_err(|error| error.to_string())
    }

    pub async fn kill_all(&self) {
        join_all(self.all().iter().map(|server| self.kill(server))).await;
    }

    pub async fn freeze_all(&self) {
        join_all(self.all().iter().map(|server| server.control.freeze())).await;
    }

    pub async fn thaw_all(&self) {
        join_all(self.all().iter().map(|server| server.control.thaw())).await;
    }

    async fn kill(&self, server: &Arc<Server>) {
        server.control.kill().await;
        lock(&self.running).retain(|other| !Arc::ptr_eq(other, server));
    }

    /// Lets a server whose input is closed exit, and kills it if it does not.
    pub async fn retire(&self, server: &Arc<Server>) {
        timeout(TIME_TO_EXIT, server.control.exited()).await.ok();
        self.kill(server).await;
    }

    /// Keeps the servers of a finished pass from writing after the next `reset`.
    pub async fn end_orphans(&self) {
        let servers = self.all();
        let orphans = servers
            .iter()
            .filter(|server| server.is_orphan.load(Ordering::Relaxed));
        join_all(orphans.map(|server| self.retire(server))).await;
    }
}

impl Server {
    pub fn orphan(&self) {
        self.is_orphan.store(true, Ordering::Relaxed);
    }

    /// How it ended, and its last output.
    pub async fn last_words(&self) -> String {
        let ending = timeout(TIME_TO_EXIT, self.control.exited()).await;
        self.log_readers.close();
        timeout(Duration::from_millis(200), self.log_readers.wait())
            .await
            .ok();
        let ending = ending.unwrap_or_else(|_| "it closed its output".into());
        let log = lock(&self.log_tail).clone();
        // A line that lost its start may hold the rest of a secret, which nothing would recognise.
        let is_cut = log.len() == LOG_TAIL_BYTES;
        let log = String::from_utf8_lossy(&log);
        match log
            .trim_start_matches(|letter| is_cut && letter != '\n')
            .trim()
        {
            "" if is_cut => format!("({ending}), and printed a line too long to quote"),
            "" => format!("({ending}), and printed nothing"),
            log => format!("({ending}). Its last output:\n{log}"),
        }
    }

    fn keep_log(self: &Arc<Self>, link: &Link, mut log: Stdout) {
        let server = self.clone();
        link.run.spawn(self.log_readers.track_future(async move {
            let mut buffer = vec![0; LOG_TAIL_BYTES];
            while let Ok(length @ 1..) = log.read(&mut buffer).await {
                let mut tail = lock(&server.log_tail);
                tail.extend(&buffer[..length]);
                let excess = tail.len().saturating_sub(LOG_TAIL_BYTES);
                tail.drain(..excess);
            }
        }));
    }
}

impl Link {
    pub async fn launch(&self) -> Result<(Arc<Server>, Stdin, Stdout), SetupError> {
        let name = &self.name;
        let failed =
            |cause: String| SetupError::Launch(format!("`{name}` could not be started: {cause}"));
        let (launcher, env) = (&self.run.launcher, &self.dependency.env);
        let launched = match &self.dependency.command {
            _ if self.stand_in.is_some() => Ok(crate::stand_in::echo_process()),
            Some(command) => launcher.launch(name, command, env).await,
            None => Err("it has no `command`".into()),
        };
        let Process {
            stdin,
            stdout,
            stderr,
            control,
        } = launched.map_err(failed)?;
        let server = Arc::new(Server {
            control,
            log_tail: Mutex::default(),
            log_readers: TaskTracker::new(),
            is_orphan: AtomicBool::new(false),
        });
        server.keep_log(self, stderr);
        lock(&self.servers.running).push(server.clone());
        Ok((server, stdin, stdout))
    }

    /// Starts a server that listens, unless it is running, and waits until it does listen.
    pub async fn bring_up(&self) -> Result<(), SetupError> {
        let (Some(upstream), Some(_), None) =
            (&self.upstream, &self.dependency.command, &self.stand_in)
        else {
            return Ok(());
        };
        let (name, address) = (&self.name, &upstream.authority);
        let mut listening = self.servers.listening.lock().await;
        if let Some((server, _)) = &*listening {
            let was_killed = !self
                .servers
                .all()
                .iter()
                .any(|other| Arc::ptr_eq(other, server));
            if !was_killed && server.control.exited().now_or_never().is_none() {
                return Ok(());
            }
            self.servers.kill(server).await;
        }
        if upstream.accepts(self).await? {
            return Err(SetupError::BusyPort(format!(
                "`{name}` is to listen on {address}, but that port is busy; \
                 end what is using it, or write `${{port}}` for a free one"
            )));
        }
        let (server, stdin, stdout) = self.launch().await?;
        server.keep_log(self, stdout);
        let accepting = timeout(TIME_TO_LISTEN, async {
            while !upstream.accepts(self).await? {
                sleep(Duration::from_millis(20)).await;
            }
            Ok(())
        });
        let outcome = tokio::select! {
            outcome = accepting => outcome.unwrap_or_else(|_| Err(SetupError::Launch(format!(
                "`{name}` did not listen on {address} within {} s; check its port",
                TIME_TO_LISTEN.as_secs()
            )))),
            _ = server.control.exited() => Err(SetupError::Launch(format!(
                "`{name}` ended before it listened on {address} {}",
                server.last_words().await
            ))),
        };
        match outcome {
            Ok(()) => *listening = Some((server, stdin)),
            Err(_) => self.servers.kill(&server).await,
        }
        outcome
    }
}
