//! `review::assert_current`, for a host that has a test instead of an xtask.

use crate::project::{Outcome, Project};

const PANICKED: i32 = 101;

fn assert_current(project: &Project, host: &str, variables: &[(&str, &str)]) -> Outcome {
    let mut command = project.command(host);
    Outcome::of(
        command
            .env("HOST_ASSERTS", "1")
            .envs(variables.iter().copied()),
    )
}

#[test]
fn current_files_pass() {
    assert_current(&Project::generated("first"), "first", &[]).exits(0);
}

#[test]
fn stale_or_missing_files_panic_with_the_keys_and_the_remedy() {
    assert_current(&Project::generated("first"), "widened", &[])
        .exits(PANICKED)
        .says(&["warmup_steps", "TELEMETRY_UPDATE=1"]);
    assert_current(&Project::empty(), "first", &[])
        .exits(PANICKED)
        .says(&["manifest.json", "TELEMETRY_UPDATE=1"]);
}

#[test]
fn telemetry_update_writes_what_generate_writes() {
    let expected = Project::generated("widened").files();
    for project in [Project::empty(), Project::generated("first")] {
        assert_current(
            &project,
            "widened",
            &[("TELEMETRY_UPDATE", "1"), ("CI", "false")],
        )
        .exits(0);
        assert_eq!(project.files(), expected);
    }
}

#[test]
fn nothing_is_rewritten_under_ci_or_when_the_variable_says_no() {
    let project = Project::generated("first");
    let before = project.files();
    let cases: [&[_]; 4] = [
        &[("TELEMETRY_UPDATE", "1"), ("CI", "true")],
        &[("TELEMETRY_UPDATE", "1"), ("GITHUB_ACTIONS", "true")],
        &[("TELEMETRY_UPDATE", "0")],
        &[("TELEMETRY_UPDATE", "")],
    ];
    for variables in cases {
        assert_current(&project, "widened", variables).exits(PANICKED);
        assert_eq!(project.files(), before, "{variables:?}");
    }
}

#[test]
fn telemetry_update_does_not_excuse_a_collision() {
    assert_current(&Project::empty(), "collision", &[("TELEMETRY_UPDATE", "1")])
        .exits(PANICKED)
        .says(&["`limit`"]);
}
