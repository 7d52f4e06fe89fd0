//! One record for each session, and the marks of installs beside them.
//!
//! There may be millions, so what sessions tend to share is kept once, and named by its position.

use indexmap::set;
use semver::Version;

use super::captures::{CaptureId, Captures};
use super::marks::Marks;
use super::seqs::Seqs;
use super::sums::Log;
use super::varint::SharedLists;
use crate::fleet::day::{Day, Days};
use crate::fleet::report::answer::Section;
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{Columns, ValueId};

pub(crate) struct Sessions {
    /// By deployment. Within one, those with a config come first, from the earliest on.
    pub(crate) all: Vec<Session>,
    /// In the order of their sessions.
    pub(crate) marks: Vec<Marks>,
    pub(crate) mark_lists: SharedLists,
    pub(crate) envelopes: Box<set::Slice<Envelope>>,
    pub(crate) captures: Captures,
    /// For each session that changed its config, the configs before its last.
    pub(crate) earlier: Vec<Vec<CaptureId>>,
    /// From `--since` to `--until`.
    pub(crate) days: Days,
    /// The part of `days` that is over, and that the reports cover.
    pub(crate) whole_days: Days,
    /// For a daily app: from this day on, many reports have yet to arrive.
    pub(crate) incomplete_since: Option<Day>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Envelope {
    pub(crate) manifest: usize,
    /// The values of the first five builtin columns, in their order.
    pub(crate) values: [ValueId; 5],
}

/// A run of one process, or a daily report.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) seqs: Seqs,
    /// The time of its earliest report.
    pub(crate) started: u32,
    /// This field and the next three come from the report with the highest `seq`.
    pub(crate) deployment: u32,
    pub(crate) uptime_s: u32,
    pub(crate) envelope: u32,
    /// 1, unless it is a daily report.
    pub(crate) runs: u32,
    /// The highest `seq` with a config, and that config.
    pub(crate) last_config: Option<(u32, CaptureId)>,
    /// A position in [`Sessions::earlier`], from 1.
    pub(crate) earlier: Option<std::num::NonZero<u32>>,
    /// Whether it has a report from `--since` on.
    pub(crate) is_counted: bool,
    pub(crate) is_daily: bool,
    pub(crate) is_in_install: bool,
    pub(crate) log: Log,
}

impl Sessions {
    /// The manifests of the sessions, from the oldest release to the newest.
    pub(crate) fn manifests_by_release(&self, columns: &Columns) -> Vec<usize> {
        let mut envelopes: Vec<_> = self.envelopes.iter().collect();
        envelopes.sort_by_cached_key(|envelope| {
            let version = envelope.values[Builtin::Version as usize];
            (release(columns.json(version)), envelope.manifest)
        });
        let mut manifests: Vec<_> = envelopes.iter().map(|envelope| envelope.manifest).collect();
        manifests.dedup();
        manifests
    }

    /// A session's version, role and entry, whether it stopped, and its app.
    pub(crate) fn envelope(&self, session: &Session) -> [ValueId; 5] {
        self.envelopes[session.envelope as usize].values
    }

    pub(crate) fn session_of(&self, marks: &Marks) -> &Session {
        &self.all[marks.session as usize]
    }

    pub(crate) fn earlier_captures(&self, session: &Session) -> &[CaptureId] {
        let position = session.earlier.map(|position| position.get() as usize - 1);
        position.map_or(&[], |position| &self.earlier[position])
    }

    /// What a session has in a column, with its last config. A value may come more than once.
    pub(crate) fn values(
        &self,
        session: &Session,
        column: usize,
        columns: &Columns,
        take: impl FnMut(ValueId),
    ) {
        self.values_with(session, session.capture(), column, columns, take);
    }

    /// What a report's marks have in a column. They have a config, an age and outcomes of their own.
    pub(crate) fn marked_values(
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
    pub(crate) fn capture(&self) -> Option<CaptureId> {
        self.last_config.map(|(_, capture)| capture)
    }
}

/// A version's JSON as a version without its build suffix.
pub(crate) fn release(json: &str) -> Option<Version> {
    let mut version = Version::parse(json.trim_matches('"')).ok()?;
    version.build = semver::BuildMetadata::EMPTY;
    Some(version)
}
