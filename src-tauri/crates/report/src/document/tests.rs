use super::*;

const HOSTILE: &str = "</td><script>x</script>\" ![a](//e.example/p) | `<b>` @all\n```\n# h\u{1b}";

fn page_of(words: &str) -> Document {
    let text = || Text {
        tone: Some(Tone::Bad),
        ..Text::linked(words, SitePlace::Run(words.into()))
    };
    let (lane, label) = (words.into(), words.into());
    let bar = Bar {
        lane,
        label,
        from_ms: 0.0,
        to_ms: 1.0,
        tone: Tone::Bad,
        faulted: true,
    };
    let mut page = Document::new(words, words);
    page.blocks = vec![
        Block::Heading(words.into()),
        Block::Paragraph(vec![text()]),
        Block::Quote(words.into()),
        Block::Facts(vec![("Fact", text())]),
        Block::Table {
            head: vec!["One", "Two"],
            rows: vec![vec![text(), text()]],
        },
        Block::Steps(vec![HistoryStep {
            when: words.into(),
            what: text(),
            quote: Some(words.into()),
        }]),
        Block::Timeline(Lanes {
            length_ms: 1.0,
            bars: vec![bar],
        }),
        Block::Folded {
            summary: words.into(),
            blocks: vec![Block::List(vec![text()])],
        },
    ];
    page
}

#[test]
fn text_adds_no_tag_or_attribute_to_html() {
    let marks = |words: &str| {
        let mut page = page_of(words);
        page.add(Block::Verbatim {
            label: words.into(),
            text: words.into(),
        });
        let html = html::in_site(&page, &SitePlace::Overview)
            .replace("<code>", "")
            .replace("</code>", "");
        ['<', '"', '\u{1b}'].map(|mark| html.matches(mark).count())
    };
    assert_eq!(marks(HOSTILE), marks("plain"));
}

#[test]
fn text_adds_no_markup_to_markdown() {
    let markdown = markdown::render(&page_of(HOSTILE));
    for line in markdown.lines() {
        let line = line.replace("\\`", "");
        let outside_code: String = line.split('`').step_by(2).collect();
        let bare = outside_code
            .replace("\\<", "")
            .replace("\\[", "")
            .replace("\\|", "");
        assert!(!bare.contains(['<', '[', '@', '\u{1b}']), "{line}");
        assert!([0, 3].contains(&bare.matches('|').count()), "{line}");
    }
    let mut page = Document::default();
    page.add(Block::Verbatim {
        label: "Answer".into(),
        text: HOSTILE.into(),
    });
    assert_eq!(markdown::body(&page).matches("\n````").count(), 2);
}

#[test]
fn every_block_has_its_markup_and_only_a_site_has_links() {
    let page = page_of("a `b`");
    let badge = r#"<span class="badge bad">a <code>b</code></span>"#;
    let link = format!(r#"<a href="../runs/a `b`.html">{badge}</a>"#);
    let in_site = html::in_site(&page, &SitePlace::Run("r".into()));
    for markup in [
        "<!doctype html>\n<html".to_owned(),
        "<h1>a <code>b</code></h1>\n<h2>a <code>b</code></h2>\n".into(),
        format!("<p>{link}</p>\n<blockquote>a `b`</blockquote>"),
        format!("<dl>\n<dt>Fact</dt><dd>{link}</dd>\n</dl>"),
        format!(r#"<td data-column="Two">{link}</td></tr>"#),
        r#"<li class="bad"><small>a `b`</small> <a "#.into(),
        r#"<rect class="bad" x="110.0" y="10" width="680.0" height="14""#.into(),
        r#"<path class="bad" d="M107.0 1h10l-5 7z"/>"#.into(),
        format!("</summary>\n<ul>\n<li>{link}</li>\n</ul>\n</details>\n</main>"),
    ] {
        assert!(in_site.contains(&markup), "{markup} in {in_site}");
    }
    let alone = html::standalone(&page);
    assert!(alone.starts_with("<!doctype html>") && alone.contains(html::STYLE));
    assert!(alone.contains(badge) && !alone.contains("<a "));
}
