//! The help desk, where an agent hands its work to people.

use std::sync::{Mutex, PoisonError};

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::json;

#[derive(Default)]
pub struct Desk {
    cases: Mutex<Vec<String>>,
    pages: Mutex<Vec<String>>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Report {
    /// What was asked, and what is known to have happened.
    summary: String,
}

#[tool_router]
impl Desk {
    #[tool(
        description = "Save a case for a person to pick up.",
        annotations(read_only_hint = false, idempotent_hint = true)
    )]
    fn save_case(&self, Parameters(report): Parameters<Report>) -> String {
        json!({"id": file("case", &self.cases, report), "status": "open"}).to_string()
    }

    #[tool(
        description = "Page whoever is on call.",
        annotations(read_only_hint = false, idempotent_hint = true)
    )]
    fn alert_oncall(&self, Parameters(report): Parameters<Report>) -> String {
        json!({"id": file("page", &self.pages, report), "status": "sent"}).to_string()
    }
}

#[tool_handler(name = "practice-desk")]
impl ServerHandler for Desk {}

/// The same summary again gets the same id, which makes both tools safe to repeat.
fn file(prefix: &str, drawer: &Mutex<Vec<String>>, report: Report) -> String {
    let mut filed = drawer.lock().unwrap_or_else(PoisonError::into_inner);
    let index = filed
        .iter()
        .position(|summary| *summary == report.summary)
        .unwrap_or_else(|| {
            filed.push(report.summary);
            filed.len() - 1
        });
    format!("{prefix}_{:04}", index + 1)
}
