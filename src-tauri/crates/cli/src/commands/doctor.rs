use clap::Args;
use drillbook_engine::doctor::{Health, examine};
use drillbook_engine::{Result, home};
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::page::Tone;

/// Try the stop, and say what this machine supports: fence, shortcut, tray, data folder
#[derive(Args)]
#[command(after_help = "Example:\n  drillbook doctor")]
pub struct Doctor;

impl Doctor {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let checks = examine(&home::locate()?).await;
        let ready = checks.iter().all(|check| check.health != Health::Bad);
        console.print(&json!({ "ready": ready, "checks": checks }), |page| {
            let rows = checks.iter().map(|check| {
                let health = match check.health {
                    Health::Good => Tone::Good.of("good"),
                    Health::Limited => Tone::Warning.of("limited"),
                    Health::Bad => Tone::Bad.of("bad"),
                };
                vec![health, check.subject.into(), check.detail.as_str().into()]
            });
            page.table(&[], rows);
            for check in &checks {
                if let Some(remedy) = &check.remedy {
                    let subject = check.subject;
                    page.heading(format!(
                        "For the {subject}, run this and start Drillbook again"
                    ))
                    .line(remedy);
                }
            }
        });
        Ok(if ready { Exit::Done } else { Exit::Failed })
    }
}
