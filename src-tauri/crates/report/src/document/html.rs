//! Renders a document as HTML with no script and no outside request.

use super::{Block, Document, Link, Step, Text, Tone, pieces, printable};

pub const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'";

/// One file with its style inside, for mail or print.
pub fn standalone(document: &Document) -> String {
    let page = Page { root: None };
    page.whole(
        document,
        "'unsafe-inline'",
        &format!("<style>\n{STYLE}</style>"),
        "",
    )
}

/// The page of a site that is at `place`.
pub fn in_site(document: &Document, place: &Link) -> String {
    let root = if place.path().contains('/') {
        "../"
    } else {
        ""
    };
    let head = format!(
        "<link rel=\"stylesheet\" href=\"{root}style.css\">\n\
         <link rel=\"alternate\" type=\"application/atom+xml\" href=\"{root}feed.xml\">"
    );
    let nav = format!(
        "<nav aria-label=\"Site\"><a href=\"{root}index.html\">Overview</a> \
         <a href=\"{root}runs.html\">Runs</a> <a href=\"{root}feed.xml\">Feed</a></nav>\n"
    );
    Page { root: Some(root) }.whole(document, "'self' file:", &head, &nav)
}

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

fn each<T>(items: impl IntoIterator<Item = T>, render: impl Fn(T) -> String) -> String {
    items.into_iter().map(render).collect()
}

fn sentence(words: &str) -> String {
    each(pieces(words), |(is_code, piece)| {
        if is_code {
            format!("<code>{}</code>", escape(piece))
        } else {
            escape(piece)
        }
    })
}

struct Page {
    /// The way to the top of the site, if there is one.
    root: Option<&'static str>,
}

impl Page {
    fn whole(&self, document: &Document, styles: &str, head: &str, nav: &str) -> String {
        let (kicker, title) = (escape(&document.kicker), sentence(&document.title));
        let plain_title = escape(&document.title.replace('`', ""));
        let body = self.blocks(&document.blocks);
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}; style-src {styles}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{plain_title}</title>\n<link rel=\"icon\" href=\"data:,\">\n{head}\n</head>\n\
             <body>\n{nav}<main>\n<p class=\"kicker\">{kicker}</p>\n<h1>{title}</h1>\n{body}\
             </main>\n</body>\n</html>\n"
        )
    }

    fn blocks(&self, blocks: &[Block]) -> String {
        each(blocks, |block| self.block(block) + "\n")
    }

    fn block(&self, block: &Block) -> String {
        match block {
            Block::Heading(text) => format!("<h2>{}</h2>", sentence(text)),
            Block::Subheading(text) => format!("<h3>{}</h3>", sentence(text)),
            Block::Paragraph(texts) => {
                let texts: Vec<_> = texts.iter().map(|text| self.text(text)).collect();
                format!("<p>{}</p>", texts.join(" "))
            }
            Block::Quote(text) => format!("<blockquote>{}</blockquote>", escape(text.trim())),
            Block::Verbatim { label, text } => {
                let (label, text) = (escape(label), escape(text.trim_end()));
                format!("<figure><figcaption>{label}</figcaption><pre>{text}</pre></figure>")
            }
            Block::Figures(figures) => {
                let figures = each(figures, |(number, label)| {
                    format!("<li><strong>{number}</strong> {label}</li>\n")
                });
                format!("<ul class=\"figures\">\n{figures}</ul>")
            }
            Block::Facts(facts) => {
                let fact = |(name, value): &(_, _)| {
                    format!("<dt>{name}</dt><dd>{}</dd>\n", self.text(value))
                };
                format!("<dl>\n{}</dl>", each(facts, fact))
            }
            Block::List(items) => {
                format!(
                    "<ul>\n{}</ul>",
                    each(items, |it| format!("<li>{}</li>\n", self.text(it)))
                )
            }
            Block::Table { head, rows } => self.table(head, rows),
            Block::Steps(steps) => {
                format!(
                    "<ol class=\"steps\">\n{}</ol>",
                    each(steps, |step| self.step(step))
                )
            }
            Block::Timeline(lanes) => lanes.svg(),
            Block::Folded { summary, blocks } => {
                let (summary, blocks) = (escape(summary), self.blocks(blocks));
                format!("<details><summary>{summary}</summary>\n{blocks}</details>")
            }
        }
    }

    fn table(&self, head: &[&str], rows: &[Vec<Text>]) -> String {
        // On a phone, each cell goes on a line of its own with its column's name.
        let cell =
            |(column, text)| format!("<td data-column=\"{column}\">{}</td>", self.text(text));
        let rows = each(rows, |row| {
            format!("<tr>{}</tr>\n", each(head.iter().zip(row), cell))
        });
        let head = each(head, |title| format!("<th scope=\"col\">{title}</th>"));
        format!("<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table>")
    }

    fn step(&self, step: &Step) -> String {
        let quote = each(&step.quote, |it| {
            format!("<blockquote>{}</blockquote>", escape(it))
        });
        let tone = class(step.what.tone.unwrap_or(Tone::Neutral));
        let what = self.text(&Text {
            tone: None,
            ..step.what.clone()
        });
        format!(
            "<li class=\"{tone}\"><small>{}</small> {what}{quote}</li>\n",
            escape(&step.when)
        )
    }

    fn text(&self, text: &Text) -> String {
        let mut html = sentence(&text.words);
        if let Some(tone) = text.tone {
            html = format!("<span class=\"badge {}\">{html}</span>", class(tone));
        }
        match (&text.link, self.root) {
            (Some(link), Some(root)) => {
                format!("<a href=\"{root}{}\">{html}</a>", escape(&link.path()))
            }
            _ => html,
        }
    }
}
