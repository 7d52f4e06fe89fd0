//! Decides which data belongs to the chosen run, since runs can share files.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use crate::jobs::record::Record;

/// The id of a run whose data names none.
pub(crate) const UNNAMED_RUN: &str = "none";

pub(crate) struct FoundRun {
    /// What `--run-id` calls the run.
    pub(crate) name: String,
    /// Ranks that were given no id have each made up their own.
    pub(crate) ids: BTreeSet<String>,
    /// In nanoseconds.
    pub(crate) start: u64,
    pub(crate) record: Option<(PathBuf, Record)>,
}

/// The default admits all data.
#[derive(Default)]
pub(crate) struct RunFilter {
    /// The chosen run's ids, and the times in which no other run has one of those ids.
    own: Option<(BTreeSet<String>, Range<u64>)>,
    other_ids: BTreeSet<String>,
    /// From the run's start to the next run's start. Data with an unknown id belongs to the run
    /// if it falls into these times.
    pub(crate) times: Range<u64>,
    is_first: bool,
    /// The first ids of data that is older than every known run.
    pub(crate) earlier_ids: BTreeSet<String>,
}

impl RunFilter {
    /// Admits the data of `runs[at]`. The runs are sorted by their start.
    pub(crate) fn of(runs: &[FoundRun], at: usize) -> Self {
        let (earlier, run, later) = (&runs[..at], &runs[at], &runs[at + 1..]);
        let shares_id = |other: &&FoundRun| !other.ids.is_disjoint(&run.ids);
        let end = |next: Option<&FoundRun>| next.map_or(u64::MAX, |next| next.start);
        let start = earlier.iter().find(shares_id).map_or(0, |_| run.start);
        Self {
            own: Some((run.ids.clone(), start..end(later.iter().find(shares_id)))),
            other_ids: runs.iter().flat_map(|run| run.ids.clone()).collect(),
            times: run.start..end(later.first()),
            is_first: earlier.is_empty(),
            earlier_ids: BTreeSet::new(),
        }
    }

    /// Admits data that has this id, or an id that none of `runs` has.
    pub(crate) fn without(runs: Vec<FoundRun>, id: &str) -> Self {
        Self {
            own: Some(([id.to_owned()].into(), 0..u64::MAX)),
            other_ids: runs.into_iter().flat_map(|run| run.ids).collect(),
            times: 0..u64::MAX,
            ..Self::default()
        }
    }

    /// The id decides if it tells the runs apart. Otherwise the time decides, if the data has a time.
    pub(crate) fn admits(&mut self, id: Option<&str>, time: Option<u64>) -> bool {
        let Some((own_ids, own_times)) = &self.own else {
            return true;
        };
        let id = id.map_or(UNNAMED_RUN, str::trim);
        match time {
            _ if own_ids.contains(id) => time.is_none_or(|time| own_times.contains(&time)),
            _ if self.other_ids.contains(id) => false,
            Some(time) if self.is_first && time < self.times.start => {
                if id != UNNAMED_RUN && self.earlier_ids.len() <= 10 {
                    self.earlier_ids.insert(id.to_owned());
                }
                id == UNNAMED_RUN
            }
            _ => time.is_none_or(|time| self.times.contains(&time)),
        }
    }
}
