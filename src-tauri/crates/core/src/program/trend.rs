//! The program's figures, week by week.

use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::figures::{Row, days_to_verify};
use super::{WEEKS, first_week};
use crate::clock::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct WeekFigures {
    pub monday: NaiveDate,
    /// Drills run on time, and deadlines that passed without a run.
    pub kept: u32,
    pub missed: u32,
    /// Findings that were first seen, and those whose fix was verified and still stands.
    pub opened: u32,
    pub verified: u32,
    /// The median over those that were verified.
    pub days_to_verify: Option<f64>,
}

/// The last 12 weeks, earliest first.
pub(super) fn trend(rows: &[Row], today: NaiveDate) -> Vec<WeekFigures> {
    let standings = rows.iter().filter_map(|(_, standing)| *standing);
    let deadlines = standings.flat_map(|standing| &standing.schedule.deadlines);
    let findings = rows
        .iter()
        .flat_map(|(member, _)| member.findings.iter().copied());
    let week = |index| {
        let monday = first_week(today) + Days::new(7 * index);
        let days = monday..monday + Days::new(7);
        let is_in_week = |at: Timestamp| days.contains(&at.date_naive());
        let due = deadlines
            .clone()
            .filter(|deadline| days.contains(&deadline.day));
        let verified = findings
            .clone()
            .filter(|finding| finding.verified.is_some_and(is_in_week));
        WeekFigures {
            monday,
            kept: due.clone().filter(|deadline| deadline.kept).count() as u32,
            missed: due.filter(|deadline| !deadline.kept).count() as u32,
            opened: findings
                .clone()
                .filter(|finding| is_in_week(finding.opened))
                .count() as u32,
            verified: verified.clone().count() as u32,
            days_to_verify: days_to_verify(verified),
        }
    };
    (0..WEEKS).map(week).collect()
}
