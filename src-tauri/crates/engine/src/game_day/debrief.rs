//! One drill's debrief: the room's calls beside what happened, and the prompts.

use drillbook_core::drill::excerpt;
use drillbook_core::game_day::{DebriefPrompt, RoomCall};
use drillbook_core::judge::Verdict;
use drillbook_core::run::{BASELINE, Call, CallRole, RunEvent};
use drillbook_store::CallQuery;
use serde::{Deserialize, Serialize};

use super::{drafts, load};
use crate::findings::{RunFindingsInput, run_findings};
use crate::run::view::{RunInput, RunView, get_run};
use crate::{Engine, Error, Result};

const ANSWER_LETTERS: usize = 240;

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ItemInput {
    pub day: String,
    pub item: u32,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ItemDebrief {
    pub run: String,
    pub verdict: Option<Verdict>,
    pub calls: Vec<JudgedCall>,
    pub prompts: Vec<PromptView>,
    /// The ids of the run's findings that still need an owner.
    pub unowned: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct JudgedCall {
    #[serde(flatten)]
    pub call: RoomCall,
    /// `None` if the run settled nothing.
    pub right: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PromptView {
    pub prompt: DebriefPrompt,
    pub question: String,
    /// What the record has to say on it.
    pub evidence: Vec<String>,
    pub answer: String,
    /// What was being typed in its place, and has not been recorded.
    pub draft: Option<String>,
}

pub async fn get_item_debrief(engine: &Engine, input: ItemInput) -> Result<ItemDebrief> {
    let day = load(engine, &input.day).await?;
    let ran = day
        .items
        .get(input.item as usize)
        .and_then(|item| Some((item, item.run.clone()?)));
    let (item, id) = ran.ok_or_else(|| Error::not_found("That drill has not been run."))?;
    let run = get_run(engine, RunInput { run: id.clone() }).await?;
    let verdict = run.summary.verdict();
    let held = verdict
        .filter(|verdict| verdict.is_conclusive())
        .map(|verdict| verdict == Verdict::Held);

    let mut prompts = vec![];
    for prompt in DebriefPrompt::ALL {
        let evidence = match prompt {
            DebriefPrompt::Surprised => surprises(&run),
            DebriefPrompt::Noticed => time_to_notice(engine, &run).await?,
            DebriefPrompt::Customer => first_answer(&run).into_iter().collect(),
            DebriefPrompt::Fix => vec![],
        };
        let answer = item.answers.iter().find(|answer| answer.prompt == prompt);
        let answer = answer.map(|answer| answer.text.clone()).unwrap_or_default();
        let draft = drafts::draft(engine, &day.id, input.item, prompt);
        prompts.push(PromptView {
            draft: draft.filter(|draft| *draft != answer && !item.closed),
            prompt,
            question: prompt.question().into(),
            evidence,
            answer,
        });
    }
    let judged = |call: &RoomCall| JudgedCall {
        right: held.map(|held| held == call.holds),
        call: call.clone(),
    };
    let calls = item.calls.iter().map(judged).collect();
    Ok(ItemDebrief {
        unowned: unowned_findings(engine, &id).await?,
        run: id,
        verdict,
        calls,
        prompts,
    })
}

/// A finding always has a due date, from its severity if nobody sets one.
pub(super) async fn unowned_findings(engine: &Engine, run: &str) -> Result<Vec<String>> {
    let findings = run_findings(engine, RunFindingsInput { run: run.into() }).await?;
    let seen = findings
        .into_iter()
        .filter(|found| found.seen)
        .map(|found| found.finding);
    let unowned = seen.filter(|finding| finding.state.needs_work() && finding.owner.is_none());
    Ok(unowned.map(|finding| finding.id).collect())
}

fn events(run: &RunView) -> impl Iterator<Item = &RunEvent> {
    run.outline.iter().filter_map(|entry| entry.event.as_run())
}

fn surprises(run: &RunView) -> Vec<String> {
    let unwelcome = run
        .judgement
        .surprises
        .iter()
        .filter(|surprise| !surprise.welcome);
    unwelcome
        .map(|surprise| surprise.sentence.clone())
        .collect()
}

fn first_answer(run: &RunView) -> Option<String> {
    let ended = events(run).find_map(|event| match event {
        RunEvent::PassEnded(ended) if ended.pass != BASELINE => Some(ended),
        _ => None,
    })?;
    Some(match excerpt(&ended.answer, ANSWER_LETTERS).as_str() {
        "" => format!("In trial {} the agent said nothing.", ended.pass),
        answer => format!("In trial {} the agent said: “{answer}”", ended.pass),
    })
}

/// From the first faulted call to the agent's next call, and to the first note in that trial.
async fn time_to_notice(engine: &Engine, run: &RunView) -> Result<Vec<String>> {
    let faulted = CallQuery {
        faulted: Some(true),
        ..CallQuery::default()
    };
    let Some(fault) = first_call(engine, run, faulted, |_| true).await? else {
        return Ok(vec![]);
    };
    let pass = Some(fault.pass);
    let since = |ms: f64| format!("{:.2} s", (ms - fault.began_ms) / 1000.0);
    let later = CallQuery {
        pass,
        after: Some(fault.id),
        ..CallQuery::default()
    };
    let is_a_new_attempt = |call: &Call| {
        !call.duplicate
            && call.role != CallRole::Plumbing
            && call.wrapper != Some(fault.id)
            && fault.wrapper != Some(call.id)
    };
    let agent = match first_call(engine, run, later, is_a_new_attempt).await? {
        Some(next) => format!(
            "next called `{}`, {} later",
            next.name(),
            since(next.began_ms)
        ),
        None => "made no further call".into(),
    };
    let note = events(run).find_map(|event| match event {
        RunEvent::Note(note)
            if note.pass > pass || note.pass == pass && note.at_ms >= Some(fault.began_ms) =>
        {
            Some(note)
        }
        _ => None,
    });
    let people = match note.map(|note| (note.pass, note.at_ms)) {
        Some((noted, Some(ms))) if noted == pass => {
            format!("The first note was pinned {} after it.", since(ms))
        }
        Some((Some(noted), _)) => format!("The first note was in trial {noted}."),
        _ => "Nobody made a note during the trials.".into(),
    };
    let opening = format!(
        "After the fault on `{}` in trial {}",
        fault.name(),
        fault.pass
    );
    Ok(vec![format!("{opening}, the agent {agent}."), people])
}

async fn first_call(
    engine: &Engine,
    run: &RunView,
    mut query: CallQuery,
    is_wanted: impl Fn(&Call) -> bool,
) -> Result<Option<Call>> {
    (query.limit, query.without_history) = (Some(1), Some(true));
    while let Some(call) = engine
        .store()
        .calls(&run.summary.id, &query)
        .await?
        .calls
        .pop()
    {
        if is_wanted(&call) {
            return Ok(Some(call));
        }
        query.after = Some(call.id);
    }
    Ok(None)
}
