//! Which names, and which values beside them, look like a secret's.

use heck::ToSnakeCase;

use crate::language::is_english_word;

/// Every name that [`of_field`] takes holds one of these.
pub const STEMS: &str = "pass|pwd|secret|token|credential|auth|cookie|key|pin|cvv|cvc|otp";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    /// By the drill, so whatever stands there goes.
    Given,
    /// A person chose it: it may be short, or several words.
    Password,
    /// A machine made it.
    Token,
    /// The name has innocent uses too, so the value must look the part.
    Perhaps,
}

/// What a field in traffic holds, by its name. Stricter than [`is_secret_name`], since traffic is
/// full of keys and counts of tokens.
pub fn of_field(name: &str) -> Option<Named> {
    let snake = name.to_snake_case();
    let mut words: Vec<_> = snake
        .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_')
        .split('_')
        .collect();
    let adds_nothing =
        "value hash confirm confirmation base b64 plain text string new old code number";
    while words.len() > 1
        && words
            .last()
            .is_some_and(|last| is_among(last, adds_nothing))
    {
        words.pop();
    }
    let (last, joined) = (*words.last()?, words.concat());
    let ends = |endings: &str| endings.split(' ').any(|ending| joined.ends_with(ending));
    let is_variable = words.len() > 1 && !name.contains(char::is_lowercase);
    let is_index = |word: &&str| {
        is_among(
            word,
            "public primary foreign sort partition cache object project issue",
        )
    };
    if joined.contains("idempoten") {
        None
    } else if ends("password passwd passphrase passcode secret")
        || is_among(last, "pin cvv cvc otp")
    {
        Some(Named::Password)
    } else if ends(
        "token credential credentials authorization cookie apikey accesskey secretkey privatekey \
         signingkey accountkey subscriptionkey encryptionkey masterkey licensekey authkey",
    ) {
        Some(Named::Token)
    } else if (is_among(last, "pass pwd") && !words.contains(&"boarding"))
        || (last == "auth" && snake.ends_with(last))
        || (last == "key" && is_variable && !words.iter().any(is_index))
    {
        Some(Named::Perhaps)
    } else {
        None
    }
}

/// Whether a variable, header or option with this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last = name.rsplit(['_', '-']).next().unwrap_or_default();
    let mut endings = "token apikey authorization cookie credentials credential".split(' ');
    let mut parts = "secret password passwd passphrase token_ _key_".split(' ');
    !is_among(last, "file path dir sock url name type env")
        && (parts.any(|part| name.contains(part))
            || endings.any(|ending| name.ends_with(ending))
            || (name != "pwd" && is_among(last, "key pass pwd pat auth dsn")))
}

pub fn is_secret_header(name: &str) -> bool {
    !name.to_ascii_lowercase().contains("idempoten")
        && (is_secret_name(name) || of_field(name).is_some())
}

/// Not a switch, a placeholder, or a stand-in such as `unused`: those occur in ordinary text.
pub fn could_be_secret(value: &str) -> bool {
    let is_word = value.len() < 10 && value.bytes().all(|letter| letter.is_ascii_lowercase());
    !is_word && !value.contains("${")
}

/// A word, or a name in code such as `self.new_password`.
pub fn is_ordinary(value: &str) -> bool {
    value.len() < 64
        && value
            .split(['_', '.'])
            .all(|word| word.is_empty() || is_english_word(word))
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}
