//! The example's three processes, through a real collector and into `telemetry goodput`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use serde_json::Value;
use telemetry_tests::programs::{built, installed, root, scrubbed};

const PATIENCE: Duration = Duration::from_secs(30);

/// Rotel, which passes what it receives on to a backend in this process.
struct Collector {
    process: Child,
    address: SocketAddr,
    /// What the backend was sent, as OTLP JSON.
    requests: Receiver<Value>,
}

impl Collector {
    fn start(home: &std::path::Path) -> Self {
        let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
        let (backend, (sender, requests)) = (listen(), mpsc::channel());
        let [address, grpc] = [listen(), listen()].map(|free| free.local_addr().unwrap());
        let arguments = format!(
            "start --otlp-http-endpoint {address} --otlp-grpc-endpoint {grpc} \
             --otlp-exporter-endpoint http://{} --otlp-exporter-protocol http",
            backend.local_addr().unwrap()
        );
        thread::spawn(move || {
            for stream in backend.incoming().map(Result::unwrap) {
                let sender = sender.clone();
                thread::spawn(move || while answer(&stream, &sender).is_some() {});
            }
        });
        let mut rotel = scrubbed(installed("rotel-agent"), home);
        let process = rotel.args(arguments.split(' ')).spawn().unwrap();
        let (collector, began) = (
            Self {
                process,
                address,
                requests,
            },
            Instant::now(),
        );
        while TcpStream::connect(address).is_err() {
            assert!(began.elapsed() < PATIENCE, "Rotel did not start");
            sleep(Duration::from_millis(20));
        }
        collector
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// `None` once the connection is closed.
fn answer(mut stream: &TcpStream, requests: &Sender<Value>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))?;
    let (mut gzipped, mut body) = (vec![0; length.parse().unwrap()], Vec::new());
    reader.read_exact(&mut gzipped).ok()?;
    GzDecoder::new(&*gzipped).read_to_end(&mut body).unwrap();
    let request = match head[0].contains("/v1/traces") {
        true => serde_json::to_value(ExportTraceServiceRequest::decode(&*body).unwrap()),
        false => serde_json::to_value(ExportMetricsServiceRequest::decode(&*body).unwrap()),
    };
    requests.send(request.unwrap()).ok()?;
    let head =
        "HTTP/1.1 200 OK\r\ncontent-type: application/x-protobuf\r\ncontent-length: 0\r\n\r\n";
    stream.write_all(head.as_bytes()).ok()
}

fn list<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

/// Each span or metric, with the resource attributes of its process.
fn items<'a>(
    requests: &'a [Value],
    keys: [&str; 3],
) -> Vec<(BTreeMap<&'a str, &'a str>, &'a Value)> {
    let pair = |attribute: &'a Value| {
        let value = attribute["value"].as_object()?.values().next()?;
        attribute["key"].as_str().zip(value.as_str())
    };
    let mut items = Vec::new();
    for process in requests.iter().flat_map(|request| list(request, keys[0])) {
        let resource: BTreeMap<_, _> = list(&process["resource"], "attributes")
            .filter_map(pair)
            .collect();
        let own = list(process, keys[1]).flat_map(|scope| list(scope, keys[2]));
        items.extend(own.map(|item| (resource.clone(), item)));
    }
    items
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !stderr.contains("warning: tracing"),
        "{stderr}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// How often each span is the child of each other, for two requests of four tokens.
const TREE: &str = "\
0 engine.await_ready < 0 engine.startup: 1
0 engine.await_tokens < 0 engine.request: 4
0 engine.launch < 0 engine.startup: 2
0 engine.request < 0 engine.serve: 2
0 engine.serve < nothing: 1
0 engine.startup < 0 engine.serve: 1
0 engine.stop < 0 engine.serve: 1
1 worker.await_job < 1 worker.run: 3
1 worker.generate < 0 engine.request: 2
1 worker.load_weights < 1 worker.startup: 1
1 worker.run < 0 engine.launch: 1
1 worker.startup < 1 worker.run: 1
1 worker.step < 1 worker.generate: 2
1 worker.step < 1 worker.warm_up: 5
1 worker.warm_up < 1 worker.startup: 1
2 worker.await_job < 2 worker.run: 3
2 worker.generate < 0 engine.request: 2
2 worker.load_weights < 2 worker.startup: 1
2 worker.run < 0 engine.launch: 1
2 worker.startup < 2 worker.run: 1
2 worker.step < 2 worker.generate: 6
2 worker.step < 2 worker.warm_up: 5
2 worker.warm_up < 2 worker.startup: 1
";

fn arrives_as_one_trace(variables: &[(&str, &str)]) {
    const SPANS: [&str; 3] = ["resourceSpans", "scopeSpans", "spans"];
    const METRICS: [&str; 3] = ["resourceMetrics", "scopeMetrics", "metrics"];
    let home = tempfile::tempdir().unwrap();
    let collector = Collector::start(home.path());
    succeed(
        scrubbed(built("example-engine"), home.path())
            .args(["serve", "--requests", "2", "--tokens", "4"])
            .env(
                "OTEL_EXPORTER_OTLP_ENDPOINT",
                format!("http://{}", collector.address),
            )
            .env("OTEL_SERVICE_NAME", "support-bot")
            .env("OTEL_RESOURCE_ATTRIBUTES", "job.run_id=run-17,team=search")
            .envs(variables.iter().copied()),
    );
    let mut requests = Vec::new();
    // The 48 spans of `TREE`. Each process has the library's metric, and four are the engine's.
    while items(&requests, SPANS).len() < 48 || items(&requests, METRICS).len() < 7 {
        requests.push(collector.requests.recv_timeout(PATIENCE).unwrap());
    }

    let spans = items(&requests, SPANS);
    let (mut names, mut tree) = (HashMap::new(), BTreeMap::new());
    for (resource, span) in &spans {
        let name = format!(
            "{} {}",
            resource["job.rank"],
            span["name"].as_str().unwrap()
        );
        names.insert(&span["spanId"], name);
    }
    for (_, span) in &spans {
        assert_eq!(span["traceId"], spans[0].1["traceId"]);
        let parent = names
            .get(&span["parentSpanId"])
            .map_or("nothing", String::as_str);
        *tree.entry((&names[&span["spanId"]], parent)).or_insert(0) += 1;
    }
    let tree = tree
        .iter()
        .map(|((name, parent), count)| format!("{name} < {parent}: {count}\n"));
    assert_eq!(tree.collect::<String>(), TREE);

    let keys = [
        "job.rank",
        "job.stage",
        "job.world_size",
        "job.run_id",
        "service.name",
        "team",
    ];
    let all = spans.into_iter().chain(items(&requests, METRICS));
    let processes: BTreeSet<_> = all
        .map(|(resource, _)| keys.map(|key| resource[key]).join(" "))
        .collect();
    let expected =
        ["0 main", "1 prefill", "2 decode"].map(|own| format!("{own} 3 run-17 support-bot search"));
    assert_eq!(processes, expected.into());

    let file = home.path().join("collected.jsonl");
    fs::write(
        &file,
        requests
            .iter()
            .map(|request| format!("{request}\n"))
            .collect::<String>(),
    )
    .unwrap();
    let goodput = succeed(
        scrubbed(built("telemetry"), home.path())
            .args(["goodput", "--format", "json"])
            .arg(file),
    );
    let goodput: Value = serde_json::from_str(&goodput).unwrap();
    let schema = fs::read(root().join("schemas/goodput.schema.json")).unwrap();
    jsonschema::validate(&serde_json::from_slice(&schema).unwrap(), &goodput).unwrap();
    // The launcher computes nothing. The workers sleep 20 ms twice, and 5 ms six times.
    let productive = |rank: usize| {
        goodput["ranks"][rank]["buckets"]["productive"]
            .as_f64()
            .unwrap()
    };
    assert!(
        productive(0) == 0.0 && productive(1) >= 0.039 && productive(2) >= 0.029,
        "{goodput:#}"
    );
}

#[test]
fn three_processes_arrive_as_one_trace_over_protobuf() {
    arrives_as_one_trace(&[]);
}

#[test]
fn three_processes_arrive_as_one_trace_over_gzipped_json() {
    arrives_as_one_trace(&[
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip"),
    ]);
}

#[test]
fn one_command_runs_the_example_and_prints_its_goodput() {
    let printed = succeed(Command::new(built("xtask")).arg("goodput"));
    for line in ["rank 0: ", "rank 1: ", "rank 2: ", "worker.step ×56"] {
        assert!(printed.contains(line), "{printed}");
    }
}
