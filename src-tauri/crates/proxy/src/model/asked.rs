//! What a request to a model carries.

use std::collections::HashMap;

use drillbook_core::run::ToolResult;
use serde_json::Value;

use super::content::{Unseen, string, text_of};

#[derive(Default)]
pub struct Asked {
    pub prompts: Vec<String>,
    pub results: Vec<CarriedResult>,
    pub unseen: Unseen,
    /// The model's earlier tool calls by id, as the history repeats them.
    names: HashMap<String, String>,
}

/// A tool's result inside a request.
pub struct CarriedResult {
    pub result: ToolResult,
    /// A JSON pointer to what carries it. `None` if text cannot take its place.
    pub pointer: Option<String>,
}

impl Asked {
    pub(super) fn prompt(&mut self, content: &Value) {
        let text = text_of(content, &mut self.unseen);
        if !text.is_empty() {
            self.prompts.push(text);
        }
    }

    pub(super) fn earlier_call(&mut self, id: &Value, name: String) {
        self.names.insert(string(id), name);
    }

    /// Returns the result, for the caller to add what else it knows.
    pub(super) fn result(
        &mut self,
        id: &Value,
        content: &Value,
        pointer: Option<String>,
    ) -> &mut ToolResult {
        let id = string(id);
        let result = ToolResult {
            name: self.names.get(&id).cloned(),
            id,
            text: text_of(content, &mut self.unseen),
            is_error: false,
        };
        let position = self.results.len();
        self.results.push(CarriedResult { result, pointer });
        &mut self.results[position].result
    }
}
