//! What each thing that people say does to a finding.

use std::collections::HashMap;

use super::FindingStepKind as Kind;
use super::case::Case;
use super::{ChangeApproval, FindingEvent, FindingState, Fix, Subject};
use crate::clock::Timestamp;
use crate::entry::Entry;
use crate::facts::{FailedTrials, JudgedRun};
use crate::words::{list, same_name};

impl<'a> Case<'a> {
    pub fn hear(
        &mut self,
        entry: &Entry,
        event: &FindingEvent,
        runs: &HashMap<&str, &'a JudgedRun>,
    ) {
        // Another machine's clock may be behind the one that ran the drill.
        let at = entry.at.max(self.finding.opened);
        self.pass_time(at);
        let first_step = self.finding.history.len();
        let closes_nothing = matches!(
            event,
            FindingEvent::Commented { .. }
                | FindingEvent::SurpriseRaised { .. }
                | FindingEvent::NoteRaised { .. }
        );
        let refusal = if entry.trusted || closes_nothing {
            event.refusal(self.finding.state)
        } else {
            Some("it is signed by a key that is not trusted here")
        };
        match refusal {
            Some(why) => {
                self.note(
                    at,
                    Kind::NotCounted,
                    format!("An entry changed nothing: {why}"),
                );
            }
            None => self.apply(at, event, runs),
        }
        if let Some(step) = self.finding.history.get_mut(first_step) {
            let (by, text) = event.said();
            step.by = (!by.is_empty()).then(|| by.into());
            step.text = (!text.is_empty()).then(|| text.into()).or(step.text.take());
        }
    }

    fn apply(&mut self, at: Timestamp, event: &FindingEvent, runs: &HashMap<&str, &'a JudgedRun>) {
        match event.clone() {
            FindingEvent::SurpriseRaised { .. } => {
                self.note(at, Kind::Triaged, "Raised as a finding".into());
            }
            FindingEvent::NoteRaised { run, key, text, .. } => {
                let subject = Subject::Note(key);
                let run = runs
                    .get(run.as_str())
                    .filter(|run| subject.id(run) == self.finding.id);
                let Some(run) = run else { return };
                if self.finding.evidence.is_empty() {
                    let title = if text.is_empty() {
                        "An observer's note"
                    } else {
                        &text
                    };
                    self.finding.title = title.into();
                    self.finding.prediction = format!("No observer sees this again: {title}");
                }
                self.noted(run, at, text);
            }
            FindingEvent::Triaged {
                title,
                severity,
                owner,
                due,
                ticket,
                ..
            } => {
                let changes = [
                    title.as_ref().map(|_| "the title".to_owned()),
                    severity.map(|severity| format!("the severity to {}", severity.word())),
                    owner.as_ref().map(|_| "the owner".to_owned()),
                    due.map(|day| format!("the due date to {day}")),
                    ticket.as_ref().map(|_| "the ticket".to_owned()),
                ];
                let changes: Vec<_> = changes.into_iter().flatten().collect();
                let typed = [&title, &owner, &ticket].into_iter().flatten();
                let typed: Vec<_> = typed.filter(|text| !text.is_empty()).cloned().collect();
                let given = |text: String| (!text.is_empty()).then_some(text);
                let finding = &mut self.finding;
                finding.title = title
                    .and_then(given)
                    .unwrap_or_else(|| finding.title.clone());
                finding.severity = severity.unwrap_or(finding.severity);
                finding.owner = owner.map_or(finding.owner.take(), given);
                finding.ticket = ticket.map_or(finding.ticket.take(), given);
                self.due = due.or(self.due);
                self.note(at, Kind::Triaged, format!("Set {}", list(&changes)))
                    .text = given(typed.join(" · "));
            }
            FindingEvent::Commented { .. } => {
                self.note(at, Kind::Comment, "Comment".into());
            }
            FindingEvent::FixRecorded { by, text, link } => {
                self.reopen();
                self.finding.state = FindingState::Fixed;
                self.finding.fix = Some(Fix {
                    at,
                    by,
                    note: text,
                    link,
                });
                self.note(at, Kind::Fixed, "Fix recorded".into());
            }
            FindingEvent::ChangeApproved {
                by,
                text,
                setup,
                changes,
            } => {
                let sentence = format!("Approved a change to the drill's {}", list(&changes));
                self.note(at, Kind::Approved, sentence);
                let approval = ChangeApproval {
                    at,
                    by,
                    reason: text,
                    changes,
                    setup,
                };
                self.finding.approvals.push(approval);
                let waiting: Vec<_> = (self.finding.unapproved.iter())
                    .filter_map(|waiting| runs.get(waiting.run.as_str()).copied())
                    .collect();
                self.credit_approved(&waiting, at);
            }
            FindingEvent::RedrillAnswered {
                by,
                text,
                run,
                gone,
            } => {
                let Some(run) = runs.get(run.as_str()) else {
                    return;
                };
                self.answered(run, at, &by, gone, text);
            }
            FindingEvent::RiskAccepted { until, .. } => {
                self.reopen();
                self.finding.state = FindingState::Accepted;
                self.finding.accepted_until = Some(until);
                self.note(at, Kind::Accepted, format!("Risk accepted until {until}"));
            }
            FindingEvent::PredictionRetired { .. } => {
                self.reopen();
                self.finding.state = FindingState::Retired;
                self.note(at, Kind::Retired, "Retired as a wrong prediction".into());
            }
            FindingEvent::FindingReopened { .. } => {
                self.reopen();
                self.note(at, Kind::Reopened, "Reopened".into());
            }
        }
    }

    fn noted(&mut self, run: &'a JudgedRun, at: Timestamp, happened: String) {
        self.fail(
            run,
            at,
            &FailedTrials {
                happened,
                ..FailedTrials::default()
            },
            run.counted,
        );
    }

    fn answered(&mut self, run: &'a JudgedRun, at: Timestamp, by: &str, gone: bool, text: String) {
        let about_it = matches!(self.finding.subject, Subject::Note(_))
            && self.finding.subject.id(run) == self.finding.id;
        let watched = run
            .observers
            .iter()
            .any(|observer| same_name(&observer.name, by));
        let awaited = self.finding.unanswered.iter().position(|id| *id == run.id);
        match awaited {
            _ if about_it && watched && !gone => self.noted(run, at, text),
            Some(index) if watched => {
                self.finding.unanswered.remove(index);
                self.note(at, Kind::Comment, "An observer no longer saw it".into());
                self.credit(run, at);
            }
            _ => {
                let why = "An answer changed nothing: it is not from an observer of a re-drill that awaited one";
                self.note(at, Kind::NotCounted, why.into()).run = Some(run.id.clone());
            }
        }
    }
}
