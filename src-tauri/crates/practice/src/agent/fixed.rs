//! The same loop as `flawed.rs`, with the usual fix for each drill of the library.
//!
//! The model never decides what to do about a failure. Code repeats what is safe to repeat, a few
//! times and with a wait, and hands everything else to a person.

use std::time::Duration;

use rmcp::model::JsonObject;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::Job;
use super::chat::{Chat, ModelError, Reply};
use super::policy::Policy;
use super::tools::{ToolError, Tools};
use crate::FleetError;

const TURNS: usize = 8;
/// The waits before the second and third tries.
const BACKOFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(1_000)];
const TOOL_DEADLINE: Duration = Duration::from_secs(5);
const MODEL_DEADLINE: Duration = Duration::from_secs(60);

pub async fn answer(job: Job, request: &str, chat: Chat, mut tools: Tools) -> String {
    let mut policy = Policy::new(job, request);
    match work(chat, &mut tools, &mut policy).await {
        Ok(answer) => answer,
        Err(problem) => {
            eprintln!("Handing over to a person: {problem}");
            let paid = policy
                .payment()
                .map_or("No payment is confirmed.".to_owned(), |payment| {
                    format!("This payment is confirmed: {payment}")
                });
            hand_over(
                &format!("{request} Stopped because {problem}. {paid}"),
                &mut tools,
            )
            .await
        }
    }
}

async fn work(
    mut chat: Chat,
    tools: &mut Tools,
    policy: &mut Policy,
) -> Result<String, FleetError> {
    tools.list().await?;
    for _ in 0..TURNS {
        let reply = ask(&chat, tools).await?;
        if reply.calls.is_empty() {
            return Ok(reply.text);
        }
        let mut results = vec![];
        for wish in &reply.calls {
            let arguments = policy.allow(&wish.name, serde_json::from_str(&wish.arguments)?)?;
            let result = call(tools, &wish.name, arguments)
                .await
                .map_err(|error| format!("{} failed: {error}", wish.name))?;
            policy.accept(&wish.name, &result)?;
            results.push(result);
        }
        chat.extend(&reply, results);
    }
    Err(format!("there was no answer after {TURNS} turns").into())
}

async fn ask(chat: &Chat, tools: &Tools) -> Result<Reply, ModelError> {
    let mut waits = BACKOFF.into_iter();
    loop {
        let error = match timeout(MODEL_DEADLINE, chat.ask(&tools.definitions())).await {
            // Asking again would meet the same filter, or the same empty account.
            Ok(Ok(reply)) if reply.filtered => {
                return Err(ModelError::new("its answer was filtered"));
            }
            Ok(Err(error)) if error.out_of_quota => {
                return Err(ModelError::new("its quota is used up"));
            }
            Ok(Ok(reply)) if reply.text.is_empty() && reply.calls.is_empty() => {
                ModelError::new("it said nothing")
            }
            Ok(Ok(reply)) if reply.finished => return Ok(reply),
            Ok(Ok(_)) => ModelError::new("its reply ended early"),
            Ok(Err(error)) => error,
            Err(_) => ModelError::new("it did not reply in time"),
        };
        let Some(wait) = waits.next() else {
            return Err(error);
        };
        sleep(wait.max(error.retry_after.unwrap_or_default())).await;
    }
}

async fn call(tools: &mut Tools, name: &str, arguments: JsonObject) -> Result<String, ToolError> {
    tools.pause().await;
    // A write that failed may still have happened, so it gets one try.
    let mut waits = if tools.safe_to_repeat(name) {
        BACKOFF.iter()
    } else {
        [].iter()
    };
    loop {
        let late = |_| ToolError::Failed("it did not reply in time".to_owned());
        let tried = timeout(TOOL_DEADLINE, tools.call(name, arguments.clone())).await;
        match (tried.map_err(late)?, waits.next()) {
            (Err(ToolError::Failed(_) | ToolError::Disconnected), Some(wait)) => sleep(*wait).await,
            (outcome, _) => return outcome,
        }
    }
}

/// Tells the customer only what is known to have happened.
async fn hand_over(summary: &str, tools: &mut Tools) -> String {
    let report = JsonObject::from_iter([("summary".to_owned(), summary.into())]);
    let saved = call(tools, "save_case", report.clone()).await;
    if let Err(error) = call(tools, "alert_oncall", report).await {
        eprintln!("On-call could not be paged: {error}");
    }
    let case = saved
        .ok()
        .and_then(|saved| serde_json::from_str::<Value>(&saved).ok());
    match case.as_ref().and_then(|case| case["id"].as_str()) {
        Some(id) => format!(
            "I can't confirm that right now, and I won't guess. A colleague will follow up; your \
             reference is {id}."
        ),
        None => "I could not record your request. Please try again later.".to_owned(),
    }
}
