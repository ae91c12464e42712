//! What the user says to an agent, turn by turn.

use std::borrow::Cow;
use std::fmt;

use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Agent, Flaw, field_path, pattern};
use crate::limits::TURNS;

/// Written as its words alone, or as `{ say: …, if: … }`.
#[derive(Clone, Debug, PartialEq)]
pub struct UserTurn {
    pub say: String,
    pub condition: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConditionalTurn {
    /// What the user says.
    say: String,
    /// Only if the last answer fits this regular expression.
    #[serde(rename = "if")]
    condition: Option<String>,
}

impl UserTurn {
    /// Whether the user says it after this answer.
    pub fn follows(&self, answer: &str) -> bool {
        let fits = |source| pattern(source).is_ok_and(|regex| regex.is_match(answer));
        self.condition.as_deref().is_none_or(fits)
    }
}

impl Agent {
    /// Empty for an agent that has one input.
    pub fn turns(&self) -> &[UserTurn] {
        self.conversation.as_deref().unwrap_or_default()
    }

    /// Finds `prompt` at the end of a text.
    pub fn prompt_at_end(&self) -> Option<Result<Regex, String>> {
        let source = self.prompt.as_deref()?;
        Some(pattern(source).and_then(|_| pattern(&format!(r"(?:{source})\s*\z"))))
    }

    /// Why a fault or a check cannot name this turn.
    pub(crate) fn turn_flaw(&self, turn: Option<u32>) -> Option<Flaw> {
        let message = match (turn? as usize, self.turns().len()) {
            (_, 0) => "this drill has no turns; add `agent.conversation`, or remove `turn`".into(),
            (turn, last) if (1..=last).contains(&turn) => return None,
            (turn, last) => {
                format!("the conversation has no turn {turn}; write one from 1 to {last}")
            }
        };
        Some(Flaw::new("turn", message))
    }

    pub(super) fn conversation_flaws(&self) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        let mut refuse = |wrong: bool, key: &str, message: &str| {
            flaws.extend(wrong.then(|| Flaw::new(key, message)));
        };
        let (turns, stays_up) = (self.turns(), self.prompt.is_some());
        if self.conversation.is_some() {
            let message = "a conversation takes the place of `input`; make that its first turn";
            refuse(self.input.is_some(), "input", message);
            let message = format!("a conversation has from 1 to the limit of {TURNS} turns");
            refuse(
                !(1..=TURNS).contains(&turns.len()),
                "conversation",
                &message,
            );
        }
        for (index, turn) in turns.iter().enumerate().take(TURNS) {
            let key = format!("conversation.{index}");
            let message = "no answer comes before the first turn; remove its `if`";
            refuse(index == 0 && turn.condition.is_some(), &key, message);
            let message =
                "a chat program would take each line for a turn; write this one on one line";
            refuse(
                stays_up && turn.say.trim_end().contains('\n'),
                &key,
                message,
            );
            if let Some(Err(why)) = turn.condition.as_deref().map(pattern) {
                refuse(true, &format!("{key}.if"), &why);
            }
        }
        if let Some(prompt) = self.prompt_at_end() {
            let message = "there is nothing to type at it; add a `conversation`";
            refuse(self.conversation.is_none(), "prompt", message);
            let message = "`prompt` is for a `command` that stays up and prints its answers; remove it, or `service` and `answer_file`";
            refuse(
                self.service.is_some() || self.answer_file.is_some(),
                "prompt",
                message,
            );
            let message =
                "this fits any output; write what the program prints when it waits, like `\"> \"`";
            match prompt {
                Ok(prompt) => refuse(prompt.is_match(""), "prompt", message),
                Err(why) => refuse(true, "prompt", &why),
            }
        }
        for (name, path) in self
            .request
            .iter()
            .flat_map(|request| request.keep.iter().flatten())
        {
            if let Err(why) = field_path(path) {
                refuse(true, &format!("request.keep.{name}"), &why);
            }
        }
        flaws
    }
}

impl Serialize for UserTurn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { say, condition } = self.clone();
        match condition {
            None => say.serialize(serializer),
            condition => ConditionalTurn { say, condition }.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for UserTurn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Spellings;

        impl<'de> Visitor<'de> for Spellings {
            type Value = UserTurn;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("what the user says, in quotes, or `{ say: …, if: … }`")
            }

            fn visit_str<E: de::Error>(self, say: &str) -> Result<UserTurn, E> {
                Ok(UserTurn {
                    say: say.into(),
                    condition: None,
                })
            }

            // An order's number may be all that the user says.
            fn visit_u64<E: de::Error>(self, number: u64) -> Result<UserTurn, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<UserTurn, A::Error> {
                let ConditionalTurn { say, condition } =
                    Deserialize::deserialize(MapAccessDeserializer::new(keys))?;
                Ok(UserTurn { say, condition })
            }
        }

        deserializer.deserialize_any(Spellings)
    }
}

impl JsonSchema for UserTurn {
    fn schema_name() -> Cow<'static, str> {
        "UserTurn".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let long = generator.subschema_for::<ConditionalTurn>();
        json_schema!({ "anyOf": [{ "type": ["string", "integer"] }, long] })
    }
}
