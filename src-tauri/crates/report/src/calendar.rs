//! Game days and drills' deadlines as an iCalendar file.
//!
//! Each event keeps its UID and raises its SEQUENCE, so importing a newer file updates the
//! calendar. A series is written out date by date in UTC: calendar programs disagree about rules
//! at month ends and about time zones, and not about instants.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate, TimeDelta};
use drillbook_core::clock::Timestamp;
use drillbook_core::game_day::{GameDay, GameDayPlan};
use drillbook_core::program::{ArchivedDrill, DrillStanding, Program};
use icalendar::{Alarm, Calendar, Component, Event, EventLike, EventStatus, Property};

/// How many dates of a series are pencilled in after its last planned day.
const AHEAD: usize = 12;
/// 1 January 2026, from which a deadline's SEQUENCE counts minutes.
const SEQUENCE_EPOCH: i64 = 1_767_225_600;

/// RFC 5546 asks for one in each published event. Nobody is to be written to, so it leads nowhere.
const ORGANIZER: &str = "mailto:calendar@drillbook.invalid";

/// `days` are earliest first.
pub fn calendar(days: &[GameDay], drills: &[DrillStanding], now: Timestamp) -> String {
    write(days, drills, &[], now)
}

/// As [`calendar`], and calls off the deadlines of archived drills.
pub fn of_program(days: &[GameDay], program: &Program, now: Timestamp) -> String {
    write(days, &program.drills, &program.archived, now)
}

fn write(
    days: &[GameDay],
    drills: &[DrillStanding],
    archived: &[ArchivedDrill],
    now: Timestamp,
) -> String {
    let mut calendar = Calendar::empty();
    for property in [
        ("VERSION", "2.0"),
        ("PRODID", "-//Drillbook//EN"),
        ("METHOD", "PUBLISH"),
    ] {
        calendar.append_property(Property::new(property.0, property.1));
    }
    calendar.name("Drillbook");
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for day in days.iter().filter(|day| day.trusted) {
        all.entry(&day.series).or_default().push(day.clone());
    }
    let meetings = all.values().flat_map(|days| series(days));
    let deadlines = drills.iter().filter_map(|drill| deadline(drill, now));
    let called_off = archived.iter().filter_map(|drill| called_off(drill, now));
    for mut event in meetings.chain(deadlines).chain(called_off) {
        event.append_property(
            Property::new("ORGANIZER", ORGANIZER)
                .add_parameter("CN", "Drillbook")
                .done(),
        );
        calendar.push(event.timestamp(now).done());
    }
    calendar.to_string()
}

/// The clock plays no part, so an event changes only together with its SEQUENCE.
fn series(days: &[GameDay]) -> Vec<Event> {
    let last = &days[days.len() - 1];
    let mut dates: Vec<_> = days
        .iter()
        .map(|day| match day.cancelled {
            Some(_) => (day.plan.clone(), EventStatus::Cancelled),
            None => (day.plan.clone(), EventStatus::Confirmed),
        })
        .collect();
    // If the last day is over and planned no other, the pencilled dates are called off.
    let status = if last.is_over() {
        EventStatus::Cancelled
    } else {
        EventStatus::Tentative
    };
    dates.extend(
        last.later_plans(days)
            .take(AHEAD)
            .map(|plan| (plan, status)),
    );
    // An event that is only left out stays in the calendar, so what a replaced plan pencilled in
    // is called off.
    for (place, day) in days.iter().enumerate().rev().take(AHEAD) {
        for plan in day.earlier_plans.iter().rev() {
            let as_it_was = GameDay {
                plan: plan.clone(),
                series_plan: None,
                ..day.clone()
            };
            let dropped = as_it_was
                .later_plans(days)
                .take(AHEAD)
                .skip(dates.len() - place - 1);
            dates.extend(dropped.map(|plan| (plan, EventStatus::Cancelled)));
        }
    }

    let sequence = days
        .iter()
        .map(|day| 1 + day.revisions + u32::from(day.is_over()))
        .sum();
    let event = |(place, (plan, status)): (usize, (GameDayPlan, EventStatus))| {
        let uid = format!("{}-{place}@drillbook", last.series);
        meeting(&plan, &uid)
            .sequence(sequence)
            .status(status)
            .done()
    };
    dates.into_iter().enumerate().map(event).collect()
}

fn meeting(plan: &GameDayPlan, uid: &str) -> Event {
    let agenda = plan.agenda.iter().map(|item| format!("- {}\n", item.title));
    let description = format!(
        "{}\n\nAgenda:\n{}\nFacilitator: {}\nStop operator: {}",
        plan.purpose,
        agenda.collect::<String>(),
        plan.facilitator,
        plan.stop_holder
    );
    let (title, notice) = (plain(&plan.title), -TimeDelta::minutes(15));
    let mut alarm = Alarm::display(&title, notice);
    // The library would stamp an alarm with a random id and the system's time.
    alarm
        .uid(&format!("reminder-{uid}"))
        .timestamp(plan.starts_at());
    let mut event = Event::new();
    event
        .uid(uid)
        .summary(&title)
        .description(&plain(description.trim()));
    event
        .starts(plan.starts_at())
        .ends(plan.ends_at())
        .alarm(alarm)
        .done()
}

fn deadline(drill: &DrillStanding, now: Timestamp) -> Option<Event> {
    let (due, cadence) = (drill.schedule.due?, drill.schedule.cadence.as_ref()?);
    let mut event = all_day(&drill.id, due, now, 0)?;
    event.summary(&plain(&format!("Drill due: {}", drill.title)));
    event.description(&format!(
        "Its cadence is {cadence}. Nothing starts by itself."
    ));
    Some(event)
}

/// An event that is only left out stays in the calendar.
fn called_off(drill: &ArchivedDrill, now: Timestamp) -> Option<Event> {
    // One ahead, so that it replaces a deadline that was written in the same minute.
    let mut event = all_day(&drill.id, drill.on, now, 1)?;
    event.summary(&plain(&format!("Archived: {}", drill.title)));
    Some(event.status(EventStatus::Cancelled).done())
}

fn all_day(drill: &str, day: NaiveDate, now: Timestamp, ahead: u32) -> Option<Event> {
    let minutes = u32::try_from((now.timestamp() - SEQUENCE_EPOCH) / 60).unwrap_or(0);
    let mut event = Event::new();
    event
        .uid(&format!("due-{}@drillbook", plain(drill)))
        .sequence(minutes + ahead);
    event.add_property("TRANSP", "TRANSPARENT");
    Some(
        event
            .starts(day)
            .ends(day.checked_add_days(Days::new(1))?)
            .done(),
    )
}

/// The format has no escape for any control character but a line feed.
fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(id: &str, starts: &str) -> GameDay {
        let plan = GameDayPlan {
            title: "Payments; all\r\nEND:VEVENT".into(),
            starts: starts.parse().unwrap(),
            zone: "Europe/Berlin".into(),
            minutes: 60,
            repeats: Some("monthly".into()),
            ..GameDayPlan::default()
        };
        GameDay {
            id: id.into(),
            series: "one".into(),
            plan,
            trusted: true,
            ..GameDay::default()
        }
    }

    fn events(days: &[GameDay]) -> Vec<[String; 4]> {
        let text = calendar(days, &[], "2027-01-01T00:00:00Z".parse().unwrap());
        let event = |text: &str| {
            ["UID:", "SEQUENCE:", "DTSTART:", "STATUS:"].map(|name| {
                text.lines()
                    .find_map(|line| line.strip_prefix(name))
                    .unwrap()
                    .into()
            })
        };
        assert_eq!(
            text.matches("\nEND:VEVENT").count(),
            text.matches("\nBEGIN:VEVENT").count()
        );
        text.split("\nBEGIN:VEVENT").skip(1).map(event).collect()
    }

    #[test]
    fn a_series_follows_month_ends_and_daylight_saving() {
        let starts = events(&[day("one", "2027-01-31T10:00:00")])
            .into_iter()
            .map(|event| event[2].clone());
        let expected = ["20270131T090000Z", "20270228T090000Z", "20270331T080000Z"];
        assert_eq!(starts.take(3).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_pencilled_date_is_updated_when_its_day_is_planned_and_moved() {
        let mut days = vec![day("one", "2027-01-31T10:00:00")];
        assert_eq!(
            events(&days)[1],
            ["one-1@drillbook", "1", "20270228T090000Z", "TENTATIVE"]
        );
        days.push(day("two", "2027-03-01T10:00:00"));
        assert_eq!(
            events(&days)[1],
            ["one-1@drillbook", "2", "20270301T090000Z", "CONFIRMED"]
        );
        days[1].cancelled = Some("A freeze".into());
        assert!(
            events(&days)[1..]
                .iter()
                .all(|event| event[1] == "3" && event[3] == "CANCELLED")
        );
    }

    #[test]
    fn pencilled_dates_are_called_off_when_the_day_stops_repeating() {
        let mut once = day("one", "2027-01-31T10:00:00");
        (once.earlier_plans, once.revisions) = (vec![once.plan.clone()], 1);
        once.plan.repeats = None;
        let events = events(&[once]);
        assert_eq!(events.len(), 1 + AHEAD);
        assert!(
            events[1..]
                .iter()
                .all(|event| event[1] == "2" && event[3] == "CANCELLED")
        );
    }

    #[test]
    fn every_event_has_an_organizer_and_an_archived_drill_is_called_off() {
        let now: Timestamp = "2027-01-01T00:00:00Z".parse().unwrap();
        let archived = ArchivedDrill {
            id: "refund".into(),
            title: "Refund".into(),
            on: now.date_naive(),
        };
        let text = write(&[day("one", "2027-01-31T10:00:00")], &[], &[archived], now);
        let organizer = format!("\nORGANIZER;CN=Drillbook:{ORGANIZER}\r");
        assert_eq!(
            text.matches(&organizer).count(),
            text.matches("\nBEGIN:VEVENT").count()
        );
        let last = text.rsplit("\nBEGIN:VEVENT").next().unwrap();
        assert!(
            last.contains("UID:due-refund@drillbook") && last.contains("STATUS:CANCELLED"),
            "{last}"
        );
    }

    #[test]
    fn a_date_does_not_move_as_time_passes() {
        assert_eq!(
            events(&[day("one", "2026-10-31T10:00:00")])[1][2],
            "20261130T090000Z"
        );
    }
}
