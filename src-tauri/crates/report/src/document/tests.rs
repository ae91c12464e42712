use super::*;

const HOSTILE: &str = "</td><script>x</script>\" ![a](//e.example/p) | `<b>` @all\n```\n# h\u{1b}";

fn page_of(words: &str) -> Document {
    let text = || Text {
        tone: Some(Tone::Bad),
        ..Text::linked(words, Link::Run(words.into()))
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
        Block::Steps(vec![Step {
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
        let html = html::in_site(&page, &Link::Overview)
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
