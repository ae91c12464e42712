//! What may happen next in a game day.

use super::plan::check_length;
use super::{DayStage, GameDay, GameDayEvent, GameDayPlan};

impl GameDay {
    /// Why this event may not be recorded now.
    pub fn admit(&self, event: &GameDayEvent) -> Result<(), String> {
        if !self.trusted {
            return Err("This game day came from a key that is not trusted here.".into());
        }
        self.in_order(event)?;
        match event {
            GameDayEvent::DayPlanned { plan, .. } => plan.check(),
            GameDayEvent::DayCancelled { reason, .. }
            | GameDayEvent::ItemSkipped { reason, .. } => {
                if reason.trim().is_empty() {
                    return Err("Give the reason, for the record.".into());
                }
                check_length(reason)
            }
            GameDayEvent::ObserverCheckedIn { name, .. } | GameDayEvent::ObserverLeft { name } => {
                self.check_observer(name)
            }
            GameDayEvent::RoomCalled { call, .. } => {
                one_of(
                    &call.by,
                    &self.plan.people(),
                    "has no role in this game day",
                )?;
                if !(50..=100).contains(&call.percent) {
                    return Err("Say how sure from 50% (a coin toss) to 100%.".into());
                }
                Ok(())
            }
            GameDayEvent::PromptAnswered { text, .. } => check_length(text),
            _ => Ok(()),
        }
    }

    pub fn check_observer(&self, name: &str) -> Result<(), String> {
        let names: Vec<&str> = self
            .plan
            .observers
            .iter()
            .map(|observer| observer.name.as_str())
            .collect();
        one_of(name, &names, "is not an observer of this game day")
    }

    /// The part of [`Self::admit`] that holds even when names and notes have been detached.
    pub(super) fn in_order(&self, event: &GameDayEvent) -> Result<(), String> {
        use DayStage::{Brief, Checklist, Debrief, Planned, Run, WrapUp};
        use GameDayEvent as Event;
        const OPEN: &[DayStage] = &[Planned, Brief, Checklist, Run, Debrief, WrapUp];
        let (stages, item): (&[DayStage], _) = match event {
            Event::DayPlanned { plan, .. } => {
                self.keeps_decided_items(plan)?;
                (OPEN, None)
            }
            Event::DayCancelled { .. } | Event::DayBegan => (&[Planned], None),
            Event::RoomBriefed => (&[Brief], None),
            Event::ObserverCheckedIn { .. } | Event::ObserverLeft { .. } => (&OPEN[1..], None),
            Event::RoomCalled { item, .. }
            | Event::ItemRan { item, .. }
            | Event::ItemSkipped { item, .. } => (&[Checklist], Some(*item)),
            Event::AllClearGiven { item } => (&[Run], Some(*item)),
            Event::PromptAnswered { item, .. } | Event::ItemClosed { item } => {
                (&[Debrief], Some(*item))
            }
            Event::DayEnded => (&[Brief, Checklist, WrapUp], None),
        };
        if !stages.contains(&self.stage()) {
            return Err(format!("Not now. {}", self.stage().sentence()));
        }
        if item.is_some() && item != self.current().map(|(index, ..)| index) {
            return Err("The game day has moved on to another drill.".into());
        }
        Ok(())
    }

    fn keeps_decided_items(&self, plan: &GameDayPlan) -> Result<(), String> {
        let decided = self
            .items
            .iter()
            .take_while(|item| item.is_decided())
            .count();
        if plan.agenda.starts_with(&self.plan.agenda[..decided]) {
            return Ok(());
        }
        Err("A drill that was run or skipped keeps its place on the agenda.".into())
    }
}

impl DayStage {
    /// Where things stand, and what comes next.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Planned => "The game day has not begun.",
            Self::Brief => "The room is being briefed.",
            Self::Checklist => "The next drill needs its checklist, and a go or no-go.",
            Self::Run => "A drill has been run, and the all-clear has not been given.",
            Self::Debrief => "The room is debriefing a drill.",
            Self::WrapUp => "The agenda is done, and the game day can be ended.",
            Self::Ended => "The game day has ended.",
            Self::Cancelled => "The game day was cancelled.",
        }
    }
}

fn one_of(name: &str, names: &[&str], otherwise: &str) -> Result<(), String> {
    check_length(name)?;
    if names.contains(&name) {
        return Ok(());
    }
    Err(format!(
        "{name} {otherwise}. Choose from: {}.",
        names.join(", ")
    ))
}
