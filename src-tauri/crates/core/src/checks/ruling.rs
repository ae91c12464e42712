//! What a check makes of one trial, and whether that rests on what was seen or on what was not.

use crate::judge::{Blind, CheckResult, Outcome, Progress, Tally};

pub(crate) struct Ruling {
    ground: Ground,
    happened: String,
    calls: Vec<u64>,
    unsourced: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Breach,
    Lacking,
    Shown,
    Unbroken,
    Unmet,
    Open,
    Awaited,
}

/// Only a miss may quote traffic, since only a miss is reworded to keep secrets out of the record.
impl Ruling {
    /// Missed, by something that was seen.
    pub fn breach(happened: impl Into<String>) -> Self {
        Self::new(Ground::Breach, happened)
    }

    /// Missed, because something was not seen.
    pub fn lacking(happened: impl Into<String>) -> Self {
        Self::new(Ground::Lacking, happened)
    }

    /// Met, by something that was seen and that nothing else could undo.
    pub fn shown(happened: impl Into<String>) -> Self {
        Self::new(Ground::Shown, happened)
    }

    /// Nothing seen has broken it, which meets it once the trial has run to its end.
    pub fn unbroken(happened: impl Into<String>) -> Self {
        Self::new(Ground::Unbroken, happened)
    }

    /// As [`Self::open`], where `happened` tells of the calls so far.
    pub fn unmet(happened: impl Into<String>) -> Self {
        Self::new(Ground::Unmet, happened)
    }

    /// Not decided: for now if the trial is going, else for good.
    pub fn open(happened: impl Into<String>) -> Self {
        Self::new(Ground::Open, happened)
    }

    /// Evidence from outside the traffic will decide it.
    pub fn awaited(happened: impl Into<String>) -> Self {
        Self::new(Ground::Awaited, happened)
    }

    /// As [`Self::awaited`], from a source that is asked only after a whole trial.
    pub fn after_the_trial(progress: Progress) -> Self {
        match progress {
            Progress::CutShort => Self::open("The trial was cut short"),
            Progress::Going | Progress::Over => Self::awaited("Checked after the trial"),
        }
    }

    fn new(ground: Ground, happened: impl Into<String>) -> Self {
        Self {
            ground,
            happened: happened.into(),
            calls: vec![],
            unsourced: vec![],
        }
    }

    pub fn by(self, calls: &Tally) -> Self {
        Self {
            calls: calls.calls.clone(),
            ..self
        }
    }

    pub fn unsourced(self, unsourced: Vec<String>) -> Self {
        Self { unsourced, ..self }
    }

    /// Whether something unseen could overturn it.
    pub fn rests_on_absence(&self) -> bool {
        matches!(
            self.ground,
            Ground::Lacking | Ground::Unbroken | Ground::Awaited
        )
    }

    pub fn is_awaited(&self) -> bool {
        self.ground == Ground::Awaited
    }

    pub fn blinded(blind: &Blind) -> Self {
        Self {
            calls: blind.call.into_iter().collect(),
            ..Self::open(blind.message())
        }
    }

    pub fn result(self, progress: Progress) -> CheckResult {
        let outcome = match (self.ground, progress) {
            (Ground::Breach | Ground::Lacking, _) => Outcome::Missed,
            (Ground::Shown, _) | (Ground::Unbroken, Progress::Over) => Outcome::Met,
            (Ground::Awaited, _) | (_, Progress::Going) => Outcome::Waiting,
            (Ground::Unbroken | Ground::Unmet | Ground::Open, _) => Outcome::Undecided,
        };
        let Self {
            ground,
            mut happened,
            calls,
            unsourced,
        } = self;
        // If Drillbook itself was killed, the last calls may be missing.
        if progress == Progress::CutShort && matches!(ground, Ground::Unbroken | Ground::Unmet) {
            happened += ", as far as the record goes";
        }
        CheckResult {
            outcome,
            happened,
            calls,
            unsourced,
        }
    }
}

/// The first thing that broke a check, and the calls that did.
#[derive(Clone, Default)]
pub(super) struct Breach {
    pub what: Option<String>,
    pub calls: Tally,
}

impl Breach {
    pub fn add(&mut self, call: u64, what: impl FnOnce() -> String) {
        self.what.get_or_insert_with(what);
        self.calls.add(call);
    }

    pub fn ruling(&self) -> Option<Ruling> {
        Some(Ruling::breach(self.what.as_ref()?).by(&self.calls))
    }
}

/// `240ms` or `1.3s`.
pub(super) fn time(millis: f64) -> String {
    match millis.max(0.0) {
        millis if millis < 1000.0 => format!("{millis:.0}ms"),
        millis => format!("{:.1}s", millis / 1000.0),
    }
}

pub(super) fn millis(span: crate::drill::Span) -> f64 {
    span.millis() as f64
}
