//! The demo's page, in a browser.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use telemetry_tests::programs::{installed, scrubbed};
use tempfile::TempDir;

use super::{demo, stdout};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --timeout=60000 --dump-dom";

/// Types into the search box, and notes what can be seen each time.
const PROBE: &str = r#"<script>
const bars = [...document.querySelectorAll("rect.sessions")].filter((bar) => bar.getBoundingClientRect().height > 1);
const seen = ["", "FlashInfer", "no such key"].map((words) => {
  const box = document.querySelector("input[type=search]");
  box.value = words;
  box.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll("h3")].filter((key) => key.offsetHeight).map((key) => key.textContent);
});
document.body.textContent = "PROBE" + JSON.stringify([seen, bars.length, performance.getEntriesByType("resource").length]) + "PROBE";
</script>"#;

fn dom(folder: &Path, page: &Path) -> String {
    let mut chromium = scrubbed(installed("chromium"), folder);
    chromium.args(FLAGS.split(' '));
    // Chromium will not start as root with its sandbox.
    chromium.args((fs::metadata(folder).unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!(
        "--user-data-dir={}",
        folder.join("profile").display()
    ));
    stdout(chromium.arg(format!("file://{}", page.display())))
}

#[test]
fn the_page_draws_and_searches_without_a_network() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("report.html");
    assert!(demo(folder.path()).contains(path.to_str().unwrap()));
    let page = fs::read_to_string(&path).unwrap();
    assert!(page.contains("Simulated data") && !page.contains("://"));
    demo(folder.path());
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        page,
        "the seed decides all"
    );

    fs::write(&path, page + PROBE).unwrap();
    let dom = dom(folder.path(), &path);
    let ([all, found, none], bars, requests): ([Vec<String>; 3], u32, u32) =
        serde_json::from_str(dom.split("PROBE").nth(1).unwrap()).unwrap();
    assert!(
        all.len() > 50
            && ["attention", "tensor_parallel"]
                .iter()
                .all(|key| all[..8].iter().any(|top| top == key))
    );
    assert_eq!(found, ["attention", "attention_backend"]);
    assert!(
        none.is_empty() && bars > 20 && requests == 0,
        "{none:?} {bars} {requests}"
    );
}
