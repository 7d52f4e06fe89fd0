//! What a config and an environment come to. Nothing here opens an exporter.

use std::collections::BTreeMap;

use super::{Destination, Plan, Warnings};
use crate::otel::variables::Variables;
use crate::{Catalog, Group, SetupError, Span};

static STARTUP: Group = Group::new("startup", "");
static STEPS: Group = Group::new("step", "");
static LAYERS: Group = Group::new("layer", "");
static LOAD: Span = Span::umbrella("load", &STARTUP, "");
static STEP: Span = Span::umbrella("step", &STEPS, "");
static LAYER: Span = Span::umbrella("layer", &LAYERS, "");
static CATALOG: Catalog = Catalog::new("host")
    .spans(&[&LOAD, &STEP, &LAYER])
    .presets(&[("default", &[&STARTUP]), ("per_step", &[&STARTUP, &STEPS])]);

type Environment<'a> = &'a [(&'a str, &'a str)];

const ENDPOINT: (&str, &str) = ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://a.test:1");

fn resolve(toml: &str, environment: Environment) -> Result<Option<Plan>, SetupError> {
    warned(toml, environment, &mut Warnings::default())
}

fn warned(
    toml: &str,
    environment: Environment,
    warnings: &mut Warnings,
) -> Result<Option<Plan>, SetupError> {
    let lookup = |name: &str| {
        Some(
            environment
                .iter()
                .find(|(set, _)| *set == name)?
                .1
                .to_owned(),
        )
    };
    Plan::resolve(
        &CATALOG,
        &["vendor"],
        &toml::from_str(toml).unwrap(),
        Variables::read(lookup),
        warnings,
    )
}

fn plan(toml: &str, environment: Environment) -> Plan {
    resolve(toml, environment).unwrap().unwrap()
}

fn destinations(plan: &Plan) -> [String; 2] {
    [&plan.traces, &plan.metrics].map(|destination| match destination {
        None => "-".to_owned(),
        Some(Destination::Otlp(collector)) => collector.url.to_string(),
        Some(Destination::File(path)) => path.file_name().unwrap().display().to_string(),
        Some(Destination::Console) => "console".to_owned(),
        Some(Destination::Named(name)) => name.clone(),
    })
}

fn resource(plan: &Plan) -> BTreeMap<String, String> {
    let resource = plan.identity.resource();
    resource
        .iter()
        .map(|(key, value)| (key.to_string(), value.to_string()))
        .collect()
}

fn child(parent: Option<&Plan>, rank: Option<u32>, toml: &str, more: Environment) -> Option<Plan> {
    let handed = Plan::child_env(parent, "de,code", rank);
    let handed = handed
        .iter()
        .map(|(name, value)| (*name, value.to_str().unwrap()));
    resolve(
        toml,
        &handed.chain(more.iter().copied()).collect::<Vec<_>>(),
    )
    .unwrap()
}

#[test]
fn it_is_off_until_the_operator_turns_it_on() {
    let cases: [(&str, Environment); 8] = [
        ("", &[]),
        ("sampling_ratio = 0.5", &[("OTEL_SERVICE_NAME", "x")]),
        ("", &[(ENDPOINT.0, " ")]),
        (
            "enabled = false",
            &[ENDPOINT, ("OTEL_TRACES_SAMPLER", "xray")],
        ),
        (
            "enabled = true",
            &[ENDPOINT, ("OTEL_SDK_DISABLED", " TRUE ")],
        ),
        ("", &[ENDPOINT, ("OTEL_SDK_DISABLED", "1")]),
        ("exporter = 'None'", &[ENDPOINT]),
        ("enabled = true", &[("OTEL_TRACES_EXPORTER", "none")]),
    ];
    for (toml, environment) in cases {
        assert!(
            resolve(toml, environment).unwrap().is_none(),
            "{toml} {environment:?}"
        );
    }
}

#[test]
fn each_signal_finds_its_destination() {
    let both = ["http://a.test:1/v1/traces", "http://a.test:1/v1/metrics"];
    let of_traces = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://b.test/in");
    let cases: [(&str, Environment, [&str; 2]); 12] = [
        ("", &[ENDPOINT, ("OTEL_SDK_DISABLED", "False")], both),
        ("", &[(ENDPOINT.0, " HTTP://a.test:1/ ")], both),
        ("endpoint = 'http://a.test:1/v1/traces'", &[of_traces], both),
        (
            "endpoint = 'https://c.test/p?k=1'",
            &[ENDPOINT],
            [
                "https://c.test/p/v1/traces?k=1",
                "https://c.test/p/v1/metrics?k=1",
            ],
        ),
        ("", &[of_traces], ["http://b.test/in", "-"]),
        (
            "",
            &[of_traces, ("OTEL_TRACES_EXPORTER", "otlp")],
            ["http://b.test/in", "-"],
        ),
        (
            "",
            &[ENDPOINT, ("OTEL_METRICS_EXPORTER", "none")],
            [both[0], "-"],
        ),
        (
            "",
            &[ENDPOINT, ("OTEL_TRACES_EXPORTER", "none")],
            ["-", both[1]],
        ),
        ("", &[("OTEL_TRACES_EXPORTER", " Console")], ["console"; 2]),
        ("exporter = 'Vendor'", &[ENDPOINT], ["vendor"; 2]),
        (
            "file = 't{rank}.jsonl'",
            &[ENDPOINT, ("RANK", "3")],
            ["t3.jsonl"; 2],
        ),
        (
            "enabled = true",
            &[],
            [
                "http://localhost:4318/v1/traces",
                "http://localhost:4318/v1/metrics",
            ],
        ),
    ];
    for (toml, environment, expected) in cases {
        assert_eq!(
            destinations(&plan(toml, environment)),
            expected,
            "{toml} {environment:?}"
        );
    }
}

#[test]
fn a_wrong_key_is_named_even_while_tracing_is_off() {
    for (toml, key) in [
        ("sampling_ratio = 1.5", "sampling_ratio"),
        ("sampling_ratio = -0.1", "sampling_ratio"),
        ("sampling_ratio = nan", "sampling_ratio"),
        ("exporter = 'zipkin'", "exporter"),
        ("span_groups = ['step', 'stpe']", "span_groups"),
        ("endpoint = 'a.test:4318'", "endpoint"),
        ("endpoint = 'grpc://user:CANARY@a.test'", "endpoint"),
        ("endpoint = 'http://a.test:99999/?CANARY'", "endpoint"),
        ("file = ''", "file"),
        ("file = '~/t.jsonl'", "file"),
    ] {
        for enabled in [true, false] {
            let error = resolve(&format!("enabled = {enabled}\n{toml}"), &[])
                .err()
                .unwrap();
            assert_eq!(error.key(), key);
            assert!(error.to_string().contains(&format!("`{key}`")));
            assert!(!format!("{error} {error:?}").contains("CANARY"));
        }
    }
    assert_eq!(
        resolve("exporter = 'file'", &[]).err().unwrap().key(),
        "file"
    );
    assert_eq!(
        resolve("span_groups = 'x'", &[]).err().unwrap().to_string(),
        "cannot set up tracing: `span_groups`: \"x\" is unknown; use one of: layer, startup, step, \
         default, per_step, all, none"
    );
}

#[test]
fn a_standard_value_that_we_lack_is_a_warning_and_redirects_nothing() {
    let (traces, metrics) = ("http://a.test:1/v1/traces", "http://a.test:1/v1/metrics");
    for (name, value, expected) in [
        ("OTEL_METRICS_EXPORTER", "prometheus", [traces, "-"]),
        ("OTEL_TRACES_EXPORTER", "zipkin", ["-", metrics]),
        ("OTEL_TRACES_EXPORTER", "otlp,console", ["-", metrics]),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", ["-"; 2]),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "grpc", ["-", metrics]),
        (
            "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",
            "CANARY:4317",
            [traces, "-"],
        ),
        (ENDPOINT.0, "unix:///CANARY", ["-"; 2]),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "zstd", ["-"; 2]),
        ("OTEL_TRACES_SAMPLER", "xray", ["-", metrics]),
        ("OTEL_TRACES_SAMPLER_ARG", "50%", ["-", metrics]),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "10s", [traces, metrics]),
        ("OTEL_RESOURCE_ATTRIBUTES", "a=1,b", [traces, metrics]),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "0", [traces, metrics]),
        ("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1k", [traces, metrics]),
        ("OTEL_BSP_SCHEDULE_DELAY", "0", [traces, metrics]),
        ("OTEL_METRIC_EXPORT_INTERVAL", "1s", [traces, metrics]),
    ] {
        let environment = [
            (name, value),
            ENDPOINT,
            ("OTEL_TRACES_SAMPLER", "TraceIdRatio"),
        ];
        let mut warnings = Warnings::default();
        let plan = warned("", &environment, &mut warnings).unwrap();
        let found = plan.map_or(["-"; 2].map(String::from), |plan| destinations(&plan));
        assert_eq!(found, expected, "{name}={value}");
        let said = warnings.0.concat();
        assert!(said.starts_with(name) && !said.contains("CANARY"), "{said}");
        assert_eq!(
            ["Traces are off", "Metrics are off"].map(|off| said.contains(off)),
            expected.map(|one| one == "-")
        );
    }
    let prometheus = [("OTEL_METRICS_EXPORTER", "prometheus")];
    assert!(resolve("", &prometheus).unwrap().is_none());
    assert_eq!(
        destinations(&plan("enabled = true", &prometheus)),
        ["http://localhost:4318/v1/traces", "-"]
    );
}

#[test]
fn a_wrong_path_or_variable_of_our_own_is_named() {
    for wrong in [
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", "~/root.pem"),
        ("TELEMETRY_TRACING_FILE", "~/t.jsonl"),
        ("TELEMETRY_SPAN_GROUPS", "stpe"),
        ("TELEMETRY_TRACING", "on"),
        ("RANK", "first"),
    ] {
        let environment = [wrong, ENDPOINT, ("OTEL_METRICS_EXPORTER", "prometheus")];
        let error = resolve("", &environment).err().unwrap().to_string();
        assert!(error.contains(wrong.0), "{error}");
    }
}

#[test]
fn groups_come_from_presets_and_lists() {
    let groups = |toml, variable| {
        Vec::from_iter(plan(toml, &[ENDPOINT, ("TELEMETRY_SPAN_GROUPS", variable)]).groups)
    };
    assert_eq!(groups("", ""), ["startup"]);
    assert_eq!(groups("", "ALL"), ["layer", "startup", "step"]);
    assert_eq!(groups("", " step; Layer,"), ["layer", "step"]);
    assert_eq!(
        groups("span_groups = 'per_step'", "all"),
        ["startup", "step"]
    );
    assert_eq!(
        groups("span_groups = ['default', ' layer']", ""),
        ["layer", "startup"]
    );
    assert!(groups("span_groups = 'none'", "").is_empty());
}

#[test]
fn a_process_labels_itself() {
    let listed = (
        "OTEL_RESOURCE_ATTRIBUTES",
        "job.run_id = r%2C1, team=a=b,service.name=listed,",
    );
    let slurm = [
        ENDPOINT,
        listed,
        ("SLURM_PROCID", "2"),
        ("SLURM_STEP_NUM_TASKS", "8"),
    ];
    let mut labels = resource(&plan("stage = 'train'", &slurm));
    assert_eq!(labels.remove("service.instance.id").unwrap().len(), 32);
    let labels: Vec<_> = labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    assert_eq!(
        labels.join(" "),
        "job.rank=2 job.run_id=r,1 job.stage=train job.world_size=8 service.name=listed team=a=b"
    );
    let named = resource(&plan(
        "run_id = 'own'",
        &[ENDPOINT, listed, ("OTEL_SERVICE_NAME", "s")],
    ));
    assert_eq!(
        [
            &named["job.run_id"],
            &named["service.name"],
            &named["job.world_size"]
        ],
        ["own", "s", "1"]
    );
    assert!(!resource(&plan("", &[ENDPOINT, ("RANK", "1")])).contains_key("job.world_size"));
}

#[test]
fn a_batch_script_is_one_process_and_pmix_gives_a_rank() {
    let place = |variables: &[(&str, &str)]| {
        let labels = resource(&plan("", &[&[ENDPOINT], variables].concat()));
        ["job.rank", "job.world_size"].map(|key| labels.get(key).cloned().unwrap_or_default())
    };
    let (script, pmix) = (
        [("SLURM_PROCID", "0"), ("SLURM_NTASKS", "4")],
        ("PMIX_RANK", "3"),
    );
    assert_eq!(place(&script), ["0", ""]);
    assert_eq!(place(&[script[0], script[1], pmix]), ["3", ""]);
    let step = [("SLURM_PROCID", "3"), ("SLURM_STEP_NUM_TASKS", "4"), pmix];
    assert_eq!(place(&step), ["3", "4"]);
}

#[test]
fn what_a_launcher_hands_down_replaces_the_childs_config() {
    let environment = [
        ENDPOINT,
        ("OTEL_RESOURCE_ATTRIBUTES", "job.rank=0,team=a%2Cb"),
    ];
    let parent = plan(
        "world_size = 3\nspan_groups = 'layer'\nsampling_ratio = 0.25",
        &environment,
    );
    let own = "enabled = false\nrank = 9\nspan_groups = 'all'";
    let worker = child(Some(&parent), Some(2), own, &[("RANK", "5")]).unwrap();
    assert_eq!(destinations(&worker), destinations(&parent));
    assert_eq!(worker.groups, parent.groups);
    assert!(format!("{:?}", worker.sampler).contains("0.25"));
    let (mut expected, found) = (resource(&parent), resource(&worker));
    assert_ne!(
        expected["service.instance.id"],
        found["service.instance.id"]
    );
    for (key, value) in [
        ("job.rank", "2"),
        ("job.stage", "de,code"),
        ("service.instance.id", &found["service.instance.id"]),
    ] {
        expected.insert(key.to_owned(), value.to_owned());
    }
    assert_eq!(found, expected);

    let torchrun = [("RANK", "5"), ("WORLD_SIZE", "8")];
    let ranked = resource(&child(Some(&parent), None, "", &torchrun).unwrap());
    assert_eq!([&ranked["job.rank"], &ranked["job.world_size"]], ["5", "8"]);
    assert!(child(None, Some(1), "enabled = true", &[ENDPOINT]).is_none());
}

#[test]
fn a_child_exports_to_where_its_launcher_does() {
    let keys = [
        "",
        "exporter = 'console'",
        "exporter = 'otlp'",
        "endpoint = 'http://b.test'",
        "file = 'own'",
    ];
    let variables = [
        ENDPOINT,
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://c.test/in"),
        ("TELEMETRY_TRACING_FILE", "t.jsonl"),
        ("OTEL_TRACES_EXPORTER", "console"),
        ("OTEL_METRICS_EXPORTER", "otlp"),
    ];
    for toml in keys {
        for chosen in 1..1 << variables.len() {
            let set = (0..variables.len()).filter(|bit| chosen >> bit & 1 == 1);
            let environment = Vec::from_iter(set.map(|bit| variables[bit]));
            let parent = plan(toml, &environment);
            let worker = child(Some(&parent), Some(1), "", &[]).unwrap();
            assert_eq!(
                destinations(&worker),
                destinations(&parent),
                "{toml} {environment:?}"
            );
        }
    }
}

#[test]
fn a_child_in_another_folder_finds_the_same_files() {
    let paths = [
        ("TELEMETRY_TRACING_FILE", "t.jsonl"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", "root.pem"),
    ];
    let handed = BTreeMap::from_iter(Plan::child_env(Some(&plan("", &paths)), "decode", None));
    for (name, path) in paths {
        assert_eq!(handed[name], std::env::current_dir().unwrap().join(path));
    }
}

#[test]
fn the_first_format_of_what_is_handed_down_still_reads() {
    let frozen = r#"{"enabled":true,"exporter":"file","endpoint":"http://a.test","file":"/t.jsonl",
        "sampling_ratio":1.0,"span_groups":["step","of_another_program"],"service_name":"s",
        "run_id":"r","stage":"decode","rank":1,"world_size":2}"#;
    let plan = plan("", &[("TELEMETRY_TRACING", frozen)]);
    assert_eq!(destinations(&plan), ["t.jsonl"; 2]);
    assert_eq!(Vec::from_iter(plan.groups), ["step"]);
}
