//! Which dependencies have been drilled with which kinds of fault.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::roster::Member;
use crate::cadence::Cadence;
use crate::drill::{Fault, FaultKind, Moment};
use crate::facts::Run;
use crate::judge::Verdict;

/// How long a pass stays fresh for a drill with no cadence.
const FRESH_FOR: Days = Days::new(90);

/// Kinds of fault, grouped by what the agent has to cope with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FaultFamily {
    Down,
    Error,
    Slow,
    LostReply,
    WrongData,
    RateLimit,
}

impl FaultFamily {
    pub const ALL: [Self; 6] = [
        Self::Down,
        Self::Error,
        Self::Slow,
        Self::LostReply,
        Self::WrongData,
        Self::RateLimit,
    ];

    /// `None` for a command of the user's own, which could do anything.
    pub fn of(fault: &Fault) -> Option<Self> {
        use FaultKind::*;
        let executed = fault.moment() != Moment::BeforeExecution;
        Some(match fault.inject {
            Kill | Drop | Hang | Error | ProtocolError if executed => Self::LostReply,
            Duplicate => Self::LostReply,
            Kill | Refuse | Drop | BlackHole | MissingTool => Self::Down,
            Error | ProtocolError | ExpiredCredentials | LostSession | ContextLength | Refusal => {
                Self::Error
            }
            Freeze | Hang | Delay | Drip => Self::Slow,
            RateLimit | Overload => Self::RateLimit,
            Empty | Truncate | Malformed | Oversized | Stale | SetField | RemoveField | Replace
            | ChangedSchema => Self::WrongData,
            Command => return None,
        })
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Down => "Down",
            Self::Error => "Error",
            Self::Slow => "Slow",
            Self::LostReply => "Lost reply",
            Self::WrongData => "Wrong data",
            Self::RateLimit => "Rate limit",
        }
    }
}

/// Of several drills, the greatest speaks for the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CoverageState {
    /// It held, but longer ago than its cadence.
    Stale,
    Held,
    Broke,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CoverageRow {
    pub agent: String,
    pub dependency: String,
    /// One for each family, in order; `None` if it has never been drilled.
    pub cells: Vec<Option<CoverageCell>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CoverageCell {
    pub state: CoverageState,
    pub run: String,
}

pub(super) fn coverage(members: &[Member], today: NaiveDate) -> Vec<CoverageRow> {
    let mut rows = BTreeMap::new();
    for member in members.iter().filter(|member| !member.archived) {
        let (drill, latest) = (member.drill, latest_runs(member));
        let cadence = drill
            .cadence
            .as_ref()
            .and_then(|text| text.parse::<Cadence>().ok());
        for dependency in drill.dependencies.keys() {
            let never = || vec![None; FaultFamily::ALL.len()];
            let cells = rows
                .entry((drill.agent.name(), dependency))
                .or_insert_with(never);
            for (cell, family) in cells.iter_mut().zip(FaultFamily::ALL) {
                let Some(run) = latest.get(&(dependency.as_str(), family)) else {
                    continue;
                };
                let state = state(run, cadence.as_ref(), today);
                if cell
                    .as_ref()
                    .is_none_or(|cell: &CoverageCell| cell.state < state)
                {
                    *cell = Some(CoverageCell {
                        state,
                        run: run.id.clone(),
                    });
                }
            }
        }
    }
    let row = |((agent, dependency), cells): ((&str, &String), _)| CoverageRow {
        agent: agent.into(),
        dependency: dependency.clone(),
        cells,
    };
    rows.into_iter().map(row).collect()
}

fn latest_runs<'a>(member: &Member<'a>) -> BTreeMap<(&'a str, FaultFamily), &'a Run> {
    let conclusive = member.runs.iter().filter(|run| run.verdict.is_conclusive());
    let drilled = conclusive.flat_map(|&run| {
        let cell = |fault: &'a Fault| Some((&*fault.target.dependency, FaultFamily::of(fault)?));
        run.fired_faults()
            .filter_map(cell)
            .map(move |cell| (cell, run))
    });
    drilled.collect()
}

fn state(run: &Run, cadence: Option<&Cadence>, today: NaiveDate) -> CoverageState {
    let day = run.ended.date_naive();
    let fresh_until = cadence.and_then(|it| it.deadlines(day).next());
    match fresh_until.or_else(|| day.checked_add_days(FRESH_FOR)) {
        _ if run.verdict == Verdict::Broken => CoverageState::Broke,
        Some(last) if last < today => CoverageState::Stale,
        _ => CoverageState::Held,
    }
}
