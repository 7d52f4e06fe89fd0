//! Signals are passed on, and no process is left behind.

use std::fs;

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1};

use crate::site::{Run, Site, wait_until};

const WAIT: &str = "echo $$ >job.pid; while :; do sleep 0.05; done";

fn started(site: &Site, job: &str) -> Run {
    let run = Run::start(&mut site.command(&[], job));
    site.wait_for("job.pid");
    run
}

#[test]
fn a_signal_reaches_the_job_once_and_the_collector_outlives_it() {
    for (signal, name) in [(SIGTERM, "TERM"), (SIGINT, "INT"), (SIGUSR1, "USR1")] {
        let site = Site::new("");
        let job = format!("trap 'echo got >>events; sleep 0.3; exit 5' {name}; {WAIT}");
        let run = started(&site, &job);
        run.signal(signal);
        run.finish().exited(5);
        assert_eq!(site.events(), "validated ready got flushed");
    }
}

#[test]
fn a_signal_during_the_health_wait_starts_no_job() {
    let site = Site::new("required = false");
    site.collector("exec sleep 600");
    let run = Run::start(&mut site.command(&[], "touch ran"));
    site.wait_for("collector.pid");
    run.signal(SIGTERM);
    run.finish().exited(143);
    assert!(site.is_gone("collector.pid") && !site.path("ran").exists());
}

#[test]
fn what_the_job_leaves_running_is_stopped() {
    let site = Site::new("collector.stop_timeout_s = 1");
    let job = r#"sleep 600 & echo $! >child.pid
        setsid sh -c 'trap "" TERM; echo $$ >daemon.pid; exec sleep 600' &
        until [ -s daemon.pid ]; do sleep 0.05; done"#;
    site.run(job).exited(0).said("ignored SIGTERM");
    assert!(site.is_gone("child.pid") && site.is_gone("daemon.pid"));
}

#[test]
fn what_the_caller_started_before_exec_is_left_alone() {
    let site = Site::new("");
    let own = "(while [ -e stay ]; do sleep 0.05; done; echo >finished) &";
    fs::write(site.path("stay"), "").unwrap();
    let mut command = site.scrubbed("sh");
    command.args(["-c", &format!("{own} exec \"$0\" \"$@\"")]);
    command.arg(env!("CARGO_BIN_EXE_telemetry"));
    let run = Run::start(command.args(site.command(&[], WAIT).get_args()));
    site.wait_for("job.pid");
    run.signal(SIGTERM);
    run.finish().exited(143);
    fs::remove_file(site.path("stay")).unwrap();
    site.wait_for("finished");
}

#[test]
fn killing_telemetry_run_stops_the_job_and_the_collector() {
    let site = Site::new("");
    let child = "trap '' USR1; sleep 600 & echo $! >child.pid";
    let job = format!("{child}; trap 'sleep 0.3; echo got >>events; exit' TERM");
    // A signal that is passed on shows that the job's start is complete.
    let run = started(&site, &format!("{job}; trap 'echo >passed' USR1; {WAIT}"));
    run.signal(SIGUSR1);
    site.wait_for("passed");
    run.signal(SIGKILL);
    for process in ["job.pid", "child.pid", "collector.pid"] {
        wait_until(process, || site.is_gone(process));
    }
    assert!(site.events().contains("got") && site.events().contains("flushed"));
}

#[test]
fn a_hangup_that_the_caller_ignores_is_ignored() {
    let site = Site::new("");
    let mut command = site.scrubbed("nohup");
    command.arg(env!("CARGO_BIN_EXE_telemetry"));
    let job = format!("kill -HUP $$; {WAIT}");
    let run = Run::start(command.args(site.command(&[], &job).get_args()));
    site.wait_for("job.pid");
    run.signal(SIGHUP);
    run.signal(SIGTERM);
    run.finish().exited(143);
}
