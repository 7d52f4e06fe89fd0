//! Keeps the docs' examples compiled, and their links alive.

use std::fs;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use telemetry_tests::programs::root;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([root().join("README.md")]).collect()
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
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event {
                assert!(!language.is_empty(), "{name} has a block with no language");
                assert!(
                    !language.contains("ignore"),
                    "{name} has an ignored example"
                );
                let listed = include_str!("../src/docs.rs").contains(&format!("\"{name}\""));
                assert!(
                    listed || !language.starts_with("rust"),
                    "add {name} to tests/src/docs.rs"
                );
            }
        }
    }
}

#[test]
fn every_relative_link_leads_to_a_file() {
    for page in pages() {
        for event in Parser::new_ext(
            &fs::read_to_string(&page).unwrap(),
            pulldown_cmark::Options::ENABLE_TABLES,
        ) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = dest_url.split('#').next().unwrap();
                let exists = file.contains("://") || page.parent().unwrap().join(file).exists();
                assert!(exists, "{} links to {file}", page.display());
            }
        }
    }
}
