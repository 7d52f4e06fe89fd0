//! What `start` takes of the caller's time, beside spawning a thread.

use std::fs;

use crate::config::{Config, app};
use crate::measure::{compare, medians, once};

pub fn run() {
    let (home, endpoint) = (tempfile::tempdir().unwrap(), crate::server::start());
    let child = |case| {
        let mut command = crate::host(std::env::current_exe().unwrap(), home.path(), &endpoint);
        command.args(["time-start", case]);
        command
    };
    crate::succeed(&mut child("on"));
    crate::succeed(child("opted out by a variable").env("DO_NOT_TRACK", "1"));
    fs::create_dir_all(home.path().join(".config/bench")).unwrap();
    fs::write(home.path().join(".config/bench/do_not_track"), "").unwrap();
    crate::succeed(&mut child("opted out by the file"));
}

pub fn child(case: &str) {
    let (app, config, on) = (app(), Config::default(), case == "on");
    let mut start = || {
        let (seconds, reporter) = once(|| app.start(&config));
        assert_eq!(reporter.status().is_on(), on);
        seconds
    };
    let mut spawn = || {
        let (seconds, thread) = once(|| std::thread::spawn(|| ()));
        thread.join().unwrap();
        seconds
    };
    let [ours, thread] = medians(501, [&mut start, &mut spawn]);
    compare(
        &format!("`start`, {case}"),
        ours,
        "spawning a thread",
        thread,
        if on { 3.0 } else { 0.25 },
    );
}
