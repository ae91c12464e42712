//! The checklist's commands: they gather the evidence that core's rules weigh.

mod abort_test;
mod unattended;
mod walk;

use std::path::PathBuf;
use std::sync::Arc;

use drillbook_core::checklist::{AbortTest, Checklist, Observer, Refusal, StagingEvidence, Step};
use drillbook_core::drill::Hypothesis;
use drillbook_core::limits::{NOTE_BYTES, TRIALS};
use serde::Deserialize;
use ts_rs::TS;

pub use self::unattended::walk_through;
use self::walk::Occasion;
pub use self::walk::{AbortPhase, ChecklistView};
pub(crate) use self::walk::{Walk, Walks};
use crate::drills::{DrillFile, edited_elsewhere};
use crate::production::Gate;
use crate::run::live::Live;
use crate::run::{self, Plan, Started};
use crate::{Engine, Error, ErrorCode, Result, lock, random_id};

commands!(
    begin_checklist,
    get_checklist,
    check_staging,
    set_hypothesis,
    set_observers,
    set_facilitator,
    test_abort,
    unlock
);

/// Slow enough for a room to follow.
const PRACTICE_PACE_MS: u32 = 600;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct BeginChecklist {
    /// The drill file. For a re-drill, the default is the file that found the finding.
    pub path: Option<PathBuf>,
    /// Makes it a re-drill, of as many trials as this finding still needs.
    pub finding: Option<String>,
    pub game_day: Option<String>,
    pub facilitator: Option<String>,
    /// In place of the drill's own number.
    pub trials: Option<u32>,
    /// Repeats an earlier run's chances.
    pub seed: Option<u32>,
}

#[derive(Deserialize, TS)]
pub struct ChecklistInput {
    pub checklist: String,
}

/// Opens a drill's checklist, and runs its staging check.
pub async fn begin_checklist(engine: &Engine, input: BeginChecklist) -> Result<ChecklistView> {
    let checklist = open(engine, input).await?;
    check_staging(engine, ChecklistInput { checklist }).await
}

async fn open(engine: &Engine, mut input: BeginChecklist) -> Result<String> {
    if input.trials.is_some_and(|trials| !(1..=TRIALS).contains(&trials)) {
        return Err(Error::bad_input(format!("A run has from 1 to {TRIALS} trials.")));
    }
    let mut warning = None;
    if let Some(finding) = &input.finding {
        let plan = crate::findings::redrill_plan(engine, finding, input.path).await?;
        (input.finding, input.path, warning) = (Some(plan.finding), Some(plan.path), plan.warning);
        input.trials.get_or_insert(plan.trials);
    }
    let path = input.path.ok_or_else(|| Error::bad_input("Name a drill file or a finding."))?;
    let file = DrillFile::load(&path)?;
    let BeginChecklist { finding, game_day, facilitator, trials, seed, .. } = input;
    let id = random_id(8);
    engine.0.session.walks.add(Walk {
        id: id.clone(),
        checklist: Checklist::new(file.drill.clone(), &engine.store().digest_key()),
        file,
        occasion: Occasion { finding, game_day, facilitator, trials, seed, warning },
        known_tools: Default::default(),
        abort_phase: None,
        run: None,
    });
    Ok(id)
}

/// Brings the checklist up to date with its file and the record, then calls `act` on it.
async fn with_walk<T>(
    engine: &Engine,
    id: &str,
    act: impl FnOnce(&mut Walk) -> Result<T>,
) -> Result<T> {
    let walk = engine.0.session.walks.get(id)?;
    let tier = lock(&walk).file.drill.environment.tier;
    let gate = Gate::for_tier(engine, tier).await?;
    let day = lock(&walk).occasion.game_day.clone();
    let day = match day {
        Some(day) => Some(crate::game_day::load(engine, &day).await?),
        None => None,
    };
    let mut walk = lock(&walk);
    walk.refresh()?;
    day.iter().for_each(|day| crate::game_day::checklist::inform(engine, day, &mut walk));
    walk.face(&gate);
    act(&mut walk)
}

pub async fn get_checklist(engine: &Engine, input: ChecklistInput) -> Result<ChecklistView> {
    with_walk(engine, &input.checklist, |walk| walk.view(engine)).await
}

/// Evidence may quote a command, an address or a probe's output, so secrets are taken out.
pub(crate) async fn staging_evidence(engine: &Engine, file: &DrillFile) -> Vec<StagingEvidence> {
    let redactor = run::redactor(&file.drill);
    let redact = |it: StagingEvidence| StagingEvidence { detail: redactor.text(&it.detail), ..it };
    crate::staging::check(engine.home(), &file.drill, file.folder())
        .await
        .into_iter()
        .map(redact)
        .collect()
}

pub async fn check_staging(engine: &Engine, input: ChecklistInput) -> Result<ChecklistView> {
    let file = with_walk(engine, &input.checklist, |walk| Ok(walk.file.clone())).await?;
    let evidence = staging_evidence(engine, &file).await;
    with_walk(engine, &input.checklist, |walk| {
        if walk.checklist.has_setup_of(&file.drill) {
            walk.checklist.report.staging = Some(evidence);
        }
        walk.view(engine)
    })
    .await
}

#[derive(Deserialize, TS)]
pub struct SetHypothesis {
    pub checklist: String,
    /// The checklist's digest when the editing began.
    pub digest: String,
    pub hypothesis: Hypothesis,
}

/// Writes the hypothesis into the drill file.
pub async fn set_hypothesis(engine: &Engine, input: SetHypothesis) -> Result<ChecklistView> {
    with_walk(engine, &input.checklist, |walk| {
        if walk.checklist.digest() != input.digest {
            return Err(edited_elsewhere());
        }
        walk.file.save_hypothesis(&input.hypothesis)
    })
    .await?;
    get_checklist(engine, ChecklistInput { checklist: input.checklist }).await
}

#[derive(Deserialize, TS)]
pub struct SetObservers {
    pub checklist: String,
    pub observers: Vec<Observer>,
}

pub async fn set_observers(engine: &Engine, input: SetObservers) -> Result<ChecklistView> {
    if input.observers.iter().map(|it| it.name.len()).sum::<usize>() > NOTE_BYTES {
        let limit = NOTE_BYTES / 1024;
        return Err(Error::bad_input(format!(
            "The observers' names pass the limit of {limit} KiB."
        )));
    }
    let mut observers: Vec<Observer> = Vec::new();
    for Observer { name, checked_in } in input.observers {
        match observers.iter_mut().find(|it| it.name == name.trim()) {
            Some(same) => same.checked_in |= checked_in,
            None if name.trim().is_empty() => {}
            None => observers.push(Observer { name: name.trim().into(), checked_in }),
        }
    }
    lock(&*engine.0.session.walks.get(&input.checklist)?).checklist.report.observers = observers;
    get_checklist(engine, ChecklistInput { checklist: input.checklist }).await
}

#[derive(Deserialize, TS)]
pub struct SetFacilitator {
    pub checklist: String,
    pub name: String,
}

pub async fn set_facilitator(engine: &Engine, input: SetFacilitator) -> Result<ChecklistView> {
    let name = crate::typed::given("The facilitator's name", Some(input.name))?;
    with_walk(engine, &input.checklist, |walk| match walk.occasion.game_day {
        Some(_) => Err(Error::bad_input("A game day's facilitator is named in its plan.")),
        None => {
            walk.occasion.facilitator = name;
            Ok(())
        }
    })
    .await?;
    get_checklist(engine, ChecklistInput { checklist: input.checklist }).await
}

#[derive(Deserialize, TS)]
pub struct TestAbort {
    pub checklist: String,
    /// Wait for a person to pull the stop, rather than pull it at once.
    pub by_hand: bool,
}

/// Makes the abort test, and returns when it has ended. It starts the real agent, so the staging
/// check is made again first.
pub async fn test_abort(engine: &Engine, input: TestAbort) -> Result<ChecklistView> {
    let view = check_staging(engine, ChecklistInput { checklist: input.checklist.clone() }).await?;
    insist(view.refusals, |step| step == Step::Staging)?;
    make_abort_test(engine, input).await
}

async fn make_abort_test(engine: &Engine, input: TestAbort) -> Result<ChecklistView> {
    let walk = engine.0.session.walks.get(&input.checklist)?;
    let file = {
        let mut walk = lock(&walk);
        insist(walk.checklist.refusals(engine.now()), |step| step == Step::Staging)?;
        if walk.abort_phase.is_some() {
            return Err(Error::new(ErrorCode::Conflict, "The abort test is already going."));
        }
        walk.abort_phase = Some(AbortPhase::Starting);
        walk.checklist.report.abort_test = None;
        walk.file.clone()
    };
    let on_hold =
        |call: &str| lock(&walk).abort_phase = Some(AbortPhase::Holding { call: call.into() });
    let made = abort_test::make(engine, &file, input.by_hand, on_hold).await;
    let made = made.map_err(|error| run::redacted(&file.drill, error));
    let (mut test, tools) = made.clone().unwrap_or_else(|error| {
        let failure = Some(error.message);
        (AbortTest { at: engine.now(), held: None, took_ms: None, failure }, Default::default())
    });
    test.failure = test.failure.map(|it| run::redactor(&file.drill).text(&it));
    {
        let mut walk = lock(&walk);
        walk.abort_phase = None;
        if walk.checklist.has_setup_of(&file.drill) {
            walk.checklist.report.abort_test = Some(test);
            walk.known_tools.extend(tools);
        }
    }
    made?;
    get_checklist(engine, ChecklistInput { checklist: input.checklist }).await
}

#[derive(Deserialize, TS)]
pub struct UnlockInput {
    pub checklist: String,
    /// The digest of the drill that the facilitator read.
    pub digest: String,
}

/// Seals the hypothesis and starts the run. Returns the run's id.
pub async fn unlock(engine: &Engine, input: UnlockInput) -> Result<String> {
    let view = get_checklist(engine, ChecklistInput { checklist: input.checklist.clone() }).await?;
    insist(view.refusals, |_| true)?;
    let live = Live::start(engine, engine.new_run_id(), &view.view.drill)?;
    Ok(seal_and_start(engine, live, input, view.practice.then_some(PRACTICE_PACE_MS)).await?.run)
}

async fn seal_and_start(
    engine: &Engine,
    live: Arc<Live>,
    input: UnlockInput,
    pace_ms: Option<u32>,
) -> Result<Started> {
    let plan = with_walk(engine, &input.checklist, |walk| {
        let unlock = Some(walk.checklist.unlock(&input.digest, engine.now())?);
        Ok(Plan { file: walk.file.clone(), opened: walk.opening(engine), unlock, pace_ms })
    });
    let plan = plan.await?;
    let (day, live_observer) = (plan.opened.game_day.clone(), plan.file.drill.live_observer);
    let started = run::start(engine, live, plan).await?;
    if let Some(day) = day {
        crate::game_day::checklist::went(engine, &day, &started.run, live_observer).await;
    }
    lock(&*engine.0.session.walks.get(&input.checklist)?).run = Some(started.run.clone());
    Ok(started)
}

/// An error if any of the steps that `matters` picks has refused.
pub(crate) fn insist(mut refusals: Vec<Refusal>, matters: impl Fn(Step) -> bool) -> Result<()> {
    refusals.retain(|it| matters(it.step));
    if refusals.is_empty() { Ok(()) } else { Err(refusals.into()) }
}
