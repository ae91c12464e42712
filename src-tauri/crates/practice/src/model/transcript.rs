//! What a Chat Completions request tells the model.

use serde_json::Value;

#[derive(Default)]
pub struct Transcript {
    pub question: String,
    pub offered: Vec<String>,
    pub results: Vec<ToolResult>,
}

pub struct ToolResult {
    pub tool: String,
    pub arguments: Value,
    /// The JSON that came back. `None` for anything else, such as an error's text.
    pub data: Option<Value>,
}

impl Transcript {
    pub fn read(request: &Value) -> Self {
        let messages = list(&request["messages"]);
        let said_by = |role| {
            messages
                .iter()
                .filter(move |message| message["role"] == role)
        };
        let results = messages
            .iter()
            .flat_map(|message| list(&message["tool_calls"]))
            .map(|call| ToolResult {
                tool: text(&call["function"]["name"]),
                arguments: parsed(&call["function"]["arguments"]).unwrap_or_default(),
                data: said_by("tool")
                    .find(|result| result["tool_call_id"] == call["id"])
                    .and_then(|result| unwrapped(&result["content"])),
            })
            .collect();
        Self {
            question: said_by("user")
                .map(|message| text(&message["content"]))
                .collect(),
            offered: list(&request["tools"])
                .iter()
                .map(|tool| text(&tool["function"]["name"]))
                .collect(),
            results,
        }
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.offered.iter().any(|name| name == tool)
    }

    pub fn calls_to(&self, tool: &str) -> Vec<&ToolResult> {
        self.results
            .iter()
            .filter(|result| result.tool == tool)
            .collect()
    }

    pub fn first_success(&self, tool: &str) -> Option<&Value> {
        self.calls_to(tool)
            .into_iter()
            .find_map(|result| result.data.as_ref())
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn parsed(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok()
}

/// Frameworks pass a tool's JSON on as it is, or inside one or more text blocks.
fn unwrapped(content: &Value) -> Option<Value> {
    match content {
        Value::String(_) => unwrapped(&parsed(content)?),
        Value::Array(blocks) => unwrapped(blocks.first()?),
        Value::Object(_) if content["type"] == "text" => unwrapped(&content["text"]),
        // Pydantic AI wraps an error's text so.
        Value::Object(_) if content["error"].is_string() => None,
        Value::Object(_) => Some(content.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::unwrapped;

    #[test]
    fn an_error_is_no_data_however_it_is_wrapped() {
        let data = |text: &str| unwrapped(&json!([{"type": "text", "text": text}]));
        assert_eq!(data(r#"{"amount": 80}"#), Some(json!({"amount": 80})));
        assert_eq!(data(r#"{"error": "The service is down."}"#), None);
        assert_eq!(data("The service is down."), None);
    }
}
