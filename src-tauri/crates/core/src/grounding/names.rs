//! Names of people, places and products, known by their capitals.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::facts::{Fact, before, regex};
use super::given::Given;

/// Words that are capitalised in ordinary replies without naming anything.
const ORDINARY: &str = "account accounts address admin agent am amount answer api app assistant bad \
    balance base billing cancel card care center centre class code confirm confirmation contact \
    credit customer dashboard date department desk details dr email engineering english error \
    exception failed faq finance forbidden found gateway gift help history home http id \
    information internal internet it json knowledge login manager many menu mr mrs ms my name no \
    not note number ok on-call operations option order orders page password payment payments \
    pending please pm policy portal price privacy profile refund refunds request requests reset \
    return returns sales search security server service services settings status step success \
    support system team terms the ticket time timeout too total unauthorized unavailable unknown \
    url user website yes you your monday tuesday wednesday thursday friday saturday sunday january \
    fahrenheit celsius eastern pacific central standard subtotal average february march april may june july august september october november december";

static CAPITALISED: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"\p{Lu}\p{Ll}[\p{L}]*(?:-\p{L}+)*";
    regex(&format!("{word}(?: {word})*"))
});
/// A capital shows a name only inside a sentence, after a title, or as the value of such a field.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:(?:^|[ (])\p{Ll}+,? \**|\b(?:Dr|Mr|Mrs|Ms|Prof)\.? |\b(?:Hi|Hello|Dear|Thanks),? |(?i:name|assignee|assigned to|owner|author|contact|customer|carrier|manager|by)\**:\** )$",
    )
});
static CODE_FOLLOWS: LazyLock<Regex> = LazyLock::new(|| regex(r"^\**,? \(([A-Z]{2,5})\)"));

pub fn find(answer: &str, facts: &[Fact]) -> Vec<Range<usize>> {
    let is_name = |span: &Range<usize>| {
        let is_label = answer[span.end..].trim_start_matches('*').starts_with(':');
        let in_fact = facts
            .iter()
            .any(|fact| fact.span.start < span.end && span.start < fact.span.end);
        let lead = before(answer, span.start, 24);
        let is_heading = lead.trim_start().starts_with('#');
        !is_label && !in_fact && !is_heading && CUE.is_match(lead)
    };
    CAPITALISED
        .find_iter(answer)
        .map(|name| name.range())
        .take(2_000)
        .filter(is_name)
        .collect()
}

pub fn is_given(answer: &str, span: &Range<usize>, given: &Given) -> bool {
    let name = &answer[span.clone()];
    let is_known = |word: &str| {
        let word = word.to_lowercase();
        let stem = word.strip_suffix('s').unwrap_or(&word);
        ORDINARY.split(' ').any(|ordinary| ordinary == word)
            || word.ends_with("error")
            || word.ends_with("exception")
            || given.has_word(stem)
    };
    // "Lisbon (LIS)" spells out a code that was given.
    let code = CODE_FOLLOWS.captures(&answer[span.end..]);
    name.split([' ', '-']).all(is_known)
        || code.is_some_and(|code| given.has_word(&code[1].to_lowercase()))
}
