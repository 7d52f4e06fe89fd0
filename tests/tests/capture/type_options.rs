//! The options of `#[telemetry(..)]` on a type.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};

#[test]
fn all_marks_what_is_not_skipped() {
    #[derive(Default, Deserialize, Serialize, Telemetry)]
    #[telemetry(all)]
    struct Config {
        plain: u8,
        ratios: Vec<f32>,
        #[telemetry]
        sizes: Vec<u32>,
        #[telemetry(presence)]
        name: String,
        #[telemetry(skip)]
        skipped: String,
        #[serde(skip)]
        state: String,
        #[serde(skip_serializing)]
        secret: u64,
        #[serde(skip_deserializing)]
        computed: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        optional: Option<u8>,
        #[serde(skip)]
        #[telemetry]
        marked: bool,
    }
    root(&Config::default()).is(json!({
        "plain": 0, "ratios": [], "sizes": [], "name": false, "optional": null, "marked": false,
    }));
}

#[test]
fn all_marks_the_payloads_of_an_enum() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    enum Method {
        Awq {
            bits: u8,
            #[telemetry(skip)]
            path: String,
        },
        #[telemetry(skip)]
        Plugin(String),
    }
    x(Method::Awq {
        bits: 4,
        path: "CANARY".into(),
    })
    .is(json!({"x": "Awq", "x.Awq.bits": 4}));
    x(Method::Plugin("CANARY".into())).excludes_x();
}

#[test]
fn all_does_not_reach_into_other_types() {
    #[derive(Default, Telemetry)]
    #[telemetry(all)]
    struct Outer {
        inner: Inner,
    }
    #[derive(Default, Telemetry)]
    struct Inner {
        unmarked: u8,
    }
    root(&Outer::default()).is(json!({}));
}

#[test]
fn exhaustive_accepts_a_type_whose_fields_are_all_decided() {
    #[derive(Default, Telemetry)]
    #[telemetry(exhaustive)]
    struct Config {
        #[telemetry]
        marked: u8,
        #[telemetry(skip)]
        skipped: u8,
    }
    root(&Config::default()).is(json!({"marked": 0}));
}

#[test]
fn extra_adds_computed_keys() {
    #[derive(Telemetry)]
    #[telemetry(extra(world = Self::world, cuda = |_| false), extra(ratio = ratio))]
    struct Config {
        nodes: u16,
        #[telemetry]
        gpus: u16,
    }
    impl Config {
        fn world(&self) -> u16 {
            self.nodes * self.gpus
        }
    }
    fn ratio(config: &Config) -> f32 {
        f32::from(config.gpus) / f32::from(config.nodes)
    }
    root(&Config { nodes: 2, gpus: 8 })
        .is(json!({"gpus": 8, "world": 16, "cuda": false, "ratio": 4}));
    x(Config { nodes: 0, gpus: 8 }).excludes(
        &["x.ratio"],
        json!({"x.gpus": 8, "x.world": 0, "x.cuda": false}),
    );
}

#[test]
fn extra_on_an_enum_is_there_for_every_variant() {
    #[derive(Telemetry)]
    #[telemetry(extra(lossy = |method| matches!(method, Self::Awq(_))))]
    enum Method {
        Plain,
        Awq(#[telemetry] u8),
    }
    x(Method::Plain).is(json!({"x": "Plain", "x.lossy": false}));
    x(Method::Awq(4)).is(json!({"x": "Awq", "x.Awq": 4, "x.lossy": true}));
}

#[test]
fn bound_replaces_the_inferred_bounds() {
    trait Backend {
        const LANES: u8;
    }
    struct Cuda;
    impl Backend for Cuda {
        const LANES: u8 = 32;
    }
    #[derive(Telemetry)]
    #[telemetry(bound = "B: Backend, T: Telemetry")]
    struct Config<B, T> {
        #[telemetry(with = |_| B::LANES)]
        lanes: PhantomData<B>,
        #[telemetry]
        size: T,
    }
    root(&Config {
        lanes: PhantomData::<Cuda>,
        size: 1,
    })
    .is(json!({"lanes": 32, "size": 1}));
}
