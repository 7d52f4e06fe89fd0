//! The samples of version 1, which must keep opening, and whose columns must still be written.

use std::path::Path;

use serde_json::{Value, json};
use telemetry_ops::requests::Outcome;

use crate::folder::{FORMATS, Folder, read, requests};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/frozen/v1/requests");

#[test]
fn the_samples_pass_and_give_their_figures() {
    let answer = requests("summary", Path::new(SAMPLES), &["--format", "json"]);
    let summary = answer.json();
    assert_eq!((answer.code, &summary["notes"]), (0, &json!([])));
    assert_eq!(
        [
            &summary["files"],
            &summary["rows"],
            &summary["outcomes"]["ok"]
        ],
        [2, 6, 6]
    );
    assert_eq!(summary["latency"]["total_s"]["max"], 0.060507449);
}

#[test]
fn todays_files_have_the_samples_columns() {
    let keys = |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned());
    for format in FORMATS {
        let folder = Folder::new();
        let log = folder.log(format).start().unwrap();
        let path = log.path().unwrap().to_owned();
        log.begin("t").finish(Outcome::Ok);
        drop(log);
        let sample = Path::new(SAMPLES)
            .join("sample")
            .with_extension(path.extension().unwrap());
        let ((rows, meta), (mut sample_rows, sample_meta)) = (read(&path), read(&sample));
        sample_rows[0]
            .as_object_mut()
            .unwrap()
            .retain(|name, _| name != "cold_start");
        assert_eq!(
            [keys(&rows[0]), keys(&meta)],
            [keys(&sample_rows[0]), keys(&sample_meta)]
        );
    }
}
