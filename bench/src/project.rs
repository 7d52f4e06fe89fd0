//! A scratch package, built as a user's would be.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const BENCH: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project(PathBuf);

/// The line that depends on telemetry-core: with all that HTTPS needs, or with no feature.
pub fn core(reports: bool) -> String {
    let path = Path::new(BENCH).with_file_name("telemetry-core");
    let features = match reports {
        true => "features = [\"ring\"]",
        false => "default-features = false",
    };
    format!("telemetry-core = {{ path = {path:?}, {features} }}\n")
}

impl Project {
    /// Its folder is kept from run to run, for the builds that need not be cold.
    pub fn new(name: &str, dependencies: &str) -> Self {
        let this = Self(Path::new(BENCH).join("target/projects").join(name));
        let package = format!("[workspace]\n[package]\nname = \"{name}\"\nedition = \"2024\"\n");
        this.write(
            "Cargo.toml",
            &format!("{package}[profile.release]\nstrip = true\n[dependencies]\n{dependencies}"),
        );
        this.write("src/main.rs", "fn main() {}");
        // The same versions as in the timed program, which has fetched them.
        fs::copy(
            Path::new(BENCH).join("Cargo.lock"),
            this.0.join("Cargo.lock"),
        )
        .unwrap();
        this
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn target(&self) -> PathBuf {
        self.0.join("target")
    }

    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .current_dir(&self.0)
            .args(arguments)
            .args(["--quiet", "--offline"]);
        cargo
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_INCREMENTAL", "0");
        cargo
    }

    /// Seconds for a debug build, with no compile cache.
    pub fn time_build(&self) -> f64 {
        crate::measure::once(|| crate::succeed(self.cargo(&["build"]).env("RUSTC_WRAPPER", ""))).0
    }

    /// The crates that building it compiles, besides itself.
    pub fn crates(&self) -> usize {
        let tree = ["tree", "--edges", "normal,build", "--prefix", "none"];
        let output = self.cargo(&tree).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let lines = str::from_utf8(&output.stdout).unwrap().lines();
        lines
            .map(|line| line.trim_end_matches(" (*)"))
            .collect::<BTreeSet<_>>()
            .len()
            - 1
    }
}
