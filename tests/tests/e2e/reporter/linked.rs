//! A host that links NVML and both crypto providers.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use telemetry_tests::programs::{built, root};
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::Listed;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;

/// Builds `linked-host` with a feature of this package. aws-lc-rs itself is compiled only once.
fn build(feature: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--workspace",
        "--bin",
        "linked-host",
        "--features",
    ]);
    cargo
        .arg(format!("telemetry-tests/{feature}"))
        .current_dir(root());
    // Build scripts watch what cargo sets for this test, and would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    assert!(cargo.status().unwrap().success());
    built("linked-host")
}

/// The start report, checked against the host's own manifest.
fn start_report(host: Host, server: Server) -> Value {
    let host = host.to(&server).env(MODE, "on");
    assert_eq!(host.run_until("", &server, 1).stderr, "");
    host.run("generate");
    let listed = Listed::by(host.home().join("telemetry/manifest.json"));
    listed.reports(server.finish().bodies()).remove(0)
}

#[test]
fn with_both_providers_https_works_and_the_host_installs_its_own() {
    let authority = Authority::default();
    for feature in ["aws-lc-rs", "linked"] {
        let host = Host::new(build(feature)).with_file("root.pem", &authority.pem());
        let report = start_report(host, Server::https(authority.certify("127.0.0.1")));
        assert_eq!(report["kind"], "start");
    }
}

/// A host whose driver is the stand-in, with these answers.
fn with_driver(answers: &[(&str, &str)]) -> Host {
    let host = Host::new(build("linked"))
        .envs(answers)
        .env("LD_LIBRARY_PATH", ".");
    super::compile("nvml.c", &host.place("libnvidia-ml.so.1"));
    host
}

fn gpu(host: Host) -> Value {
    let mut system = start_report(host, Server::accepting())["system"].take();
    system
        .as_object_mut()
        .unwrap()
        .retain(|key, _| key.starts_with("gpu"));
    system
}

const SANE: [(&str, &str); 4] = [
    ("COUNT", "8"),
    ("FAMILY", "9"),
    ("BYTES", "85520809984"),
    ("CUDA", "12040"),
];

#[test]
fn gpu_facts_are_coarse() {
    let expected = json!({
        "gpu": true, "gpu.count": "8..16", "gpu.family": "hopper", "gpu.memory_gib": "60..100",
        "gpu.cuda_major": 12, "gpu.cuda_minor": 4,
    });
    assert_eq!(gpu(with_driver(&SANE).env("APP", "gpu")), expected);
}

#[test]
fn only_the_gpus_that_the_process_may_use_count() {
    const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
    for (name, value, count) in [
        ("DENIED", "6", json!("2..4")),
        ("DENIED", "8", Value::Null),
        (VISIBLE, "3", json!("<2")),
        (VISIBLE, "0, 1,9,2,3", json!("2..4")),
        (VISIBLE, "GPU-5-ab,GPU-6-abcd", json!("2..4")),
        (VISIBLE, "MIG-1234", json!("<2")),
        (VISIBLE, "", Value::Null),
        (VISIBLE, "-1", Value::Null),
    ] {
        let found = gpu(with_driver(&SANE).env("APP", "gpu").env(name, value));
        assert_eq!(found["gpu"], !count.is_null(), "{name}={value}");
        assert_eq!(found["gpu.count"], count, "{name}={value}");
    }
}

#[test]
fn a_drivers_garbage_is_unknown() {
    let most = "4294967295";
    let expected = json!({
        "gpu": true, "gpu.count": ">=16", "gpu.family": "other", "gpu.memory_gib": null,
        "gpu.cuda_major": null, "gpu.cuda_minor": null,
    });
    let garbage = [
        ("COUNT", most),
        ("FAMILY", "777"),
        ("BYTES", "0"),
        ("CUDA", most),
    ];
    for answers in [&garbage[..], &garbage[..1]] {
        assert_eq!(gpu(with_driver(answers).env("APP", "gpu")), expected);
    }
}

#[test]
fn without_a_working_driver_there_is_no_gpu() {
    let unloadable = with_driver(&SANE).with_file("libnvidia-ml.so.1", "no library");
    let broken = [("COUNT", "0"), ("INIT", "9"), ("INIT", "-5")];
    let broken = broken.map(|(name, value)| with_driver(&SANE).env(name, value));
    for host in broken.into_iter().chain([unloadable]) {
        assert_eq!(gpu(host.env("APP", "gpu")), json!({"gpu": false}));
    }
    // Without the stand-in, the answer is the machine's own.
    let has_gpu = fs::exists("/dev/nvidiactl").unwrap();
    let found = gpu(Host::new(build("linked")).env("APP", "gpu"));
    assert!(has_gpu || found == json!({"gpu": false}), "{found}");
}

#[test]
fn the_nvml_feature_alone_changes_no_report_and_no_manifest() {
    assert_eq!(gpu(with_driver(&SANE)), json!({}));

    let [with, without] = [with_driver(&SANE), Host::new(built("review-host"))].map(|host| {
        let host = host.envs(&[("APP", "frozen"), ("HOST", "frozen")]);
        host.run("generate");
        fs::read_to_string(host.home().join("telemetry/manifest.json")).unwrap()
    });
    assert_eq!(with, without);
}
