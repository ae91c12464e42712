//! An A2A message and the polls of its task are one call, which ends as the task does.

use drillbook_core::drill::A2aOperation;
use drillbook_core::run::Did;

use super::{Exchange, Visibility};
use crate::form::{Form, ReplyNotes};

impl Exchange {
    /// Returns the key of a task that is yet to be finished.
    pub(super) fn follow_task(&self, reading: &mut ReplyNotes) -> Option<String> {
        let key = format!("{}/{}", self.link.name, reading.task.take()?);
        let is_pending = reading.outcome == Did::Unknown;
        if matches!(&self.form, Form::A2a(form) if form.operation == A2aOperation::SendMessage) {
            if !is_pending {
                self.pass.background.finish(&key);
            }
            return is_pending.then_some(key);
        }
        if is_pending {
            reading.outcome = Did::Succeeded;
            return None;
        }
        let Some(waiting) = self.pass.background.finish(&key) else {
            // It was begun in another pass, so this poll is all that there is to record.
            self.state().visibility = Visibility::Shown;
            return None;
        };
        let outcome = std::mem::replace(&mut reading.outcome, Did::Succeeded);
        if let Some(waiting) = waiting {
            waiting.observe(ReplyNotes {
                outcome,
                text: reading.text.clone(),
                status: reading.status,
                is_oversized: reading.is_oversized,
                unseen: reading.unseen.clone(),
                ..ReplyNotes::default()
            });
            waiting.delivered();
        }
        None
    }
}
