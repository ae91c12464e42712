//! Removes secrets from a copy of everything that is recorded. The traffic is never touched.

mod finder;
mod output;
mod rules;
mod shapes;
mod structured;

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use finder::REDACTED;
pub(crate) use finder::could_be_secret;
pub use rules::Redact;
pub(crate) use shapes::is_secret_name;

use crate::drill::Drill;
use crate::limits::{BODY_BYTES, MESSAGE_BYTES};
use crate::run::{Call, RunEvent};
use finder::{Finder, Mark};
use output::Held;

pub struct Redactor {
    finder: Finder,
    /// By pass and stream.
    held: BTreeMap<(u32, u8), Held>,
}

impl Redactor {
    /// `env` is the environment that the agent inherits.
    pub fn new(drill: &Drill, env: impl IntoIterator<Item = (String, String)>) -> Self {
        let declared = drill
            .dependencies
            .values()
            .flat_map(|it| &it.env)
            .chain(&drill.agent.env);
        let declared = declared.map(|(name, value)| (name.clone(), value.clone()));
        let mut rules = drill.redact.clone().unwrap_or_default();
        rules
            .patterns
            .extend(drill.environment.live_credentials.iter().cloned());
        let mut finder = Finder::new(&rules, env.into_iter().chain(declared));
        // A password in one of the drill's addresses or commands may turn up anywhere.
        structured::learn_from(&mut finder, drill);
        Self {
            finder,
            held: BTreeMap::new(),
        }
    }

    /// For text that belongs to no drill, such as a comment or a line of the log.
    pub fn without_drill(env: impl IntoIterator<Item = (String, String)>) -> Self {
        Self {
            finder: Finder::new(&Redact::default(), env),
            held: BTreeMap::new(),
        }
    }

    /// As [`Self::without_drill`], with this process's variables.
    pub fn for_this_process() -> Self {
        Self::without_drill(inherited_variables())
    }

    pub fn text(&self, text: &str) -> String {
        self.finder
            .scrubbed(text, Mark::Plain)
            .unwrap_or_else(|| text.into())
    }

    /// The same for every run, so that two runs of one drill compare equal.
    pub fn drill(&self, drill: &Drill) -> Drill {
        self.value(drill.clone())
    }

    /// Removes secrets from every text inside the value.
    pub fn value<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        structured::scrub(&self.finder, value)
    }

    /// Output is held back until its line ends, so one event may give none, or several.
    pub fn event(&mut self, event: RunEvent) -> Vec<RunEvent> {
        match event {
            RunEvent::Call(mut call) => {
                self.call(&mut call);
                vec![RunEvent::Call(call)]
            }
            RunEvent::Output {
                pass,
                stream,
                at_ms,
                text,
            } => {
                let held = self.held.entry((pass, stream as u8));
                let held = held.or_insert_with(|| Held::new(pass, stream));
                held.push(&mut self.finder, at_ms, &text)
                    .into_iter()
                    .collect()
            }
            RunEvent::PassEnded(mut ended) => {
                let mut events = self.flush();
                self.finder.scrub_traffic(&mut ended.answer);
                events.push(RunEvent::PassEnded(ended));
                events
            }
            RunEvent::Stopped(_) | RunEvent::Judged(_) => {
                let mut events = self.flush();
                events.push(self.value(event));
                events
            }
            RunEvent::FaultFired { .. } => vec![event],
            other => vec![self.value(other)],
        }
    }

    fn flush(&mut self) -> Vec<RunEvent> {
        let held = std::mem::take(&mut self.held).into_values();
        held.filter_map(|mut held| held.flush(&mut self.finder))
            .collect()
    }

    fn call(&mut self, call: &mut Call) {
        let bodies = [&mut call.request, &mut call.reply]
            .into_iter()
            .chain(&mut call.delivered);
        for body in bodies.chain(&mut call.route).chain(&mut call.tool) {
            // Cut afterwards: half a secret is harder to recognise.
            self.finder.scrub_traffic(body);
            call.oversized |= cut(body, BODY_BYTES);
        }
        if let Some(model) = &mut call.model {
            let told = model.told.iter_mut().map(|it| &mut it.text);
            let asked = model.tool_calls.iter_mut().map(|it| &mut it.arguments);
            let mut room = MESSAGE_BYTES;
            for text in told
                .chain(asked)
                .chain([&mut model.text])
                .chain(&mut model.prompts)
            {
                self.finder.scrub_traffic(text);
                call.oversized |= cut(text, room);
                room -= text.len();
            }
        }
    }
}

fn cut(text: &mut String, bytes: usize) -> bool {
    let too_long = text.len() > bytes;
    text.truncate(text.floor_char_boundary(bytes));
    too_long
}

#[cfg(test)]
mod tests;

/// This process's variables, which an agent inherits. Unlike `env::vars`, it never panics.
pub fn inherited_variables() -> impl Iterator<Item = (String, String)> {
    let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
    std::env::vars_os().map(move |(name, value)| (text(name), text(value)))
}
