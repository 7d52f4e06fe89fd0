//! The notice comes first, once, and again when a release collects more.

use std::process::Stdio;

use telemetry_tests::reporting::host::Running;

use crate::home::*;
use crate::terminal::on_a_terminal;

const NOTICE: &str = "reports its usage";
const NEWS: &str = "New in this release: report `panic_sites` is now";

#[test]
fn on_a_terminal_it_comes_before_the_host_prints_and_nothing_leaves_for_ten_minutes() {
    for traits in ["", "daily"] {
        let install = Install::of(traits);
        install.at(DAY_S - 300);
        let shown = on_a_terminal(&install, "prompt finish=ok");
        assert!(
            shown.starts_with("scripted-host reports its usage. To turn that off, run `scripted-host telemetry disable`")
                && shown.ends_with("\npassword:"),
            "{shown}"
        );
        install.at(DAY_S + 200).run("finish=ok");
        assert_eq!(
            install.spawn("telemetry upload").end().status.code(),
            Some(1)
        );
        assert_eq!(install.server.so_far().connections, 0);

        install.at(DAY_S + 400);
        assert_eq!(on_a_terminal(&install, "finish=ok"), "");
        assert!(runs(&install.received()).starts_with("ok="));
    }
}

#[test]
fn a_daily_tool_is_heard_on_its_first_day_once_the_time_to_say_no_is_over() {
    let install = Install::of("daily");
    install.at(0).run(&format!("{YES} finish=ok"));
    install.at(3300);
    on_a_terminal(&install, "finish=ok");
    install.at(3800).run("finish=ok");
    assert_eq!(install.server.so_far().connections, 0);
    install.at(4000).run("finish=ok");
    assert_eq!(runs(&install.received()), "ok=4");
}

#[test]
fn a_person_who_says_no_after_the_notice_has_sent_nothing() {
    let install = Install::of("");
    on_a_terminal(&install, "search=1 sleep=300 finish=ok");
    install.run("telemetry disable");
    install.on_day(1).run("");
    assert_eq!(
        (install.waiting(), install.server.finish().connections),
        (0, 0)
    );
}

#[test]
fn a_terminal_is_told_even_if_a_log_was_and_a_log_sends_at_once() {
    let install = Install::of("");
    assert!(install.run("finish=ok").stderr.contains(NOTICE));
    assert_eq!(runs(&install.received()), "ok=1");
    assert!(on_a_terminal(&install, "").contains(NOTICE));
    assert_eq!(on_a_terminal(&install, "") + &install.run("").stderr, "");
}

#[test]
fn where_nobody_would_read_it_nothing_is_counted_or_created() {
    let unheard = Install::of("");
    for day in 0..3 {
        let mut command = unheard.on_day(day).command("search=1 status");
        let ended = command.stderr(Stdio::null()).output().unwrap();
        assert_eq!(ended.stdout, b"status: NoticeNotShown\n");
    }
    // A tool's log is likelier to be a script's output.
    let tool = Install::of("daily");
    let ended = tool.run("status");
    assert_eq!(
        (ended.said("status"), &*ended.stderr),
        ("NoticeNotShown", "")
    );
    for install in [unheard, tool] {
        let status = install.run("telemetry status").stdout;
        assert!(
            status.contains("Nothing is counted until the notice"),
            "{status}"
        );
        assert!(!install.host.home().join(".local").exists());
        assert_eq!(install.server.finish().connections, 0);
    }
}

#[test]
fn a_yes_or_an_endpoint_of_the_users_own_needs_no_notice_and_uses_none_up() {
    for way in [YES, "CHOICE=true", "SCRIPTED_HOST_TELEMETRY_ENDPOINT=URL"] {
        let install = Install::of("");
        let script = way.replace("URL", &install.server.url());
        assert_eq!(on_a_terminal(&install, &format!("{script} finish=ok")), "");
        assert_eq!(runs(&install.received()), "ok=1");
        assert!(install.run("").stderr.contains(NOTICE));
    }
}

#[test]
fn the_hosts_own_notice_counts_as_a_log() {
    let install = Install::of("dashed");
    let mut command = install.command("NOTICE=1 finish=ok");
    let shown = String::from_utf8(command.stderr(Stdio::null()).output().unwrap().stdout).unwrap();
    assert!(
        shown.contains("run `scripted-host --usage disable`"),
        "{shown}"
    );
    assert_eq!(runs(&install.received()), "ok=1");
    assert_eq!(install.run("NOTICE=1").stdout, "");
    assert!(install.run("--usage disable").stdout.contains("is off"));
}

#[test]
fn a_host_without_its_config_says_nothing_and_creates_nothing_before_it_has_one() {
    let install = Install::of("");
    assert_eq!(install.run("BARE=1 search=1 sleep=300 opt-out").stderr, "");
    assert!(!install.host.home().join(".local").exists());
    assert!(
        install
            .run("BARE=1 update prompt")
            .stderr
            .ends_with("\npassword:")
    );
}

#[test]
fn processes_that_start_together_show_it_once() {
    let install = Install::of("");
    let running = Vec::from_iter((0..20).map(|_| install.spawn("wait")));
    let stderr: String = running
        .into_iter()
        .map(|one| Running::finish(one).stderr)
        .collect();
    assert_eq!(stderr.matches(NOTICE).count(), 1);
}

#[test]
fn it_shows_again_with_what_is_new_when_a_release_widens() {
    let install = Install::of("");
    let notice = |traits: &str| install.run(&format!("RELEASE={traits}")).stderr;
    let first = notice("");
    assert!(
        first.contains("in a small folder with no id") && !first.contains("New in"),
        "{first}"
    );
    assert_eq!(
        [notice(""), notice("patch"), notice("narrower")],
        ["", "", ""]
    );

    let status = || {
        install
            .run("RELEASE=narrower+wider telemetry status")
            .stdout
    };
    assert!(status().contains(NEWS), "{}", status());
    let second = notice("narrower+wider");
    assert!(second.contains(NOTICE) && second.contains(NEWS), "{second}");
    // `panic_sites`, `panics` and `setup_sites`.
    assert_eq!(second.matches("New in").count(), 3);
    assert_eq!([notice("narrower"), notice("narrower+wider")], ["", ""]);
}
