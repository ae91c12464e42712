//! Tries the stop on this machine, and says which of its promises hold here.

mod desktop;

use std::path::Path;

use drillbook_guard::{Guard, GuardConfig, Host, apparmor};
use serde::Serialize;

use drillbook_runner::idle_process;
use drillbook_runner::staging::{CHECK, try_fence};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Good,
    /// Runs work, with a promise fewer.
    Limited,
    /// No run can start, or something needs putting right.
    Bad,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub subject: &'static str,
    pub health: Health,
    pub detail: String,
    /// A shell command that puts it right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

pub async fn examine(home: &Path) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    let mut note = |subject, health, detail: String| {
        found.push(Diagnosis {
            subject,
            health,
            detail,
            remedy: None,
        })
    };
    match crate::home::create(home) {
        Ok(home) => note("data folder", Health::Good, home.display().to_string()),
        Err(error) => {
            note("data folder", Health::Bad, error.message);
            return found;
        }
    }
    if let Err(why) = try_the_stop(home, &mut note).await {
        note(
            "stop",
            Health::Bad,
            format!("The guard does not work here: {why}"),
        );
    }
    for (subject, found) in [
        ("shortcut", desktop::shortcut()),
        ("tray", desktop::tray().await),
    ] {
        match found {
            Ok(detail) => note(subject, Health::Good, detail.into()),
            Err(detail) => note(subject, Health::Limited, detail.into()),
        }
    }
    if let Some(hold) = drillbook_guard::hold(home) {
        note("hold", Health::Limited, hold.to_string());
    }
    for owed in crate::abort::owed_undos(home) {
        note(
            "undo",
            Health::Bad,
            format!("{owed}. {}", crate::abort::HOW_TO_SETTLE),
        );
    }
    let lacks_fence =
        |check: &&mut Diagnosis| check.subject == "fence" && check.health != Health::Good;
    if let Some(fence) = found.iter_mut().find(lacks_fence) {
        fence.remedy = apparmor_remedy();
    }
    found
}

fn apparmor_remedy() -> Option<String> {
    let executable = std::env::current_exe().ok()?;
    let is_cause = Host::default().namespaces && apparmor::restricts_namespaces();
    (executable.parent().filter(|_| is_cause)).map(apparmor::remedy)
}

async fn try_the_stop(
    home: &Path,
    note: &mut impl FnMut(&'static str, Health, String),
) -> Result<(), Box<dyn std::error::Error>> {
    let config = GuardConfig {
        home: home.into(),
        run: format!("{CHECK}{}", crate::random_id(5)),
    };
    let guard = Guard::start_despite_hold(Host::default(), config)?;
    // It waits for as long as its input stays open.
    let child = guard.spawn(idle_process()?).await?;
    let fence = try_fence(&guard).await;
    let was_alive = child.tree.is_alive();
    let report = guard.stop().await;
    if !was_alive || !report.confirmed {
        return Err(format!(
            "a test process was not seen to end. {}",
            report.left.join("; ")
        )
        .into());
    }
    note(
        "stop",
        Health::Good,
        format!("A test process was ended in {:.1} ms.", report.took_ms),
    );
    let (health, detail) = match std::env::consts::OS {
        _ if child.contained => (
            Health::Good,
            "Each agent gets a PID namespace, so it ends even if all of Drillbook is killed at once.",
        ),
        "linux" => (
            Health::Limited,
            "Namespaces are off or not allowed. If all of Drillbook is killed at once, an agent's children live until the next start or `drillbook abort`.",
        ),
        "windows" => (
            Health::Limited,
            "Each agent gets a job object. Only Linux is tested.",
        ),
        _ => (
            Health::Limited,
            "Agents are tracked through the process table, which a quick daemon can slip. Only Linux is tested.",
        ),
    };
    note("containment", health, detail.into());
    match fence {
        Ok(()) => note(
            "fence",
            Health::Good,
            "`agent.fence: true` works here.".into(),
        ),
        Err(why) => note(
            "fence",
            Health::Limited,
            format!("Fenced drills are refused: {why}."),
        ),
    }
    Ok(())
}
