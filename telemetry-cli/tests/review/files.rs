//! Manifests as they come back from editors and other tools, and files that are none.

use serde_json::{Value, json};

use crate::{EXAMPLE, manifest_of, telemetry};

#[test]
fn a_manifest_saved_again_reads_the_same() {
    let value: Value = EXAMPLE.parse().unwrap();
    let mut reversed = value.clone();
    reversed["config"].as_array_mut().unwrap().reverse();
    let saved = [
        format!("\u{feff}{EXAMPLE}"),
        EXAMPLE.replace('\n', "\r\n"),
        EXAMPLE.replace("\n  ", "\n\t"),
        format!("\n{value}\n\n"),
        reversed.to_string(),
    ];
    for text in saved {
        let run = telemetry(
            "diff a b",
            &[("a", EXAMPLE.as_bytes()), ("b", text.as_bytes())],
        );
        assert_eq!(
            (run.code, &*run.out),
            (0, "Nothing changes in what is collected.\n")
        );
    }
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let edited = |from, to| EXAMPLE.replacen(from, to, 1).into_bytes();
    let utf16: Vec<u8> = format!("\u{feff}{EXAMPLE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let cases = [
        (Vec::new(), "empty or cut short"),
        (EXAMPLE.as_bytes()[..900].to_vec(), "empty or cut short"),
        (
            ("[".repeat(1 << 16) + &"]".repeat(1 << 16)).into_bytes(),
            "too deep",
        ),
        (b"[package]".to_vec(), "not JSON"),
        (
            br#"{"name": "left-pad"}"#.to_vec(),
            "not a telemetry manifest",
        ),
        (b"[1]".to_vec(), "not a telemetry manifest"),
        (br#"{"manifest_version": 1}"#.to_vec(), "missing field"),
        (
            edited("\"manifest_version\": 1", "\"manifest_version\": 4"),
            "newer than",
        ),
        (
            edited("\"roles\"", "\"roles\": [], \"roles\""),
            "same key twice",
        ),
        (
            manifest_of(json!([{}, {"kind": "u64"}]))
                .to_string()
                .into_bytes(),
            "`x` is listed twice",
        ),
        (
            manifest_of(json!([{"kind": "[".repeat(1 << 20)}]))
                .to_string()
                .into_bytes(),
            "too deep",
        ),
        (utf16, "not UTF-8"),
        (
            (EXAMPLE.to_owned() + &" ".repeat(16 << 20)).into_bytes(),
            "larger than 16 MiB",
        ),
    ];
    for (bytes, cause) in cases {
        for command in ["diff good bad.json", "diff bad.json good", "show bad.json"] {
            let run = telemetry(
                command,
                &[("good", EXAMPLE.as_bytes()), ("bad.json", &bytes)],
            );
            assert_eq!((run.code, &*run.out), (2, ""), "{cause}");
            assert!(
                run.err.contains("bad.json") && run.err.contains(cause),
                "{}",
                run.err
            );
        }
    }
    let missing = telemetry("show gone.json", &[]);
    assert!(
        missing.code == 2
            && missing.err.contains("gone.json: ")
            && missing.err.contains("(os error 2)"),
        "{}",
        missing.err
    );
}
