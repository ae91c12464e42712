//! The observer server: a personal link lets someone watch a game day from their own browser.
//!
//! It is off until the facilitator turns it on. Links live in memory only, so they never reach the
//! record and do not outlast the process.

mod listener;
mod observed_run;
mod origin;
mod page;
mod routes;
mod scene;
#[cfg(test)]
mod tests;
mod tls;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::origin::Origin;
use self::scene::{Scene, get_observer_view};
use crate::audience::{self, Audience, Links, end_links, presence_file, serving};
pub use crate::audience::{ObserverLink, ObserverServer};
use crate::game_day::{self, DayInput};
use crate::{Engine, Error, Result, lock};

commands!(
    list_interfaces,
    serve_observers,
    stop_serving_observers,
    set_observer_link,
    get_observer_view
);

const REFRESH_EVERY: Duration = Duration::from_millis(300);
/// Long enough for each open page to learn that its link has ended.
const FAREWELL: Duration = Duration::from_millis(1500);

struct Server {
    audience: Arc<Audience>,
    origin: Origin,
    scene: watch::Sender<Result<Arc<Scene>>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Interface {
    pub name: String,
    pub address: IpAddr,
}

/// This machine's addresses that other machines could reach.
pub async fn list_interfaces(_: &Engine, (): ()) -> Result<Vec<Interface>> {
    let all = if_addrs::get_if_addrs().map_err(Error::setup)?;
    let shared = all
        .into_iter()
        .filter(|interface| !interface.is_loopback() && !interface.is_link_local());
    Ok(shared
        .map(|interface| Interface {
            address: interface.ip(),
            name: interface.name,
        })
        .collect())
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct ServeObservers {
    pub day: String,
    /// One of this machine's addresses. The default is loopback.
    pub address: Option<IpAddr>,
    /// The default is any free one.
    pub port: Option<u16>,
    /// Use TLS on loopback too. Beyond loopback there is no choice.
    pub tls: Option<bool>,
}

impl ServeObservers {
    fn address(&self) -> IpAddr {
        self.address
            .unwrap_or(Ipv4Addr::LOCALHOST.into())
            .to_canonical()
    }

    fn needs_tls(&self) -> bool {
        self.tls == Some(true) || !self.address().is_loopback()
    }
}

/// Turns the server on, with a new link for each observer. Any earlier links end.
pub async fn serve_observers(engine: &Engine, input: ServeObservers) -> Result<ObserverServer> {
    let day = game_day::load(engine, &input.day).await?;
    if day.is_over() || !day.trusted {
        return Err(Error::bad_input(
            "Only a game day of your own that is not over can be served.",
        ));
    }
    if input.address().is_unspecified() {
        return Err(Error::bad_input(
            "Pick one of this machine's addresses, not all of them.",
        ));
    }
    let wanted = SocketAddr::new(input.address(), input.port.unwrap_or(0));
    let unusable =
        |error| Error::setup(format!("Cannot listen for observers on {wanted}: {error}"));
    let socket = TcpListener::bind(wanted).await.map_err(unusable)?;
    let tls = input
        .needs_tls()
        .then(|| tls::self_signed(wanted.ip()))
        .transpose()?;

    let mut links = Links::default();
    day.plan
        .observers
        .iter()
        .for_each(|observer| links.issue(&observer.name));
    let origin = Origin {
        address: socket.local_addr().map_err(unusable)?,
        tls: tls.is_some(),
    };
    let audience = Arc::new(Audience {
        day: day.id.clone(),
        server: ObserverServer {
            url: origin.url(),
            fingerprint: tls.as_ref().map(|tls| tls.fingerprint.clone()),
        },
        links: Mutex::new(links),
        ended: CancellationToken::new(),
        closed: CancellationToken::new(),
    });
    let server = Arc::new(Server {
        audience: audience.clone(),
        origin,
        scene: watch::Sender::new(Ok(Arc::new(Scene::read(engine, day).await?))),
    });
    audience::replace(engine, audience.clone());
    let router = routes::router(engine.clone(), server.clone());
    tokio::spawn(listener::serve(
        socket,
        tls.map(|tls| tls.acceptor),
        router,
        audience.closed.clone(),
    ));
    tokio::spawn(follow(engine.clone(), server.clone()));
    Ok(audience.server.clone())
}

/// Reads the day once for all observers, until it ends here or in another process.
async fn follow(engine: Engine, server: Arc<Server>) {
    let audience = &server.audience;
    while audience
        .ended
        .run_until_cancelled(tokio::time::sleep(REFRESH_EVERY))
        .await
        .is_some()
    {
        let watching = lock(&audience.links).watching(Instant::now());
        presence_file::write(&engine, &audience.day, &watching);
        let scene = match game_day::load(&engine, &audience.day).await {
            Ok(day) if day.is_over() => break,
            Ok(day) => {
                lock(&audience.links).keep_only(|name| day.plan.watcher(name).is_some());
                Scene::read(&engine, day).await.map(Arc::new)
            }
            Err(error) => Err(error),
        };
        let _ = server.scene.send_replace(scene);
    }
    audience.end();
    presence_file::write(&engine, &audience.day, &[]);
    tokio::time::sleep(FAREWELL).await;
    audience.closed.cancel();
}

/// Ends every link.
pub async fn stop_serving_observers(engine: &Engine, input: DayInput) -> Result<()> {
    end_links(engine, &input.day);
    Ok(())
}

pub async fn until_closed(engine: &Engine, day: &str) {
    if let Some(audience) = serving(engine, day) {
        audience.closed.cancelled().await;
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SetObserverLink {
    pub day: String,
    pub name: String,
    /// True for a new link, false for none. The old one ends either way.
    pub issue: bool,
}

pub async fn set_observer_link(engine: &Engine, input: SetObserverLink) -> Result<()> {
    let off = || Error::bad_input("The observer server is off. Turn it on first.");
    let audience = serving(engine, &input.day).ok_or_else(off)?;
    lock(&audience.links).keep_only(|name| name != input.name);
    if input.issue {
        let day = game_day::load(engine, &input.day).await?;
        day.check_observer(&input.name).map_err(Error::bad_input)?;
        lock(&audience.links).issue(&input.name);
    }
    Ok(())
}
