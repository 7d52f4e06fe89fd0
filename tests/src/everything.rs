//! A config that uses every kind of type and reducer, and random values of it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fastrand::Rng;
use serde::Deserialize;
use telemetry_core::Telemetry;

/// Is in every text, path and map key, except those that equal an entry of an allowlist.
pub const CANARY: &str = "CANARY";

/// Entries that JSON has to escape, or that UTF-8 and UTF-16 put in different orders.
const ALLOWED: &[&str] = &["fp8", "a\"b\\c", "\n\t\u{1}\u{7f}", "\u{ff21}", "\u{1f600}"];

#[derive(Deserialize, Telemetry)]
#[telemetry(extra(secret_is_long = |all: &Self| all.secret.len() > 10))]
pub struct Everything {
    pub secret: String,
    #[telemetry(skip)]
    pub skipped: PathBuf,
    #[telemetry]
    #[serde(flatten)]
    numbers: Numbers,
    #[telemetry(allow = ALLOWED)]
    backend: String,
    #[telemetry(allow = ALLOWED, other = "other", summary = "parser")]
    parser: Option<Cow<'static, str>>,
    #[telemetry(allow = ALLOWED)]
    files: Vec<PathBuf>,
    #[telemetry(allow = ALLOWED, other = "other")]
    plugins: HashSet<String>,
    #[telemetry(presence)]
    api_key: Option<String>,
    #[telemetry(changed = Path::new("fp8"))]
    cache_dir: PathBuf,
    #[telemetry(count)]
    env: HashMap<String, String>,
    #[telemetry(count, bucket = [1, 3])]
    hosts: Option<Vec<String>>,
    #[telemetry(values)]
    tenants: HashMap<String, Stage>,
    #[telemetry(values, allow = ALLOWED, other = "other")]
    routes: BTreeMap<PathBuf, String>,
    #[telemetry(with = |path| path.is_absolute())]
    model: PathBuf,
    #[telemetry]
    method: Method,
    #[telemetry]
    draft: Option<Box<Stage>>,
    #[telemetry]
    stages: Vec<Option<Stage>>,
    #[telemetry]
    ids: HashSet<i64>,
    #[telemetry]
    grid: VecDeque<Vec<Option<u16>>>,
}

#[derive(Deserialize, Telemetry)]
#[telemetry(all)]
struct Numbers {
    #[telemetry(rename = "\u{ff21}")]
    signed: i64,
    #[telemetry(rename = "\u{1f600}")]
    unsigned: u64,
    #[telemetry(rename = "quote\"back\\slash\n")]
    single: f32,
    double: f64,
    timeout: Option<Duration>,
    #[telemetry(bucket = [-0.5, 0, 1e21])]
    scale: f64,
}

#[derive(Deserialize, Telemetry)]
pub struct Stage {
    pub name: String,
    #[telemetry]
    width: u8,
    #[telemetry(allow = ALLOWED)]
    dtype: Option<String>,
    #[telemetry]
    methods: Vec<Method>,
}

#[derive(Deserialize, Telemetry)]
pub enum Method {
    Plain,
    Scaled(#[telemetry] f64),
    Pair(String, #[telemetry] bool),
    Custom {
        path: PathBuf,
        #[telemetry(presence)]
        note: String,
    },
    Other(String),
    #[telemetry(skip)]
    Hidden(String),
}

impl Everything {
    /// The same seed gives an equal value, whose maps and sets iterate in another order.
    pub fn from_seed(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        Self {
            secret: canary(rng),
            skipped: canary(rng).into(),
            numbers: Numbers {
                signed: signed(rng),
                unsigned: rng.u64(..) >> rng.u32(..64),
                single: f32::from_bits(rng.u32(..)),
                double: float(rng),
                timeout: maybe(rng, |rng| Duration::from_nanos(rng.u64(..))),
                scale: float(rng),
            },
            backend: text(rng),
            parser: maybe(rng, |rng| text(rng).into()),
            files: some(rng, |rng| text(rng).into()),
            plugins: some(rng, text),
            api_key: maybe(rng, canary),
            cache_dir: text(rng).into(),
            env: some(rng, |rng| (canary(rng), canary(rng))),
            hosts: maybe(rng, |rng| some(rng, canary)),
            tenants: some(rng, |rng| (canary(rng), stage(rng))),
            routes: some(rng, |rng| (canary(rng).into(), text(rng))),
            model: canary(rng).into(),
            method: method(rng),
            draft: maybe(rng, stage).map(Box::new),
            stages: some(rng, |rng| maybe(rng, stage)),
            ids: (0..rng.usize(..300)).map(|_| signed(rng)).collect(),
            grid: some(rng, |rng| some(rng, |rng| maybe(rng, |rng| rng.u16(..)))),
        }
    }
}

fn stage(rng: &mut Rng) -> Stage {
    Stage {
        name: canary(rng),
        width: rng.u8(..2),
        dtype: maybe(rng, text),
        methods: some(rng, method),
    }
}

fn method(rng: &mut Rng) -> Method {
    match rng.u8(..16) {
        0..3 => Method::Plain,
        3..6 => Method::Scaled(float(rng)),
        6..9 => Method::Pair(canary(rng), rng.bool()),
        9..12 => Method::Custom {
            path: canary(rng).into(),
            note: canary(rng),
        },
        12..15 => Method::Other(canary(rng)),
        _ => Method::Hidden(canary(rng)),
    }
}

fn signed(rng: &mut Rng) -> i64 {
    rng.i64(..) >> rng.u32(..64)
}

fn float(rng: &mut Rng) -> f64 {
    const EDGES: [f64; 7] = [0.0, -0.0, 1e21, 1e-7, 5e-324, f64::NAN, f64::INFINITY];
    match rng.u8(..4) {
        0 => rng.choice(EDGES).unwrap(),
        1 => f64::from_bits(rng.u64(..)),
        _ => rng.f64() * 10_f64.powi(rng.i32(-8..23)),
    }
}

/// Text that is often close to an allowed entry.
fn canary(rng: &mut Rng) -> String {
    let before = rng
        .choice(["", "fp8 ", "fp8/", "/home/", "\"", "é"])
        .unwrap();
    let after = rng
        .choice(["", " fp8", "/fp8", ".fp8", "\0", "\n"])
        .unwrap();
    format!("{before}{CANARY}{after}")
}

fn text(rng: &mut Rng) -> String {
    match rng.u8(..3) {
        0 => canary(rng),
        _ => rng.choice(ALLOWED).unwrap().to_ascii_uppercase(),
    }
}

fn maybe<T>(rng: &mut Rng, value: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u8(..4) > 0).then(|| value(rng))
}

fn some<T, C: FromIterator<T>>(rng: &mut Rng, mut item: impl FnMut(&mut Rng) -> T) -> C {
    (0..rng.usize(..5)).map(|_| item(rng)).collect()
}
