//! Hosts that already use rustls, each built as a package of its own.

use std::fs;

use telemetry_tests::programs::root;
use telemetry_tests::reporting::host::{Ended, Host};
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;
use tempfile::TempDir;

use crate::cargo::{cargo, run, succeed, target};

/// As the README has it for such hosts.
const REPORTER: &str = "--default-features";

struct Package(TempDir);

impl Package {
    /// With these options for telemetry-core, and these features of rustls.
    fn new(ours: &str, rustls: &str) -> Self {
        let this = Self(TempDir::new().unwrap());
        let manifest = format!(
            "[package]\nname = 'own-rustls'\nedition = '2024'\n[features]\ngpu = []\ninstall = []\n\
             [dependencies]\nlibc = '0.2'\n\
             rustls = {{ version = '0.23', default-features = false, features = [{rustls}] }}\n"
        );
        for (name, text) in [
            ("Cargo.toml", &*manifest),
            (
                "Cargo.lock",
                &fs::read_to_string(root().join("Cargo.lock")).unwrap(),
            ),
            ("src/main.rs", include_str!("own_rustls_host.rs")),
            ("telemetry/manifest.json", ""),
        ] {
            let path = this.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        this.add("telemetry-core", ours);
        this
    }

    fn add(&self, name: &str, options: &str) {
        succeed(
            cargo(self.0.path(), &format!("add --offline {options} --path")).arg(root().join(name)),
        );
    }

    fn cargo(&self, arguments: &str) -> String {
        succeed(&mut cargo(self.0.path(), arguments))
    }

    /// Builds it with the default build's manifest, and runs it until it has sent that many reports.
    fn run(&self, build: &str, reports: usize) -> Ended {
        self.cargo("run -- generate");
        self.cargo(build);
        let authority = Authority::default();
        let server = Server::https(authority.certify("127.0.0.1"));
        let host = Host::new(target().join("debug/own-rustls")).to(&server);
        let host = host
            .env("SSL_CERT_FILE", "ca.pem")
            .with_file("ca.pem", &authority.pem());
        let running = host.spawn("");
        server.wait_for(reports);
        let ended = running.end();
        assert_eq!(server.finish().connections > 0, reports > 0, "{ended:?}");
        ended
    }
}

#[test]
fn with_the_readmes_line_a_host_keeps_whichever_provider_it_chose() {
    for (rustls, build) in [
        ("'default'", "build"),
        ("'ring'", "build"),
        ("'default', 'ring'", "build --features install"),
    ] {
        let package = Package::new(REPORTER, rustls);
        let ended = package.run(build, 1);
        assert!(
            ended.status.success() && ended.stderr.contains("a worker"),
            "{ended:?}"
        );
        assert_eq!(ended.said("client"), "built");
        assert_eq!(ended.stdout.contains("installed: used"), build != "build");
        package.cargo("run -- check");
    }
}

#[test]
fn a_second_provider_from_us_fails_generate_and_check() {
    let package = Package::new("--features ring", "'default'");
    for word in ["generate", "check"] {
        let (passed, printed) = run(&mut cargo(package.0.path(), &format!("run -- {word}")));
        assert!(
            !passed && printed.contains("both crypto providers"),
            "{printed}"
        );
    }
}

#[test]
fn without_a_provider_reporting_is_off_and_otel_turns_none_on() {
    let package = Package::new(REPORTER, "");
    let ended = package.run("build", 0);
    assert_eq!(ended.said("status"), "NoTlsProvider");
    assert!(!ended.stderr.contains("reports its usage"), "{ended:?}");

    package.add("telemetry-ops", "--no-default-features --features otel");
    let tree = package.cargo("tree --prefix none");
    assert!(tree.contains("\nopentelemetry-otlp v"), "{tree}");
    assert!(
        !tree.contains("\nring v") && !tree.contains("aws-lc"),
        "{tree}"
    );
}

#[test]
fn a_build_with_a_feature_that_adds_a_key_sends_nothing() {
    let ended = Package::new(REPORTER, "'ring'").run("build --features gpu", 0);
    assert!(ended.said("status").starts_with("NotReviewed"), "{ended:?}");
}
