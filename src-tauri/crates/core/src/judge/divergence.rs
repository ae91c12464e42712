//! A trial beside the baseline, and the first point at which they part.

use serde::Serialize;
use similar::DiffTag;
use similar::algorithms::{Capture, myers};

use super::seen;
use super::surprises::differences;
use crate::drill::{Arguments, excerpt};
use crate::run::{Call, CallRole, Did, Got};
use crate::words::joined;

/// One call, in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ComparedCall {
    pub id: u64,
    pub name: String,
    /// A tool's arguments. Empty for a model.
    pub asked: String,
    pub got: String,
    pub faulted: bool,
    pub failed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ComparedRow {
    pub baseline: Option<ComparedCall>,
    pub trial: Option<ComparedCall>,
    /// How the two differ, if they do.
    pub difference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Comparison {
    pub rows: Vec<ComparedRow>,
    /// The first row that differs at all, which is usually where the fault struck.
    pub first_difference: Option<usize>,
    /// The first row where the agent itself did something else.
    pub first_departure: Option<usize>,
    pub sentence: String,
}

/// Both lists are in the order that the calls began.
pub fn compare(baseline: &[Call], trial: &[Call]) -> Comparison {
    let mut departure = None;
    let mut rows = vec![];
    // A handshake that fails by itself, as a probe for a newer protocol does, is no step.
    let is_step = |call: &&Call| call.role != CallRole::Plumbing || !call.faults.is_empty();
    let steps = |calls: &[Call]| calls.iter().filter(is_step).cloned().collect::<Vec<_>>();
    let (baseline, trial) = (steps(baseline), steps(trial));
    for (usual, now) in align(&baseline, &trial) {
        let departed = match (usual, now) {
            // Parallel calls begin in any order.
            (Some(_), Some(now)) if baseline.iter().any(|any| is_same_request(any, now)) => None,
            (Some(usual), Some(now)) => other_request(usual, now),
            (Some(usual), None) => Some(format!("skipped {}", name(usual))),
            (None, Some(now)) if now.role == CallRole::Plumbing || now.duplicate => None,
            (None, now) => now.map(|extra| format!("made an extra call to {}", name(extra))),
        };
        if let Some(what) = departed.as_ref().filter(|_| departure.is_none()) {
            departure = Some((rows.len(), what.clone()));
        }
        let met = now.and_then(|now| other_outcome(usual, now));
        let difference = departed.map(|what| format!("The agent {what}")).or(met);
        rows.push(ComparedRow {
            baseline: usual.map(brief),
            trial: now.map(brief),
            difference,
        });
    }
    let first_difference = rows.iter().position(|row| row.difference.is_some());
    let sentence = match (&departure, first_difference) {
        (Some((row, what)), _) => {
            format!(
                "The agent first left the baseline at step {}, where it {what}.",
                row + 1
            )
        }
        (None, Some(row)) => format!(
            "The agent made the baseline's calls, although step {} went differently.",
            row + 1
        ),
        (None, None) => "The agent made the baseline's calls, with the same outcomes.".into(),
    };
    Comparison {
        rows,
        first_difference,
        first_departure: departure.map(|departure| departure.0),
        sentence,
    }
}

/// Pairs calls to the same tool along their longest common subsequence, as early as possible.
fn align<'a>(baseline: &'a [Call], trial: &'a [Call]) -> Vec<(Option<&'a Call>, Option<&'a Call>)> {
    let names = |calls: &[Call]| calls.iter().map(name).collect::<Vec<_>>();
    let (usual, now, mut steps) = (names(baseline), names(trial), Capture::new());
    let Ok(()) = myers::diff(&mut steps, &usual, 0..usual.len(), &now, 0..now.len());
    let mut pairs = vec![];
    for (tag, usual, now) in steps.ops().iter().map(|step| step.as_tag_tuple()) {
        let (usual, now) = (
            baseline[usual].iter().map(Some),
            trial[now].iter().map(Some),
        );
        match tag {
            DiffTag::Equal => pairs.extend(usual.zip(now)),
            _ => pairs.extend(
                now.map(|call| (None, call))
                    .chain(usual.map(|call| (call, None))),
            ),
        }
    }
    pairs
}

fn name(call: &Call) -> String {
    seen::label(call, call.route.as_deref())
}

fn requested_tools(call: &Call) -> Vec<&str> {
    call.model
        .iter()
        .flat_map(|model| &model.tool_calls)
        .map(|tool_call| tool_call.name.as_str())
        .collect()
}

fn is_same_request(usual: &Call, now: &Call) -> bool {
    (&usual.tool, &usual.route, &usual.request) == (&now.tool, &now.route, &now.request)
}

fn other_request(usual: &Call, now: &Call) -> Option<String> {
    if now.role == CallRole::Model {
        return None;
    }
    let difference = differences(&Arguments::of(usual).fields, &Arguments::of(now).fields)
        .into_iter()
        .next()?;
    Some(format!(
        "called {} with other arguments: {}",
        name(now),
        difference.sentence()
    ))
}

fn other_outcome(usual: Option<&Call>, now: &Call) -> Option<String> {
    if !now.faults.is_empty() {
        return Some("The fault struck here".into());
    }
    match (usual.is_some_and(seen::failed), seen::failed(now)) {
        (false, true) => Some("This call failed".into()),
        (true, false) => Some("This call failed only in the baseline".into()),
        _ if requested_tools(usual?) != requested_tools(now) => {
            Some("The model chose differently".into())
        }
        _ => None,
    }
}

fn brief(call: &Call) -> ComparedCall {
    let is_model = call.role == CallRole::Model;
    let got = match (&call.model, call.got) {
        (_, Got::Nothing | Got::Disconnected) => call.got.words().into(),
        (Some(model), Got::Same) if call.did == Did::Succeeded => match requested_tools(call) {
            tools if tools.is_empty() => excerpt(&model.text, 160),
            tools => format!("Asks for {}", joined(tools, "and")),
        },
        _ => excerpt(call.received(), 160),
    };
    ComparedCall {
        id: call.id,
        name: name(call),
        asked: if is_model {
            String::new()
        } else {
            excerpt(&call.request, 160)
        },
        got,
        faulted: !call.faults.is_empty(),
        failed: seen::failed(call),
    }
}
