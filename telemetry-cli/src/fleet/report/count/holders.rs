//! Who has which value: goes through a group's sessions and marks, and tells a counter.
//!
//! The work is in two halves of like size, which can be done side by side.

use crate::fleet::day::{Day, Days};
use crate::fleet::report::answer::{Measure, Unit};
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{Columns, ValueId};
use crate::fleet::report::keys::scale::Total;
use crate::fleet::report::read::captures::CaptureId;
use crate::fleet::report::read::marks::{Mark, Marks};
use crate::fleet::report::read::sessions::{Session, Sessions};
use crate::fleet::report::read::sums::Sum;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::{Cut, Group, are_outside};

/// How many there are of each thing that can be counted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Amounts {
    pub(crate) sessions: u32,
    /// The first sessions of deployments or, with installs and setups, the week's marks of version 2.
    pub(crate) firsts: u32,
    /// Installs, by the marks of values.
    pub(crate) marked: u32,
    pub(crate) setups: u32,
    pub(crate) runs: u64,
    pub(crate) runs_outside: u64,
}

impl Amounts {
    #[inline]
    pub(crate) fn add(&mut self, more: &Self) {
        self.sessions += more.sessions;
        self.firsts += more.firsts;
        self.marked += more.marked;
        self.setups += more.setups;
        self.runs += more.runs;
        self.runs_outside += more.runs_outside;
    }

    #[inline]
    pub(crate) fn of(&self, unit: Unit) -> u64 {
        u64::from(match unit {
            Unit::Sessions => self.sessions,
            Unit::Deployments => self.firsts,
            Unit::Installs => self.firsts + self.marked,
            Unit::Setups => self.firsts + self.setups,
        })
    }
}

/// Who has a value: a session, several of one deployment with the same config, or a marked report.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holder {
    /// From 1, and different for each holder.
    pub(crate) number: u32,
    /// Marks have none.
    pub(crate) deployment: Option<u32>,
    /// Whether no session of its deployment is in an install.
    pub(crate) is_outside: bool,
    pub(crate) amounts: Amounts,
}

/// Is told what each holder has.
pub(crate) trait Counter {
    fn key(&mut self, holder: &Holder, column: usize);
    fn value(&mut self, holder: &Holder, id: ValueId, column: usize, times: u64);
    /// Follows `value`, where only some runs of a daily report have it.
    fn runs(&mut self, _: ValueId, _runs: u64, _are_outside: bool) {}
    /// Follows `value`, for a tally's sum.
    fn sum(&mut self, _: &Holder, _: ValueId, _part: Total) {}
}

/// The configs of sessions and of setups, with all that comes with a config.
pub(crate) fn configs(
    group: &Group,
    counting: Counting,
    units: &[Unit],
    counter: &mut impl Counter,
) {
    let mut visit = Visit::new(counting, units, counter);
    let is_alike = |one: &&Session, next: &&Session| {
        one.capture() == next.capture() && one.earlier.is_none() && next.earlier.is_none()
    };
    for members in group.deployments() {
        visit.next_deployment(members);
        for (position, alike) in members.chunk_by(is_alike).enumerate() {
            visit.next_sessions(alike, position == 0);
            visit.capture(alike[0].capture());
            // A session has its last config, but its run has used the others too.
            (visit.holder.amounts.sessions, visit.holder.amounts.firsts) = (0, 0);
            for capture in counting.sessions.earlier_captures(alike[0]) {
                visit.capture(Some(*capture));
            }
        }
    }
    for marks in marks_of(group, counting) {
        if group.is_unit(marks, Unit::Setups) {
            visit.next_setup(marks);
            visit.capture(marks.capture);
        }
    }
}

/// What sessions did, and the marks of values.
pub(crate) fn activity(
    group: &Group,
    counting: Counting,
    units: &[Unit],
    counter: &mut impl Counter,
) {
    let mut visit = Visit::new(counting, units, counter);
    for members in group.deployments() {
        visit.next_deployment(members);
        for (position, session) in members.iter().enumerate() {
            visit.next_sessions(&[session], position == 0);
            visit.session(session, &group.days);
        }
    }
    for marks in marks_of(group, counting) {
        if counting.unit == Unit::Installs && !marks.is_old {
            visit.marked_values(marks, group.cut == Cut::Version);
        } else {
            visit.setup(marks, group);
        }
    }
}

fn marks_of<'a>(group: &'a Group, counting: Counting) -> &'a [&'a Marks] {
    match counting.unit.is_marked() {
        true => &group.marks,
        false => &[],
    }
}

struct Visit<'a, C> {
    sessions: &'a Sessions,
    columns: &'a Columns<'a>,
    unit: Unit,
    units: &'a [Unit],
    counter: &'a mut C,
    holder: Holder,
}

impl<'a, C: Counter> Visit<'a, C> {
    fn new(counting: Counting<'a>, units: &'a [Unit], counter: &'a mut C) -> Self {
        Self {
            sessions: counting.sessions,
            columns: counting.columns,
            unit: counting.unit,
            units,
            counter,
            holder: Holder::default(),
        }
    }

    fn next_deployment(&mut self, members: &[&Session]) {
        self.holder.deployment = Some(members[0].deployment);
        self.holder.is_outside = are_outside(members);
    }

    fn next_sessions(&mut self, sessions: &[&Session], has_first: bool) {
        let mut amounts = Amounts::default();
        for session in sessions {
            amounts.sessions += 1;
            amounts.runs += u64::from(session.runs);
            amounts.runs_outside += u64::from(session.runs) * u64::from(!session.is_in_install);
        }
        amounts.firsts = (has_first && self.unit == Unit::Deployments).into();
        self.holder.number += 1;
        self.holder.amounts = amounts;
    }

    fn next_marks(&mut self, set: impl FnOnce(&mut Amounts)) {
        self.holder = Holder {
            number: self.holder.number + 1,
            ..Holder::default()
        };
        set(&mut self.holder.amounts);
    }

    fn next_setup(&mut self, marks: &Marks) {
        self.next_marks(|amounts| match marks.is_old {
            true => amounts.firsts = 1,
            false => amounts.setups = 1,
        });
    }

    /// The value, the bucket in which it is shown, and its items.
    #[inline(always)]
    fn value(&mut self, id: ValueId, times: u64) -> usize {
        let (seen, holder) = (self.columns.seen(id), &self.holder);
        self.counter.value(holder, id, seen.column, times);
        if seen.shown_as != id {
            self.counter
                .value(holder, seen.shown_as, seen.column, times);
        }
        for item in &seen.items {
            let column = self.columns.seen(*item).column;
            let times = holder.amounts.of(self.units[column]);
            self.counter.value(holder, *item, column, times);
        }
        seen.column
    }

    #[inline(always)]
    fn key_and_value(&mut self, id: ValueId, times: u64) {
        let column = self.value(id, times);
        self.counter.key(&self.holder, column);
    }

    fn capture(&mut self, capture: Option<CaptureId>) {
        for id in self.sessions.captures.values(capture) {
            self.key_and_value(id, 0);
        }
    }

    #[inline]
    fn sum(&mut self, sum: Sum, weight: u64) {
        self.key_and_value(sum.value, sum.times * weight);
        if weight > 0 && sum.total.to_bits() != [0; 3] {
            self.counter.sum(&self.holder, sum.value, sum.total);
        }
    }

    /// A snapshot counts once for each unit. Only its name, among the events', counts by session.
    fn snapshot(&mut self, sum: Sum) {
        let column = self.columns.seen(sum.value).column;
        let unit = match self.columns.all[column].is_snapshot {
            true => self.units[column],
            false => Unit::Sessions,
        };
        self.sum(sum, self.holder.amounts.of(unit));
    }

    fn session(&mut self, session: &Session, days: &Days) {
        let (columns, whole) = (self.columns, self.holder);
        let envelope = self.sessions.envelope(session);
        for (column, id) in envelope.into_iter().enumerate() {
            if column != Builtin::Entry as usize {
                self.key_and_value(id, 0);
            }
        }
        // The runs of a daily report differ in these.
        (self.holder.amounts.runs, self.holder.amounts.runs_outside) = (0, 0);
        let mut runs = |id, runs| {
            let column = self.value(id, runs);
            self.counter.key(&whole, column);
            self.counter.runs(id, runs, !session.is_in_install);
        };
        session.log.runs(days, &mut runs);
        if !session.is_daily {
            runs(envelope[Builtin::Entry as usize], 1);
        }
        // Nobody knows how many of them had an event, so they count as one.
        self.holder.amounts.runs = 1;
        self.holder.amounts.runs_outside = (!session.is_in_install).into();
        session.log.sums(days, columns, |sum| self.sum(sum, 1));
        session
            .log
            .snapshots(days, columns, |sum| self.snapshot(sum));
    }

    /// A setup, or the week's mark of version 2, apart from its config.
    fn setup(&mut self, marks: &Marks, group: &Group) {
        let session = self.sessions.session_of(marks);
        self.next_setup(marks);
        for outcome in marks.setup_outcomes() {
            self.value(outcome, 0);
        }
        if !group.is_unit(marks, Unit::Setups) {
            return;
        }
        let [version, role, entry, _, app] = self.sessions.envelope(session);
        for id in [version, app].into_iter().chain(marks.age) {
            self.key_and_value(id, 0);
        }
        if !marks.is_old {
            self.key_and_value(role, 0);
            self.key_and_value(entry, 0);
            self.counter.key(&self.holder, Builtin::Outcome as usize);
        }
        let (columns, week) = (self.columns, marks.day.thursday());
        session.log.snapshots(&group.days, columns, |sum| {
            let column = columns.column_of(sum.value);
            // A server is an install in each of its weeks, and adds only to the sum of that week.
            let is_of_week = || columns.json(sum.value).parse().ok().map(Day) == Some(week);
            if column.is_snapshot && (column.measure != Measure::Sum || is_of_week()) {
                self.snapshot(sum);
            }
        });
    }

    fn marked_values(&mut self, marks: &Marks, by_version: bool) {
        let (columns, session) = (self.columns, self.sessions.session_of(marks));
        self.next_marks(|amounts| amounts.marked = 1);
        let mut snapshots = Vec::new();
        for mark in marks.values(&self.sessions.mark_lists, by_version) {
            match mark {
                Mark::FirstValue(id) => self.key_and_value(id, 0),
                Mark::Key(column) => self.counter.key(&self.holder, column),
                Mark::Value(id) => {
                    let column = self.value(id, 0);
                    snapshots.extend(columns.all[column].is_snapshot_itself().then_some(column));
                }
            }
        }
        if marks.is_install(by_version) {
            let app = self.sessions.envelope(session)[Builtin::App as usize];
            for id in [app].into_iter().chain(marks.age) {
                self.key_and_value(id, 0);
            }
        }
        if snapshots.is_empty() {
            return;
        }
        // The session that marks a snapshot gives the install's figures for the week.
        let week = marks.day.whole_week();
        session.log.snapshots(&week, columns, |sum| {
            let column = columns.column_of(sum.value);
            if snapshots.contains(&column.base) {
                // What has marks of its own is counted already.
                self.holder.amounts.marked = (!column.has_marks).into();
                self.sum(sum, 1);
            }
        });
    }
}
