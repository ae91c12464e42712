//! The part of a text that a person wrote in some language: not its code, links or field names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub struct Sentence<'a> {
    pub text: &'a str,
    /// It is a signature, a cell or a field's value, where a name may stand alone.
    pub may_be_name: bool,
}

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

/// Encoders write other alphabets as escapes.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| regex(r#"\\+(?:u([0-9a-fA-F]{4})|([nrt])|("))"#));
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"\x1b\[[0-9;]*[A-Za-z]",
        // The frames of a Python, JavaScript or Java stack.
        r#"(?m:^ *File ".*", line [0-9]+.*(?:\n    .*)*)"#,
        r"(?m:^[ \t]+at .*[0-9)]$)",
        r"`[^`\s]+`",
        r"</?[A-Za-z][^<>\n]*>",
        r"https?://[!-~]+",
        r"[A-Za-z0-9_]+ ?=",
        r"[A-Za-z0-9_.]+\(",
        // A path, an address, an id or a name in code.
        r"[A-Za-z0-9_/\\.@#-]*(?:[0-9_]|[a-z][A-Z]|[A-Za-z][/\\.@#][A-Za-z])(?:[A-Za-z0-9_/\\.@#-]*[A-Za-z0-9_])?",
    ];
    regex(&kinds.join("|"))
});
static FIELD_NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"["']([A-Za-z0-9_-]+)["'] ?:"#));
/// Fields whose value is what was said, and never a name.
static SAYS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?:status|state|result|outcome|message|answer|reply|text|error)[^\pL]*$")
});
static SENTENCE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"[^.!?。！？\n:;|"“”{}\[\]]+[.!?。！？]?"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"[\pL\pM]+(?:['’][\pL\pM]+)*"));

pub fn of(text: &str) -> String {
    let text = ESCAPE.replace_all(text, |escape: &Captures| match escape.get(1) {
        Some(hex) => {
            let code = u32::from_str_radix(hex.as_str(), 16).ok();
            code.and_then(char::from_u32).unwrap_or(' ').to_string()
        }
        None => escape.get(3).map_or("\n", |_| "\"").to_owned(),
    });
    let text = FIELD_NAME.replace_all(&text, |field: &Captures| match SAYS.is_match(&field[1]) {
        true => "\nstatus:",
        false => "\nfield:",
    });
    CODE.replace_all(&text, " ").into_owned()
}

pub fn sentences(prose: &str) -> impl Iterator<Item = Sentence<'_>> {
    SENTENCE.find_iter(prose).map(|found| {
        let lead =
            &prose[prose.ceil_char_boundary(found.start().saturating_sub(16))..found.start()];
        let is_value = lead.trim_end_matches(['"', ' ']).ends_with(':');
        let after_title = ["Dr.", "Mr.", "Mrs.", "Ms.", "St."]
            .iter()
            .any(|title| lead.ends_with(title));
        let is_ended = found.as_str().ends_with(['.', '!', '?']);
        Sentence {
            text: found.as_str(),
            may_be_name: after_title
                || if is_value {
                    !SAYS.is_match(lead)
                } else {
                    !is_ended
                },
        }
    })
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| word.as_str())
}
