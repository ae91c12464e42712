//! The parts of a JSON-RPC message that the proxy reads.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::wire::{json, text};

#[derive(Default, Deserialize)]
pub struct Message<'a> {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params<'a> {
    pub name: Option<String>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    pub meta: Option<Value>,
    pub request_id: Option<Value>,
    pub request_state: Option<Value>,
    #[serde(borrow)]
    pub input_responses: Option<&'a RawValue>,
    pub task_id: Option<String>,
    pub uri: Option<Value>,
}

/// What tells a final result from a promise of one.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResultHead {
    pub result_type: Option<String>,
    pub request_state: Option<Value>,
    pub task: Option<Value>,
    pub task_id: Option<String>,
}

impl<'a> Message<'a> {
    /// A repeated key is an error, so a server cannot read another tool's name than the proxy did.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        bytes
            .trim_ascii_start()
            .starts_with(b"{")
            .then(|| serde_json::from_slice(bytes).ok())?
    }

    pub fn with_params(bytes: &'a [u8]) -> Option<(Self, Params<'a>)> {
        let message = Self::parse(bytes)?;
        let params = message.params()?;
        Some((message, params))
    }

    pub fn params(&self) -> Option<Params<'a>> {
        self.params.map_or(Some(Params::default()), |params| {
            serde_json::from_str(params.get()).ok()
        })
    }

    pub fn result_head(&self) -> ResultHead {
        self.result
            .and_then(|result| serde_json::from_str(result.get()).ok())
            .unwrap_or_default()
    }
}

/// A copy in standard JSON of a message that only a lenient reader takes, as one with `NaN`.
pub fn standardized(message: &[u8]) -> Option<Bytes> {
    serde_json::from_slice::<Value>(message).err()?;
    Some(json::read(message)?.to_string().into())
}

/// The members of a batch, or `None` for anything else.
pub fn batch(content: &Bytes) -> Option<Vec<Bytes>> {
    let is_list = content.trim_ascii_start().starts_with(b"[");
    let members = json::items(is_list.then(|| str::from_utf8(content).ok())??)?;
    Some(
        members
            .iter()
            .map(|member| content.slice_ref(member.as_bytes()))
            .collect(),
    )
}

pub fn join(members: &[Bytes], is_batch: bool) -> Bytes {
    match members {
        [only] if !is_batch => only.clone(),
        _ => [b"[", &members.join(&b","[..])[..], b"]"].concat().into(),
    }
}

/// The same message under another id.
pub fn with_id(message: &Bytes, id: &Value) -> Bytes {
    match json::read(message) {
        Some(mut parsed) if parsed.is_object() && parsed["id"] != *id => {
            parsed["id"] = id.clone();
            json::rewrite(&text(message), &parsed).into()
        }
        _ => message.clone(),
    }
}
