//! One record for each session, and the marks of installs beside them.
//!
//! There may be millions, so what sessions tend to share is kept once, and named by its position.

use indexmap::{map, set};
use semver::Version;

use super::answer::Section;
use super::builtins::Builtin;
use super::captures::{CaptureId, Captures};
use super::columns::{Columns, ValueId};
use super::marks::Marks;
use super::seqs::Seqs;
use super::sums::Log;
use crate::fleet::day::{Day, Days};

/// A `u128` would be padded to its alignment.
pub(super) type Id = [u8; 16];

pub(super) struct Sessions {
    pub(super) all: Box<map::Slice<Id, Session>>,
    pub(super) marks: Vec<Marks>,
    pub(super) envelopes: Box<set::Slice<Envelope>>,
    pub(super) captures: Captures,
    /// For each session that changed its config, those before the last.
    pub(super) earlier: Vec<Vec<CaptureId>>,
    /// From `--since` to `--until`.
    pub(super) days: Days,
    /// Those of them that are over, and that the reports cover.
    pub(super) whole_days: Days,
    /// For an app that sends only daily reports: the first day of which many have yet to arrive.
    pub(super) incomplete_since: Option<Day>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Envelope {
    pub(super) manifest: usize,
    /// Of the first five builtin columns, in their order.
    pub(super) values: [ValueId; 5],
}

/// A run of one process, or a daily report.
#[derive(Default)]
pub(super) struct Session {
    pub(super) seqs: Seqs,
    /// The time of its earliest report.
    pub(super) started: u32,
    /// From the report with the highest `seq`, as are the next three.
    pub(super) deployment: u32,
    pub(super) uptime_s: u32,
    pub(super) envelope: u32,
    /// 1, unless it is a daily report.
    pub(super) runs: u32,
    /// The highest `seq` with a config, and that config.
    pub(super) last_config: Option<(u32, CaptureId)>,
    /// A position in [`Sessions::earlier`], from 1.
    pub(super) earlier: Option<std::num::NonZero<u32>>,
    /// Whether it has a report from `--since` on.
    pub(super) is_counted: bool,
    pub(super) is_daily: bool,
    pub(super) is_in_install: bool,
    pub(super) log: Log,
}

impl Sessions {
    /// Those with a report within the days, by deployment. Within one, those with a config come
    /// first, from the earliest on. A tie goes by id, so that the files' order does not matter.
    pub(super) fn by_deployment(&self) -> Vec<&Session> {
        let counted = self
            .all
            .values()
            .zip(0_u32..)
            .filter(|(one, _)| one.is_counted);
        let mut order = Vec::from_iter(counted.map(|(one, at)| (one.deployment, at)));
        order.sort_unstable();
        for members in order.chunk_by_mut(|one, next| one.0 == next.0) {
            members.sort_unstable_by_key(|(_, at)| {
                let (id, session) = self.all.get_index(*at as usize)?;
                Some((session.capture().is_none(), session.started, id))
            });
        }
        let session = |(_, at): (u32, u32)| &self.all[at as usize];
        order.into_iter().map(session).collect()
    }

    /// The manifests of the sessions, from the oldest release to the newest.
    pub(super) fn manifests_by_release(&self, columns: &Columns) -> Vec<usize> {
        let mut envelopes: Vec<_> = self.envelopes.iter().collect();
        envelopes.sort_by_cached_key(|envelope| {
            let version = envelope.values[Builtin::Version as usize];
            (release(columns.json(version)), envelope.manifest)
        });
        let mut manifests: Vec<_> = envelopes.iter().map(|envelope| envelope.manifest).collect();
        manifests.dedup();
        manifests
    }

    /// Its version, role, entry, whether it stopped, and its app.
    pub(super) fn envelope(&self, session: &Session) -> [ValueId; 5] {
        self.envelopes[session.envelope as usize].values
    }

    pub(super) fn session_of(&self, marks: &Marks) -> &Session {
        &self.all[marks.session as usize]
    }

    pub(super) fn earlier_captures(&self, session: &Session) -> &[CaptureId] {
        let position = session.earlier.map(|position| position.get() as usize - 1);
        position.map_or(&[], |position| &self.earlier[position])
    }

    /// What a session has in a column, with its last config. A value may come more than once.
    pub(super) fn values(
        &self,
        session: &Session,
        column: usize,
        columns: &Columns,
        take: impl FnMut(ValueId),
    ) {
        self.values_with(session, session.capture(), column, columns, take);
    }

    /// The same for a report's marks, which have a config, an age and outcomes of their own.
    pub(super) fn marked_values(
        &self,
        marks: &Marks,
        column: usize,
        columns: &Columns,
        take: impl FnMut(ValueId),
    ) {
        if column == Builtin::Age as usize {
            marks.age.into_iter().for_each(take);
        } else if column == Builtin::Outcome as usize && !marks.is_old {
            marks.setup_outcomes().for_each(take);
        } else {
            self.values_with(self.session_of(marks), marks.capture, column, columns, take);
        }
    }

    fn values_with(
        &self,
        session: &Session,
        capture: Option<CaptureId>,
        column: usize,
        columns: &Columns,
        mut take: impl FnMut(ValueId),
    ) {
        let mut offer = |id| {
            if columns.seen(id).column == column {
                take(id);
            }
        };
        let (log, days) = (&session.log, &self.days);
        match (
            self.envelope(session).get(column),
            columns.all[column].section,
        ) {
            (Some(id), _) if !session.is_daily || column != Builtin::Entry as usize => offer(*id),
            (_, Section::Session | Section::Events) => {
                log.runs(days, |id, _| offer(id));
                log.sums(days, columns, |sum| offer(sum.value));
                log.snapshots(days, columns, |sum| offer(sum.value));
            }
            _ => self.captures.values(capture).for_each(offer),
        }
    }
}

impl Session {
    pub(super) fn capture(&self) -> Option<CaptureId> {
        self.last_config.map(|(_, capture)| capture)
    }
}

/// A version's JSON as a version without its build suffix.
pub(super) fn release(json: &str) -> Option<Version> {
    let mut version = Version::parse(json.trim_matches('"')).ok()?;
    version.build = semver::BuildMetadata::EMPTY;
    Some(version)
}
