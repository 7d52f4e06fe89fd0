//! The collector's config, read back by another YAML parser.

use serde_json::{Value, json};

use crate::site::{BASE, Site, run};

/// The value that the `resource` processor sets.
pub(crate) fn stamp<'a>(config: &'a Value, key: &str) -> &'a Value {
    let actions = config["processors"]["resource"]["attributes"].as_array();
    let action = actions.unwrap().iter().find(|action| action["key"] == key);
    action.map_or(&Value::Null, |action| &action["value"])
}

#[test]
fn the_whole_config_is_as_the_collector_documents_it() {
    let site = Site::new("attributes.'job.run_id' = 'r1'");
    let mut config = site.rendered(&[
        ("SLURMD_NODENAME", "n1"),
        ("SLURM_JOB_ID", "77"),
        ("SLURM_CLUSTER_NAME", "east"),
    ]);
    config["extensions"]["health_check"]["path"].take();
    config["receivers"]["otlp"]["protocols"]["http"]["endpoint"].take();
    let folder = config["exporters"]["otlphttp/folder"]["endpoint"].take();
    let [grpc, http, health, _] = site.ports.map(|port| format!("127.0.0.1:{port}"));
    assert!(
        folder
            .as_str()
            .unwrap()
            .starts_with(&format!("http://{http}/"))
    );
    let set = |action, key, value| json!({ "action": action, "key": key, "value": value });
    let auth = json!({ "authenticator": "bearertokenauth" });
    let pipeline = json!({
        "receivers": ["otlp"],
        "processors": ["resource", "batch"],
        "exporters": ["otlphttp/folder", "otlphttp"],
    });
    let own = format!("{}/own/v1/metrics", folder.as_str().unwrap());
    let own = json!({ "otlp": { "protocol": "http/protobuf", "endpoint": own } });
    let expected = json!({
        "extensions": {
            "health_check": { "endpoint": health, "path": null },
            "bearertokenauth": { "token": "${env:TELEMETRY_JOB_TOKEN}" },
        },
        "receivers": { "otlp": { "protocols": {
            "grpc": { "endpoint": grpc, "auth": auth, "max_recv_msg_size_mib": 64 },
            "http": { "endpoint": null, "auth": auth, "max_request_body_size": 64 << 20 },
        } } },
        "processors": {
            "batch": {},
            "resource": { "attributes": [
                set("upsert", "job.run_id", "r1"),
                set("upsert", "slurm.cluster.name", "east"),
                set("upsert", "slurm.job.id", "77"),
                set("upsert", "user.name", "ada"),
                set("insert", "service.name", "engine"),
            ] },
        },
        "exporters": {
            "otlphttp/folder": { "endpoint": null, "compression": "none", "retry_on_failure": { "enabled": false } },
            "otlphttp": {
                "endpoint": "http://127.0.0.1:9",
                "headers": { "Authorization": "Bearer ${env:OTEL_TOKEN}" },
            },
        },
        "service": {
            "extensions": ["health_check", "bearertokenauth"],
            "pipelines": { "logs": pipeline, "traces": pipeline, "metrics": pipeline },
            "telemetry": {
                "logs": { "disable_stacktrace": true, "sampling": { "enabled": false } },
                "metrics": { "level": "detailed", "readers": [{ "periodic": { "exporter": own } }] },
            },
        },
    });
    assert_eq!(config, expected);
    assert_eq!(site.events(), "validated");
    assert!(!site.path("job").exists());
}

#[test]
fn what_is_off_is_left_out() {
    let site = Site::new("token_env = ''");
    let config = site.rendered(&[]);
    assert_eq!(
        config["exporters"]["otlphttp"],
        json!({ "endpoint": "http://127.0.0.1:9" })
    );
    assert!(!config.to_string().contains("slurm"));

    site.configure(&BASE.replace("endpoint", "export = false #"));
    let config = site.rendered(&[("OTEL_TOKEN", "")]);
    assert!(config["exporters"]["otlphttp"].is_null());
}

#[test]
fn span_metrics_that_a_collector_of_the_users_own_never_sees_get_a_warning() {
    for (word, is_warned) in [("{http}", true), ("{config}", false)] {
        let site = Site::new(&format!(
            "span_metrics = true\ncollector.command = ['true', '{word}']"
        ));
        let said = run(&mut site.command(&["--dry-run"], "true"))
            .exited(0)
            .stderr;
        assert_eq!(
            said.contains("`span_metrics` has no effect"),
            is_warned,
            "{said}"
        );
    }
}

#[test]
fn users_values_stay_text() {
    let pieces = [
        "$",
        "${env:HOME}",
        "$$",
        "}",
        "\"",
        "'",
        "\\",
        "\n",
        "\r",
        "\t",
        ": ",
        " #",
        "- ",
        "é",
        "\u{85}",
        "\u{2028}",
        "\u{feff}",
        "\0",
        "😀",
        "*a",
        "!!int",
        "null",
        "1",
        " ",
    ];
    let mut random = fastrand::Rng::with_seed(9);
    let mut text = || {
        (0..random.usize(..6))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect()
    };
    let values: Vec<String> = (0..300).map(|_| text()).collect();
    let table = values
        .iter()
        .enumerate()
        .map(|(n, value)| (format!("k{n}{value}"), value));
    let table: std::collections::BTreeMap<_, _> = table.collect();
    let site = Site::new(&format!(
        "[attributes]\n{}",
        toml::to_string(&table).unwrap()
    ));
    let config = site.rendered(&[]);
    for (key, value) in table {
        assert_eq!(
            *stamp(&config, &key.replace('$', "$$")),
            value.replace('$', "$$")
        );
    }
}

#[test]
fn an_odd_folder_stays_a_path() {
    let site = Site::new("");
    run(&mut site.command(&["--job-dir", "a: ${b}"], "true")).exited(0);
    assert!(site.read("collector.args").starts_with("--config file:/"));
}
