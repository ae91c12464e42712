//! A model is sent its whole history with each turn. What the turn before had is not parsed again.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::wire::json;

/// A request that repeats less than this is quicker to parse whole.
const LEAST_REPEATED: usize = 8 * 1024;
/// Takes the place of the repeated items. Nothing that follows it can make it another value.
const STAND_IN: &[u8] = b"null";

pub struct ParsedRequest {
    pub body: Value,
    text: Bytes,
    /// Not looked for until another request repeats this one.
    history: Option<List>,
}

/// Where a list that is a field of the request lies in its text.
struct List {
    key: String,
    /// Just after its opening bracket.
    start: usize,
    /// Just after each item.
    ends: Vec<usize>,
}

impl ParsedRequest {
    /// Its `body` is what [`json::read`] gives, with or without an `earlier` request.
    pub fn of(text: &Bytes, earlier: Option<Self>) -> Self {
        let continued = earlier.and_then(|earlier| earlier.continued_in(text));
        continued.unwrap_or_else(|| Self {
            body: json::read(text).unwrap_or_default(),
            text: text.clone(),
            history: None,
        })
    }

    pub fn is_worth_keeping(&self) -> bool {
        self.text.len() >= LEAST_REPEATED
    }

    fn continued_in(mut self, text: &Bytes) -> Option<Self> {
        if text.get(..LEAST_REPEATED)? != self.text.get(..LEAST_REPEATED)? {
            return None;
        }
        let longest = || {
            let lists = fields(&self.text)?.into_iter();
            let (key, list) = lists
                .filter(|(_, field)| field.get().starts_with('['))
                .max_by_key(|(_, list)| list.get().len())?;
            List::at(&self.text, key, list)
        };
        let mut history = self.history.take().or_else(longest)?;
        // An earlier turn may change, as when a mark for the provider's cache moves on.
        let mut cut = 0;
        let repeated = history.ends.iter().take_while(|&&end| {
            let is_same = text.get(cut..end) == Some(&self.text[cut..end]);
            cut = if is_same { end } else { cut };
            is_same
        });
        let repeated = Some(repeated.count()).filter(|count| *count > 0)?;

        let short = [&text[..history.start], STAND_IN, &text[cut..]].concat();
        let rest = List::at(
            &short,
            history.key.clone(),
            fields(&short)?.get(&history.key)?,
        )
        // The key may come twice, and then the later one counts.
        .filter(|rest| rest.start == history.start)?;
        let mut body = json::read(&short)?;
        let items = body.get_mut(&history.key)?.as_array_mut()?;
        let earlier = self.body.get_mut(&history.key)?.as_array_mut()?;
        earlier.truncate(repeated);
        earlier.extend(items.drain(1..));
        std::mem::swap(items, earlier);

        history.ends.truncate(repeated);
        let in_text = |end: &usize| end - rest.ends[0] + cut;
        history.ends.extend(rest.ends[1..].iter().map(in_text));
        Some(Self {
            body,
            text: text.clone(),
            history: Some(history),
        })
    }
}

fn fields(object: &[u8]) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_slice(object).ok()
}

impl List {
    /// `list` is a part of `text`.
    fn at(text: &[u8], key: String, list: &RawValue) -> Option<Self> {
        let offset = |part: &RawValue| part.get().as_ptr().addr() - text.as_ptr().addr();
        let items: Vec<&RawValue> = serde_json::from_str(list.get()).ok()?;
        let ends = items.iter().map(|item| offset(item) + item.get().len());
        Some(Self {
            key,
            start: offset(list) + 1,
            ends: ends.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(items: &[String], tail: &str) -> Bytes {
        format!(
            r#"{{"model": "m", "messages": [ {}{tail}"#,
            items.join(" ,")
        )
        .into()
    }

    fn opening() -> Vec<String> {
        vec![format!(
            r#"{{"content": "{}"}}"#,
            "é\\n".repeat(LEAST_REPEATED)
        )]
    }

    #[test]
    fn what_is_repeated_is_taken_from_the_earlier_request() {
        let mut items = opening();
        let mut parsed = ParsedRequest::of(&request(&items, "]}"), None);
        // A mark that no parse would give.
        parsed.body["messages"][0] = "kept".into();
        for turn in 1..4 {
            items.push(turn.to_string());
            parsed = ParsedRequest::of(&request(&items, r#"], "stream": true}"#), Some(parsed));
        }
        let expected =
            serde_json::json!({"model": "m", "messages": ["kept", 1, 2, 3], "stream": true});
        assert_eq!(parsed.body, expected);
    }

    #[test]
    fn any_series_of_requests_reads_as_each_does_alone() {
        let pieces = [
            "1",
            "12",
            "1e3",
            "null",
            "[1, []]",
            r#""a""#,
            r#""\ud83d""#,
            r#"{"a": "],"}"#,
            r#"{"a": "],", "cache": 1}"#,
            "123456789012345678901234",
            "NaN",
            "",
        ];
        let tails = [
            "]}",
            " ] }",
            r#"], "stream": true}"#,
            r#"], "model": 2}"#,
            r#"], "messages": [null]}"#,
            r#"], "messages": 1}"#,
            r#"], "tools": [1]}"#,
            "]",
            "]} x",
            ",]}",
        ];
        let (mut chance, mut continued) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..100 {
            let (mut items, mut earlier) = (opening(), None);
            for _ in 0..12 {
                let piece = chance.choice(pieces).unwrap().to_owned();
                match chance.usize(..6) {
                    0 => items.truncate(chance.usize(1..=items.len())),
                    1 if items.len() > 1 => *items.last_mut().unwrap() = piece,
                    _ => items.push(piece),
                }
                let text = request(&items, chance.choice(tails).unwrap());
                let parsed = ParsedRequest::of(&text, earlier);
                let tail = String::from_utf8_lossy(&text[4 * LEAST_REPEATED..]);
                assert!(
                    parsed.body == json::read(&text).unwrap_or_default(),
                    "{tail}"
                );
                continued += usize::from(parsed.history.is_some());
                earlier = Some(parsed);
            }
        }
        assert!(continued > 100, "only {continued} used the earlier request");
    }
}
