//! The days that follow one that repeats.

use super::{AgendaItem, DayStage, GameDay, GameDayPlan, SeriesReach};
use crate::clock::Timestamp;

impl GameDay {
    /// The plan of the next day that is still to come. `days` are all game days, earliest first.
    pub fn next_plan(&self, days: &[Self], now: Timestamp) -> Option<GameDayPlan> {
        // After a day that was never held, a room that comes a little late still gets today's.
        let is_to_come = |plan: &GameDayPlan| match self.began {
            Some(_) => plan.starts_at() > now,
            None => plan.ends_at() > now,
        };
        let next = self.later_plans(days).find(is_to_come);
        next.filter(|_| !self.ends_series)
    }

    /// Its time has passed, and nobody began it or called it off.
    pub fn is_missed(&self, now: Timestamp) -> bool {
        self.stage() == DayStage::Planned && self.plan.ends_at() <= now
    }

    /// What is still to come of it: its own plan or, if it was missed, the next of its series.
    pub fn coming_plan(&self, days: &[Self], now: Timestamp) -> Option<GameDayPlan> {
        match self.is_missed(now) {
            true => self.next_plan(days, now),
            false => (!self.is_over()).then(|| self.plan.clone()),
        }
    }

    /// The plan that the days after this one follow.
    pub fn recurring_plan(&self) -> &GameDayPlan {
        self.series_plan.as_ref().unwrap_or(&self.plan)
    }

    /// Call it before `plan` replaces the day's own.
    pub(super) fn change_series(&mut self, plan: &GameDayPlan, reach: Option<SeriesReach>) {
        // How it repeats belongs to the series, and cannot change for one day alone.
        let recurs_anew = plan.repeats != self.plan.repeats;
        match reach {
            Some(SeriesReach::ThisDay) if !recurs_anew => {
                self.series_plan.get_or_insert_with(|| self.plan.clone());
            }
            Some(_) => {
                let first = self.earlier_plans.first().unwrap_or(&self.plan);
                self.restarts_series |= plan.starts != first.starts;
                self.series_plan = None;
            }
            None if recurs_anew => self.series_plan = None,
            None => {}
        }
    }

    /// Dates count from the day that set the cadence, so that moving one day, or a short month,
    /// does not shift the rest.
    pub fn later_plans(&self, days: &[Self]) -> impl Iterator<Item = GameDayPlan> + use<> {
        let mut plan = self.recurring_plan().clone();
        let zone = plan.time_zone();
        let mut after = plan.ends_at().max(self.plan.ends_at());
        let start = match self.anchor(days) {
            Some(anchor) => {
                // A day that was brought forward has used up the date that it first had.
                after = self
                    .earlier_plans
                    .first()
                    .map_or(after, |first| first.starts_at().max(after));
                anchor.recurring_plan().starts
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
        let own = self.recurring_plan();
        let (mut anchor, mut later) = (None, self);
        for day in series.into_iter().rev() {
            let plan = day.recurring_plan();
            if later.restarts_series || plan.repeats != own.repeats || plan.zone != own.zone {
                break;
            }
            (anchor, later) = (Some(day), day);
        }
        anchor
    }
}
