//! A config with one field for each kind of row in the field table.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(all, extra(computed = |kinds: &Self| kinds.flag))]
pub struct Kinds {
    flag: bool,
    byte: u8,
    signed: i16,
    size: usize,
    offset: isize,
    non_zero: NonZeroU32,
    single: f32,
    double: Option<Option<f64>>,
    wait: Duration,
    newtype: Option<Box<Millis>>,
    list: Vec<f32>,
    holes: Option<Vec<Option<bool>>>,
    set: BTreeSet<bool>,
    #[telemetry]
    array: [u16; 3],
    pair: (f64, f64),
    method: Method,
    section: Option<Section>,
    rows: Vec<Section>,
    #[telemetry(allow = ["b", "a"], other = "other")]
    text: Option<String>,
    #[telemetry(allow = ["a"])]
    texts: Vec<String>,
    #[telemetry(presence)]
    present: Option<PathBuf>,
    #[telemetry(changed = "a")]
    moved: String,
    #[telemetry(count)]
    counted: Option<Vec<String>>,
    #[telemetry(bucket = [8, 64])]
    coarse: u32,
    #[telemetry(count, bucket = [1])]
    coarse_count: Vec<String>,
    #[telemetry(values)]
    map: BTreeMap<String, u32>,
    #[telemetry(with = str::trim, allow = ["a"])]
    trimmed: String,
}

#[derive(Telemetry)]
pub struct Millis(u64);

#[derive(Telemetry)]
pub struct Section {
    #[telemetry]
    rank: u16,
}

#[derive(Telemetry)]
pub enum Method {
    Plain,
    Awq(#[telemetry] u8),
    #[telemetry(skip)]
    Hidden,
}
