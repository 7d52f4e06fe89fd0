//! Nothing, the survey or full reports: what a user asks for, and how long a yes lasts.

use std::fs;

use serde_json::Value;
use telemetry_tests::install::stored;

use crate::home::*;

const SURVEY: &str = "SCRIPTED_HOST_TELEMETRY=survey";
const FULL: &str = "is on:";
const ONLY_SURVEY: &str = "is on for the survey only:";
const OFF: &str = "is off:";

#[track_caller]
fn assert_level(install: &Install, script: &str, expected: &str) {
    let status = install.run(&format!("{script} telemetry status")).stdout;
    assert!(
        status.starts_with(&format!("Usage reporting {expected}")),
        "{script}: {status}"
    );
}

#[test]
fn of_all_that_the_user_asks_for_the_lowest_level_wins() {
    for (script, has_file, expected) in [
        ("SCRIPTED_HOST_TELEMETRY=+Survey", false, ONLY_SURVEY),
        (
            "SCRIPTED_HOST_TELEMETRY=survey CHOICE=true CI=1",
            false,
            ONLY_SURVEY,
        ),
        (
            "SCRIPTED_HOST_TELEMETRY=survey RELEASE=opt-in",
            false,
            ONLY_SURVEY,
        ),
        ("SCRIPTED_HOST_TELEMETRY=survey DO_NOT_TRACK=1", false, OFF),
        ("SCRIPTED_HOST_TELEMETRY=survey CHOICE=false", false, OFF),
        ("SCRIPTED_HOST_TELEMETRY=survey RANK=1", false, OFF),
        ("SCRIPTED_HOST_TELEMETRY=survey DATA=clock", false, OFF),
        (
            "SCRIPTED_HOST_TELEMETRY=survey RELEASE=stateless",
            false,
            OFF,
        ),
        ("SCRIPTED_HOST_TELEMETRY=on CHOICE=true", true, ONLY_SURVEY),
        ("SCRIPTED_HOST_TELEMETRY=off", true, OFF),
        ("CI=1", true, OFF),
        ("RELEASE=survey", false, ONLY_SURVEY),
        ("RELEASE=survey DATA=clock", false, OFF),
        ("RELEASE=survey CI=1", false, OFF),
        ("RELEASE=survey+opt-in", false, OFF),
        ("RELEASE=survey CHOICE=true", false, FULL),
        ("RELEASE=survey SCRIPTED_HOST_TELEMETRY=on", false, FULL),
    ] {
        let install = Install::of("");
        if has_file {
            install.run("telemetry survey");
        }
        assert_level(&install, script, expected);
        install.run(script);
        assert_eq!(
            install.received().len(),
            if expected == FULL { 2 } else { 0 },
            "{script}"
        );
    }
}

#[test]
fn enable_undoes_only_disable_and_full_reports_take_a_word_of_their_own() {
    for (traits, first) in [("", "survey"), ("opt-in", "survey"), ("survey", "status")] {
        let install = Install::of(traits);
        for word in [first, "disable", "enable"] {
            install.run(&format!("telemetry {word}"));
        }
        assert!(
            install
                .run("telemetry enable")
                .stdout
                .contains("run `scripted-host telemetry full`")
        );
        assert_level(&install, "", ONLY_SURVEY);
        install.run("telemetry full");
        assert_level(&install, "", FULL);
    }
}

#[test]
fn a_yes_lasts_until_a_release_widens_or_the_user_says_no() {
    let install = Install::of("opt-in");
    let reason = |script: &str| {
        install
            .run(&format!("{script} status"))
            .said("status")
            .to_owned()
    };
    assert_eq!(reason(""), "NotOptedIn");
    assert!(!install.folder().exists());

    assert!(install.run("telemetry enable").stdout.contains("is on"));
    assert_eq!(
        (&*install.run("").stderr, install.received().len()),
        ("", 2)
    );
    assert_eq!(reason("RELEASE=opt-in+narrower"), "Default");
    assert_eq!(reason("RELEASE=opt-in+wider"), "OptInLapsed");
    assert_eq!(reason("RELEASE=opt-in+wider CHOICE=true"), "Default");
    let status = install.run("RELEASE=opt-in+wider telemetry status").stdout;
    assert!(
        status.contains("report `panics` is now") && status.contains("telemetry enable`"),
        "{status}"
    );

    install.run("RELEASE=opt-in+wider telemetry enable");
    assert_eq!(reason("RELEASE=opt-in+wider"), "Default");
    install.run("telemetry disable");
    fs::remove_dir_all(install.host.place(".config")).unwrap();
    assert_eq!(reason(""), "NotOptedIn");
}

#[test]
fn picking_the_survey_stops_full_reports_deletes_those_that_wait_and_reaches_children() {
    let install = Install::of("");
    install.server.answer(NO_ANSWER);
    let running = install.spawn("wait search=1 finish=ok status child-env");
    install.server.wait_for(1);
    install.spawn("telemetry survey").finish();
    let ended = running.finish();
    assert!(ended.said("status").starts_with("LoweredToSurvey"));
    assert!(
        ended
            .said("child-env")
            .ends_with(r#"ROLE", ""), ("SCRIPTED_HOST_TELEMETRY", "survey")]"#)
    );
    assert_eq!(
        (install.server.take().connections, install.waiting()),
        (1, 0)
    );
}

#[test]
fn by_default_the_notice_tells_of_the_survey_and_an_answer_needs_a_config() {
    let install = Install::of("survey");
    assert!(install.run("").stderr.contains("false on purpose"));
    assert_eq!(install.run("RELEASE=survey+wider").stderr, "");
    install.on_day(8).run("BARE=1 finish=error");
    assert_eq!(install.received().len(), 0);
    install.run("BARE=1 update");
    assert_eq!(install.received()[0]["kind"], "survey");
    let log = install.run("telemetry log");
    assert!(log.stdout.lines().count() == 1 && log.stderr.contains("false on purpose"));

    let notice = install.run("RELEASE=").stderr;
    assert!(
        notice.contains("reports are sent unasked") && notice.contains("_TELEMETRY=survey"),
        "{notice}"
    );
}

/// Of 200 answers from `inspect`, which uses none up: the commonest for each question.
fn commonest(install: &Install, backend: &str) -> [String; 2] {
    let script = format!("SCRIPTED_HOST_TELEMETRY=inspect BACKEND={backend} runs=199");
    let printed = install.run(&script).stderr;
    let answers = stored(printed.lines().filter(|line| line.starts_with('{')));
    assert_eq!(answers.len(), 200);
    ["backend", "eager"].map(|question| {
        let asked = Vec::from_iter(
            answers
                .iter()
                .filter(|answer| answer["question"] == question),
        );
        let times = |answer: &&&Value| {
            asked
                .iter()
                .filter(|other| other["answer"] == answer["answer"])
                .count()
        };
        let most = asked.iter().max_by_key(times).unwrap();
        // Either fails by chance less than once in a million times.
        assert!(asked.len() > 55 && times(&most) < asked.len());
        most["answer"].as_str().unwrap().to_owned()
    })
}

#[test]
fn an_excluded_key_and_a_failed_capture_are_asked_about_as_often_and_are_absent() {
    let install = Install::of("survey");
    install.run(SURVEY);
    let state = || fs::read(install.on_day(8).folder().join("state.json")).unwrap();
    let before = state();
    assert_eq!(commonest(&install, "triton"), ["triton", "true"]);
    assert_eq!(commonest(&install, "CANARY"), ["absent", "true"]);
    assert_eq!(commonest(&install, "panic"), ["absent", "absent"]);
    assert_eq!((state(), install.server.so_far().connections), (before, 0));
}
