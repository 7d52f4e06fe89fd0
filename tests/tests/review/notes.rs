//! `purpose`, `owner` and `expires`.

use std::path::Path;

use serde_json::{Value, json};
use telemetry_core::__ops::Folder;
use telemetry_core::review::folder_of;
use telemetry_core::{App, Telemetry};

#[derive(Telemetry)]
#[telemetry(owner = "core")]
struct Config {
    /// Whether the old scheduler is used.
    #[telemetry(purpose = "to learn when it can go", expires = "2")]
    legacy: bool,
    #[telemetry(purpose = "to size the cache")]
    cache: Cache,
}

#[derive(Telemetry)]
#[telemetry(
    owner = "storage",
    purpose = "unused, as the field that holds it has one"
)]
struct Cache {
    #[telemetry]
    blocks: u16,
    #[telemetry(owner = "kernels", expires = "2.1.0-rc.1")]
    fused: bool,
}

mod bare {
    #[derive(telemetry_core::Telemetry)]
    #[telemetry(all)]
    pub struct Config {
        legacy: bool,
        cache: Cache,
    }

    #[derive(telemetry_core::Telemetry)]
    #[telemetry(all)]
    struct Cache {
        blocks: u16,
        fused: bool,
    }
}

fn folder<C: Telemetry>(version: &'static str) -> Folder {
    folder_of(
        &App::<C>::new("acme", version).reviewed(&[""]),
        Path::new("unwritten"),
    )
}

fn manifest<C: Telemetry>() -> Value {
    folder::<C>("1.0.0").files[0].1.parse().unwrap()
}

#[test]
fn each_key_takes_the_nearest_note() {
    let notes = |field: &Value| {
        json!([
            field["key"],
            field["notes"]["purpose"],
            field["notes"]["owner"],
            field["notes"]["expires"]
        ])
    };
    let found: Value = manifest::<Config>()["config"]
        .as_array()
        .unwrap()
        .iter()
        .map(notes)
        .collect();
    let wanted = json!([
        ["cache.blocks", "to size the cache", "storage", null],
        ["cache.fused", "to size the cache", "kernels", "2.1.0-rc.1"],
        ["legacy", "to learn when it can go", "core", "2.0.0"],
    ]);
    assert_eq!(found, wanted);
    let row = "is used. Purpose: to learn when it can go. Owner: core. Expires in version 2.0.0. |";
    assert!(folder::<Config>("1.0.0").files[1].1.contains(row));
}

#[test]
fn notes_change_no_digest() {
    for digest in ["schema_digest", "digest"] {
        assert_eq!(
            manifest::<Config>()[digest],
            manifest::<bare::Config>()[digest]
        );
    }
}

#[test]
fn a_key_fails_the_check_from_its_expiry_on() {
    for (version, expired) in [
        ("1.99.0", 0),
        ("2.0.0-rc.1", 0),
        ("2.0.0", 1),
        ("2.0.0+build", 1),
        ("v1.0.0", 0),
        ("v2.0.0", 1),
        ("10.0.0", 2),
    ] {
        assert_eq!(folder::<Config>(version).faults.len(), expired, "{version}");
    }
}

#[test]
#[should_panic = "config key `legacy` (owner: core) expired in version 2.0.0, and this is 2.0.1"]
fn the_check_names_the_expired_key() {
    let folder = tempfile::tempdir().unwrap();
    telemetry_core::review::assert_current(
        &App::<Config>::new("acme", "2.0.1").reviewed(&[""]),
        folder.path(),
    );
}

#[test]
fn the_earliest_expiry_on_the_way_to_a_key_holds() {
    #[derive(Telemetry)]
    #[telemetry(expires = "10.0.0")]
    struct Outer {
        #[telemetry(expires = "11.0.0")]
        cache: Cache,
    }
    let config = &manifest::<Outer>()["config"];
    assert_eq!(
        [
            &config[0]["notes"]["expires"],
            &config[1]["notes"]["expires"]
        ],
        ["10.0.0", "2.1.0-rc.1"]
    );
}

#[test]
fn an_event_expires_without_a_field_and_takes_no_summary() {
    #[derive(Telemetry)]
    #[telemetry(expires = "1.0.0", owner = "core")]
    #[expect(dead_code)]
    enum Event {
        Started,
    }
    #[derive(Telemetry)]
    #[expect(dead_code)]
    enum Summed {
        Loaded(#[telemetry(summary = "layers")] u8),
    }
    let expired = folder_of(
        &App::<bool, Event>::new("acme", "1.4.0").reviewed(&[""]),
        Path::new(""),
    );
    assert!(expired.faults[0].starts_with("event `Started` (owner: core) expired"));
    assert!(
        expired.files[1]
            .1
            .contains("Owner: core. Expires in version 1.0.0.")
    );
    let summed = folder_of(
        &App::<bool, Summed>::new("acme", "1.4.0").reviewed(&[""]),
        Path::new(""),
    );
    assert!(summed.faults[0].starts_with("`Summed::Loaded` is part of an event"));
}
