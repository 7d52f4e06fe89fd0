//! `--min-count` folds rare plain numbers and lists, hides small selections, and does nothing else.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};

use crate::figures::with;
use crate::host::{Place, parse};
use crate::marking::{Install, MONDAY};
use crate::report::FORMATS;

/// No count, share or rounded quantile of these fleets is such a number.
const NUMBERS: std::ops::Range<u32> = 61_101..61_160;

#[derive(Telemetry)]
#[telemetry(all)]
struct Config {
    gpus: u32,
    #[telemetry]
    sizes: Vec<u32>,
    #[telemetry(allow = [61141, 61142, 61143, 61144, 61145, 61146, 61147, 61148])]
    listed: u32,
}

const APP: App<Config> = App::new("acme", "1.0.0");

fn numbers(text: &str) -> BTreeSet<u32> {
    let numbers = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    let numbers = numbers.filter_map(|number| number.trim_end_matches(".0").parse().ok());
    numbers.filter(|number| NUMBERS.contains(number)).collect()
}

#[test]
fn a_plain_number_is_named_if_and_only_if_enough_installs_have_it() {
    let (mut named, mut folded) = (0, 0);
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let (mut reports, mut fleet) = (Vec::new(), Vec::new());
        for _ in 0..rng.u32(10..50) {
            let mut pick = |first: u32| first + (rng.f64().powi(3) * 8.0) as u32;
            let [gpus, item, listed] = [61_101, 61_121, 61_141].map(&mut pick);
            let (sizes, mut install) = (vec![item], Install::default());
            let config = Config {
                gpus,
                sizes,
                listed,
            };
            // Restarts are no further installs.
            for _ in 0..rng.choice([1, 1, 6]).unwrap() {
                let session = parse(TestReporter::start(&APP, &config).stop());
                reports.extend(install.run(with(session, "time", MONDAY)));
            }
            fleet.push([gpus, item, listed]);
        }
        let place = Place::new();
        place.write("a.jsonl", place.in_version(3, &APP)(reports));
        let minimum = rng.usize(2..6);
        let installs = |number: u32| fleet.iter().filter(|one| one.contains(&number)).count();
        let common = BTreeSet::from_iter(NUMBERS.filter(|number| installs(*number) >= minimum));
        let expected = BTreeSet::from_iter(common.iter().copied().chain(61_141..=61_148));
        for format in FORMATS {
            let ran = place.run(&format!(
                "report a.jsonl --format {format} --min-count {minimum}"
            ));
            assert_eq!(
                numbers(&ran.out),
                expected,
                "seed {seed}, {format}: {}",
                ran.err
            );
        }
        let words = format!("report a.jsonl --format json --min-count {minimum} --by listed");
        let answer: Value = serde_json::from_str(&place.run(&words).out).unwrap();
        let groups = answer["groups"].as_array().into_iter().flatten();
        let groups = json!(Vec::from_iter(groups.map(|group| &group["value"])));
        assert_eq!(
            numbers(&groups.to_string()),
            common.range(61_141..).copied().collect()
        );
        named += common.range(..61_141).count();
        folded += (61_101..61_141)
            .filter(|one| (1..minimum).contains(&installs(*one)))
            .count();
    }
    assert!(named.min(folded) > 20, "{named} {folded}");
}
