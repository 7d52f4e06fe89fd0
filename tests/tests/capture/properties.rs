//! What holds for every config, tried on seeded random ones.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};
use telemetry_tests::everything::{CANARY, Everything};
use telemetry_tests::oracle::{Schema, canonical};

const SEEDS: std::ops::Range<u64> = 0..300;

#[test]
fn no_output_holds_the_canary() {
    for seed in SEEDS {
        let capture = telemetry_core::capture(&Everything::from_seed(seed));
        assert!(capture.meta_json().contains(r#""capture_succeeded":true"#));
        let output = format!(
            "{} {} {capture:?}",
            capture.config_json(),
            capture.meta_json()
        );
        assert!(
            !output.to_uppercase().contains(CANARY),
            "seed {seed}: {output}"
        );
    }
}

#[test]
fn the_bytes_are_those_of_another_rfc_8785_implementation() {
    for seed in SEEDS {
        let capture = telemetry_core::capture(&Everything::from_seed(seed));
        for json in [capture.config_json(), capture.meta_json()] {
            assert_eq!(json, canonical(&json.parse().unwrap()), "seed {seed}");
        }
    }
}

#[test]
fn a_float_keeps_its_value() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let (double, single) = (f64::from_bits(rng.u64(..)), f32::from_bits(rng.u32(..)));
        if double.is_finite() && single.is_finite() {
            x(double).is_x(double);
            assert_eq!(x(single).config["x"].to_string().parse(), Ok(single));
        }
    }
}

#[test]
fn captures_match_the_schemas() {
    let (config, meta) = (Schema::of("config"), Schema::of("meta"));
    for seed in SEEDS {
        let captured = root(&Everything::from_seed(seed));
        config.assert_valid(&captured.config);
        meta.assert_valid(&captured.meta);
    }
}

#[test]
fn the_schemas_refuse_what_is_no_capture() {
    assert!(!Schema::of("config").accepts(&json!({"section": {"nested": 1}})));
    assert!(!Schema::of("meta").accepts(&json!({})));
}

#[test]
fn hash_order_changes_nothing() {
    for seed in SEEDS {
        let [one, other] = [seed; 2].map(|seed| root(&Everything::from_seed(seed)));
        assert_eq!(one, other, "seed {seed}");
    }
}

#[test]
fn declaration_order_changes_nothing() {
    macro_rules! capture_of {
        ([$($variant:ident)*] $($field:ident: $ty:ty,)*) => {
            |seed: u64| {
                #[derive(PartialEq, Eq, Hash, Telemetry)]
                enum Kind { $($variant(#[telemetry] u8),)* }
                #[derive(PartialEq, Eq, Hash, Telemetry)]
                struct Row { $(#[telemetry] $field: $ty,)* }
                let mut rng = Rng::with_seed(seed);
                let row = |_| Row {
                    a: rng.u8(..3),
                    a_b: rng.bool(),
                    b: rng.choice([Kind::One, Kind::Two, Kind::Three]).unwrap()(rng.u8(..2)),
                    c: rng.bool().then(|| rng.i64(..)),
                };
                x((0..20).map(row).collect::<HashSet<_>>())
            }
        };
    }
    let forward = capture_of!([One Two Three] a: u8, a_b: bool, b: Kind, c: Option<i64>,);
    let backward = capture_of!([Three Two One] c: Option<i64>, b: Kind, a_b: bool, a: u8,);
    for seed in SEEDS {
        assert_eq!(forward(seed), backward(seed), "seed {seed}");
    }
}

#[test]
fn threads_that_capture_at_once_agree() {
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| x(Everything::from_seed(1))));
        let [first, rest @ ..] = threads.map(|thread| thread.join().unwrap());
        assert!(rest.iter().all(|other| *other == first));
    });
}
