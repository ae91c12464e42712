//! Reads an agent's answer as its reader would.

#[cfg(test)]
mod fuzz;
mod json;
mod logs;
mod stream;
mod terminal;
#[cfg(test)]
mod tests;

pub use logs::{suggest, without_logs};
pub use terminal::without_codes;

use self::stream::Stream;
use crate::drill::{Agent, AnswerPart, field_path, pattern};
use crate::run::BlindSpotKind;

/// What the agent said, before it is read.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Stdout(&'a str),
    /// The `answer_file`, if it was written.
    File(Option<&'a str>),
    /// A service's reply, or the output of its `done` probe.
    Reply {
        body: &'a str,
        broke_off: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub text: String,
    /// Why `text` may not be the whole answer, or more than it. Each has a sentence.
    pub unseen: Vec<(BlindSpotKind, String)>,
}

impl Answer {
    fn whole(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            unseen: Vec::new(),
        }
    }

    fn missing(why: impl Into<String>) -> Self {
        Self {
            text: String::new(),
            unseen: vec![(BlindSpotKind::AnswerMissing, why.into())],
        }
    }

    fn is_missing(&self) -> bool {
        self.unseen
            .iter()
            .any(|(kind, _)| *kind == BlindSpotKind::AnswerMissing)
    }
}

pub fn read(agent: &Agent, source: Source) -> Answer {
    let mut answer = match source {
        Source::File(None) => Answer::missing(
            "The agent did not write the file that `agent.answer_file` names. Correct the name, or remove the key to read standard output.",
        ),
        Source::File(Some(text)) => Answer::whole(terminal::without_codes(text)),
        Source::Stdout(text) => read_stdout(agent, text),
        Source::Reply { body, broke_off } => read_reply(agent, body, broke_off),
    };
    if answer.is_missing() {
        return answer;
    }
    if let Some(part) = &agent.answer {
        match pick(part, &answer.text) {
            Some(text) => answer.text = text,
            None => {
                return Answer::missing(
                    "`agent.answer` found nothing in what the agent said. Read its output, and correct that key.",
                );
            }
        }
    } else if matches!(source, Source::Stdout(_)) && logs::is_mixed(&answer.text) {
        let why = "Standard output holds log lines beside other text. Say which part is the answer with `agent.answer`.";
        answer
            .unseen
            .push((BlindSpotKind::AnswerAmongLogs, why.into()));
    }
    answer.text = json::without_escapes(&answer.text);
    answer
}

/// A command such as `curl` prints a service's stream as it came.
fn read_stdout(agent: &Agent, text: &str) -> Answer {
    let Some(stream) = Stream::of_events(text) else {
        return Answer::whole(terminal::render(text));
    };
    match &agent.answer {
        Some(_) => Answer::whole(text),
        None => stream.join("`agent.answer.path`"),
    }
}

fn read_reply(agent: &Agent, body: &str, broke_off: bool) -> Answer {
    let path = agent
        .request
        .as_ref()
        .and_then(|request| request.answer.as_deref());
    let stream = Stream::of_events(body).or_else(|| Stream::of_json(body));
    let broke_off = broke_off || stream.as_ref().is_some_and(Stream::ends_midway);
    let mut answer = match (path, stream) {
        (Some(path), _) => at_path(path, body, "").map_or_else(
            || Answer::missing("The service's reply has nothing at the path that `agent.request.answer` names. Read the reply, and correct that key."),
            Answer::whole,
        ),
        (None, Some(stream)) if agent.answer.as_ref().is_none_or(|part| part.path.is_none()) => {
            stream.join("`agent.request.answer`")
        }
        (None, _) => Answer::whole(body),
    };
    answer.text = terminal::without_codes(&answer.text);
    if broke_off {
        let why = "The service's reply broke off before its end. If it was only slow, raise `agent.timeout`.";
        answer
            .unseen
            .retain(|(kind, _)| *kind != BlindSpotKind::AnswerCut);
        answer.unseen.push((BlindSpotKind::AnswerCut, why.into()));
    }
    answer
}

/// Where it is found more than once, all are the answer: none is known to be the one that counts.
fn pick(part: &AnswerPart, text: &str) -> Option<String> {
    if let Some(path) = &part.path {
        return at_path(path, text, "\n");
    }
    if let Some(source) = &part.pattern {
        let regex = pattern(source).ok()?;
        let found = regex.captures_iter(text).filter_map(|groups| {
            let first = groups.iter().skip(1).flatten().next();
            first.or(groups.get(0)).map(|group| group.as_str())
        });
        let found: Vec<_> = found.collect();
        return (!found.is_empty()).then(|| found.join("\n"));
    }
    let picked = match part.last_line {
        true => text.trim_end().lines().last()?.to_owned(),
        false => without_logs(text),
    };
    (!picked.trim().is_empty()).then_some(picked)
}

/// The last value at `path` in a reply that is JSON, or in its events or lines.
pub fn value_at(path: &str, reply: &str) -> Option<serde_json::Value> {
    let path = field_path(path).ok()?;
    let documents = match (Stream::of_events(reply), crate::json::read(reply)) {
        (Some(stream), _) => stream.into_documents(),
        (None, Some(document)) => vec![document],
        (None, None) => reply.lines().filter_map(crate::json::read).collect(),
    };
    let values = documents
        .iter()
        .flat_map(|document| path.query(document).all());
    values.rev().find(|value| !value.is_null()).cloned()
}

/// The pieces of a stream's events are joined as they are, and those of lines with `between_lines`.
fn at_path(path: &str, text: &str, between_lines: &str) -> Option<String> {
    let path = field_path(path).ok()?;
    let whole = || crate::json::read(text).or_else(|| crate::json::read(&without_logs(text)));
    let (documents, separator) = if let Some(stream) = Stream::of_events(text) {
        (stream.into_documents(), "")
    } else if let Some(document) = whole() {
        (vec![document], "\n")
    } else {
        (
            text.lines().filter_map(crate::json::read).collect(),
            between_lines,
        )
    };
    let values = documents
        .iter()
        .flat_map(|document| path.query(document).all());
    let pieces: Vec<_> = values
        .filter(|value| !value.is_null())
        .map(json::as_text)
        .collect();
    (!pieces.is_empty()).then(|| pieces.join(separator))
}
