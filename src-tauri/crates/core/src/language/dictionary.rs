//! Everyday English words. `NOTICE` says where the list is from.

use std::collections::HashSet;
use std::sync::LazyLock;

/// What software says, and a general dictionary lacks.
const JARGON: &str = "ack admin api app args async auth backend boolean bye chargeback checkout cli \
    config cron curl dataset dedupe dev diff doc docs endpoint env errno etc exec fallback fee \
    frontend git grep hi hostname idempotency idempotent inbox info init int json kubectl localhost \
    login logout lookup max metadata min mkdir msg nope noop npm null offline okay online oops param \
    pip prod promo pytest repo req resp rollback runtime schema signup smartphone stderr stdin stdout \
    str sync timeout timestamp todo traceback upstream url username validator vs webhook website \
    workflow workspace yeah yep setup backup download popup";
const CALENDAR: &str = "monday tuesday wednesday thursday friday saturday sunday january february \
    march april may june july august september october november december";
/// Words and units that say nothing about the language around them.
const IN_MANY_LANGUAGES: [&str; 22] = [
    "in", "no", "ok", "id", "am", "pm", "ms", "kg", "mg", "km", "cm", "mm", "ml", "lb", "oz", "kb",
    "mb", "gb", "hr", "usd", "eur", "gbp",
];
/// Each ending, and what it took from the stem.
const ENDINGS: [(&str, &str); 9] = [
    ("", ""),
    ("s", ""),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
    ("ly", ""),
    ("able", ""),
    ("able", "e"),
];
const PREFIXES: [&str; 6] = ["re", "un", "pre", "non", "sub", "auto"];
const SHORTEST_STEM: usize = 4;

static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lists = [include_str!("english.txt"), JARGON, CALENDAR];
    lists.into_iter().flat_map(str::split_whitespace).collect()
});

pub fn is_in_many_languages(word: &str) -> bool {
    let is_word = |listed: &&str| listed.eq_ignore_ascii_case(word);
    word.len() == 1 || IN_MANY_LANGUAGES.iter().any(is_word)
}

pub fn is_english_word(word: &str) -> bool {
    let word = word.to_lowercase().replace('’', "'");
    if word.ends_with("n't") || ["i'm", "i'd", "i've", "i'll"].contains(&word.as_str()) {
        return true;
    }
    let mut contractions = ["'s", "'re", "'ve", "'ll", "'d"].into_iter();
    let word = contractions
        .find_map(|ending| word.strip_suffix(ending))
        .unwrap_or(&word);
    let unprefixed = PREFIXES
        .iter()
        .filter_map(|prefix| word.strip_prefix(prefix));
    WORDS.contains(word) || [word].into_iter().chain(unprefixed).any(has_known_stem)
}

fn has_known_stem(word: &str) -> bool {
    ENDINGS.iter().any(|(ending, lost)| {
        let stem = word.strip_suffix(ending).map(|stem| stem.to_owned() + lost);
        stem.is_some_and(|stem| stem.len() >= SHORTEST_STEM && WORDS.contains(stem.as_str()))
    })
}
