//! How a game day takes part in a drill's checklist and run.

use std::path::Path;
use std::time::Duration;

use drillbook_core::checklist::Observer;
use drillbook_core::game_day::{DayStage, GameDay, GameDayEvent};
use drillbook_core::run::{StopCause, StopSource};

use super::OpenChecklist;
use crate::audience::presence;
use crate::game_day_record::{drill_of, load, question_digest, record};
use crate::{Engine, Error, Result};

const LOOK_EVERY: Duration = Duration::from_millis(250);
const OUT_OF_TURN: &str = "This drill is not next in the game day.";

/// The checklist's observers are the day's, as they are this moment.
pub(crate) fn inform(engine: &Engine, day: &GameDay, open: &mut OpenChecklist) {
    let observers = day.plan.observers.iter().map(|observer| Observer {
        name: observer.name.clone(),
        checked_in: presence(engine, day, &observer.name).is_some(),
    });
    open.checklist.set_observers(observers.collect());
    open.occasion.facilitator = Some(day.plan.facilitator.clone());

    let is_next = day
        .current()
        .is_some_and(|(_, item, _)| Path::new(&item.path) == open.file.path);
    let is_in_turn = day.trusted && is_next && day.stage() == DayStage::Checklist;
    let why = (!is_in_turn).then(|| format!("{OUT_OF_TURN} {}", day.stage().sentence()));
    open.checklist.set_out_of_turn(why);
}

/// Records the go. A run that the day cannot account for is stopped.
pub(crate) async fn went(engine: &Engine, day: &str, run: &str, live_observer: bool) {
    match record_go(engine, day, run).await {
        Ok(day) if live_observer => {
            tokio::spawn(stop_when_unwatched(engine.clone(), day, run.to_owned()));
        }
        Ok(_) => {}
        Err(error) => pull(
            engine,
            run,
            StopCause::new(StopSource::RecordFailed, &error.message),
        ),
    }
}

async fn record_go(engine: &Engine, day: &str, run: &str) -> Result<GameDay> {
    let day = load(engine, day).await?;
    let (index, item, _) = day.current().ok_or_else(|| Error::bad_input(OUT_OF_TURN))?;
    let digest = drill_of(engine, &day, item)
        .map(|drill| question_digest(&drill))
        .unwrap_or_default();
    record(
        engine,
        &day,
        GameDayEvent::ItemRan {
            item: index,
            run: run.into(),
            digest,
        },
    )
    .await?;
    Ok(day)
}

async fn stop_when_unwatched(engine: Engine, mut day: GameDay, run: String) {
    while engine.active_runs().get(&run).is_some() {
        if day
            .plan
            .observers
            .iter()
            .all(|observer| presence(&engine, &day, &observer.name).is_none())
        {
            let detail = "The drill needs a live observer, and the last one was lost";
            return pull(&engine, &run, StopCause::new(StopSource::Condition, detail));
        }
        tokio::time::sleep(LOOK_EVERY).await;
        // A record that is slow or failing must not put off the look at who is watching.
        if let Ok(Ok(latest)) = tokio::time::timeout(LOOK_EVERY, load(&engine, &day.id)).await {
            day = latest;
        }
    }
}

fn pull(engine: &Engine, run: &str, cause: StopCause) {
    if let Some(live) = engine.active_runs().get(run) {
        live.pull(cause);
    }
}
