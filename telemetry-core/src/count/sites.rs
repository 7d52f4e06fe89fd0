//! Where panics happened.

use serde::{Deserialize, Serialize};
use telemetry_format::json::Json;
use telemetry_format::limits::MAX_SITES;

use crate::sorted_map::SortedMap;

/// The first few sites, each with its panics and the runs that had them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sites(SortedMap<String, [u64; 2]>);

impl Sites {
    pub(crate) fn add(&mut self, site: String, more: [u64; 2]) {
        if self.0.len() < MAX_SITES || self.0.get(&site).is_some() {
            let sums = self.0.entry(site);
            *sums = [0, 1].map(|at| sums[at].saturating_add(more[at]));
        }
    }

    pub(crate) fn merge(&mut self, later: Self) {
        for (site, counts) in later.0 {
            self.add(site, counts);
        }
    }

    /// Adds later panics of the same run.
    pub(crate) fn merge_within_run(&mut self, later: Self) {
        self.merge(later);
        self.0.values_mut().for_each(|[_, runs]| *runs = 1);
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// A report's `panic_sites`.
    pub(crate) fn json(&self) -> Json<'_> {
        let sites = self.0.iter().map(|(site, [count, runs])| {
            Json::object([
                ("count", Json::from(*count)),
                ("runs", Json::from(*runs)),
                ("site", site.as_str().into()),
            ])
        });
        (!self.0.is_empty()).then(|| Json::array(sites)).into()
    }
}
