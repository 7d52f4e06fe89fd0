//! A manifest's words stay words, on a terminal and in a pull request.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::{diff, manifest_of, telemetry};

const PIECES: [&str; 24] = [
    "a",
    " ",
    "|",
    "\\",
    "`",
    "``",
    "<b>",
    "</table>",
    "<!--",
    "&amp;",
    "*",
    "_",
    "~~",
    "$",
    "[x](y)",
    "![x](y)",
    "\n\n# h\n",
    "@team",
    "#1",
    "https://example.com",
    "\u{1b}[2J",
    "\r",
    "\u{9b}",
    "\u{202e}",
];

fn hostile_texts() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(7);
    let text = |_| {
        (0..random.usize(1..7))
            .map(|_| random.choice(PIECES).unwrap())
            .collect()
    };
    (0..2000).map(text).collect()
}

fn hostile_manifest() -> serde_json::Value {
    let field = |(number, text)| json!({"key": format!("{number}{text}"), "description": text, "allowed": [text], "owner": text});
    manifest_of(hostile_texts().into_iter().enumerate().map(field).collect())
}

#[test]
fn a_terminal_gets_no_control_character() {
    let manifest = hostile_manifest();
    let show = |format| {
        telemetry(
            &format!("show m --format {format}"),
            &[("m", manifest.to_string().as_bytes())],
        )
    };
    let empty = manifest_of(json!([]));
    let runs = [
        show("text"),
        show("json"),
        diff(&empty, &manifest, "text"),
        diff(&empty, &manifest, "json"),
    ];
    for run in &runs {
        assert!(run.out.contains("[2J"), "the text itself is kept");
        assert!(
            !run.out.contains(
                |letter: char| letter != '\n' && letter.is_control() || letter == '\u{202e}'
            )
        );
    }
    assert_eq!(
        runs[2].out.lines().count(),
        2001,
        "one line a change, and the verdict"
    );
}

#[test]
fn markdown_stays_one_table_of_text() {
    let markdown = diff(&manifest_of(json!([])), &hostile_manifest(), "markdown").out;
    let (mut rows, mut bold, mut rules) = (0, 0, 0);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    for (event, place) in Parser::new_ext(&markdown, options).into_offset_iter() {
        let line = || {
            markdown[markdown[..place.start].rfind('\n').unwrap_or(0)..]
                .lines()
                .nth(1)
        };
        match event {
            Event::Start(Tag::TableRow) => rows += 1,
            Event::Start(Tag::Strong) => bold += 1,
            Event::Code(code) => rules += usize::from(&*code == "key_added"),
            Event::Start(Tag::Heading { .. } | Tag::Paragraph) => assert_eq!(rows, 0),
            Event::Text(text) => {
                assert!(!text.contains('@') && !text.contains("://"), "{:?}", line())
            }
            Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableCell) | Event::End(_) => {}
            other => panic!("{other:?} in {:?}", line()),
        }
    }
    assert_eq!((rows, rules, bold), (2000, 2000, 2001));
}
