//! Runs as screens show them. All of it is read from the record, so only what is committed shows.

use std::collections::{BTreeMap, HashMap};

use drillbook_core::drill::{Expectation, Fault, Tier};
use drillbook_core::entry::{Entry, Event};
use drillbook_core::judge::{Judge, Judgement};
use drillbook_core::run::{CallRole, ResultRow, RunEvent, RunSummary, Stopped, Switches};
use drillbook_store::{CallPage, CallQuery, OutputChunk};
use serde::{Deserialize, Serialize};

pub use crate::compat::list_runs;
use crate::{Engine, Error, Result};
use drillbook_runner::abort_test::ABORT_TEST;

commands!(pulse, get_run, list_calls, get_output);

/// The little that a window asks for several times a second.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Pulse {
    /// Changes whenever the record does.
    pub revision: u64,
    /// In any process that uses this data folder.
    pub live: Vec<LiveRun>,
    pub hold: Option<crate::hold::Hold>,
    /// The latest stop that could not be confirmed.
    pub unconfirmed: Option<Stopped>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LiveRun {
    pub run: String,
    pub title: String,
    pub tier: Tier,
    pub abort_test: bool,
    /// The run can be opened. Until then it is in its checklist, or starting its servers.
    pub recorded: bool,
}

pub async fn pulse(engine: &Engine, (): ()) -> Result<Pulse> {
    let mut live = Vec::new();
    for run in engine.live_runs() {
        // The stop must stay in view whatever state the record is in.
        let opened = engine
            .store()
            .run(&run)
            .await
            .ok()
            .flatten()
            .map(|summary| summary.opened);
        let recorded = opened.is_some();
        let own = engine
            .active_runs()
            .get(&run)
            .map(|active| (active.title.clone(), active.tier));
        let (title, tier) = own
            .or(opened.map(|opened| (opened.title, opened.tier)))
            .unwrap_or_else(|| ("A drill on the command line".into(), Tier::Staging));
        live.push(LiveRun {
            abort_test: run.starts_with(ABORT_TEST),
            run,
            title,
            tier,
            recorded,
        });
    }
    let revision = engine.store().revision().await.unwrap_or_default();
    Ok(Pulse {
        revision,
        live,
        hold: crate::hold::current(engine.home()),
        unconfirmed: engine.active_runs().unconfirmed(),
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunInput {
    /// A run's id, or enough of its start to tell it from the others.
    pub run: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunView {
    pub summary: RunSummary,
    /// It has no verdict yet.
    pub live: bool,
    /// This process runs it, and so can switch its faults.
    pub own: bool,
    /// While it is live, the verdict if it ended now.
    pub judgement: Judgement,
    /// Its verdict is from an earlier version of the rules.
    pub has_older_rules: bool,
    /// Says so if Drillbook played any of its dependencies.
    pub stand_ins: Option<String>,
    /// Each fault as a sentence.
    pub faults: Vec<String>,
    /// Each expectation as a sentence.
    pub predictions: Vec<String>,
    /// Each prediction beside what happened, and a hang that none of them covers.
    pub results: Vec<ResultRow>,
    /// Whether each fault is on now.
    pub switched_on: Vec<bool>,
    /// Says so if someone switched a fault off.
    pub switched_off: Option<String>,
    /// Every entry but calls, firings and output.
    pub outline: Vec<Entry>,
    /// While it is live, what each pass has used so far.
    pub usage: Vec<PassUsage>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PassUsage {
    pub pass: u32,
    pub calls: u64,
    pub tokens: u64,
}

/// A judge for each live run that someone is watching, fed only what is new.
#[derive(Default)]
pub(crate) struct Followers(tokio::sync::Mutex<HashMap<String, Follower>>);

#[derive(Default)]
struct Follower {
    next: u64,
    judge: Judge,
    usage: BTreeMap<u32, PassUsage>,
}

impl Follower {
    fn observe(&mut self, entry: &Entry) {
        self.next = entry.seq + 1;
        let Event::Run(event) = &entry.event else {
            return;
        };
        self.judge.observe(event);
        if let RunEvent::Call(call) = event
            && call.ended_ms.is_some()
            && !call.duplicate
            && matches!(call.role, CallRole::Tool | CallRole::Model)
        {
            let usage = self.usage.entry(call.pass).or_default();
            usage.pass = call.pass;
            usage.calls += 1;
            usage.tokens += call
                .model
                .as_ref()
                .map_or(0, |model| model.input_tokens + model.output_tokens);
        }
    }
}

pub(crate) async fn summary(engine: &Engine, run: &str) -> Result<RunSummary> {
    let id = engine.store().find_run(run).await?;
    let summary = engine.store().run(&id).await?;
    summary.ok_or_else(|| Error::not_found(format!("There is no run {id}.")))
}

/// A judge that has seen all that the record holds of the run.
pub(crate) async fn rejudge(engine: &Engine, run: &str) -> Result<Judge> {
    let mut follower = Follower::default();
    engine
        .store()
        .replay(run, 0, |entry| follower.observe(entry))
        .await?;
    Ok(follower.judge)
}

/// The verdict so far of a run in this process. Unlike [`get_run`], it reads no call again.
pub async fn own_judgement(engine: &Engine, run: &str) -> Option<Judgement> {
    engine.active_runs().get(run)?.judgement().await
}

pub async fn get_run(engine: &Engine, RunInput { run }: RunInput) -> Result<RunView> {
    let summary = summary(engine, &run).await?;
    let mut followers = engine.0.session.followers.0.lock().await;
    let (judgement, usage) = match &summary.judgement {
        Some(judgement) => {
            followers.remove(&summary.id);
            (judgement.clone(), vec![])
        }
        None => {
            let follower = followers.entry(summary.id.clone()).or_default();
            let from = follower.next;
            engine
                .store()
                .replay(&summary.id, from, |entry| follower.observe(entry))
                .await?;
            (
                follower.judge.judgement(),
                follower.usage.values().cloned().collect(),
            )
        }
    };
    drop(followers);
    let outline = engine.store().outline(&summary.id).await?;
    let mut switches = Switches::default();
    outline
        .iter()
        .filter_map(|entry| entry.event.as_run())
        .for_each(|event| switches.observe(event));
    let drill = summary.drill.iter();
    Ok(RunView {
        stand_ins: summary
            .drill
            .as_ref()
            .and_then(|drill| drill.stand_in_words()),
        has_older_rules: judgement.rules < drillbook_core::judge::RULES,
        results: drill
            .clone()
            .flat_map(|drill| ResultRow::all(drill, &judgement))
            .collect(),
        switched_on: drill
            .clone()
            .flat_map(|drill| switches.states(drill))
            .collect(),
        switched_off: drill.clone().find_map(|drill| switches.remark(drill)),
        live: summary.judgement.is_none(),
        own: engine.active_runs().get(&summary.id).is_some(),
        judgement,
        faults: drill
            .clone()
            .flat_map(|drill| &drill.faults)
            .map(Fault::sentence)
            .collect(),
        predictions: drill
            .flat_map(|drill| drill.expectations())
            .map(Expectation::sentence)
            .collect(),
        outline,
        usage,
        summary,
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ListCalls {
    pub run: String,
    pub query: CallQuery,
}

pub async fn list_calls(engine: &Engine, input: ListCalls) -> Result<CallPage> {
    Ok(engine.store().calls(&input.run, &input.query).await?)
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GetOutput {
    pub run: String,
    pub pass: u32,
}

/// What the agent printed in one pass.
pub async fn get_output(engine: &Engine, input: GetOutput) -> Result<Vec<OutputChunk>> {
    Ok(engine.store().output(&input.run, input.pass).await?)
}
