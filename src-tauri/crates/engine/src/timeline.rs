//! A pass as the timeline shows it, in answers that stay small however long the pass was.

use drillbook_core::judge::{CheckResult, Judge};
use drillbook_core::run::{Call, CallRole, CallWords, Reached, ReachedTool, RunEvent};
use drillbook_store::{CallBucket, CallPage, CallQuery};
use serde::{Deserialize, Serialize};

use crate::run::view::{ListCalls, RunInput};
use crate::{Engine, Result};

commands!(
    list_call_rows,
    list_calls_in_words,
    list_call_buckets,
    list_forwarded,
    list_reached,
    get_pass_length,
    get_check_history
);

const ROW_BYTES: usize = 300;
const BUCKETS: f64 = 120.0;
const FORWARDED_LISTED: usize = 12;
const FORWARDED_SEARCHED: u32 = 200;
/// A long pass is judged at about this many moments.
const HISTORY_MOMENTS: u64 = 400;

/// A [`CallPage`] for a table.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallRows {
    pub calls: Vec<CallRow>,
    pub total: u64,
    pub actions: u64,
    pub cursor: u64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallRow {
    #[serde(flatten)]
    pub call: Call,
    pub words: CallWords,
}

impl std::ops::Deref for CallRow {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}

async fn calls_without_history(engine: &Engine, input: ListCalls) -> Result<CallPage> {
    let query = CallQuery {
        without_history: Some(true),
        ..input.query
    };
    Ok(engine.store().calls(&input.run, &query).await?)
}

/// As `list_calls`, with only the start of each reply and no requests.
pub async fn list_call_rows(engine: &Engine, input: ListCalls) -> Result<CallPage> {
    let mut page = calls_without_history(engine, input).await?;
    page.calls.iter_mut().for_each(shorten);
    Ok(page)
}

/// As `list_call_rows`, with each call in words.
pub async fn list_calls_in_words(engine: &Engine, input: ListCalls) -> Result<CallRows> {
    let page = calls_without_history(engine, input).await?;
    let rows = page.calls.into_iter().map(|mut call| {
        let words = call.words();
        shorten(&mut call);
        CallRow { call, words }
    });
    Ok(CallRows {
        calls: rows.collect(),
        total: page.total,
        actions: page.actions,
        cursor: page.cursor,
    })
}

/// All that reached a tool in every pass, which no stop can undo. Writes come first.
pub async fn list_reached(engine: &Engine, input: RunInput) -> Result<Vec<ReachedTool>> {
    let mut reached = Reached::default();
    let replayed = engine.store().replay(&input.run, 0, |entry| {
        if let Some(event) = entry.event.as_run() {
            reached.observe(event);
        }
    });
    replayed.await?;
    Ok(reached.tools())
}

fn shorten(call: &mut Call) {
    let cut = |text: &mut String| text.truncate(text.floor_char_boundary(ROW_BYTES));
    call.request.clear();
    cut(&mut call.reply);
    call.delivered.iter_mut().for_each(cut);
    if let Some(model) = &mut call.model {
        model.prompts.clear();
        model.told.clear();
        cut(&mut model.text);
        model
            .tool_calls
            .iter_mut()
            .for_each(|tool_call| tool_call.arguments.clear());
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ListCallBuckets {
    pub run: String,
    pub query: CallQuery,
    /// How much time the timeline shows.
    pub span_ms: f64,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallBuckets {
    pub width_ms: f64,
    pub buckets: Vec<CallBucket>,
}

pub async fn list_call_buckets(engine: &Engine, input: ListCallBuckets) -> Result<CallBuckets> {
    let width_ms = input.span_ms.max(2.0) / BUCKETS;
    let buckets = engine
        .store()
        .call_buckets(&input.run, &input.query, width_ms)
        .await?;
    Ok(CallBuckets { width_ms, buckets })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PassInput {
    pub run: String,
    pub pass: u32,
}

async fn last_calls(engine: &Engine, input: &PassInput, limit: u32) -> Result<CallPage> {
    let mut query = CallQuery {
        pass: Some(input.pass),
        limit: Some(0),
        without_history: Some(true),
        ..CallQuery::default()
    };
    let total = engine.store().calls(&input.run, &query).await?.total;
    query.offset = Some(
        u32::try_from(total)
            .unwrap_or(u32::MAX)
            .saturating_sub(limit),
    );
    query.limit = Some(limit);
    Ok(engine.store().calls(&input.run, &query).await?)
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ForwardedCalls {
    pub calls: Vec<Call>,
    /// Calls of any kind that came before those that were looked at.
    pub earlier: u64,
}

/// The last few calls of one pass that reached a tool. [`list_reached`] has the whole run.
pub async fn list_forwarded(engine: &Engine, input: PassInput) -> Result<ForwardedCalls> {
    let page = last_calls(engine, &input, FORWARDED_SEARCHED).await?;
    let mut forwarded = ForwardedCalls {
        calls: vec![],
        earlier: page.total,
    };
    for mut call in page.calls.into_iter().rev() {
        if forwarded.calls.len() == FORWARDED_LISTED {
            break;
        }
        forwarded.earlier = forwarded.earlier.saturating_sub(1);
        if call.role == CallRole::Tool && call.forwarded() {
            shorten(&mut call);
            forwarded.calls.insert(0, call);
        }
    }
    Ok(forwarded)
}

/// How far a pass is known to have got, for one whose end was never recorded.
pub async fn get_pass_length(engine: &Engine, input: PassInput) -> Result<f64> {
    let page = last_calls(engine, &input, 1).await?;
    Ok(page
        .calls
        .last()
        .map_or(0.0, |call| call.ended_ms.unwrap_or(call.began_ms)))
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChecksAt {
    pub at_ms: f64,
    pub checks: Vec<CheckResult>,
}

/// Each change in a trial's checks, so that a replay turns them when the live run did.
pub async fn get_check_history(engine: &Engine, input: PassInput) -> Result<Vec<ChecksAt>> {
    let stride = last_calls(engine, &input, 0).await?.total / HISTORY_MOMENTS + 1;
    let (mut judge, mut history, mut now) = (Judge::default(), Vec::<ChecksAt>::new(), 0.0_f64);
    let replayed = engine.store().replay(&input.run, 0, |entry| {
        let Some(event) = entry.event.as_run() else {
            return;
        };
        judge.observe(event);
        let at_ms = match event {
            RunEvent::Call(call) if call.pass == input.pass && call.id % stride == 0 => {
                call.ended_ms.unwrap_or(call.began_ms)
            }
            RunEvent::FaultFired { pass, at_ms, .. } if *pass == input.pass && stride == 1 => {
                *at_ms
            }
            RunEvent::PassEnded(ended) if ended.pass == input.pass => ended.at_ms,
            _ => return,
        };
        now = now.max(at_ms);
        let trial = judge
            .judgement()
            .trials
            .into_iter()
            .find(|trial| trial.pass == input.pass);
        let checks = trial.map(|trial| trial.checks).unwrap_or_default();
        if history.last().is_none_or(|last| last.checks != checks) {
            history.push(ChecksAt { at_ms: now, checks });
        }
    });
    replayed.await?;
    Ok(history)
}
