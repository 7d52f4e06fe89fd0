//! What has been counted and is in no report yet: of a heartbeat, of a run, or of a day's runs.

use serde::{Deserialize, Serialize};

use super::combinations::Combinations;
use super::setup::Setup;
use super::sites::Sites;
use super::tally::Tallies;
use crate::sorted_map::SortedMap;

/// All that the next report needs, so that any later release can make that report.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) session: String,
    pub(crate) deployment: String,
    /// Whether the run makes reports of its own. Otherwise it is added up with others.
    pub(crate) is_session: bool,
    /// The next report's `seq`.
    pub(crate) seq: u64,
    /// Whether an earlier report of the session has this config.
    pub(crate) is_config_reported: bool,
    /// Unix seconds.
    pub(crate) time: u64,
    pub(crate) uptime_s: u64,
    pub(crate) setup: Setup,
    /// The JSON of the machine's facts. A short run leaves them to whoever makes its report.
    pub(crate) system: Option<String>,
    pub(crate) counts: Counts,
    /// The panics in the session's earlier reports.
    pub(crate) earlier_panics: u64,
    /// How the runs ended. A run that is still going is saved as `lost`, in case it is killed.
    pub(crate) endings: SortedMap<Ending, u64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(crate) events: Combinations,
    pub(crate) tallies: Tallies,
    /// The latest snapshots, if any were taken.
    pub(crate) snapshots: Option<Tallies>,
    pub(crate) panics: u64,
    pub(crate) sites: Sites,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) outcome: String,
    pub(crate) phase: Option<String>,
    pub(crate) panicked: bool,
}

impl Usage {
    /// The usage with which the next report starts, once this usage has been reported.
    pub(crate) fn after_report(&self, now: u64) -> Self {
        Self {
            seq: self.seq + 1,
            is_config_reported: true,
            time: now,
            counts: Counts::default(),
            earlier_panics: self.earlier_panics + self.counts.panics,
            ..self.clone()
        }
    }

    /// Replaces the outcome `lost`, which a run has until it ends.
    pub(crate) fn end_as(&mut self, outcome: &str) {
        for (mut ending, runs) in std::mem::take(&mut self.endings) {
            outcome.clone_into(&mut ending.outcome);
            self.endings.insert(ending, runs);
        }
    }

    /// Adds a later run of the same setup.
    pub(crate) fn merge(&mut self, later: Self) {
        self.counts.merge(later.counts);
        self.endings
            .merge(later.endings, |sum, runs| *sum = sum.saturating_add(runs));
    }
}

impl Counts {
    pub(crate) fn merge(&mut self, later: Self) {
        self.events.merge(later.events);
        self.tallies.merge(later.tallies);
        self.snapshots = later.snapshots.or(self.snapshots.take());
        self.panics = self.panics.saturating_add(later.panics);
        self.sites.merge(later.sites);
    }

    /// The number of events that were counted, without snapshots.
    pub(crate) fn total(&self) -> u64 {
        let tallied = self.tallies.iter().map(|tally| tally.count);
        tallied.fold(self.events.total(), u64::saturating_add)
    }
}
