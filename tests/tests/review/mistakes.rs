//! Declarations that compile, but would lose reports or leak. Each fails the review.

use std::time::Duration;

use telemetry_core::{App, NoEvents, Telemetry, review};

#[derive(Telemetry)]
#[telemetry(all)]
struct Config {
    cache: Unmarked,
    again: Vec<Mode>,
    mode: Mode,
    optional: Option<Unmarked>,
    decided: Skipped,
    #[telemetry(bucket = [Duration::from_secs(1)])]
    timeout_ms: u64,
    #[telemetry(bucket = [Duration::from_secs(1)])]
    timeout: Duration,
}

#[derive(Telemetry)]
struct Unmarked {
    blocks: u32,
}

#[derive(Telemetry)]
struct Skipped {
    #[telemetry(skip)]
    path: String,
}

#[derive(Telemetry)]
enum Mode {
    Plain,
    Forgotten(u8),
    Partly {
        path: String,
        #[telemetry]
        direct: bool,
    },
}

fn app<C: Telemetry, E: Telemetry>() -> App<C, E> {
    App::new("acme", "1.0.0").reviewed(&[""])
}

fn faults<C, E>(app: App<C, E>) -> Vec<String> {
    review::folder_of(&app, "".as_ref()).faults
}

#[track_caller]
fn assert_one(faults: Vec<String>, parts: &[&str]) {
    assert!(
        faults.len() == 1 && parts.iter().all(|part| faults[0].contains(part)),
        "{faults:?}"
    );
}

#[test]
fn each_mistake_in_a_type_is_named_once() {
    let faults = faults(app::<Config, NoEvents>());
    let subjects = Vec::from_iter(faults.iter().filter_map(|fault| fault.split('`').nth(1)));
    assert_eq!(
        subjects,
        ["Config.cache", "Config.timeout_ms", "Mode::Forgotten"]
    );
}

#[test]
fn a_group_needs_claps_names() {
    #[derive(Telemetry)]
    #[telemetry(names = "clap", all)]
    struct Cli {
        group: Skipped,
    }
    assert_one(
        faults(app::<Cli, NoEvents>()),
        &["`Skipped`", "names = \"clap\""],
    );
}

#[test]
fn an_app_names_its_manifest() {
    let bare = App::<bool>::new("acme", "1.0.0");
    assert_one(faults(bare), &[".reviewed(&[include_str!("]);
    assert_one(faults(bare.reviewed(&[])), &[".reviewed(&[include_str!("]);
}

#[test]
fn a_version_starts_with_three_numbers() {
    let of = |version| faults(App::<bool>::new("acme", version).reviewed(&[""]));
    assert_one(of("1.4"), &["1.4.0"]);
    assert_eq!(
        [of("v1.4.0"), of("1.0.0-7-g1a2b3c4-my_branch")].concat(),
        [""; 0]
    );
}

#[test]
fn plain_http_stays_on_the_machine() {
    let of = |url| faults(app::<bool, NoEvents>().endpoint(url));
    for url in [
        "http://usage.example.com/v1/reports",
        "HTTP://192.0.2.1:8470",
        "http://localhost.example.com/",
        "http://127.0.0.1.example.com/",
        "http://localhost:1@example.com/",
        "http://example.com/@localhost",
        "ftp://localhost/",
    ] {
        assert_one(of(url), &["https://"]);
    }
    for url in [
        "http://127.0.0.1:8470/v1/reports",
        "http://LocalHost",
        "http://me:pw@[::1]:80/",
        "https://example.com",
        "file:///reports",
    ] {
        assert_eq!(of(url), [""; 0]);
    }
}

#[test]
fn a_number_with_an_identifying_name_needs_a_purpose() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config {
        random_seed: u64,
        #[telemetry(purpose = "to pick a default that is free")]
        port: u16,
        #[telemetry(changed = 0)]
        node_id: u32,
    }
    assert_one(
        faults(app::<Config, NoEvents>()),
        &["`random_seed`", "purpose = "],
    );
}

#[test]
fn all_combinations_of_the_plain_events_fit_into_a_report() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    enum One<T> {
        Done(T),
    }
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Both<A, B> {
        a: A,
        b: B,
    }
    #[derive(Telemetry)]
    #[telemetry(all)]
    enum Either<T> {
        A(T),
        B(T),
    }
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Wordy {
        a_name_so_long_that_its_bytes_fill_a_report_before_the_count_of_combinations_does: bool,
    }
    assert_eq!(faults(app::<bool, One<Both<u8, bool>>>()), [""; 0]);
    // Variants add up, and do not multiply.
    assert_eq!(faults(app::<bool, One<Either<u8>>>()), [""; 0]);
    for faults in [
        faults(app::<bool, One<Both<u8, u8>>>()),
        faults(app::<bool, One<Both<u8, Wordy>>>()),
        faults(app::<bool, One<Duration>>()),
        faults(app::<bool, Either<Both<u8, bool>>>()),
    ] {
        assert_one(faults, &["telemetry(tally)"]);
    }
}

#[test]
fn the_marks_of_a_tallys_values_take_room_in_a_report() {
    macro_rules! ten {
        ($name:ident, $inner:ty) => {
            #[derive(Telemetry)]
            #[telemetry(all)]
            struct $name {
                a: $inner,
                b: $inner,
                c: $inner,
                d: $inner,
                e: $inner,
                f: $inner,
                g: $inner,
                h: $inner,
                i: $inner,
                j: $inner,
            }
        };
    }
    ten!(Ten, bool);
    ten!(Hundred, Ten);
    ten!(Thousand, Hundred);
    #[derive(Telemetry)]
    #[telemetry(all)]
    enum Event {
        #[telemetry(tally)]
        Done {
            a: Thousand,
            b: Thousand,
            c: Thousand,
        },
    }
    // The tally alone takes 150 KiB.
    assert_one(faults(app::<bool, Event>()), &["the tallies could take"]);
}

#[test]
fn a_daily_app_needs_its_folder_and_one_subcommand() {
    let faults = |app: App<bool>| {
        telemetry_core::review::folder_of(&app.reviewed(&[""]), "".as_ref())
            .faults
            .concat()
    };
    let daily = App::new("acme", "1.0.0").daily(&["self", "telemetry", "upload"]);
    assert_eq!(
        [faults(daily), faults(daily.subcommand("self telemetry"))],
        ["", ""]
    );
    assert!(faults(daily.subcommand("--telemetry")).contains("remove `.subcommand(..)`"));
    assert!(faults(daily.without_state()).contains("remove `.without_state()`"));
}
