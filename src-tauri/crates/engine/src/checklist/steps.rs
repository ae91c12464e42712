//! The four steps. Each gathers evidence for core's rules to weigh.

use drillbook_core::checklist::{AbortTest, Observer, Step};
use drillbook_core::drill::Hypothesis;
use drillbook_core::limits::NOTE_BYTES;
use drillbook_runner::abort_test;
use serde::Deserialize;

use super::{AbortPhase, ChecklistInput, ChecklistView, insist, view_of, with_checklist};
use crate::drills::edited_elsewhere;
use crate::{Engine, Error, ErrorCode, Result, lock, run};

pub async fn check_staging(engine: &Engine, input: ChecklistInput) -> Result<ChecklistView> {
    let file = with_checklist(engine, &input.checklist, |open| Ok(open.file.clone())).await?;
    let evidence = run::staging_evidence(engine, &file).await;
    with_checklist(engine, &input.checklist, |open| {
        open.checklist.record_staging(&file.drill, evidence);
        Ok(open.view(engine))
    })
    .await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SetHypothesis {
    pub checklist: String,
    /// The checklist's digest when the editing began.
    pub digest: String,
    pub hypothesis: Hypothesis,
}

/// Writes the hypothesis into the drill file.
pub async fn set_hypothesis(engine: &Engine, input: SetHypothesis) -> Result<ChecklistView> {
    with_checklist(engine, &input.checklist, |open| {
        if open.checklist.digest() != input.digest {
            return Err(edited_elsewhere());
        }
        open.file.save_hypothesis(&input.hypothesis)
    })
    .await?;
    view_of(engine, &input.checklist).await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SetObservers {
    pub checklist: String,
    pub observers: Vec<Observer>,
}

pub async fn set_observers(engine: &Engine, input: SetObservers) -> Result<ChecklistView> {
    if input
        .observers
        .iter()
        .map(|observer| observer.name.len())
        .sum::<usize>()
        > NOTE_BYTES
    {
        let limit = NOTE_BYTES / 1024;
        return Err(Error::bad_input(format!(
            "The observers' names pass the limit of {limit} KiB."
        )));
    }
    let mut observers: Vec<Observer> = Vec::new();
    for Observer { name, checked_in } in input.observers {
        match observers
            .iter_mut()
            .find(|observer| observer.name == name.trim())
        {
            Some(same) => same.checked_in |= checked_in,
            None if name.trim().is_empty() => {}
            None => observers.push(Observer {
                name: name.trim().into(),
                checked_in,
            }),
        }
    }
    lock(&*engine.0.session.checklists.get(&input.checklist)?)
        .checklist
        .set_observers(observers);
    view_of(engine, &input.checklist).await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SetFacilitator {
    pub checklist: String,
    pub name: String,
}

pub async fn set_facilitator(engine: &Engine, input: SetFacilitator) -> Result<ChecklistView> {
    let name = crate::typed::given("The facilitator's name", Some(input.name))?;
    with_checklist(engine, &input.checklist, |open| {
        match open.occasion.game_day {
            Some(_) => Err(Error::bad_input(
                "A game day's facilitator is named in its plan.",
            )),
            None => {
                open.occasion.facilitator = name;
                Ok(())
            }
        }
    })
    .await?;
    view_of(engine, &input.checklist).await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SetJobs {
    pub checklist: String,
    pub jobs: u32,
}

/// Chooses how many trials run side by side.
pub async fn set_jobs(engine: &Engine, input: SetJobs) -> Result<ChecklistView> {
    with_checklist(engine, &input.checklist, |open| {
        super::insist_on_jobs(&open.file, Some(input.jobs))?;
        open.occasion.jobs = Some(input.jobs);
        Ok(open.view(engine))
    })
    .await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TestAbort {
    pub checklist: String,
    /// Wait for a person to pull the stop, rather than pull it at once.
    pub by_hand: bool,
}

/// Makes the stop test, and returns when it has ended. It starts the real agent, so the staging
/// check is made again first.
pub async fn test_abort(engine: &Engine, input: TestAbort) -> Result<ChecklistView> {
    let view = check_staging(
        engine,
        ChecklistInput {
            checklist: input.checklist.clone(),
        },
    )
    .await?;
    insist(view.refusals, |step| step == Step::Staging)?;
    make_abort_test(engine, input).await
}

pub(super) async fn make_abort_test(engine: &Engine, input: TestAbort) -> Result<ChecklistView> {
    let open = engine.0.session.checklists.get(&input.checklist)?;
    let file = {
        let mut open = lock(&open);
        insist(open.checklist.refusals(engine.now()), |step| {
            step == Step::Staging
        })?;
        if open.abort_phase.is_some() {
            return Err(Error::new(
                ErrorCode::Conflict,
                "The stop test is already going.",
            ));
        }
        open.abort_phase = Some(AbortPhase::Starting);
        open.checklist.begin_abort_test();
        open.file.clone()
    };
    let setup = run::setup(&file.drill, &file);
    let on_hold =
        |call: &str| lock(&open).abort_phase = Some(AbortPhase::Holding { call: call.into() });
    let made = abort_test::make(
        engine.active_runs(),
        &*engine.0.clock,
        &setup,
        input.by_hand,
        on_hold,
    )
    .await;
    let (test, tools) = made.clone().unwrap_or_else(|error| {
        let failure = Some(error.message);
        (
            AbortTest {
                at: engine.now(),
                held: None,
                took_ms: None,
                failure,
            },
            Default::default(),
        )
    });
    {
        let mut open = lock(&open);
        open.abort_phase = None;
        open.checklist.record_abort_test(&file.drill, test);
        if open.checklist.has_setup_of(&file.drill) {
            open.known_tools.extend(tools);
        }
    }
    made?;
    view_of(engine, &input.checklist).await
}
