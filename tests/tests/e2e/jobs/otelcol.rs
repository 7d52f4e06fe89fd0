//! `telemetry run` with the OpenTelemetry Collector, which `.ci/install` builds, and with no config.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use telemetry_tests::programs::{built, root};

use super::otlp::{Otlp, attribute, list};
use super::server::{Server, closed_port, unserved};
use super::{Desk, TOKEN, example, exited, said};

const PYTHON_JOB: &str = "opentelemetry-instrument python job.py";
const WITH_TOKEN: &str = "-H \"Authorization: Bearer $TELEMETRY_JOB_TOKEN\"";
const OVER_GRPC: &str =
    "OTEL_EXPORTER_OTLP_PROTOCOL = 'grpc'\nOTEL_EXPORTER_OTLP_ENDPOINT = 'http://{grpc}'";

/// A desk with the Collector, the Python job, and these lines in its `job.toml`.
fn desk(config: &str) -> Desk {
    let desk = Desk::with_python(&["otelcol-contrib", "curl"]);
    let base = "job_dir = 'job'\nservice_name = 'engine'";
    fs::write(desk.path("job.toml"), format!("{base}\n{config}")).unwrap();
    let job = root().join("tests/tests/e2e/jobs/job.py");
    symlink(job, desk.path("job.py")).unwrap();
    desk
}

impl Desk {
    fn shell(&self, job: &str) -> Command {
        self.run(&self.path("job.toml"), &["--", "sh", "-ec", job])
    }

    fn data(&self) -> Otlp {
        Otlp::in_folder(&self.path("job"))
    }

    fn dropped(&self) -> Vec<String> {
        let record: Value = serde_json::from_str(&self.read("job/run.json")).unwrap();
        serde_json::from_value(record["dropped"].clone()).unwrap()
    }
}

#[track_caller]
fn succeeds_quietly(command: &mut Command) -> String {
    let said = said(&exited(0, command));
    assert!(!said.to_lowercase().contains("warning"), "{said}");
    said
}

#[track_caller]
fn holds_the_python_job(data: &Otlp) {
    let names: Vec<_> = data.spans.iter().map(|span| &span.data["name"]).collect();
    assert_eq!(names, ["step"; 3]);
    let steps = &data.metric("steps").data["sum"]["dataPoints"][0]["asInt"];
    assert_eq!(steps.to_string().trim_matches('"'), "3");
    assert_eq!(data.logs[0].data["body"]["stringValue"], "all steps done");
}

#[test]
fn spans_and_scraped_metrics_reach_the_folder_and_the_backend_and_a_wrong_token_is_reported() {
    let server = Server::start();
    let (url, port) = (server.url(), server.port);
    let desk = desk(&format!(
        "endpoint = '{url}'
        attributes = {{ team = '${{env:HOME}} $$5', since = '2025-01-01' }}
        scrape = {{ interval_s = 1, services = [{{ name = 'vllm', port = {port} }}] }}"
    ));
    let job = "unset OTEL_RESOURCE_ATTRIBUTES; example-engine serve";
    succeeds_quietly(desk.shell(job).env("USER", "ada"));
    assert_eq!(desk.dropped(), [""; 0]);
    let (kept, sent) = (desk.data(), server.received());
    assert!(!kept.spans.is_empty());
    assert_eq!(kept.span_ids(), sent.span_ids());
    for data in [&kept, &sent] {
        let counter = data.metric("vllm_prompt_tokens_total");
        assert_eq!(counter.data["sum"]["isMonotonic"], true);
        assert_eq!(counter.data["sum"]["dataPoints"][0]["asDouble"], 7.0);
        let gauge = &data.metric("vllm_num_requests_running").data["gauge"];
        assert_eq!(gauge["dataPoints"][0]["asDouble"], 2.0);
        let histogram = &data.metric("vllm_latency_seconds").data["histogram"];
        assert_eq!(histogram["dataPoints"][0]["sum"], 5.5);
        assert_eq!(attribute(&counter.resource, "service.name"), "vllm");
        let run_id = attribute(&kept.spans[0].resource, "job.run_id");
        for item in data.spans.iter().chain(&data.metrics) {
            let stamps = ["job.run_id", "user.name", "team", "since"];
            assert_eq!(
                stamps.map(|key| attribute(&item.resource, key)),
                [run_id, "ada", "${env:HOME} $$5", "2025-01-01"]
            );
        }
    }
    assert!(!desk.keeps("job", TOKEN));

    let wrong = "CANARY-wr0ng";
    let said = said(&exited(0, desk.shell(job).env("OTEL_TOKEN", wrong)));
    let spans = desk.data().spans.len() - kept.spans.len();
    let loss = format!("dropped {spans} spans for the backend: the backend refused the token");
    assert!(said.contains(&format!("warning: {loss}")), "{said}");
    let [points, spans] = &desk.dropped()[..] else {
        panic!("{:?}", desk.dropped())
    };
    assert!(points.contains(" metric points for the backend: ") && spans.starts_with(&loss));
    assert_eq!(server.received().span_ids(), sent.span_ids());
    // The backend has repeated the token, and the Collector has logged that.
    assert!(spans.contains("Bearer ${env:OTEL_TOKEN}"), "{spans}");
    assert!(!desk.keeps("job", wrong) && !said.contains(wrong));
}

#[test]
fn a_dead_backend_is_reported_and_the_folder_is_whole() {
    let desk = desk(&format!("endpoint = '{}'", unserved()));
    let said = said(&exited(
        3,
        &mut desk.shell(&format!("{PYTHON_JOB}; exit 3")),
    ));
    holds_the_python_job(&desk.data());
    let dropped = desk.dropped();
    assert_eq!(dropped.len(), 3, "{said}");
    assert!(
        dropped[2].starts_with("dropped 3 spans for the backend: "),
        "{said}"
    );
    for loss in dropped {
        assert!(
            loss.contains("connection refused") && said.contains(&loss),
            "{said}"
        );
    }
}

#[test]
fn a_full_disk_is_reported() {
    let desk = desk("export = false");
    fs::create_dir_all(desk.path("job/otel")).unwrap();
    symlink("/dev/full", desk.path("job/otel/traces.jsonl")).unwrap();
    let said = said(&exited(0, &mut desk.shell("example-engine serve")));
    let dropped = desk.dropped().concat();
    assert!(dropped.contains("No space left"), "{said}");
}

#[test]
fn a_line_that_an_earlier_run_left_unfinished_spoils_no_other() {
    let desk = desk("export = false");
    fs::create_dir_all(desk.path("job/otel")).unwrap();
    fs::write(desk.path("job/otel/traces.jsonl"), "{\"resourceSp").unwrap();
    succeeds_quietly(&mut desk.shell(&post("next", WITH_TOKEN)));
    let text = desk.read("job/otel/traces.jsonl");
    let (_, next) = text.split_once('\n').unwrap();
    assert!(next.parse::<Value>().unwrap()["resourceSpans"].is_array());
}

#[test]
fn the_example_config_runs_and_what_comes_last_is_flushed() {
    let desk = desk("");
    fs::copy(example("job.toml"), desk.path("job.toml")).unwrap();
    // The job ends well within the 200 ms for which the Collector holds a batch back.
    let job = format!("{}; kill -KILL $$", post("last", WITH_TOKEN));
    exited(137, &mut desk.shell(&job));
    let spans = Otlp::in_folder(&desk.path("target/job")).spans;
    assert_eq!(spans[0].data["name"], "last");
    assert_eq!(
        attribute(&spans[0].resource, "service.name"),
        "example-engine"
    );
}

/// A command that posts one span with curl, and prints the status.
fn post(name: &str, options: &str) -> String {
    let span = json!({ "name": name, "traceId": "1".repeat(32), "spanId": "2".repeat(16) });
    let batch = json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [span] }] }] });
    format!(
        "curl -so /dev/null -w '%{{http_code}} ' -H 'Content-Type: application/json' {options} \
         -d '{batch}' $OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
    )
}

#[test]
fn every_dropped_span_is_counted_however_many_batches_fail() {
    let server = Server::start();
    let desk = desk(&format!("endpoint = '{}'", server.url()));
    // The Collector would log only the first ten of them.
    let job = format!(
        "for _ in $(seq 15); do {}; sleep 0.25; done",
        post("one", WITH_TOKEN)
    );
    exited(0, desk.shell(&job).env("OTEL_TOKEN", "another-token"));
    assert!(
        desk.dropped()[0].starts_with("dropped 15 spans "),
        "{:?}",
        desk.dropped()
    );
}

#[test]
fn what_validate_refuses_stops_the_run_with_nothing_written() {
    let desk = desk("export = false\ncollector.binary = './older'");
    // A Collector that lacks one of the components.
    desk.script(
        "older",
        "sed -i s/batch/absent/ $3; exec otelcol-contrib $*",
    );
    let said = said(&exited(2, &mut desk.shell("touch ran")));
    assert!(
        said.contains("in `validate`") && said.contains("absent"),
        "{said}"
    );
    assert!(!desk.path("job").exists() && !desk.path("ran").exists());
}

#[test]
fn two_jobs_on_two_nodes_have_series_of_their_own_however_short_they_are() {
    let server = Server::start();
    let (url, port) = (server.url(), server.port);
    for (node, job) in [("node1", "7"), ("node2", "8")] {
        let desk = desk(&format!(
            "endpoint = '{url}'
            [scrape]
            interval_s = 1
            node_exporter = {port}
            services = [{{ name = 'vllm', port = {port} }}]"
        ));
        let slurm = [("SLURMD_NODENAME", node), ("SLURM_JOB_ID", job)];
        succeeds_quietly(desk.shell("true").envs(slurm));
    }
    let metrics = server.received().metrics;
    let keys = [
        "service.name",
        "service.instance.id",
        "server.address",
        "server.port",
    ];
    let series = metrics
        .iter()
        .map(|it| keys.map(|key| attribute(&it.resource, key)).join(" "));
    let expected = [
        format!("node-exporter node1:{port} node1 {port}"),
        format!("node-exporter node2:{port} node2 {port}"),
        format!("vllm node1:{port}/slurm-7 node1 {port}"),
        format!("vllm node2:{port}/slurm-8 node2 {port}"),
    ];
    assert_eq!(series.collect::<BTreeSet<_>>(), expected.into());
}

#[test]
fn a_path_keeps_its_query_and_a_target_that_never_answers_is_reported() {
    let server = Server::start();
    let (port, closed) = (server.port, closed_port());
    let path = "/a%20b?1=x%26y&a%3A%3Ab=2025-01-01&m%5B%5D=%24%7Benv%3AHOME%7D&m%5B%5D=c+d";
    let desk = desk(&format!(
        "export = false
        scrape.interval_s = 1
        scrape.services = [
            {{ name = 'up', port = {port}, path = '{path}' }},
            {{ name = 'down', port = {closed} }},
        ]"
    ));
    let said = said(&exited(0, &mut desk.shell("true")));
    assert_eq!(server.scrapes()[0], path);
    let [loss] = &desk.dropped()[..] else {
        panic!("{said}")
    };
    let target = format!("127.0.0.1:{closed}/metrics: no scrape succeeded");
    assert!(loss.contains(&target) && said.contains(loss), "{said}");
}

#[test]
fn the_stock_python_sdk_delivers_over_http_and_grpc_with_the_jobs_token() {
    for env in ["", OVER_GRPC] {
        for listen in ["127.0.0.1", "0.0.0.0"] {
            let desk = desk(&format!(
                "export = false\ncollector.listen = '{listen}'\n[env]\n{env}"
            ));
            succeeds_quietly(&mut desk.shell(PYTHON_JOB));
            let data = desk.data();
            holds_the_python_job(&data);
            assert_eq!(attribute(&data.logs[0].resource, "service.name"), "engine");
        }
    }
}

#[test]
fn the_stock_python_sdk_delivers_with_no_config_and_no_collector() {
    let desk = desk("");
    fs::remove_file(desk.path("bin/otelcol-contrib")).unwrap();
    let mut command = desk.command(built("telemetry"));
    let said = succeeds_quietly(command.args(["run", "--"]).args(PYTHON_JOB.split(' ')));
    let (_, folder) = said.trim_end().rsplit_once("data is in ").unwrap();
    holds_the_python_job(&Otlp::in_folder(folder.as_ref()));
}

#[test]
fn only_the_jobs_token_is_taken() {
    let desk = desk("export = false\nenv.GRPC = 'http://{grpc}'");
    let over_grpc = |headers: &str| {
        format!(
            "env -u OTEL_EXPORTER_OTLP_TRACES_ENDPOINT -u OTEL_EXPORTER_OTLP_TRACES_PROTOCOL \
             OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_ENDPOINT=$GRPC \
             OTEL_EXPORTER_OTLP_HEADERS={headers} {PYTHON_JOB}"
        )
    };
    let job = [
        post("bare", ""),
        post("wrong", "-H 'Authorization: Bearer wrong'"),
        post("right", WITH_TOKEN),
        over_grpc(""),
        over_grpc("authorization=Bearer%20wrong"),
        "echo $TELEMETRY_JOB_TOKEN >token; pgrep -af $PWD >arguments".to_owned(),
    ];
    // A token of the user's may look like a number to the Collector's parser.
    for own in [None, Some("0012345678901234")] {
        let mut command = desk.shell(&job.join("\n"));
        let output = exited(0, command.envs(own.map(|it| ("TELEMETRY_JOB_TOKEN", it))));
        assert_eq!(output.stdout, b"401 401 200 ");
        assert!(said(&output).contains("UNAUTHENTICATED"), "{output:?}");
        let data = desk.data();
        let names: Vec<_> = data.spans.iter().map(|span| &span.data["name"]).collect();
        assert_eq!(names, ["right"]);
        assert!(data.metrics.is_empty() && data.logs.is_empty());
        assert!(
            desk.dropped()[0].starts_with("2 batch(es) of spans, metrics or logs were refused")
        );
        // Each of the two Python jobs sends at least its spans, its metrics and its logs.
        let dropped = desk.dropped();
        let (calls, loss) = dropped[1].split_once(' ').unwrap();
        assert!(calls.parse::<u32>().unwrap() >= 6, "{dropped:?}");
        assert_eq!(
            loss,
            "gRPC call(s) were refused by the collector: UNAUTHENTICATED"
        );

        let (token, arguments) = (desk.read("token"), desk.read("arguments"));
        let token = token.trim();
        assert!(own.map_or(token.len() >= 32, |own| own == token));
        assert!(arguments.contains("otelcol-contrib --config") && !arguments.contains(token));
        assert!(!desk.keeps("job", token) && !said(&output).contains(token));
        fs::remove_dir_all(desk.path("job")).unwrap();
    }
}

#[test]
fn two_jobs_share_a_node_and_a_folder() {
    let desk = desk("export = false");
    let job = |own, other| {
        format!("touch {own}; until [ -e {other} ]; do sleep 0.05; done; example-engine serve")
    };
    let mut first = desk.shell(&job("a", "b")).spawn().unwrap();
    succeeds_quietly(&mut desk.shell(&job("b", "a")));
    assert!(first.wait().unwrap().success());
    let spans = desk.data().spans;
    let counts = ["job/run.json", "job/run.1.json"].map(|name| {
        let record: Value = desk.read(name).parse().unwrap();
        assert_eq!(
            (&record["exit_code"], &record["dropped"]),
            (&json!(0), &json!([]))
        );
        spans
            .iter()
            .filter(|it| record["run_id"] == attribute(&it.resource, "job.run_id"))
            .count()
    });
    assert!(counts[0] > 0 && counts[1] > 0 && counts[0] + counts[1] == spans.len());
}

/// Slurm sends SIGTERM to the collector and to the tasks at one moment.
#[test]
fn what_comes_after_the_collector_was_stopped_reaches_the_folder() {
    let server = Server::start();
    let desk = desk(&format!("endpoint = '{}'", server.url()));
    let stop = "keeper=$(pgrep -P $PPID -f ' [k]eep '); collector=$(pgrep -P $keeper)
        kill $collector; while [ -e /proc/$collector ]; do sleep 0.05; done";
    let job = [
        &post("before", WITH_TOKEN),
        stop,
        &post("after", WITH_TOKEN),
    ];
    exited(0, &mut desk.shell(&job.join("\n")));
    assert_eq!(
        (desk.data().spans.len(), server.received().spans.len()),
        (2, 1)
    );
    assert!(desk.dropped()[0].starts_with("1 batch(es) reached the folder but not the backend"));
}

#[test]
fn the_example_with_no_delays_loses_no_span_and_an_overflow_is_recorded() {
    let desk = desk("export = false\ncollector.built_in = true");
    let job =
        "TELEMETRY_SPAN_GROUPS=all example-engine serve --requests 4000 --ttft-ms 0 --tpot-ms 0";
    succeeds_quietly(&mut desk.shell(job));
    let said = said(&exited(
        0,
        desk.shell(job).env("OTEL_BSP_MAX_QUEUE_SIZE", "8"),
    ));
    let counts = said
        .lines()
        .filter_map(|line| line.strip_prefix("warning: tracing dropped "));
    let lost: u64 = counts
        .map(|rest| rest.split(' ').next().unwrap().parse::<u64>().unwrap())
        .sum();
    assert!(
        desk.dropped()[0].starts_with(&format!("{lost} span(s) were dropped")),
        "{said}"
    );
}

#[test]
fn span_metrics_count_every_span_of_a_short_job() {
    let desk = desk("export = false\nspan_metrics = true");
    succeeds_quietly(&mut desk.shell(PYTHON_JOB));
    let data = desk.data();
    holds_the_python_job(&data);
    let calls = data.metric("traces.span.metrics.calls");
    let [point] = list(&calls.data["sum"]["dataPoints"]).collect::<Vec<_>>()[..] else {
        panic!("{}", calls.data)
    };
    assert_eq!(attribute(point, "span.name"), "step");
    assert_eq!(point["asInt"], "3");
    assert_ne!(attribute(&calls.resource, "job.run_id"), "");
    let durations = &data.metric("traces.span.metrics.duration").data["histogram"];
    assert_eq!(durations["dataPoints"][0]["count"], "3");
}

#[test]
fn one_trace_joins_the_jobs_processes() {
    for (one_trace, is_one) in [("", false), ("one_trace = true", true)] {
        let desk = desk(&format!("export = false\n{one_trace}"));
        succeeds_quietly(&mut desk.shell("example-engine serve; example-engine serve"));
        let spans = desk.data().spans;
        let traces: BTreeSet<_> = spans.iter().map(|it| it.data["traceId"].as_str()).collect();
        assert_eq!(traces.len() == 1, is_one, "{traces:?}");
    }
}

#[test]
fn a_python_job_joins_the_one_trace_with_the_documented_line() {
    let line = r#"context.attach(propagate.extract({"traceparent": os.environ["TRACEPARENT"]}))"#;
    assert!(include_str!("../../../../docs/operators/jobs.md").contains(line));
    let desk = desk("export = false\none_trace = true");
    let imports = "import os\nfrom opentelemetry import context, propagate";
    fs::write(
        desk.path("joined.py"),
        format!("{imports}\n{line}\nimport job"),
    )
    .unwrap();
    let job = "echo $TRACEPARENT >parent; opentelemetry-instrument python -B joined.py";
    succeeds_quietly(&mut desk.shell(job));
    let data = desk.data();
    holds_the_python_job(&data);
    for span in data.spans {
        assert_eq!(span.data["traceId"], desk.read("parent")[3..35]);
    }
}

#[test]
fn the_documented_command_leaves_traces_and_request_rows() {
    let command = "telemetry run -- example-engine serve";
    assert!(include_str!("../../../../docs/operators/jobs.md").contains(command));
    let desk = Desk::with(&[]);
    let said = succeeds_quietly(desk.command("sh").args(["-c", command]));
    let (_, folder) = said.trim_end().rsplit_once("data is in ").unwrap();
    assert!(!Otlp::in_folder(folder.as_ref()).spans.is_empty());
    assert!(said.contains("request rows: 8 rows"), "{said}");
}
