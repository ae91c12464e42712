//! An observer's answer to a question in the hypothesis, during the run or after it.

use std::fs::File;

use drillbook_core::drill::Expectation;
use drillbook_core::judge::{Judge, Judgement};
use drillbook_core::limits::NOTE_BYTES;
use drillbook_core::run::{Evidence, EvidenceSource, RunEvent, RunSummary};
use drillbook_core::words::list;
use serde::Deserialize;

use crate::run::view::{rejudge, summary};
use crate::{Engine, Error, Result};

commands!(answer_question);

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct AnswerQuestion {
    pub run: String,
    /// Indexes the hypothesis's expectations. It can be left out if there is only one question.
    pub expectation: Option<u32>,
    /// The default is every trial.
    pub pass: Option<u32>,
    pub yes: bool,
    pub by: String,
    pub detail: Option<String>,
}

/// Records the answer. A run that has ended gets a new verdict, beside its old one.
pub async fn answer_question(engine: &Engine, input: AnswerQuestion) -> Result<()> {
    let _turn = take_turn(engine).await?;
    let run = summary(engine, &input.run).await?;
    let answer = RunEvent::Evidence(evidence(&run, input)?);
    let Some(stored) = &run.judgement else {
        return match engine.active_runs().writer(&run.id) {
            Some(writer) if writer.send(answer).await.is_ok() => Ok(()),
            _ => Err(Error::bad_input(
                "This run is being judged elsewhere. Answer where it runs, or once it has ended.",
            )),
        };
    };
    let mut judge = replayed(engine, &run, stored).await?;
    let mut events = run
        .drill
        .as_ref()
        .map(|drill| engine.secrets().redactor(drill).event(answer))
        .unwrap_or_default();
    events.iter().for_each(|event| judge.observe(event));
    events.push(RunEvent::Judged(Box::new(judge.judgement())));
    Ok(engine.store().amend_run(&run.id, events).await?)
}

/// A verdict is made from the answers before it, so two at once would each leave the other out.
/// The lock is on a file, since the observer server and the command line are different processes.
async fn take_turn(engine: &Engine) -> Result<File> {
    let path = engine.home().join("answers.lock");
    let lock = move || {
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|error| Error::io("lock", &path, error))
    };
    tokio::task::spawn_blocking(lock)
        .await
        .map_err(Error::setup)?
}

fn evidence(run: &RunSummary, input: AnswerQuestion) -> Result<Evidence> {
    let refuse = |message: String| Err(Error::bad_input(message));
    let expectations = run
        .drill
        .iter()
        .flat_map(|drill| drill.expectations())
        .zip(0..);
    let questions: Vec<u32> = expectations
        .filter(|numbered| matches!(numbered.0, Expectation::Observer(_)))
        .map(|numbered| numbered.1)
        .collect();
    let expectation = match (input.expectation, questions.as_slice()) {
        (_, []) => return refuse("This run's prediction asks observers nothing.".into()),
        (None, [only]) => *only,
        (Some(index), _) if questions.contains(&index) => index,
        _ => {
            let numbers: Vec<_> = questions
                .iter()
                .map(|index| (index + 1).to_string())
                .collect();
            return refuse(format!(
                "Say which question: observers answer check {}.",
                list(&numbers)
            ));
        }
    };
    let trials = run
        .judgement
        .as_ref()
        .map_or(run.opened.trials, |judgement| judgement.trials.len() as u32);
    let (by, detail) = (input.by.trim().to_owned(), input.detail.unwrap_or_default());
    if !run.local {
        return refuse("This run was made elsewhere. Answer on the machine that ran it.".into());
    }
    if input.pass.is_some_and(|pass| !(1..=trials).contains(&pass)) {
        return refuse(format!("This run has trials 1 to {trials}."));
    }
    if by.is_empty() {
        return refuse("Say who answers.".into());
    }
    if by.len() + detail.len() > NOTE_BYTES {
        return refuse(format!(
            "The answer is longer than {} KiB.",
            NOTE_BYTES / 1024
        ));
    }
    let (source, met) = (EvidenceSource::Observer, Some(input.yes));
    Ok(Evidence {
        pass: input.pass,
        expectation,
        source,
        met,
        by: Some(by),
        detail,
    })
}

/// The judge as it stood at the run's latest verdict.
async fn replayed(engine: &Engine, run: &RunSummary, stored: &Judgement) -> Result<Judge> {
    let judge = rejudge(engine, &run.id).await?;
    // Otherwise an answer could quietly turn checks that it has nothing to do with.
    let outcomes = |judgement: &Judgement| -> Vec<_> {
        judgement
            .trials
            .iter()
            .flat_map(|trial| &trial.checks)
            .map(|check| check.outcome)
            .collect()
    };
    if outcomes(&judge.judgement()) != outcomes(stored) {
        return Err(Error::bad_input(
            "This run cannot be judged again, since its bodies were pruned or its rules have changed. Run the drill again.",
        ));
    }
    Ok(judge)
}
