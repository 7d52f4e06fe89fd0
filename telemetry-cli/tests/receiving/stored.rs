//! Reading stored reports, through `telemetry validate`.

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use telemetry_core::testing::TestReporter;

use crate::host::{CANARY, Draft, OLD, Place, assert_fits, lines, session, usual};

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
        "a.jsonl:1204: empty or cut short",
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
    place.write("folder/notes.txt", "");
    let manifest = fs::read_to_string(place.path("new.json")).unwrap();
    place.write("edited.json", manifest.replace("rarest", "added"));
    for (words, cause) in [
        ("validate missing.jsonl", "cannot read missing.jsonl"),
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
fn a_file_that_breaks_off_is_named_and_the_rest_is_answered() {
    let place = Place::new();
    let [one, lost, other] = [(); 3].map(|()| gzip(&lines(&session(&usual()))));
    place.write("in/a.gz", [&one, &lost[..20]].concat());
    place.write("in/b.gz", other);
    let ran = place.run("report in --min-count 1 --format csv");
    assert!(
        ran.code == 1 && ran.err.contains("a.gz:3: cannot read"),
        "{}",
        ran.err
    );
    for row in [
        "sessions,total,,,,2",
        "unread_files,value,1",
        "bad_lines,value,0",
    ] {
        assert!(ran.out.contains(row), "{row}");
    }
    assert_eq!(place.run("validate in").code, 1);
}

/// A command that has listed its files, and is in the middle of reading a session from stdin.
#[cfg(unix)]
fn reading(place: &Place, words: &str) -> std::process::Child {
    use std::process::Stdio;

    let mut command = place.command(words);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut process = command.spawn().unwrap();
    // More than a pipe holds.
    let reports = lines(&session(&usual())).repeat(1000);
    let stdin = process.stdin.as_mut().unwrap();
    stdin.write_all(reports.as_bytes()).unwrap();
    process
}

#[cfg(unix)]
#[test]
fn a_file_that_goes_away_during_the_run_is_named() {
    let place = Place::new();
    place.write("gone.jsonl", lines(&session(&usual())));
    let process = reading(
        &place,
        "report /dev/stdin gone.jsonl --min-count 1 --format csv",
    );
    fs::remove_file(place.path("gone.jsonl")).unwrap();
    let output = process.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(1));
    assert!(err.contains("gone.jsonl:1: cannot read") && out.contains("sessions,total,,,,1"));
}

#[test]
fn a_forgotten_manifest_is_said_once() {
    let place = Place::new();
    let old = TestReporter::start(&OLD, &Draft { tokens: 3 })
        .stop()
        .join("\n")
        + "\n";
    place.write("a.jsonl", old.repeat(202));
    let ran = place.run("report a.jsonl");
    assert_eq!((ran.code, ran.err.lines().count()), (1, 1), "{}", ran.err);
    assert!(ran.err.contains("--manifest") && ran.err.contains("404"));
}

#[test]
fn out_never_replaces_an_input() {
    let place = Place::new();
    place.write("in/a.jsonl", lines(&session(&usual())));
    fs::hard_link(place.path("in/a.jsonl"), place.path("link")).unwrap();
    for out in ["in/a.jsonl", "./in/../in/a.jsonl", "link", "new.json"] {
        let before = fs::read(place.path(out)).unwrap();
        let ran = place.run(&format!("report in --out {out}"));
        assert!(
            ran.code == 2 && ran.err.contains("overwrite an input"),
            "{out}"
        );
        assert_eq!(fs::read(place.path(out)).unwrap(), before);
    }
}

#[cfg(unix)]
#[test]
fn out_replaces_a_page_whole_or_not_at_all() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    let place = Place::new();
    place.write("a.jsonl", lines(&session(&usual())));
    place.write("www/page", "old");
    let page = place.path("www/page");
    fs::set_permissions(&page, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&page, place.path("link")).unwrap();

    let words = "report a.jsonl --format html --out link";
    let report = place.command(words);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 1; exec "$@""#, "sh"]);
    limited.arg(report.get_program()).args(report.get_args());
    let output = limited.current_dir(place.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(fs::read_to_string(&page).unwrap(), "old");
    assert_eq!(fs::read_dir(place.path("www")).unwrap().count(), 1);

    assert_eq!(place.run(words).code, 0);
    assert!(fs::read_to_string(&page).unwrap().ends_with("</html>\n"));
    assert_eq!(page.metadata().unwrap().permissions().mode() & 0o777, 0o640);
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
    let place = Place::new();
    let process = reading(&place, "validate /dev/stdin");
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let progress = String::from_utf8(process.wait_with_output().unwrap().stderr).unwrap();
    assert!(progress.contains(" lines, in file 1 of 1\n"), "{progress}");
}
