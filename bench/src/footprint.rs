//! What a reporter adds to a host's binary, and what it uses while idle. It reads Linux's /proc.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use telemetry_core::{App, Telemetry};

use crate::measure::figure;
use crate::project::{Project, core};

const IDLE: Duration = Duration::from_secs(10);

const WITHOUT: &str = "fn main() { loop { std::thread::park() } }";
const WITH: &str = r#"
#[derive(telemetry_core::Telemetry)]
struct Config { #[telemetry] threads: u32 }
const APP: telemetry_core::App<Config> = telemetry_core::App::new("bench", "1.0.0").reviewed(&[MANIFEST]);
fn main() { let _reporter = APP.start(&Config { threads: 8 }); loop { std::thread::park() } }
"#;

/// As in [`WITH`].
#[derive(Telemetry)]
struct Config {
    #[telemetry]
    threads: u32,
}

pub fn run() {
    let project = Project::new("footprint", &core(true));
    project.write("src/main.rs", WITHOUT);
    let manifest = crate::config::manifest(&App::<Config>::new("bench", "1.0.0"));
    project.write(
        "src/bin/reporting.rs",
        &WITH.replace("MANIFEST", &format!("{manifest:?}")),
    );
    let programs =
        ["footprint", "reporting"].map(|name| project.target().join("release").join(name));
    // Cargo's own profile comes last, since its programs are the ones that run below.
    for (lto, level, profile) in [
        ("true", "s", ", with `lto = true` and `opt-level = \"s\"`"),
        ("true", "3", ", with `lto = true`"),
        ("false", "3", ""),
    ] {
        let mut cargo = project.cargo(&["build", "--release"]);
        cargo.env("CARGO_PROFILE_RELEASE_LTO", lto);
        crate::succeed(cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level));
        let [without, with] = programs
            .each_ref()
            .map(|path| fs::metadata(path).unwrap().len());
        figure(
            &format!("added to a stripped release binary{profile}"),
            &format!("{} KiB", (with - without) >> 10),
        );
    }

    let (home, endpoint) = (tempfile::tempdir().unwrap(), crate::server::start());
    let hosts = programs.map(|program| {
        crate::host(program, home.path(), &endpoint)
            .spawn()
            .unwrap()
    });
    let folders = hosts
        .each_ref()
        .map(|host| Path::new("/proc").join(host.id().to_string()));
    thread::sleep(Duration::from_secs(1));
    let before = switches(&folders[1]);
    thread::sleep(IDLE);
    let wake_ups = switches(&folders[1]) - before;
    let threads = status(&folders[1], "Threads:");
    let [private, resident] =
        ["RssAnon:", "VmRSS:"].map(|name| status(&folders[1], name) - status(&folders[0], name));
    for mut host in hosts {
        host.kill().and_then(|()| host.wait()).unwrap();
    }
    assert_eq!(threads, 2, "the reporter was not running");
    figure(
        "memory of an idle reporter",
        &format!("{private} KiB private, {resident} KiB with its code"),
    );
    figure(&format!("its wake-ups in {IDLE:?}"), &wake_ups.to_string());
}

fn status(task: &Path, name: &str) -> u64 {
    let text = fs::read_to_string(task.join("status")).unwrap();
    let line = text
        .lines()
        .find_map(|line| line.strip_prefix(name))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

fn switches(process: &Path) -> u64 {
    let tasks = fs::read_dir(process.join("task")).unwrap();
    tasks
        .map(|task| status(&task.unwrap().path(), "voluntary_ctxt_switches:"))
        .sum()
}
