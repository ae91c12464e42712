//! The staging check: names first, then addresses, then probes. Each stage runs only if the one
//! before refused nothing, so a drill that points at production contacts nobody.

mod gate;
pub(crate) mod probe;
mod reach;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use drillbook_core::checklist::{StagingEvidence, Standing};
use drillbook_core::drill::placeholder::{Placeholder, fill_all};
use drillbook_core::drill::{Drill, Probe, Section, Tier};
use drillbook_core::staging::{destinations, review, says_staging};
use drillbook_guard::{Guard, GuardConfig, Spawn};
use futures_util::future::join_all;

pub(crate) use self::gate::gate;
use self::probe::Prober;
pub use self::reach::{Reach, Resolver, Unreached};
use crate::helper::HelperJob;

/// Starts the id of a guard that only looks around, and is no run.
pub const CHECK: &str = "check-";

/// `home` is the data folder, and `folder` the drill file's.
pub async fn check(home: &Path, drill: &Drill, folder: &Path) -> Vec<StagingEvidence> {
    let inherited = drillbook_core::redact::inherited_variables().collect();
    check_with(
        home,
        drill,
        folder,
        Reach::new(&drill.environment),
        &inherited,
    )
    .await
}

async fn check_with(
    home: &Path,
    drill: &Drill,
    folder: &Path,
    reach: Reach,
    inherited: &BTreeMap<String, String>,
) -> Vec<StagingEvidence> {
    let mut evidence = Gathered(review(drill, inherited));
    if drill.environment.tier == Tier::Production {
        let detail =
            "This drill runs in PRODUCTION. The checklist allows that only once it is earned.";
        evidence.set("tier", Standing::Declared, detail.into());
    }
    evidence.note_limits(drill);
    // Nothing of production is contacted before the whole checklist has allowed it.
    if !evidence.refuses() && drill.environment.tier == Tier::Staging {
        evidence.resolve(drill, &reach).await;
        if !evidence.refuses() {
            evidence.try_out(home, drill, folder, reach).await;
        }
    }
    evidence.0
}

struct Gathered(Vec<StagingEvidence>);

impl Gathered {
    fn refuses(&self) -> bool {
        self.0
            .iter()
            .any(|evidence| evidence.standing == Standing::Refused)
    }

    fn of(&mut self, subject: &str) -> Option<&mut StagingEvidence> {
        self.0
            .iter_mut()
            .find(|evidence| evidence.subject == subject)
    }

    fn set(&mut self, subject: &str, standing: Standing, detail: String) {
        let evidence = StagingEvidence {
            subject: subject.into(),
            standing,
            detail,
        };
        match self.of(subject) {
            // A dependency may share its name with another subject, and a refusal must stand.
            Some(earlier) if earlier.standing != Standing::Refused => *earlier = evidence,
            _ => self.0.push(evidence),
        }
    }

    /// What the stop and the check cannot promise for this drill.
    fn note_limits(&mut self, drill: &Drill) {
        let mut note = |subject: &str, detail: String| {
            let (subject, standing) = (subject.into(), Standing::Declared);
            self.0.push(StagingEvidence {
                subject,
                standing,
                detail,
            });
        };
        if !drill.agent.fence {
            let mut detail =
                "Nothing stops the agent from calling other hosts by itself.".to_string();
            if drill.intercepts() {
                detail += " A client that ignores the proxy variables will really call its built-in address.";
            }
            if drillbook_core::drill::HAS_FENCE && drill.agent.service.is_none() {
                detail += " `agent.fence: true` confines it to its dependencies.";
            }
            note("fence", detail);
        }
        if let Some(service) = &drill.agent.service {
            note(
                "service",
                format!(
                    "Drillbook can end this agent only through its `stop` command, which may take {} and needs this machine awake and connected.",
                    service.deadline()
                ),
            );
        }
        for (name, dependency) in &drill.dependencies {
            let address = dependency
                .listen
                .as_ref()
                .and_then(|listen| listen.parse::<std::net::SocketAddr>().ok());
            if let Some(address) = address.filter(|address| !address.ip().is_loopback()) {
                note(
                    "listen",
                    format!(
                        "Anyone who can reach {address} can call `{name}` through the proxy, and meet its faults."
                    ),
                );
            }
        }
    }

    async fn resolve(&mut self, drill: &Drill, reach: &Reach) {
        let lookups = destinations(drill).into_iter().filter_map(|destination| {
            let endpoint = destination
                .endpoint
                .filter(|endpoint| endpoint.fixed_addresses().is_none())?;
            Some(async move {
                (
                    destination.subject,
                    reach.addresses(&endpoint, destination.purpose).await,
                )
            })
        });
        for (subject, found) in join_all(lookups).await {
            let more = match found {
                Err(Unreached::Refused(why)) => {
                    self.set(&subject, Standing::Refused, why);
                    continue;
                }
                // A dead upstream is trouble with the set-up, which the run names as such.
                Err(Unreached::Unresolved(_)) => " It does not resolve just now.".into(),
                Ok(addresses) => {
                    let all: Vec<_> = addresses
                        .iter()
                        .map(|address| address.ip().to_string())
                        .collect();
                    format!(" It resolves to {}.", all.join(", "))
                }
            };
            if let Some(evidence) = self.of(&subject) {
                evidence.detail += &more;
            }
        }
    }

    async fn try_out(&mut self, home: &Path, drill: &Drill, folder: &Path, reach: Reach) {
        let probes = drill.staging_probes();
        let mut prober = Prober {
            reach,
            folder: drill.folder_of(Section::Environment, folder),
            env: BTreeMap::new(),
            guard: None,
        };
        if drill.agent.fence || probes.iter().any(|(_, probe)| probe.command.is_some()) {
            let run = format!("{CHECK}{}", crate::random_id(5));
            match Guard::start(GuardConfig {
                home: home.into(),
                run,
            }) {
                Ok(guard) => prober.guard = Some(guard),
                Err(error) => return self.set("guard", Standing::Refused, error.to_string()),
            }
        }
        if let (true, Some(guard)) = (drill.agent.fence, &prober.guard) {
            let (standing, detail) = match try_fence(guard).await {
                Ok(()) => (
                    Standing::Verified,
                    "One was built. The agent's network holds only its dependencies.".into(),
                ),
                Err(why) if drill.intercepts() => (
                    Standing::Refused,
                    format!(
                        "`intercept` uses one, and {why}. Run it elsewhere, or set `agent.fence: false` if the agent obeys the proxy variables."
                    ),
                ),
                Err(why) => (
                    Standing::Refused,
                    format!(
                        "The drill asks for one, and {why}. Run it elsewhere, or remove `agent.fence`."
                    ),
                ),
            };
            self.set("fence", standing, detail);
        }
        let readings = join_all(probes.iter().map(|(_, probe)| verify(&prober, probe))).await;
        for ((subject, _), (standing, detail)) in probes.iter().zip(readings) {
            self.set(subject, standing, detail);
        }
        if let Some(guard) = prober.guard {
            guard.stop().await;
        }
    }
}

async fn verify(prober: &Prober, probe: &Probe) -> (Standing, String) {
    let asked = match (&probe.command, probe.url.as_deref().map(url::Url::parse)) {
        (Some(command), _) => format!("`{command}`"),
        (_, Some(Ok(url))) => format!("GET {}{}", url.origin().ascii_serialization(), url.path()),
        _ => String::new(),
    };
    let executable = std::env::current_exe()
        .ok()
        .map(|path| path.display().to_string());
    let mut fill = |placeholder: Placeholder| {
        executable
            .clone()
            .filter(|_| placeholder == Placeholder::Drillbook)
    };
    let probe = fill_all(probe, &mut fill).unwrap_or_else(|_| probe.clone());
    // The output is not quoted, since it may hold anything and this goes into the record.
    let output = prober.read(&probe).await.passed();
    match output.and_then(|output| says_staging(&probe, &output).map_err(String::from)) {
        Ok(()) => {
            let said = probe.matches.map_or("says staging".into(), |pattern| {
                format!("matches `{pattern}`")
            });
            (Standing::Verified, format!("The probe {asked} {said}."))
        }
        Err(why) => (
            Standing::Refused,
            format!(
                "The probe {asked} did not show staging: {why}. Point the drill at staging, or correct the probe."
            ),
        ),
    }
}

/// Builds a fence round a process that does nothing.
pub async fn try_fence(guard: &Guard) -> Result<(), String> {
    let spawn = Spawn {
        fence: Some(Vec::new()),
        ..HelperJob::Wait.spawn()?
    };
    guard
        .spawn(spawn)
        .await
        .map(drop)
        .map_err(|error| error.to_string())
}
