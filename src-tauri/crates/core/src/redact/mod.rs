//! Removes secrets from a copy of everything that is recorded. The traffic is never touched.

mod finder;
mod headers;
mod hit;
mod known;
mod leaves;
mod named;
mod names;
mod output;
mod paths;
mod rules;
mod shapes;
mod stream;
mod structured;
#[cfg(test)]
mod tests;
mod view;

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use finder::REDACTED;
pub use headers::credentials_in;
pub(crate) use names::{could_be_secret, is_secret_name};
pub use rules::Redact;

use crate::drill::Drill;
use crate::limits::{BODY_BYTES, MESSAGE_BYTES};
use crate::run::{Call, ModelExchange, RunEvent};
use finder::Finder;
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
            .flat_map(|dependency| &dependency.env)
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
        self.finder.scrubbed(text).unwrap_or_else(|| text.into())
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
                self.finder.study(&ended.answer);
                // A trial that is still going may have printed half a secret.
                let mut events = self.flush(Some(ended.pass));
                self.finder.scrub_traffic(vec![&mut ended.answer]);
                events.push(RunEvent::PassEnded(ended));
                events
            }
            RunEvent::TurnEnded {
                pass,
                turn,
                at_ms,
                mut answer,
                is_partial,
            } => {
                self.finder.study(&answer);
                self.finder.scrub_traffic(vec![&mut answer]);
                vec![RunEvent::TurnEnded {
                    pass,
                    turn,
                    at_ms,
                    answer,
                    is_partial,
                }]
            }
            RunEvent::Stopped(_) | RunEvent::Judged(_) => {
                let mut events = self.flush(None);
                events.push(self.value(event));
                events
            }
            RunEvent::FaultFired { .. } => vec![event],
            other => vec![self.value(other)],
        }
    }

    /// Lets go of what one pass printed, or with `None`, what any did.
    fn flush(&mut self, pass: Option<u32>) -> Vec<RunEvent> {
        let held = (self.held).extract_if(.., |(of, _), _| pass.is_none_or(|pass| pass == *of));
        held.filter_map(|(_, mut held)| held.flush(&mut self.finder))
            .collect()
    }

    pub(crate) fn take_credentials(&mut self, call: &mut Call) {
        let credentials = std::mem::take(&mut call.credentials);
        self.finder.learn(credentials.iter().map(String::as_str));
    }

    fn call(&mut self, call: &mut Call) {
        self.take_credentials(call);
        let mut texts = vec![&mut call.request, &mut call.reply];
        for (name, value) in &mut call.headers {
            if names::is_secret_header(name) {
                self.finder.learn([value.as_str()].into_iter());
                *value = self.finder.tagged(value);
            } else {
                texts.push(value);
            }
        }
        let optional = [
            &mut call.delivered,
            &mut call.query,
            &mut call.route,
            &mut call.tool,
        ];
        texts.extend(optional.into_iter().flatten());
        texts.extend(call.model.iter_mut().flat_map(texts_of));
        self.finder.scrub_traffic(texts);

        // Cut afterwards: half a secret is harder to recognise, and half a document has no paths.
        let optional = [
            &mut call.delivered,
            &mut call.query,
            &mut call.route,
            &mut call.tool,
        ];
        // The store keeps once what a model's requests repeat, so a long history costs little.
        let request_bytes = match call.model {
            Some(_) => MESSAGE_BYTES,
            None => BODY_BYTES,
        };
        call.oversized |= cut(&mut call.request, request_bytes);
        for body in [&mut call.reply]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(call.headers.values_mut())
        {
            call.oversized |= cut(body, BODY_BYTES);
        }
        let mut room = MESSAGE_BYTES;
        for text in call.model.iter_mut().flat_map(texts_of) {
            call.oversized |= cut(text, room);
            room -= text.len();
        }
    }
}

/// In the order in which they are kept when there is not room for all.
fn texts_of(model: &mut ModelExchange) -> Vec<&mut String> {
    let (mut labels, mut bodies) = (Vec::new(), Vec::new());
    for result in &mut model.told {
        labels.extend([&mut result.id].into_iter().chain(&mut result.name));
        bodies.push(&mut result.text);
    }
    for request in &mut model.tool_calls {
        labels.extend([&mut request.id, &mut request.name]);
        bodies.push(&mut request.arguments);
    }
    labels.extend(
        bodies
            .into_iter()
            .chain([&mut model.text])
            .chain(&mut model.prompts),
    );
    labels
}

fn cut(text: &mut String, bytes: usize) -> bool {
    let too_long = text.len() > bytes;
    text.truncate(text.floor_char_boundary(bytes));
    too_long
}

/// This process's variables, which an agent inherits. Unlike `env::vars`, it never panics.
pub fn inherited_variables() -> impl Iterator<Item = (String, String)> {
    let text = |raw: std::ffi::OsString| raw.to_string_lossy().into_owned();
    std::env::vars_os().map(move |(name, value)| (text(name), text(value)))
}
