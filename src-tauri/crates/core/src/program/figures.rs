//! The program in numbers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::roster::Member;
use super::trend::trend;
use super::{CadenceState, DrillStanding, WeekFigures};
use crate::clock::Timestamp;
use crate::finding::{Finding, FindingState, Severity};
use crate::game_day::GameDay;

const AGE_BANDS: [(&str, i64, Option<i64>); 4] = [
    ("Up to 7 days", 0, Some(7)),
    ("8 to 30 days", 8, Some(30)),
    ("31 to 90 days", 31, Some(90)),
    ("Over 90 days", 91, None),
];

/// For the whole program, one team or one agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Figures {
    pub drills: u32,
    /// Drills that have a cadence, and those of them that are on it or overdue.
    pub scheduled: u32,
    pub on_cadence: u32,
    pub overdue_drills: u32,
    /// In the last 12 weeks.
    pub kept: u32,
    pub missed: u32,
    pub observed_runs: u32,
    pub unattended_runs: u32,
    /// Findings in each state.
    pub open: u32,
    pub fixed: u32,
    pub verified: u32,
    pub accepted: u32,
    pub retired: u32,
    /// Open and fixed findings together.
    pub unresolved: u32,
    /// Of those: high or critical, past their due date, and the oldest.
    pub severe: u32,
    pub overdue_findings: u32,
    pub oldest_days: Option<i64>,
    /// The median over verified findings, from the failure (or its regression) to the proof.
    pub days_to_verify: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GroupFigures {
    /// Empty for the drills that name no owner.
    pub name: String,
    pub figures: Figures,
    pub trend: Vec<WeekFigures>,
}

/// Open and fixed findings of a certain age.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AgeBand {
    pub label: String,
    pub min_days: i64,
    pub max_days: Option<i64>,
    pub findings: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DaySurprises {
    pub game_day: String,
    pub title: String,
    pub at: Timestamp,
    pub runs: u32,
    pub surprises: u32,
}

pub(super) type Row<'a> = (&'a Member<'a>, Option<&'a DrillStanding>);

impl Figures {
    pub(super) fn of(rows: &[Row], now: Timestamp) -> Self {
        let mut sum = Self::default();
        for schedule in rows
            .iter()
            .filter_map(|(_, standing)| standing.map(|standing| &standing.schedule))
        {
            sum.drills += 1;
            sum.scheduled += u32::from(schedule.state != CadenceState::Unscheduled);
            sum.on_cadence += u32::from(schedule.state == CadenceState::OnCadence);
            sum.overdue_drills += u32::from(schedule.state == CadenceState::Overdue);
            sum.kept += schedule.kept;
            sum.missed += schedule.missed;
            sum.observed_runs += schedule.observed_runs;
            sum.unattended_runs += schedule.unattended_runs;
        }
        let findings = rows.iter().flat_map(|(member, _)| &member.findings);
        for finding in findings.clone() {
            *match finding.state {
                FindingState::Open => &mut sum.open,
                FindingState::Fixed => &mut sum.fixed,
                FindingState::Verified => &mut sum.verified,
                FindingState::Accepted => &mut sum.accepted,
                FindingState::Retired => &mut sum.retired,
            } += 1;
            if finding.state.needs_work() {
                sum.unresolved += 1;
                sum.severe += u32::from(finding.severity <= Severity::High);
                sum.overdue_findings += u32::from(finding.overdue);
                sum.oldest_days = sum.oldest_days.max(Some(finding.age_days(now)));
            }
        }
        sum.days_to_verify = days_to_verify(findings.copied());
        sum
    }
}

/// The median over those that are verified.
pub(super) fn days_to_verify<'a>(findings: impl Iterator<Item = &'a Finding>) -> Option<f64> {
    let took =
        findings.filter_map(|finding| Some((finding.verified? - finding.since()).num_seconds()));
    median(took.collect()).map(|seconds| seconds / 86_400.0)
}

fn median(mut values: Vec<i64>) -> Option<f64> {
    values.sort_unstable();
    let (upper, lower) = (
        values.get(values.len() / 2)?,
        values[(values.len() - 1) / 2],
    );
    Some((upper + lower) as f64 / 2.0)
}

pub(super) fn grouped<'a>(
    rows: &[Row<'a>],
    name: impl Fn(&Member<'a>) -> &'a str,
    now: Timestamp,
) -> Vec<GroupFigures> {
    let mut groups: BTreeMap<_, Vec<Row>> = BTreeMap::new();
    rows.iter()
        .for_each(|row| groups.entry(name(row.0)).or_default().push(*row));
    let group = |(name, rows): (&str, Vec<Row>)| GroupFigures {
        name: name.into(),
        figures: Figures::of(&rows, now),
        trend: trend(&rows, now.date_naive()),
    };
    groups.into_iter().map(group).collect()
}

pub(super) fn by_age(members: &[Member], now: Timestamp) -> Vec<AgeBand> {
    let findings = members.iter().flat_map(|member| &member.findings);
    let waiting = findings.filter(|finding| finding.state.needs_work());
    let ages: Vec<_> = waiting
        .map(|finding: &&Finding| finding.age_days(now))
        .collect();
    let band = |(label, min_days, max_days): (&str, i64, Option<i64>)| {
        let range = min_days..=max_days.unwrap_or(i64::MAX);
        let findings = ages.iter().filter(|age| range.contains(age)).count() as u32;
        AgeBand {
            label: label.into(),
            min_days,
            max_days,
            findings,
        }
    };
    AGE_BANDS.map(band).into()
}

/// Oldest first.
pub(super) fn surprises_per_day(members: &[Member], days: &[GameDay]) -> Vec<DaySurprises> {
    let titles: BTreeMap<_, _> = days.iter().map(|day| (&day.id, &day.plan.title)).collect();
    let mut found = BTreeMap::new();
    for run in members.iter().flat_map(|member| &member.runs) {
        let Some(id) = &run.game_day else { continue };
        let day = found.entry(id).or_insert_with(|| DaySurprises {
            game_day: id.clone(),
            title: titles
                .get(id)
                .map_or("Game day", |title| title.as_str())
                .into(),
            at: run.started,
            runs: 0,
            surprises: 0,
        });
        day.at = day.at.min(run.started);
        day.runs += 1;
        day.surprises += run.unwelcome;
    }
    let mut days: Vec<_> = found.into_values().collect();
    days.sort_by_key(|day| day.at);
    days
}
