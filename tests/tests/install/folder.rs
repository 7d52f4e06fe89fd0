//! Where the folder is, who can read it, and what happens when it is not as we left it.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};

use serde_json::{Value, json};
use telemetry_tests::reporting::host::Running;
use telemetry_tests::reporting::listed::column;

use crate::home::*;

#[test]
fn the_users_variable_comes_before_the_hosts_choice_and_the_usual_places() {
    for (script, place) in [
        ("", ".local/state/scripted-host"),
        ("XDG_STATE_HOME=relative", ".local/state/scripted-host"),
        ("XDG_STATE_HOME=HOME/xdg", "xdg/scripted-host"),
        ("STATE_DIRECTORY=HOME/unit:HOME/other", "unit"),
        ("STATE_DIRECTORY=HOME/unit DATA=data", "data"),
        ("SCRIPTED_HOST_TELEMETRY_STATE=~/mine", "mine"),
        ("DATA=data SCRIPTED_HOST_TELEMETRY_STATE=+mine+", "mine"),
    ] {
        let install = Install::of("");
        install.run(script);
        let folder = install.host.home().join(place).join("telemetry");
        assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o700, "{script}");
        for file in folder.read_dir().unwrap() {
            assert_eq!(file.unwrap().metadata().unwrap().mode() & 0o777, 0o600);
        }
    }
}

#[test]
fn a_relative_place_is_one_folder_in_the_home_unless_the_working_directory_has_one() {
    let install = Install::of("");
    let run_in = |directory: &str| {
        let mut command = install.command("SCRIPTED_HOST_TELEMETRY_STATE=mine");
        let directory = install.host.home().join(directory);
        fs::create_dir_all(&directory).unwrap();
        Running::of(command.current_dir(directory)).finish().stderr
    };
    // A new folder shows the notice.
    assert!(!run_in("a").is_empty() && run_in("b").is_empty());
    let [in_home, in_a] = ["mine", "a/mine"].map(|path| install.host.home().join(path));
    fs::rename(&in_home, in_a).unwrap();
    assert!(run_in("a").is_empty() && !in_home.exists());
}

#[test]
fn a_service_keeps_the_folder_that_it_has() {
    let install = Install::of("");
    install.run("");
    install.run("STATE_DIRECTORY=HOME/unit");
    assert!(!install.host.home().join("unit").exists());
}

#[test]
fn off_and_inspect_and_the_commands_create_nothing() {
    for traits in ["", "daily"] {
        let install = Install::of(traits);
        for script in [
            "DO_NOT_TRACK=1",
            "CI=1",
            "RANK=1",
            "SCRIPTED_HOST_TELEMETRY=inspect",
            "telemetry status",
            "telemetry log",
            "telemetry upload",
            "telemetry enable",
        ] {
            install.run(script);
        }
        assert_eq!(install.host.home().read_dir().unwrap().count(), 1);
        assert_eq!(install.server.finish().connections, 0);
    }
}

#[test]
fn inspect_prints_the_marks_that_are_due_and_spends_none() {
    let install = Install::of("");
    install.run("");
    install.on_day(1).received();
    let inspected = || {
        let printed = install.run("SCRIPTED_HOST_TELEMETRY=inspect").stderr;
        marks(&Vec::from_iter(
            printed
                .lines()
                .skip(1)
                .map(|line| line.parse::<Value>().unwrap()),
        ))
    };
    assert_eq!([inspected(), inspected()], ["1:day 1:week:new 1:month"; 2]);
    install.run("");
    assert_eq!(
        [marks(&install.received()), inspected()],
        ["1:day 1:week:new 1:month", ""]
    );
}

#[test]
fn without_a_usable_folder_each_run_is_a_session_and_a_daily_tool_is_off() {
    let install = Install::of("");
    fs::write(install.host.place(".local"), "").unwrap();
    assert!(
        install
            .run("telemetry status")
            .stdout
            .contains("not yours to write to")
    );
    for _ in 0..2 {
        assert!(install.run("").stderr.contains("reports its usage"));
        assert_eq!(
            column(&install.received(), "remembered"),
            json!([false, false])
        );
    }
    assert_eq!(
        install
            .run(&format!("{YES} RELEASE=daily status"))
            .said("status"),
        "NoFolder"
    );
}

#[test]
fn a_home_that_is_missing_or_another_users_gets_nothing() {
    let install = Install::of("");
    let theirs = install.host.place("theirs");
    fs::create_dir(&theirs).unwrap();
    // Only root can give a folder away. Any other user passes for a stranger to their own.
    let as_stranger = match chown(&theirs, Some(4242), None) {
        Ok(()) => "",
        Err(_) => "REAL_UID=0 EFFECTIVE_UID=0",
    };
    for home in ["missing", "theirs"] {
        let script = format!("{as_stranger} HOME=HOME/{home}");
        install.run(&script);
        install.run(&format!("{script} DATA=HOME/{home}/.cache/host"));
        let refused = install.spawn(&format!("{script} telemetry disable")).end();
        assert!(
            refused.stderr.contains("set DO_NOT_TRACK=1 instead"),
            "{refused:?}"
        );
    }
    assert!(!install.host.home().join("missing").exists());
    assert_eq!(theirs.read_dir().unwrap().count(), 0);
}

#[test]
fn a_folder_that_the_host_deletes_stays_deleted() {
    for script in ["", "sleep=400", "RELEASE=daily"] {
        let install = Install::of("");
        install.run(&format!(
            "{YES} DATA=data {script} remove=data sleep=200 finish=ok"
        ));
        assert!(!install.host.home().join("data").exists(), "{script}");
    }
}

#[test]
fn a_planted_link_is_not_followed() {
    for name in ["", "state.json"] {
        let install = Install::of("");
        let (target, link) = (
            install.host.place("elsewhere/file"),
            install.folder().join(name),
        );
        fs::write(&target, "untouched").unwrap();
        let link = link.components().as_path();
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(
            if name.is_empty() {
                target.parent().unwrap()
            } else {
                &target
            },
            link,
        )
        .unwrap();
        install.run("");
        install.run("DO_NOT_TRACK=1");
        assert_eq!(install.received().len(), 2);
        assert_eq!(fs::read_to_string(&target).unwrap(), "untouched");
        assert_eq!(target.parent().unwrap().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_link_or_a_pipe_in_place_of_a_report_is_neither_sent_nor_printed() {
    let install = Install::of("");
    install.run("");
    let sent = install.files("sent-").remove(0);
    let target = install.host.place("elsewhere");
    fs::rename(&sent, &target).unwrap();
    let as_kind = |kind| sent.to_str().unwrap().replace("/sent-", kind);
    symlink(&target, &sent).unwrap();
    symlink(&target, as_kind("/report-")).unwrap();
    let pipe = std::ffi::CString::new(as_kind("/marked-")).unwrap();
    // SAFETY: the pointer is to a C string.
    assert_eq!(unsafe { libc::mkfifo(pipe.as_ptr(), 0o600) }, 0);
    install.server.take();

    assert_eq!(install.uploaded().len(), 0);
    assert!(!install.run("telemetry log").stdout.contains("\"start\""));
}

#[test]
fn the_folder_of_a_later_version_or_another_program_is_left_alone() {
    for state in [
        r#"{"state_version":3}"#,
        "the host's own",
        r#"{"state_version":1,"app":"other"}"#,
    ] {
        let install = Install::of("");
        fs::create_dir_all(install.folder()).unwrap();
        fs::write(install.folder().join("state.json"), state).unwrap();
        install.run("");
        assert_eq!(
            column(&install.received(), "remembered"),
            json!([false, false])
        );
        assert_eq!(fs::read_to_string(&install.files("")[0]).unwrap(), state);
        assert_eq!(install.files("").len(), 1);
        assert!(
            install
                .run("telemetry status")
                .stdout
                .contains("from a later release")
        );
    }
}
