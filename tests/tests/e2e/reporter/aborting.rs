//! A host that is built with `panic = "abort"`.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};
use telemetry_core::App;
use telemetry_core::review::folder_of;
use telemetry_tests::programs::root;
use telemetry_tests::reporting::host::Host;
use telemetry_tests::reporting::server::Server;

use crate::cargo::{cargo, succeed, target};

const SOURCE: &str = r#"
const APP: telemetry_core::App<bool> =
    telemetry_core::App::new("scripted-host", "1.0.0").phases(&["serve"]).count_panics().reviewed(&[MANIFEST]);

fn main() {
    std::panic::set_hook(Box::new(|_| println!("hook: ran")));
    let reporter = APP.start(&true);
    reporter.phase("serve");
    std::io::stdin().read_line(&mut String::new()).unwrap();
    let _ = std::thread::spawn(|| panic!("CANARY")).join();
}
"#;

#[test]
fn a_panic_that_aborts_is_reported_first() {
    let package = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[package]\nname = 'aborting'\nedition = '2024'\n[profile.dev]\npanic = 'abort'\n[dependencies]\n\
         telemetry-core = {{ path = {:?} }}\n",
        root().join("telemetry-core")
    );
    fs::create_dir(package.path().join("src")).unwrap();
    let app = App::<bool>::new("scripted-host", "1.0.0")
        .phases(&["serve"])
        .count_panics();
    let reviewed = folder_of(&app, "".as_ref()).files.remove(0).1;
    let source = SOURCE.replace("MANIFEST", &format!("{reviewed:?}"));
    fs::write(package.path().join("src/main.rs"), source).unwrap();
    fs::write(package.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(root().join("Cargo.lock"), package.path().join("Cargo.lock")).unwrap();
    succeed(&mut cargo(package.path(), "build"));

    let server = Server::accepting();
    let host = Host::new(target().join("debug/aborting")).to(&server);
    let running = host.spawn("");
    server.wait_for(1);
    let ended = running.end();
    assert_eq!(
        (ended.status.signal(), ended.said("hook")),
        (Some(libc::SIGABRT), "ran")
    );
    let body = &server.finish().requests[1].body;
    let stop: Value = body.parse().unwrap();
    assert_eq!(
        json!(["outcome", "phase", "panics"].map(|key| &stop[key])),
        json!(["panic", "serve", 1])
    );
    assert!(!body.contains("CANARY") && !ended.stderr.contains("CANARY"));
}
