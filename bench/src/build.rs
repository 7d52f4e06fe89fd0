//! What depending on the library, and deriving its trait, add to a build.

use std::fs;

use crate::measure::{compare, figure, medians, row};
use crate::project::{Project, core};

pub fn cold() {
    let ours = Project::new("default", &core(true));
    let peer = Project::new("peer", "posthog-rs = \"*\"\n");
    let (few, many) = (ours.crates(), peer.crates());
    let cells = [
        "crates, with `ring`",
        &few.to_string(),
        "posthog-rs",
        &many.to_string(),
    ];
    row(cells, few as f64 / many as f64, 1.0 / 3.0);
    let least = Project::new("minimal", &core(false)).crates();
    let verdict = if least <= 20 { "met" } else { "MISSED" };
    println!("| crates, `default-features = false` | {least} | | | | ≤ 20, {verdict} |");

    let [ours, peer] = [ours, peer].map(|project| {
        if project.target().exists() {
            fs::remove_dir_all(project.target()).unwrap();
        }
        project.time_build()
    });
    compare(
        "cold debug build, with `ring`",
        ours,
        "posthog-rs",
        peer,
        1.0 / 3.0,
    );
}

pub fn derive() {
    let serde = "serde = { version = \"1\", features = [\"derive\"] }\nserde_json = \"1\"\n";
    let project = Project::new("derive", &(core(false) + serde));
    let build = |derive, mark, usage| {
        project.write("src/main.rs", &source(derive, mark, usage));
        project.time_build()
    };
    let [plain, ours, serialize] = medians(
        9,
        [
            &mut || build("", "", "config"),
            &mut || {
                build(
                    "telemetry_core::Telemetry",
                    "#[telemetry]",
                    "telemetry_core::capture(&config)",
                )
            },
            &mut || {
                build(
                    "serde::Serialize",
                    "",
                    "serde_json::to_vec(&config).is_ok()",
                )
            },
        ],
    );
    let work = "debug build time added by deriving for 300 fields, and one use";
    compare(
        work,
        ours - plain,
        "`derive(Serialize)`",
        serialize - plain,
        1.0,
    );
    figure("the build that they add to", &crate::measure::time(plain));
}

/// Ten structs of thirty documented fields, and one that holds them.
fn source(derive: &str, mark: &str, usage: &str) -> String {
    const TYPES: [&str; 6] = ["u32", "bool", "u64", "f64", "Option<u32>", "bool"];
    let declare = |name: &str, types: Vec<String>| {
        let field =
            |(number, ty)| format!("/// Setting {number}.\n{mark} pub field_{number}: {ty},\n");
        let fields: String = types.into_iter().enumerate().map(field).collect();
        format!("#[derive(Default, {derive})]\npub struct {name} {{\n{fields}}}\n")
    };
    let names: Vec<String> = (0..10).map(|number| format!("Section{number}")).collect();
    let types = || {
        TYPES
            .iter()
            .cycle()
            .take(30)
            .map(ToString::to_string)
            .collect()
    };
    let sections: String = names.iter().map(|name| declare(name, types())).collect();
    let main =
        format!("fn main() {{ let config = Config::default(); std::hint::black_box({usage}); }}");
    sections + &declare("Config", names) + &main
}
