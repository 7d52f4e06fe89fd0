//! An opt-out deletes what waits, and holds under `sudo`.

use std::fs;

use telemetry_tests::reporting::host::OPT_OUT_FILE;
use telemetry_tests::reporting::wait_until;

use crate::home::*;

/// With a session's reports and a short run waiting.
fn offline() -> Install {
    let install = Install::of("");
    install.server.answer(NO_ANSWER);
    (0..2).for_each(|_| drop(install.run("finish=ok")));
    install.server.answer(ONLINE);
    install.server.take();
    assert_eq!(install.waiting(), 3);
    install
}

#[test]
fn nothing_that_waited_leaves_after_an_opt_out_that_is_undone() {
    for way in [
        "DO_NOT_TRACK=1",
        "SCRIPTED_HOST_TELEMETRY=off",
        "CHOICE=false",
        "DO_NOT_TRACK=1 telemetry status",
        "DO_NOT_TRACK=1 telemetry upload",
        "DO_NOT_TRACK=1 SCRIPTED_HOST_TELEMETRY=inspect",
        "BARE=1 opt-out",
        "CI=true opt-out",
        "RELEASE=daily opt-out",
        "telemetry disable",
        "by hand",
    ] {
        let install = offline();
        fs::write(install.folder().join("notes.json"), "the user's own").unwrap();
        match way {
            "by hand" => fs::write(install.host.place(OPT_OUT_FILE), "").unwrap(),
            _ => drop(install.run(way)),
        }
        install.run("telemetry enable");
        assert_eq!(
            (install.waiting(), install.files("notes").len()),
            (0, 1),
            "{way}"
        );
        assert_eq!(install.uploaded().len(), 0);
    }
}

#[test]
fn being_off_under_ci_is_no_opt_out_and_status_says_what_waits() {
    let install = offline();
    install.run("CI=true");
    let status = install.run("telemetry status").stdout;
    assert!(
        status.contains("has 2 report(s) waiting to be sent, and the runs of 1 day(s)"),
        "{status}"
    );
    let sent = install.uploaded();
    assert_eq!(runs(&sent), "ok=2");
    let log = install.run("telemetry log").stdout;
    assert_eq!(
        Vec::from_iter(
            log.lines()
                .map(|line| line.parse::<serde_json::Value>().unwrap())
        ),
        sent
    );
}

#[test]
fn a_session_that_lives_through_an_opt_out_is_never_reported_as_lost() {
    let install = Install::of("");
    let mut running = install.spawn("wait finish=ok status wait");
    install.server.wait_for(1);
    install.spawn("telemetry disable").finish();
    running.proceed();
    wait_until("its end", || running.stdout().contains("OptOutFile"));
    drop(running);
    fs::remove_file(install.host.place(OPT_OUT_FILE)).unwrap();
    assert_eq!(runs(&install.uploaded()), "");
}

#[test]
fn an_opt_out_before_the_config_is_read_leaves_no_notice_and_no_folder() {
    let install = Install::of("");
    let running = install.spawn("BARE=1 status wait update finish=ok");
    wait_until("its start", || !running.stdout().is_empty());
    fs::write(install.host.place(OPT_OUT_FILE), "").unwrap();
    assert_eq!(running.finish().stderr, "");
    assert!(!install.host.home().join(".local").exists());
}

#[test]
fn a_run_whose_config_cannot_be_read_leaves_only_with_a_run_whose_config_has_no_opt_out() {
    for traits in ["", "daily"] {
        for (readable, sent) in [("opt-out", ""), ("update", "error=2")] {
            let install = Install::of(traits);
            for day in 0..2 {
                install.on_day(day).run("NOTICE=1 BARE=1 finish=error");
            }
            assert_eq!(install.server.so_far().connections, 0);
            install
                .on_day(2)
                .run(&format!("BARE=1 {readable} finish=ok"));
            assert_eq!(runs(&install.received()).replace(" ok=1", ""), sent);
            assert!(!sent.is_empty() || install.waiting() == 0);
        }
    }
}

#[test]
fn the_opt_out_of_the_user_who_ran_sudo_holds() {
    let install = Install::of("");
    fs::write(install.host.place(&format!("caller/{OPT_OUT_FILE}")), "").unwrap();
    for variable in [
        "SUDO_USER=caller",
        "DOAS_USER=caller",
        "SUDO_HOME=HOME/caller",
    ] {
        let ended = install.run(&format!("{variable} {YES} status"));
        assert!(ended.said("status").starts_with("OptOutFile"), "{variable}");
    }
    assert_eq!(install.server.so_far().connections, 0);
    assert_eq!(
        install.run("SUDO_USER=other status").said("status"),
        "Default"
    );
}

#[test]
fn a_setuid_host_is_off_and_changes_no_file() {
    let install = offline();
    for script in [YES, "SCRIPTED_HOST_TELEMETRY=inspect", "DO_NOT_TRACK=1"] {
        let ended = install.run(&format!("REAL_UID=4242 {script} status"));
        assert_eq!((ended.said("status"), &*ended.stderr), ("Privileged", ""));
    }
    assert_eq!(
        install
            .spawn("REAL_UID=4242 telemetry disable")
            .end()
            .status
            .code(),
        Some(2)
    );
    assert_eq!(install.waiting(), 3);
    assert!(!install.host.home().join(".config").exists());
}
