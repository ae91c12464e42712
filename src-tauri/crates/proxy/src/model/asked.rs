//! What a request to a model carries.

use std::collections::HashMap;

use drillbook_core::run::ToolResult;
use serde_json::Value;

use super::content::{Unseen, string, text_of};
use super::said::MOST_PARTS;

#[derive(Default)]
pub struct Asked {
    pub prompts: Vec<String>,
    pub results: Vec<CarriedResult>,
    pub unseen: Unseen,
    /// The name and arguments of the model's earlier tool calls by id, as the history repeats them.
    calls: HashMap<String, (String, String)>,
    /// Where ids cannot be relied on: the calls of the model's latest turn that await a result.
    unanswered: Vec<Unanswered>,
    /// For each result of that turn, which are the last of `results`, its call's place in the turn.
    answered: Vec<usize>,
}

struct Unanswered {
    place: usize,
    id: String,
    name: String,
    arguments: String,
}

/// A tool's result inside a request.
pub struct CarriedResult {
    pub result: ToolResult,
    /// A JSON pointer to what carries it. `None` if text cannot take its place.
    pub pointer: Option<String>,
    /// Those of the call that it answers, if the history has that.
    pub arguments: Option<String>,
    /// The model has asked for nothing since.
    pub is_latest: bool,
}

impl Asked {
    pub(super) fn prompt(&mut self, content: &Value) {
        let text = text_of(content, &mut self.unseen);
        if !text.is_empty() {
            self.prompts.push(text);
        }
    }

    pub(super) fn earlier_call(&mut self, id: &Value, name: String, arguments: &Value) {
        self.move_on();
        self.calls.insert(string(id), (name, string(arguments)));
    }

    fn move_on(&mut self) {
        let latest = self.results.iter_mut().rev();
        for carried in latest.take_while(|carried| carried.is_latest) {
            carried.is_latest = false;
        }
    }

    /// Returns the result, for the caller to add what else it knows.
    pub(super) fn result(
        &mut self,
        id: &Value,
        content: &Value,
        pointer: Option<String>,
    ) -> &mut ToolResult {
        let id = string(id);
        let (name, arguments) = self.calls.get(&id).cloned().unzip();
        let result = ToolResult {
            name,
            id,
            text: text_of(content, &mut self.unseen),
            is_error: false,
        };
        let position = self.results.len();
        self.results.push(CarriedResult {
            result,
            pointer,
            arguments,
            is_latest: true,
        });
        &mut self.results[position].result
    }

    /// An earlier call that is paired with its result by name and order.
    pub(super) fn unnumbered_call(&mut self, id: &Value, name: &Value, arguments: &Value) {
        self.move_on();
        if !self.answered.is_empty() || self.unanswered.len() >= MOST_PARTS {
            (self.unanswered, self.answered) = Default::default();
        }
        self.unanswered.push(Unanswered {
            place: self.unanswered.len(),
            id: string(id),
            name: string(name),
            arguments: match arguments {
                Value::Null => "{}".into(),
                given => string(given),
            },
        });
    }

    /// The result of such a call. Its id and its name, if it has them, say which one it answers.
    pub(super) fn result_in_order(
        &mut self,
        id: &Value,
        name: &Value,
        content: &Value,
        pointer: String,
    ) -> &mut ToolResult {
        let (id, name, calls) = (string(id), string(name), &self.unanswered);
        let by_id = calls
            .iter()
            .position(|call| !id.is_empty() && call.id == id);
        let by_name = || {
            calls
                .iter()
                .position(|call| name.is_empty() || call.name == name)
        };
        let call = by_id.or_else(by_name).map(|at| self.unanswered.remove(at));
        let place = call.as_ref().map_or(usize::MAX, |call| call.place);
        let (called, arguments) = call.map(|call| (call.name, call.arguments)).unzip();
        let result = ToolResult {
            id: String::new(),
            name: Some(called.unwrap_or(name)).filter(|name| !name.is_empty()),
            text: text_of(content, &mut self.unseen),
            is_error: false,
        };
        let rank = self.answered.partition_point(|other| *other <= place);
        let position = self.results.len() - self.answered.len() + rank;
        self.answered.insert(rank, place);
        let carried = CarriedResult {
            result,
            pointer: Some(pointer),
            arguments,
            is_latest: true,
        };
        self.results.insert(position, carried);
        &mut self.results[position].result
    }
}
