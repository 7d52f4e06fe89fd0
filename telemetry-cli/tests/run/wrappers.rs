//! `--profile` and `--devices`, with scripts standing in for NVIDIA's programs.

use nix::sys::signal::Signal::{SIGTERM, SIGUSR1};
use serde_json::{Value, json};

use crate::site::{BASE, Run, Site, TOKEN, run};

/// Notes its own arguments, and leaves those of the job in `$@`.
const PROFILER: &str = r#"while [ "$1" != /bin/sh ]; do printf '%s ' "$1" >>seen; shift; done"#;

fn profile<'a>(profiler: &'a str, options: &[&'a str]) -> Vec<&'a str> {
    let options = options
        .iter()
        .flat_map(|option| ["--profile-option", option]);
    ["--profile", profiler].into_iter().chain(options).collect()
}

#[test]
fn each_profiler_wraps_the_job_and_its_settings_are_kept() {
    for (name, option, arguments) in [
        (
            "nsys",
            "trace=cuda,nvtx",
            "profile --output @/report --trace=cuda,nvtx",
        ),
        (
            "nsys",
            "duration=30",
            "profile --output @/report --duration=30 --kill=none",
        ),
        (
            "nsys",
            "capture-range=cudaProfilerApi",
            "profile --output @/report --capture-range=cudaProfilerApi --kill=none",
        ),
        (
            "ncu",
            "launch-count = 3",
            "--target-processes all --export @/report --launch-count=3",
        ),
        (
            "perf",
            "freq=99",
            "record --output @/perf.data --freq=99 --",
        ),
        (
            "py-spy",
            "idle",
            "record --subprocesses --format=speedscope --output @/speedscope.json --idle --",
        ),
    ] {
        let site = Site::new("attributes.job.run_id = 'r1'");
        site.program(name, &format!("{PROFILER}; \"$@\"; exit 0"));
        let mut command = site.command(&profile(name, &[option]), "exit 3");
        run(command.arg(TOKEN).env("SLURMD_NODENAME", "n")).exited(3);

        let folder = format!("job/profile/{name}-n-1");
        let arguments = arguments.replace('@', site.path(&folder).to_str().unwrap());
        assert_eq!(site.read("seen").trim(), arguments);
        let program = site.path("bin").join(name);
        let command: Vec<_> = program
            .to_str()
            .into_iter()
            .chain(arguments.split(' '))
            .collect();
        let settings: Value =
            serde_json::from_str(&site.read(&format!("{folder}/settings.json"))).unwrap();
        let job = ["/bin/sh", "-c", "exit 3", "${env:OTEL_TOKEN}"];
        assert_eq!(
            settings,
            json!({ "profiler": name, "command": command, "job": job, "run_id": "r1" })
        );
    }
}

#[test]
fn a_job_outlives_a_profiler_that_gives_up() {
    let site = Site::new("");
    let give_up = "\"$@\" & until [ -e began ]; do sleep 0.05; done; kill -KILL $!; exit 1";
    site.program("py-spy", &format!("{PROFILER}; {give_up}"));
    let job = "touch began; sleep 0.5; echo job >>events";
    let outcome = run(&mut site.command(&profile("py-spy", &[]), job));
    outcome.exited(0).said("py-spy ended with exit code 1");
    assert_eq!(site.events(), "validated ready job flushed");
}

#[test]
fn only_the_job_gets_a_signal_and_the_profile_is_written() {
    let site = Site::new("");
    site.program(
        "perf",
        &format!("{PROFILER}; \"$@\"; echo profile >>events"),
    );
    let orphan =
        "(sh -c 'trap \"echo >orphan; exit\" USR1; echo >armed; while :; do sleep 0.05; done' &)";
    let traps = "trap 'echo >saved' USR1; trap 'echo stopped >>events; exit 5' TERM";
    let job = format!("{traps}; {orphan}; while :; do sleep 0.05; done");
    let run = Run::start(&mut site.command(&profile("perf", &[]), &job));
    site.wait_for("armed");
    run.signal(SIGUSR1);
    site.wait_for("saved");
    site.wait_for("orphan");
    run.signal(SIGTERM);
    run.finish().exited(5);
    assert_eq!(site.events(), "validated ready stopped profile flushed");
}

#[test]
fn a_profiler_that_never_starts_the_job_is_a_failure() {
    let site = Site::new("");
    site.program("ncu", "exit 0");
    let outcome = run(&mut site.command(&profile("ncu", &[]), "true"));
    outcome.exited(2).said("the job did not finish");
}

#[test]
fn a_profiler_that_fails_after_the_job_is_a_loss() {
    let site = Site::new("");
    site.program("perf", &format!("{PROFILER}; \"$@\"; exit 3"));
    let outcome = run(&mut site.command(&profile("perf", &[]), "true"));
    outcome.said("may be incomplete");
    let dropped = site.record("job/run.json")["dropped"].to_string();
    assert!(dropped.contains("a part of the profile"), "{dropped}");
}

#[test]
fn bad_options_and_a_missing_profiler_are_refused() {
    let site = Site::new("");
    for (name, options, words) in [
        ("nsys", &[][..], "`nsys` is not on PATH"),
        ("nsys", &["output=/x"], "nsys takes trace, sample"),
        ("nsys", &["capture-range=nvtx"], "need each other"),
        ("perf", &["freq=1", "freq=2"], "twice"),
    ] {
        let mut command = site.command(&profile(name, options), "true");
        run(command.env("PATH", site.path("bin")))
            .exited(2)
            .said(words);
        assert!(!site.path("job").exists());
    }
}

#[test]
fn gpus_are_sampled_for_as_long_as_the_job_runs() {
    let site = Site::new("");
    let row = "0, GPU-1, 50, 10, 1000, 81920, 300, 700, 1980, 2619, 60, 0x0";
    site.program("nvidia-smi", &format!("echo '{row}'"));
    let job = "until [ -s job/devices/n-1/samples.jsonl ]; do sleep 0.05; done";
    let outcome = run(site
        .command(&["--devices"], job)
        .env("SLURMD_NODENAME", "n"))
    .exited(0);
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    assert!(site.read("job/devices/n-1/samples.jsonl").contains("GPU-"));
}

#[test]
fn a_sampler_that_dies_is_a_loss() {
    // A real GPU would be sampled through the driver's library, and not through the stand-in.
    if std::path::Path::new("/dev/nvidiactl").exists() {
        return;
    }
    let site = Site::new("");
    let row = "0, GPU-1, 50, 10, 1000, 81920, 300, 700, 1980, 2619, 60, 0x0";
    let script = format!("[ -e tried ] && kill -KILL $PPID; touch tried; echo '{row}'");
    site.program("nvidia-smi", &script);
    let job = "until [ -s job/devices/*/sampler.log ]; do sleep 0.05; done";
    run(&mut site.command(&["--devices"], job)).exited(0);
    let dropped = json!(["the later GPU samples, as the sampler failed"]);
    assert_eq!(site.record("job/run.json")["dropped"], dropped);
}

#[test]
fn without_a_gpu_devices_is_refused_unless_nothing_is_required() {
    let site = Site::new("");
    let devices = || run(&mut site.command(&["--devices"], "exit 3"));
    if std::path::Path::new("/dev/nvidiactl").exists() {
        // This machine's GPU cannot be hidden from the driver's library.
        devices().exited(3);
        return;
    }
    devices().exited(2).said("Leave out --devices");
    assert!(!site.path("job").exists());
    site.configure(&format!("{BASE}required = false"));
    devices().exited(3).said("going on without --devices");
}
