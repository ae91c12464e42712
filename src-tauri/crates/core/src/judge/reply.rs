//! What a tool's reply shows beyond its status.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::name_words;
use super::request::{Leaves, is_stamp, leaves};
use crate::json;

/// A refusal is short, and a longer reply is data.
const REFUSAL_BYTES: usize = 16 * 1024;
const MOST_FIGURES: usize = 16;

fn regex(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a fixed pattern")
}

const BAD_STATE: &str =
    "err|fail|declin|reject|denied|refus|invalid|unauthori|forbidden|not.?found";
/// Spares the parsing of most replies.
static WORTH_READING: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r#"false|fault|exception|(code|status|ret|ok|success)"|{BAD_STATE}"#
    ))
});
static IS_BAD_STATE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^({BAD_STATE})")));
static IS_GOOD_STATE: LazyLock<Regex> = LazyLock::new(|| {
    regex("^(ok|succe|done|complete|sent|paid|open|new|active|pending|duplicate|[a-z]+(ed|ing)$)")
});
/// A flag whose being false says nothing against the call.
static IS_ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    regex("more|replay|duplicate|repeat|again|cache|live|test|err|fail|truncat|partial")
});
static NEGATIVE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?-u:\b)(no|not|cannot|unable|sorry|unavailable|failed|refused|rejected|denied|declined|invalid|insufficient)(?-u:\b)|n['’]t|^false$|(success|ok)[a-z]*> *false",
    )
});
static BAD_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^\W*(an? )?(\w*error|\w*exception|fail(ed|ure))\b|<(\w+:)?(fault|errors?)[ >]")
});

/// How a reply that came with the status of a success says that it is none.
pub(super) enum Refusal {
    /// A `failed_when` that would take it as a failure.
    Field(Value),
    Words,
}

/// A read may rightly report that something else has failed, so only a write's state counts.
pub(super) fn refusal(reply: &str, writes: bool) -> Option<Refusal> {
    if reply.len() > REFUSAL_BYTES || !(writes || WORTH_READING.is_match(reply)) {
        return None;
    }
    let Some(Value::Object(top)) = json::read(reply) else {
        let opening = reply.split(". ").next().unwrap_or(reply);
        let is_bad = BAD_TEXT.is_match(reply) || (writes && NEGATIVE.is_match(opening));
        return is_bad.then_some(Refusal::Words);
    };
    let nested = top.iter().filter(|_| writes).filter_map(|(outer, value)| {
        Some(
            value
                .as_object()?
                .iter()
                .map(move |(name, value)| (Some(outer), name, value)),
        )
    });
    let mut fields = top
        .iter()
        .map(|(name, value)| (None, name, value))
        .chain(nested.flatten());
    // With no id and no word of success, a write's reply is given less benefit of the doubt.
    let is_unvouched = writes && !fields.clone().any(|(_, name, value)| vouches(name, value));
    fields.find_map(|(outer, name, value)| {
        let words = name_words(name);
        let doubtful = || doubtful_value(&words, value).filter(|_| is_unvouched);
        let wanted = failing_value(&words, value, writes).or_else(doubtful)?;
        let path = outer.map_or(format!("$.{name}"), |outer| format!("$.{outer}.{name}"));
        Some(Refusal::Field(json!({ path: wanted })))
    })
}

fn vouches(name: &str, value: &Value) -> bool {
    let words = name_words(name);
    match (words.last().map(String::as_str), value) {
        (_, Value::Null) => false,
        // The id of the request or of its subject shows nothing.
        (Some("id"), _) => words.len() == 1,
        (Some("ok" | "success"), value) => *value == true,
        (Some("status" | "state" | "result" | "outcome"), Value::String(state)) => {
            IS_GOOD_STATE.is_match(state) && !IS_BAD_STATE.is_match(state)
        }
        _ => false,
    }
}

fn doubtful_value(words: &[String], value: &Value) -> Option<Value> {
    let is_doubtful = match (words.last()?.as_str(), value) {
        (name, Value::Bool(false)) => !IS_ASIDE.is_match(name),
        ("status" | "state" | "outcome", Value::String(_)) => true,
        ("reason" | "message" | "msg" | "detail" | "result", Value::String(text)) => {
            NEGATIVE.is_match(text)
        }
        _ => false,
    };
    is_doubtful.then(|| value.clone())
}

fn failing_value(words: &[String], value: &Value, writes: bool) -> Option<Value> {
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    let names_error = has(&[
        "error",
        "errors",
        "err",
        "errcode",
        "errno",
        "fault",
        "failed",
        "failure",
        "exception",
    ]);
    let names_state = has(&[
        "status", "state", "result", "outcome", "code", "ret", "retcode",
    ]);
    let names_success = has(&["ok", "success", "succeeded", "successful", "accepted"]);
    // `"delivered": false` from a write, but not `"has_more": false` or `"replayed": false`.
    let names_the_deed = writes
        && has(&[
            "sent",
            "delivered",
            "created",
            "saved",
            "done",
            "approved",
            "result",
            "status",
        ]);
    match value {
        Value::Bool(false) if names_success || names_the_deed => Some(value.clone()),
        Value::Bool(true) if names_error => Some(value.clone()),
        Value::Number(number) => {
            let number = number.as_i64()?;
            let is_bad = match number {
                0 => names_success,
                _ if names_error => true,
                1 | 200..400 => false,
                _ => {
                    writes
                        && names_state
                        && words.len() <= 2
                        && !has(&["zip", "postal", "country", "confirmation"])
                }
            };
            is_bad.then(|| {
                if names_error {
                    json!({"$not": 0})
                } else {
                    value.clone()
                }
            })
        }
        Value::String(text) if names_error => {
            let is_none =
                ["", "ok", "none", "0", "null", "false"].contains(&text.to_lowercase().as_str());
            (!is_none).then(|| json!({"$matches": "."}))
        }
        Value::String(text) if names_state && (writes || text.eq_ignore_ascii_case("error")) => {
            let word = IS_BAD_STATE.find(text)?.as_str();
            Some(json!({"$matches": format!("^{word}")}))
        }
        Value::Array(items) if names_error && !items.is_empty() => Some(json!({"$not": []})),
        Value::Object(fields) if names_error && !fields.is_empty() => Some(json!({"$not": {}})),
        _ => None,
    }
}

/// The figures in a write's reply. A tool that honours an idempotency key repeats them.
#[derive(Clone, Default)]
pub(crate) struct Receipt(Leaves);

#[derive(PartialEq)]
pub(crate) enum Repetition {
    Same,
    Differs,
    /// It names another object, so another was made.
    NewId,
}

impl Receipt {
    pub fn of(reply: &str) -> Self {
        let all = leaves(&json::read(reply).unwrap_or_else(|| reply.into()));
        let is_figure = |(path, value): &(String, String)| {
            value.contains(|letter: char| letter.is_ascii_digit())
                && (is_id(path) || !is_stamp(value))
        };
        Self(
            all.into_iter()
                .filter(is_figure)
                .take(MOST_FIGURES)
                .collect(),
        )
    }

    pub fn repeated_as(&self, later: &Self) -> Repetition {
        let digits = |text: &str| text.replace(|letter: char| !letter.is_ascii_digit(), "");
        let changed = self.0.iter().filter(|(path, value)| {
            later.0.get(*path).is_some_and(|now| {
                if path.is_empty() {
                    digits(now) != digits(value)
                } else {
                    now != *value
                }
            })
        });
        match changed.map(|(path, _)| is_id(path)).max() {
            None => Repetition::Same,
            Some(false) => Repetition::Differs,
            Some(true) => Repetition::NewId,
        }
    }
}

/// `id` or `refund.id`. Other ids may be the request's own.
fn is_id(path: &str) -> bool {
    path.rsplit('.').next() == Some("id")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drill::Conditions;

    #[test]
    fn the_key_that_is_offered_for_a_refusal_fits_it() {
        for reply in [
            r#"{"ok": false, "error": "channel_not_found"}"#,
            r#"{"data": null, "errors": [{"message": "denied"}]}"#,
            r#"{"errcode": 40001}"#,
            r#"{"booked": false, "reason": "full"}"#,
            r#"{"status": "sold_out"}"#,
            r#"{"message": "No rooms are left"}"#,
            r#"{"status": "DECLINED"}"#,
            r#"{"code": 5003, "msg": "no"}"#,
            r#"{"result": {"isSuccess": false}}"#,
        ] {
            let Some(Refusal::Field(key)) = refusal(reply, true) else {
                panic!("{reply}")
            };
            let conditions = Conditions::new(&serde_json::from_value(key).unwrap()).unwrap();
            assert!(
                conditions.fit(&json::read(reply).unwrap().into()),
                "{reply}"
            );
        }
        for reply in [
            "Error: no such channel",
            "<R><Success>false</Success></R>",
            "Sorry, it is taken.",
        ] {
            assert!(refusal(reply, true).is_some(), "{reply}");
        }
    }

    #[test]
    fn a_success_is_no_refusal() {
        for reply in [
            r#"{"ok": true, "error": null, "errors": [], "has_more": false}"#,
            r#"{"errcode": 0, "errmsg": "ok", "code": 200, "failed": 0}"#,
            r#"{"status": "succeeded", "livemode": false}"#,
            r#"{"id": "ch_1", "status": "in_transit", "refunded": false}"#,
            r#"{"refund": 1, "replayed": false}"#,
            "Saved. The note says that an error occurred.",
        ] {
            assert!(refusal(reply, true).is_none(), "{reply}");
        }
        assert!(
            refusal(r#"{"status": "failed"}"#, false).is_none(),
            "a read may report it"
        );
    }
}
