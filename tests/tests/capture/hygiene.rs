//! Generated code depends on no name in the host's scope.

use serde_json::json;
use telemetry_tests::captured::root;

/// Uses every piece of code that the derive can generate.
macro_rules! config {
    () => {
        #[derive(::telemetry_core::Telemetry)]
        #[telemetry(extra(computed = |config| config.out))]
        pub(super) struct Config {
            #[telemetry(summary = "out")]
            out: u8,
            #[telemetry]
            value: Kind,
            #[telemetry(allow = ["a"], other = "other")]
            record: &'static ::core::primitive::str,
            #[telemetry(count, bucket = [0.5, 80 << 30])]
            shape: [u8; 1],
            #[telemetry(changed = 1)]
            this: u8,
            #[telemetry(with = |value| *value)]
            with: Newtype,
        }

        #[derive(::core::clone::Clone, ::core::marker::Copy, ::telemetry_core::Telemetry)]
        struct Newtype(u8);

        #[derive(::telemetry_core::Telemetry)]
        #[telemetry(all)]
        enum Kind {
            Some {
                out: u8,
                value: u8,
            },
            None,
            #[telemetry(skip)]
            Ok,
        }

        pub(super) const CONFIG: Config = Config {
            out: 1,
            value: Kind::Some { out: 2, value: 3 },
            record: "a",
            shape: [0],
            this: 1,
            with: Newtype(4),
        };
    };
}

mod no_prelude {
    #![no_implicit_prelude]

    config!();
}

#[allow(non_camel_case_types, non_upper_case_globals)]
mod shadowed {
    struct Option;
    struct Result;
    struct Some;
    struct None;
    struct Ok;
    struct Vec;
    struct Shape;
    struct Telemetry;
    struct str;
    struct bool;
    struct usize;
    struct i128;
    struct f64;
    const out: () = ();
    mod core {}
    mod std {}
    mod telemetry_core {}

    config!();
}

#[test]
fn no_prelude_and_shadowed_names_change_nothing() {
    for captured in [root(&no_prelude::CONFIG), root(&shadowed::CONFIG)] {
        captured.is(json!({
            "computed": 1,
            "out": 1,
            "record": "a",
            "shape": "0.5..85899345920",
            "this": false,
            "value": "Some",
            "value.Some.out": 2,
            "value.Some.value": 3,
            "with": 4,
        }));
    }
}

#[test]
fn the_hosts_own_items_are_not_mistaken_for_ours() {
    #[derive(telemetry_core::Telemetry)]
    struct Config {
        #[telemetry(with = value, bucket = [8])]
        first: u8,
        #[telemetry(changed = out())]
        second: u8,
    }
    impl Config {
        const SHAPE: () = ();
        fn record(&self) {}
    }
    fn value(number: &u8) -> u8 {
        number + 8
    }
    fn out() -> u8 {
        2
    }
    root(&Config {
        first: 1,
        second: 2,
    })
    .is(json!({"first": ">=8", "second": false}));
}
