//! What `App::daily` adds to one run of the example tool, beside the same tool opted out.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::measure::once;

const ROUNDS: usize = 2000;
const GOAL_S: f64 = 0.001;

pub fn run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let target = root.join("target");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--quiet", "--release", "--package", "example-tool"]);
    crate::succeed(cargo.current_dir(root).env("CARGO_TARGET_DIR", &target));

    // On a disk, as a user's home is. The system's temporary folder may be in memory.
    let homes = [(); 2].map(|()| tempfile::tempdir_in(&target).unwrap());
    let endpoint = crate::server::start();
    let mut tools = [(&homes[0], "on"), (&homes[1], "off")].map(|(home, mode)| {
        let mut tool = Command::new(target.join("release/example-tool"));
        tool.arg("words")
            .arg(root.join("LICENSE-MIT"))
            .stdout(Stdio::null());
        tool.env_clear()
            .env("HOME", home.path())
            .env("EXAMPLE_TOOL_TELEMETRY", mode);
        tool.env("EXAMPLE_TOOL_TELEMETRY_ENDPOINT", &endpoint);
        tool
    });
    let rounds = Vec::from_iter(
        (0..ROUNDS).map(|_| tools.each_mut().map(|tool| once(|| crate::succeed(tool)).0)),
    );
    let folder = homes[0].path().join(".local/state/example-tool/telemetry");
    let mut names = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().file_name());
    assert!(
        names.any(|name| name.to_string_lossy().starts_with("sum-")),
        "the tool kept no totals"
    );

    // The mean also has the runs that add the others' files up.
    let [on, off] = [0, 1].map(|which| {
        let mut seconds = Vec::from_iter(rounds.iter().map(|round| round[which]));
        seconds.sort_by(f64::total_cmp);
        [
            seconds[ROUNDS / 2],
            seconds.iter().sum::<f64>() / ROUNDS as f64,
        ]
    });
    for ((name, on), off) in ["median", "mean"].into_iter().zip(on).zip(off) {
        let verdict = if on - off <= GOAL_S { "met" } else { "MISSED" };
        println!(
            "| a run of a `daily` tool, {name} | {} | the same, opted out | {} | {:.2}× | ≤ 1 ms more, {verdict}: {} |",
            precise(on),
            precise(off),
            on / off,
            precise(on - off),
        );
    }
}

fn precise(seconds: f64) -> String {
    format!("{:.2} ms", seconds * 1e3)
}
