//! The brief that goes out ahead of the day, as plain text for an email or a chat.

use super::GameDayPlan;
use crate::drill::Drill;

const GROUND_RULES: [&str; 4] = [
    "Anyone may stop a drill, at any time, without giving a reason.",
    "Nothing is injected until the checklist passes and the room says go.",
    "Before each drill you vote on whether the prediction will hold, and say how sure you are.",
    "A broken prediction is what we came for. It leaves with an owner and a due date, not blame.",
];

impl GameDayPlan {
    /// Such as "Tuesday 12 January 2027, 14:00 (Europe/Berlin)".
    pub fn when(&self) -> String {
        format!(
            "{} ({})",
            self.starts.format("%A %-d %B %Y, %H:%M"),
            self.zone
        )
    }

    /// `drills` follows the agenda, with `None` for a file that cannot be read.
    pub fn brief(&self, drills: &[Option<Drill>]) -> String {
        let heading = format!(
            "{}\n{}, for {} minutes",
            self.title,
            self.when(),
            self.minutes
        );
        let rules = GROUND_RULES.map(|rule| format!("- {rule}")).join("\n");
        let sections = [
            heading,
            self.purpose.trim().to_owned(),
            format!("Agenda\n{}", self.agenda_lines(drills).join("\n")),
            format!("Roles\n{}", self.role_lines().join("\n")),
            format!("Ground rules\n{rules}"),
        ];
        let sections: Vec<String> = sections
            .into_iter()
            .filter(|section| !section.is_empty())
            .collect();
        sections.join("\n\n") + "\n"
    }

    fn agenda_lines(&self, drills: &[Option<Drill>]) -> Vec<String> {
        let mut lines = vec![];
        for (index, item) in self.agenda.iter().enumerate() {
            let redrill = item
                .finding
                .as_ref()
                .map(|id| format!(" (re-drill of {id})"));
            lines.push(format!(
                "{}. {}{}",
                index + 1,
                item.title,
                redrill.unwrap_or_default()
            ));
            let Some(Some(drill)) = drills.get(index) else {
                continue;
            };
            lines.push(format!("   Agent: {}", drill.agent.name()));
            lines.extend(
                drill
                    .faults
                    .iter()
                    .map(|fault| format!("   Fault: {}", fault.sentence())),
            );
            let statements = drill
                .hypothesis
                .iter()
                .map(|hypothesis| hypothesis.statement.trim());
            lines.extend(statements.map(|statement| format!("   Prediction: {statement}")));
        }
        lines
    }

    fn role_lines(&self) -> Vec<String> {
        let mut lines = vec![
            format!("- Facilitator: {}", self.facilitator),
            format!("- Stop operator: {}", self.stop_holder),
        ];
        lines.extend(self.scribe.iter().map(|name| format!("- Scribe: {name}")));
        lines.extend(
            self.observers
                .iter()
                .map(|observer| match observer.watches.trim() {
                    "" => format!("- Observer: {}", observer.name),
                    watches => format!("- Observer: {}, watching {watches}", observer.name),
                }),
        );
        lines
    }
}
