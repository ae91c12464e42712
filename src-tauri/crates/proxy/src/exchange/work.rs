//! Whether a call is work that its pass should wait for.

use std::sync::Arc;

use drillbook_core::run::CallRole;

use super::{Exchange, Fate, State};
use crate::form::Form;
use crate::http::SentCall;
use crate::lock;

impl State {
    fn is_open_work(&self) -> bool {
        !self.is_closed && matches!(self.call.role, CallRole::Tool | CallRole::Model)
    }
}

impl Exchange {
    /// Its name, if it will get further by itself. One that a fault holds will not, and a TCP
    /// connection may stay open with nothing to do.
    pub fn in_progress(&self) -> Option<String> {
        let state = self.state();
        let is_held = matches!(state.settled, Some(Fate::Silence)) || self.link.outage().is_some();
        (state.is_open_work() && !is_held && !matches!(self.form, Form::Tcp))
            .then(|| state.call.name())
    }

    pub fn sent_on_stream(&self) {
        self.state().is_on_stream = self.pass.is_recorded();
    }

    /// Notes that it is being written to the tool, whose work may outlast this exchange.
    pub fn sent(&self) -> Option<Arc<SentCall>> {
        let state = self.state();
        if !state.is_open_work() || !self.pass.is_recorded() {
            return None;
        }
        let sent = Arc::new(SentCall {
            name: state.call.name(),
            pass: self.pass.clone(),
            is_model: state.call.role == CallRole::Model,
            was_answered: state.was_answered.clone(),
            is_abandoned: false.into(),
        });
        drop(state);
        let mut all = lock(&self.link.sent_calls);
        if all.len() == all.capacity() {
            all.retain(|call| call.strong_count() > 0);
        }
        all.push(Arc::downgrade(&sent));
        Some(sent)
    }
}
