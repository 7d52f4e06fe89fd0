//! A run with no config and no collector.

use std::fs;

use crate::site::{Run, Site, WAITING};

fn start(site: &Site) -> Run {
    let run = Run::start(&mut site.bare(&[], WAITING));
    site.wait_for("url");
    run
}

#[test]
fn each_run_gets_a_new_folder_which_its_last_line_names() {
    let site = Site::new("");
    let folders = [1, 2].map(|number| {
        let run = start(&site);
        let body = format!("{{\r\n \"resourceSpans\": [], \"n\": {number}\n}}");
        assert_eq!(site.post(&body), 200);
        assert_eq!(site.post("{"), 400);
        fs::write(site.path("done"), "").unwrap();
        let stderr = run.finish().exited(0).said("1 batch(es) of spans").stderr;
        ["done", "url"]
            .iter()
            .for_each(|name| fs::remove_file(site.path(name)).unwrap());
        stderr
            .lines()
            .last()
            .unwrap()
            .split_once("data is in ")
            .unwrap()
            .1
            .to_owned()
    });
    for (number, folder) in (1..).zip(folders) {
        let traces = site.read(&format!("{folder}/otel/traces.jsonl"));
        assert_eq!(
            traces,
            format!("{{ \"resourceSpans\": [], \"n\": {number}}}\n")
        );
        assert!(
            site.read(&format!("{folder}/run.json"))
                .contains("were refused")
        );
    }
    assert_eq!(site.events(), "");
}

#[test]
fn a_full_disk_gets_503_and_the_next_batch_starts_a_line() {
    let site = Site::new("");
    let run = start(&site);
    let job = site
        .path("telemetry-jobs")
        .read_dir()
        .unwrap()
        .next()
        .unwrap();
    let traces = job.unwrap().path().join("otel/traces.jsonl");
    std::os::unix::fs::symlink("/dev/full", &traces).unwrap();
    assert_eq!(site.post("{}"), 503);
    fs::remove_file(&traces).unwrap();
    fs::write(&traces, "{\"torn").unwrap();
    assert_eq!(site.post("{}"), 200);
    assert_eq!(fs::read_to_string(&traces).unwrap(), "{\"torn\n{}\n");
    fs::write(site.path("done"), "").unwrap();
    run.finish().exited(0).said("No space left");
}

#[test]
fn an_inherited_backend_is_never_cut_off_silently() {
    let site = Site::new("");
    for (name, path) in [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "/"),
        ("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "/v1/logs"),
    ] {
        let inheriting = |command: &mut std::process::Command, port| {
            Run::start(command.env(name, format!("http://127.0.0.1:{port}{path}"))).finish()
        };
        inheriting(&mut site.bare(&[], "touch ran"), 9)
            .exited(2)
            .said(name);
        inheriting(&mut site.command(&[], "touch ran"), 99)
            .exited(2)
            .said(name);
        assert!(!site.path("ran").exists() && !site.path("telemetry-jobs").exists());
        inheriting(&mut site.command(&["--dry-run"], "true"), 9).exited(0);
    }
}

#[test]
fn the_sdks_export_five_times_a_second_unless_the_user_says_otherwise() {
    let site = Site::new("");
    let mut command = site.bare(
        &[],
        "echo $OTEL_BSP_SCHEDULE_DELAY $OTEL_BLRP_SCHEDULE_DELAY",
    );
    assert_eq!(Run::start(&mut command).finish().stdout, "200 200\n");
    command.env("OTEL_BSP_SCHEDULE_DELAY", "7");
    assert_eq!(Run::start(&mut command).finish().stdout, "7 200\n");
}

#[test]
fn more_processes_can_connect_than_the_job_may_open_files() {
    let site = Site::new("");
    let mut shell = site.scrubbed("sh");
    shell.args([
        "-c",
        r#"ulimit -Sn 64; exec "$0" "$@""#,
        env!("CARGO_BIN_EXE_telemetry"),
    ]);
    let job = format!("ulimit -Sn; {WAITING}");
    let run = Run::start(shell.args(site.bare(&[], &job).get_args()));
    site.wait_for("url");
    let url = site.read("url");
    let connect = |_| std::net::TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    let _idle = Vec::from_iter((0..100).map(connect));
    assert_eq!(site.post("{}"), 200);
    fs::write(site.path("done"), "").unwrap();
    assert_eq!(run.finish().exited(0).stdout, "64\n");
}
