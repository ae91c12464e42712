//! Renders a document as Markdown in which no recorded text can become a link, an image or markup.

use super::{Block, Document, Text, pieces, printable};

pub fn render(document: &Document) -> String {
    let title = format!(
        "# {}\n\n{}\n\n",
        inline(&document.title),
        inline(&document.kicker)
    );
    title + &body(document)
}

/// Without the title, for a ticket or a post that has a field for it.
pub fn body(document: &Document) -> String {
    blocks(&document.blocks) + "\n"
}

fn blocks(blocks: &[Block]) -> String {
    blocks
        .iter()
        .filter_map(block)
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> Option<String> {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    Some(match block {
        Block::Heading(words) => format!("## {}", inline(words)),
        Block::Subheading(words) => format!("### {}", inline(words)),
        Block::Paragraph(texts) => texts.iter().map(text).collect::<Vec<_>>().join(" "),
        Block::Quote(words) => quote("", words),
        Block::Verbatim { label, text } => {
            let longest = text
                .split(|letter| letter != '`')
                .map(str::len)
                .max()
                .unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            let text: String = text
                .trim_end()
                .replace("\r\n", "\n")
                .chars()
                .map(printable)
                .collect();
            format!("{}:\n\n{fence}text\n{text}\n{fence}", inline(label))
        }
        Block::Figures(figures) => lines(figures, |(number, label)| format!("- {number} {label}")),
        Block::Facts(facts) => lines(facts, |(name, value)| {
            format!("- **{name}:** {}", text(value))
        }),
        Block::List(items) => lines(items, |item| format!("- {}", text(item))),
        Block::Table { head, rows } => {
            let titles = row(head.iter().map(|title| (*title).into()).collect());
            let rows = lines(rows, |cells| row(cells.iter().map(text).collect()));
            format!("{titles}\n|{}\n{rows}", "---|".repeat(head.len()))
        }
        Block::Steps(steps) => lines(steps, |step| {
            let said = step
                .quote
                .as_ref()
                .map(|words| format!("\n{}", quote("  ", words)));
            format!(
                "- {}: {}{}",
                inline(&step.when),
                text(&step.what),
                said.unwrap_or_default()
            )
        }),
        // The table of calls says the same.
        Block::Timeline(_) => return None,
        Block::Folded {
            summary,
            blocks: inner,
        } => {
            format!("**{}**\n\n{}", inline(summary), blocks(inner))
        }
    })
}

fn quote(indent: &str, words: &str) -> String {
    lines(words.trim().lines(), |line| {
        format!("{indent}> {}", inline(line))
    })
}

fn text(text: &Text) -> String {
    if text.tone.is_some() {
        format!("**{}**", inline(&text.words))
    } else {
        inline(&text.words)
    }
}

/// On one line. Addresses and `@` mentions go in code spans, since trackers would act on them.
fn inline(words: &str) -> String {
    let words: String = words.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut safe = String::new();
    for (is_code, piece) in pieces(&words.chars().map(printable).collect::<String>()) {
        for word in if is_code {
            vec![piece]
        } else {
            piece.split_inclusive(' ').collect()
        } {
            let is_live = ["://", "www.", "@"].iter().any(|mark| word.contains(mark));
            if is_code || is_live {
                let (code, space) = word.split_at(word.trim_end().len());
                code_span(&mut safe, code);
                safe.push_str(space);
            } else {
                escape(&mut safe, word);
            }
        }
    }
    safe
}

fn code_span(safe: &mut String, code: &str) {
    if !code.is_empty() {
        // Two spans that touched would read as one with a double backtick inside.
        let gap = if safe.ends_with('`') { " " } else { "" };
        let code = code.replace('`', "'").replace('|', "¦");
        safe.push_str(&format!("{gap}`{code}`"));
    }
}

fn escape(safe: &mut String, word: &str) {
    for (at, letter) in word.char_indices() {
        let is_markup = match letter {
            '-' | '+' | '=' => safe.is_empty(),
            // Inside a word, as in a tool's name, it means nothing.
            '_' => {
                !(word[..at].ends_with(char::is_alphanumeric)
                    && word[at + 1..].starts_with(char::is_alphanumeric))
            }
            _ => "\\`*[]<>|&~#$".contains(letter),
        };
        if is_markup {
            safe.push('\\');
        }
        safe.push(letter);
    }
}
