//! A build reports only under a manifest that its maintainers, and its user, have approved.

use std::fs;

use telemetry_tests::reporting::host::*;

use crate::consent::assert_off;
use crate::{LISTED, host, sunk};

fn digest() -> &'static str {
    LISTED.0["digest"].as_str().unwrap()
}

fn with_manifests() -> Host {
    let own = format!("\u{feff}{:#}", LISTED.0).replace('\n', "\r\n");
    let other = fs::read_to_string("frozen/v1/manifest.json").unwrap();
    host()
        .with_file("manifest.json", &own)
        .with_file("other.json", &other)
        .with_file("empty.json", "")
}

#[test]
fn a_build_reports_if_any_file_is_its_manifest() {
    for files in ["manifest.json", "other.json,empty.json,manifest.json"] {
        let ended = with_manifests().run(&format!("reviewed={files} sink start sent=1"));
        assert_eq!(sunk(&ended)[0]["manifest_digest"], digest());
    }
}

#[test]
fn any_other_build_is_off_even_if_its_user_asks_for_reports() {
    for files in ["other.json", "empty.json"] {
        let host = with_manifests().envs(&[(MODE, "on"), (ACCEPT, digest())]);
        let status = host
            .run(&format!("reviewed={files} sink telemetry=status"))
            .stdout;
        assert!(
            status.contains("is not one that its maintainers have reviewed"),
            "{status}"
        );
        assert_off(
            host,
            &format!("reviewed={files} sink"),
            &format!("NotReviewed({:?})", digest()),
        );
    }
}

#[test]
fn an_app_that_names_no_manifest_is_off() {
    assert_off(host().env(MODE, "on"), "unreviewed sink", "NotReviewed");
}

#[test]
fn inspect_shows_what_an_unreviewed_build_would_send_and_says_that_it_does_not() {
    let host = with_manifests().env(MODE, "inspect");
    let running = host.spawn("reviewed=empty.json sink start wait");
    telemetry_tests::reporting::wait_until("a report", || running.stderr().contains("batch_size"));
    assert!(
        running
            .finish()
            .stderr
            .contains("would be off: this build's manifest")
    );
}

#[test]
fn a_version_needs_three_numbers_and_its_free_text_is_never_sent() {
    for version in ["1.2", "built-by-alice"] {
        assert_off(
            with_manifests(),
            &format!("version={version} sink"),
            "InvalidVersion",
        );
    }
    for (version, sent) in [
        ("v1.2.3-rc.1+alice", "1.2.3-rc.1"),
        ("1.0.0-7-g1a2b3c4-jdoe-pilot-dirty", "1.0.0-other"),
    ] {
        let ended = with_manifests().run(&format!("version={version} sink start"));
        assert_eq!(sunk(&ended)[0]["version"], sent);
    }
}

#[test]
fn a_user_accepts_manifests_by_digest() {
    let (own, other) = (digest(), &*"0".repeat(64));
    for list in [
        own.to_owned(),
        format!(" {other}, {}\r", own.to_uppercase()),
    ] {
        let ended = host().env(ACCEPT, list).run("sink start sent=1");
        assert_eq!(sunk(&ended)[0]["manifest_digest"], own);
    }
    for list in [other, &own[..63], "yes", ","] {
        assert_off(
            host().envs(&[(ACCEPT, list), (MODE, "on")]),
            "sink",
            "NotAccepted",
        );
    }
    assert_off(
        host().envs(&[(ACCEPT, own), ("CI", "1")]),
        "sink",
        "Development",
    );
    let status = host().run("telemetry=status").stdout;
    assert!(status.contains(&format!("{ACCEPT}={own}\n")), "{status}");
}
