//! How a team keeps its cadence, and its incidents, for a published site.

use chrono::NaiveDate;
use drillbook_core::incident::{Incident, Rehearsal};
use drillbook_core::program::{CadenceState, Schedule};
use drillbook_core::run::RunSummary;

use super::{date, shown, title_of};
use crate::document::{Block, Document, SitePlace, Text, Tone};

#[derive(Default)]
pub struct Standing {
    /// The day of the latest run. A site reads no clock.
    pub as_of: NaiveDate,
    /// Each drill's latest run, by id, with its schedule.
    pub schedules: Vec<(String, Schedule)>,
    /// Newest first. Of their texts only `report` is shown, since the others may quote a withheld title.
    pub incidents: Vec<Incident>,
}

impl Standing {
    pub(crate) fn add_to(&self, page: &mut Document, runs: &[RunSummary]) {
        let schedules = self.schedules.iter().filter_map(|(latest, schedule)| {
            cadence_row(runs.iter().find(|run| run.id == *latest)?, schedule)
        });
        let head = vec![
            "Drill",
            "Cadence",
            "Kept in 12 weeks",
            "Missed",
            "Next due",
            "State",
        ];
        let heading = format!("Cadence, on {}", day(self.as_of));
        page.section(
            &heading,
            Block::Table {
                head,
                rows: schedules.collect(),
            },
        );

        let head = vec![
            "Incident",
            "When",
            "What failed",
            "Had it been drilled?",
            "Since then",
        ];
        let rows = self.incidents.iter().map(incident_row).collect();
        page.section("Incidents", Block::Table { head, rows });
    }
}

fn day(day: NaiveDate) -> String {
    day.format("%-d\u{a0}%b\u{a0}%Y").to_string()
}

fn cadence_row(latest: &RunSummary, schedule: &Schedule) -> Option<Vec<Text>> {
    let state = match schedule.state {
        CadenceState::Unscheduled => return None,
        CadenceState::NotYetMet => Text::badge("not yet met", Tone::Neutral),
        CadenceState::OnCadence => Text::badge("on cadence", Tone::Good),
        CadenceState::Overdue => Text::badge("overdue", Tone::Bad),
    };
    Some(vec![
        Text::linked(title_of(latest), SitePlace::Run(latest.id.clone())),
        schedule.cadence.as_ref()?.into(),
        schedule.kept.into(),
        schedule.missed.into(),
        day(schedule.due?).into(),
        state,
    ])
}

fn incident_row(incident: &Incident) -> Vec<Text> {
    let report = &incident.report;
    let of_run = |words, run: Option<&String>| Text {
        link: run.cloned().map(SitePlace::Run),
        ..Text::from(words)
    };
    let before = match incident.rehearsal {
        Rehearsal::Passed => "Its drill had held",
        Rehearsal::Failed => "A known failure",
        Rehearsal::NeverDrilled => "Never drilled",
    };
    let since = match (incident.failing.first(), &incident.held_since) {
        (Some(failing), _) => of_run("Its drill still breaks", Some(&failing.run)),
        (None, Some(run)) => of_run("Its drill has held", Some(run)),
        (None, None) => "Not drilled".into(),
    };
    vec![
        Text::linked(
            shown(&report.title).unwrap_or(&incident.id),
            SitePlace::Record(incident.id.clone()),
        ),
        date(report.occurred).into(),
        format!("`{}`: {}", report.target, report.fault).into(),
        of_run(before, incident.run.as_ref()),
        since,
    ]
}
