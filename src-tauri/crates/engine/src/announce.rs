//! Tells the team's webhook of starts, stops and verdicts.

use drillbook_core::drill::Tier;
use drillbook_core::redact::Redactor;
use drillbook_core::run::{Opened, Purpose, Stopped};
use drillbook_core::words::count;

use crate::webhook::Outgoing;
use crate::{Engine, Error, ErrorCode, Result};

const MESSAGE_CHARS: usize = 3_000;

/// A fault is about to be injected.
pub(crate) fn started(engine: &Engine, run: &str, opened: &Opened) {
    if let Some(name) = announced(run, opened) {
        let trials = match opened.purpose {
            Purpose::Sweep => "a sweep".into(),
            _ => count(opened.trials, "trial"),
        };
        dispatch(
            engine,
            vec![format!(
                "Started: {name}, on {}, for {trials}.",
                opened.agent
            )],
        );
    }
}

/// Call it once the stop has been confirmed or has failed, and the record is closed.
pub(crate) async fn ended(engine: &Engine, run: &str, opened: &Opened, stopped: Option<&Stopped>) {
    let is_set = || {
        engine
            .settings()
            .and_then(|settings| settings.webhook())
            .is_ok_and(|url| url.is_some())
    };
    let Some(name) = announced(run, opened).filter(|_| is_set()) else {
        return;
    };
    let stop = stopped.map(|stopped| match stopped.confirmed {
        true => format!(
            "Stopped: {name}. {}.",
            stopped.cause.detail.trim_end_matches('.')
        ),
        false => format!("STOP NOT CONFIRMED: {name}. The agent or a fault may still be live."),
    });
    let judgement = engine
        .store()
        .run(run)
        .await
        .ok()
        .flatten()
        .and_then(|summary| summary.judgement);
    let verdict = judgement.map(|judged| {
        format!(
            "Verdict {}: {name}. {}",
            judged.verdict.word(),
            judged.reason
        )
    });
    dispatch(engine, stop.into_iter().chain(verdict).collect());
}

fn announced(run: &str, opened: &Opened) -> Option<String> {
    let tier = if opened.tier == Tier::Production {
        "PRODUCTION"
    } else {
        "staging"
    };
    let name = format!("“{}” in {tier} (run {run})", opened.title);
    (!opened.practice && opened.purpose != Purpose::Baseline).then_some(name)
}

/// Posts a message, and waits for the webhook's answer.
pub(crate) async fn deliver(engine: &Engine, message: String) -> Result<()> {
    let unset = "No webhook is set. Set one in the settings, or in DRILLBOOK_WEBHOOK_URL.";
    let outgoing = outgoing(engine, vec![message])?.ok_or_else(|| Error::bad_input(unset))?;
    let failed = |why| {
        Error::new(
            ErrorCode::Network,
            format!("The webhook took no message: {why}."),
        )
    };
    outgoing.deliver().await.map_err(failed)
}

/// Posts the messages from another process.
pub(crate) fn dispatch(engine: &Engine, messages: Vec<String>) {
    let send = |outgoing: Option<Outgoing>| {
        outgoing.map_or(Ok(()), |outgoing| outgoing.dispatch().map_err(Error::setup))
    };
    if let Err(error) = outgoing(engine, messages).and_then(send) {
        tracing::warn!(%error, "the webhook was not told");
    }
}

fn outgoing(engine: &Engine, messages: Vec<String>) -> Result<Option<Outgoing>> {
    Ok(engine.settings()?.webhook()?.map(|url| {
        let redactor = Redactor::for_this_process();
        let clean = |message: &String| redactor.text(message).chars().take(MESSAGE_CHARS).collect();
        let messages = messages.iter().map(clean).collect();
        Outgoing {
            home: engine.home().into(),
            url: url.into(),
            at: engine.now(),
            messages,
        }
    }))
}
