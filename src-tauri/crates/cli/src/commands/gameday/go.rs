//! The two commands that last: the run, and the observer server beside it.

use std::net::IpAddr;

use clap::Args;
use drillbook_core::game_day::DayStage;
use drillbook_engine::checklist::BeginChecklist;
use drillbook_engine::game_day::load;
use drillbook_engine::game_day::plan::checklist_of;
use drillbook_engine::observers::{ServeObservers, serve_observers, until_closed};
use drillbook_engine::{Engine, Error, Result};
use serde_json::json;

use super::view;
use crate::commands::run::conclude;
use crate::console::Console;
use crate::exit::Exit;
use crate::page::Tone;
use crate::signals::stop_on_signal;
use crate::watch;

pub async fn go(console: &Console, engine: &Engine, id: String) -> Result<Exit> {
    let day = load(engine, &id).await?;
    let next = day
        .current()
        .filter(|_| day.trusted && day.stage() == DayStage::Checklist);
    let not_now = || Error::bad_input(format!("Not now. {}", day.stage().sentence()));
    let (_, item, _) = next.ok_or_else(not_now)?;
    stop_on_signal(engine)?;
    let input = BeginChecklist {
        game_day: Some(id),
        ..checklist_of(item)
    };
    let run = watch::drill(console, engine, input, &[]).await?;
    conclude(console, engine, run).await
}

/// Give each observer a personal link, and serve them until the day ends
#[derive(Args)]
#[command(after_help = "\
Run it in a terminal of its own. Ending it revokes every link.

Examples:
  drillbook gameday serve DAY
  drillbook gameday serve DAY --address 192.168.1.20")]
pub struct Serve {
    /// The game day, as `drillbook gameday list` shows it
    day: String,
    /// One of this machine's addresses; beyond loopback the server uses TLS [default: 127.0.0.1]
    #[arg(long)]
    address: Option<IpAddr>,
    /// The port to listen on [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Use TLS on loopback too
    #[arg(long)]
    tls: bool,
}

impl Serve {
    pub async fn run(self, console: &Console, engine: &Engine) -> Result<Exit> {
        let Self {
            day,
            address,
            port,
            tls,
        } = self;
        let serving = ServeObservers {
            day: day.clone(),
            address,
            port,
            tls: Some(tls),
        };
        let server = serve_observers(engine, serving).await?;
        let observers = view(engine, &day).await?.observers;
        let links: Vec<_> = observers
            .into_iter()
            .filter_map(|observer| Some((observer.name, observer.link?.url)))
            .collect();
        let listed: Vec<_> = links
            .iter()
            .map(|(name, url)| json!({"name": name, "url": url}))
            .collect();
        let value = json!({"url": server.url, "fingerprint": server.fingerprint, "links": listed});
        console.print(&value, |page| {
            page.table(
                &["Observer", "Link"],
                links
                    .iter()
                    .map(|(name, url)| vec![name.into(), url.into()]),
            );
            if let Some(fingerprint) = &server.fingerprint {
                page.heading("The certificate is self-signed. Its SHA-256 fingerprint:")
                    .line(fingerprint);
            }
            page.line(
                Tone::Faint.of("Serving until the game day ends. Ctrl-C revokes every link."),
            );
        });
        until_closed(engine, &day).await;
        Ok(Exit::Done)
    }
}
