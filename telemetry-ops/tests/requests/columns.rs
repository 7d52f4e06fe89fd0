//! A host's own columns, and their generated list.

use std::panic::catch_unwind;
use std::time::Duration;

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_ops::requests::{Format, Outcome, RequestLog, review};

use crate::written::{FORMATS, Folder, read};

#[derive(Telemetry)]
struct HostColumns {
    #[expect(dead_code, reason = "it must not reach a row")]
    prompt: String,
    /// The kernel | that ran.
    #[telemetry(allow = ["007", "flüssig"])]
    backend: String,
    #[telemetry(allow = ["flüssig"], rename = "an \"odd\" näme")]
    odd: Vec<String>,
    #[telemetry]
    share: f32,
    #[telemetry]
    seed: u64,
    #[telemetry]
    draft: Option<Draft>,
}

#[derive(Telemetry)]
struct Draft {
    #[telemetry]
    total_s: Duration,
}

#[test]
fn only_declared_values_reach_a_row() {
    let own = |backend: &str, share, draft| HostColumns {
        prompt: "CANARY".to_owned(),
        backend: backend.to_owned(),
        odd: vec!["flüssig".to_owned()],
        share,
        seed: u64::MAX,
        draft,
    };
    let total_s = Duration::from_millis(250);
    let first = own("007", 0.9, Some(Draft { total_s }));
    for format in FORMATS {
        let folder = Folder::new();
        let log = folder
            .log(format)
            .columns::<HostColumns>()
            .config(&first)
            .start()
            .unwrap();
        let path = log.path().unwrap().to_owned();
        log.begin("set").columns(&first);
        log.begin("excluded")
            .columns(&own("CANARY", f32::NAN, None));
        log.begin("unset").finish(Outcome::Ok);
        drop(log);

        let rows = read(&path).0;
        let names = [
            "backend",
            "share",
            "seed",
            "draft.total_s",
            "draft",
            "an \"odd\" näme",
        ];
        let values = |row: usize| json!(names.map(|name| rows[row].get(name).unwrap()));
        let (yes, no, list) = match format {
            Format::Sqlite => (json!(1), json!(0), json!("[\"flüssig\"]")),
            _ => (json!(true), json!(false), json!(["flüssig"])),
        };
        let seed = u64::MAX.to_string();
        assert_eq!(values(0), json!(["007", 0.9, seed, 0.25, yes, list]));
        assert_eq!(values(1), json!([null, null, seed, null, no, list]));
        assert_eq!(values(2), json!([null, null, null, null, null, null]));
        assert_eq!(
            rows[2]["config_id"],
            telemetry_core::capture(&first).config_digest()
        );
        for bytes in folder.files().values() {
            assert!(!String::from_utf8_lossy(bytes).contains("CANARY"));
        }
    }
}

#[derive(Telemetry)]
struct Shadowing {
    #[telemetry]
    total_s: f64,
    #[telemetry(rename = "Trace_ID")]
    id: u8,
    #[telemetry]
    rank: u8,
    #[telemetry(rename = "RANK")]
    other_rank: u8,
}

#[test]
fn a_taken_name_is_refused_even_while_rows_are_off() {
    let folder = Folder::new();
    let start = |builder: telemetry_ops::requests::Builder| {
        builder
            .columns::<Shadowing>()
            .start()
            .unwrap_err()
            .to_string()
    };
    let review = catch_unwind(|| review::assert_current::<Shadowing>(Folder::new().path()));
    let review = *review.unwrap_err().downcast::<String>().unwrap();
    let off = RequestLog::builder().folder("");
    for message in [start(folder.log(Format::JsonLines)), start(off), review] {
        assert!(message.contains("`total_s` is taken by the request-trace contract"));
        assert!(message.contains("`Trace_ID` is taken by the request-trace contract"));
        assert!(message.contains("`rank` is taken by another field"));
    }
    assert!(folder.files().is_empty());
}

#[test]
fn the_list_of_columns_goes_stale_with_the_type() {
    let folder = Folder::new();
    assert_eq!(
        review::folder_of::<HostColumns>(folder.path())
            .generate()
            .print(),
        0
    );
    let list = String::from_utf8(folder.files()["COLUMNS.md"].clone()).unwrap();
    assert!(
        list.contains("| `backend` | enum (allow) | `007`, `flüssig` | The kernel \\| that ran. |")
    );
    assert!(
        list.contains("| `otel_trace_id` |"),
        "the log may be traced"
    );
    assert!(list.contains("| `ttft_s` | seconds |") && !list.contains("`prompt`"));
    assert_eq!(
        review::folder_of::<HostColumns>(folder.path())
            .check("x")
            .print(),
        0
    );
    let other = review::folder_of::<telemetry_ops::requests::NoColumns>(folder.path());
    assert_eq!(other.check("x").print(), 1);
}
