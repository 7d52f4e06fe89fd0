//! Keeps the docs' examples compiled, and their links alive.

#[path = "e2e/docs/pages.rs"]
mod pages;

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};
use telemetry_tests::programs::root;

use self::pages::{blocks, pages};

/// The anchors of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase();
        kept.replace(
            |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter),
            "",
        )
        .replace(' ', "-")
    };
    let text = fs::read_to_string(page).unwrap();
    text.lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn the_readme_is_short_and_the_tutorial_shows_the_smallest_example() {
    assert!(include_str!("../../README.md").lines().count() < 150);
    let (_, example) = include_str!("../../examples/minimal/src/main.rs")
        .split_once("\n\n")
        .unwrap();
    assert!(include_str!("../../docs/tutorial.md").contains(example));
}

#[test]
fn every_rust_example_is_compiled() {
    for page in pages() {
        let name = page
            .strip_prefix(root())
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        for (language, _) in blocks(&page) {
            assert!(!language.is_empty(), "{name} has a block with no language");
            assert!(
                !language.contains("ignore"),
                "{name} has an ignored example"
            );
            let listed = include_str!("../pages/src/lib.rs").contains(&format!("\"{name}\""));
            assert!(
                listed || !language.starts_with("rust"),
                "add {name} to tests/pages/src/lib.rs"
            );
        }
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_its_heading() {
    for page in pages() {
        for event in Parser::new_ext(
            &fs::read_to_string(&page).unwrap(),
            pulldown_cmark::Options::ENABLE_TABLES,
        ) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                if dest_url.contains("://") {
                    continue;
                }
                let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
                let target = if file.is_empty() {
                    page.clone()
                } else {
                    page.with_file_name(file)
                };
                let exists = target.exists()
                    && (anchor.is_empty() || anchors(&target).iter().any(|own| own == anchor));
                assert!(exists, "{} links to {dest_url}", page.display());
            }
        }
    }
}
