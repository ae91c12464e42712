//! The days that follow one that repeats.

use super::{AgendaItem, GameDay, GameDayPlan};
use crate::clock::Timestamp;

impl GameDay {
    /// The plan of the next day that is still to come. `days` are all game days, earliest first.
    pub fn next_plan(&self, days: &[Self], now: Timestamp) -> Option<GameDayPlan> {
        self.later_plans(days).find(|plan| plan.starts_at() > now)
    }

    /// Dates count from the day that set the cadence, so that moving one day, or a short month,
    /// does not shift the rest.
    pub fn later_plans(&self, days: &[Self]) -> impl Iterator<Item = GameDayPlan> + use<> {
        let (mut plan, zone) = (self.plan.clone(), self.plan.time_zone());
        let mut after = plan.ends_at();
        let start = match self.anchor(days) {
            Some(anchor) => {
                // A day that was brought forward has used up the date that it first had.
                after = self
                    .earlier_plans
                    .first()
                    .map_or(after, |it| it.starts_at().max(after));
                anchor.plan.starts
            }
            None => plan.starts,
        };
        for item in std::mem::take(&mut plan.agenda) {
            let item = AgendaItem {
                finding: None,
                ..item
            };
            if !plan.agenda.contains(&item) {
                plan.agenda.push(item);
            }
        }
        let dates = plan
            .cadence()
            .map(|cadence| cadence.occurrences(start, zone));
        dates
            .into_iter()
            .flatten()
            .skip_while(move |at| *at <= after)
            .map(move |at| GameDayPlan {
                starts: at.with_timezone(&zone).naive_local(),
                ..plan.clone()
            })
    }

    /// The earlier day of its series since which the cadence has been this day's.
    fn anchor<'a>(&self, days: &'a [Self]) -> Option<&'a Self> {
        let earlier = days.iter().take_while(|day| day.id != self.id);
        let series: Vec<_> = earlier
            .filter(|day| day.trusted && day.series == self.series)
            .collect();
        let recurs_alike =
            |day: &&Self| day.plan.repeats == self.plan.repeats && day.plan.zone == self.plan.zone;
        series.into_iter().rev().take_while(recurs_alike).last()
    }
}
