//! Adds the noise. OpenDP samples it, and works out what a scale and a threshold guarantee.
//!
//! Without OpenSSL, OpenDP takes its bits from `rand::thread_rng`, and its comment calls that
//! non-secure. That generator is ChaCha20, which the system seeds at first and after every 64 KiB.
//! Read OpenDP's `fill_bytes` again at each upgrade.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use opendp::accuracy::discrete_gaussian_scale_to_accuracy;
use opendp::combinators::make_zCDP_to_approxDP;
use opendp::core::Measurement;
use opendp::domains::{AtomDomain, MapDomain};
use opendp::error::Fallible;
use opendp::measurements::make_gaussian_threshold;
use opendp::measures::{Approximate, ZeroConcentratedDivergence};
use opendp::metrics::{AbsoluteDistance, L02InfDistance};
use opendp::utilities::binary_search;

use super::counts::{ExactCounts, MOST_VALUES};
use super::keys::PublicKey;
use super::week::{Figure, PublishedWeek, ValueFigure, Week};

const DELTA: f64 = 1e-7;
/// The number of installs is doubled before it gets its noise, which halves its margin. Every share
/// is divided by that number.
const INSTALL_WEIGHT: u32 = 2;
/// Added to the counts that are always published, to lift them over any threshold.
const LIFT: i64 = 1 << 40;
/// The scale is a whole number of these. The sampler is slow on a long fraction.
const SCALE_STEP: f64 = 1.0 / 16.0;

/// Adds discrete Gaussian noise to each count of a map, and drops those under a threshold.
type Mechanism = Measurement<
    MapDomain<AtomDomain<usize>, AtomDomain<i64>>,
    L02InfDistance<AbsoluteDistance<f64>>,
    Approximate<ZeroConcentratedDivergence>,
    HashMap<usize, i64>,
>;

/// How many counts one install can change, by how much in the L2 norm, and by how much each.
type Sensitivity = (u32, f64, f64);

pub(super) struct Noise<'a> {
    keys: &'a [PublicKey<'a>],
    epsilon: f64,
    mechanism: Mechanism,
    margin: u64,
}

impl<'a> Noise<'a> {
    /// The least noise and the lowest threshold that give the guarantee. Each has half of δ.
    pub(super) fn new(keys: &'a [PublicKey<'a>], epsilon: f64) -> Result<Self> {
        let sensitivity = sensitivity(keys);
        let scale_of = |steps: i64| steps as f64 * SCALE_STEP;
        let scale = scale_of(least(|steps| {
            let (profile, _) =
                make_zCDP_to_approxDP(mechanism(scale_of(steps), LIFT)?)?.map(&sensitivity)?;
            Ok(profile.delta(epsilon)? <= DELTA / 2.0)
        })?);
        let threshold =
            least(
                |threshold| Ok(mechanism(scale, threshold)?.map(&sensitivity)?.1 <= DELTA / 2.0),
            )?;
        Ok(Self {
            keys,
            epsilon,
            // OpenDP bounds the chance to pass a threshold, but also keeps a count that only meets it.
            mechanism: mechanism(scale, threshold + 1)?,
            // The library gives the least error that is too large.
            margin: discrete_gaussian_scale_to_accuracy(scale, 0.05)? as u64 - 1,
        })
    }

    pub(super) fn draw(&self, week: Week, counts: &ExactCounts) -> Result<PublishedWeek> {
        let lift =
            |key: usize, json: &String| LIFT * i64::from(self.keys[key].listed.contains(json));
        // In the order of their JSON, which tells nothing of who came first.
        let mut values = counts.values.clone();
        for (at, key) in self.keys.iter().enumerate() {
            for json in &key.listed {
                *values.entry((at, json.clone())).or_default() += LIFT;
            }
        }
        let weight = i64::from(INSTALL_WEIGHT);
        let exact = values
            .values()
            .copied()
            .chain([LIFT + counts.installs * weight]);
        let noisy = self.mechanism.invoke(&exact.enumerate().collect())?;

        let mut keys =
            BTreeMap::from_iter(self.keys.iter().map(|key| (key.name.clone(), Vec::new())));
        for (at, (key, json)) in values.keys().enumerate() {
            let Some(count) = noisy.get(&at) else {
                continue;
            };
            let figures: &mut Vec<_> = keys.entry(self.keys[*key].name.clone()).or_default();
            figures.push(ValueFigure {
                value: serde_json::from_str(json)?,
                installs: Figure {
                    count: count - lift(*key, json),
                    margin: self.margin,
                },
            });
        }
        let installs = Figure {
            count: ((noisy[&values.len()] - LIFT) as f64 / weight as f64).round_ties_even() as i64,
            margin: self.margin.div_ceil(INSTALL_WEIGHT.into()),
        };
        Ok(PublishedWeek {
            week,
            epsilon: self.epsilon,
            delta: DELTA,
            installs,
            keys,
        })
    }
}

/// An install marks its first values of a key anew under each name that the key has had. So with
/// `n` names it can change `n` times as many counts, or change the same counts by `n`.
fn sensitivity(keys: &[PublicKey]) -> Sensitivity {
    let (mut counts, mut squares, mut largest) = (1, INSTALL_WEIGHT.pow(2), INSTALL_WEIGHT);
    for names in keys.iter().map(|key| key.marked_as.len() as u32) {
        counts += MOST_VALUES * names;
        squares += MOST_VALUES * names.pow(2);
        largest = largest.max(names);
    }
    (counts, f64::from(squares).sqrt().next_up(), largest.into())
}

fn mechanism(scale: f64, threshold: i64) -> Fallible<Mechanism> {
    let domain = MapDomain::new(AtomDomain::default(), AtomDomain::default());
    make_gaussian_threshold(domain, L02InfDistance::default(), scale, threshold, None)
}

/// The least number that is enough. OpenDP gives an error for some that are far too small.
fn least(is_enough: impl Fn(i64) -> Fallible<bool>) -> Result<i64> {
    let is_enough = |number: &i64| is_enough(*number).unwrap_or(false);
    let enough = (0..32).map(|bits| 1 << bits).find(is_enough);
    let enough = enough.context("no noise is enough for so many keys; name fewer with --key")?;
    Ok(binary_search(is_enough, (enough / 2, enough))?)
}
