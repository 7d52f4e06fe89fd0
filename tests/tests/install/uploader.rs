//! The process that a daily tool starts is its own program, and is in nobody's way.

use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use telemetry_tests::reporting::host::{OPT_OUT_FILE, Running};
use telemetry_tests::reporting::server::Answer;

use crate::home::*;

/// With one run of the day before.
fn due(install: Install, script: &str) -> Install {
    install.run(&format!("{YES} {script} finish=ok"));
    install.on_day(1);
    install
}

#[test]
fn it_holds_no_stream_or_directory_of_the_hosts_and_is_no_child() {
    let install = due(Install::of_program("sh".into(), "daily"), "-c true");
    let tool = |script: &str| {
        let mut shell = install.command(YES);
        shell.args(["-c", &format!("exec \"$0\" {script} 3>&1 2>&1"), PROGRAM]);
        let mut tool = shell.stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = String::new();
        tool.stdout
            .take()
            .unwrap()
            .read_to_string(&mut printed)
            .unwrap();
        assert!(tool.wait().unwrap().success());
        printed
    };
    tool("");
    install.on_day(2).server.answer(Answer::Never);
    assert_eq!(tool("finish=ok children"), "children: \n");

    install.server.wait_for(1);
    let [uploader] = &install.processes()[..] else {
        panic!("the pipe did not end while the uploader lived");
    };
    assert_eq!(
        fs::read_link(uploader.join("cwd")).unwrap().to_str(),
        Some("/")
    );
}

#[test]
fn it_sees_an_opt_out() {
    let install = due(Install::of("daily"), "");
    let mut running = install.spawn(&format!("{YES} wait finish=ok"));
    fs::write(install.host.place(OPT_OUT_FILE), "").unwrap();
    running.proceed();
    running.finish();
    install.wait_for_uploader();
    assert_eq!(
        (install.waiting(), install.server.so_far().connections),
        (0, 0)
    );
}

#[test]
fn a_multi_call_binary_and_a_replaced_executable_start_themselves() {
    let install = due(Install::of("daily"), "");
    Running::of(
        install
            .command(&format!("{YES} NAME=applet"))
            .arg0("applet"),
    )
    .finish();
    install.server.wait_for(1);

    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let copy = folder.path().join("tool");
    fs::hard_link(PROGRAM, &copy).unwrap();
    let install = due(Install::of_program(copy.clone(), "daily"), "");
    install.run(&format!("{YES} remove={}", copy.display()));
    assert_eq!(runs(&install.received()), "ok=1");
}

#[test]
fn under_another_executable_the_run_itself_sends() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mut files = maps.split_whitespace();
    let loader = files.find(|file| file.contains("/ld-")).unwrap();
    let install = due(Install::of_program(loader.into(), "daily"), PROGRAM);
    install.spawn(&format!("{YES} {PROGRAM}")).finish();
    assert_eq!(runs(&install.received()), "ok=1");
}

#[test]
fn arguments_that_do_not_lead_to_the_upload_count_no_run_and_the_next_run_sends() {
    let install = due(Install::of("misdirected"), "");
    install.run(&format!("{YES} finish=ok"));
    assert_eq!(
        (install.waiting(), install.server.so_far().connections),
        (2, 0)
    );
    install.on_day(2).run(&format!("{YES} finish=ok"));
    assert_eq!(runs(&install.received()), "ok=2");
}

#[test]
fn a_relative_file_endpoint_is_the_runs() {
    let script = "SCRIPTED_HOST_TELEMETRY_ENDPOINT=file://100%25.jsonl";
    let install = due(Install::of("daily"), script);
    install.run(script);
    let reports = fs::read_to_string(install.host.place("100%.jsonl")).unwrap();
    assert_eq!(reports.lines().count(), 1);
}

#[test]
fn upload_gives_1_for_a_failure_and_sends_todays_runs_too() {
    for traits in ["", "daily"] {
        let install = Install::of(traits);
        install.server.answer(Answer::Status(503));
        (0..2).for_each(|_| drop(install.run(&format!("{YES} finish=ok"))));
        let ended = install.spawn("telemetry upload").end();
        assert!(
            ended.status.code() == Some(1) && ended.stderr.contains("503"),
            "{ended:?}"
        );
        install.server.answer(ONLINE);
        assert_eq!(runs(&install.uploaded()), "ok=2");
    }
}
