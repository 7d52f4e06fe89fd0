//! Some sessions, and the marks that count with them.

use std::collections::BTreeMap;
use std::{panic, ptr, thread};

use anyhow::{Result, ensure};

use crate::fleet::day::{Day, Days};
use crate::fleet::report::answer::Unit;
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::Columns;
use crate::fleet::report::read::marks::Marks;
use crate::fleet::report::read::sessions::{Session, Sessions};

pub(crate) struct Group<'a> {
    /// Both lists keep the order that they have in [`Sessions`].
    pub(crate) sessions: Vec<&'a Session>,
    pub(crate) marks: Vec<&'a Marks>,
    /// Only what was counted on these days counts.
    pub(crate) days: Days,
    pub(crate) cut: Cut,
    /// Whether the group was selected by outcome. Then the marks of that outcome stand for its setups.
    pub(crate) is_by_outcome: bool,
}

/// How finely `--where` and `--by` cut the fleet, which decides the marks that can count a part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cut {
    /// Not at all, or by app or week: the marks of values.
    Whole,
    /// The marks of values for each version.
    Version,
    /// By a config or a machine: the marks of setups.
    Config,
    /// By role, entry or outcome: the marks of setups, but not the week's marks of version 2.
    Setup,
    /// By anything else in which the runs of one setup differ: none.
    Run,
}

impl Cut {
    /// Refuses a `--unit` that the marks of values cannot count in so fine a part.
    pub(crate) fn ensure_countable(self, unit: Option<Unit>, has_marks: bool) -> Result<()> {
        ensure!(
            unit != Some(Unit::Installs) || self <= Self::Version || !has_marks,
            "--unit installs can be narrowed only by version and by week, since an install marks \
             each value on its own; leave --unit out"
        );
        Ok(())
    }

    pub(crate) fn by(column: usize, columns: &Columns) -> Self {
        let is = |builtins: &[Builtin]| builtins.iter().any(|one| *one as usize == column);
        let known = &columns.all[column];
        if is(&[Builtin::App]) {
            Self::Whole
        } else if is(&[Builtin::Version]) {
            Self::Version
        } else if is(&[Builtin::Role, Builtin::Entry, Builtin::Outcome]) {
            Self::Setup
        } else if known.basis.is_by_unit() && !known.is_snapshot {
            Self::Config
        } else {
            Self::Run
        }
    }
}

impl<'a> Group<'a> {
    pub(crate) fn of_all(sessions: &'a Sessions) -> Self {
        Self {
            sessions: Vec::from_iter(sessions.all.iter().filter(|one| one.is_counted)),
            marks: sessions.marks.iter().collect(),
            days: sessions.days.clone(),
            cut: Cut::Whole,
            is_by_outcome: false,
        }
    }

    /// A part of this group that has no members yet.
    pub(crate) fn empty_part(&self) -> Self {
        Self {
            sessions: Vec::new(),
            marks: Vec::new(),
            days: self.days.clone(),
            ..*self
        }
    }

    /// Notes that its members were chosen by their values in this column.
    pub(crate) fn cut_by(&mut self, column: usize, columns: &Columns) {
        self.cut = self.cut.max(Cut::by(column, columns));
        self.is_by_outcome |= column == Builtin::Outcome as usize;
    }

    pub(crate) fn narrow_to(&mut self, days: &Days) {
        self.days = *self.days.start().max(days.start())..=*self.days.end().min(days.end());
    }

    /// What was reported on these days.
    pub(crate) fn within(&self, days: &Days) -> Self {
        let mut part = self.empty_part();
        part.narrow_to(days);
        let reported = |one: &&Session| one.log.days(&part.days).next().is_some();
        part.sessions = self.sessions.iter().copied().filter(reported).collect();
        let marks = self.marks.iter().copied();
        part.marks = marks.filter(|marks| days.contains(&marks.day)).collect();
        part
    }

    /// Does two jobs on its sessions, side by side if there are enough to pay for a thread.
    pub(crate) fn both<A, B: Send>(
        &self,
        one: impl FnOnce() -> A,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.sessions.len() <= 1000 {
            return (one(), other());
        }
        thread::scope(|scope| {
            let other = scope.spawn(other);
            let (one, other) = (one(), other.join());
            (
                one,
                other.unwrap_or_else(|cause| panic::resume_unwind(cause)),
            )
        })
    }

    pub(crate) fn deployments(&self) -> impl Iterator<Item = &[&'a Session]> {
        self.sessions
            .chunk_by(|one, next| one.deployment == next.deployment)
    }

    /// Each session, with the marks of its reports that count in this group.
    pub(crate) fn sessions_with_marks(
        &self,
        all: &Sessions,
    ) -> impl Iterator<Item = (&'a Session, &[&'a Marks])> {
        let mut rest = &self.marks[..];
        self.sessions.iter().map(move |&session| {
            let order =
                |marks: &Marks| ptr::from_ref(all.session_of(marks)).cmp(&ptr::from_ref(session));
            let start = rest.iter().take_while(|one| order(one).is_lt()).count();
            let end = rest.iter().take_while(|one| order(one).is_le()).count();
            let own = &rest[start..end];
            rest = &rest[end..];
            (session, own)
        })
    }

    /// Whether any of its installs marks its values, as those of version 3 do.
    pub(crate) fn has_marked_values(&self) -> bool {
        self.marks.iter().any(|marks| !marks.is_old)
    }

    /// Whether the report counts as one more install, or setup, of its week.
    pub(crate) fn is_unit(&self, marks: &Marks, unit: Unit) -> bool {
        match unit {
            Unit::Installs => marks.is_install(self.cut == Cut::Version),
            Unit::Setups => marks.is_setup || (self.is_by_outcome && !marks.is_old),
            Unit::Sessions | Unit::Deployments => false,
        }
    }

    /// The installs or setups of each week, by its Thursday.
    pub(crate) fn weeks(&self, unit: Unit) -> BTreeMap<Day, u64> {
        let mut weeks = BTreeMap::new();
        let week = |marks: &Marks| marks.day.thursday();
        for alike in self.marks.chunk_by(|one, next| week(one) == week(next)) {
            let units = alike.iter().filter(|one| self.is_unit(one, unit)).count() as u64;
            if units > 0 {
                *weeks.entry(week(alike[0])).or_default() += units;
            }
        }
        weeks
    }

    /// What `--min-count` is held against: its installs or setups, and the deployments outside them.
    pub(crate) fn size(&self, unit: Unit) -> u64 {
        let units: u64 = self.weeks(unit).values().sum();
        let is_further = |members: &&[&Session]| units == 0 || are_outside(members);
        units + self.deployments().filter(is_further).count() as u64
    }

    /// The unit that gives the true answer for a group that is cut like this.
    pub(crate) fn default_unit(&self, cut: Cut) -> Unit {
        let unit = match cut {
            Cut::Whole | Cut::Version => Unit::Installs,
            Cut::Config | Cut::Setup => Unit::Setups,
            Cut::Run => Unit::Sessions,
        };
        let counts = |one: &&Marks| self.is_unit(one, unit) && !(one.is_old && cut == Cut::Setup);
        match self.marks.iter().any(counts) {
            true => unit,
            false => Unit::Sessions,
        }
    }
}

/// Whether none of these sessions is in an install.
pub(crate) fn are_outside(sessions: &[&Session]) -> bool {
    !sessions.iter().any(|session| session.is_in_install)
}
