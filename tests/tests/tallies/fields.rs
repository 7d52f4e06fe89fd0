//! What each kind of field becomes in a tally.

use serde_json::json;
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry, review};

/// The `by` and `fields` of each group, after recording these values as the field `x`.
macro_rules! tallied {
    ([$($option:tt)*] $ty:ty = $values:expr) => {{
        #[derive(Telemetry)]
        enum Event {
            #[telemetry(tally)]
            It { #[telemetry($($option)*)] x: $ty },
        }
        let app = App::<bool, Event>::new("acme", "1.0.0");
        let mut reporter = TestReporter::start(&app, &true);
        $values.into_iter().for_each(|x| reporter.record(&Event::It { x }));
        let tallies = crate::tallies(&app, reporter.heartbeat());
        let groups = tallies.as_array().unwrap().iter();
        json!(Vec::from_iter(groups.flat_map(|tally| [&tally["by"], &tally["fields"]]).filter(|part| **part != json!({}))))
    }};
}

#[test]
fn a_few_values_are_counted_each() {
    assert_eq!(
        tallied!([] Option<bool> = [Some(true), None, Some(true)]),
        json!([{"x": [[null, 1], [true, 2]]}])
    );
    assert_eq!(
        tallied!([bucket = [2, 10]] u8 = [10, 3]),
        json!([{"x": [["2..10", 1], [">=10", 1]]}])
    );
    assert_eq!(
        tallied!([allow = ["b", "a"]] &'static str = ["b", "CANARY", "A"]),
        json!([{"x": [["a", 1], ["b", 1]]}])
    );
    assert_eq!(
        tallied!([allow = [200, 500], other = "500"] u16 = [500, 418]),
        json!([{"x": [["500", 2]]}])
    );
    assert_eq!(
        tallied!([presence] Option<String> = [None]),
        json!([{"x": [[false, 1]]}])
    );
}

#[test]
fn so_are_variants_and_optional_structs_with_what_is_under_them() {
    #[derive(Telemetry)]
    enum Mode {
        Exact,
        Fuzzy(#[telemetry] Option<Typos>),
        #[telemetry(skip)]
        Private,
    }
    #[derive(Telemetry)]
    struct Typos(#[telemetry] Inner);
    #[derive(Telemetry)]
    struct Inner {
        #[telemetry(sum)]
        typos: u8,
    }
    let fuzzy = |typos| Mode::Fuzzy(Some(Typos(Inner { typos })));
    let expected = json!([{"x": [["Exact", 1], ["Fuzzy", 3]], "x.Fuzzy": [[false, 1], [true, 2]], "x.Fuzzy.typos.sum": 400}]);
    assert_eq!(
        tallied!([] Mode = [Mode::Exact, Mode::Private, Mode::Fuzzy(None), fuzzy(200), fuzzy(200)]),
        expected
    );
}

#[test]
fn by_has_a_group_for_null_and_one_for_what_is_excluded() {
    let groups =
        tallied!([by, allow = ["a"]] Option<&'static str> = [Some("a"), None, Some("CANARY")]);
    assert_eq!(groups, json!([{"x": null}, {"x": "a"}]));
}

#[test]
fn sums_saturate_and_what_is_no_number_is_left_out() {
    let most = u64::MAX.to_string();
    assert_eq!(
        tallied!([sum, max] u64 = [u64::MAX, 5]),
        json!([{"x.sum": most, "x.max": most}])
    );
    assert_eq!(
        tallied!([sum, max] i64 = [i64::MIN, -5]),
        json!([{"x.sum": i64::MIN.to_string(), "x.max": -5}])
    );
    assert_eq!(
        tallied!([sum] f64 = [f64::MAX, f64::MAX]),
        json!([{"x.sum": f64::MAX}])
    );
    assert_eq!(
        tallied!([max, histogram] f32 = [f32::NAN, 0.9, -1.0]),
        json!([{"x": [[null, 1], [-1, 1]], "x.max": 0.9}])
    );
    assert_eq!(
        tallied!([sum, max] Option<u8> = [None]),
        json!([{"x.sum": 0}])
    );
    assert_eq!(
        tallied!([count, sum] Vec<String> = [vec![String::new(); 3]]),
        json!([{"x.sum": 3}])
    );
}

#[test]
fn the_check_names_the_by_fields_that_make_a_report_too_large() {
    #[derive(Telemetry)]
    enum Event {
        #[telemetry(tally)]
        Search {
            #[telemetry(by, bucket = [1, 2, 3, 4, 5, 6])]
            terms: u8,
            #[telemetry(by, bucket = [1, 2, 3, 4, 5])]
            shards: u8,
            #[telemetry(histogram)]
            latency: std::time::Duration,
        },
    }
    let faults = review::folder_of(&App::<bool, Event>::new("acme", "1.0.0"), "".as_ref()).faults;
    assert!(
        faults
            .concat()
            .contains("`shards` (6 values) times `terms` (7 values)"),
        "{faults:?}"
    );
}
