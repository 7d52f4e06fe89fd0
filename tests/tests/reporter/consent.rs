//! Each row of the consent table, and which row wins.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::{ffi::OsStrExt, fs::symlink};

use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::wait_until;

use crate::{LISTED, host};

const OPT_OUTS: [&str; 3] = ["DO_NOT_TRACK", "TELEMETRY_DISABLED", NO_USAGE_STATS];
const RANKS: [&str; 6] = [
    "RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
    "LWS_WORKER_INDEX",
];
const CI: [&str; 10] = [
    "CI",
    "GITHUB_ACTIONS",
    "GITLAB_CI",
    "JENKINS_URL",
    "BUILDKITE",
    "CIRCLECI",
    "TF_BUILD",
    "TEAMCITY_VERSION",
    "CODEBUILD_BUILD_ID",
    "PYTEST_VERSION",
];

/// Off means no connection, no thread, no file, no output and no call into the config or an event.
#[track_caller]
pub fn assert_off(host: Host, setup: &str, reason: &str) {
    let (server, was_empty) = (Server::accepting(), host.home_is_empty());
    let setup = setup.replace("URL", &server.url());
    let ended = host.run(&format!(
        "{setup} start record-fragile update status threads reads"
    ));
    let status = ended.said("status");
    assert!(
        status.starts_with(&format!("off {reason}")),
        "{status}, not {reason}"
    );
    assert_eq!((ended.number("threads"), ended.number("reads")), (1, 0));
    assert_eq!(ended.stderr, "");
    assert_eq!(server.finish().connections, 0);
    assert_eq!(host.home_is_empty(), was_empty);
}

/// Returns what the host printed to stderr.
#[track_caller]
fn assert_on(host: Host, setup: &str, reason: &str) -> String {
    let server = Server::accepting();
    let setup = setup.replace("URL", &server.url());
    let ended = host.run_until(
        &format!("{setup} start status threads reads wait"),
        &server,
        1,
    );
    assert!(
        ended.said("status").starts_with(&format!("on {reason}")),
        "{ended:?}"
    );
    assert!(ended.number("threads") > 1 && ended.number("reads") == 1);
    assert!(
        server.finish().requests[0]
            .body
            .contains(r#""kind":"start""#)
    );
    ended.stderr
}

#[test]
fn the_default_is_on_with_a_notice() {
    let notice = assert_on(host(), "declare=URL", "Default");
    for part in [
        "reports its usage",
        "https://example.com/telemetry",
        "DO_NOT_TRACK=1",
        "To turn that off, create the file /",
    ] {
        assert!(notice.contains(part), "{notice}");
    }
    assert_eq!(notice.lines().count(), 3);
}

#[test]
fn the_users_no_wins_in_any_order() {
    for choices in [
        "choice=false",
        "choice=false choice=true",
        "choice=true choice=false choice=",
    ] {
        assert_off(
            host().env(MODE, "on"),
            &format!("declare=URL {choices}"),
            "UserChoice",
        );
    }
}

#[test]
fn an_opt_out_variable_wins_however_it_is_typed() {
    let values: [&[u8]; 7] = [b"1", b"TRUE", b"yes", b" 1 ", b"\xff\xfe", b"00", b"1\r"];
    for (name, value) in OPT_OUTS
        .iter()
        .flat_map(|name| values.map(|value| (name, value)))
    {
        let host = host().env(name, OsStr::from_bytes(value)).env(MODE, "on");
        assert_off(
            host,
            "declare=URL choice=true",
            &format!("OptOutVariable({name:?})"),
        );
    }
}

#[test]
fn a_switch_that_says_no_is_unset() {
    for value in ["", " ", "0", "False", " NO ", "off"] {
        let switches = OPT_OUTS.iter().chain(&CI);
        let host = switches.fold(host(), |host, name| host.env(name, value));
        assert_on(host.env(MODE, " "), "declare=URL", "Default");
    }
}

#[test]
fn a_mode_that_is_off_or_not_understood_is_off() {
    for value in ["off", " OFF ", "0", "false", "no"] {
        assert_off(host().env(MODE, value), "declare=URL", "OptOutVariable");
    }
    for value in [&b"disabled"[..], b"onn", b"on,inspect", b"\xff"] {
        assert_off(
            host().env(MODE, OsStr::from_bytes(value)),
            "declare=URL",
            "NotUnderstood",
        );
    }
}

#[test]
fn anything_in_the_opt_out_files_place_is_off() {
    let makers: [fn(&std::path::Path) -> std::io::Result<()>; 4] = [
        |path| fs::write(path, ""),
        |path| fs::write(path, "false"),
        |path| fs::create_dir(path),
        |path| symlink("nowhere", path),
    ];
    for make in makers {
        for place in [OPT_OUT_FILE, "xdg/scripted-host/do_not_track"] {
            let host = host().env(MODE, "on");
            make(&host.place(place)).unwrap();
            let xdg = host.home().join("xdg");
            assert_off(
                host.env("XDG_CONFIG_HOME", xdg),
                "declare=URL",
                "OptOutFile",
            );
        }
    }
}

#[test]
fn a_config_folder_that_cannot_be_looked_into_is_off() {
    let host = host();
    // Permissions would not stop root, but a loop does.
    symlink(".config", host.place(".config")).unwrap();
    assert_off(host, "declare=URL", "UnreadableOptOutFile");
}

#[test]
fn another_apps_opt_out_does_not_count() {
    let host = host().with_file(".config/other/do_not_track", "");
    assert_on(
        host.env("OTHER_NO_USAGE_STATS", "1"),
        "declare=URL",
        "Default",
    );
}

#[test]
fn with_nowhere_to_send_it_is_off() {
    assert_off(host().env(MODE, "on"), "", "NoDestination");
    assert_off(host(), "declare=usage", "InvalidEndpoint(None)");
}

#[test]
fn an_invalid_override_never_falls_back() {
    let urls: [&[u8]; 7] = [
        b"127.0.0.1:1",
        b"ftp://127.0.0.1",
        b"http://",
        b"http://127.0.0.1:99999",
        b"http://a b",
        b"file://",
        b"\xff",
    ];
    for url in urls {
        for setup in ["declare=URL", "sink"] {
            let host = host().env(ENDPOINT, OsStr::from_bytes(url)).env(MODE, "on");
            assert_off(host, setup, "InvalidEndpoint(Some");
        }
    }
    assert_on(host().env(ENDPOINT, " "), "declare=URL", "Default");
}

#[test]
fn the_first_rank_variable_that_is_set_decides() {
    for (position, name) in RANKS.into_iter().enumerate() {
        let with_later = |rank| {
            RANKS[position + 1..]
                .iter()
                .fold(host(), |host, later| host.env(later, rank))
        };
        for rank in ["1", " 12 ", "-1", "first"] {
            let host = with_later("0").env(name, rank).env(MODE, "on");
            assert_off(host, "declare=URL", &format!("Rank({name:?})"));
        }
        assert_on(with_later("1").env(name, " 0 "), "declare=URL", "Default");
    }
}

#[test]
fn four_ranks_make_one_start_report() {
    let server = Server::accepting();
    let hosts = ["0", "1", "2", "3"].map(|rank| host().to(&server).env("RANK", rank));
    let running = hosts.each_ref().map(|host| host.spawn("start wait"));
    server.wait_for(1);
    drop(running.map(Running::finish));
    let reports = LISTED.reports(server.finish().bodies());
    assert_eq!(
        reports
            .iter()
            .filter(|report| report["kind"] == "start")
            .count(),
        1
    );
}

#[test]
fn on_beats_ci_cargo_and_opt_in_and_needs_no_notice() {
    for value in ["on", "1", " TRUE ", "Yes"] {
        let server = Server::accepting();
        let host = host().envs(&[(MODE, value), ("CI", "true"), ("CARGO_MANIFEST_DIR", "/x")]);
        let ended = host
            .to(&server)
            .run_until("opt-in start status wait", &server, 1);
        assert_eq!(ended.said("status"), format!("on Requested({MODE:?})"));
        assert_eq!(ended.stderr, "");
    }
}

#[test]
fn ci_and_cargo_are_off_even_after_a_yes() {
    for name in CI.into_iter().chain(["CARGO_MANIFEST_DIR"]) {
        let reason = format!("Development({name:?})");
        assert_off(host().env(name, "x"), "declare=URL choice=true", &reason);
    }
}

#[test]
fn an_opt_in_app_needs_a_yes() {
    assert_off(host(), "opt-in sink", "NotOptedIn");
    let ended = host().run("opt-in sink choice=true start sent=1 status");
    assert_eq!(ended.said("status"), "on Default");
}

#[test]
fn a_header_or_root_that_cannot_be_used_is_off() {
    let reason = "InvalidHttpOption";
    assert_off(
        host().env("V", "a\r\nx-more: b"),
        "declare=URL header=x-key:V",
        reason,
    );
    assert_off(
        host().env("V", "5"),
        "declare=URL header=Content-Length:V",
        reason,
    );
    assert_off(
        host().with_file("root.pem", "none"),
        "declare=URL root=root.pem",
        reason,
    );
}

#[test]
fn off_lasts_for_the_reporters_life() {
    let server = Server::accepting();
    let host = host().to(&server).with_file(OPT_OUT_FILE, "");
    let running = host.spawn("start status wait update record=1 status threads");
    wait_until("the start", || running.stdout().contains("status"));
    fs::remove_file(host.place(OPT_OUT_FILE)).unwrap();
    assert!(running.finish().said("status").starts_with("off"));
    assert_eq!(server.finish().connections, 0);
}

#[test]
fn after_a_file_appears_not_even_stop_is_sent() {
    let server = Server::accepting();
    let host = host().to(&server);
    let running = host.spawn("start record=1 wait child-env=decode");
    server.wait_for(1);
    fs::write(host.place(OPT_OUT_FILE), "").unwrap();
    assert!(
        running
            .finish()
            .said("child-env")
            .contains(&format!("{NO_USAGE_STATS}=1"))
    );
    assert_eq!(server.finish().connections, 1);
}

#[test]
fn a_file_that_appears_ends_the_thread() {
    let server = Server::accepting();
    let host = host().to(&server).env(HEARTBEAT, "1");
    let running = host.spawn("start wait status");
    server.wait_for(1);
    fs::write(host.place(OPT_OUT_FILE), "").unwrap();
    let tasks = format!("/proc/{}/task", running.id());
    wait_until("the thread to end", || {
        fs::read_dir(&tasks).unwrap().count() == 1
    });
    fs::remove_file(host.place(OPT_OUT_FILE)).unwrap();
    assert!(
        running
            .finish()
            .said("status")
            .starts_with("off OptOutFile")
    );
    assert_eq!(server.finish().connections, 1);
}

#[test]
fn after_an_opt_out_at_run_time_nothing_is_sent_and_children_are_told() {
    for step in ["opt-out", "handle-opt-out"] {
        let server = Server::accepting();
        let host = host().to(&server).env(HEARTBEAT, "1");
        let mut running = host.spawn(&format!("start wait {step} record=1 status child-env wait"));
        server.wait_for(1);
        running.proceed();
        let tasks = format!("/proc/{}/task", running.id());
        wait_until("the thread to end", || {
            fs::read_dir(&tasks).unwrap().count() == 1
        });
        let ended = running.finish();
        assert_eq!(ended.said("status"), "off UserChoice");
        assert!(
            ended
                .said("child-env")
                .contains(&format!("{NO_USAGE_STATS}=1"))
        );
        assert_eq!(server.finish().connections, 1);

        let sent = crate::sunk(&crate::host().run(&format!("sink start sent=1 record=1 {step}")));
        assert_eq!(sent.len(), 1);
        // A rank that does not report itself may have children that would.
        let ended = host
            .env("RANK", "1")
            .run(&format!("start {step} child-env"));
        assert!(
            ended
                .said("child-env")
                .contains(&format!("{NO_USAGE_STATS}=1"))
        );
    }
}

#[test]
fn a_user_who_picks_the_survey_of_an_app_that_has_none_is_off() {
    assert_off(host().env(MODE, "survey"), "declare=URL", "NoSurvey");
    let with_file = host().with_file(".config/scripted-host/survey", "");
    assert_off(with_file.env(MODE, "on"), "declare=URL", "NoSurvey");
}
