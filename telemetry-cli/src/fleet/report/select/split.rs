//! `--by`: a group for each value of a key, or for each day or week.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result};
use semver::Version;
use serde_json::Value;
use telemetry_format::text::line;

use super::counting::Counting;
use super::group::{Cut, Group};
use crate::fleet::day::Day;
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{Columns, ValueId};
use crate::fleet::report::read::marks::Marks;
use crate::fleet::report::read::sessions::{Session, release};

#[derive(Clone, Copy)]
pub(crate) enum Split {
    Column(usize),
    Day,
    Week,
}

impl Split {
    pub(crate) fn of(key: &str, columns: &Columns) -> Result<Self> {
        let key = key.trim();
        let column = columns.find(key).map(Self::Column);
        let split = column.or_else(|error| match &*key.to_ascii_lowercase() {
            "day" => Ok(Self::Day),
            "week" => Ok(Self::Week),
            _ => Err(error),
        });
        split.with_context(|| format!("--by {} is neither `day`, `week` nor a key", line(key)))
    }

    pub(crate) fn cut(self, columns: &Columns) -> Cut {
        match self {
            Self::Column(column) => Cut::by(column, columns),
            Self::Day => Cut::Run,
            Self::Week => Cut::Whole,
        }
    }

    /// Periods, versions, numbers and buckets in their order, others from the largest on.
    pub(crate) fn groups<'a>(self, all: &Group<'a>, counting: Counting) -> Vec<(Value, Group<'a>)> {
        match self {
            Self::Column(column) => by_column(all, column, counting),
            Self::Day => Vec::from_iter(by_period(all, |day| day).map(|(day, mut group)| {
                group.narrow_to(&(day..=day));
                (day.to_string().into(), group)
            })),
            Self::Week => Vec::from_iter(by_week(all).map(|(day, one)| (day.week().into(), one))),
        }
    }
}

/// A group for each week, with that week's Thursday.
pub(crate) fn by_week<'a>(all: &Group<'a>) -> impl Iterator<Item = (Day, Group<'a>)> + use<'a> {
    by_period(all, Day::thursday).map(|(day, mut group)| {
        group.narrow_to(&day.whole_week());
        (day, group)
    })
}

/// A session is in each period in which it reported.
fn by_period<'a>(
    all: &Group<'a>,
    period: fn(Day) -> Day,
) -> impl Iterator<Item = (Day, Group<'a>)> + use<'a> {
    let groups = groups(
        all,
        |session, join| session.log.days(&all.days).map(period).for_each(join),
        |marks, join| join(period(marks.day)),
    );
    groups.into_iter()
}

/// By version, whatever its build suffix, from the oldest on.
pub(crate) fn by_release<'a>(all: &Group<'a>, counting: Counting) -> Vec<(Version, Group<'a>)> {
    let Counting {
        sessions, columns, ..
    } = counting;
    let of_envelopes = Vec::from_iter(
        sessions
            .envelopes
            .iter()
            .map(|envelope| release(columns.json(envelope.values[Builtin::Version as usize]))),
    );
    let mut releases = Vec::from_iter(of_envelopes.iter().flatten());
    releases.sort_unstable();
    releases.dedup();
    let position = |release: &Option<Version>| releases.binary_search(&release.as_ref()?).ok();
    let positions = Vec::from_iter(of_envelopes.iter().map(position));
    let of = |session: &Session| positions[session.envelope as usize].into_iter();
    let groups = groups(
        all,
        |session, join| of(session).for_each(join),
        |marks, join| of(sessions.session_of(marks)).for_each(join),
    );
    Vec::from_iter(groups.into_iter().map(|(position, mut group)| {
        group.cut_by(Builtin::Version as usize, columns);
        (releases[position].clone(), group)
    }))
}

/// A session is in the group of each item of a list, and in none if it lacks the key.
fn by_column<'a>(all: &Group<'a>, column: usize, counting: Counting) -> Vec<(Value, Group<'a>)> {
    let Counting {
        sessions, columns, ..
    } = counting;
    let mut groups = Vec::from_iter(groups(
        all,
        |session, join| sessions.values(session, column, columns, |id| shown(id, columns, join)),
        |marks, join| sessions.marked_values(marks, column, columns, |id| shown(id, columns, join)),
    ));
    let json = |id: &ValueId| columns.json(*id);
    groups.sort_by_cached_key(|(id, group)| {
        let version = release(json(id)).filter(|_| column == Builtin::Version as usize);
        (version, Reverse(group.sessions.len()), json(id))
    });
    let rank = |id: &ValueId| columns.all[column].rank(json(id));
    groups.sort_by(|(one, _), (other, _)| rank(one).total_cmp(&rank(other)));
    Vec::from_iter(groups.into_iter().map(|(id, mut group)| {
        group.cut_by(column, columns);
        (columns.value(id), group)
    }))
}

/// The value as it is shown, or its items.
fn shown(id: ValueId, columns: &Columns, join: &mut dyn FnMut(ValueId)) {
    match &*columns.seen(id).items {
        [] => join(columns.seen(id).shown_as),
        items => items.iter().copied().for_each(join),
    }
}

/// Each function names the groups that a session or a report's marks join.
fn groups<'a, K: Ord>(
    all: &Group<'a>,
    of_session: impl Fn(&Session, &mut dyn FnMut(K)),
    of_marks: impl Fn(&Marks, &mut dyn FnMut(K)),
) -> BTreeMap<K, Group<'a>> {
    fn join_once<'a, T>(members: &mut Vec<&'a T>, member: &'a T) {
        if members
            .last()
            .is_none_or(|last| !std::ptr::eq(*last, member))
        {
            members.push(member);
        }
    }
    let mut groups = BTreeMap::new();
    for &session in &all.sessions {
        of_session(session, &mut |key| {
            let group = groups.entry(key).or_insert_with(|| all.empty_part());
            join_once(&mut group.sessions, session);
        });
    }
    for &marks in &all.marks {
        of_marks(marks, &mut |key| {
            let group = groups.entry(key).or_insert_with(|| all.empty_part());
            join_once(&mut group.marks, marks);
        });
    }
    groups
}
