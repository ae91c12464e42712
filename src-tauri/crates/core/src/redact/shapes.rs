//! What secrets look like.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet};

/// How the name of a field, header or option that holds a secret ends.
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
    let bare = r#"[^\s"'\\&,;<>{}()\[\]]"#;
    [
        // In JSON a key may follow an escape such as `\n`, which leaves no word boundary.
        format!(r"(?:\b|\\[nrt]|%[0-9A-F]{{2}})({})", keys.join("|")),
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]+-----|\z))".into(),
        r"hooks\.slack\.com/services/([\w/]{16,})".into(),
        r#"://[^\s/:@"]*:([^\s/"]+)@"#.into(),
        r"\b(?i:bearer) +([\w.~+/=-]{16,}|[\w.~+/=-]{4,}[0-9][\w.~+/=-]*)".into(),
        r#"(?i:authorization|cookie): *([^\s"'\\][^\r\n"'\\]{7,})"#.into(),
        format!(r#"{NAME}"?\s*[:=]\s*"((?:[^"\\\n]|\\.)+)"#),
        format!(r#"{NAME}\\+"\s*:\s*\\+"([^"\n]*[^"\\\n])"#),
        format!(r"{NAME}'?\s*[:=]\s*b?'([^'\n]+)'"),
        format!(r"(?:{NAME}|[?&](?i:key|sig|[\w-]*signature))=({bare}+)"),
        // After a colon comes prose as often as a secret, so ask for a digit.
        format!(r"{NAME} *[:=] +({bare}{{3,}}[0-9]{bare}*|{bare}*[0-9]{bare}{{5,}})"),
        format!(r"--[\w-]*{NAME} +([^\s\-<]{bare}*)"),
    ]
    .map(|pattern| format!("(?-u){pattern}"))
    .into()
}

static ANY: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(patterns()).expect("valid shapes"));
static EACH: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    patterns()
        .iter()
        .map(|it| Regex::new(it).expect("valid shapes"))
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

/// Whether a variable, header or option with this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last = name.rsplit(['_', '-']).next().unwrap_or_default();
    let is_about_one =
        ["file", "path", "dir", "sock", "url", "name", "type", "env"].contains(&last);
    let endings = [
        "token",
        "apikey",
        "authorization",
        "cookie",
        "credentials",
        "credential",
    ];
    !is_about_one
        && (["secret", "password", "passwd", "passphrase"]
            .iter()
            .any(|it| name.contains(it))
            || endings.iter().any(|it| name.ends_with(it))
            || name.contains("token_")
            || name.contains("_key_")
            || (name != "pwd" && ["key", "pass", "pwd", "pat", "auth", "dsn"].contains(&last)))
}
