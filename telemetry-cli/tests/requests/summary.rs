//! `telemetry requests summary` on rows whose figures are known.

use serde_json::{Value, json};
use telemetry_ops::requests::Format;

use crate::folder::{Answer, FORMATS, Folder, lines, meta, requests, row};

/// Three tokens, half a second apart.
fn served(trace_id: &str, second: u32, ttft: f64) -> Value {
    row(json!({
        "trace_id": trace_id, "arrival_ts": 1_700_000_000 + second,
        "tokens_out": 3, "ttft_s": ttft, "tpot_s": 0.5, "total_s": ttft + 1.0,
    }))
}

fn rejected(trace_id: &str, second: u32) -> Value {
    row(json!({
        "trace_id": trace_id, "arrival_ts": 1_700_000_000 + second, "total_s": 0,
        "terminal_state": "rejected_429", "tokens_out": 0, "ttft_s": null, "tpot_s": null,
    }))
}

fn joined(engine: &[Value], client: &str, options: &[&str]) -> Answer {
    let (folder, other) = (Folder::of(Format::JsonLines, engine), Folder::new());
    let client = other.write("client.jsonl", client);
    let options = [&["--client", client.to_str().unwrap()], options].concat();
    requests("summary", folder.path(), &options)
}

const JSON: &[&str] = &["--format", "json"];

#[test]
fn the_figures_are_exact() {
    // 101 rows with a TTFT of 0 to 100 s, out of order, and one that ends the window at 200 s.
    let mut rows: Vec<Value> = (0..101)
        .map(|n| served("t", 0, f64::from(n * 7 % 101)))
        .collect();
    rows.push(rejected("r", 200));
    for format in FORMATS {
        let answer = requests("summary", Folder::of(format, &rows).path(), JSON);
        assert_eq!(answer.code, 0);
        let summary = answer.json();
        assert_eq!(summary["outcomes"]["ok"], 101);
        assert_eq!(summary["outcomes"]["rejected_429"], 1);
        assert_eq!(summary["outcomes"]["aborted"], 0);
        let rates = json!({
            "window_s": 200.0, "requests_per_s": 0.51, "ok_per_s": 0.505,
            "prompt_tokens_per_s": 5.05, "tokens_out_per_s": 1.515,
        });
        assert_eq!(summary["throughput"], rates);
        let ttft = json!({
            "count": 101, "mean": 50.0, "min": 0.0, "max": 100.0,
            "p50": 50.0, "p90": 90.0, "p95": 95.0, "p99": 99.0,
        });
        assert_eq!(summary["latency"]["ttft_s"], ttft);
        assert_eq!(summary["latency"]["tpot_s"]["p99"], 0.5);
        assert_eq!(summary["latency"]["total_s"]["min"], 1.0);
    }
}

#[test]
fn the_text_has_it_all() {
    let engine = [served("a", 0, 1.0), served("b", 1, 2.0), rejected("c", 2)];
    let client = [
        json!({"trace_id": "a", "ttft_s": 1.25, "total_s": 2.5}),
        json!({"trace_id": "x\u{1b}"}),
    ];
    let wanted = r#"3 rows in 1 file, 0 dropped by the engine, 0 breaches

Requests
  outcome       requests  share
  ok                   2  66.7%
  rejected_429         1  33.3%

  when ok  count      mean       p50       p90       p99       max
  TTFT         2    1.50 s    1.50 s    1.90 s    1.99 s    2.00 s
  TPOT         2  500.0 ms  500.0 ms  500.0 ms  500.0 ms  500.0 ms
  total        2    2.50 s    2.50 s    2.90 s    2.99 s    3.00 s

  Each second, over 4.00 s: 0.750 requests, 0.500 of them ok, with 5 prompt tokens and 1.50 output tokens.

Client rows
  matched       1
  client only   1  "x\u{1b}"
  engine only   2   "b", "c"
  repeated ids  0

  client minus engine  count      mean       p50       p90       p99       max
  TTFT                     1  250.0 ms  250.0 ms  250.0 ms  250.0 ms  250.0 ms
  total                    1  500.0 ms  500.0 ms  500.0 ms  500.0 ms  500.0 ms
"#;
    assert_eq!(joined(&engine, &lines(&client), &[]).stdout, wanted);
}

#[test]
fn a_row_that_breaks_a_rule_is_left_out_and_said_to_be() {
    let rows = [served("a", 0, 1.0), row(json!({"total_s": 1500}))];
    let answer = requests("summary", Folder::of(Format::Sqlite, &rows).path(), JSON);
    assert_eq!(answer.code, 1);
    assert_eq!(answer.json()["latency"]["total_s"]["max"], 2.0);
    assert!(
        answer.json()["notes"][0]
            .as_str()
            .unwrap()
            .ends_with("left out for one: 1")
    );
}

#[test]
fn each_run_is_summarised_on_its_own_and_a_config_can_be_picked() {
    for format in FORMATS {
        let folder = Folder::new();
        // The last two are workers that began together, and served in turns.
        for (stem, run, config, second, ttft) in [
            ("a", "r1", "c1", 0, 1.0),
            ("b", "ABSENT", "c1", 20, 2.0),
            ("1700000050-1", "ABSENT", "c1", 60, 3.0),
            ("1700000050-2", "ABSENT", "c2", 70, 5.0),
        ] {
            let mut row = served("t", second, ttft);
            row["config_id"] = json!(config);
            folder.add(format, stem, &[row], Some(meta(1, json!({"run_id": run}))));
        }
        for (options, rows, window, note) in [
            (&[][..], 2, 16.0, "--config-id: c1, c2"),
            (
                &["--run-id", "none"],
                2,
                16.0,
                "2 more: --run-id none.1, --run-id r1",
            ),
            (&["--run-id", "none.1"], 1, 3.0, "run `none.1` alone"),
            (&["--run-id", " r1"], 1, 2.0, "run `r1` alone"),
            (&["--config-id", "c2"], 1, 6.0, "run `none` alone"),
        ] {
            let answer = requests("summary", folder.path(), &[options, JSON].concat());
            let summary = answer.json();
            assert_eq!((answer.code, &summary["rows"]), (0, &json!(rows)));
            assert_eq!(summary["throughput"]["window_s"], window);
            assert!(summary["notes"].to_string().contains(note), "{summary}");
        }
        for flag in ["--run-id", "--config-id"] {
            let answer = requests("summary", folder.path(), &[flag, "x"]);
            assert!(answer.code == 2 && answer.stderr.contains("the files hold"));
        }
    }
}

#[test]
fn nothing_gives_no_figures() {
    assert_eq!(requests("summary", Folder::new().path(), &[]).code, 2);
    for rows in [vec![], vec![rejected("a", 0)]] {
        let summary = requests("summary", Folder::of(Format::JsonLines, &rows).path(), JSON).json();
        assert!(summary["throughput"].is_null() && summary["latency"]["total_s"].is_null());
    }
}

#[test]
fn a_repeated_id_pairs_each_row_once_from_the_last_back() {
    let engine = [
        served("retried", 5, 1.0),
        rejected("retried", 0),
        served("twice", 2, 4.0),
        served("twice", 1, 2.0),
        served("lost", 0, 8.0),
    ];
    let client = [
        json!({"trace_id": "retried", "ttft_s": 1.5}),
        json!({"trace_id": "twice", "ttft_s": 2.5}),
        json!({"trace_id": "twice", "ttft_s": 4.5}),
        json!({"trace_id": "lost", "status": "crash", "ttft_s": 30}),
        json!({"trace_id": "lost", "status": "ok", "ttft_s": 8.5}),
    ];
    let client = &joined(&engine, &lines(&client), JSON).json()["client"];
    assert_eq!(
        (&client["matched"], &client["repeated_ids"]),
        (&json!(4), &json!(3))
    );
    assert_eq!(client["engine_only"], json!(["retried"]));
    assert_eq!(client["client_only"], json!(["lost"]));
    let gap = &client["gap"]["ttft_s"];
    assert_eq!(
        [&gap["count"], &gap["min"], &gap["max"]],
        [&json!(4), &json!(0.5), &json!(0.5)]
    );
}

#[test]
fn the_rows_of_the_contracts_own_client_are_understood() {
    let client = lines(&[
        json!({"id": "7", "status": "ok", "scheduled_s": 0.0, "lag_s": 0.125, "ttft_s": 1.25,
               "e2e_s": 2.5, "n_tokens": 3, "tpot_s": 0.625, "http_status": 200, "detail": ""}),
        json!({"id": 8, "status": "truncated", "lag_s": 9, "ttft_s": null, "e2e_s": 60}),
    ]);
    let client = format!("\u{feff}{}", client.replace('\n', "\r\n\r\n"));
    for (prefix, options) in [
        ("bg-", &[][..]),
        ("", &[]),
        ("x/", &["--trace-prefix", "x/"]),
    ] {
        let engine = ["7", "8"].map(|id| served(&format!("{prefix}{id}"), 0, 1.0));
        let client = &joined(&engine, &client, &[options, JSON].concat()).json()["client"];
        assert_eq!(client["matched"], 2, "{prefix}");
        assert_eq!(client["gap"]["total_s"]["max"], 0.5);
        assert_eq!(client["gap"]["tpot_s"]["max"], 0.125);
        assert_eq!(client["lag_s"]["max"], 0.125);
    }
    assert!(
        joined(&[served("x/7", 0, 1.0)], &client, &[])
            .stdout
            .contains("--trace-prefix")
    );
}

#[test]
fn a_clients_nan_is_not_measured_and_its_other_status_is_noted() {
    let engine = [served("a", 0, 1.0), served("b", 0, 1.0), rejected("c", 0)];
    let client = r#"{"trace_id": "a", "ttft_s": NaN, "total_s": 2.5, "score": -Infinity}
        {"trace_id": "b", "status": "success", "ttft_s": 1.5, "total_s": 9}
        {"trace_id": "c", "status": "error"}"#;
    let summary = joined(&engine, client, JSON).json();
    let gap = &summary["client"]["gap"];
    assert!(gap["ttft_s"].is_null());
    assert_eq!(gap["total_s"]["max"], 0.5);
    let note = "pairs left out of the gap only because the client's `status` is not `ok`: 1";
    assert_eq!(summary["notes"], json!([note]));
}

#[test]
fn a_bad_client_file_is_named_with_its_line() {
    for (client, wanted) in [
        ("", "holds no rows"),
        ("id,ttft_s\n1,2\n", ":1: the line is no JSON object"),
        (
            "\n{\"ttft_s\": 1}\n",
            ":2: the row has neither `trace_id` nor `id`",
        ),
        (
            "{\"id\": 1, \"ttft_s\": \"1\"}\n",
            ":1: invalid type: string",
        ),
    ] {
        let answer = joined(&[served("a", 0, 1.0)], client, &[]);
        assert_eq!(answer.code, 2);
        assert!(answer.stderr.contains(wanted), "{}", answer.stderr);
    }
}
