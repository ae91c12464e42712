//! Which dependencies have been drilled with which kinds of fault.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::roster::Member;
use crate::cadence::Cadence;
use crate::drill::{Drill, Fault, FaultFamily};
use crate::facts::{Checked, JudgedRun};
use crate::judge::Verdict;

/// How long a pass stays fresh for a drill with no cadence.
const FRESH_FOR: Days = Days::new(90);

/// Of several drills, the greatest speaks for the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CoverageState {
    /// It held, but longer ago than its cadence.
    Stale,
    /// Only of a sweep: it saw no harm here, but did not decide all that it planned.
    Incomplete,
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
    /// The same, from sweeps.
    pub swept: Vec<Option<CoverageCell>>,
    /// By name.
    pub tools: Vec<ToolCoverage>,
}

/// The faults that were aimed at one tool by its name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ToolCoverage {
    pub tool: String,
    pub cells: Vec<Option<CoverageCell>>,
    pub swept: Vec<Option<CoverageCell>>,
}

impl CoverageRow {
    /// The tool's row, which is added if it has none.
    pub fn tool(&mut self, name: &str) -> &mut ToolCoverage {
        let found = self
            .tools
            .binary_search_by(|row| row.tool.as_str().cmp(name));
        if let Err(place) = found {
            self.tools.insert(
                place,
                ToolCoverage {
                    tool: name.into(),
                    cells: never(),
                    swept: never(),
                },
            );
        }
        &mut self.tools[found.unwrap_or_else(|place| place)]
    }
}

fn never() -> Vec<Option<CoverageCell>> {
    vec![None; FaultFamily::ALL.len()]
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CoverageCell {
    pub state: CoverageState,
    pub run: String,
}

pub(super) fn coverage(members: &[Member], today: NaiveDate) -> Vec<CoverageRow> {
    let mut rows = BTreeMap::new();
    for member in members.iter().filter(|member| member.archived.is_none()) {
        let (drill, latest) = (member.drill, latest_runs(member));
        let cadence = drill
            .cadence
            .as_ref()
            .and_then(|text| text.parse::<Cadence>().ok());
        for dependency in drill.dependencies.keys() {
            let row = rows
                .entry((drill.agent.name(), dependency))
                .or_insert_with(|| CoverageRow {
                    agent: drill.agent.name().into(),
                    dependency: dependency.clone(),
                    cells: never(),
                    swept: never(),
                    tools: vec![],
                });
            for tool in named_tools(drill, dependency) {
                row.tool(tool);
            }
            add_swept(row, member, today);
            for (&(_, tool, family), run) in latest.iter().filter(|(cell, _)| cell.0 == dependency)
            {
                let cells = match tool {
                    Some(tool) => &mut row.tool(tool).cells,
                    None => &mut row.cells,
                };
                let (cell, state) = (
                    &mut cells[family as usize],
                    state(run, cadence.as_ref(), today),
                );
                if cell.as_ref().is_none_or(|cell| cell.state < state) {
                    *cell = Some(CoverageCell {
                        state,
                        run: run.id.clone(),
                    });
                }
            }
        }
    }
    rows.into_values().collect()
}

/// For each fault, the latest sweep that decided it speaks; shards decide different ones.
fn add_swept(row: &mut CoverageRow, member: &Member, today: NaiveDate) {
    let mut latest = BTreeMap::new();
    for run in &member.sweeps {
        let decided = run.swept.iter().flatten();
        for covered in decided.filter(|covered| covered.target.dependency == row.dependency) {
            let fault = (&covered.target, covered.inject, covered.at as u8);
            latest.insert(fault, (covered, run));
        }
    }
    for (covered, run) in latest.into_values() {
        let fault = Fault {
            at: Some(covered.at),
            ..Fault::new(covered.target.clone(), covered.inject)
        };
        let Some(family) = FaultFamily::of(&fault) else {
            continue;
        };
        let state = match run.ended.date_naive().checked_add_days(FRESH_FOR) {
            _ if covered.did_harm => CoverageState::Broke,
            _ if covered.is_partial => CoverageState::Incomplete,
            Some(last) if last < today => CoverageState::Stale,
            _ => CoverageState::Held,
        };
        let raise = |cells: &mut [Option<CoverageCell>]| {
            let cell = &mut cells[family as usize];
            if cell.as_ref().is_none_or(|cell| cell.state < state) {
                let run = run.id.clone();
                *cell = Some(CoverageCell { state, run });
            }
        };
        raise(&mut row.swept);
        if let Some(tool) = &covered.target.tool {
            raise(&mut row.tool(tool).swept);
        }
    }
}

/// The tools of the dependency that the drill declares, faults or checks.
fn named_tools<'a>(drill: &'a Drill, dependency: &'a str) -> impl Iterator<Item = &'a str> {
    let declared = &drill.dependencies[dependency];
    let faulted = drill
        .faults
        .iter()
        .filter(|fault| !fault.names_method())
        .map(|fault| &fault.target);
    let checked = drill
        .expectations()
        .iter()
        .flat_map(|expectation| expectation.targets())
        .map(|(_, target)| target);
    let targets = faulted
        .chain(checked)
        .filter(move |target| target.dependency == dependency);
    let tools = targets
        .filter_map(|target| target.tool.as_ref())
        .chain(declared.tools.keys())
        .chain(&declared.writes)
        .chain(&declared.reads);
    tools.map(String::as_str).filter(|tool| *tool != "*")
}

/// A dependency, one of its tools or none for the whole of it, and a family.
type Cell<'a> = (&'a str, Option<&'a str>, FaultFamily);

fn latest_runs<'a>(member: &Member<'a>) -> BTreeMap<Cell<'a>, &'a JudgedRun> {
    let mut latest = BTreeMap::new();
    let decided = |run: &&&JudgedRun| run.verdict.is_conclusive() || showed_harm(run);
    for &run in member.runs.iter().filter(decided) {
        for fault in run.fired_faults() {
            let Some(family) = FaultFamily::of(fault) else {
                continue;
            };
            let tool = fault
                .target
                .tool
                .as_deref()
                .filter(|_| !fault.names_method());
            for tool in [None, tool] {
                latest.insert((&*fault.target.dependency, tool, family), run);
            }
        }
    }
    latest
}

/// A stop does not undo the misses that came before it.
fn showed_harm(run: &JudgedRun) -> bool {
    let mut checks = run.trials.iter().flat_map(|trial| &trial.checks);
    run.verdict == Verdict::Broken
        || (run.verdict == Verdict::Aborted && checks.any(|check| *check == Checked::Missed))
}

fn state(run: &JudgedRun, cadence: Option<&Cadence>, today: NaiveDate) -> CoverageState {
    let day = run.ended.date_naive();
    let fresh_until = cadence.and_then(|cadence| cadence.deadlines(day).next());
    match fresh_until.or_else(|| day.checked_add_days(FRESH_FOR)) {
        _ if showed_harm(run) => CoverageState::Broke,
        Some(last) if last < today => CoverageState::Stale,
        _ => CoverageState::Held,
    }
}
