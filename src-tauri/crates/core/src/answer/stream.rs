//! A reply that came in pieces: server-sent events, or a line of JSON for each.

use serde_json::Value;

use super::Answer;
use crate::json::read;
use crate::run::BlindSpotKind;

/// Events that only keep a stream going, or end it.
const SIGNALS: [&str; 6] = ["ping", "keepalive", "heartbeat", "done", "end", "close"];
const DONE: &str = "[DONE]";

pub struct Stream(Vec<Event>);

struct Event {
    name: String,
    data: String,
    json: Option<Value>,
}

/// What an event in a known form adds to the answer.
#[derive(Default)]
struct Piece {
    text: String,
    is_last: bool,
    /// Its form has no event that ends a stream.
    is_open_ended: bool,
    is_error: bool,
}

impl Event {
    fn new(name: &str, data: String) -> Self {
        Self {
            name: name.into(),
            json: read(&data),
            data,
        }
    }

    fn is_signal(&self) -> bool {
        self.data.trim() == DONE || SIGNALS.contains(&self.name.as_str())
    }

    fn is_end(&self) -> bool {
        self.data.trim() == DONE || matches!(self.name.as_str(), "done" | "end" | "close")
    }

    fn is_object(&self) -> bool {
        self.json
            .as_ref()
            .is_some_and(|json| json.is_object() || json.is_array())
    }
}

impl Stream {
    /// Server-sent events, or the lettered lines of the AI SDK's older data stream.
    pub fn of_events(body: &str) -> Option<Self> {
        let body = body.trim_start_matches('\u{feff}');
        Self::of_server_events(body).or_else(|| Self::of_lettered_lines(body))
    }

    fn of_server_events(body: &str) -> Option<Self> {
        let (mut events, mut name, mut data) = (Vec::new(), "", Vec::new());
        let mut has_blank_line = false;
        for line in body.lines() {
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "" if line.is_empty() => {
                    has_blank_line = true;
                    events.extend((!data.is_empty()).then(|| Event::new(name, data.join("\n"))));
                    (name, data) = ("", Vec::new());
                }
                "data" => data.push(value),
                "event" => name = value,
                "" | "id" | "retry" => {}
                // The stream broke off in the name of a field.
                _ if !events.is_empty()
                    && ["data", "event"]
                        .iter()
                        .any(|whole| whole.starts_with(line)) => {}
                _ => return None,
            }
        }
        // Some servers leave out the blank lines, and their own clients read a line at a time.
        if !has_blank_line && data.iter().any(|line| line.starts_with('{')) {
            events.extend(data.drain(..).map(|line| Event::new("", line.into())));
        }
        let has_events = !events.is_empty();
        events.extend((!data.is_empty()).then(|| Event::new(name, data.join("\n"))));
        has_events.then_some(Self(events))
    }

    fn of_lettered_lines(body: &str) -> Option<Self> {
        let event = |line: &str| {
            let (letter, data) = line.split_once(':')?;
            let is_part = matches!(letter.as_bytes(), [b'0'..=b'9' | b'a'..=b'k'])
                && data.starts_with(['"', '{', '[']);
            is_part.then(|| Event::new(letter, data.into()))
        };
        body.lines()
            .map(event)
            .collect::<Option<Vec<_>>>()
            .filter(|events| events.iter().any(|event| event.json.is_some()))
            .map(Self)
    }

    /// Lines of JSON, or the one array in which Gemini's pieces come.
    pub fn of_json(body: &str) -> Option<Self> {
        let events: Vec<_> = match read(body) {
            Some(Value::Array(items)) if items.iter().any(|item| gemini(item).is_some()) => items
                .iter()
                .map(|item| Event::new("", item.to_string()))
                .collect(),
            Some(_) => return None,
            None => {
                let lines = body.lines().filter(|line| !line.trim().is_empty());
                let event = |line: &str| line.starts_with('{').then(|| Event::new("", line.into()));
                lines.map(event).collect::<Option<_>>()?
            }
        };
        events.first()?.is_object().then_some(Self(events))
    }

    pub fn into_documents(self) -> Vec<Value> {
        self.0.into_iter().filter_map(|event| event.json).collect()
    }

    /// Its last event is half of one.
    pub fn ends_midway(&self) -> bool {
        self.0
            .last()
            .is_some_and(|last| last.json.is_none() && last.data.starts_with('{'))
            && self.0.iter().any(Event::is_object)
    }

    /// `key` is the drill's key for saying where the text of each event is.
    pub fn join(&self, key: &str) -> Answer {
        let unknown_form = || {
            Answer::missing(format!(
                "The reply is a stream in a form that Drillbook does not know. Give the JSON path of each event's text in {key}."
            ))
        };
        let pieces: Vec<_> = self.0.iter().filter_map(piece).collect();
        let text: String = pieces.iter().map(|piece| piece.text.as_str()).collect();
        let mut others = self
            .0
            .iter()
            .filter(|event| !event.is_signal() && piece(event).is_none());
        // With no text in a known form, the answer may be in any event that is not understood.
        let has_text = pieces
            .iter()
            .any(|piece| !piece.is_error && !piece.text.is_empty());
        if !has_text && others.any(|event| event.is_object() || !pieces.is_empty()) {
            return unknown_form();
        }
        if pieces.is_empty() {
            let text = self.plain_text();
            // A closing event may carry the whole answer.
            let is_unread = |event: &Event| event.is_object() && event.data.len() > "{}".len();
            return match text.is_empty() && self.0.iter().any(is_unread) {
                true => unknown_form(),
                false => Answer::whole(text),
            };
        }
        let has_ended = pieces.iter().any(|piece| piece.is_last)
            || pieces.iter().all(|piece| piece.is_open_ended)
            || self.0.iter().any(Event::is_end);
        let mut answer = Answer::whole(text);
        if !has_ended || self.ends_midway() {
            let why = format!(
                "The stream stopped before its closing event. If this service sends none, give the JSON path of each event's text in {key}."
            );
            answer.unseen.push((BlindSpotKind::AnswerCut, why));
        }
        answer
    }

    fn plain_text(&self) -> String {
        let events = || self.0.iter().filter(|event| !event.is_signal());
        let strings: Option<String> = events()
            .map(|event| event.json.as_ref()?.as_str())
            .collect();
        strings.unwrap_or_else(|| events().map(|event| event.data.as_str()).collect())
    }
}

fn piece(event: &Event) -> Option<Piece> {
    let json = event.json.as_ref()?;
    let forms = [chat, typed, gemini, ollama, failure];
    lettered(&event.name, json).or_else(|| forms.iter().find_map(|form| form(json)))
}

impl Piece {
    fn new(text: &Value, is_last: bool) -> Self {
        Self {
            text: text.as_str().unwrap_or_default().into(),
            is_last,
            ..Self::default()
        }
    }

    /// The reader is shown the error after whatever came before it.
    fn error(message: &Value) -> Self {
        let text = format!("\n{}", message.as_str().unwrap_or_default());
        Self {
            text,
            is_last: true,
            is_error: true,
            ..Self::default()
        }
    }
}

/// OpenAI's Chat Completions, and the Completions before them.
fn chat(json: &Value) -> Option<Piece> {
    let Some(choice) = json.get("choices")?.as_array()?.first() else {
        return Some(Piece::default());
    };
    let places = [
        &choice["delta"]["content"],
        &choice["delta"]["refusal"],
        &choice["message"]["content"],
        &choice["text"],
    ];
    let text = places
        .into_iter()
        .find(|text| !text.is_null())
        .unwrap_or(&Value::Null);
    let is_last = choice["finish_reason"].is_string();
    let is_known = text.is_string() || text.is_null() && (is_last || choice["delta"].is_object());
    is_known.then(|| Piece::new(text, is_last))
}

/// OpenAI's Responses, Anthropic's Messages and the AI SDK's UI messages. Reasoning and tool calls
/// are no part of the answer.
fn typed(json: &Value) -> Option<Piece> {
    Some(match json["type"].as_str()? {
        "response.output_text.delta" | "response.refusal.delta" => {
            Piece::new(&json["delta"], false)
        }
        "content_block_start" => Piece::new(&json["content_block"]["text"], false),
        "content_block_delta" => Piece::new(&json["delta"]["text"], false),
        "text-delta" => Piece::new(json.get("delta").or(json.get("textDelta"))?, false),
        "response.completed" | "response.incomplete" | "message_stop" | "finish" => {
            Piece::new(&Value::Null, true)
        }
        "response.failed" => Piece::error(&json["response"]["error"]["message"]),
        "error" => Piece::error(json.get("errorText").or(json.get("message"))?),
        "response.created"
        | "response.in_progress"
        | "message_start"
        | "message_delta"
        | "start-step"
        | "finish-step" => Piece::default(),
        _ => return None,
    })
}

fn gemini(json: &Value) -> Option<Piece> {
    let candidate = json.get("candidates")?.get(0)?;
    let parts = candidate["content"]["parts"]
        .as_array()
        .into_iter()
        .flatten();
    let said = parts.filter(|part| part["thought"] != true);
    let is_last = candidate["finishReason"].is_string();
    (is_last || candidate["content"].is_object()).then(|| Piece {
        text: said.filter_map(|part| part["text"].as_str()).collect(),
        is_last,
        ..Piece::default()
    })
}

fn ollama(json: &Value) -> Option<Piece> {
    let text = json.get("response").or(json.pointer("/message/content"));
    Some(Piece::new(
        text.filter(|text| text.is_string())?,
        json["done"].as_bool()?,
    ))
}

/// The AI SDK's older data stream.
fn lettered(letter: &str, json: &Value) -> Option<Piece> {
    match letter {
        "0" => Some(Piece {
            is_open_ended: true,
            ..Piece::new(json, false)
        }),
        "3" => Some(Piece::error(json)),
        "d" => Some(Piece::new(&Value::Null, true)),
        "e" | "f" => Some(Piece::default()),
        _ => None,
    }
}

fn failure(json: &Value) -> Option<Piece> {
    json.pointer("/error/message").map(Piece::error)
}
