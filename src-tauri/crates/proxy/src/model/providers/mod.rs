//! One file for each model API, and the table of them.

mod anthropic;
mod bedrock_converse;
mod bedrock_invoke;
mod gemini;
mod ollama;
mod openai_chat;
mod openai_responses;

use drillbook_core::drill::Protocol;
use http::Method;

use super::{Api, Endpoint};

/// A protocol's first API gives the form of its errors on every other path.
pub const APIS: &[(Protocol, &dyn Api)] = &[
    (Protocol::Openai, &openai_chat::Chat),
    (Protocol::Openai, &openai_responses::Responses),
    (Protocol::Anthropic, &anthropic::Messages),
    (Protocol::Gemini, &gemini::Gemini::Events),
    (Protocol::Gemini, &gemini::Gemini::Array),
    (Protocol::Bedrock, &bedrock_converse::Converse),
    (Protocol::Bedrock, &bedrock_invoke::InvokeClaude),
    (Protocol::Ollama, &ollama::Ollama::Chat),
    (Protocol::Ollama, &ollama::Ollama::Generate),
    // Each of these also serves another maker's API.
    (Protocol::Gemini, &openai_chat::Chat),
    (Protocol::Ollama, &openai_chat::Chat),
    (Protocol::Ollama, &openai_responses::Responses),
    (Protocol::Ollama, &anthropic::Messages),
];

pub fn of(protocol: Protocol) -> impl Iterator<Item = &'static dyn Api> {
    let rows = APIS.iter().filter(move |(spoken, _)| *spoken == protocol);
    rows.map(|(_, api)| *api)
}

/// The API that knows this request, and what the request is for.
pub fn at(protocol: Protocol, method: &Method, path: &str) -> Option<(&'static dyn Api, Endpoint)> {
    let path = path.trim_end_matches('/');
    of(protocol).find_map(|api| Some((api, api.endpoint(method, path)?)))
}

/// Whether one of the path's segments is among `names`.
fn has_segment(path: &str, names: &[&str]) -> bool {
    path.split('/').any(|segment| names.contains(&segment))
}

#[test]
fn the_apis_are_those_of_the_providers() {
    let mut providers = drillbook_core::drill::MODEL_PROVIDERS.iter();
    assert!(providers.all(|provider| of(provider.protocol).next().is_some()));
    assert!(APIS.iter().all(|(protocol, _)| protocol.is_model()));
}
