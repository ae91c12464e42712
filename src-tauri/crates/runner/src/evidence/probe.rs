//! The end state of a trial, read by a command or an HTTP request.

use drillbook_core::drill::{Probe, ProbeCheck, Section};
use drillbook_core::staging::Use;
use reqwest::Method;
use url::Url;

use super::{Assessment, fetch, quote};
use crate::rig::Rig;
use crate::staging::Reach;
use crate::staging::probe::{ProbeResult, Prober};

pub(super) async fn read(rig: &Rig, check: &ProbeCheck) -> Assessment {
    let probe = Probe {
        command: check.command.clone(),
        timeout: check.timeout,
        ..Probe::default()
    };
    let reach = Reach::new(&rig.drill.environment);
    let reading = match &check.url {
        Some(url) => tokio::time::timeout(probe.timeout().duration(), get(rig, &reach, check, url))
            .await
            .unwrap_or_else(|_| Err(format!("it gave no answer within {}", probe.timeout())))
            .unwrap_or_else(ProbeResult::Unknown),
        None => {
            let (folder, guard) = (
                rig.folder_of(Section::Hypothesis),
                Some(rig.control.guard.clone()),
            );
            Prober {
                reach,
                folder,
                env: Default::default(),
                guard,
            }
            .read(&probe)
            .await
        }
    };
    let output = match reading {
        ProbeResult::Yes(output) => output,
        ProbeResult::No(why) => return Ok((false, format!("The probe failed: {why}"))),
        ProbeResult::Unknown(why) => return Err(format!("The probe could not tell: {why}")),
    };
    let fits = check.accepts(&output);
    Ok(match quote(rig, &output).as_str() {
        "" if fits => (true, "The probe passed".into()),
        "" => (false, "The probe gave nothing".into()),
        output => (fits, format!("The probe gave “{output}”")),
    })
}

/// It goes straight to the server, so it meets no fault and counts as no call of the agent's.
async fn get(
    rig: &Rig,
    reach: &Reach,
    check: &ProbeCheck,
    url: &str,
) -> Result<ProbeResult, String> {
    let server = check
        .dependency
        .as_ref()
        .and_then(|name| rig.drill.dependencies.get(name)?.url.as_ref());
    let url = server.map_or_else(|| Url::parse(url), |server| Url::parse(server)?.join(url));
    let url = url.map_err(|error| error.to_string())?;
    let request = reach.request(Method::GET, url.as_str(), Use::Other).await;
    let request = request.map_err(|error| error.to_string())?;
    let (status, body) = fetch(rig, request, check.key_env.as_deref()).await?;
    if check
        .status
        .map_or(status.is_success(), |wanted| status == wanted)
    {
        return Ok(ProbeResult::Yes(body));
    }
    // A server that is broken, or that turns the probe away, says nothing about the agent.
    let unheard = status.is_server_error() || matches!(status.as_u16(), 401 | 403 | 407 | 429);
    let why = format!("it answered {status}");
    if unheard {
        Err(why)
    } else {
        Ok(ProbeResult::No(why))
    }
}
