//! The observers of the game day that is being served: their links, and who is watching.

mod links;
pub(crate) mod presence_file;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use drillbook_core::game_day::{GameDay, Presence};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub(crate) use self::links::Links;
pub use self::links::ObserverLink;
use crate::{Engine, lock};

/// One game day is served at a time.
#[derive(Default)]
pub(crate) struct Current(Mutex<Option<Arc<Audience>>>);

pub(crate) struct Audience {
    pub day: String,
    pub server: ObserverServer,
    pub links: Mutex<Links>,
    /// The links no longer work.
    pub ended: CancellationToken,
    /// The server no longer listens.
    pub closed: CancellationToken,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObserverServer {
    pub url: String,
    /// With TLS: the SHA-256 of its self-signed certificate, for observers to compare.
    pub fingerprint: Option<String>,
}

impl Audience {
    pub fn link_of(&self, name: &str) -> Option<ObserverLink> {
        let token = lock(&self.links).token_of(name)?;
        Some(ObserverLink::new(format!("{}/#{token}", self.server.url)))
    }

    pub fn end(&self) {
        *lock(&self.links) = Links::default();
        self.ended.cancel();
    }
}

pub(crate) fn serving(engine: &Engine, day: &str) -> Option<Arc<Audience>> {
    lock(&engine.0.session.audience.0)
        .clone()
        .filter(|audience| audience.day == day && !audience.ended.is_cancelled())
}

/// Ends the links of the day that was served until now.
pub(crate) fn replace(engine: &Engine, audience: Arc<Audience>) {
    if let Some(earlier) = lock(&engine.0.session.audience.0).replace(audience) {
        earlier.end();
    }
}

pub(crate) fn end_links(engine: &Engine, day: &str) {
    if let Some(audience) = serving(engine, day) {
        audience.end();
    }
}

/// How this observer is watching right now, if they are.
pub(crate) fn presence(engine: &Engine, day: &GameDay, name: &str) -> Option<Presence> {
    if day.is_in_room(name, engine.now()) {
        return Some(Presence::Room);
    }
    let watching = match serving(engine, &day.id) {
        Some(audience) => lock(&audience.links).watching(Instant::now()),
        None => presence_file::read(engine, &day.id)?,
    };
    (watching.iter().any(|watcher| watcher == name) && day.check_ins.contains_key(name))
        .then_some(Presence::Link)
}
