//! The samples of version 1, which must keep opening.

use std::path::Path;

use crate::folder::requests;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/frozen/v1/requests");

#[test]
fn the_samples_pass_and_give_their_figures() {
    // The two files are of two runs, one after the other.
    for (run, longest) in [("none.1", 0.060507449), ("none", 0.056546508)] {
        let answer = requests(
            "summary",
            Path::new(SAMPLES),
            &["--run-id", run, "--format", "json"],
        );
        let summary = answer.json();
        assert_eq!(answer.code, 0);
        assert_eq!(
            [
                &summary["files"],
                &summary["rows"],
                &summary["outcomes"]["ok"]
            ],
            [1, 3, 3]
        );
        assert_eq!(summary["latency"]["total_s"]["max"], longest);
    }
}
