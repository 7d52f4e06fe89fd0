//! A host whose lockfile is old: adding us moves nothing in it, and our lowest versions work.

use std::fs;
use std::process::Command;

use telemetry_tests::programs::root;
use telemetry_tests::reporting::host::Host;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;

use crate::cargo::{cargo, succeed, target};

/// Each package's name and version.
fn locked(folder: &std::path::Path) -> Vec<String> {
    let lock: toml::Table = fs::read_to_string(folder.join("Cargo.lock"))
        .unwrap()
        .parse()
        .unwrap();
    let packages = lock["package"].as_array().unwrap().iter();
    packages
        .map(|package| format!("{} {}", package["name"], package["version"]))
        .collect()
}

#[test]
fn adding_us_moves_nothing_that_is_locked_and_our_lowest_ureq_sends() {
    let package = tempfile::tempdir().unwrap();
    let folder = package.path();
    let manifest = "[package]\nname = 'old-lock'\nedition = '2021'\n[features]\ngpu = []\ninstall = []\n\
        [dependencies]\nlibc = '0.2'\nrustls = { version = '0.23', default-features = false, features = ['ring', 'std'] }\n";
    for (name, text) in [
        ("Cargo.toml", manifest),
        ("src/main.rs", include_str!("own_rustls_host.rs")),
        ("telemetry/manifest.json", ""),
    ] {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
    succeed(&mut cargo(folder, "update rustls --precise 0.23.46"));
    let before = locked(folder);
    let repository = tempfile::tempdir().unwrap();
    for arguments in [
        "init --quiet",
        "add --all",
        "-c user.name=test -c user.email=test@example.com commit --quiet --message test",
    ] {
        let mut git = Command::new("git");
        git.env("GIT_DIR", repository.path().join(".git"));
        succeed(
            git.env("GIT_WORK_TREE", root())
                .current_dir(root())
                .args(arguments.split(' ')),
        );
    }
    let url = format!("file://{}", repository.path().display());
    succeed(cargo(folder, "add telemetry-core --git").arg(url));
    succeed(&mut cargo(folder, "fetch"));
    let after = locked(folder);
    assert!(
        before.iter().all(|package| after.contains(package)),
        "{before:?} {after:?}"
    );

    let ours = fs::read_to_string(root().join("telemetry-core/Cargo.toml")).unwrap();
    let lowest = ours
        .split_once("ureq = { version = \">=")
        .unwrap()
        .1
        .split(',')
        .next()
        .unwrap();
    succeed(&mut cargo(
        folder,
        &format!("update ureq --precise {lowest}"),
    ));
    succeed(&mut cargo(folder, "run -- generate"));
    succeed(&mut cargo(folder, "build"));
    let authority = Authority::default();
    let server = Server::https(authority.certify("127.0.0.1"));
    let host = Host::new(target().join("debug/old-lock"))
        .to(&server)
        .env("SSL_CERT_FILE", "ca.pem");
    host.with_file("ca.pem", &authority.pem())
        .run_until("", &server, 1);
    assert_eq!(server.finish().bodies().count(), 2);
}
