//! Whether one drill has kept its cadence. Days are UTC's, so that everyone counts alike.

use chrono::{Datelike, Days, NaiveDate};
use serde::Serialize;

use crate::cadence::Cadence;
use crate::drill::Drill;
use crate::facts::JudgedRun;
use crate::judge::Verdict;

/// How far back the figures look.
pub const WEEKS: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CadenceState {
    /// It has no cadence, or its rule has run out.
    Unscheduled,
    /// No run has met its cadence yet, and its first deadline has not passed.
    NotYetMet,
    OnCadence,
    Overdue,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Schedule {
    pub cadence: Option<Cadence>,
    /// A run that nobody watched meets it too.
    pub unattended: bool,
    pub state: CadenceState,
    /// The last day on which the next run is on time.
    pub due: Option<NaiveDate>,
    /// Negative when overdue.
    pub days_left: Option<i64>,
    /// Periods with a run on time, and deadlines passed without one, in the last 12 weeks.
    pub kept: u32,
    pub missed: u32,
    /// Each of those, earliest first.
    pub deadlines: Vec<Deadline>,
    /// Conclusive runs in the last 12 weeks, with and without a checked-in observer.
    pub observed_runs: u32,
    pub unattended_runs: u32,
    /// Those of the last 12 weeks in which something happened.
    pub weeks: Vec<DrillWeek>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillWeek {
    /// From 0 to 11, which is this week. Weeks start on Monday.
    pub week: u32,
    pub runs: u32,
    /// The run that says most: broken before held before the rest, then observed, then latest.
    pub run: Option<String>,
    pub verdict: Option<Verdict>,
    pub observed: bool,
    /// A deadline passed in it.
    pub missed: bool,
}

/// A period with a run on time, or a deadline that passed without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Deadline {
    /// The day of the period's first run, or of the deadline that was missed.
    pub day: NaiveDate,
    pub kept: bool,
}

/// The Monday that starts the weeks that the figures cover.
pub fn first_week(today: NaiveDate) -> NaiveDate {
    today - Days::new(u64::from(today.weekday().num_days_from_monday()) + 7 * (WEEKS - 1))
}

impl Schedule {
    /// `runs` are the drill's trusted ones, oldest first. Until one meets the cadence, the clock
    /// runs from `since`.
    pub fn of(drill: &Drill, runs: &[&JudgedRun], since: NaiveDate, today: NaiveDate) -> Self {
        let from = first_week(today);
        // A run dated after today comes from a wrong clock, and must not put off a deadline.
        let runs = &runs[..runs.partition_point(|run| run.ended.date_naive() <= today)];
        let recent = &runs[runs.partition_point(|run| run.ended.date_naive() < from)..];
        let conclusive = recent.iter().filter(|run| run.verdict.is_conclusive());
        let observed_runs = conclusive.clone().filter(|run| run.observed()).count() as u32;

        let cadence = drill
            .cadence
            .as_ref()
            .and_then(|text| text.parse::<Cadence>().ok());
        let meets =
            |run: &&&JudgedRun| run.verdict.is_conclusive() && (drill.unattended || run.observed());
        let mut met: Vec<_> = runs
            .iter()
            .filter(meets)
            .map(|run| run.ended.date_naive())
            .collect();
        met.dedup();
        let keeping = cadence
            .as_ref()
            .map(|cadence| Keeping::of(cadence, &met, since, from, today));
        let Keeping { due, kept, missed } = keeping.unwrap_or_default();
        let on = |kept| move |day: &NaiveDate| Deadline { day: *day, kept };
        let mut deadlines: Vec<_> = kept
            .iter()
            .map(on(true))
            .chain(missed.iter().map(on(false)))
            .collect();
        deadlines.sort();
        Self {
            cadence,
            unattended: drill.unattended,
            state: match due {
                None => CadenceState::Unscheduled,
                Some(due) if due < today => CadenceState::Overdue,
                Some(_) if met.is_empty() => CadenceState::NotYetMet,
                Some(_) => CadenceState::OnCadence,
            },
            due,
            days_left: due.map(|due| (due - today).num_days()),
            kept: kept.len() as u32,
            missed: missed.len() as u32,
            deadlines,
            observed_runs,
            unattended_runs: conclusive.count() as u32 - observed_runs,
            weeks: weeks(recent, &missed, from),
        }
    }
}

#[derive(Default)]
struct Keeping {
    due: Option<NaiveDate>,
    kept: Vec<NaiveDate>,
    missed: Vec<NaiveDate>,
}

impl Keeping {
    /// Counts from `from`, given the days on which the cadence was `met`.
    fn of(
        cadence: &Cadence,
        met: &[NaiveDate],
        since: NaiveDate,
        from: NaiveDate,
        today: NaiveDate,
    ) -> Self {
        let (earlier, recent) = met.split_at(met.partition_point(|day| *day < from));
        let mut last = earlier.last().copied().unwrap_or(since);
        let (mut missed, mut on_time) = (vec![], vec![]);
        let passed = |last, day| cadence.deadlines(last).take_while(move |due| *due < day);
        for &day in recent {
            let mut late = passed(last, day).peekable();
            if late.peek().is_none() {
                on_time.push(day);
            }
            missed.extend(late.filter(|due| *due >= from));
            last = day;
        }
        missed.extend(passed(last, today).filter(|due| *due >= from));
        // A period counts once, however often the drill ran in it.
        if let Some(&first) = on_time.first() {
            let starts: Vec<_> = cadence
                .deadlines(first)
                .take_while(|start| *start <= today)
                .collect();
            on_time.dedup_by_key(|day| starts.partition_point(|start| *start <= *day));
        }
        Self {
            due: cadence.deadlines(last).next(),
            kept: on_time,
            missed,
        }
    }
}

fn weeks(runs: &[&JudgedRun], missed: &[NaiveDate], from: NaiveDate) -> Vec<DrillWeek> {
    let index = |day: NaiveDate| (day - from).num_weeks() as usize;
    let weight = |verdict, observed| {
        (
            verdict == Some(Verdict::Broken),
            verdict == Some(Verdict::Held),
            observed,
        )
    };
    let mut weeks: Vec<_> = (0..WEEKS as u32)
        .map(|week| DrillWeek {
            week,
            ..DrillWeek::default()
        })
        .collect();
    for run in runs {
        let week = &mut weeks[index(run.ended.date_naive())];
        week.runs += 1;
        if weight(Some(run.verdict), run.observed()) >= weight(week.verdict, week.observed) {
            (week.run, week.verdict) = (Some(run.id.clone()), Some(run.verdict));
            week.observed = run.observed();
        }
    }
    missed
        .iter()
        .for_each(|due| weeks[index(*due)].missed = true);
    weeks.retain(|week| week.runs > 0 || week.missed);
    weeks
}
