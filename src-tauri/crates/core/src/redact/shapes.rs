//! What secrets look like.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet};

/// How the name of an option that holds a secret ends.
const NAME: &str = "(?i:password|passwd|passphrase|secret|token|credentials?|authorization|cookie\
    |(?:api|access|secret|private|signing|account|subscription)[_-]?key)";

/// The first group is the secret. A shape may end with the text, which may have been cut short.
fn patterns() -> Vec<String> {
    let keys = [
        r"sk-[\w-]{16,}",
        r"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{8,}",
        r"(?:hf|npm|gsk|r8)_[A-Za-z0-9]{30,}",
        r"(?:glpat|xox[abeprs]|xapp)-[\w-]{10,}",
        r"(?:xai|pplx|pypi)-[A-Za-z0-9][\w-]{35,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"(?:AIza|ya29\.)[\w-]{30,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}(?:\.[\w-]*)?",
    ];
    let bare = r#"[^\s"'\\&,;<>{}()\[\]\x1b]"#;
    [
        // In JSON a key may follow an escape such as `\n`, which leaves no word boundary.
        format!(r"(?:\b|\\[nrt]|%[0-9A-F]{{2}})({})", keys.join("|")),
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]+-----|\z))".into(),
        r"hooks\.slack\.com/services/([\w/]{16,})".into(),
        r#"://[^\s/:@"]*:([^\s/"]+)@"#.into(),
        r"\b(?i:bearer) +([\w.~+/=-]{16,}|[\w.~+/=-]{4,}[0-9][\w.~+/=-]*)".into(),
        r#"(?i:authorization|cookie): *([^\s"'\\][^\r\n"'\\]{7,})"#.into(),
        format!(r"[?&](?i:key|sig|[\w-]*signature)=({bare}+)"),
        // A query is recorded without its `?`.
        format!(r"\A(?i:key|sig|[\w-]*signature)=({bare}{{16,}})"),
        format!(r"--[\w-]*{NAME} +([^\s\-<]{bare}*)"),
    ]
    .map(|pattern| format!("(?-u){pattern}"))
    .into()
}

static ANY: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(patterns()).expect("valid shapes"));
static EACH: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    patterns()
        .iter()
        .map(|shape| Regex::new(shape).expect("valid shapes"))
        .collect()
});

pub fn find(text: &str, spans: &mut Vec<Range<usize>>) {
    if ANY.is_match(text.as_bytes()) {
        for shape in ANY.matches(text.as_bytes()) {
            let found = EACH[shape].captures_iter(text.as_bytes());
            spans.extend(found.filter_map(|groups| Some(groups.get(1)?.range())));
        }
    }
}
