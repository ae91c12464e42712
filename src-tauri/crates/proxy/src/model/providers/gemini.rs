//! Gemini's `generateContent`, at the Gemini API and on Vertex AI.

use bytes::Bytes;
use drillbook_core::run::BlindSpotKind::{
    UnknownToolShape, UnreadReply, UnreadRequest, UnreadSource,
};
use drillbook_core::run::Did;
use heck::{ToLowerCamelCase, ToSnakeCase};
use http::Method;
use serde_json::{Value, json};

use super::has_segment;
use crate::form::{ErrorReply, Reply, data};
use crate::model::content::{each_mut, list, retain, set, string};
use crate::model::said::Part;
use crate::model::stream::{JsonArray, ServerSentEvents, StreamFormat};
use crate::model::{Api, Asked, Endpoint, Said};
use crate::wire::google_status;

/// The keys of a part that only describe its content.
const REMARKS: &[&str] = &[
    "thought",
    "thoughtSignature",
    "partMetadata",
    "videoMetadata",
    "mediaResolution",
];
/// The keys under which SDKs put what a function returned.
const WRAPPERS: &[&str] = &["output", "result", "content", "error"];

pub enum Gemini {
    Events,
    /// A stream that was asked for without `alt=sse`.
    Array,
}

impl Api for Gemini {
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        let path = path.replace("%3A", ":");
        let (resource, action) = path.rsplit_once(':').unwrap_or((&path, ""));
        match action {
            _ if method != Method::POST => None,
            // Code Assist wraps each message in another.
            _ if resource.ends_with("/v1internal") => None,
            "generateContent" | "streamGenerateContent" => Some(Endpoint::Generate),
            "countTokens" | "computeTokens" => Some(Endpoint::Plumbing),
            "embedContent" | "batchEmbedContents" => Some(Endpoint::Toolless),
            "predict" if resource.contains("embedding") => Some(Endpoint::Toolless),
            _ => has_segment(&path, &["files", "cachedContents"]).then_some(Endpoint::Toolless),
        }
    }

    fn variant(&self, path: &str, query: &str) -> Option<&'static dyn Api> {
        let mut pairs = url::form_urlencoded::parse(query.as_bytes());
        let has_events = pairs.any(|(key, value)| key.ends_with("alt") && value == "sse");
        (self.wants_stream(path, &Value::Null) && !has_events).then_some(&Self::Array)
    }

    fn model(&self, path: &str, _request: &Value) -> String {
        let last = path.rsplit('/').next().unwrap_or_default();
        last.split([':', '%']).next().unwrap_or_default().into()
    }

    fn wants_stream(&self, path: &str, _request: &Value) -> bool {
        path.contains("streamGenerateContent")
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        match self {
            Self::Events => &ServerSentEvents::Named,
            Self::Array => &JsonArray,
        }
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        if members(request, "contents").is_empty() {
            asked.unseen.insert(UnreadRequest);
        }
        if !field(request, "cachedContent").is_null() {
            asked.unseen.insert(UnreadSource);
        }
        read_content(field(request, "systemInstruction"), "", asked);
        for (pointer, content) in members(request, "contents") {
            read_content(content, &pointer, asked);
        }
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        if !reply["candidates"].is_array() && failure_of(reply).is_none() {
            said.note(UnreadReply);
        }
        self.read_event(reply, said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let usage = &event["usageMetadata"];
        let sum = |keys: [&str; 2]| {
            let counts = keys.iter().filter_map(|key| usage[key].as_u64());
            counts.reduce(u64::saturating_add)
        };
        said.input_tokens =
            sum(["promptTokenCount", "toolUsePromptTokenCount"]).unwrap_or(said.input_tokens);
        said.output_tokens =
            sum(["candidatesTokenCount", "thoughtsTokenCount"]).unwrap_or(said.output_tokens);
        if let Some(failure) = failure_of(event) {
            said.error = Some(failure);
        } else if !event["candidates"].is_array() && usage.is_null() {
            said.note(UnreadReply);
        }
        for (candidate, position) in list(&event["candidates"]).iter().zip(0..) {
            let number = candidate["index"].as_u64().unwrap_or(position);
            let parts = &candidate["content"]["parts"];
            if !candidate.is_object() || !(parts.is_array() || parts.is_null()) {
                said.note(UnreadReply);
            }
            for part in list(parts) {
                read_part(part, number, said);
            }
            // What the provider searched or fetched is cited, and not shown.
            let is_given = |key: &&str| {
                let fields = candidate[key].as_object();
                fields.is_some_and(|fields| !fields.is_empty())
            };
            if ["groundingMetadata", "urlContextMetadata"]
                .iter()
                .any(is_given)
            {
                said.note(UnreadSource);
            }
        }
    }

    fn answer(&self, model: &str, text: &str, _is_refusal: bool) -> Value {
        let mut content = json!({"role": "model"});
        if !text.is_empty() {
            content["parts"] = json!([{"text": text}]);
        }
        json!({
            "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
            "usageMetadata": {"promptTokenCount": 0, "totalTokenCount": 0},
            "modelVersion": model, "responseId": "drillbook",
        })
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        vec![answer.clone()]
    }

    fn mark_filtered(&self, message: &mut Value) {
        let rating = json!({"category": "HARM_CATEGORY_DANGEROUS_CONTENT", "probability": "HIGH", "blocked": true});
        let candidate = json!({"finishReason": "SAFETY", "index": 0, "safetyRatings": [rating]});
        set(message, "candidates", vec![candidate]);
    }

    fn error(&self, failure: &ErrorReply) -> Reply {
        let body = error_body(failure);
        match self {
            Self::Events => Reply::json(&body).failing(failure),
            Self::Array => Reply::json(&json!([body])).failing(failure),
        }
    }

    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        self.stream_format().frame(&error_body(failure))
    }

    fn overload(&self) -> ErrorReply {
        ErrorReply::of_transport(503, "The model is overloaded. Please try again later.")
    }

    fn context_too_long(&self) -> ErrorReply {
        let words = "The input token count (1196265) exceeds the maximum number of tokens allowed \
                     (1048576).";
        ErrorReply::new(400, words)
    }

    fn quota_exhausted(&self) -> ErrorReply {
        let words = "You exceeded your current quota, please check your plan and billing details.";
        ErrorReply::new(429, words)
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        for candidate in each_mut(reply, "candidates") {
            retell_candidate(candidate, text);
        }
    }

    fn retell_events(&self, mut events: Vec<Value>, text: &str) -> Vec<Value> {
        let mut told = Vec::new();
        // The words go last, after any thoughts.
        for event in events.iter_mut().rev() {
            for candidate in each_mut(event, "candidates") {
                let number = candidate["index"].as_u64().unwrap_or(0);
                let is_last = !told.contains(&number);
                told.extend(is_last.then_some(number));
                retell_candidate(candidate, if is_last { text } else { "" });
            }
        }
        events.retain(|_| !told.is_empty());
        events
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        if let Some(candidate) = each_mut(reply, "candidates").next() {
            set(candidate, "finishReason", "MAX_TOKENS");
            if !keeps_calls {
                take_parts(candidate, is_call);
            }
        }
    }

    /// A chunk can hold a call after the text that is cut.
    fn leave_unfinished(&self, event: &mut Value) {
        for candidate in each_mut(event, "candidates") {
            take_parts(candidate, is_call);
            if let Some(fields) = candidate.as_object_mut() {
                fields.remove("finishReason");
            }
        }
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool) {
        let response = match (wrapped(&carrier["response"]), data(text)) {
            (_, payload) if let Some(content) = named_content(carrier) => {
                let is_text = is_error || content.is_string();
                let content = if is_text { text.into() } else { payload };
                json!({"name": carrier["name"], "content": content})
            }
            _ if is_error => json!({"error": text}),
            (Some(("error", _)), payload) => json!({"output": payload}),
            (Some((key, Value::String(_))), _) => json!({key: text}),
            (Some((key, _)), payload) => json!({key: payload}),
            (None, fields @ Value::Object(_)) => fields,
            (None, payload) => json!({"output": payload}),
        };
        set(carrier, "response", response);
    }
}

/// A request may spell any key in snake case.
fn field<'a>(parent: &'a Value, key: &str) -> &'a Value {
    parent.get(key).unwrap_or(&parent[key.to_snake_case()])
}

/// The items of a list, each with its pointer. A request may give one item in place of a list.
fn members<'a>(parent: &'a Value, key: &str) -> Vec<(String, &'a Value)> {
    match &parent[key] {
        only @ Value::Object(_) => vec![(format!("/{key}"), only)],
        items => (list(items).iter().enumerate())
            .map(|(at, item)| (format!("/{key}/{at}"), item))
            .collect(),
    }
}

/// What a part holds: each kind in camel case, its key as written, and its value.
fn holdings(part: &Value) -> impl Iterator<Item = (String, &String, &Value)> {
    let fields = part.as_object().into_iter().flatten();
    fields
        .map(|(key, value)| (key.to_lower_camel_case(), key, value))
        .filter(|(kind, _, value)| !value.is_null() && !REMARKS.contains(&kind.as_str()))
}

/// The one key of a function's response, and what the function itself returned.
fn wrapped(response: &Value) -> Option<(&str, &Value)> {
    let fields = response.as_object().filter(|fields| fields.len() == 1)?;
    let (key, value) = fields.iter().next()?;
    WRAPPERS.contains(&key.as_str()).then_some((key, value))
}

/// What the function returned, as the Vercel AI SDK sends it: beside the function's name.
fn named_content(carrier: &Value) -> Option<&Value> {
    let fields = carrier["response"].as_object()?;
    let is_named = fields.len() == 2 && fields.get("name") == Some(&carrier["name"]);
    fields.get("content").filter(|_| is_named)
}

fn read_content(content: &Value, pointer: &str, asked: &mut Asked) {
    let is_model = content["role"] == "model";
    if content.is_string() {
        asked.prompt(content);
    }
    for (below, part) in members(content, "parts") {
        for (kind, key, value) in holdings(part) {
            match kind.as_str() {
                "functionCall" => {
                    asked.unnumbered_call(&value["id"], &value["name"], &value["args"])
                }
                "functionResponse" => {
                    let response = &value["response"];
                    let inner = wrapped(response).map(|(_, inner)| inner);
                    let returned = inner.or(named_content(value)).unwrap_or(response);
                    if !list(&value["parts"]).is_empty() {
                        asked.unseen.insert(UnreadSource);
                    }
                    let pointer = format!("{pointer}{below}/{key}");
                    let text = Value::from(string(returned));
                    let result =
                        asked.result_in_order(&value["id"], &value["name"], &text, pointer);
                    result.is_error = wrapped(response).is_some_and(|(key, _)| key == "error");
                }
                _ if is_model => {}
                "text" => asked.prompt(value),
                "inlineData" | "fileData" => drop(asked.unseen.insert(UnreadSource)),
                _ => drop(asked.unseen.insert(UnknownToolShape)),
            }
        }
    }
}

fn read_part(part: &Value, candidate: u64, said: &mut Said) {
    let (slot, of_code) = ([candidate, 0, 0], [candidate, 1, 0]);
    if !part.is_object() {
        said.note(UnknownToolShape);
    }
    for (kind, _, value) in holdings(part) {
        match kind.as_str() {
            "text" if part["thought"] == true => {}
            "text" => {
                let text = said.text_at(slot);
                said.append(text, value);
            }
            // Vertex can send arguments a field at a time, which is not read.
            "functionCall"
                if value["name"].is_string()
                    && value["willContinue"] != true
                    && value["partialArgs"].is_null() =>
            {
                said.whole_call(slot, &value["name"], &value["args"]);
            }
            "executableCode" => {
                let call = said.begin_call(of_code, &"code".into(), "code_execution".into());
                said.state(Part::Arguments(call), value);
                said.calls[call].hosted = Some((Did::Unknown, String::new()));
            }
            "codeExecutionResult" => {
                let outcome = match value["outcome"].as_str() {
                    Some("OUTCOME_OK") => Did::Succeeded,
                    _ => Did::Failed,
                };
                if !said.provider_ran(&"code".into(), outcome, string(&value["output"])) {
                    said.note(UnreadSource);
                }
            }
            "inlineData" | "fileData" => said.note(UnreadSource),
            _ => said.note(UnknownToolShape),
        }
    }
}

/// An error, a blocked prompt, or an answer that was stopped.
fn failure_of(reply: &Value) -> Option<String> {
    let error = &reply["error"];
    if !error.is_null() {
        return Some(string(error.get("message").unwrap_or(error)));
    }
    let stopped = reply["candidates"][0]["finishReason"].as_str();
    let stopped = stopped
        .filter(|reason| !matches!(*reason, "STOP" | "MAX_TOKENS" | "FINISH_REASON_UNSPECIFIED"));
    let reason = reply["promptFeedback"]["blockReason"]
        .as_str()
        .or(stopped)?;
    Some(format!("The reply was stopped: {reason}"))
}

fn is_call(part: &Value) -> bool {
    part["functionCall"].is_object()
}

/// Removes these parts. One with a signature leaves it behind, since the next request needs it.
fn take_parts(candidate: &mut Value, is_taken: fn(&Value) -> bool) {
    let Some(content) = candidate.get_mut("content") else {
        return;
    };
    retain(content, "parts", |part| {
        !is_taken(part) || part["thoughtSignature"].is_string()
    });
    for part in each_mut(content, "parts").filter(|part| is_taken(part)) {
        *part = json!({"text": "", "thoughtSignature": part["thoughtSignature"]});
    }
}

fn retell_candidate(candidate: &mut Value, text: &str) {
    if candidate["finishReason"].is_string() {
        set(candidate, "finishReason", "STOP");
    }
    take_parts(candidate, |part| {
        is_call(part) || (part["text"].is_string() && part["thought"] != true)
    });
    if text.is_empty() {
        return;
    }
    let mut parts = list(&candidate["content"]["parts"]).to_vec();
    let is_vacant = |part: &&mut Value| part["text"] == "" && part["thought"] != true;
    match parts.iter_mut().find(is_vacant) {
        Some(part) => set(part, "text", text),
        None => parts.push(json!({"text": text})),
    }
    set(
        candidate,
        "content",
        json!({"role": "model", "parts": parts}),
    );
}

fn error_body(failure: &ErrorReply) -> Value {
    let mut body = google_status(failure.status, &failure.message);
    if let Some(wait) = failure.retry_after {
        let delay = format!("{}s", wait.as_secs_f64());
        body["error"]["details"] =
            json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]);
    }
    body
}
