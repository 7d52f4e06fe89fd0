//! Finds the values that are far more common in failed runs than in the others.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::runs::{Failed, Failures, Runs};
use crate::fleet::report::answer::{Cause, Ratio};
use crate::fleet::report::findings::intervals::{RISK, log_binomial_tail};
use crate::fleet::report::findings::traits::Traits;
use crate::fleet::report::keys::columns::ValueId;

/// A value is named only if so many installs or deployments with it have failed.
const MIN_WITNESSES: u64 = 3;
/// "Far more common": so many times the odds, and so much more of the runs.
const MIN_ODDS_RATIO: f64 = 3.0;
const MIN_DIFFERENCE: f64 = 0.1;
const MAX_CAUSES: usize = 4;

/// Whether a search could name anything.
pub(super) fn has_evidence(failures: &Failures) -> bool {
    let witnesses = failures.of_setups.values().map(Failed::witnesses);
    witnesses.sum::<u64>() >= MIN_WITNESSES
}

/// Three amounts of some setups: in all, and for each value.
struct Amounts<T> {
    all: [f64; 3],
    having: T,
}

/// The runs, the holders and the distinct setups.
type Exposure = Amounts<Vec<[f64; 3]>>;

/// The values that runs must have, or lack, to take part in a search.
type Scope = [(ValueId, bool)];

pub(super) struct Search<'a> {
    pub(super) runs: &'a Runs,
    traits: &'a Traits<'a>,
    /// The number of searches in the whole answer. They share the risk of a false finding.
    searches: usize,
    /// The exposure of all the runs, which each failure's search starts from.
    exposure: OnceCell<Exposure>,
}

impl<'a> Search<'a> {
    pub(super) fn new(runs: &'a Runs, traits: &'a Traits, searches: usize) -> Self {
        Self {
            runs,
            traits,
            searches,
            exposure: OnceCell::new(),
        }
    }

    /// The strongest first. Each is followed by what narrows it down, and then by the strongest
    /// among the runs that lack it. So a value that only comes with a cause is not named.
    pub(super) fn causes(&self, failures: &Failures) -> Vec<Cause> {
        let (mut causes, mut scopes) = (Vec::new(), vec![Vec::new()]);
        while causes.len() < MAX_CAUSES
            && let Some(scope) = scopes.pop()
        {
            if let Some((id, cause)) = self.strongest(failures, &scope) {
                causes.push(cause);
                scopes.extend([false, true].map(|has| [&scope[..], &[(id, has)]].concat()));
            }
        }
        causes
    }

    /// The values of a setup, if it is in the scope.
    fn values(&self, at: usize, scope: &Scope) -> Option<impl Iterator<Item = ValueId>> {
        let (&setup, _) = self.runs.setups.get_index(at)?;
        let values = || self.traits.of(setup);
        let fits = |(id, has): &(ValueId, bool)| values().any(|own| own == *id) == *has;
        scope.iter().all(fits).then(values)
    }

    fn exposure(&self, scope: &Scope) -> Exposure {
        let (mut all, mut having) = ([0.0; 3], self.traits.table());
        for (at, exposed) in self.runs.setups.values().enumerate() {
            if let Some(values) = self.values(at, scope) {
                let own = [exposed.runs, exposed.holders, 1];
                add(&mut all, own);
                values.for_each(|id| add(&mut having[id as usize], own));
            }
        }
        Amounts { all, having }
    }

    /// The failed runs, those without restarts, and the witnesses.
    fn failed(&self, failures: &Failures, scope: &Scope) -> Amounts<BTreeMap<ValueId, [f64; 3]>> {
        let (mut all, mut having) = ([0.0; 3], BTreeMap::new());
        for (at, failed) in &failures.of_setups {
            if let Some(values) = self.values(*at, scope) {
                let own = [failed.runs, failed.counted, failed.witnesses()];
                add(&mut all, own);
                values.for_each(|id| add(having.entry(id).or_default(), own));
            }
        }
        Amounts { all, having }
    }

    fn strongest(&self, failures: &Failures, scope: &Scope) -> Option<(ValueId, Cause)> {
        let failed = Some(self.failed(failures, scope));
        let failed = failed.filter(|failed| failed.all[2] >= MIN_WITNESSES as f64)?;
        let narrowed = (!scope.is_empty()).then(|| self.exposure(scope));
        let whole = || self.exposure.get_or_init(|| self.exposure(scope));
        let exposure = narrowed.as_ref().unwrap_or_else(whole);
        let could_be_named = |[runs, holders, _]: &&[f64; 3]| {
            *holders >= MIN_WITNESSES as f64 && *runs < exposure.all[0]
        };
        let comparisons = exposure.having.iter().filter(could_be_named).count();
        let limit = (RISK / (comparisons.max(1) * self.searches) as f64).ln();
        let found = failed.having.iter().filter_map(|(&id, own)| {
            let exposed = exposure.having[id as usize];
            let ratio = |count: f64, of: f64| Ratio::new(count as u64, of as u64);
            let in_failed = ratio(own[1], failed.all[1]);
            let in_others = ratio(exposed[0] - own[0], exposure.all[0] - failed.all[0]);
            // A user may be as likely to fail in each run, in each week, or at all.
            let shares = [0, 1, 2].map(|at| exposed[at] / exposure.all[at]);
            let by_chance = shares.into_iter().fold(0.0, f64::max);
            let witnesses = own[2] as u64;
            let is_candidate = witnesses >= MIN_WITNESSES
                && is_far_more_common(in_failed, in_others)
                && self.traits.may_name(id, witnesses);
            let tail =
                |at: usize| log_binomial_tail(own[at] as u64, failed.all[at] as u64, by_chance);
            let chance = is_candidate.then(|| tail(1).max(tail(2)))?;
            (chance < limit).then(|| (chance, self.traits.chosen(id), id, in_failed, in_others))
        });
        let (_, value, id, failed, others) = found.min_by(|one, next| {
            let by_name = (&one.1.key, &one.1.label).cmp(&(&next.1.key, &next.1.label));
            one.0.total_cmp(&next.0).then(by_name)
        })?;
        let chosen = |wanted| {
            let ids = scope.iter().filter(|(_, has)| *has == wanted);
            Vec::from_iter(ids.map(|(id, _)| self.traits.chosen(*id)))
        };
        let cause = Cause {
            value,
            with: chosen(true),
            without: chosen(false),
            failed,
            others,
        };
        Some((id, cause))
    }
}

#[inline]
fn add(sums: &mut [f64; 3], more: [u64; 3]) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum += more as f64;
    }
}

fn is_far_more_common(failed: Ratio, others: Ratio) -> bool {
    let (high, low) = (failed.share, others.share);
    others.of > 0
        && high - low >= MIN_DIFFERENCE
        && high * (1.0 - low) >= MIN_ODDS_RATIO * low * (1.0 - high)
}
