//! What is refused before anything is staged, and the forms that a `job.toml` may take.

use std::fs;

use crate::site::{BASE, Site, TOKEN, run};

/// Both for a run and for a dry one.
#[track_caller]
fn assert_refused(site: &Site, token: &str, words: &str) {
    for options in [&[][..], &["--dry-run"]] {
        let mut command = site.command(options, "touch ran");
        run(command.env("OTEL_TOKEN", token)).exited(2).said(words);
        assert!(!site.path("job").exists() && !site.path("ran").exists());
    }
}

#[test]
fn what_is_missing_is_named_with_the_way_to_turn_it_off() {
    let site = Site::new("");
    assert_refused(
        &site,
        " ",
        "set the variable OTEL_TOKEN, or set `token_env = \"\"`",
    );
    for key in ["job_dir", "service_name", "endpoint"] {
        site.configure(&BASE.replace(key, "#"));
        assert_refused(&site, TOKEN, &format!("set `{key}`"));
        assert_refused(&site, TOKEN, "`enabled = false`");
    }
}

#[test]
fn each_mistake_is_named() {
    let site = Site::new("");
    let service = |more| format!("[[scrape.services]]\nname = 'a'\nport = 1\n{more}\n");
    for (text, words) in [
        ("endpiont = 'x'", "job.toml:4: unknown field `endpiont`"),
        (&format!("token = '{TOKEN}'"), "unknown field `token`"),
        (&format!("token_env = '{TOKEN}'"), "and not the token"),
        (
            &format!("attributes.a = '{TOKEN}'"),
            "holds the token itself",
        ),
        (&format!("collector.env = '{TOKEN}'"), "expected a map"),
        (
            "token_env = 'glc_3f9a7c'",
            "variable that `token_env` names",
        ),
        ("token_env = 'OTHER'", "variable that `token_env` names"),
        ("token_env = 1234567890", "expected the name of a variable"),
        ("env.PATH = '/opt:$PATH'", "`$` is not expanded"),
        ("env.A-B = 'x'", "`env` cannot set"),
        ("env.A = '{files}'", "which is for `collector`"),
        ("env.A = '${env:OTEL_TOKEN}'", "only the collector gets"),
        ("collector.built_in = true", "only writes files"),
        (
            "collector.command = ['sh', '${env:TELEMETRY_JOB_TOKEN}']",
            "can read arguments",
        ),
        ("required = 'no'", "job.toml:4: `required`"),
        ("attributes.version = 1.10", "put its value in quotes"),
        ("[attributes]\na.b = '1'\n'a.b' = '2'", "sets \"a.b\" twice"),
        ("collector.binary = 'absent'", "set `collector.binary`"),
        ("collector.binary = './job.toml'", "not an executable file"),
        ("collector.timeout = 1", "unknown field `timeout`"),
        ("collector.health_timeout_s = 0", "from 0.001 to 86400"),
        ("collector.health = 'tcp://127.0.0.1:1'", "goes with"),
        ("collector.command = []", "is empty"),
        ("collector.command = ['sh', '${env:OTEL_TOKEN}']", "move"),
        (
            "collector = { command = ['sh'], binary = 'sh' }",
            "not both",
        ),
        (
            "collector = { command = ['sh', '{http}'], health = 'up' }",
            "tcp://",
        ),
        (
            "collector.command = ['sh']",
            "must take OTLP/HTTP on {http}",
        ),
        (
            "collector = { command = ['sh', '{http}'], listen = '0.0.0.0' }\nenv.A = '{grpc}'",
            "other nodes get {grpc} only",
        ),
        (&service("path = '/a b'"), "escaped as in a URL"),
        ("scrape.interval_s = nan", "from 0.001 to 86400"),
        ("scrape.dcgm_exporter = 70000", "true, false or a port"),
        (&service("path = 'metrics'"), "must start with /"),
        (&service("hosts = ['a:1']"), "with no port"),
        (&service("").repeat(2), "two targets named \"a\""),
        (&"#".repeat(1 << 20), "limit of 1 MiB"),
    ] {
        site.configure(&format!("{BASE}{text}"));
        assert_refused(&site, TOKEN, words);
    }
}

#[test]
fn an_endpoint_is_a_base_url_with_no_secret() {
    let site = Site::new("");
    for (endpoint, words) in [
        ("localhost:4318", "must be a URL"),
        ("grpc://localhost", "must be a URL"),
        ("http://localhost:99999", "must be a URL"),
        ("http://ada:pw@localhost", "no user, password or query"),
        ("http://localhost/?key=1", "no user, password or query"),
        ("http://localhost/v1/traces/", "leave out /v1/traces"),
    ] {
        site.configure(&BASE.replace("http://127.0.0.1:9", endpoint));
        assert_refused(&site, TOKEN, words);
    }
}

#[test]
fn a_token_that_would_not_arrive_as_it_is_is_refused() {
    let site = Site::new("");
    assert_refused(&site, "two\nlines", "line break");
    assert_refused(&site, "a${env:HOME}", "would expand");
}

#[test]
fn a_job_or_folder_that_cannot_be_used_is_refused() {
    let site = Site::new("");
    let mut command = site.scrubbed(env!("CARGO_BIN_EXE_telemetry"));
    command.args(["run", "--config", "job.toml", "--", "absent"]);
    run(&mut command).exited(2).said("`absent` is not");
    site.configure(&BASE.replace("\"job\"", "'job.toml/below'"));
    assert_refused(&site, TOKEN, "set another `job_dir`");
    site.configure(&BASE.replace("\"job\"", "'~/job'"));
    assert_refused(&site, TOKEN, "`~` is not expanded");
}

#[test]
fn a_port_that_another_process_holds_is_refused() {
    for (index, key) in ["ports.grpc", "ports.http", "ports.health"]
        .iter()
        .enumerate()
    {
        let site = Site::new("");
        let _other = std::net::TcpListener::bind(("127.0.0.1", site.ports[index])).unwrap();
        assert_refused(&site, TOKEN, key);
    }
}

#[test]
fn a_config_that_the_binary_refuses_is_not_staged() {
    let site = Site::new("");
    site.program(
        "otelcol-contrib",
        "echo \"no exporter for $OTEL_TOKEN\" >&2; exit 1",
    );
    assert_refused(&site, TOKEN, "no exporter for ${env:OTEL_TOKEN}");
}

#[test]
fn a_bom_crlf_and_spaces_change_nothing() {
    let site = Site::new("");
    let clean = site.rendered(&[]);
    let text = site.read("job.toml").replace('\n', "\r\n");
    let text = text.replace("http://127.0.0.1:9", " HTTP://127.0.0.1:9/ ");
    fs::write(site.path("job.toml"), format!("\u{feff}{text}")).unwrap();
    let saved = site.rendered(&[]);
    for part in [
        "/receivers/otlp/protocols/grpc",
        "/exporters/otlphttp",
        "/service/pipelines",
    ] {
        assert_eq!(saved.pointer(part).unwrap(), clean.pointer(part).unwrap());
    }
}

#[test]
fn a_disabled_config_needs_nothing_and_just_runs_the_job() {
    let site = Site::new("");
    site.configure("enabled = false");
    let job = "echo \"<$OTEL_EXPORTER_OTLP_ENDPOINT$TELEMETRY_DIR>\"; exit 3";
    let outcome = site.run(job).exited(3);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("<>\n", ""));
    run(&mut site.command(&["--dry-run"], "touch ran")).exited(0);
    assert!(!site.path("ran").exists() && site.events().is_empty());
}

/// Each key of the format, as it was first released.
#[test]
fn the_frozen_config_still_reads() {
    let site = Site::new("");
    site.configure(include_str!("frozen/v1.toml"));
    let mut command = site.command(&["--dry-run"], "true");
    let plan = run(command.env("BACKEND_TOKEN", TOKEN)).exited(0).stdout;
    assert!(plan.contains("with the token in BACKEND_TOKEN"), "{plan}");
    assert!(plan.contains("deployment.environment=test"), "{plan}");
}
