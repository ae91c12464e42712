//! Renders a document as HTML with no script and no outside request. The markup is in `page.html`.

use serde_json::{Value, json};

use super::{Block, Document, HistoryStep, SitePlace, Text, Tone, pieces, printable};
use crate::templates;

pub const STYLE: &str = include_str!("style.css");

/// One file with its style inside, for mail or print.
pub fn standalone(document: &Document) -> String {
    page(document, None)
}

/// The page of a site that is at `place`.
pub fn in_site(document: &Document, place: &SitePlace) -> String {
    let is_nested = place.path().contains('/');
    page(document, Some(if is_nested { "../" } else { "" }))
}

/// What the templates do to every text.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        match letter {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            other => escaped.push(printable(other)),
        }
    }
    escaped
}

pub(super) fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Warning => "warning",
        Tone::Neutral => "neutral",
    }
}

/// `root` is the way to the top of the site, if there is one.
fn page(document: &Document, root: Option<&str>) -> String {
    let context = json!({
        "root": root,
        "kicker": document.kicker,
        "title": sentence(&document.title),
        "plain_title": document.title.replace('`', ""),
        "blocks": each(&document.blocks, block),
    });
    templates::render("page.html", context)
}

fn each<T>(items: impl IntoIterator<Item = T>, describe: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}

fn block(part: &Block) -> Value {
    match part {
        Block::Heading(words) => json!({"kind": "heading", "words": sentence(words)}),
        Block::Subheading(words) => json!({"kind": "subheading", "words": sentence(words)}),
        Block::Paragraph(texts) => json!({"kind": "paragraph", "texts": each(texts, text)}),
        Block::Quote(text) => json!({"kind": "quote", "text": text.trim()}),
        Block::Verbatim { label, text } => {
            json!({"kind": "verbatim", "label": label, "text": text.trim_end()})
        }
        Block::Figures(figures) => json!({"kind": "figures", "figures": figures}),
        Block::Facts(facts) => {
            let facts = each(facts, |(name, value)| json!([name, text(value)]));
            json!({"kind": "facts", "facts": facts})
        }
        Block::List(texts) => json!({"kind": "list", "texts": each(texts, text)}),
        Block::Table { head, rows } => {
            let cell = |(column, value)| json!([column, text(value)]);
            let rows = each(rows, |row| each(head.iter().zip(row), cell));
            json!({"kind": "table", "head": head, "rows": rows})
        }
        Block::Steps(steps) => json!({"kind": "steps", "steps": each(steps, step)}),
        Block::Timeline(lanes) => json!({"kind": "timeline", "timeline": lanes.layout()}),
        Block::Folded { summary, blocks } => {
            json!({"kind": "folded", "summary": summary, "blocks": each(blocks, block)})
        }
    }
}

fn step(step: &HistoryStep) -> Value {
    let what = Text {
        tone: None,
        ..step.what.clone()
    };
    json!({
        "tone": class(step.what.tone.unwrap_or(Tone::Neutral)),
        "when": step.when,
        "what": text(&what),
        "quote": step.quote,
    })
}

fn text(text: &Text) -> Value {
    json!({
        "words": sentence(&text.words),
        "tone": text.tone.map(class),
        "link": text.link.as_ref().map(SitePlace::path),
    })
}

fn sentence(words: &str) -> Value {
    let piece = |(is_code, text)| json!({"is_code": is_code, "text": text});
    each(pieces(words), piece)
}
