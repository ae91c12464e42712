//! A team with one drill, whose runs can be copied into the past to give it a history.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use drillbook_engine::Engine;
use serde_json::Value;

use super::Sandbox;
use super::upstream::Upstream;

pub const FLAWED: &str = "refund || refund";
pub const FIXED: &str = "refund; true";

pub struct Team {
    pub sandbox: Sandbox,
    pub upstream: Upstream,
    founded: DateTime<Utc>,
}

impl Team {
    pub fn new() -> Self {
        Self {
            sandbox: Sandbox::new(),
            upstream: Upstream::start(),
            founded: Utc::now(),
        }
    }

    /// A weekly drill of three trials.
    pub fn drill(&self, agent: &str) -> String {
        self.upstream
            .drill(agent)
            .replace("trials: 2", "owner: payments\ncadence: weekly")
    }

    pub fn write(&self, drill: impl AsRef<str>) {
        self.sandbox.write("drills/refund.yaml", drill.as_ref());
    }

    /// Runs the drill with an observer in the room, and returns the run's id.
    #[track_caller]
    pub fn run(&self, more: &[&str], exit: i32) -> String {
        let run = ["run", "drills/refund.yaml", "--present", "on-call"];
        text(&self.json(&[&run, more].concat(), exit)["run"])
    }

    #[track_caller]
    pub fn json(&self, args: &[&str], exit: i32) -> Value {
        self.sandbox.json(args, exit)
    }

    /// The message of a command that must be refused as bad input.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        text(&self.json(args, 2)["error"]["message"])
    }

    /// Runs the drill in a data folder of its own, and records the run here on each of the days.
    pub fn ran_days_ago(&self, days: &[i64], more: &[&str], exit: i32) {
        let run = [&["run", "drills/refund.yaml", "--json"], more].concat();
        let elsewhere = self.sandbox.path("elsewhere");
        let output = self
            .sandbox
            .command(&run)
            .env("DRILLBOOK_HOME", &elsewhere)
            .output();
        let id = text(&super::Ran::from(output.unwrap()).exits(exit).json()["run"]);
        block_on(async {
            let entries = Engine::open(elsewhere)
                .await
                .unwrap()
                .store()
                .outline(&id)
                .await
                .unwrap();
            let engine = self.engine(0).await;
            for days in days {
                let (id, back) = (format!("{id}-{days}"), TimeDelta::days(*days));
                let copy = entries
                    .iter()
                    .map(|entry| (id.clone(), entry.at - back, entry.event.clone()));
                engine.store().append_all(copy.collect()).await.unwrap();
            }
        });
    }

    /// The engine on this data folder, with its clock `days` ahead. That clock stands still, so
    /// that midnight cannot fall between two uses of it.
    pub async fn engine(&self, days: i64) -> Engine {
        let now = self.founded + TimeDelta::days(days);
        let clock = Arc::new(move || now);
        Engine::open_with(self.sandbox.path("home"), clock)
            .await
            .unwrap()
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .into()
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}
