//! A group's runs and failures, added up by setup, with restarts told apart from new failures.
//!
//! No id names an install. In an install, marks say which failure is the first of its week.
//! Elsewhere a run is taken for a restart if it follows a failed run with the same setup, on any
//! machine.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use crate::fleet::day::Day;
use crate::fleet::report::answer::Unit;
use crate::fleet::report::findings::traits::Setup;
use crate::fleet::report::keys::builtins::{Builtin, ERROR, LOST, PANIC, PANICKED};
use crate::fleet::report::keys::columns::ValueId;
use crate::fleet::report::read::marks::{Mark, Marks};
use crate::fleet::report::read::sessions::Session;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::Group;

/// How long after a failure a run can be its restart. That covers a job that runs each day.
const RESTART_S: u32 = 2 * 86_400;
/// Times are rounded down to the minute.
const ROUNDING_S: u32 = 60;

#[derive(Default)]
pub(super) struct Runs {
    pub(super) setups: IndexMap<Setup, Exposed, RandomState>,
    /// By outcome or by site.
    pub(super) failures: BTreeMap<ValueId, Failures>,
    /// All runs, restarts included.
    pub(super) all: u64,
}

/// How much chance one setup had to fail.
#[derive(Default)]
pub(super) struct Exposed {
    pub(super) runs: u64,
    /// The installs that had it in each week, and its sessions outside any install.
    pub(super) holders: u64,
}

/// The runs with one outcome or site.
#[derive(Default)]
pub(super) struct Failures {
    /// By their position among the setups.
    pub(super) of_setups: BTreeMap<usize, Failed>,
    /// The number of panics, if the failure is a site.
    pub(super) times: u64,
    /// The counted failures with each value of [`Builtin::FailedIn`].
    pub(super) phases: BTreeMap<ValueId, u64>,
}

#[derive(Default)]
pub(super) struct Failed {
    pub(super) runs: u64,
    /// Without restarts.
    pub(super) counted: u64,
    /// For each week, the installs or deployments that first failed in this way with this setup.
    weeks: BTreeMap<Day, u64>,
}

impl Failed {
    /// How many different users surely had the failure. One install may count in several weeks, so
    /// this is the busiest week's number.
    pub(super) fn witnesses(&self) -> u64 {
        self.weeks.values().copied().max().unwrap_or(0)
    }
}

impl Failures {
    pub(super) fn runs(&self) -> u64 {
        let runs = self.of_setups.values().map(|one| one.runs);
        runs.fold(0, u64::saturating_add)
    }

    pub(super) fn counted(&self) -> u64 {
        self.of_setups.values().map(|one| one.counted).sum()
    }
}

/// How a session's runs went.
#[derive(Default)]
struct SessionRuns {
    runs: u64,
    /// For each failure, the runs that had it, and how often it happened.
    failures: BTreeMap<ValueId, [u64; 2]>,
    phases: SmallVec<[ValueId; 2]>,
}

impl SessionRuns {
    fn of(session: &Session, group: &Group, column: Builtin, counting: Counting) -> Self {
        let (columns, mut went) = (counting.columns, Self::default());
        let is_in = |id, column: Builtin| columns.seen(id).column == column as usize;
        let (by_site, mut has_panicked) = (matches!(column, Builtin::Site), false);
        session.log.runs(&group.days, |id, runs| {
            has_panicked |= id == PANICKED;
            if is_in(id, Builtin::FailedIn) {
                went.phases.push(id);
            } else if is_in(id, column) {
                went.runs = went.runs.saturating_add(runs);
                if by_site || matches!(id, ERROR | PANIC | LOST) {
                    let [sum, _] = went.failures.entry(id).or_default();
                    *sum = sum.saturating_add(runs);
                }
            }
        });
        if by_site {
            went.runs = session.runs.into();
        }
        if by_site && has_panicked {
            session.log.sums(&group.days, columns, |sum| {
                if is_in(sum.value, column) {
                    // Only a daily report says how many runs had it.
                    let [_, times] = went.failures.entry(sum.value).or_insert([1, 0]);
                    *times = times.saturating_add(sum.times);
                }
            });
        }
        went
    }

    /// The phases in which this failure ended a run. If a run has several sites, nobody knows
    /// which one ended it.
    fn phases(&self, failure: ValueId, counting: Counting) -> impl Iterator<Item = ValueId> {
        let outcome = match failure {
            ERROR | PANIC | LOST => Some(failure),
            _ => (self.failures.len() == 1).then_some(PANIC),
        };
        let outcome = outcome.map(|id| counting.columns.json(id));
        self.phases.iter().copied().filter(move |id| {
            outcome.is_some_and(|outcome| counting.columns.json(*id)[1..].starts_with(outcome))
        })
    }
}

/// Whether a session's failure adds to the evidence.
enum Novelty {
    /// A restart, or its install has marked this failure of its setup before in the week.
    Repeat,
    NewForSetup,
    /// Also the first of its install in the week with this Thursday, or the first of its deployment.
    NewWitness(Day),
}

/// A session whose failures no install marks. There may be millions, so it keeps no [`SessionRuns`].
struct Unmarked<'a> {
    session: &'a Session,
    has_failed: bool,
    is_restart: bool,
}

/// One failure explains only one restart. Otherwise all failures of a popular config would be
/// taken for one user's.
fn find_restarts(sessions: &mut [Unmarked], counting: Counting) {
    let mut by_setup = Vec::from_iter(sessions.iter_mut().map(|one| {
        let setup = Setup::of(one.session, one.session.capture(), counting);
        (setup.hash_without_machine(counting), one)
    }));
    by_setup.sort_by_key(|(hash, one)| (*hash, one.session.started));
    for alike in by_setup.chunk_by_mut(|one, next| one.0 == next.0) {
        // When those failed runs ended that no restart has followed so far.
        let mut ends = BinaryHeap::new();
        for (_, one) in alike {
            let start = one.session.started;
            let is_over = |Reverse(end): &&Reverse<u32>| *end <= start.saturating_add(ROUNDING_S);
            while !one.is_restart
                && let Some(&Reverse(end)) = ends.peek().filter(is_over)
            {
                ends.pop();
                one.is_restart = start.saturating_sub(end) <= RESTART_S;
            }
            if one.has_failed {
                ends.push(Reverse(start.saturating_add(one.session.uptime_s)));
            }
        }
    }
}

/// What the marks of a session's reports say of one of its failures.
fn marked_novelty(failure: ValueId, marks: &[&Marks], counting: Counting) -> Novelty {
    let lists = &counting.sessions.mark_lists;
    let is_of_setup = |marks: &&&Marks| {
        let mut new = marks.setup_outcomes().chain(marks.setup_sites(lists));
        new.any(|id| id == failure)
    };
    let Some(marks) = marks.iter().find(is_of_setup) else {
        return Novelty::Repeat;
    };
    // A site is of one release.
    let by_version = counting.columns.seen(failure).column == Builtin::Site as usize;
    let is_it = |mark| matches!(mark, Mark::Value(id) | Mark::FirstValue(id) if id == failure);
    match marks.values(lists, by_version).any(is_it) {
        true => Novelty::NewWitness(marks.day.thursday()),
        false => Novelty::NewForSetup,
    }
}

impl Runs {
    /// `column` is that of outcomes or that of sites.
    pub(super) fn of(group: &Group, column: Builtin, counting: Counting) -> Self {
        let (mut runs, mut unmarked) = (Self::default(), Vec::new());
        for (session, marks) in group.sessions_with_marks(counting.sessions) {
            let manifest = counting.sessions.envelopes[session.envelope as usize].manifest;
            let is_old = counting.columns.layouts[manifest].is_old;
            let went = SessionRuns::of(session, group, column, counting);
            if went.runs == 0 || (is_old && matches!(column, Builtin::Site)) {
                continue;
            }
            // Without a config there is no setup to mark.
            if session.is_in_install && !is_old && session.capture().is_some() {
                let setups = marks.iter().filter(|one| group.is_unit(one, Unit::Setups));
                let novelty = |failure| marked_novelty(failure, marks, counting);
                runs.add(session, &went, setups.count() as u64, novelty, counting);
            } else {
                unmarked.push(Unmarked {
                    session,
                    has_failed: !went.failures.is_empty(),
                    is_restart: false,
                });
            }
        }
        find_restarts(&mut unmarked, counting);
        let mut failed_deployments = HashSet::default();
        for Unmarked {
            session,
            is_restart,
            ..
        } in unmarked
        {
            let novelty = |failure| {
                if is_restart {
                    Novelty::Repeat
                } else if failed_deployments.insert((session.deployment, failure)) {
                    Novelty::NewWitness(Day::of(session.started).thursday())
                } else {
                    Novelty::NewForSetup
                }
            };
            let went = SessionRuns::of(session, group, column, counting);
            runs.add(session, &went, u64::from(!is_restart), novelty, counting);
        }
        runs
    }

    fn add(
        &mut self,
        session: &Session,
        went: &SessionRuns,
        holders: u64,
        mut novelty: impl FnMut(ValueId) -> Novelty,
        counting: Counting,
    ) {
        let entry = self
            .setups
            .entry(Setup::of(session, session.capture(), counting));
        let setup = entry.index();
        let exposed = entry.or_default();
        exposed.runs = exposed.runs.saturating_add(went.runs);
        exposed.holders += holders;
        self.all = self.all.saturating_add(went.runs);
        for (&id, [runs, times]) in &went.failures {
            let failures = self.failures.entry(id).or_default();
            let failed = failures.of_setups.entry(setup).or_default();
            failures.times = failures.times.saturating_add(*times);
            failed.runs = failed.runs.saturating_add(*runs);
            match novelty(id) {
                Novelty::Repeat => continue,
                Novelty::NewForSetup => {}
                Novelty::NewWitness(week) => *failed.weeks.entry(week).or_default() += 1,
            }
            failed.counted += 1;
            for phase in went.phases(id, counting) {
                *failures.phases.entry(phase).or_default() += 1;
            }
        }
    }
}
