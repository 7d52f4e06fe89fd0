//! The cuts at 256 items and at 64 KiB.

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};
use telemetry_tests::reduced;

fn numbers(count: u32) -> Vec<u32> {
    (0..count).rev().collect()
}

#[test]
fn a_sequence_is_cut_to_its_first_256_items() {
    let whole = x(numbers(256));
    whole.is_x(numbers(256));
    assert_eq!(whole.meta["sequence_truncated"], false);

    let cut = x(numbers(257));
    cut.is_x(&numbers(257)[..256]);
    assert_eq!(cut.meta["sequence_truncated"], true);
    assert_eq!(cut.meta["payload_truncated"], false);
}

#[test]
fn the_cut_applies_at_any_level() {
    let cut = x(vec![vec![1], numbers(300)]);
    cut.is_x(json!([[1], numbers(300)[..256]]));
    assert_eq!(cut.meta["sequence_truncated"], true);
}

#[test]
fn cut_columns_keep_the_true_count() {
    #[derive(Clone, Telemetry)]
    struct Row {
        #[telemetry]
        on: bool,
    }
    let cut = x(vec![Row { on: true }; 1000]);
    cut.is(json!({"x": 1000, "x[].on": vec![true; 256]}));
    assert_eq!(cut.meta["sequence_truncated"], true);
}

#[test]
fn an_item_past_the_cut_excludes_nothing() {
    x([vec![1.0; 256], vec![f64::NAN]].concat()).is_x(vec![1; 256]);
}

#[test]
fn a_sequence_that_is_not_reported_is_not_cut() {
    let counted = reduced!([count] Vec<u32> = numbers(300));
    assert_eq!(counted.meta["sequence_truncated"], false);
    let excluded = x(vec![f64::NAN; 300]);
    assert_eq!(excluded.meta["sequence_truncated"], false);
}

/// Takes 514 bytes for each row, and one more.
fn zeros(rows: usize) -> Vec<Vec<u32>> {
    vec![vec![0; 256]; rows]
}

#[test]
fn a_config_may_take_exactly_64_kib() {
    let mut grid = zeros(127);
    grid[0][..251].fill(10);
    let fits = x(&grid);
    assert_eq!(fits.config_json.len(), 65_536);
    assert_eq!(fits.meta["payload_truncated"], false);

    grid[1][0] = 10;
    let over = x(&grid);
    over.is(json!({}));
    assert_eq!(over.meta["payload_truncated"], true);
    assert_eq!(over.meta["sequence_truncated"], false);
}

#[test]
fn the_longest_values_are_dropped_until_it_fits_and_ties_go_by_key() {
    #[derive(Telemetry)]
    struct Config {
        #[telemetry]
        c: Vec<Vec<u32>>,
        #[telemetry]
        b: Vec<Vec<u32>>,
        #[telemetry]
        a: Vec<Vec<u32>>,
    }
    let config = |a, b, c| {
        root(&Config {
            a: zeros(a),
            b: zeros(b),
            c: zeros(c),
        })
    };
    config(50, 60, 40).is(json!({"a": zeros(50), "c": zeros(40)}));
    config(1, 200, 150).is(json!({"a": zeros(1)}));
    config(70, 70, 1).is(json!({"b": zeros(70), "c": zeros(1)}));
}
