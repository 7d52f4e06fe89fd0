//! `telemetry devices` against a stand-in for the driver's library, with no program on `PATH`.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use telemetry_tests::oracle::Schema;
use telemetry_tests::programs::{built, installed, root, scrubbed};

fn sample(gpus: &str) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut compile = Command::new(installed("cc"));
    compile
        .args(["-shared", "-fPIC", "-o"])
        .arg(home.path().join("libnvidia-ml.so.1"));
    assert!(
        compile
            .arg(root().join("tests/tests/e2e/devices/nvml.c"))
            .status()
            .unwrap()
            .success()
    );
    let mut devices = scrubbed(built("telemetry"), home.path());
    devices
        .envs([("PATH", home.path()), ("LD_LIBRARY_PATH", home.path())])
        .env("GPUS", gpus);
    devices
        .args(["devices", "--out", "/dev/stdout", "--count", "1"])
        .output()
        .unwrap()
}

#[test]
fn nvml_gives_the_frozen_sample() {
    let output = sample("3");
    assert!(output.status.success(), "{output:?}");
    let unstamped = |text: &str| -> Vec<Value> {
        let mut samples: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
        for sample in &mut samples {
            Schema::of("device-sample").assert_valid(sample);
            assert!(sample["ts"].take().as_f64().unwrap() > 1.7e9);
        }
        samples
    };
    let frozen = fs::read_to_string(root().join("tests/frozen/v1/devices.jsonl")).unwrap();
    assert_eq!(
        unstamped(str::from_utf8(&output.stdout).unwrap()),
        unstamped(&frozen)
    );
}

#[test]
fn without_a_gpu_each_source_says_why() {
    let output = sample("0");
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "error: no NVIDIA GPU was found; run this on a machine with one, and with its driver\n  \
         dcgm: `dcgmi` is not on PATH\n  \
         nvml: it shows no GPU\n  \
         nvidia-smi: `nvidia-smi` is not on PATH\n"
    );
}
