//! Finds the value that stands beside a secret's name, in whatever format.
//!
//! It reads outwards from each name and parses no document, so a text that is cut short, mixed or
//! malformed is no harder than a whole one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::leaves;
use super::names::{self, Named, is_among, is_ordinary};

/// How far apart a name and its value may stand in one record.
const REACH: usize = 2_048;
/// What a message says of a secret, in place of giving it.
const STATES: &str = "null none nil undefined true false yes no ok set unset empty missing required \
    optional invalid valid expired revoked incorrect wrong changed updated reset hidden str string \
    int bytes";

type Spans = Vec<Range<usize>>;

fn regex(source: &str) -> Regex {
    Regex::new(&source.replace("QUOTE", r#"(?:b?["'])?"#)).expect("a fixed pattern")
}

static STEM: LazyLock<Regex> = LazyLock::new(|| regex(&format!("(?i-u){}", names::STEMS)));
static ASSIGNS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"\A(?:["'`]\]?\s*(?:=>|[:=])\s*|(?:\]|%5[Dd])?\**[ \t]*(?:=>|:=|[:=])(?:\*\* )?[ \t]*)"#,
    )
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"\A(?:Secret\w*\(|[br])?(?:"""((?s:.*?))(?:"""|\z)|'''((?s:.*?))(?:'''|\z)|"((?:[^"\\\n]|\\.)*)|'((?:[^'\\\n]|\\.)*)|`([^`\n]*)`|<!\[CDATA\[((?s:.*?))(?:\]\]>|\z))"#,
    )
});
static BARE: LazyLock<Regex> = LazyLock::new(|| regex(r#"\A[^\s"'\\&,;<>{}()\[\]\x1b]+"#));
static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r#"\A[^\r\n"\\\x1b]*"#));
static STARTS_LINE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:\A|[\n"])[ \t]*(?:- |export |[\w.]+\.)?\z"#));
static BLOCK: LazyLock<Regex> = LazyLock::new(|| regex(r"\A[|>][+-]?\r?\n([ \t]+)"));
static SAID: LazyLock<Regex> = LazyLock::new(|| regex(r"\A (?:(?:is|was|to)(?: now)?:? )?"));
static ELEMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"\A(?: [^<>]*[^<>/])?>\s*"));
static PART: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\A"?(?:;.*)?\r?\n(?:[\w-]+:.*\n)*\r?\n((?s:.*?))(?:\r?\n--|\z)"#));
static NEXT_ITEM: LazyLock<Regex> = LazyLock::new(|| regex(r#"\A["']\s*,\s*"#));
static OPENS_PAIR: LazyLock<Regex> = LazyLock::new(|| regex(r#"(:\s*)?[\[(]\s*b?["']\z"#));
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)(?:name|key|field|header|variable|var|param|label|id)(?:["']?\s*[:=]\s*QUOTE|>)(?:[\w-]*[./: ]){0,4}\z"#,
    )
});
static VALUE_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?i)(?:values?|(?-u:\b)val)["']?[ \t]*[:=][ \t]*|<(?:\w*value|string)>\s*"#)
});
/// What may not stand between the two halves of one record.
static NEW_RECORD: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\[[^\[\]\n]*\]|\{[^{}]*\}|\A[^<>]*</\w+>\s*(?:<\w+>)?\z|([{}()\[\]<>]|(?:\n|\\n)[ \t]*(?:- |\r?\n|\\+n))",
    )
});

pub fn is_named_in(text: &str) -> bool {
    STEM.is_match(text)
}

pub fn find(text: &str) -> Spans {
    beside(text, &STEM, |stem| {
        let is_within = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        let start = text[..stem.start].trim_end_matches(is_within).len();
        let end = text.len() - text[stem.end..].trim_start_matches(is_within).len();
        let named = (end - start < 128).then(|| names::of_field(&text[start..end]));
        (start..end, named.flatten())
    })
}

/// The values beside the whole names that `names` matches.
pub fn find_given(text: &str, names: &Regex) -> Spans {
    let is_within = |letter: char| letter.is_alphanumeric() || letter == '_';
    beside(text, names, |name| {
        let is_whole =
            !text[..name.start].ends_with(is_within) && !text[name.end..].starts_with(is_within);
        (name, is_whole.then_some(Named::Given))
    })
}

fn beside(
    text: &str,
    search: &Regex,
    read: impl Fn(Range<usize>) -> (Range<usize>, Option<Named>),
) -> Spans {
    let (mut spans, mut from) = (Vec::new(), 0);
    while let Some(found) = search.find_at(text, from) {
        let (name, named) = read(found.range());
        from = name.end;
        if let Some(named) = named {
            let values = Place { text, name, named }.values().unwrap_or_default();
            from = values.iter().fold(from, |from, value| from.max(value.end));
            spans.extend(
                values
                    .into_iter()
                    .filter(|value| fits(named, &text[value.clone()])),
            );
        }
    }
    spans
}

fn fits(named: Named, value: &str) -> bool {
    let is_number = value.parse::<f64>().is_ok();
    match named {
        Named::Perhaps if is_number => value.len() >= 4 && !value.contains('.'),
        Named::Perhaps => {
            value.len() >= 4
                && !value.starts_with('/')
                && !value.contains(' ')
                && !is_ordinary(value)
        }
        _ => true,
    }
}

/// A secret's name in a text.
struct Place<'a> {
    text: &'a str,
    name: Range<usize>,
    named: Named,
}

impl Place<'_> {
    fn values(&self) -> Option<Spans> {
        let lead = self.lead(self.name.start, 64);
        if let Some(start) = self.past(&ASSIGNS, self.name.end) {
            return self.assigned(start, STARTS_LINE.is_match(lead));
        }
        if let Some(values) = LABEL.is_match(lead).then(|| self.in_record()).flatten() {
            return Some(values);
        }
        let prefix =
            lead.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == ':');
        if prefix.ends_with('<') {
            return self.element(self.past(&ELEMENT, self.name.end)?);
        }
        if let Some(start) = self.past(&NEXT_ITEM, self.name.end) {
            return self.in_pair(lead, start);
        }
        self.said()
    }

    fn lead(&self, place: usize, bytes: usize) -> &str {
        &self.text[self.text.ceil_char_boundary(place.saturating_sub(bytes))..place]
    }

    /// The end of what `regex` matches at `place`.
    fn past(&self, regex: &Regex, place: usize) -> Option<usize> {
        Some(place + regex.find(&self.text[place..])?.end())
    }

    /// The group of what `regex` matches at `place`.
    fn group(&self, regex: &Regex, place: usize) -> Option<Range<usize>> {
        let groups = regex.captures(&self.text[place..])?;
        let group = groups.iter().skip(1).flatten().next()?;
        Some(place + group.start()..place + group.end())
    }

    fn quoted(&self, start: usize) -> Option<Range<usize>> {
        // Most values are plain strings, which may be long, and groups are slow on those.
        let rest = &self.text[start..];
        if let Some(inside) = rest
            .strip_prefix('"')
            .filter(|_| !rest.starts_with("\"\"\""))
        {
            let length = inside.find(['"', '\n', '\\']).unwrap_or(inside.len());
            if !inside[length..].starts_with('\\') {
                return Some(start + 1..start + 1 + length);
            }
        }
        self.group(&QUOTED, start)
    }

    /// After `name:` or `name =`.
    fn assigned(&self, start: usize, starts_line: bool) -> Option<Spans> {
        let (sign, rest) = (&self.text[self.name.end..start], &self.text[start..]);
        let is_tight = sign.ends_with('=') && !sign.contains(' ');
        let is_field = sign.starts_with(['"', '\'']);
        if let Some(value) = self.quoted(start) {
            // In `"Your password: ", "next"` the quote is an end.
            let is_end = self.text[value.clone()]
                .trim_start()
                .starts_with([',', '}', ']', ')']);
            return (is_field || !is_end).then(|| vec![value]);
        }
        if rest.starts_with(['[', '{']) {
            return self.nested(start);
        }
        if let Some(indent) = self.group(&BLOCK, start) {
            let is_within = |line: &&str| line.starts_with(&self.text[indent.clone()]);
            let lines = self.text[indent.start..].split_inclusive('\n');
            let length: usize = lines.take_while(is_within).map(str::len).sum();
            let end = self.text[..indent.start + length].trim_end().len();
            return Some(only(indent.end..end.max(indent.end)));
        }
        // A host and its port, a scope, or a step of a longer name.
        let is_compound = sign == ":"
            && (matches!(self.named, Named::Token | Named::Perhaps)
                || self.text[..self.name.start].ends_with(['/', ':', '.', '@']));
        if is_compound || rest.starts_with(['=', ':']) {
            return None;
        }
        let word = start..self.past(&BARE, start)?;
        let (value, follows) = (&self.text[word.clone()], &self.text[word.end..]);
        let is_code = follows.starts_with(['(', '[']) && is_ordinary(value);
        if is_code || (is_among(value, STATES) && !is_tight) {
            return None;
        }
        if starts_line
            && !is_field
            && let Some(line) = self.rest_of_line(sign, word.clone())
        {
            return Some(vec![line]);
        }
        let is_secret = match self.named {
            Named::Given => true,
            _ if is_tight => true,
            _ if value.parse::<f64>().is_ok() => self.is_secret_number(value),
            // After a colon comes prose as often as a secret.
            _ => value.len() >= 6 && !is_ordinary(value),
        };
        is_secret.then(|| vec![word])
    }

    /// Not a count or a price, such as the `"cost_per_token": 0.002`.
    fn is_secret_number(&self, number: &str) -> bool {
        let number = number.trim_end_matches('.');
        let shortest = if self.named == Named::Token { 6 } else { 3 };
        self.named == Named::Given || (number.len() >= shortest && !number.contains('.'))
    }

    /// In YAML, INI and a file of variables, a value with no quotes runs to the end of its line.
    fn rest_of_line(&self, sign: &str, word: Range<usize>) -> Option<Range<usize>> {
        let line = self.text[word.start..self.past(&LINE, word.start)?].trim_end();
        let has_more_fields = line
            .split([' ', '&', ';', ','])
            .skip(1)
            .any(|part| part.trim_end_matches('=').contains('='));
        let is_prose = line.ends_with(['.', '?']) || line.contains(": ");
        let is_whole = match self.named {
            _ if has_more_fields || line.ends_with([',', '}', '\'']) => false,
            _ if line.parse::<f64>().is_ok() => self.is_secret_number(line),
            Named::Given | Named::Password => sign.contains('=') || !is_prose,
            Named::Token | Named::Perhaps => !line.contains(' ') && !is_prose,
        };
        is_whole.then(|| word.start..word.start + line.len())
    }

    /// A list of values, as a header has, or a wrapper such as `{"value": …}`.
    fn nested(&self, start: usize) -> Option<Spans> {
        let rest = &self.text[start..];
        let rest = &rest[..rest.floor_char_boundary(REACH * 8)];
        let mut spans = Vec::new();
        if self.named == Named::Given {
            spans = leaves::scalars(rest);
        } else if rest[1..].trim_start().starts_with(['"', '\'']) {
            leaves::visit(rest, |pointer, span| {
                let is_value = pointer == "/value"
                    || pointer
                        .get(1..)
                        .is_some_and(|step| step.parse::<u32>().is_ok());
                if is_value && rest[span.clone()].starts_with(['"', '\'']) {
                    spans.push(leaves::unquoted(rest, span));
                }
            });
        }
        let moved = spans
            .into_iter()
            .map(|span| start + span.start..start + span.end);
        Some(moved.collect())
    }

    fn element(&self, start: usize) -> Option<Spans> {
        if self.text[start..].starts_with("<![") {
            return Some(vec![self.quoted(start)?]);
        }
        let rest = &self.text[start..];
        let length = rest.find('<').unwrap_or(rest.len());
        // `--password <password> is required` is no element.
        let is_closed = rest[length..].starts_with("</")
            || BARE.find(rest).is_some_and(|word| word.len() == rest.len());
        is_closed.then(|| only(start..start + rest[..length].trim_end().len()))
    }

    /// After `name:` or `name=`: the value is another field of the same record, or its content.
    fn in_record(&self) -> Option<Spans> {
        let (text, end) = (self.text, self.name.end);
        let lead = self.lead(self.name.start, 64);
        if lead.contains("form-data") {
            return Some(vec![self.group(&PART, end)?]);
        }
        let is_one_record = |between: &str| {
            let mut signs = NEW_RECORD.captures_iter(between);
            signs.all(|sign| sign.get(1).is_none())
        };
        let ahead = &text[end..text.floor_char_boundary(end + REACH)];
        if let Some(label) = VALUE_LABEL
            .find(ahead)
            .filter(|label| is_one_record(&ahead[..label.start()]))
        {
            return self.labelled(end + label.end());
        }
        let behind = self.lead(self.name.start, REACH);
        let earlier = VALUE_LABEL.find_iter(behind).last().and_then(|label| {
            let values = self.labelled(self.name.start - behind.len() + label.end())?;
            let between = text.get(values.last()?.end..self.name.start)?;
            is_one_record(between).then_some(values)
        });
        earlier.or_else(|| {
            self.element(self.past(&ELEMENT, end + ahead.strip_prefix(['"', '\'']).map(|_| 1)?)?)
        })
    }

    fn labelled(&self, start: usize) -> Option<Spans> {
        if self.text[..start].trim_end().ends_with('>') {
            return self.element(start);
        }
        if let Some(value) = self.quoted(start) {
            return Some(vec![value]);
        }
        if self.text[start..].starts_with('[') {
            return self.nested(start);
        }
        let word = start..self.past(&BARE, start)?;
        let is_yaml =
            self.text[..start].ends_with("e: ") && self.lead(start, 8).starts_with([' ', '\n']);
        let line = self.rest_of_line(":", word.clone()).filter(|_| is_yaml);
        (!is_among(&self.text[word.clone()], STATES)).then(|| vec![line.unwrap_or(word)])
    }

    /// `["password", …]`, or an option and its value in a list of arguments.
    fn in_pair(&self, lead: &str, start: usize) -> Option<Spans> {
        let number = || {
            let word = start..self.past(&BARE, start)?;
            let digits = &self.text[word.clone()];
            (digits.parse::<f64>().is_ok() && self.is_secret_number(digits)).then_some(word)
        };
        let span = self.quoted(start).or_else(number)?;
        let value = &self.text[span.clone()];
        if self.text[self.name.clone()].starts_with("--") {
            return (!value.starts_with('-')).then(|| vec![span]);
        }
        // `"required": ["password", "email"]` is a list of names.
        let is_field = OPENS_PAIR.captures(lead)?.get(1).is_some();
        let follows = self.text[span.end..]
            .trim_start_matches(['"', '\''])
            .trim_start();
        let is_pair = follows.is_empty() || follows.starts_with([']', ')']);
        (is_pair && !(is_field && is_ordinary(&heck::AsSnakeCase(value).to_string())))
            .then(|| vec![span])
    }

    /// "Your PIN is 4821." Only a value with a digit is told from the next word of a sentence.
    fn said(&self) -> Option<Spans> {
        let start = self.past(&SAID, self.name.end)?;
        let has_verb = start > self.name.end + 1;
        let word = self
            .quoted(start)
            .or_else(|| Some(start..self.past(&BARE, start)?))?;
        let value = self.text[word.clone()].trim_end_matches(['.', '!', '?']);
        let is_secret = self.named == Named::Password
            && (has_verb || self.text[self.name.clone()].len() == 3)
            && value.len() >= 3
            && value.contains(|letter: char| letter.is_ascii_digit());
        is_secret.then(|| only(word.start..word.start + value.len()))
    }
}

fn only(span: Range<usize>) -> Vec<Range<usize>> {
    vec![span]
}
