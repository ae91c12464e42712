//! Builds the tree from the parser's events, within the limits.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput};

use super::{Field, Mistake, Node, Position, Value};
use crate::limits::{YAML_DEPTH, YAML_TEXT_BYTES, YAML_VALUES};

/// Noncharacters, which no text holds, stand in for the braces of `${…}` while the parser runs.
/// People write `[python, ${desk.command}]`, where YAML would take the brace for the start of a map.
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';
/// Stands in for the backslashes of a surrogate pair, which is how JSON encoders write an emoji.
/// The parser refuses each half.
const BACKSLASH: char = '\u{fdd2}';

pub(crate) fn parse(text: &str) -> Result<Node, Mistake> {
    let text = masked(text);
    let text = hide_pairs(&text);
    let mut tree = Tree {
        text: &text,
        parser: Parser::new_from_str(&text),
        anchors: HashMap::new(),
        size: Size::default(),
    };
    let mut document: Option<Node> = None;
    loop {
        match tree.next()? {
            (Event::StreamEnd, at) => {
                return document.ok_or_else(|| Mistake::new(at, "this file is empty"));
            }
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, at) => match (tree.node(event, at, 1)?, &document) {
                (node, _) if node.is_null() => {}
                (node, None) => document = Some(node),
                (_, Some(_)) => {
                    let message = "a second document starts here; give it a file of its own";
                    return Err(Mistake::new(at, message));
                }
            },
        }
    }
}

/// The text that the parser is given, with each character on its line and in its column.
pub(super) fn masked(text: &str) -> String {
    // Its quotes must pair up, or `{"a":"${b"}` would lose the brace that ends its map.
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let letter = r#"(?:[^{}\s"\\]|\\[^{}\s])"#;
        Regex::new(&format!(r#"\$\{{((?:{letter}|"{letter}*")+\\?)\}}"#)).expect("a valid pattern")
    });
    unpasted(&PLACEHOLDER.replace_all(text, format!("$${OPEN}${{1}}{CLOSE}")))
}

fn hide_pairs(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    let hide = |escape: &regex::Captures| match escape.get(1) {
        Some(pair) => pair.as_str().replace('\\', &BACKSLASH.to_string()),
        None => escape[0].to_owned(),
    };
    ESCAPE.replace_all(text, hide).into_owned()
}

/// Only inside double quotes is a pair an escape.
fn restore_pairs(text: &str, style: ScalarStyle) -> String {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?:{BACKSLASH}[uU][[:xdigit:]]{{4}}){{2}}")).expect("a valid pattern")
    });
    let restore = |pair: &regex::Captures| {
        let written = pair[0].replace(BACKSLASH, "\\");
        let letter = serde_json::from_str(&format!("\"{written}\"")).ok();
        letter
            .filter(|_| style == ScalarStyle::DoubleQuoted)
            .unwrap_or(written)
    };
    PAIR.replace_all(text, restore).into_owned()
}

/// Text copied from a web page or a chat keeps its code fences, and has no-break spaces where
/// YAML needs plain ones. Lines and columns stay where they were.
fn unpasted(text: &str) -> String {
    static FENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^```\w*[ \t]*$").expect("a valid pattern"));
    static LAYOUT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?m)^[- \u{a0}]+|[:,{][ \u{a0}]+|\u{a0}+[}#]|\u{a0}+$")
            .expect("a valid pattern")
    });
    let spaces = |found: &regex::Captures| found[0].replace('\u{a0}', " ");
    LAYOUT
        .replace_all(&FENCE.replace_all(text, ""), spaces)
        .into_owned()
}

/// What the file amounts to once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

struct Tree<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, (Node, Size)>,
    size: Size,
}

impl<'a> Tree<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Position), Mistake> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, position(&span.start))),
            Some(Err(error)) => Err(explain(&error, self.text)),
            None => Ok((Event::StreamEnd, Position::default())),
        }
    }

    fn grow(&mut self, by: Size, at: Position) -> Result<(), Mistake> {
        self.size.values += by.values;
        self.size.bytes += by.bytes;
        if self.size.values > YAML_VALUES || self.size.bytes > YAML_TEXT_BYTES {
            let mebibytes = YAML_TEXT_BYTES >> 20;
            return Err(Mistake::new(
                at,
                format!(
                    "with its aliases expanded, this file passes the limit of {YAML_VALUES} values or {mebibytes} MiB of text"
                ),
            ));
        }
        Ok(())
    }

    fn node(&mut self, event: Event<'a>, at: Position, depth: usize) -> Result<Node, Mistake> {
        let too_deep = || {
            Mistake::new(
                at,
                format!("this is nested past the limit of {YAML_DEPTH} levels"),
            )
        };
        if depth > YAML_DEPTH {
            return Err(too_deep());
        }
        let before = self.size;
        self.grow(
            Size {
                values: 1,
                bytes: 0,
            },
            at,
        )?;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.grow(
                    Size {
                        values: 0,
                        bytes: text.len(),
                    },
                    at,
                )?;
                let text = restore_pairs(&text, style)
                    .replace(OPEN, "{")
                    .replace(CLOSE, "}");
                (
                    Value::Scalar {
                        text,
                        plain: style == ScalarStyle::Plain && tag.is_none(),
                    },
                    anchor,
                )
            }
            Event::SequenceStart(anchor, _) => (Value::List(self.items(depth)?), anchor),
            Event::MappingStart(anchor, _) => (Value::Map(self.fields(depth)?), anchor),
            Event::Alias(anchor) => {
                let Some((node, size)) = self.anchors.get(&anchor).cloned() else {
                    return Err(Mistake::new(
                        at,
                        "this alias is inside the value that it names",
                    ));
                };
                self.grow(size, at)?;
                return if depth + height(&node) > YAML_DEPTH {
                    Err(too_deep())
                } else {
                    Ok(node)
                };
            }
            _ => return Err(Mistake::new(at, "the file ends in the middle of a value")),
        };
        let node = Node { at, value };
        if anchor != 0 {
            let size = Size {
                values: self.size.values - before.values,
                bytes: self.size.bytes - before.bytes,
            };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>, Mistake> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                (event, at) => items.push(self.node(event, at, depth + 1)?),
            }
        }
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<Field>, Mistake> {
        let (mut fields, mut merged, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        loop {
            let (event, at) = self.next()?;
            if event == Event::MappingEnd {
                break;
            }
            let Value::Scalar { text: key, plain } = self.node(event, at, depth + 1)?.value else {
                return Err(Mistake::new(
                    at,
                    "a key must be one word; put this value in quotes",
                ));
            };
            let (event, value_at) = self.next()?;
            let mut node = self.node(event, value_at, depth + 1)?;
            if node.is_null() {
                node.at = at;
            }
            if key == "<<" && plain {
                match &node.value {
                    Value::Map(more) => merged.extend_from_slice(more),
                    Value::List(maps) => merged.extend(maps.iter().flat_map(Node::fields).cloned()),
                    Value::Scalar { .. } => {
                        return Err(Mistake::new(
                            at,
                            "`<<` takes an alias of a map, like `*base`",
                        ));
                    }
                }
            } else if let Some(first) = lines.insert(key.clone(), at.line) {
                let message = format!("`{key}` is repeated (first on line {first}); keep one");
                return Err(Mistake::new(at, message));
            } else {
                fields.push(Field { key, at, node });
            }
        }
        fields.extend(
            merged
                .into_iter()
                .filter(|field| lines.insert(field.key.clone(), 0).is_none()),
        );
        Ok(fields)
    }
}

fn height(node: &Node) -> usize {
    match &node.value {
        Value::Scalar { .. } => 0,
        Value::List(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        Value::Map(fields) => {
            1 + fields
                .iter()
                .map(|field| height(&field.node))
                .max()
                .unwrap_or(0)
        }
    }
}

fn position(marker: &Marker) -> Position {
    Position {
        line: marker.line(),
        column: marker.col() + 1,
    }
}

fn explain(error: &ScanError, text: &str) -> Mistake {
    let info = error.info();
    let has = |words: &str| info.contains(words);
    let advice = if has("tab") {
        "YAML does not allow tabs here, so use spaces"
    } else if has("mapping values are not allowed") {
        "put quotes around a value that holds `: `, and line this key up with its neighbours"
    } else if has("anchor") || has("alias") {
        "put quotes around a value that starts with `*` or `&`"
    } else if has("escape") {
        "use single quotes around a value with backslashes"
    } else if has("quoted scalar") {
        "close the quote"
    } else if has("flow") {
        "close each `[` and `{`, and put commas between the items"
    } else if has("recursion") {
        "it is nested past the limit"
    } else {
        "check the indentation, and that each key is followed by `: `"
    };
    let at = position(error.marker());
    // The parser points at the value before the tab, which is on an earlier line.
    let indented = |(line, number): (&str, usize)| {
        let is_tab =
            has("tab") && number >= at.line && line.trim_start_matches(' ').starts_with('\t');
        is_tab.then_some(Position {
            line: number,
            column: 1,
        })
    };
    let at = text.lines().zip(1..).find_map(indented).unwrap_or(at);
    Mistake::new(at, format!("this is not valid YAML ({info}); {advice}"))
}

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::yaml::read;

    #[test]
    fn a_surrogate_pair_is_one_letter_only_where_it_is_an_escape() {
        let text =
            r#"["a \ud83d\ude02\uD83D\uDC4D", "\\ud83d\\ude02", '\ud83d\ude02', \ud83d\ude02]"#;
        let (texts, written): (Vec<String>, _) =
            (read(&parse(text).unwrap()).unwrap(), r"\ud83d\ude02");
        assert_eq!(texts, ["a 😂👍", written, written, written]);
    }
}
