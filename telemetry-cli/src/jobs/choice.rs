//! Decides which data is of the chosen run.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use super::record::Record;

/// The id of a run whose data names none.
pub(super) const NO_RUN: &str = "none";

pub(super) struct Found {
    /// What `--run-id` calls the run.
    pub(super) name: String,
    /// Ranks that were given no id have each made up their own.
    pub(super) ids: BTreeSet<String>,
    /// In nanoseconds.
    pub(super) start: u64,
    pub(super) record: Option<(PathBuf, Record)>,
}

/// The default admits all data.
#[derive(Default)]
pub(super) struct Choice {
    /// Data with one of these ids is ours at these times, since two runs can share an id.
    own: Option<(BTreeSet<String>, Range<u64>)>,
    other_ids: BTreeSet<String>,
    /// From the run's start to the next run's. Data with an id that no run has is ours then.
    pub(super) times: Range<u64>,
    is_first: bool,
    /// The first ids of data that is older than every known run.
    pub(super) earlier_ids: BTreeSet<String>,
}

impl Choice {
    /// The runs are sorted by their start.
    pub(super) fn of(runs: &[Found], at: usize) -> Self {
        let (earlier, run, later) = (&runs[..at], &runs[at], &runs[at + 1..]);
        let shares_id = |other: &&Found| !other.ids.is_disjoint(&run.ids);
        let end = |next: Option<&Found>| next.map_or(u64::MAX, |next| next.start);
        let start = earlier.iter().find(shares_id).map_or(0, |_| run.start);
        Self {
            own: Some((run.ids.clone(), start..end(later.iter().find(shares_id)))),
            other_ids: runs.iter().flat_map(|run| run.ids.clone()).collect(),
            times: run.start..end(later.first()),
            is_first: earlier.is_empty(),
            earlier_ids: BTreeSet::new(),
        }
    }

    /// All data but that of these runs, unless it has this id.
    pub(super) fn without(runs: Vec<Found>, id: &str) -> Self {
        Self {
            own: Some(([id.to_owned()].into(), 0..u64::MAX)),
            other_ids: runs.into_iter().flat_map(|run| run.ids).collect(),
            times: 0..u64::MAX,
            ..Self::default()
        }
    }

    /// Decides by the id where that tells the runs apart, and else by the time, if there is one.
    pub(super) fn admits(&mut self, id: Option<&str>, time: Option<u64>) -> bool {
        let Some((own_ids, own_times)) = &self.own else {
            return true;
        };
        let id = id.map_or(NO_RUN, str::trim);
        match time {
            _ if own_ids.contains(id) => time.is_none_or(|time| own_times.contains(&time)),
            _ if self.other_ids.contains(id) => false,
            Some(time) if self.is_first && time < self.times.start => {
                if id != NO_RUN && self.earlier_ids.len() <= 10 {
                    self.earlier_ids.insert(id.to_owned());
                }
                id == NO_RUN
            }
            _ => time.is_none_or(|time| self.times.contains(&time)),
        }
    }
}
