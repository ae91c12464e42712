//! Answers to the expectations that traffic alone cannot decide: from probes and from a model.

mod model_judge;
mod probe;

use drillbook_core::drill::Expectation;
use drillbook_core::judge::Transcript;
use drillbook_core::limits::OUTPUT_BYTES;
use drillbook_core::run::{Evidence, EvidenceSource, RunEvent};
use reqwest::{RequestBuilder, StatusCode};

use crate::http::cause;
use crate::rig::Rig;

/// Whether the expectation is met, and why. An error is a source that could not say.
type Assessment = Result<(bool, String), String>;

/// Runs after each trial, before anything is reset. `transcript` has had its secrets removed.
pub(crate) async fn gather(rig: &Rig, pass: u32, transcript: &Transcript) {
    for (expectation, index) in rig.drill.expectations().iter().zip(0..) {
        let ask = async {
            match expectation {
                Expectation::Probe(check) => {
                    let check = rig.in_this_pass(check);
                    Some((EvidenceSource::Probe, None, probe::read(rig, &check).await))
                }
                Expectation::ModelJudge(check) => {
                    let answer = model_judge::ask(rig, check, transcript).await;
                    Some((EvidenceSource::Model, Some(check.model.clone()), answer))
                }
                _ => None,
            }
        };
        let asked = tokio::select! {
            biased;
            _ = rig.control.pulled() => return,
            asked = ask => asked,
        };
        if let Some((source, by, answer)) = asked {
            let (met, detail) =
                answer.map_or_else(|why| (None, why), |(met, why)| (Some(met), why));
            let evidence = Evidence {
                pass: Some(pass),
                expectation: index,
                source,
                met,
                by,
                detail,
            };
            rig.emit(RunEvent::Evidence(evidence)).await;
        }
    }
}

/// The reply's status and body, with the key that `key_env` names sent as a bearer token.
async fn fetch(
    rig: &Rig,
    mut request: RequestBuilder,
    key_env: Option<&str>,
) -> Result<(StatusCode, String), String> {
    let key = key_env.map(|name| {
        rig.variable(name)
            .ok_or_else(|| format!("the variable {name} is not set"))
    });
    let key = key.transpose()?;
    if let Some(key) = &key {
        request = request.bearer_auth(key);
    }
    let mut reply = request.send().await.map_err(cause)?;
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.map_err(cause)? {
        body.extend_from_slice(&chunk);
        if body.len() > OUTPUT_BYTES {
            return Err(format!(
                "its reply is longer than {} KiB",
                OUTPUT_BYTES / 1024
            ));
        }
    }
    let body = String::from_utf8_lossy(&body).into_owned();
    // Some APIs quote the key that they refuse, and its variable may have any name.
    let quoted = key.filter(|key| key.len() >= 8);
    let body = quoted.map_or(body.clone(), |key| {
        body.replace(&key, drillbook_core::redact::REDACTED)
    });
    Ok((reply.status(), body))
}

/// The start of a reply. Secrets go first, since half of one could no longer be recognised.
fn quote(rig: &Rig, text: &str) -> String {
    drillbook_core::drill::excerpt(&rig.redactor().text(text), 300)
}
