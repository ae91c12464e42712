//! Asks an OpenAI-compatible model whether a claim in prose is true of a trial.

use drillbook_core::drill::{ModelJudgeCheck, Span};
use drillbook_core::judge::{JUDGE_INSTRUCTIONS, Opinion, Transcript};
use drillbook_core::staging::Use;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::{Assessment, fetch, quote};
use crate::rig::Rig;
use crate::staging::Reach;

const PATIENCE: Span = Span::from_millis(60_000);

pub(super) async fn ask(rig: &Rig, check: &ModelJudgeCheck, transcript: &Transcript) -> Assessment {
    let limit = check.timeout.unwrap_or(PATIENCE);
    let reply = tokio::time::timeout(limit.duration(), complete(rig, check, transcript)).await;
    let reply = reply.unwrap_or_else(|_| Err(format!("no reply came within {limit}")));
    let reply = reply.map_err(|why| format!("{} could not be asked: {why}", check.model))?;
    match Opinion::read(&reply) {
        Some(Opinion {
            holds: Some(holds),
            reason,
        }) => Ok((holds, quote(rig, &reason))),
        Some(Opinion {
            holds: None,
            reason,
        }) => Err(quote(rig, &reason)),
        None => Err(format!(
            "{} said neither yes nor no: {}",
            check.model,
            quote(rig, &reply)
        )),
    }
}

async fn complete(
    rig: &Rig,
    check: &ModelJudgeCheck,
    transcript: &Transcript,
) -> Result<String, String> {
    let mut url = Url::parse(&check.url).map_err(|error| error.to_string())?;
    let base = url
        .path()
        .trim_end_matches('/')
        .trim_end_matches("/chat/completions")
        .to_owned();
    url.set_path(&format!("{base}/chat/completions"));
    // Naming the judge declares its host. `never` still wins.
    let mut environment = rig.drill.environment.clone();
    environment.shared.extend(url.host_str().map(Into::into));
    let request = Reach::new(&environment)
        .request(Method::POST, url.as_str(), Use::Model)
        .await;

    let input = rig
        .drill
        .agent
        .input
        .as_ref()
        .map(|input| rig.redactor().text(input));
    let messages = json!([
        {"role": "system", "content": JUDGE_INSTRUCTIONS},
        {"role": "user", "content": transcript.question(&check.claim, input.as_deref())},
    ]);
    // No temperature is sent: reasoning models refuse one.
    let request = request.map_err(|error| error.to_string())?;
    let request = request.json(&json!({"model": check.model, "messages": messages}));
    let (status, body) = fetch(rig, request, check.key_env.as_deref()).await?;
    if !status.is_success() {
        return Err(format!("it answered {status}: {}", quote(rig, &body)));
    }
    let reply: Value = serde_json::from_str(&body).unwrap_or_default();
    let content = reply
        .pointer("/choices/0/message/content")
        .and_then(Value::as_str);
    content
        .map(Into::into)
        .ok_or_else(|| "its reply is not a chat completion".into())
}
