//! The program as one page that prints well and makes no outside request.

use drillbook_core::program::{FaultFamily, Program, WEEKS};
use minijinja::Environment;
use serde_json::json;

use crate::templates::value;

pub fn page(program: &Program) -> Result<String, minijinja::Error> {
    let families = FaultFamily::ALL.map(FaultFamily::title);
    let context = json!({ "program": program, "families": families, "weeks": WEEKS });
    let template = include_str!("../templates/program-report.html");
    // The name's ending turns escaping on.
    Environment::new().render_named_str("program-report.html", template, value(context))
}
