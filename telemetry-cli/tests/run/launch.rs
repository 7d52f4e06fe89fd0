//! The order of a run, the job's surroundings, and collectors that fail.

use std::fs::{self, File};

use crate::site::{HEALTHY, Run, Site, TOKEN, run, wait_until};

#[test]
fn the_job_runs_between_health_and_flush_and_keeps_its_code() {
    for (ending, code) in [("exit 0", 0), ("exit 3", 3), ("kill -KILL $$", 137)] {
        let site = Site::new("");
        site.collector(&format!("sleep 0.2{HEALTHY}"));
        let outcome = site
            .run(&format!("echo job >>events; {ending}"))
            .exited(code);
        assert_eq!(site.events(), "validated ready job flushed");
        assert!(site.is_gone("collector.pid"));
        assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("warning"));
    }
}

#[test]
fn the_job_gets_its_variables_and_input_but_no_token() {
    let site =
        Site::new("token_env = 'MINE'\nattributes = { 'job.run_id' = 'r1', team = 'a,b=c' }");
    fs::write(site.path("input"), "typed\n").unwrap();
    let mut command = site.command(&[], "cat; env");
    command
        .stdin(File::open(site.path("input")).unwrap())
        .envs([
            ("MINE", &*format!(" {TOKEN}\r\n")),
            ("OTEL_TOKEN", "another"),
            ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://127.0.0.1:9"),
            ("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", "delta"),
            ("OTEL_RESOURCE_ATTRIBUTES", "own=1"),
            ("http_proxy", "http://127.0.0.1:9"),
        ]);
    let printed = run(&mut command).exited(0).stdout;
    for line in [
        "typed",
        &format!(
            "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{}",
            site.ports[1]
        ),
        "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
        &format!(
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:{}/v1/traces",
            site.ports[1]
        ),
        "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
        "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=delta",
        "OTEL_SERVICE_NAME=engine",
        "OTEL_RESOURCE_ATTRIBUTES=own=1,job.run_id=r1,team=a%2Cb%3Dc,user.name=ada",
        &format!("TELEMETRY_DIR={}", site.path("job/requests").display()),
        "no_proxy=127.0.0.1",
    ] {
        assert!(
            printed.lines().any(|it| it == line),
            "no {line} in {printed}"
        );
    }
    assert!(!printed.contains("OTEL_TOKEN") && !printed.contains("TRACEPARENT"));
    assert_eq!(site.read("collector.token").trim_end_matches('\n'), TOKEN);
    assert!(!site.read("job/otel/collector.yaml").contains("MINE"));
}

#[test]
fn a_collector_that_dies_stops_the_launch_and_shows_its_log_without_the_token() {
    let site = Site::new("");
    let (head, tail) = TOKEN.split_at(5);
    site.collector(&format!(
        "printf 'bad {head}'; sleep 0.1; printf '{tail} \\377' >&2; exit 7"
    ));
    let outcome = site.run("touch ran").exited(2);
    outcome
        .said("bad ${env:OTEL_TOKEN}")
        .said("exit status: 7")
        .said("`required = false`");
    assert!(
        site.read("job/otel/collector.log")
            .starts_with("bad ${env:OTEL_TOKEN}")
    );
    assert!(!site.path("ran").exists());
}

#[test]
fn a_collector_that_stays_unhealthy_is_stopped() {
    let site =
        Site::new("collector = { command = ['otelcol-contrib', '{http}'], health_timeout_s = 3 }");
    site.collector("echo starting; exec sleep 600");
    site.run("touch ran")
        .exited(2)
        .said("was not healthy")
        .said("| starting");
    assert!(site.is_gone("collector.pid") && !site.path("ran").exists());
}

#[test]
fn a_collector_that_is_not_required_may_fail() {
    let site = Site::new("required = false");
    site.collector("echo broken; exit 1");
    let outcome =
        site.run("echo \"<$OTEL_EXPORTER_OTLP_ENDPOINT>\"; test -d $TELEMETRY_DIR && exit 3");
    assert_eq!(
        outcome.exited(3).said("warning").said("| broken").stdout,
        "<>\n"
    );
}

#[test]
fn a_collector_that_dies_during_the_job_is_reported_at_once() {
    let site = Site::new("");
    let job = "kill -KILL $(cat collector.pid); until [ -e go ]; do sleep 0.05; done; exit 3";
    let run = Run::start(&mut site.command(&[], job));
    wait_until("the warning", || {
        run.stderr().contains("ended before the job")
    });
    fs::write(site.path("go"), "").unwrap();
    run.finish().exited(3).said("SIGKILL");
}

#[test]
fn a_collector_that_ignores_sigterm_is_killed() {
    let site = Site::new("collector.stop_timeout_s = 0.3");
    site.collector("trap '' TERM; touch ready; exec sleep 600");
    site.run("exit 0").exited(0).said("did not stop cleanly");
    assert!(site.is_gone("collector.pid"));
}

#[test]
fn a_collector_behind_a_wrapper_is_signalled_itself() {
    let site = Site::new("");
    site.program("inner", HEALTHY);
    site.collector("inner; echo unreached >>events");
    site.run("true").exited(0);
    assert_eq!(site.events(), "validated ready flushed");
}

#[test]
fn a_collector_that_exports_nothing_gets_no_token() {
    let site = Site::new("export = false\ntoken_env = 'MINE'");
    site.collector(&format!("echo \"<$MINE>\"{HEALTHY}"));
    run(site.command(&[], "true").env("MINE", "another")).exited(0);
    assert!(site.read("job/otel/collector.log").starts_with("<>\n"));
}

#[test]
fn a_second_run_in_a_folder_loses_nothing() {
    let site = Site::new("");
    site.collector(&format!("echo log of $${HEALTHY}"));
    site.run("echo row >$TELEMETRY_DIR/notes").exited(0);
    let first = ["yaml", "log"].map(|kind| site.read(&format!("job/otel/collector.{kind}")));
    assert!(first[1].starts_with("log of"));

    fs::remove_file(site.path("ready")).unwrap();
    let closed = || std::net::TcpStream::connect(("127.0.0.1", site.ports[2])).is_err();
    wait_until("the health port to close", closed);
    site.run("true").exited(0);
    let kept = ["yaml", "log"].map(|kind| site.read(&format!("job/otel/collector.1.{kind}")));
    assert_eq!(kept, first);
    assert_ne!(site.read("job/otel/collector.yaml"), first[0]);
    assert_eq!(site.read("job/requests/notes"), "row\n");
}

#[test]
fn broken_request_rows_are_reported_and_leave_the_code_alone() {
    let site = Site::new("");
    let outcome = site.run("echo '{}' >$TELEMETRY_DIR/rows.jsonl").exited(0);
    outcome.said("warning").said("rows.jsonl");
}

#[test]
fn another_collector_gets_its_placeholders_and_the_token_by_variable() {
    let site = Site::new(
        r#"[collector]
        command = ["other", "{grpc}", "{job_dir}", "{unknown}", "{{endpoint}}"]
        health = "tcp://{health}"
        env.LISTEN = "{http}"
        env.HEADER = "Bearer ${env:OTEL_TOKEN}""#,
    );
    site.program("other", &format!("echo \"$* $HEADER\" | tee seen{HEALTHY}"));
    site.run("true").exited(0);
    let (grpc, folder) = (site.ports[0], site.path("job"));
    let arguments = format!(
        "127.0.0.1:{grpc} {} {{unknown}} {{http://127.0.0.1:9}}",
        folder.display()
    );
    assert_eq!(site.read("seen"), format!("{arguments} Bearer {TOKEN}\n"));
    assert!(!site.read("job/otel/collector.log").contains(TOKEN));
    assert_eq!(site.events(), "ready flushed");
}

#[test]
fn the_configs_variables_win_and_take_placeholders() {
    let site = Site::new(
        "attributes.'job.run_id' = 'r1'\n[env]\nOTEL_EXPORTER_OTLP_ENDPOINT = 'http://{grpc}'\n\
         OTEL_SERVICE_NAME = 'mine'\nOUT = '{job_dir}/{run_id}/{other}/{JobDir}'\nTHREADS = 4",
    );
    let job = "echo $OTEL_EXPORTER_OTLP_ENDPOINT $OTEL_EXPORTER_OTLP_TRACES_ENDPOINT $OTEL_SERVICE_NAME $OUT $THREADS";
    let expected = format!(
        "http://127.0.0.1:{} mine {}/r1/{{other}}/{{JobDir}} 4\n",
        site.ports[0],
        site.path("job").display()
    );
    assert_eq!(site.run(job).exited(0).stdout, expected);
}

#[test]
fn the_configs_lists_join_ours_and_a_variable_that_is_ignored_is_named() {
    let site = Site::new("env.OTEL_RESOURCE_ATTRIBUTES = 'team=a'");
    let mut command = site.command(&[], "echo $OTEL_RESOURCE_ATTRIBUTES");
    let outcome = run(command.env("TELEMETRY_DIR", "rows")).exited(0);
    assert!(
        outcome
            .said("TELEMETRY_DIR is ignored")
            .stdout
            .ends_with(",user.name=ada,team=a\n")
    );
}
