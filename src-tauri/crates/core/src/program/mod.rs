//! The program as a manager sees it. Practice never counts, and nor do runs from untrusted keys,
//! but for the findings that they open.

mod attention;
mod coverage;
mod event;
mod figures;
mod roster;
mod schedule;
#[cfg(test)]
mod tests;
mod trend;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
pub use crate::drill::FaultFamily;
use crate::entry::Entry;
use crate::facts::JudgedRun;
use crate::finding::Findings;
use crate::game_day::GameDay;
use crate::incident::{IncidentFigures, Incidents};
use crate::production;
use crate::words::count;
pub use attention::{Attention, AttentionKind, ProposedItem};
pub use coverage::{CoverageCell, CoverageRow, CoverageState, ToolCoverage};
pub use event::ProgramEvent;
pub use figures::{AgeBand, DaySurprises, Figures, GroupFigures};
use roster::Member;
pub use roster::{DrillOnFile, archived_on};
pub use schedule::*;
pub use trend::WeekFigures;

/// With no game day planned, an agenda looks this far ahead.
const AGENDA_DAYS: i64 = 7;

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub runs: &'a [JudgedRun],
    pub findings: &'a Findings,
    /// Those of the topic `program`; others are skipped.
    pub entries: &'a [Entry],
    pub days: &'a [GameDay],
    pub files: &'a [DrillOnFile],
}

/// One team's or one agent's part of the program. An empty team is the drills with no owner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ProgramScope {
    pub team: Option<String>,
    pub agent: Option<String>,
}

impl ProgramScope {
    pub fn covers(&self, team: Option<&str>, agent: &str) -> bool {
        self.team
            .as_deref()
            .is_none_or(|wanted| wanted == team.unwrap_or_default())
            && self.agent.as_deref().is_none_or(|wanted| wanted == agent)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Program {
    pub today: NaiveDate,
    pub scope: ProgramScope,
    /// Where things stand, in a few words and then in a sentence or two.
    pub headline: String,
    pub summary: String,
    /// A drill is past its cadence, or a finding past its due date.
    pub overdue: bool,
    pub attention: Vec<Attention>,
    /// Runs that are left out of the figures until their keys are trusted.
    pub untrusted_runs: u32,
    pub figures: Figures,
    /// The last 12 weeks, earliest first.
    pub trend: Vec<WeekFigures>,
    pub teams: Vec<GroupFigures>,
    pub agents: Vec<GroupFigures>,
    /// Every team and agent, whatever the scope.
    pub all_teams: Vec<String>,
    pub all_agents: Vec<String>,
    /// The Monday of each drill's week 0.
    pub first_week: NaiveDate,
    /// The soonest due first.
    pub drills: Vec<DrillStanding>,
    /// Drills that had a cadence, and were archived.
    pub archived: Vec<ArchivedDrill>,
    pub findings_by_age: Vec<AgeBand>,
    pub game_days: Vec<DaySurprises>,
    pub next_game_day: Option<NextGameDay>,
    pub agenda: Vec<ProposedItem>,
    pub families: Vec<FaultFamily>,
    pub coverage: Vec<CoverageRow>,
    pub incidents: IncidentFigures,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillStanding {
    pub id: String,
    pub title: String,
    pub team: Option<String>,
    pub agent: String,
    /// Its file, if that is on this machine.
    pub path: Option<String>,
    pub schedule: Schedule,
    /// Findings that are open or await their re-drill.
    pub open_findings: u32,
    /// In a few words, the first thing that its record lacks for a run in production.
    pub production_lock: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ArchivedDrill {
    pub id: String,
    pub title: String,
    pub on: NaiveDate,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct NextGameDay {
    pub id: String,
    pub title: String,
    pub at: Timestamp,
    pub drills: u32,
    pub observers: u32,
}

impl Program {
    pub fn of(sources: Sources, scope: ProgramScope, now: Timestamp) -> Self {
        let today = now.date_naive();
        let mut members = roster::roster(&sources);
        let (all_teams, all_agents) = (names(&members, team), names(&members, agent));
        members.retain(|member| {
            scope.covers(member.drill.owner.as_deref(), member.drill.agent.name())
        });
        let standings: Vec<_> = members
            .iter()
            .map(|member| standing(member, today))
            .collect();
        let rows: Vec<_> = members
            .iter()
            .zip(standings.iter().map(Option::as_ref))
            .collect();

        let (figures, attention) = (Figures::of(&rows, now), attention::attention(&rows, now));
        let next_game_day = next_game_day(sources.days, now);
        let ahead = next_game_day
            .as_ref()
            .map_or(0, |day| (day.at.date_naive() - today).num_days());
        let mut incidents = Incidents::of(sources.runs, sources.entries);
        let coverage = coverage::coverage(&members, today);
        incidents.keep(&scope, &coverage);
        let mut drills: Vec<_> = standings.iter().flatten().cloned().collect();
        drills.sort_by_key(|drill| drill.schedule.days_left.unwrap_or(i64::MAX));
        Self {
            today,
            headline: match attention.len() {
                0 if drills.is_empty() => "No drills yet".into(),
                0 => "Nothing needs attention".into(),
                1 => "1 thing needs attention".into(),
                many => format!("{many} things need attention"),
            },
            summary: summary(&figures),
            overdue: attention.iter().any(|item| item.kind.is_overdue()),
            attention,
            untrusted_runs: sources
                .runs
                .iter()
                .filter(|run| !run.trusted && !run.practice)
                .count() as u32,
            figures,
            trend: trend::trend(&rows, today),
            archived: members.iter().filter_map(archived).collect(),
            teams: figures::grouped(&rows, team, now),
            agents: figures::grouped(&rows, agent, now),
            all_teams,
            all_agents,
            first_week: first_week(today),
            drills,
            findings_by_age: figures::by_age(&members, now),
            game_days: figures::surprises_per_day(&members, sources.days),
            next_game_day,
            agenda: attention::agenda(&rows, ahead + AGENDA_DAYS),
            families: FaultFamily::ALL.into(),
            coverage,
            incidents: incidents.figures(),
            scope,
        }
    }
}

fn team<'a>(member: &Member<'a>) -> &'a str {
    member.drill.owner.as_deref().unwrap_or_default()
}

fn agent<'a>(member: &Member<'a>) -> &'a str {
    member.drill.agent.name()
}

fn names<'a>(members: &[Member<'a>], name: fn(&Member<'a>) -> &'a str) -> Vec<String> {
    let names: std::collections::BTreeSet<_> = members.iter().map(name).collect();
    names.into_iter().map(Into::into).collect()
}

fn standing(member: &Member, today: NaiveDate) -> Option<DrillStanding> {
    let (drill, findings) = (member.drill, &member.findings);
    member.archived.is_none().then(|| {
        let schedule = Schedule::of(drill, &member.runs, member.since, today);
        let plan = member.runs.last().map(|run| &*run.plan);
        let earned = production::earned(plan, &member.runs, findings, &schedule, today);
        DrillStanding {
            id: drill.id.clone(),
            title: drill.title().into(),
            team: drill.owner.clone(),
            agent: drill.agent.name().into(),
            path: member.path.map(Into::into),
            schedule,
            open_findings: findings
                .iter()
                .filter(|finding| finding.state.needs_work())
                .count() as u32,
            production_lock: earned.into_iter().find_map(|condition| condition.lacks),
        }
    })
}

fn archived(member: &Member) -> Option<ArchivedDrill> {
    member.drill.cadence.as_ref()?;
    Some(ArchivedDrill {
        id: member.drill.id.clone(),
        title: member.drill.title().into(),
        on: member.archived?,
    })
}

/// After a missed day it is the next date of that series, with the missed day's id.
fn next_game_day(days: &[GameDay], now: Timestamp) -> Option<NextGameDay> {
    let trusted = days.iter().filter(|day| day.trusted);
    let coming = trusted.filter_map(|day| Some((day, day.coming_plan(days, now)?)));
    let (day, plan) = coming
        .filter(|(_, plan)| plan.ends_at() > now)
        .min_by_key(|(_, plan)| plan.starts_at())?;
    Some(NextGameDay {
        id: day.id.clone(),
        // A day may be begun ahead of its plan.
        at: day
            .began
            .filter(|_| !day.is_over() && plan == day.plan)
            .map_or(plan.starts_at(), |began| began.min(plan.starts_at())),
        drills: plan.agenda.len() as u32,
        observers: plan.observers.len() as u32,
        title: plan.title,
    })
}

fn summary(figures: &Figures) -> String {
    let say = |number: u32, one: &str, many: &str| match number {
        0 => None,
        1 => Some(format!("1 {one}.")),
        _ => Some(format!("{number} {many}.")),
    };
    let troubles = [
        say(
            figures.overdue_drills,
            "drill is overdue",
            "drills are overdue",
        ),
        say(
            figures.overdue_findings,
            "finding is past due",
            "findings are past due",
        ),
        say(figures.open, "finding awaits a fix", "findings await a fix"),
        say(
            figures.fixed,
            "fix awaits its re-drill",
            "fixes await their re-drill",
        ),
    ];
    match troubles.into_iter().flatten().collect::<Vec<_>>() {
        troubles if !troubles.is_empty() => troubles.join(" "),
        _ if figures.drills == 0 => "Run a drill on one of your own agents to start.".into(),
        _ if figures.scheduled == 0 => "No drill recurs yet. Give one a `cadence`.".into(),
        _ => format!(
            "No finding is open, and the cadence is met for {} of {}.",
            figures.on_cadence,
            count(figures.scheduled, "drill")
        ),
    }
}
