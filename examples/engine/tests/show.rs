//! Runs `example-engine telemetry show` as a user would.

// For the `json!` of a whole config.
#![recursion_limit = "256"]

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};

const BUNDLED: &str = include_str!("../engine.toml");

/// Runs in a new folder that holds `file` as `my.toml`.
fn run(file: impl AsRef<[u8]>, args: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my.toml"), file).unwrap();
    let mut engine = Command::new(env!("CARGO_BIN_EXE_example-engine"));
    engine.current_dir(&folder).args(args).output().unwrap()
}

fn show(file: impl AsRef<[u8]>) -> Output {
    run(file, &["telemetry", "show", "--config", "my.toml"])
}

fn show_bundled() -> Output {
    run("", &["telemetry", "show"])
}

#[track_caller]
fn config_and_meta(output: &Output) -> [Value; 2] {
    assert!(output.status.success(), "{output:?}");
    assert!(output.stderr.is_empty(), "{output:?}");
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    let values: Vec<Value> = lines.map(|line| line.parse().unwrap()).collect();
    values.try_into().expect("two lines")
}

#[track_caller]
fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert!(output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_bundled_config_is_captured() {
    let [config, meta] = config_and_meta(&show_bundled());
    let expected = json!({
        "attention_backend": "flashinfer",
        "cuda_graph_sizes": [1, 2, 4, 8, 16],
        "download_dir": true,
        "enforce_eager": false,
        "kv_cache.block_size": 16,
        "kv_cache.dtype": "fp8",
        "kv_cache.gpu_memory_utilization": 0.92,
        "kv_cache.offload": "cpu",
        "kv_cache.offload.cpu.bytes": "17179869184..137438953472",
        "kv_cache.prefix_caching": true,
        "lora": true,
        "lora.adapters": 2,
        "lora.adapters[].pinned": [true, false],
        "lora.adapters[].rank": [16, 64],
        "lora.max_per_batch": null,
        "model.architecture": "llama",
        "model.chat_template": true,
        "model.dtype": "bfloat16",
        "model.max_model_len": "32768..131072",
        "model.quantization": "int4_awq",
        "model.quantization.int4_awq.group_size": 128,
        "model.tokenizer": false,
        "model.trust_remote_code": false,
        "pipeline_parallel": 1,
        "scheduler.chunked_prefill": true,
        "scheduler.max_batched_tokens": 8192,
        "scheduler.max_num_seqs": 128,
        "scheduler.policy": "fair-share",
        "scheduler.tenant_weights": [1, 3],
        "server.allowed_origins": "1..10",
        "server.api_key": true,
        "server.local_only": false,
        "server.request_timeout_s": 120,
        "server.tls": true,
        "server.tool_parsers": ["hermes", "custom"],
        "speculative": "draft_model",
        "speculative.draft_model.num_tokens": 5,
        "tensor_parallel": 4,
        "worker_env": 2,
        "world_size": 4,
    });
    assert_eq!(config, expected);
    assert_eq!(meta["args_class"], "EngineConfig");
    assert_eq!(meta["capture_succeeded"], true);
    assert_eq!(meta["excluded_keys"], json!([]));
}

#[test]
fn names_paths_and_secrets_change_nothing() {
    let renamed = BUNDLED.replace("acme", "other").replace("Acme", "Other");
    assert_ne!(renamed, BUNDLED);
    assert_eq!(show(renamed), show_bundled());
}

#[test]
fn config_goes_before_or_after_the_command() {
    let file = "tensor_parallel = 8";
    let before = run(file, &["--config", "my.toml", "telemetry", "show"]);
    assert_eq!(config_and_meta(&before)[0]["tensor_parallel"], 8);
    assert_eq!(before, show(file));
}

#[test]
fn an_empty_file_gives_the_defaults() {
    let [config, _] = config_and_meta(&show(""));
    assert_eq!(config["tensor_parallel"], 1);
    assert_eq!(config["download_dir"], false);
    assert_eq!(config["lora"], false);
    assert_eq!(config["server.local_only"], true);
}

#[test]
fn an_unlisted_backend_is_excluded_by_key() {
    let [config, meta] = config_and_meta(&show("attention_backend = 'in-house'"));
    assert_eq!(config.get("attention_backend"), None);
    assert_eq!(meta["excluded_keys"], json!(["attention_backend"]));
}

#[test]
fn a_bom_and_crlf_read_the_same() {
    let crlf = BUNDLED.replace('\n', "\r\n");
    for file in [
        format!("\u{feff}{BUNDLED}"),
        format!("\u{feff}{crlf}"),
        crlf,
    ] {
        assert_eq!(show(file), show_bundled());
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_line() {
    let cases = [
        ("seed = 1\n\ntensor_parallel = \n", "line 3"),
        ("seed = 1\ntensor_parallel = 'four'\n", "line 2"),
        ("\u{feff}seed = 1\r\ntensor_parallel = -1\r\n", "line 2"),
        ("[model]\n\n\ndtpye = 'auto'\n", "line 4"),
        ("[server]\nlisten = 'nowhere'\n", "line 2"),
    ];
    for (file, line) in cases {
        let message = refusal(show(file));
        assert!(message.contains("my.toml"), "{message}");
        assert!(message.contains(line), "{message}");
    }
}

#[test]
fn an_unreadable_file_is_refused_with_its_name_and_the_cause() {
    let missing = refusal(run("", &["telemetry", "show", "--config", "absent.toml"]));
    assert!(missing.contains("cannot read absent.toml"), "{missing}");
    let utf16 = refusal(show(b"\xff\xfes\0e\0e\0d\0"));
    assert!(utf16.contains("my.toml"), "{utf16}");
    assert!(utf16.contains("UTF-8"), "{utf16}");
}
