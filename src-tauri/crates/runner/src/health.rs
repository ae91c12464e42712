//! The drill's health probe, which pulls the stop when the environment suffers.

use std::time::Duration;

use drillbook_core::drill::Section;
use drillbook_core::run::{StopCause, StopSource};
use tokio_util::task::AbortOnDropHandle;

use crate::{Error, Rig};

/// Returns once the probe has passed or has pulled the stop, so nothing is injected into an
/// environment that is sick already. It goes on probing until the handle is dropped.
pub(crate) async fn watch(rig: &Rig) -> Option<AbortOnDropHandle<()>> {
    let rules = &rig.drill.stop_when;
    let probe = rules.health.clone()?;
    let every = rules
        .health_every
        .map_or(Duration::from_secs(1), |every| every.duration());
    let allowed = rules.health_failures.unwrap_or(1);
    let (mut prober, control) = (rig.prober(), rig.control.clone());
    prober.folder = rig.folder_of(Section::StopWhen);
    let (passed, has_passed) = tokio::sync::oneshot::channel();
    let task = AbortOnDropHandle::new(tokio::spawn(async move {
        let (mut passed, mut failures) = (Some(passed), 0);
        loop {
            match prober.read(&probe).await.passed() {
                Ok(_) => {
                    failures = 0;
                    passed.take().map(|passed| passed.send(()));
                }
                Err(_) if failures + 1 < allowed => failures += 1,
                Err(why) => {
                    let detail = format!("The health probe failed: {why} (`stop_when.health`)");
                    return control.pull(StopCause::new(StopSource::Condition, detail));
                }
            }
            tokio::time::sleep(every).await;
        }
    }));
    let _ = rig
        .control
        .unless_stopped(async { Ok::<_, Error>(has_passed.await) })
        .await;
    Some(task)
}
