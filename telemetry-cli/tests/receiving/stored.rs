//! Reading stored reports, through `telemetry validate`.

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;

use crate::host::{CANARY, Place, assert_fits, lines, session, usual};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let place = Place::new();
    let [one, other] = [(); 2].map(|()| lines(&session(&usual())));
    let both = format!("{one}{other}");
    place.write("clean.jsonl", &both);
    place.write(
        "windows.jsonl",
        format!("\u{feff}{}", both.replace('\n', "\r\n\r\n \r\n")),
    );
    place.write("unended", both.trim_end());
    place.write("packed.jsonl.gz", [gzip(&one), gzip(&other)].concat());
    place.write("folder/a.JSONL", &one);
    place.write("folder/march/b.jsonl.gz", gzip(&other));
    place.write("folder/.lock", "");

    let report = |path| {
        place
            .run(&format!("report --min-count 1 --format json {path}"))
            .out
    };
    for path in [
        "clean.jsonl",
        "windows.jsonl",
        "unended",
        "packed.jsonl.gz",
        "folder",
    ] {
        let ran = place.run(&format!("validate {path}"));
        assert_eq!(
            (ran.code, &*ran.out, &*ran.err),
            (0, "4 valid, 0 bad\n", ""),
            "{path}"
        );
        assert_eq!(report(path), report("clean.jsonl"), "{path}");
    }
}

#[test]
fn each_bad_line_is_named_in_order() {
    let place = Place::new();
    let good = lines(&session(&usual())[..1]);
    let (bad, long) = (good.replace("triton", CANARY), "x".repeat(300 << 10));
    // Enough for several batches.
    let many = good.repeat(600);
    place.write(
        "a.jsonl",
        format!("\n{bad}{many}{long}\n{many}{}", &good[..50]),
    );

    let ran = place.run("validate a.jsonl");
    let starts = [
        "a.jsonl:2: config `backend` has a value",
        "a.jsonl:603: larger than 256 KiB",
        "a.jsonl:1204: not a whole JSON value",
        "1200 valid, 3 bad",
    ];
    assert_eq!((ran.code, ran.out.lines().count()), (1, 4), "{}", ran.out);
    assert!(
        ran.out
            .lines()
            .zip(starts)
            .all(|(line, start)| line.starts_with(start)),
        "{}",
        ran.out
    );
    assert_fits(
        "validate",
        [serde_json::from_str(&place.run("validate a.jsonl --format json").out).unwrap()],
    );

    let report = place.run("report a.jsonl");
    assert!(report.code == 1 && report.out.contains("not counted: 3"));
    assert!(starts[..3].iter().all(|start| report.err.contains(start)));
    assert!(!(ran.out + &report.out + &report.err).contains(CANARY));
}

#[test]
fn unreadable_input_is_exit_code_2() {
    let place = Place::new();
    let packed = gzip(&lines(&session(&usual())));
    place.write("cut.gz", &packed[..packed.len() / 2]);
    place.write("folder/notes.txt", "");
    let manifest = fs::read_to_string(place.path("new.json")).unwrap();
    place.write("edited.json", manifest.replace("rarest", "added"));
    for (words, cause) in [
        ("validate missing.jsonl", "cannot read missing.jsonl"),
        ("validate cut.gz", "cannot read cut.gz:"),
        ("report folder", "notes.txt is not read"),
        ("sql --manifest edited.json", "edited.json: its digest"),
    ] {
        let ran = place.run(words);
        assert!(
            ran.code == 2 && ran.err.contains(cause),
            "{words}: {}",
            ran.err
        );
    }
}

#[test]
fn reports_of_version_1_stay_readable() {
    let place = Place::new();
    place.write("new.json", include_str!("frozen/v1/manifest.json"));
    place.write("a.jsonl", include_str!("frozen/v1/reports.jsonl"));
    assert_eq!(place.run("validate a.jsonl").out, "6 valid, 0 bad\n");
}

#[cfg(unix)]
#[test]
fn a_long_run_shows_progress() {
    use std::process::Stdio;

    let place = Place::new();
    let mut command = place.command("validate /dev/stdin");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut process = command.spawn().unwrap();
    // More than a pipe holds, so the program is reading by the time this is written.
    let reports = lines(&session(&usual())).repeat(1000);
    process
        .stdin
        .as_mut()
        .unwrap()
        .write_all(reports.as_bytes())
        .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let progress = String::from_utf8(process.wait_with_output().unwrap().stderr).unwrap();
    assert!(progress.contains(" lines, in file 1 of 1\n"), "{progress}");
}
