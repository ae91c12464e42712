//! Tells the team's webhook of starts, stops, verdicts and what is overdue.

mod courier;
mod reminders;

use drillbook_core::drill::Tier;
use drillbook_core::program::Program;
use drillbook_core::redact::Redactor;
use drillbook_core::run::{Opened, Purpose, Stopped};
use drillbook_core::words::count;

pub use self::courier::Delivery;
use self::courier::Parcel;
pub(crate) use self::courier::{hidden_main, last_delivery};
pub use self::reminders::{Reminder, take_reminders};
use crate::{Engine, Error, ErrorCode, Result};

commands!(take_reminders, test_webhook);

const MESSAGE_CHARS: usize = 3_000;
const OVERDUE_LINES: usize = 10;

/// A fault is about to be injected.
pub(crate) fn started(engine: &Engine, run: &str, opened: &Opened) {
    if let Some(name) = announced(run, opened) {
        let trials = count(opened.trials, "trial");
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
            .and_then(|it| it.webhook())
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
        .and_then(|it| it.judgement);
    let verdict =
        judgement.map(|it| format!("Verdict {}: {name}. {}", it.verdict.word(), it.reason));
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

fn overdue_message(program: &Program) -> Option<String> {
    let overdue: Vec<_> = program
        .attention
        .iter()
        .filter(|it| it.kind.is_overdue())
        .collect();
    let line =
        |it: &&drillbook_core::program::Attention| format!("\n• {}: {}", it.title, it.sentence);
    let lines: String = overdue.iter().take(OVERDUE_LINES).map(line).collect();
    let more = overdue
        .len()
        .checked_sub(OVERDUE_LINES)
        .filter(|more| *more > 0);
    let more = more.map_or(String::new(), |more| format!("\n…and {more} more."));
    program.overdue.then(|| format!("Overdue:{lines}{more}"))
}

/// Posts what is overdue, if anything is, and waits for the webhook's answer.
pub async fn post_overdue(engine: &Engine, program: &Program) -> Result<()> {
    match overdue_message(program) {
        Some(message) => deliver(engine, message).await,
        None => Ok(()),
    }
}

pub async fn test_webhook(engine: &Engine, (): ()) -> Result<()> {
    deliver(
        engine,
        "Drillbook will post starts, stops, verdicts and what is overdue here.".into(),
    )
    .await
}

async fn deliver(engine: &Engine, message: String) -> Result<()> {
    let unset = "No webhook is set. Set one in the settings, or in DRILLBOOK_WEBHOOK_URL.";
    let parcel = parcel(engine, vec![message])?.ok_or_else(|| Error::bad_input(unset))?;
    let failed = |why| {
        Error::new(
            ErrorCode::Network,
            format!("The webhook took no message: {why}."),
        )
    };
    parcel.deliver().await.map_err(failed)
}

fn dispatch(engine: &Engine, messages: Vec<String>) {
    let send =
        |parcel: Option<Parcel>| parcel.map_or(Ok(()), |it| it.dispatch().map_err(Error::setup));
    if let Err(error) = parcel(engine, messages).and_then(send) {
        tracing::warn!(%error, "the webhook was not told");
    }
}

fn parcel(engine: &Engine, messages: Vec<String>) -> Result<Option<Parcel>> {
    Ok(engine.settings()?.webhook()?.map(|url| {
        let redactor = Redactor::for_this_process();
        let clean = |it: &String| redactor.text(it).chars().take(MESSAGE_CHARS).collect();
        let messages = messages.iter().map(clean).collect();
        Parcel {
            home: engine.home().into(),
            url: url.into(),
            at: engine.now(),
            messages,
        }
    }))
}
