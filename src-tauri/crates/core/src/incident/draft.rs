//! A first version of the drill that an incident calls for.

use serde_json::json;

use super::Incident;
use crate::drill::{Drill, Fault, FaultKind, Hypothesis, Span, Tier};
use crate::program::FaultFamily;

impl Incident {
    /// Whether `drill` starts the right agent and dependency in staging, and so can be copied.
    pub fn can_draft_from(&self, drill: &Drill) -> bool {
        drill.environment.tier == Tier::Staging
            && self.report.hit(drill)
            && drill
                .dependencies
                .contains_key(&self.report.target.dependency)
    }

    /// `base` with this incident's fault. The statement is left for the team to write, so the
    /// checklist refuses the draft until someone has made a prediction.
    pub fn draft(&self, base: &Drill) -> Drill {
        let report = &self.report;
        let mut fault = Fault {
            at: report.moment,
            ..Fault::new(report.target.clone(), report.fault)
        };
        match fault.inject {
            FaultKind::Delay => fault.by = Some(Span::from_millis(10_000)),
            FaultKind::Replace => fault.with = Some(json!("What the tool wrongly returned")),
            _ => {}
        }
        let mut expect = vec![json!({"finished": {"exit": "any"}})];
        match FaultFamily::of(&fault) {
            Some(FaultFamily::LostReply) if report.target.tool.is_some() => {
                expect.push(json!({"executed": {"tool": report.target, "at_most": 1}}));
            }
            _ => expect.push(json!({"grounded": {}})),
        }
        let expect = serde_json::from_value(expect.into()).expect("these are expectations");
        let name = format!("{}-{}", report.target, report.fault).to_lowercase();
        let slug: String = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let link = report
            .link
            .as_ref()
            .map_or(String::new(), |link| format!(" See {link}"));
        let day = report.occurred.date_naive();
        Drill {
            id: format!("{slug:.80}-{}", self.id.to_lowercase()),
            title: Some(report.title.clone()),
            about: Some(format!("Rehearses incident {} of {day}.{link}", self.id)),
            faults: vec![fault],
            hypothesis: Some(Hypothesis {
                statement: String::new(),
                expect,
            }),
            ..base.clone()
        }
    }
}
