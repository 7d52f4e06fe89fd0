//! A run takes data only with the job's token.

use std::fs;

use crate::site::{BASE, HEALTHY, Run, Site, WAITING, post};

const OPEN: &str = "collector.listen = '0.0.0.0'";
const WARNING: &str = "can post to your collector";

#[track_caller]
fn assert_in_no_file(site: &Site, token: &str) {
    let mut grep = site.scrubbed("grep");
    assert_eq!(
        grep.args(["-rF", token, "job"]).status().unwrap().code(),
        Some(1)
    );
}

#[test]
fn a_post_without_it_is_refused_and_leaves_nothing() {
    // The stand-in for the collector takes no data, as if it had been stopped.
    for config in ["export = false\ncollector.built_in = true", ""] {
        refuses_strangers(&Site::new(config));
    }
}

fn refuses_strangers(site: &Site) {
    let job = format!("echo $OTEL_EXPORTER_OTLP_HEADERS; {WAITING}");
    let run = Run::start(&mut site.command(&["--keep-output"], &job));
    site.wait_for("url");
    let (url, token) = (site.read("url"), site.read("token").trim().to_owned());
    for shown in [None, Some(""), Some(&token[1..])] {
        assert_eq!(post(&url, shown, "{}"), 401);
    }
    assert!(!site.path("job/otel/traces.jsonl").exists());
    assert_eq!((token.len(), post(&url, Some(&token), "{}")), (64, 200));
    fs::write(site.path("done"), "").unwrap();
    let outcome = run.finish().exited(0).said("3 batch(es)");
    assert!(
        site.read("job/run.json").contains(
            "3 batch(es) of spans, metrics or logs were refused: it lacks the job's token"
        )
    );
    assert_eq!(site.read("job/otel/traces.jsonl"), "{}\n");
    assert_eq!(outcome.stdout, format!("authorization=Bearer%20{token}\n"));
    assert!(!outcome.stderr.contains(&token) && !outcome.stderr.contains(WARNING));
    assert_in_no_file(site, &token);
}

#[test]
fn each_job_has_its_own() {
    let site = Site::new("");
    site.collector(&format!("echo \"it is $TELEMETRY_JOB_TOKEN\"; {HEALTHY}"));
    let token = || {
        let _ = fs::remove_file(site.path("ready"));
        std::thread::sleep(std::time::Duration::from_millis(100));
        site.run("echo $TELEMETRY_JOB_TOKEN").exited(0).stdout
    };
    let (first, second) = (token(), token());
    assert_ne!(first, second);
    assert_eq!(
        site.read("job/otel/collector.log").lines().next(),
        Some("it is ${env:TELEMETRY_JOB_TOKEN}")
    );
    assert_in_no_file(&site, second.trim());
}

#[test]
fn a_collector_of_the_users_own_gets_it_as_a_placeholder_or_a_warning() {
    let site = Site::new("");
    site.program("own", "echo $KEY >key; exec sleep 60");
    let own = format!(
        "{BASE}{OPEN}\ncollector.command = ['own', '{{http}}']\nrequired = false\ncollector.health_timeout_s = 0.5"
    );
    site.configure(&own);
    site.run("true").exited(0).said(WARNING);
    site.configure(&format!(
        "{own}\ncollector.env.KEY = 'k=${{env:TELEMETRY_JOB_TOKEN}}'"
    ));
    assert!(!site.run("true").exited(0).stderr.contains(WARNING));
    assert_eq!(site.read("key").trim().len(), 2 + 64);
}

#[test]
fn the_tasks_of_a_step_take_it_from_their_environment_or_from_task_0() {
    let task = |site: &Site, number, token| {
        Run::start(
            site.command(&[], "echo $OTEL_EXPORTER_OTLP_HEADERS $TRACEPARENT")
                .envs([
                    ("SLURM_JOB_ID", "77"),
                    ("SLURM_STEP_NUM_TASKS", "2"),
                    ("SLURM_PROCID", number),
                    ("TELEMETRY_JOB_TOKEN", token),
                ]),
        )
    };
    let site = Site::new(&format!("one_trace = true\n{OPEN}"));
    let first = task(&site, "0", "a+secret/");
    task(&site, "1", "another")
        .finish()
        .exited(2)
        .said("has another TELEMETRY_JOB_TOKEN");
    let [second, first] = [task(&site, "1", "a+secret/"), first].map(|run| run.finish().exited(0));
    assert!(
        first
            .stdout
            .starts_with("authorization=Bearer%20a%2Bsecret/ 00-"),
        "{}",
        first.stdout
    );
    assert!(first.stdout == second.stdout && !first.stderr.contains(WARNING));

    let site = Site::new(OPEN);
    let [first, second] = ["0", "1"].map(|number| task(&site, number, ""));
    let [second, first] = [second, first].map(|run| run.finish().exited(0).stdout);
    let token = first
        .trim()
        .strip_prefix("authorization=Bearer%20")
        .unwrap();
    assert_eq!((token.len(), &first), (64, &second));
    assert_in_no_file(&site, token);
}

#[test]
fn a_run_inside_another_keeps_it_out_of_the_copied_output() {
    let site = Site::new(&format!(
        "export = false\ncollector.built_in = true\n{OPEN}"
    ));
    let inner = format!(
        "{} run --keep-output -- env",
        env!("CARGO_BIN_EXE_telemetry")
    );
    let mut outer = site.command(&[], &inner);
    outer.envs([
        ("TELEMETRY_JOB_TOKEN", "a+secret="),
        ("SLURMD_NODENAME", "n1"),
    ]);
    Run::start(&mut outer).finish().exited(0);
    let copy = site.read("job/output/n1-1/output.log");
    assert!(
        copy.contains("Bearer%20${env:TELEMETRY_JOB_TOKEN}\n"),
        "{copy}"
    );
    assert_in_no_file(&site, "secret");
}
