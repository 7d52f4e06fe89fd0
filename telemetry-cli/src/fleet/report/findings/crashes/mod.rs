//! Where does it crash, and who does it happen to?
//!
//! `runs` adds the runs up by setup and tells restarts from new failures, `causes` looks for values
//! that go with a failure, and `source` finds a site's line.

mod causes;
mod runs;
mod source;

use std::cmp::Reverse;

use self::causes::Search;
use self::runs::{Failures, Runs};
pub(crate) use self::source::{Checkout, Checkouts};
use super::failures::{FAILURES, Release};
use super::traits::Traits;
use crate::fleet::report::answer::{Affected, FailedRuns, PanicSite, Phase, Ratio};
use crate::fleet::report::keys::builtins::{Builtin, PANICKED};
use crate::fleet::report::keys::columns::ValueId;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::Group;
use crate::fleet::report::words::bare;

/// The most sites that are listed for one release.
const MAX_SITES: usize = 8;
/// Sites are listed for so many releases, the newest that have any.
const MAX_RELEASES: usize = 8;

/// Each failing outcome, and each release's commonest sites, from the newest release on.
pub(crate) fn of(
    selected: &Group,
    releases: &[Release],
    counting: Counting,
) -> (Vec<FailedRuns>, Vec<PanicSite>) {
    let columns = counting.columns;
    let (by_outcome, by_site) = selected.both(
        || Runs::of(selected, Builtin::Outcome, counting),
        || {
            let has_sites = !columns.all[Builtin::Site as usize].values.is_empty();
            let releases = releases.iter().rev().filter(|_| has_sites);
            let runs = releases.map(|(name, one)| (name, Runs::of(one, Builtin::Site, counting)));
            let runs = runs.filter(|(_, runs)| !runs.failures.is_empty());
            Vec::from_iter(runs.take(MAX_RELEASES))
        },
    );
    if by_outcome.failures.is_empty() && by_site.is_empty() {
        return Default::default();
    }
    let sites = Vec::from_iter(by_site.iter().map(|(_, runs)| {
        let mut sites = Vec::from_iter(&runs.failures);
        sites.sort_by_key(|(id, one)| (Reverse((one.counted(), one.runs())), columns.json(**id)));
        sites.truncate(MAX_SITES);
        sites
    }));
    let all = by_outcome
        .failures
        .iter()
        .chain(sites.iter().flatten().copied());
    let searches = all.filter(|(_, one)| causes::has_evidence(one)).count();
    let traits = Traits::new(counting);
    let affected = |search: &Search, failures: &Failures| Affected {
        runs: Ratio::new(failures.runs(), search.runs.all),
        without_restarts: failures.counted(),
        phase: phase(failures, counting),
        causes: search.causes(failures),
    };

    let search = Search::new(&by_outcome, &traits, searches);
    let outcomes = FAILURES.into_iter().filter(|(id, _)| *id != PANICKED);
    let outcomes = outcomes.filter_map(|(id, description)| {
        Some(FailedRuns {
            outcome: bare(&columns.value(id)),
            description,
            affected: affected(&search, by_outcome.failures.get(&id)?),
        })
    });
    let mut listed = Vec::new();
    for ((version, runs), sites) in by_site.iter().zip(sites) {
        let search = Search::new(runs, &traits, searches);
        listed.extend(sites.into_iter().map(|(id, failures)| PanicSite {
            version: version.to_string(),
            site: bare(&columns.value(*id)),
            panics: failures.times,
            source: None,
            affected: affected(&search, failures),
        }));
    }
    (outcomes.collect(), listed)
}

/// The phase in which the failure is commonest.
fn phase(failures: &Failures, counting: Counting) -> Option<Phase> {
    let name = |id: &ValueId| counting.columns.value(*id)[1].as_str().map(str::to_owned);
    let phases = failures.phases.iter();
    let (count, name) = phases.map(|(id, count)| (*count, name(id))).max()?;
    Some(Phase {
        name: name?,
        runs: Ratio::new(count, failures.phases.values().sum()),
    })
}
