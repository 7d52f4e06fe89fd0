//! Where it crashed: the real reporter's sites, their runs, and their lines in the source.

use std::sync::{Arc, mpsc};

use serde_json::{Value, json};
use telemetry_core::__simulation::{Computer, Response};
use telemetry_core::review::folder_of;
use telemetry_core::{App, Outcome};
use telemetry_format::report::Site;

use crate::host::{Place, assert_fits};
use crate::marking::{DAY, MONDAY};

fn app(version: &'static str) -> App<bool> {
    App::new("acme", version).phases(&["load"]).count_panics()
}

/// One install's runs within a minute: each with its version, and the panics that it survives.
fn place(runs: &[(&'static str, &[Site])]) -> Place {
    let (receiver, stored) = mpsc::channel();
    let network = move |body: &str, _| {
        receiver.send(format!("{}\n", body.trim_end())).unwrap();
        Response::Status(204)
    };
    let computer = Computer::new(1, (MONDAY - DAY).into(), Arc::new(network));
    let first: (_, &[_]) = ("0.1.0", &[]);
    for (time, (version, sites)) in
        (u64::from(MONDAY) + 600..).zip([&first].into_iter().chain(runs))
    {
        let mut run = computer.start(app(version).reporter(), &true, None, None);
        sites.iter().for_each(|site| run.panic(*site, false));
        run.finish(Outcome::Ok);
        run.exit();
        computer.set_clock(time);
    }
    assert!(computer.upload(&app("1.0.0")));
    let place = Place::new();
    place.write(
        "new.json",
        &folder_of(&app("1.0.0"), "".as_ref()).files[0].1,
    );
    place.write("a.jsonl", String::from_iter(stored.try_iter()));
    place
}

/// With a home and a toolchain of its own.
fn answer(place: &Place, options: &str) -> Value {
    let mut command = place.command(format!("report a.jsonl --format json {options}").trim());
    command.env("CARGO_HOME", place.path("cargo"));
    command.envs(["HOME", "USERPROFILE"].map(|name| (name, place.path("home"))));
    let output = command.env("PATH", place.path("bin")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The paths and texts that each site fits, in the order of their lines.
fn fits(answer: &Value) -> Vec<String> {
    let mut sites = Vec::from_iter(answer["panic_sites"].as_array().unwrap());
    sites.sort_by_key(|site| site["site"].as_str().unwrap().split(':').nth(1));
    let line = |one: &Value| {
        format!(
            "{} {}",
            one["path"].as_str().unwrap(),
            one["text"].as_str().unwrap()
        )
    };
    let lines = |site: &Value| {
        Vec::from_iter(site["source"].as_array().unwrap().iter().map(line)).join(" | ")
    };
    sites.into_iter().map(lines).collect()
}

#[test]
fn each_release_has_its_sites_with_their_runs() {
    let [one, other] = [3, 4].map(|line| Site::new("abc", line, 1));
    let place = place(&[
        ("1.0.0", &[one, one]),
        ("1.0.0", &[one]),
        ("1.0.0", &[one, other]),
        ("1.0.0", &[]),
        ("1.1.0", &[one]),
    ]);
    let answer = answer(&place, "");
    let sites = answer["panic_sites"].as_array().unwrap().iter();
    let figures = |site: &Value| {
        let runs = &site["runs"];
        json!([
            site["version"],
            site["site"],
            site["panics"],
            runs["count"],
            runs["of"],
            site["without_restarts"]
        ])
    };
    assert_eq!(
        Value::from_iter(sites.map(figures)),
        json!([
            ["1.1.0", "ba7:3:1", 1, 1, 1, 1],
            ["1.0.0", "ba7:3:1", 4, 3, 4, 1],
            ["1.0.0", "ba7:4:1", 1, 1, 4, 1],
        ])
    );
    assert_fits("usage", [answer]);
    let selected = self::answer(&place, "--where site=BA7:4:1 --min-count 1");
    assert_eq!(selected["usage"]["totals"]["sessions"], 1);
    let typo = place.run("report a.jsonl --where site=cache.rs:4");
    assert!(
        typo.code == 2 && typo.err.contains("a site such as"),
        "{}",
        typo.err
    );
}

#[test]
#[cfg(unix)]
fn a_site_is_found_in_the_host_in_a_dependency_and_in_std() {
    use std::os::unix::fs::PermissionsExt;

    let sites = [
        Site::new(r"C:\Users\alice\acme\src\cache.rs", 1, 11),
        Site::new(
            r"C:\Users\alice\.cargo\registry\src\index-1\sha-1-0.10.1\src\lib.rs",
            2,
            1,
        ),
        Site::new("/rustc/0123/library/core/src/time.rs", 3, 1),
        Site::new(
            "/home/bob/.cargo/git/checkouts/fork-77/0a1b2c3/src/tree.rs",
            4,
            1,
        ),
        Site::new("/build/vendor/sha-1/src/block.rs", 5, 1),
        Site::new("src/mod.rs", 6, 1),
        Site::new("src/cache.rs", 7, 2),
        Site::new("src/sum.rs", 8, 1),
    ];
    let place = place(&[("1.0.0", &sites)]);
    let at = |line: usize, text: &str| "\r\n".repeat(line - 1) + text;
    let lock = "[[package]]\nname = 'sha-1'\nversion = '0.10.1'\nsource = 'registry+x'\n\
                [[package]]\nname = 'fork'\nversion = '1.0.0'\nsource = 'git+x#0a1b2c3d4e'\n";
    for (path, text) in [
        ("acme/Cargo.lock", lock.to_owned()),
        // A tab is four columns wide, and this letter two.
        (
            "acme/src/cache.rs",
            "\u{feff}\t\"界\"  unwrap(<b>)".to_owned() + &at(7, "panic!()"),
        ),
        ("acme/src/lib.rs", at(2, "panic!(\"of the host\")")),
        ("acme/src/a/mod.rs", at(6, "todo!()")),
        ("acme/src/b/mod.rs", at(6, "assert!(b)")),
        ("acme/src/c/mod.rs", at(6, "name")),
        ("acme/src/sum.rs", at(8, "a + b")),
        ("acme/src/a/sum.rs", at(8, "let a")),
        (
            "cargo/registry/src/index-2/sha-1-0.10.1/tests/lib.rs",
            at(2, "panic!()"),
        ),
        ("acme/target/CACHEDIR.TAG", String::new()),
        ("acme/target/package/sum.rs", at(8, "a + b")),
        (
            "cargo/registry/src/index-2/sha-1-0.10.1/src/lib.rs",
            at(2, "panic!()"),
        ),
        (
            "cargo/registry/src/index-2/sha-1-0.10.1/src/block.rs",
            at(5, "[0]"),
        ),
        (
            "cargo/registry/src/index-2/sha-1-0.9.0/src/lib.rs",
            at(2, "panic!()"),
        ),
        (
            "cargo/git/checkouts/fork-88/0a1b2c3/src/tree.rs",
            at(4, "unreachable!()"),
        ),
        (
            "rust/lib/rustlib/src/rust/library/core/src/time.rs",
            at(3, "expect()"),
        ),
        (
            "bin/rustc",
            format!("#!/bin/sh\necho '{}'\n", place.path("rust").display()),
        ),
    ] {
        place.write(path, text);
    }
    std::fs::set_permissions(place.path("bin/rustc"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(
        fits(&answer(&place, "--source acme")),
        [
            "src/cache.rs \"界\"  unwrap(<b>)",
            "sha-1-0.10.1/src/lib.rs panic!()",
            "library/core/src/time.rs expect()",
            "0a1b2c3/src/tree.rs unreachable!()",
            "sha-1-0.10.1/src/block.rs [0]",
            "src/a/mod.rs todo!() | src/b/mod.rs assert!(b)",
            "",
            "src/sum.rs a + b",
        ]
    );
    for format in ["text", "html"] {
        let out = place
            .run(&format!("report a.jsonl --source acme --format {format}"))
            .out;
        for words in [
            "src/cache.rs:1",
            "fits no file",
            "fits several files",
            "the one file that fits",
        ] {
            assert!(out.contains(words), "{format}: {words}");
        }
        assert_eq!(out.contains("unwrap(<b>)"), format == "text");
    }
}

#[test]
fn a_release_is_looked_up_in_its_own_source() {
    let [first, second] = [1, 2].map(|line| [Site::new("main.rs", line, 1)]);
    let place = place(&[("1.0.0", &first), ("1.1.0", &second)]);
    place.write("old/main.rs", "panic!(1)\npanic!(2)");
    place.write("a=b/main.rs", "panic!(3)\npanic!(4)");
    assert_eq!(
        fits(&answer(&place, "--source a=b --source v1.0.0=old")),
        ["main.rs panic!(1)", "main.rs panic!(4)"]
    );
    place.write("home/new/main.rs", "panic!(5)\npanic!(6)");
    assert_eq!(
        fits(&answer(&place, "--source old --source 1.1.0=~/new")),
        ["main.rs panic!(1)", "main.rs panic!(6)"]
    );
    let without = &answer(&place, "--source 1.0.0=old")["panic_sites"][0];
    assert_eq!(
        json!([without["version"], without["source"]]),
        json!(["1.1.0", null])
    );
    for folder in ["gone", "a.jsonl"] {
        let ran = place.run(&format!("report a.jsonl --source {folder}"));
        assert!(ran.code == 2 && ran.err.contains("checkout"), "{}", ran.err);
    }
}

#[test]
fn a_report_with_more_than_a_site_is_refused() {
    let place = place(&[("1.0.0", &[Site::new("abc", 3, 1)])]);
    let reports = std::fs::read_to_string(place.path("a.jsonl")).unwrap();
    let stop = reports
        .lines()
        .find(|line| line.contains("panic_sites"))
        .unwrap();
    let site = r#"{"count":1,"runs":1,"site":"ba7:3:1"}"#;
    let nine = Vec::from_iter((1..10).map(|line| site.replace(":3:", &format!(":{line}:"))));
    for (old, new, key) in [
        (site, site.replace("ba7", "src/CANARY.rs"), "panic_sites"),
        (site, site.replace("ba7", "ba78"), "panic_sites"),
        (site, site.replace('1', "2"), "panic_sites"),
        (site, format!("{site},{site}"), "panic_sites"),
        (site, nine.join(","), "panic_sites"),
        (r#"["ba7:3:1"]"#, r#"["ba7:4:1"]"#.to_owned(), "setup_sites"),
        (r#"["ba7:3:1",0"#, r#"["CANARY",0"#.to_owned(), "marks"),
    ] {
        place.write("b.jsonl", stop.replace(old, &new));
        let ran = place.run("report b.jsonl");
        assert!(ran.code == 1 && ran.err.contains(key), "{new}: {}", ran.err);
        assert!(!(ran.out + &ran.err).contains("CANARY"));
    }
}
