//! However a process ends, it counts once, and the host is left as it was.

use std::fs;

use serde_json::json;
use telemetry_tests::reporting::listed::column;
use telemetry_tests::reporting::server::Answer;
use telemetry_tests::reporting::wait_until;

use crate::home::*;

#[test]
fn five_hundred_runs_that_end_at_one_moment_each_count_once() {
    let install = Install::of("daily");
    let mut crowd = install.command(&format!("{YES} finish=error crowd=500"));
    assert!(crowd.status().unwrap().success());
    assert_eq!(runs(&install.uploaded()), "error=1 ok=500");
}

#[test]
fn a_hundred_sessions_that_start_and_end_together_are_no_crashes() {
    let install = Install::of("");
    let mut crowd = install.command(&format!("{YES} CROWD_S=12 finish=error crowd=100"));
    assert!(crowd.status().unwrap().success());
    assert_eq!(runs(&install.uploaded()), "error=1 ok=100");
}

#[test]
fn an_outcome_is_kept_even_if_the_reporters_thread_is_stuck() {
    let install = Install::of("");
    install.run(&format!("{YES} finish=ok stuck"));
    assert_eq!(runs(&install.uploaded()), "error=1 ok=1");
}

#[test]
fn an_exit_is_unknown_and_an_abort_or_a_kill_is_lost() {
    for traits in ["", "daily"] {
        let install = Install::of(traits);
        for script in [
            "exit-now",
            "exit-now",
            "abort",
            "BARE=1 abort",
            "finish=error exit-now",
        ] {
            install.spawn(&format!("{YES} {script}")).end();
        }
        let killed = install.spawn(&format!("{YES} status wait"));
        let living = install.spawn(&format!("{YES} status wait finish=ok"));
        wait_until("their starts", || {
            !killed.stdout().is_empty() && !living.stdout().is_empty()
        });
        drop(killed);
        install.spawn("telemetry upload").finish();
        assert_eq!(runs(&install.received()), "error=1 lost=3 unknown=2");
        living.finish();
        assert_eq!(runs(&install.uploaded()), "ok=1");
    }
}

#[test]
fn survived_panics_and_tallies_outlast_an_abort() {
    let install = Install::of("wider");
    let mut running = install.spawn(&format!(
        "wait search=3 {} wait abort",
        "thread-panic ".repeat(5)
    ));
    install.server.wait_for(1);
    running.proceed();
    let is_saved = |file| fs::read_to_string(file).is_ok_and(|text| text.contains(r#""panics":5"#));
    wait_until("the counts", || {
        install.files("running-").into_iter().any(is_saved)
    });
    running.end();
    let stop = &install.uploaded()[1];
    assert_eq!(
        json!([stop["outcome"], stop["panics"], stop["tallies"][0]["count"]]),
        json!(["lost", 5, 1])
    );
}

#[test]
fn a_short_run_without_a_folder_gets_all_through_a_slow_link() {
    for script in ["search=1 finish=ok", "sleep=300 search=1 finish=ok"] {
        let install = Install::of("stateless");
        install.server.answer(Answer::After(1000));
        install.run(script);
        assert_eq!(
            column(&install.received(), "kind"),
            json!(["start", "stop"])
        );
        assert_eq!(install.host.home().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn an_exit_that_waited_in_vain_spares_the_next() {
    let install = Install::of("");
    install.server.answer(Answer::Never);
    install.at(DAY_S - 60).run("finish=ok");
    install.at(DAY_S + 60).run("finish=ok");
    assert_eq!(install.server.take().connections, 1);
    install.server.answer(ONLINE);
    assert_eq!(runs(&install.on_day(1).uploaded()), "ok=2");
}

#[test]
fn no_thread_is_left_after_finish_and_a_daily_tool_has_none() {
    let install = Install::of("");
    for script in ["finish=ok", "finish=ok", "RELEASE=daily search=1 sleep=300"] {
        assert_eq!(
            install
                .run(&format!("{YES} {script} threads"))
                .number("threads"),
            1
        );
    }
    let running = install.on_day(1).spawn("wait finish=ok threads");
    install.server.wait_for(3);
    assert_eq!(running.finish().number("threads"), 1);
}

#[test]
fn a_host_may_close_every_descriptor_and_use_their_numbers() {
    let install = Install::of("");
    let mut running = install.spawn("wait reuse-descriptors search=1 finish=ok descriptors");
    wait_until("the start report", || {
        install.files("sent-").len() == 1 && install.files("claim-").is_empty()
    });
    std::thread::sleep(std::time::Duration::from_millis(300));
    running.proceed();
    assert_eq!(running.finish().number("descriptors"), 20);
    assert_eq!(runs(&install.received()), "ok=1");
}
