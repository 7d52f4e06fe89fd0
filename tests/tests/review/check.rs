//! `review::main`: its commands, exit codes and messages.

use std::fs;

use crate::project::{FIELDS, MANIFEST, Outcome, Project};

#[test]
fn what_was_generated_passes() {
    let project = Project::generated("first");
    project.run("first", &["check"]).exits(0);
    assert_eq!(fs::read_dir(project.path("telemetry")).unwrap().count(), 2);
}

#[test]
fn a_change_fails_with_its_keys_and_the_command_until_that_is_run() {
    let project = Project::generated("first");
    let before = project.files();
    let failed = project.run("widened", &["check"]).exits(1);
    let failed = failed.says(&[
        "manifest.json",
        "warmup_steps",
        "eager",
        "backend",
        "generate",
    ]);
    assert!(
        !failed.output.contains("tensor_parallel"),
        "{}",
        failed.output
    );
    assert_eq!(project.files(), before, "a check writes nothing");

    project.run("widened", &["generate"]).exits(0);
    project.run("widened", &["check"]).exits(0);
}

#[test]
fn a_new_description_makes_the_files_stale() {
    let project = Project::generated("first");
    project
        .run("reworded", &["check"])
        .exits(1)
        .says(&["FIELDS.md", "eager"]);
}

#[test]
fn a_missing_file_fails() {
    Project::empty()
        .run("first", &["check"])
        .exits(1)
        .says(&["manifest.json", "FIELDS.md"]);
    for (file, name) in [(MANIFEST, "manifest.json"), (FIELDS, "FIELDS.md")] {
        let project = Project::generated("first");
        fs::remove_file(project.path(file)).unwrap();
        project
            .run("first", &["check"])
            .exits(1)
            .says(&[name, "generate"]);
    }
}

#[test]
fn an_edited_file_fails() {
    for (file, name) in [(MANIFEST, "manifest.json"), (FIELDS, "FIELDS.md")] {
        let project = Project::generated("first");
        project.write(file, project.read(file).replace("triton", "cutlass"));
        project
            .run("first", &["check"])
            .exits(1)
            .says(&[name, "generate"]);
    }
}

#[test]
fn a_manifest_that_is_no_json_fails_and_can_be_regenerated() {
    let project = Project::generated("first");
    project.write(MANIFEST, "<<<<<<< HEAD\n");
    project
        .run("first", &["check"])
        .exits(1)
        .says(&["manifest.json", "generate"]);
    project.run("first", &["generate"]).exits(0);
    project.run("first", &["check"]).exits(0);
}

#[test]
fn a_left_over_file_fails_and_is_not_deleted() {
    let project = Project::generated("first");
    project.write("telemetry/notes.md", "mine");
    project
        .run("first", &["check"])
        .exits(1)
        .says(&["notes.md"]);
    project.run("first", &["generate"]);
    assert_eq!(project.read("telemetry/notes.md"), "mine");
}

#[test]
fn crlf_and_a_bom_pass() {
    for start in ["", "\u{feff}"] {
        let project = Project::generated("first");
        for file in [MANIFEST, FIELDS] {
            project.write(
                file,
                start.to_owned() + &project.read(file).replace('\n', "\r\n"),
            );
        }
        project.run("first", &["check"]).exits(0);
    }
}

#[test]
fn a_faulty_declaration_fails_and_writes_nothing() {
    let cases: [(_, &[_]); 3] = [
        ("collision", &["`limit`", "Parent", "Child"]),
        ("summary_in_sequence", &["adapters[].rank", "sequence"]),
        ("summary_twice", &["width", "draft.rank", "target.rank"]),
    ];
    for (host, parts) in cases {
        let project = Project::empty();
        project.run(host, &["check"]).exits(1).says(parts);
        project.run(host, &["generate"]).exits(1).says(parts);
        assert!(!project.path(MANIFEST).exists());
    }
}

#[test]
fn bad_usage_exits_with_2_and_names_the_commands() {
    for args in [&[][..], &["chekc"], &["check", "now"]] {
        Project::empty()
            .run("first", args)
            .exits(2)
            .says(&["generate", "check"]);
    }
}

#[test]
fn a_file_that_cannot_be_read_or_written_exits_with_2() {
    let project = Project::empty();
    fs::create_dir_all(project.path(MANIFEST)).unwrap();
    for command in ["check", "generate"] {
        project
            .run("first", &[command])
            .exits(2)
            .says(&["manifest.json"]);
    }
}

#[test]
fn a_relative_folder_starts_at_the_package_and_an_absolute_one_does_not() {
    let (package, elsewhere) = (Project::empty(), Project::empty());
    let mut command = elsewhere.command("first");
    command
        .arg("generate")
        .env("CARGO_MANIFEST_DIR", package.path(""));

    Outcome::of(command.env("HOST_FOLDER", "docs/usage")).exits(0);
    assert!(package.path("docs/usage/manifest.json").exists());
    assert!(!elsewhere.path("docs").exists());

    Outcome::of(command.env("HOST_FOLDER", elsewhere.path("usage"))).exits(0);
    assert!(elsewhere.path("usage/manifest.json").exists());
}
