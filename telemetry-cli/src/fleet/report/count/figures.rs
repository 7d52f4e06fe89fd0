//! The figures of one group.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::counts::{Counts, Folds};
use super::distributions::Figures;
use super::installs;
use super::quantiles::{self, PERCENTS};
use crate::fleet::day::Day;
use crate::fleet::report::answer::{
    Activity, Declared, Distribution, Measure, Section, Totals, Unit, Usage,
};
use crate::fleet::report::keys::builtins::{
    Builtin, EVENTS_DROPPED, NOT_REMEMBERED, REPEATS, REPORTS,
};
use crate::fleet::report::read::sessions::Session;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::{Cut, Group};

/// The group's figures, and the values that `--min-count` folded.
pub(crate) fn usage(group: &Group, counting: Counting) -> (Usage, Folds) {
    let (counts, (uptime, days, installs)) = group.both(
        || Counts::of(group, counting),
        || {
            let installs = installs::by_period(group, counting.sessions);
            (uptime(group, counting), days(group), installs)
        },
    );
    let folds = Folds::of(group, &counts, counting);
    let mut keys = Figures::new(group, &counts, &folds, counting).distributions();
    keys.extend((uptime.sessions > 0).then_some(uptime));
    // A tally's columns are in the order in which its groups were first seen.
    keys.sort_by_cached_key(|key| {
        let is_tallied = key.count.is_some() || key.declared.measure == Measure::Max;
        let name = (is_tallied && key.section == Section::Events).then(|| key.key.clone());
        (key.section, name)
    });
    let declared = counting.columns.all.iter();
    let unused = declared.filter(|column| {
        column.section == Section::Config
            && Distribution::find(&keys, Section::Config, &column.key).is_none()
    });
    let usage = Usage {
        totals: totals(group, &counts),
        events_dropped_dominated: counts.get(EVENTS_DROPPED).is_dominated(),
        days,
        installs,
        unused_keys: unused.map(|column| column.key.clone()).collect(),
        keys,
    };
    (usage, folds)
}

fn totals(group: &Group, counts: &Counts) -> Totals {
    let having = |column: Builtin| counts.keys[column as usize].amounts;
    let remembers = having(Builtin::Remembered).sessions > 0;
    let (all, has_marks) = (having(Builtin::Version), group.has_marked_values());
    let weeks = |unit| group.weeks(unit).values().sum();
    let knows_installs = remembers && (group.cut <= Cut::Version || !has_marks);
    Totals {
        install_weeks: knows_installs.then(|| weeks(Unit::Installs)),
        setup_weeks: has_marks.then(|| weeks(Unit::Setups)),
        runs: all.runs,
        runs_outside: remembers.then_some(all.runs_outside),
        sessions: group.sessions.len() as u64,
        deployments: group.deployments().count() as u64,
        sessions_with_config: having(Builtin::CaptureSucceeded).sessions.into(),
        reports: counts.get(REPORTS).times,
        repeats: counts.get(REPEATS).times,
        events_dropped: counts.get(EVENTS_DROPPED).times,
        sessions_not_remembered: remembers
            .then(|| counts.get(NOT_REMEMBERED).amounts.sessions.into()),
    }
}

fn uptime(group: &Group, counting: Counting) -> Distribution {
    let tells = |session: &&&Session| {
        let manifest = counting.sessions.envelopes[session.envelope as usize].manifest;
        // Short runs that were added up are no sessions.
        !session.is_daily || counting.columns.layouts[manifest].is_old
    };
    let mut samples = HashMap::<u32, u64>::default();
    for session in group.sessions.iter().filter(tells) {
        *samples.entry(session.uptime_s).or_default() += 1;
    }
    let sessions = samples.values().sum();
    let samples = samples.into_iter().map(|(seconds, n)| (seconds.into(), n));
    let digits = (counting.min_count > 1).then_some(2);
    Distribution {
        section: Section::Session,
        key: "uptime_s".to_owned(),
        description: "Seconds from a session's start to its last report.".to_owned(),
        unit: Unit::Sessions,
        sessions,
        units: None,
        count: None,
        sum: None,
        values: Vec::new(),
        unused: Vec::new(),
        other: None,
        excluded: None,
        quantiles: quantiles::of(samples.collect(), PERCENTS, digits),
        quantiles_of: None,
        declared: Declared {
            is_duration: true,
            ..Declared::default()
        },
    }
}

fn days(group: &Group) -> Vec<Activity> {
    // Each count comes with the last session or deployment that it has counted.
    let mut days = BTreeMap::<Day, [(u64, Option<u32>); 2]>::new();
    for (session, number) in group.sessions.iter().zip(0..) {
        for day in session.log.days(&group.days) {
            let counts = days.entry(day).or_default().iter_mut();
            for ((count, last), own) in counts.zip([number, session.deployment]) {
                *count += u64::from(last.replace(own) != Some(own));
            }
        }
    }
    let activity = |(day, [(sessions, _), (deployments, _)]): (Day, [_; 2])| Activity {
        day: day.to_string(),
        sessions,
        deployments,
    };
    days.into_iter().map(activity).collect()
}
