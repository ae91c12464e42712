//! What someone should act on, and the agenda that follows from it.

use serde::Serialize;

use super::figures::Row;
use super::{CadenceState, Schedule};
use crate::clock::Timestamp;
use crate::facts::JudgedRun;
use crate::finding::{Finding, FindingState};
use crate::words::count;

/// How close its expiry must be for an accepted risk to need a fresh decision.
const EXPIRY_NOTICE_DAYS: i64 = 7;

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum AttentionKind {
    DrillOverdue,
    FindingOverdue,
    Regression,
    RedrillDue,
    FindingOpen,
    RiskExpiring,
    CadenceNotMet,
}

impl AttentionKind {
    /// What makes `status --check` fail.
    pub fn is_overdue(self) -> bool {
        matches!(self, Self::DrillOverdue | Self::FindingOverdue)
    }
}

/// One kind of trouble with one drill.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Attention {
    pub kind: AttentionKind,
    pub drill: String,
    pub title: String,
    pub team: Option<String>,
    pub sentence: String,
    /// How long it has waited.
    pub days: i64,
    /// The findings behind it.
    pub findings: Vec<String>,
    /// The title of each.
    pub finding_titles: Vec<String>,
    pub path: Option<String>,
}

pub(super) fn attention(rows: &[Row], now: Timestamp) -> Vec<Attention> {
    let mut all = vec![];
    for (member, standing) in rows {
        let mut add = |kind, days, sentence, findings: Vec<&Finding>| {
            all.push(Attention {
                kind,
                drill: member.drill.id.clone(),
                title: member.drill.title().into(),
                team: member.drill.owner.clone(),
                sentence,
                days,
                findings: findings.iter().map(|finding| finding.id.clone()).collect(),
                finding_titles: findings
                    .iter()
                    .map(|finding| finding.title.clone())
                    .collect(),
                path: member.path.map(Into::into),
            });
        };
        if let Some((kind, days, sentence)) =
            standing.and_then(|standing| about_cadence(&standing.schedule, &member.runs))
        {
            add(kind, days, sentence, vec![]);
        }
        let mut waiting: Vec<_> = member
            .findings
            .iter()
            .filter_map(|finding| Some((about_finding(finding, now)?, *finding)))
            .collect();
        waiting.sort_by_key(|((kind, days), _)| (*kind, -days));
        for same in waiting.chunk_by(|one, other| one.0.0 == other.0.0) {
            let (kind, days) = same[0].0;
            let findings = same.iter().map(|(_, finding)| *finding).collect();
            add(kind, days, about_findings(kind, same.len(), days), findings);
        }
    }
    all.sort_by_key(|item| (item.kind, -item.days));
    all
}

fn about_cadence(schedule: &Schedule, runs: &[&JudgedRun]) -> Option<(AttentionKind, i64, String)> {
    let left = schedule.days_left?;
    let unwatched = match runs.iter().rfind(|run| run.verdict.is_conclusive()) {
        Some(last) if !last.observed() && !schedule.unattended => {
            "; its last run had no checked-in observer"
        }
        _ => "",
    };
    match schedule.state {
        CadenceState::Overdue => {
            let sentence = format!("The drill is {} overdue{unwatched}", count(-left, "day"));
            Some((AttentionKind::DrillOverdue, -left, sentence))
        }
        CadenceState::NotYetMet => {
            let sentence = format!("Its first run is due by {}{unwatched}", schedule.due?);
            Some((AttentionKind::CadenceNotMet, -left, sentence))
        }
        CadenceState::OnCadence | CadenceState::Unscheduled => None,
    }
}

fn about_finding(finding: &Finding, now: Timestamp) -> Option<(AttentionKind, i64)> {
    let since = |day: chrono::NaiveDate| (now.date_naive() - day).num_days();
    Some(match finding.state {
        _ if finding.overdue => (AttentionKind::FindingOverdue, since(finding.due)),
        FindingState::Fixed => (
            AttentionKind::RedrillDue,
            since(finding.fix.as_ref()?.at.date_naive()),
        ),
        FindingState::Open if finding.regressed.is_some() => {
            (AttentionKind::Regression, finding.age_days(now))
        }
        FindingState::Open => (AttentionKind::FindingOpen, finding.age_days(now)),
        FindingState::Accepted => {
            let days =
                Some(since(finding.accepted_until?)).filter(|days| -days <= EXPIRY_NOTICE_DAYS);
            (AttentionKind::RiskExpiring, days?)
        }
        FindingState::Verified | FindingState::Retired => return None,
    })
}

fn about_findings(kind: AttentionKind, number: usize, days: i64) -> String {
    let pick = |one: &str, many: &str| match number {
        1 => format!("1 {one}"),
        _ => format!("{number} {many}"),
    };
    let (span, up_to) = (
        count(days.abs(), "day"),
        if number > 1 { "up to " } else { "" },
    );
    let waited = if days > 0 {
        format!(", for {up_to}{span}")
    } else {
        String::new()
    };
    match kind {
        AttentionKind::FindingOverdue => {
            format!(
                "{} {up_to}{span} past due",
                pick("finding is", "findings are")
            )
        }
        AttentionKind::Regression => pick(
            "verified fix has regressed",
            "verified fixes have regressed",
        ),
        AttentionKind::RedrillDue => {
            pick("fix awaits its re-drill", "fixes await their re-drill") + &waited
        }
        AttentionKind::RiskExpiring => {
            format!(
                "{} within {span}",
                pick("accepted risk expires", "accepted risks expire")
            )
        }
        _ => pick("finding awaits a fix", "findings await a fix") + &waited,
    }
}

/// A drill that the next game day should run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ProposedItem {
    pub drill: String,
    pub title: String,
    /// `None` if its file is not on this machine.
    pub path: Option<String>,
    /// Of the fixes that it would re-drill, the one that needs the most trials.
    pub finding: Option<String>,
    pub why: String,
}

/// What is overdue, then fixes that await their re-drill, then what falls due within `days`.
pub(super) fn agenda(rows: &[Row], days: i64) -> Vec<ProposedItem> {
    let propose = |(member, standing): &Row| {
        let left = (*standing)?.schedule.days_left;
        let fixed = member
            .findings
            .iter()
            .filter(|finding| finding.state == FindingState::Fixed);
        let finding = fixed
            .clone()
            .max_by_key(|finding| finding.progress.remaining);
        let due = left.filter(|left| *left <= days).map(|left| match left {
            ..0 => format!("{} overdue", count(-left, "day")),
            0 => "due today".into(),
            _ => format!("due in {}", count(left, "day")),
        });
        let fixes = finding.map(|_| about_findings(AttentionKind::RedrillDue, fixed.count(), 0));
        let why: Vec<_> = due.into_iter().chain(fixes).collect();
        let item = ProposedItem {
            drill: member.drill.id.clone(),
            title: member.drill.title().into(),
            path: member.path.map(Into::into),
            finding: finding.map(|finding| finding.id.clone()),
            why: why.join("; "),
        };
        let rank = (left.unwrap_or(0).min(0), finding.is_none(), left);
        (!why.is_empty()).then_some((rank, item))
    };
    let mut items: Vec<_> = rows.iter().filter_map(propose).collect();
    items.sort_by_key(|(rank, _)| *rank);
    items.into_iter().map(|(_, item)| item).collect()
}
