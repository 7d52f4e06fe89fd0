//! A host's xtask, for the tests of the review.
//!
//! `HOST` picks the declaration and `HOST_FOLDER` the folder, so that the arguments are left to
//! `review::main`. With `HOST_ASSERTS`, it calls `review::assert_current` instead.

use std::env;
use std::process::ExitCode;

use telemetry_core::{App, Telemetry, review};
use telemetry_tests::everything::Everything;
use telemetry_tests::frozen;
use telemetry_tests::hosts::{faulty, kinds, releases, review_despite_faults, written};

fn main() -> ExitCode {
    match env::var("HOST").unwrap().as_str() {
        "frozen" => review_despite_faults(&frozen::APP),
        "https" => run(&App::<bool>::new("acme", "1.0.0").endpoint("https://usage.example.com")),
        "everything" => review_despite_faults(&App::<Everything>::new("acme-engine", "1.0.0")),
        "kinds" => acme::<kinds::Kinds>("1.0.0"),
        "first" => acme::<releases::first::Config>("1.0.0"),
        "refactored" => acme::<releases::refactored::Config>("2.3.4-rc.1"),
        "reworded" => acme::<releases::reworded::Config>("1.0.0"),
        "widened" => acme::<releases::widened::Config>("1.0.0"),
        "collision" => acme::<faulty::Parent>("1.0.0"),
        "summary_in_sequence" => acme::<faulty::SummaryInSequence>("1.0.0"),
        "summary_twice" => acme::<faulty::SummaryTwice>("1.0.0"),
        "by_hand" => acme::<written::by_hand::Config>("1.0.0"),
        "by_macro" => acme::<written::by_macro::Config>("1.0.0"),
        "awkward_docs" => acme::<written::AwkwardDocs>("1.0.0"),
        other => panic!("no host is named {other}"),
    }
}

fn acme<C: Telemetry>(version: &'static str) -> ExitCode {
    run(&App::<C>::new("acme-engine", version))
}

fn run<C: Telemetry, E: Telemetry>(app: &App<C, E>) -> ExitCode {
    let app = &app.reviewed(&[""]);
    let folder = env::var("HOST_FOLDER").unwrap_or_else(|_| "telemetry".to_owned());
    if env::var_os("HOST_ASSERTS").is_none() {
        return review::main(app, folder.as_str());
    }
    review::assert_current(app, folder.as_str());
    ExitCode::SUCCESS
}
