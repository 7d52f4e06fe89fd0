//! `was` and `description`, which only describe.

use telemetry_core::{App, Telemetry, review};
use telemetry_format::diff::{Diff, Effect};
use telemetry_format::manifest::Manifest;

fn manifest<C: Telemetry>() -> Manifest {
    let folder = review::folder_of(&App::<C>::new("acme", "1.0.0").reviewed(&[""]), "".as_ref());
    assert_eq!(folder.faults, [""; 0]);
    Manifest::parse(&folder.files[0].1).unwrap()
}

#[derive(Telemetry)]
struct Pool {
    #[telemetry(was = "size")]
    slots: u8,
    #[telemetry(was = ".workers")]
    threads: u8,
    #[telemetry]
    warm: bool,
}

#[test]
fn was_gives_the_whole_old_key_of_all_that_is_under_it() {
    #[derive(Telemetry)]
    struct Config {
        #[telemetry(was = "executor")]
        pool: Pool,
        #[telemetry(flatten, was = "common")]
        joined: Flag,
    }
    #[derive(Telemetry)]
    struct Flag {
        #[telemetry]
        dry: bool,
    }
    let fields = manifest::<Config>().config;
    let pairs = Vec::from_iter(
        fields
            .iter()
            .map(|field| (&*field.key, field.was.as_deref().unwrap())),
    );
    let expected = [
        ("dry", "common.dry"),
        ("pool.slots", "executor.size"),
        ("pool.threads", "workers"),
        ("pool.warm", "executor.warm"),
    ];
    assert_eq!(pairs, expected);
}

#[test]
fn a_renamed_key_widens_only_if_it_tells_more() {
    macro_rules! config {
        ($name:ident: $ty:ty $(, $option:meta)?) => {{
            #[derive(Telemetry)]
            struct Config {
                #[telemetry(summary = "size" $(, $option)?)]
                $name: $ty,
            }
            manifest::<Config>()
        }};
    }
    let old = config!(size: u16);
    for (new, widens) in [
        (config!(slots: u16, was = "size"), 0),
        (config!(slots: u32, was = "size"), 1),
        (config!(slots: u16), 2),
    ] {
        assert_eq!(Diff::between(&old, &new).count(Effect::Widens), widens);
    }
    assert_eq!(
        config!(slots: u16, was = "size").digest,
        config!(slots: u16).digest
    );
    let listed = Diff::between(&old, &config!(size: u16, allow = [200, 404]));
    assert_eq!(listed.changes[0].rule.name, "reducer_added");
}

#[test]
fn a_key_that_leaves_its_variant_widens() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    enum Storage {
        Local,
        S3 { slots: u16 },
    }
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Old {
        storage: Storage,
    }
    #[derive(Telemetry)]
    struct Renamed {
        #[telemetry(was = "storage")]
        store: Storage,
    }
    #[derive(Telemetry)]
    struct Moved {
        #[telemetry(was = "storage.S3.slots")]
        slots: u16,
    }
    let widens = |new| Diff::between(&manifest::<Old>(), &new).count(Effect::Widens);
    assert_eq!(
        [manifest::<Renamed>(), manifest::<Moved>()].map(widens),
        [0, 1]
    );
}

#[test]
fn the_check_fails_if_the_old_key_still_exists_in_another_type() {
    #[derive(Telemetry)]
    struct Config {
        #[telemetry]
        workers: u8,
        #[telemetry]
        pool: Pool,
    }
    let faults = review::folder_of(
        &App::<Config>::new("acme", "1.0.0").reviewed(&[""]),
        "".as_ref(),
    )
    .faults;
    assert!(
        faults.len() == 1 && faults[0].contains("`pool.threads` says that it was `workers`"),
        "{faults:?}"
    );
}

#[test]
fn a_description_takes_the_place_of_the_doc_comment() {
    #[derive(Telemetry)]
    struct Config {
        /// The Authorization header to send.
        #[telemetry(presence, description = "Whether a header is set.")]
        header: String,
    }
    #[derive(Telemetry)]
    enum Event {
        /// For developers.
        #[telemetry(description = "For users.")]
        Loaded,
    }
    let page = &review::folder_of(
        &App::<Config, Event>::new("acme", "1.0.0").reviewed(&[""]),
        "".as_ref(),
    )
    .files[1]
        .1;
    assert!(page.contains("Whether a header is set.") && page.contains("Counted when: For users."));
    assert!(!page.contains("Authorization") && !page.contains("developers"));
}

#[test]
fn of_two_expiries_the_earlier_by_semver_holds() {
    #[derive(Telemetry)]
    #[telemetry(expires = "2.0.0-rc.10")]
    struct Config {
        #[telemetry(expires = "2.0.0-rc.9")]
        legacy: bool,
    }
    assert_eq!(
        manifest::<Config>().config[0].expires.as_deref(),
        Some("2.0.0-rc.9")
    );
}
