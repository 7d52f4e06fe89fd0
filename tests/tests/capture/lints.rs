//! Generated code raises no warning in a strict host.

#![deny(warnings, clippy::pedantic, clippy::nursery)]
#![deny(unused_qualifications, unused_results, unused_lifetimes, trivial_casts)]
#![deny(trivial_numeric_casts, rust_2018_idioms)]
#![forbid(unsafe_code)]

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};

#[derive(Default, Telemetry)]
struct Aging {
    #[deprecated]
    #[telemetry]
    old: u8,
    #[deprecated]
    unmarked: u8,
}

#[derive(Telemetry)]
enum Kernel {
    #[deprecated]
    Old(#[telemetry] u8),
    New {
        #[deprecated]
        #[telemetry]
        old: u8,
    },
}

#[deprecated]
#[derive(Telemetry)]
struct Retired {
    #[telemetry]
    size: u8,
}

#[test]
#[allow(deprecated)]
fn deprecated_items_are_reported_without_a_warning() {
    root(&Aging::default()).is(json!({"old": 0}));
    root(&Retired { size: 1 }).is(json!({"size": 1}));
    x(Kernel::Old(1)).is(json!({"x": "Old", "x.Old": 1}));
}

mod plain {
    #![forbid(deprecated)]

    use std::collections::BTreeMap;
    use std::path::{Path, PathBuf};

    use super::{Telemetry, json, root};

    #[derive(Default, Telemetry)]
    #[telemetry(all, extra(debug = |_| false))]
    struct Config<'a, T> {
        generic: Option<&'a T>,
        #[telemetry(allow = ["a"], other = "other", summary = "name")]
        name: &'a str,
        #[telemetry(bucket = [-1, 0.5, 80 << 30, u64::MAX])]
        size: u64,
        #[telemetry(changed = 0.5)]
        ratio: f32,
        #[telemetry(changed = Path::new("/cache"))]
        dir: PathBuf,
        #[telemetry(with = Path::has_root)]
        model: PathBuf,
        #[telemetry(values)]
        weights: BTreeMap<String, Weight>,
        mode: Mode,
    }

    #[derive(Telemetry)]
    struct Weight(u16);

    #[derive(Default, Telemetry)]
    enum Mode {
        #[default]
        Eager,
        Graph(#[telemetry] u8),
        #[telemetry(skip)]
        Debug,
        #[telemetry(skip)]
        Trace,
    }

    #[derive(Telemetry)]
    enum Never {}

    #[test]
    fn a_plain_type_needs_no_allow() {
        root(&Config::<u8>::default()).is(json!({
            "debug": false, "dir": true, "generic": null, "mode": "Eager", "model": false,
            "name": "other", "ratio": true, "size": "-1..0.5", "weights": [],
        }));
    }
}
