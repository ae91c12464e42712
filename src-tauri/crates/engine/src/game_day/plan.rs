//! Before the day: the plan, the brief and the preflight.

use std::path::PathBuf;

use drillbook_core::checklist::Step;
use drillbook_core::entry::Event;
use drillbook_core::game_day::{AgendaItem, GameDay, GameDayEvent, GameDayPlan, SeriesReach};
use serde::{Deserialize, Serialize};

use super::{DayInput, drill_of, load, record, require_trust};
use crate::checklist::{BeginChecklist, TestAbort, begin_checklist, test_abort};
use crate::findings::redrill_plan;
use crate::{Engine, Error, ErrorCode, Result, random_id};

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PlanGameDay {
    /// The day whose plan this replaces.
    pub day: Option<String>,
    /// Each item of the agenda needs only its `path`, or its `finding`.
    pub plan: GameDayPlan,
    /// Which days of its series a change is for.
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub reach: Option<SeriesReach>,
}

/// Returns the day's id.
pub async fn plan_game_day(engine: &Engine, input: PlanGameDay) -> Result<String> {
    let mut plan = trimmed(input.plan);
    plan.check().map_err(Error::bad_input)?;
    let day = match &input.day {
        Some(id) => Some(load(engine, id).await?),
        None => None,
    };
    // An item that was there before keeps its words, even if its file has since gone.
    let known = day.as_ref().map_or(&[][..], |day| &day.plan.agenda);
    for item in plan.agenda.iter_mut().filter(|item| !known.contains(item)) {
        let path = match &item.finding {
            Some(finding) if item.path.is_empty() => {
                let redrill = redrill_plan(engine, finding, None).await?;
                // The start of an id that is unique today may not be on the day.
                item.finding = Some(redrill.finding);
                redrill.path
            }
            _ => PathBuf::from(&item.path),
        };
        let file = engine.glance_at_drill(&path)?;
        item.drill.clone_from(&file.drill.id);
        item.title = file.drill.title().into();
        item.path = file.path.display().to_string();
    }
    let Some(day) = day else {
        return create(engine, plan, None).await;
    };
    record(
        engine,
        &day,
        GameDayEvent::DayPlanned {
            plan: Box::new(plan),
            series: None,
            reach: input.reach,
        },
    )
    .await?;
    Ok(day.id)
}

fn trimmed(mut plan: GameDayPlan) -> GameDayPlan {
    let observers = plan
        .observers
        .iter_mut()
        .flat_map(|observer| [&mut observer.name, &mut observer.watches]);
    [
        &mut plan.title,
        &mut plan.zone,
        &mut plan.facilitator,
        &mut plan.stop_holder,
    ]
    .into_iter()
    .chain(plan.scribe.iter_mut().chain(&mut plan.repeats))
    .chain(observers)
    .for_each(|text| *text = text.trim().into());
    plan.scribe.take_if(|scribe| scribe.is_empty());
    plan.repeats.take_if(|rule| rule.is_empty());
    plan
}

async fn create(engine: &Engine, plan: GameDayPlan, series: Option<String>) -> Result<String> {
    let id = format!("day-{}", random_id(4));
    let planned = GameDayEvent::DayPlanned {
        plan: Box::new(plan),
        series,
        reach: None,
    };
    engine.store().append(&id, Event::GameDay(planned)).await?;
    Ok(id)
}

/// Plans the next day of a series, if `day` repeats.
pub(super) async fn plan_next(engine: &Engine, day: &GameDay) -> Result<()> {
    let days = GameDay::fold(&engine.store().entries("game_day").await?);
    if let Some(plan) = day.next_plan(&days, engine.now()) {
        create(engine, plan, Some(day.series.clone())).await?;
    }
    Ok(())
}

pub async fn get_game_day_brief(engine: &Engine, input: DayInput) -> Result<String> {
    let day = load(engine, &input.day).await?;
    let drills: Vec<_> = day
        .plan
        .agenda
        .iter()
        .map(|item| drill_of(engine, &day, item))
        .collect();
    Ok(day.plan.brief(&drills))
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PreflightItem {
    pub item: u32,
    pub title: String,
    /// What would fail the checklist today.
    pub problems: Vec<String>,
}

/// Takes each drill still to come through its checklist, stop test included, and unlocks none.
pub async fn preflight_game_day(engine: &Engine, input: DayInput) -> Result<Vec<PreflightItem>> {
    let day = load(engine, &input.day).await?;
    require_trust(&day)?;
    let mut results = vec![];
    for (index, (item, progress)) in (0..).zip(day.plan.agenda.iter().zip(&day.items)) {
        if progress.is_decided() {
            continue;
        }
        let problems = match rehearse(engine, item).await {
            Ok(problems) => problems,
            Err(error) if matches!(error.code, ErrorCode::Aborted | ErrorCode::StopUnconfirmed) => {
                return Err(error);
            }
            Err(error) => vec![error.message],
        };
        results.push(PreflightItem {
            item: index,
            title: item.title.clone(),
            problems,
        });
    }
    Ok(results)
}

async fn rehearse(engine: &Engine, item: &AgendaItem) -> Result<Vec<String>> {
    let mut view = begin_checklist(engine, checklist_of(item)).await?;
    let staged = view
        .refusals
        .iter()
        .all(|refusal| refusal.step != Step::Staging);
    if staged {
        view = test_abort(
            engine,
            TestAbort {
                checklist: view.id,
                by_hand: false,
            },
        )
        .await?;
    }
    // Observers check in on the day, and a stop test that was not tried is no news.
    view.refusals.retain(|refusal| {
        refusal.step != Step::Observers && (staged || refusal.step != Step::AbortTest)
    });
    Ok(view.refusals.iter().map(ToString::to_string).collect())
}

pub fn checklist_of(item: &AgendaItem) -> BeginChecklist {
    let (path, finding) = (Some(item.path.clone().into()), item.finding.clone());
    BeginChecklist {
        path,
        finding,
        ..BeginChecklist::default()
    }
}
