//! Observers' personal links: who holds each, how fast it may be used, and when it last was.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use drillbook_core::digest::digest;
use drillbook_core::limits::{OBSERVER_READS, OBSERVER_WRITES};
use qrcode::{Color, QrCode};
use serde::Serialize;

use crate::random_id;

const TOKEN_BYTES: usize = 20;
/// A page asks again as soon as it is answered, which is at least once a second.
const LOST_AFTER: Duration = Duration::from_secs(5);
const RATE_WINDOW: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObserverLink {
    pub url: String,
    /// Its QR code, row by row, with `#` for a dark module.
    pub qr: Vec<String>,
}

impl ObserverLink {
    pub(super) fn new(url: String) -> Self {
        let module = |color: &Color| color.select('#', ' ');
        let qr = QrCode::new(&url).map(|code| {
            let rows = code.to_colors();
            rows.chunks(code.width())
                .map(|row| row.iter().map(module).collect())
                .collect()
        });
        Self {
            qr: qr.unwrap_or_default(),
            url,
        }
    }
}

/// Keyed by each token's digest, so that the time of a look-up says nothing about any token.
#[derive(Default)]
pub(crate) struct Links(HashMap<String, IssuedLink>);

pub(crate) struct IssuedLink {
    pub name: String,
    token: String,
    pub last_watched: Option<Instant>,
    pub reads: Allowance,
    pub writes: Allowance,
}

impl Links {
    pub fn issue(&mut self, name: &str) {
        self.keep_only(|holder| holder != name);
        let link = IssuedLink {
            name: name.into(),
            token: random_id(TOKEN_BYTES),
            last_watched: None,
            reads: Allowance::of(OBSERVER_READS),
            writes: Allowance::of(OBSERVER_WRITES),
        };
        self.0.insert(digest(&link.token), link);
    }

    pub fn keep_only(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|_, link| keep(&link.name));
    }

    pub fn find(&mut self, token: &str) -> Option<&mut IssuedLink> {
        self.0.get_mut(&digest(&token))
    }

    pub fn token_of(&self, name: &str) -> Option<String> {
        self.0
            .values()
            .find(|link| link.name == name)
            .map(|link| link.token.clone())
    }

    pub fn watching(&self, now: Instant) -> Vec<String> {
        let heard = |link: &&IssuedLink| link.last_watched.is_some_and(|at| now - at < LOST_AFTER);
        self.0
            .values()
            .filter(heard)
            .map(|link| link.name.clone())
            .collect()
    }
}

/// So many requests in each `RATE_WINDOW`.
pub(crate) struct Allowance {
    most: u32,
    used: u32,
    since: Instant,
}

impl Allowance {
    fn of(most: u32) -> Self {
        Self {
            most,
            used: 0,
            since: Instant::now(),
        }
    }

    pub fn take(&mut self, now: Instant) -> bool {
        if now - self.since >= RATE_WINDOW {
            (self.used, self.since) = (0, now);
        }
        self.used = self.used.saturating_add(1);
        self.used <= self.most
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_runs_out_and_comes_back() {
        let mut allowance = Allowance::of(2);
        let start = allowance.since;
        assert_eq!(
            [start; 3].map(|now| allowance.take(now)),
            [true, true, false]
        );
        assert!(allowance.take(start + RATE_WINDOW));
    }

    #[test]
    fn a_quiet_page_is_lost() {
        let (mut links, now) = (Links::default(), Instant::now());
        links.issue("on-call");
        assert!(links.watching(now).is_empty());
        let token = links.token_of("on-call").unwrap();
        links.find(&token).unwrap().last_watched = Some(now);
        assert_eq!(links.watching(now + Duration::from_secs(1)), ["on-call"]);
        assert!(links.watching(now + LOST_AFTER).is_empty());
    }
}
