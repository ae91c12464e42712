//! The whole checklist in one go, as the command line walks it.

use drillbook_core::checklist::{Observer, Step};

use super::{
    BeginChecklist, ChecklistInput, ChecklistView, SetObservers, TestAbort, UnlockInput,
    check_staging, create, insist, make_abort_test, seal_and_start, set_observers,
};
use crate::run::Started;
use crate::{Engine, Result};

/// Takes each step, tells `on_step` how it went, and starts the run if none refused.
pub async fn walk_through(
    engine: &Engine,
    input: BeginChecklist,
    observers: Vec<Observer>,
    mut on_step: impl FnMut(Step, &ChecklistView),
) -> Result<Started> {
    let checklist = create(engine, input).await?;
    let view = set_observers(
        engine,
        SetObservers {
            checklist: checklist.clone(),
            observers,
        },
    )
    .await?;
    // Live from here on, so that a stop between two steps is not missed.
    let control = engine
        .active_runs()
        .start(engine.new_run_id(), &view.view.drill)?;

    let staging = check_staging(
        engine,
        ChecklistInput {
            checklist: checklist.clone(),
        },
    );
    let view = control.unless_stopped(staging).await?;
    for step in [Step::Staging, Step::Hypothesis, Step::Observers] {
        on_step(step, &view);
    }
    insist(view.refusals, |step| step != Step::AbortTest)?;

    let tested = make_abort_test(
        engine,
        TestAbort {
            checklist: checklist.clone(),
            by_hand: false,
        },
    );
    let tested = tested.await?;
    if let Some(cause) = control.cause() {
        return Err(drillbook_runner::Error::stopped_early(&cause).into());
    }
    on_step(Step::AbortTest, &tested);
    seal_and_start(
        engine,
        control,
        UnlockInput {
            checklist,
            digest: view.digest,
        },
        None,
    )
    .await
}
